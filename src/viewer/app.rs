//! The event loop, which `Viewer::run` starts. It opens the window, sleeps between redraws, and recovers from
//! a lost device.

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition};
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{CursorGrabMode, Window, WindowId};

use super::fly_through::FlyThrough;
use super::graphics::Graphics;
use super::gui::Gui;
use super::shortcuts::UiAction;
use super::state::{AppState, Message};
use super::{FrameTime, Viewer};
use crate::gpu::is_out_of_memory;
use crate::{Error, Result};

/// The viewer recreates a lost device this many times in a row before it gives up. A fully refined picture
/// resets the count.
const MAX_DEVICE_LOSSES: u32 = 3;

struct App {
    gui: Gui,
    adapter: Option<String>,
    /// `None` before the first redraw and after a device loss. The next redraw creates it.
    graphics: Option<Graphics>,
    window: Option<Arc<Window>>,
    title: String,
    is_hidden: bool,
    holds_pointer: bool,
    device_losses: u32,
    outcome: Result<()>,
}

impl Viewer {
    /// Opens the window, and returns when the user closes it. It fails if the first terrain does not open.
    ///
    /// A program can run only one viewer, and must do so on its main thread. When the user copies the command
    /// for a view, it is also printed to standard output.
    pub fn run(self) -> Result<()> {
        run_event_loop(self, None).map(drop)
    }

    /// Benchmarks the viewer: follows a scripted camera path for `duration`, and returns the time of each
    /// frame.
    ///
    /// In all other ways it behaves as [`run`](Self::run) does.
    #[doc(alias = "benchmark")]
    pub fn fly_through(self, duration: Duration) -> Result<Vec<FrameTime>> {
        run_event_loop(self, Some(FlyThrough::new(duration)))
    }
}

/// Runs the viewer until its window closes. Returns the frame times of the fly-through, if there is one.
fn run_event_loop(viewer: Viewer, fly_through: Option<FlyThrough>) -> Result<Vec<FrameTime>> {
    viewer.scene.validate()?;
    let events = event_loop()?;
    let mut app = App {
        adapter: viewer.adapter.clone(),
        gui: Gui::new(AppState::new(viewer), fly_through),
        graphics: None,
        window: None,
        title: "ridgelight".to_owned(),
        is_hidden: false,
        holds_pointer: false,
        device_losses: 0,
        outcome: Ok(()),
    };
    let loop_result =
        events.run_app(&mut app).map_err(|error| Error::Window(format!("the display failed: {error}")));
    // Pictures that are still being saved are finished, even if the window failed.
    let saved: Vec<_> = app.gui.state.save_jobs.drain(..).map(|job| job.join().map(drop)).collect();
    [app.outcome, loop_result].into_iter().chain(saved).collect::<Result<()>>()?;
    Ok(app.gui.fly_through.map_or_else(Vec::new, |fly_through| fly_through.frames))
}

fn event_loop() -> Result<EventLoop<()>> {
    let cause = match std::panic::catch_unwind(EventLoop::new) {
        Ok(Ok(events)) => return Ok(events),
        Ok(Err(winit::error::EventLoopError::RecreationAttempt)) => "this program has had its window",
        Ok(Err(_)) => "there is no display",
        // winit panics off the main thread, and if it cannot find the keyboard library.
        Err(_) => "this is not the main thread, or a library is missing (Debian: libxkbcommon-x11-0)",
    };
    Err(Error::Window(format!(
        "no window can be opened, since {cause}; `ridgelight render` makes a picture without one"
    )))
}

/// Hides and holds the pointer for mouse-look, or lets it go. Each platform has only one of the two ways to
/// hold it.
fn hold_pointer(window: &Window, is_held: bool) {
    let modes =
        if is_held { [CursorGrabMode::Locked, CursorGrabMode::Confined] } else { [CursorGrabMode::None; 2] };
    let _ = window.set_cursor_grab(modes[0]).or_else(|_| window.set_cursor_grab(modes[1]));
    window.set_cursor_visible(!is_held);
}

