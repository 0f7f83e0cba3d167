//! The panel's section for the camera.

use egui::Ui;

use super::widgets::{entry_field, slider};
use crate::Projection;
use crate::viewer::shortcuts::UiAction;
use crate::viewer::state::AppState;

const PROJECTIONS: [(Projection, &str); 3] = [
    (Projection::Perspective, "Perspective"),
    (Projection::Orthographic, "Orthographic"),
    (Projection::Top, "Top"),
];

/// `position` is the text of the field for going to a place.
pub(super) fn show(ui: &mut Ui, state: &mut AppState, position: &mut String, actions: &mut Vec<UiAction>) {
    let Some(camera) = state.loaded.as_mut().map(|loaded| &mut loaded.camera) else { return };
    ui.horizontal(|ui| {
        for (projection, name) in PROJECTIONS {
            let is_current = camera.projection == projection;
            if ui.selectable_label(is_current, name).clicked() && !is_current {
                actions.push(UiAction::SetProjection(projection));
            }
        }
    });
    ui.add(
        slider(&mut state.scene.camera.fov_deg, 2.0..=120.0, "Field of view").logarithmic(true).suffix("°"),
    );
    let mut millimetres =
        state.scene.frame_height_mm() / 2.0 / (state.scene.camera.fov_deg / 2.0).to_radians().tan();
    if ui
        .add(
            slider(&mut millimetres, 10.0..=600.0, "Focal length")
                .logarithmic(true)
                .max_decimals(0)
                .suffix(" mm"),
        )
        .changed()
    {
        state.scene.set_focal_length(millimetres);
    }
    ui.horizontal(|ui| {
        let walk = if camera.is_walking { "Fly" } else { "Walk" };
        for (name, action) in [
            ("Frame all", UiAction::FrameAll),
            (walk, UiAction::ToggleWalking),
            ("Help", UiAction::ToggleHelp),
        ] {
            actions.extend(ui.button(name).clicked().then_some(action));
        }
    });
    if let Some(text) = entry_field(ui, position, "Go to X,Y, or as in 46.85N,121.76W") {
        let outcome = text.parse().and_then(|position| camera.go_to(position));
        state.message = None;
        state.report(outcome);
    }
}
