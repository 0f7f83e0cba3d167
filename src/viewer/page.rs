//! One frame of the window: input is applied, the picture catches up, and all is laid out.

use std::io::Write;
use std::time::{Duration, Instant};

use egui::{Align, Layout, Pos2, Rect, ScrollArea, Ui};
use glam::{DVec3, Vec3Swizzles};

use super::controls::{Controls, Input, Lens, Order, order_of};
use super::overlay;
use super::panel::Panel;
use super::state::{AppState, Message};
use super::tour::Tour;
use crate::render::live::LiveRenderer;
use crate::{Error, Result};

const PANEL_POINTS: f32 = 264.0;
const BAR_POINTS: f32 = 24.0;
/// A hand on a mouse pauses for less, so refining waits this long for another change.
const REST: Duration = Duration::from_millis(150);
/// How often work on other threads is looked in on.
const GLANCE: Duration = Duration::from_millis(100);
const HINT: &str = "Drag to orbit, scroll to zoom, W A S D to fly, [ and ] to move the sun, H for help";

/// What a page draws with.
pub(super) struct Easel<'a> {
    pub live: &'a mut LiveRenderer,
    /// The window's pixel that the picture is to start at.
    pub left: &'a mut u32,
    pub adapter: &'a str,
    /// How long a frame may spend on refining.
    pub time_slice: Duration,
}

pub(super) struct Page {
    pub state: AppState,
    pub tour: Option<Tour>,
    controls: Controls,
    panel: Panel,
    has_panel: bool,
    has_help: bool,
    changed: Instant,
}

impl Page {
    pub fn new(state: AppState, tour: Option<Tour>) -> Self {
        let (controls, panel) = Default::default();
        Self { state, tour, controls, panel, has_panel: true, has_help: false, changed: Instant::now() }
    }

    /// Returns the orders that are for the window. It asks for another frame only while something is unfinished.
    pub fn show(&mut self, ui: &mut Ui, mut easel: Easel<'_>) -> Result<Vec<Order>> {
        let (context, is_typing) = (ui.ctx().clone(), ui.ctx().text_edit_focused());
        let (events, dropped, seconds) = context.input(|input| {
            (input.events.clone(), input.raw.dropped_files.clone(), f64::from(input.stable_dt.min(0.1)))
        });
        if self.state.harvest()? {
            easel.live.reset();
        }
        if !dropped.is_empty() {
            self.state.open(dropped.iter().map(|file| file.path().to_owned()).collect());
        }
        let mut orders: Vec<_> = events.iter().filter_map(|event| order_of(event, is_typing)).collect();
        if self.has_panel {
            egui::Panel::left("panel").exact_size(PANEL_POINTS).resizable(false).show(ui, |ui| {
                ScrollArea::vertical().show(ui, |ui| {
                    self.panel.show(ui, &mut self.state, &easel.live.timings, easel.adapter, &mut orders)
                });
            });
        }
        let lens = self.fit_picture(ui);
        *easel.left = (lens.rect.left() * ui.pixels_per_point()).round() as u32;
        let is_picture = |at: Pos2| {
            lens.rect.contains(at)
                && context.layer_id_at(at).is_none_or(|layer| layer.order == egui::Order::Background)
        };
        let is_hurrying = context.input(|input| input.modifiers.shift);
        self.steer(
            easel.live,
            &Input { events: &events, lens, is_picture: &is_picture, is_typing, is_hurrying, seconds },
        );
        self.state.update(seconds);
        let cursor = self.controls.cursor.filter(|&cursor| is_picture(cursor));
        orders.retain(|&order| !self.obey(order, &context, &mut easel, lens, cursor));
        self.state.update(0.0);

        match self.catch_up(&mut easel) {
            Err(error @ Error::Device(_)) => return Err(error),
            outcome => self.state.tell(outcome),
        };
        self.paint(ui, &mut easel, lens, cursor);
        let awaits_readout = cursor.is_some() && easel.live.is_picking();
        if let Some(wait) = awaits_readout
            .then_some(Duration::ZERO)
            .or(self.wait_for_next(easel.live))
            .or((!events.is_empty()).then_some(Duration::ZERO))
        {
            context.request_repaint_after(wait);
        }
        Ok(orders)
    }

    /// The picture takes what the panel and the bar leave, in whole pixels.
    fn fit_picture(&mut self, ui: &Ui) -> Lens {
        let (room, scale) = (ui.available_rect_before_wrap(), ui.pixels_per_point());
        let first = (room.min * scale).round();
        let size = ((room.max - egui::vec2(0.0, BAR_POINTS)) * scale).round() - first;
        let size =
            size.clamp(egui::Vec2::ONE, egui::Vec2::splat(ui.input(|input| input.max_texture_side) as f32));
        (self.state.scene.width, self.state.scene.height) = (size.x as u32, size.y as u32);
        Lens {
            rect: Rect::from_min_size(first / scale, size / scale),
            fov_deg: self.state.scene.camera.fov_deg,
        }
    }