impl App {
    fn open_window(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let scene = &self.gui.state.scene;
        let attributes = Window::default_attributes()
            .with_title(&self.title)
            .with_inner_size(LogicalSize::new(scene.width, scene.height));
        let window = events
            .create_window(attributes)
            .map_err(|error| Error::Window(format!("no window can be opened: {error}")))?;
        self.window.insert(Arc::new(window)).request_redraw();
        Ok(())
    }

    /// Draws the window once. Returns the delay until the next redraw, or `None` to quit.
    fn draw_window(&mut self, window: &Arc<Window>) -> Result<Option<Duration>> {
        let graphics = match &mut self.graphics {
            Some(graphics) => graphics,
            empty => {
                let graphics = empty.insert(Graphics::new(window.clone(), self.adapter.as_deref())?);
                graphics
                    .gpu
                    .notices()
                    .for_each(|notice| self.gui.state.message = Some(Message::Info(notice)));
                graphics
            }
        };
        let (actions, wait) = graphics.draw_window(|ui, draw| self.gui.show(ui, draw))?;
        let actions = actions.unwrap_or_default();
        if self.holds_pointer != self.gui.holds_pointer() {
            self.holds_pointer ^= true;
            hold_pointer(window, self.holds_pointer);
        }
        if actions.contains(&UiAction::ResetDevice) {
            self.device_losses = 0;
            graphics.device.raw.destroy();
            return Ok(Some(Duration::ZERO));
        }
        let Some(loaded) = &self.gui.state.loaded else {
            return Ok((!actions.contains(&UiAction::Quit)).then_some(wait));
        };
        let title = format!("{} - ridgelight", loaded.name.replace(char::is_control, " "));
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        let status = graphics.live.status();
        if status.is_current && status.progress.is_none() {
            self.device_losses = 0;
        }
        Ok((!actions.contains(&UiAction::Quit)
            && !self.gui.fly_through.as_ref().is_some_and(FlyThrough::is_finished))
        .then_some(wait))
    }

    /// Halves the memory budget, and drops the device so that it is recreated. Returns false if the budget
    /// cannot shrink any further.
    fn halve_budget(&mut self) -> bool {
        let Some(loaded) =
            self.gui.state.loaded.as_ref().filter(|loaded| loaded.terrain.pager.halve_budget())
        else {
            return false;
        };
        let text = format!(
            "The graphics device ran out of memory, so the budget is now {}",
            loaded.terrain.pager.budget()
        );
        (self.graphics, self.gui.state.message) = (None, Some(Message::Info(text)));
        true
    }

    fn redraw(&mut self, events: &ActiveEventLoop, window: &Arc<Window>) {
        let is_minimised = window.is_minimized() == Some(true)
            || window.inner_size().width.min(window.inner_size().height) == 0;
        let wait = match if self.is_hidden || is_minimised {
            Ok(Some(Duration::MAX))
        } else {
            self.draw_window(window)
        } {
            Ok(Some(wait)) => wait,
            Err(error) if is_out_of_memory(&error) && self.halve_budget() => Duration::ZERO,
            Err(Error::Device(cause)) if self.device_losses < MAX_DEVICE_LOSSES => {
                (self.graphics, self.device_losses) = (None, self.device_losses + 1);
                self.gui.state.message =
                    Some(Message::Info(format!("The graphics device was reset: {cause}")));
                Duration::ZERO
            }
            result => {
                self.outcome = result.map(drop);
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
        if self.graphics.as_mut().is_none_or(|graphics| graphics.handle_event(&event)) {
            window.request_redraw();
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta }, Some(graphics), Some(window)) =
            (event, &mut self.graphics, &self.window)
            && self.holds_pointer
        {
            graphics.handle_mouse_motion(delta);
            // A pointer that is only confined to the window would otherwise wander over the panel.
            let size = window.inner_size();
            let _ = window.set_cursor_position(PhysicalPosition::new(size.width / 2, size.height / 2));
            window.request_redraw();
        }
    }

    /// Drops the surface and the window while the connection to the display is still open.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        (self.graphics, self.window) = (None, None);
    }
}
