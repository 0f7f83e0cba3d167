//! One redraw of the window: applies the input, updates the picture, and lays out the user interface.

use std::io::Write;
use std::time::{Duration, Instant};

use egui::{Align, Layout, Pos2, Rect, ScrollArea, Ui};
use glam::{DVec3, Vec3Swizzles};

use super::controller::{CameraController, UserInput};
use super::dialog::FileUse;
use super::fly_through::FlyThrough;
use super::hud;
use super::panel::SidePanel;
use super::shortcuts::{UiAction, action_for};
use super::state::{AppState, Message};
use super::viewport::Viewport;
use crate::render::live::LiveRenderer;
use crate::{Error, Result};

const PANEL_POINTS: f32 = 264.0;
const STATUS_BAR_POINTS: f32 = 24.0;
/// Refinement starts this long after the last change, so that it does not start in the short pauses of a
/// drag.
const REFINE_DELAY: Duration = Duration::from_millis(150);
/// How often the window redraws to check on background jobs.
const JOB_POLL_INTERVAL: Duration = Duration::from_millis(100);
const COMPILE_POLL_INTERVAL: Duration = Duration::from_millis(30);
const HINT: &str = "Drag to orbit, scroll to zoom, W A S D to fly, [ and ] to move the sun, H for help";
const WALKING_HINT: &str = "The mouse turns, W A S D walks, G flies again, and Esc lets go of the pointer";

/// The parts of the graphics state that the GUI uses during one redraw.
pub(super) struct DrawContext<'a> {
    pub live: &'a mut LiveRenderer,
    /// The GUI sets this to the pixel column of the picture's left edge.
    pub picture_left: &'a mut u32,
    pub adapter: &'a str,
    /// How long one redraw may spend on refinement.
    pub time_slice: Duration,
}

/// The user interface and its state. It holds nothing on the device, so it survives a device loss.
pub(super) struct Gui {
    pub state: AppState,
    pub fly_through: Option<FlyThrough>,
    controller: CameraController,
    panel: SidePanel,
    shows_panel: bool,
    shows_help: bool,
    last_change: Instant,
}

impl Gui {
    pub fn new(state: AppState, fly_through: Option<FlyThrough>) -> Self {
        let (controller, panel) = Default::default();
        Self {
            state,
            fly_through,
            controller,
            panel,
            shows_panel: true,
            shows_help: false,
            last_change: Instant::now(),
        }
    }

    /// Handles one redraw, and returns the actions that the event loop must handle. It requests another
    /// redraw only while something is unfinished, so that an idle viewer sleeps.
    pub fn show(&mut self, ui: &mut Ui, mut draw: DrawContext<'_>) -> Result<Vec<UiAction>> {
        let (context, is_typing) = (ui.ctx().clone(), ui.ctx().text_edit_focused());
        let (events, dropped, seconds) = context.input(|input| {
            (input.events.clone(), input.raw.dropped_files.clone(), f64::from(input.stable_dt.min(0.1)))
        });
        if self.state.poll_jobs()? {
            draw.live.reset();
        }
        if !dropped.is_empty() {
            self.state.open(dropped.iter().map(|file| file.path().to_owned()).collect());
        }
        let mut actions: Vec<_> = events.iter().filter_map(|event| action_for(event, is_typing)).collect();
        if self.shows_panel {
            egui::Panel::left("panel").exact_size(PANEL_POINTS).resizable(false).show(ui, |ui| {
                ScrollArea::vertical().show(ui, |ui| {
                    self.panel.show(ui, &mut self.state, &draw.live.timings, draw.adapter, &mut actions)
                });
            });
        }
        let viewport = self.fit_viewport(ui);
        *draw.picture_left = (viewport.rect.left() * ui.pixels_per_point()).round() as u32;
        let is_picture = |at: Pos2| {
            viewport.rect.contains(at)
                && context.layer_id_at(at).is_none_or(|layer| layer.order == egui::Order::Background)
        };
        let is_boosted = context.input(|input| input.modifiers.shift);
        self.move_camera(
            draw.live,
            &UserInput { events: &events, viewport, is_picture: &is_picture, is_typing, is_boosted, seconds },
        );
        self.state.update(seconds);
        // Dragging a value would otherwise start the terrain afresh in every redraw.
        if !context.input(|input| input.pointer.any_down()) && !is_typing {
            self.state.rebuild_if_changed();
        }
        let cursor = self.controller.cursor.filter(|&cursor| is_picture(cursor) && !self.holds_pointer());
        actions.retain(|&action| !self.apply(action, &context, &mut draw, viewport, cursor));
        self.state.update(0.0);

        match self.render(&mut draw) {
            Err(error @ Error::Device(_)) => return Err(error),
            outcome => self.state.report(outcome),
        };
        self.show_hud(ui, &mut draw, viewport, cursor);
        let awaits_readout = cursor.is_some() && draw.live.is_picking();
        if let Some(wait) = awaits_readout
            .then_some(Duration::ZERO)
            .or(self.redraw_delay(draw.live))
            .or((!events.is_empty()).then_some(Duration::ZERO))
        {
            context.request_repaint_after(wait);
        }
        Ok(actions)
    }

