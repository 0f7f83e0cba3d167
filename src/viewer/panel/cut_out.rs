//! The panel's section for cutting the terrain out as a slab.

use egui::{DragValue, Ui};
use glam::Vec3Swizzles;

use super::widgets::{file_field, optional_color, optional_field};
use crate::Part;
use crate::geo::widened;
use crate::viewer::dialog::FileUse;
use crate::viewer::state::AppState;

/// A square that is cut out spans this share of the area that the default camera frames.
const SQUARE_SHARE: f64 = 0.4;

/// `path` is the text of the field for an outline's file.
pub(super) fn show(ui: &mut Ui, state: &mut AppState, path: &mut String) {
    file_field(ui, state, FileUse::Clip, path, "An outline's path");
    let (Some(loaded), scene) = (&state.loaded, &mut state.scene) else { return };
    let (grid, (first, last)) = (loaded.terrain.pyramid().grid(), loaded.terrain.pyramid().home());
    ui.horizontal(|ui| {
        if ui.button("Cut a square").on_hover_text("In the middle of the view").clicked() {
            let centre = loaded.camera.centre().xy();
            let centre = if grid.is_endless() { centre } else { centre.clamp(first, last) };
            let bounds = grid.bounds_within(widened((centre, centre), SQUARE_SHARE / 2.0 * (last - first)));
            scene.part = Part { bounds: Some(bounds), ..Part::default() };
        }
        if scene.is_slab() && ui.button("Show all").clicked() {
            (scene.part, scene.background, scene.wall_color, scene.base_m) = Default::default();
        }
    });
    if !grid.is_endless() || scene.is_slab() {
        optional_color(ui, "Floor colour", &mut scene.background, [255, 248, 224]);
        optional_color(ui, "Wall colour", &mut scene.wall_color, [90, 80, 72]);
        let default_m = (5.0 * grid.central_cell_m().x).ceil();
        optional_field(ui, "Base", &mut scene.base_m, default_m, |metres| {
            DragValue::new(metres).range(0.0..=1e6).speed(default_m / 20.0).suffix(" m")
        });
    }
}