    fn steer(&mut self, live: &mut LiveRenderer, input: &Input<'_>) {
        let AppState { site: Some(site), scene, .. } = &mut self.state else { return };
        // A device that has failed is heard of from the picture.
        let mut pick = |direction: DVec3| Some(live.pick(direction).ok()??.point);
        match &mut self.tour {
            Some(tour) => tour.steer(&mut site.rig, &mut scene.sun, &mut pick),
            None => self.controls.steer(&mut site.rig, input, &mut pick),
        }
    }

    /// Returns whether the order was one for the page.
    fn obey(
        &mut self,
        order: Order,
        context: &egui::Context,
        easel: &mut Easel<'_>,
        lens: Lens,
        cursor: Option<Pos2>,
    ) -> bool {
        let state = &mut self.state;
        match (order, &mut state.site) {
            (Order::Quit | Order::ResetDevice, _) => return false,
            (Order::TogglePanel, _) => self.has_panel ^= true,
            (Order::ToggleHelp, _) => self.has_help ^= true,
            (Order::Dismiss, _) => (self.has_help, state.message) = (false, None),
            (Order::NudgeSun(round, up), _) => state.nudge_sun(round, up),
            (Order::Play, _) => state.toggle_playing(),
            (Order::Save, _) => state.save(easel.adapter.to_owned()),
            (Order::CopyCommand, _) => {
                state.update(0.0);
                let Some(command) = state.command() else { return true };
                // A window on a server may have no clipboard, and a closed pipe is no failure.
                let _ = writeln!(std::io::stdout(), "{command}");
                state.message = Some(Message::Done(format!("Copied: {command}")));
                context.copy_text(command);
            }
            (Order::Frame | Order::Walk, None) => {}
            (Order::Frame, Some(site)) => {
                let framed = site.rig.frame(&state.scene);
                state.tell(framed);
            }
            (Order::Walk, Some(site)) if site.rig.is_walking => site.rig.is_walking = false,
            (Order::Walk, Some(site)) => {
                let direction = lens.direction(&site.rig, cursor.unwrap_or(lens.rect.center()));
                let spot = easel.live.pick(direction).ok().flatten().map(|spot| spot.point);
                if !spot.into_iter().chain([site.rig.eye]).any(|point| site.rig.walk_at(point.xy())) {
                    state.message = Some(Message::Failed("Point at the ground, and press G.".to_owned()));
                }
            }
        }
        true
    }

    fn catch_up(&mut self, Easel { live, time_slice, .. }: &mut Easel<'_>) -> Result<()> {
        let AppState { site: Some(site), scene, debug_view, .. } = &mut self.state else { return Ok(()) };
        if !live.is_showing(scene, *debug_view) || self.tour.is_some() {
            let drafted = live.preview(&mut site.observer, scene, *debug_view);
            self.changed = Instant::now();
            drafted
        } else if self.changed.elapsed() >= REST {
            live.refine(&mut site.observer, Instant::now() + *time_slice)
        } else {
            Ok(())
        }
    }

    fn paint(&mut self, ui: &mut Ui, easel: &mut Easel<'_>, lens: Lens, cursor: Option<Pos2>) {
        let (picture, mut told, mut doing) = (lens.rect, None, String::new());
        if let Some(site) = &mut self.state.site {
            overlay::compass(ui.painter(), picture, site.rig.bearing_deg);
            let spot =
                cursor.and_then(|cursor| easel.live.poll_pick(lens.direction(&site.rig, cursor)).ok()?);
            told = spot.map(|spot| overlay::readout(site, spot));
            doing = match (site.observer.pending_count(), easel.live.progress()) {
                (0, None) => String::new(),
                (0, Some(share)) => format!("refining {:.0}%", 100.0 * share),
                (tiles, _) => format!("loading {tiles} tiles"),
            };
        }
        egui::Panel::bottom("bar").exact_size(BAR_POINTS).resizable(false).show_separator_line(false).show(
            ui,
            |ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.weak(doing);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add(egui::Label::new(told.as_deref().unwrap_or(HINT)).truncate())
                    });
                });
            },
        );
        overlay::news(ui.ctx(), picture, &mut self.state);
        if self.has_help {
            overlay::help(ui.ctx(), picture);
        }
    }

    fn wait_for_next(&self, live: &LiveRenderer) -> Option<Duration> {
        let state = &self.state;
        let is_moving = self.controls.is_travelling()
            || state.is_playing
            || (self.tour.is_some() && state.site.is_some());
        let has_work = state.opening.is_some() || state.overlaying.is_some() || !state.saving.is_empty();
        let refining = live.progress().map(|_| REST.saturating_sub(self.changed.elapsed()));
        [is_moving.then_some(Duration::ZERO), refining, has_work.then_some(GLANCE)]
            .into_iter()
            .flatten()
            .min()
    }
}