    /// Sizes the scene to fill the space that the panel and the status bar leave, in whole pixels.
    fn fit_viewport(&mut self, ui: &Ui) -> Viewport {
        let (available, scale) = (ui.available_rect_before_wrap(), ui.pixels_per_point());
        let origin = (available.min * scale).round();
        let size = ((available.max - egui::vec2(0.0, STATUS_BAR_POINTS)) * scale).round() - origin;
        let size =
            size.clamp(egui::Vec2::ONE, egui::Vec2::splat(ui.input(|input| input.max_texture_side) as f32));
        (self.state.scene.width, self.state.scene.height) = (size.x as u32, size.y as u32);
        Viewport {
            rect: Rect::from_min_size(origin / scale, size / scale),
            fov_deg: self.state.scene.camera.fov_deg,
        }
    }

    /// Whether the window should hide the pointer and hold it.
    pub fn holds_pointer(&self) -> bool {
        self.controller.is_mouse_look
    }

    fn move_camera(&mut self, live: &mut LiveRenderer, input: &UserInput<'_>) {
        let AppState { loaded: Some(loaded), scene, message, .. } = &mut self.state else { return };
        // Errors are ignored here, because rendering the picture reports a failed device.
        let mut pick = |direction: DVec3| Some(live.pick(direction).ok()??.point);
        if let Some(fly_through) = &mut self.fly_through {
            fly_through.move_camera(&mut loaded.camera, &mut scene.sun, &mut pick);
        } else if let Some(refusal) = self.controller.move_camera(&mut loaded.camera, input, &mut pick) {
            *message = Some(Message::Info(refusal.to_owned()));
        }
    }

    /// Applies an action. Returns false if it is one that the event loop must handle.
    fn apply(
        &mut self,
        action: UiAction,
        context: &egui::Context,
        draw: &mut DrawContext<'_>,
        viewport: Viewport,
        cursor: Option<Pos2>,
    ) -> bool {
        let state = &mut self.state;
        match (action, &mut state.loaded) {
            (UiAction::Quit | UiAction::ResetDevice, _) => return false,
            (UiAction::TogglePanel, _) => self.shows_panel ^= true,
            (UiAction::ToggleHelp, _) => self.shows_help ^= true,
            (UiAction::Dismiss, _) => {
                (self.shows_help, self.controller.is_mouse_look, state.message) = (false, false, None)
            }
            (UiAction::OpenTerrain, _) => state.browse(FileUse::Terrain),
            (_, None) => state.message = Some(Message::Info("No terrain is open yet.".to_owned())),
            (UiAction::NudgeSun(across, up), _) => state.nudge_sun(across, up),
            (UiAction::TogglePlaying, _) => state.toggle_playing(),
            (UiAction::SavePicture, _) => state.save(draw.adapter.to_owned()),
            (UiAction::ExportMesh, _) => state.export_mesh(),
            (UiAction::SetProjection(projection), Some(loaded)) => {
                let hit = draw.live.pick(loaded.camera.axes().forward).ok().flatten().map(|hit| hit.point);
                loaded.camera.set_projection(projection, hit);
            }
            (UiAction::CopyCommand, _) => {
                state.update(0.0);
                let Some(command) = state.command() else { return true };
                // The command is printed too, since a remote window may have no clipboard. A closed pipe
                // is not an error.
                let _ = writeln!(std::io::stdout(), "{command}");
                state.message = Some(Message::Info(format!("Copied: {command}")));
                context.copy_text(command);
            }
            (UiAction::FrameAll, Some(loaded)) => {
                let framed = loaded.camera.frame_all(&state.scene);
                state.report(framed);
            }
            (UiAction::ToggleWalking, Some(loaded)) if loaded.camera.is_walking => {
                loaded.camera.is_walking = false
            }
            (UiAction::ToggleWalking, Some(loaded)) => {
                let direction = viewport.direction(&loaded.camera, cursor.unwrap_or(viewport.rect.center()));
                let hit = draw.live.pick(direction).ok().flatten().map(|hit| hit.point);
                self.controller.is_mouse_look =
                    hit.into_iter().chain([loaded.camera.eye]).any(|point| loaded.camera.walk_at(point.xy()));
                match self.controller.is_mouse_look {
                    true => state.widen_view_for_walking(),
                    false => {
                        state.message = Some(Message::Error("Point at the ground, and press G.".to_owned()))
                    }
                }
            }
        }
        true
    }

