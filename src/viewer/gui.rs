//! One redraw of the window: applies the input, asks for a picture, and lays out the user interface.

use std::io::Write;
use std::time::Duration;

use egui::{Align, Layout, Pos2, Rect, ScrollArea, Ui};
use glam::{DVec3, UVec2, Vec3Swizzles};

use super::controller::{CameraController, UserInput};
use super::dialog::FileUse;
use super::fly_through::FlyThrough;
use super::hud;
use super::panel::SidePanel;
use super::shortcuts::{UiAction, action_for};
use super::state::{AppState, Message};
use super::viewport::Viewport;
use crate::render::live::RenderThread;
use crate::{Error, Result};

const PANEL_POINTS: f32 = 264.0;
const STATUS_BAR_POINTS: f32 = 24.0;
/// How often the window redraws to check on background jobs.
const JOB_POLL_INTERVAL: Duration = Duration::from_millis(100);
const HINT: &str = "Drag to orbit, scroll to zoom, W A S D to fly, [ and ] to move the sun, H for help";
const WALKING_HINT: &str = "The mouse turns, W A S D walks, G flies again, and Esc lets go of the pointer";

/// The parts of the graphics state that the GUI uses during one redraw.
pub(super) struct DrawContext<'a> {
    pub live: &'a mut RenderThread,
    /// The GUI sets this to the pixel column of the picture's left edge.
    pub picture_left: &'a mut u32,
    pub adapter: &'a str,
}

/// The user interface and its state. It holds nothing on the device, so it survives a device loss.
pub(super) struct Gui {
    pub state: AppState,
    pub fly_through: Option<FlyThrough>,
    controller: CameraController,
    panel: SidePanel,
    shows_panel: bool,
    shows_help: bool,
    /// Whether the last redraw moved anything by the time that had passed.
    was_animating: bool,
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
            was_animating: false,
        }
    }

    /// Handles one redraw, and returns the actions that the event loop must handle. It requests another
    /// redraw only while something is unfinished, so that an idle viewer sleeps.
    pub fn show(&mut self, ui: &mut Ui, mut draw: DrawContext<'_>) -> Result<Vec<UiAction>> {
        let (context, is_typing) = (ui.ctx().clone(), ui.ctx().text_edit_focused());
        let (events, dropped, seconds) = context.input(|input| {
            let seconds = if self.was_animating { input.unstable_dt } else { input.predicted_dt };
            (input.events.clone(), input.raw.dropped_files.clone(), f64::from(seconds.min(0.1)))
        });
        self.state.poll_jobs()?;
        match draw.live.check() {
            Err(error @ Error::Device(_)) => return Err(error),
            outcome => self.state.report(outcome),
        };
        let status = draw.live.status();
        if !dropped.is_empty() {
            self.state.open(dropped.iter().map(|file| file.path().to_owned()).collect());
        }
        let mut actions: Vec<_> = events.iter().filter_map(|event| action_for(event, is_typing)).collect();
        if self.shows_panel {
            egui::Panel::left("panel").exact_size(PANEL_POINTS).resizable(false).show(ui, |ui| {
                ScrollArea::vertical().show(ui, |ui| {
                    self.panel.show(ui, &mut self.state, &status.timings, draw.adapter, &mut actions)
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
            status.picture.filter(|_| status.is_current).map(|picture| picture.preview.size),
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

        if let AppState { loaded: Some(loaded), scene, debug_view, data_map, .. } = &self.state {
            let is_timed = self.fly_through.is_some() && status.is_current;
            draw.live.show(&loaded.terrain, &data_map.applied_to(scene), *debug_view, is_timed);
        }
        self.show_hud(ui, &mut draw, viewport, cursor);
        self.was_animating = self.controller.is_moving() || self.state.is_playing;
        if let Some(wait) = (!events.is_empty()).then_some(Duration::ZERO).or(self.redraw_delay(draw.live)) {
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

    /// `preview_size` is `None` until the last scene has been drawn.
    fn move_camera(&mut self, live: &RenderThread, preview_size: Option<UVec2>, input: &UserInput<'_>) {
        let AppState { loaded: Some(loaded), scene, message, .. } = &mut self.state else { return };
        let mut pick = |direction: DVec3| Some(live.pick(direction)?.point);
        if let Some(fly_through) = &mut self.fly_through {
            if let Some(size) = preview_size {
                fly_through.record_frame(size);
                fly_through.move_camera(&mut loaded.camera, &mut scene.sun, &mut pick);
            }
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
                let hit = draw.live.pick(loaded.camera.axes().forward).map(|hit| hit.point);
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
                let hit = draw.live.pick(direction).map(|hit| hit.point);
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
            draw.live.track(cursor.map(|cursor| viewport.direction(&loaded.camera, cursor)));
            let status = draw.live.status();
            readout = cursor.and(status.hit).map(|hit| hud::readout(loaded, hit));
            activity = match (status.pending_tiles, status.progress) {
                _ if !status.is_current => "drawing".to_owned(),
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
        if let Some(map) = &self.state.data_map.shown {
            hud::legend(ui.ctx(), picture, &map.scale);
        }
        hud::notifications(ui.ctx(), picture, &mut self.state);
        if self.shows_help {
            hud::help(ui.ctx(), picture);
        }
    }

    /// The delay until the next redraw, or `None` if the window can sleep until there is input or a new
    /// picture.
    fn redraw_delay(&self, live: &RenderThread) -> Option<Duration> {
        let has_jobs = self.state.jobs().next().is_some() || self.state.dialog.is_some();
        // An animation takes its next step once the last one has been drawn.
        let can_step = self.was_animating && live.status().is_current;
        can_step.then_some(Duration::ZERO).or(has_jobs.then_some(JOB_POLL_INTERVAL))
    }
}
