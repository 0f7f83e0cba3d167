//! The window's life: opening, events, sleeping between frames, a lost device, and closing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use super::controls::Order;
use super::page::Page;
use super::screen::Screen;
use super::state::{AppState, Message};
use super::tour::Tour;
use super::{FrameTime, Viewer};
use crate::gpu::is_out_of_memory;
use crate::{Error, Result};

/// A device that fails this often, with no finished picture between, is given up.
const MAX_LOSSES: u32 = 3;

struct App {
    page: Page,
    adapter: Option<String>,
    screen: Option<Screen>,
    window: Option<Arc<Window>>,
    title: String,
    is_hidden: bool,
    losses: u32,
    outcome: Result<()>,
}

pub(super) fn run(viewer: Viewer, tour: Option<Tour>) -> Result<Vec<FrameTime>> {
    viewer.scene.validate()?;
    let events = event_loop()?;
    let mut app = App {
        adapter: viewer.adapter.clone(),
        page: Page::new(AppState::new(viewer), tour),
        screen: None,
        window: None,
        title: "ridgelight".to_owned(),
        is_hidden: false,
        losses: 0,
        outcome: Ok(()),
    };
    let ran = events.run_app(&mut app).map_err(|error| Error::Window(format!("the display failed: {error}")));
    // A picture that is being saved is finished, whatever became of the window.
    let saved: Vec<_> = app.page.state.saving.drain(..).map(|task| task.wait().map(drop)).collect();
    [app.outcome, ran].into_iter().chain(saved).collect::<Result<()>>()?;
    Ok(app.page.tour.map_or_else(Vec::new, |tour| tour.frames))
}

fn event_loop() -> Result<EventLoop<()>> {
    let cause = match std::panic::catch_unwind(EventLoop::new) {
        Ok(Ok(events)) => return Ok(events),
        Ok(Err(winit::error::EventLoopError::RecreationAttempt)) => "this program has had its window",
        Ok(Err(_)) => "there is no display",
        // winit panics where it finds no library for the keyboard.
        Err(_) => "this is not the main thread, or a library is missing (Debian: libxkbcommon-x11-0)",
    };
    Err(Error::Window(format!(
        "no window can be opened, since {cause}; `ridgelight render` makes a picture without one"
    )))
}

impl App {
    fn open_window(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let scene = &self.page.state.scene;
        let attributes = Window::default_attributes()
            .with_title(&self.title)
            .with_inner_size(LogicalSize::new(scene.width, scene.height));
        let window = events
            .create_window(attributes)
            .map_err(|error| Error::Window(format!("no window can be opened: {error}")))?;
        self.window.insert(Arc::new(window)).request_redraw();
        Ok(())
    }

    /// Returns when the next frame is due, or `None` to quit.
    fn frame(&mut self, window: &Arc<Window>) -> Result<Option<Duration>> {
        let screen = match &mut self.screen {
            Some(screen) => screen,
            empty => {
                let screen = empty.insert(Screen::new(window.clone(), self.adapter.as_deref())?);
                screen.gpu.notices().for_each(|notice| self.page.state.message = Some(Message::Done(notice)));
                screen
            }
        };
        let (orders, wait) = screen.frame(|ui, easel| self.page.show(ui, easel))?;
        let orders = orders.unwrap_or_default();
        if orders.contains(&Order::ResetDevice) {
            self.losses = 0;
            screen.device.raw.destroy();
            screen.live.reset();
            return Ok(Some(Duration::ZERO));
        }
        let Some(site) = &self.page.state.site else {
            return Ok((!orders.contains(&Order::Quit)).then_some(wait));
        };
        let title = format!("{} - ridgelight", site.name.replace(char::is_control, " "));
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        if screen.live.progress().is_none() {
            self.losses = 0;
        }
        self.page.tour.iter_mut().for_each(|tour| tour.count(screen.live.preview_size()));
        Ok((!orders.contains(&Order::Quit) && !self.page.tour.as_ref().is_some_and(Tour::is_over))
            .then_some(wait))
    }

    /// Starts anew with less on the device. Returns false if there can be no less.
    fn halve_budget(&mut self) -> bool {
        let Some(site) = self.page.state.site.as_ref().filter(|site| site.terrain.pager.halve_budget())
        else {
            return false;
        };
        let told = format!(
            "The graphics device ran out of memory, so the budget is now {}",
            site.terrain.pager.budget()
        );
        (self.screen, self.page.state.message) = (None, Some(Message::Done(told)));
        true
    }

    fn redraw(&mut self, events: &ActiveEventLoop, window: &Arc<Window>) {
        let is_minimised = window.is_minimized() == Some(true)
            || window.inner_size().width.min(window.inner_size().height) == 0;
        let wait =
            match if self.is_hidden || is_minimised { Ok(Some(Duration::MAX)) } else { self.frame(window) } {
                Ok(Some(wait)) => wait,
                Err(error) if is_out_of_memory(&error) && self.halve_budget() => Duration::ZERO,
                Err(Error::Device(cause)) if self.losses < MAX_LOSSES => {
                    (self.screen, self.losses) = (None, self.losses + 1);
                    self.page.state.message =
                        Some(Message::Done(format!("The graphics device was reset: {cause}")));
                    Duration::ZERO
                }
                ending => {
                    self.outcome = ending.map(drop);
                    return events.exit();
                }
            };
        events.set_control_flow(
            Instant::now().checked_add(wait).map_or(ControlFlow::Wait, ControlFlow::WaitUntil),
        );
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            self.outcome = self.open_window(events).inspect_err(|_| events.exit());
        }
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some(window)) = (cause, &self.window) {
            events.set_control_flow(ControlFlow::Wait);
            window.request_redraw();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone().filter(|_| !events.exiting()) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return events.exit(),
            WindowEvent::RedrawRequested => return self.redraw(events, &window),
            WindowEvent::Occluded(is_hidden) => self.is_hidden = is_hidden,
            _ => {}
        }
        if self.screen.as_mut().is_none_or(|screen| screen.hear(&event)) {
            window.request_redraw();
        }
    }

    /// They go while the display is still connected.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        (self.screen, self.window) = (None, None);
    }
}