    /// Draws a preview if the scene has changed, and otherwise refines the picture.
    fn render(&mut self, DrawContext { live, time_slice, .. }: &mut DrawContext<'_>) -> Result<()> {
        let AppState { loaded: Some(loaded), scene, debug_view, .. } = &mut self.state else { return Ok(()) };
        if !live.is_showing(scene, *debug_view) || self.fly_through.is_some() {
            let result = live.preview(&mut loaded.observer, scene, *debug_view);
            self.last_change = Instant::now();
            result
        } else if self.last_change.elapsed() >= REFINE_DELAY {
            live.refine(&mut loaded.observer, Instant::now() + *time_slice)
        } else {
            Ok(())
        }
    }

    /// Shows the compass, the status bar, the notifications and the help.
    fn show_hud(
        &mut self,
        ui: &mut Ui,
        draw: &mut DrawContext<'_>,
        viewport: Viewport,
        cursor: Option<Pos2>,
    ) {
        let (picture, mut readout, mut activity) = (viewport.rect, None, String::new());
        if let Some(loaded) = &mut self.state.loaded {
            hud::compass(ui.painter(), picture, loaded.camera.bearing_deg);
            let hit = cursor
                .and_then(|cursor| draw.live.poll_pick(viewport.direction(&loaded.camera, cursor)).ok()?);
            readout = hit.map(|hit| hud::readout(loaded, hit));
            activity = match (loaded.observer.pending_count(), draw.live.progress()) {
                _ if draw.live.is_compiling() => "compiling shaders".to_owned(),
                (0, None) => String::new(),
                (0, Some(progress)) => format!("refining {:.0}%", 100.0 * progress),
                (tiles, _) => format!("loading {tiles} tiles"),
            };
        }
        let hint = if self.holds_pointer() { WALKING_HINT } else { HINT };
        egui::Panel::bottom("bar")
            .exact_size(STATUS_BAR_POINTS)
            .resizable(false)
            .show_separator_line(false)
            .show(ui, |ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.weak(activity);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add(egui::Label::new(readout.as_deref().unwrap_or(hint)).truncate())
                    });
                });
            });
        hud::notifications(ui.ctx(), picture, &mut self.state);
        if self.shows_help {
            hud::help(ui.ctx(), picture);
        }
    }

    /// The delay until the next redraw, or `None` if the window can sleep until there is input.
    fn redraw_delay(&self, live: &LiveRenderer) -> Option<Duration> {
        let state = &self.state;
        let is_moving = self.controller.is_moving()
            || state.is_playing
            || (self.fly_through.is_some() && state.loaded.is_some());
        let has_jobs = state.jobs().next().is_some() || state.dialog.is_some();
        if live.is_compiling() {
            return Some(COMPILE_POLL_INTERVAL);
        }
        let refining = live.progress().map(|_| REFINE_DELAY.saturating_sub(self.last_change.elapsed()));
        [is_moving.then_some(Duration::ZERO), refining, has_jobs.then_some(JOB_POLL_INTERVAL)]
            .into_iter()
            .flatten()
            .min()
    }
}
