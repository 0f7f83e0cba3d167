//! The panel's section for the terrain: its file, its woods and blocks, and a fractal's parameters.

use egui::{DragValue, Grid, Ui};

use super::widgets::{file_field, optional_field};
use crate::source::TerrainFile;
use crate::viewer::dialog::FileUse;
use crate::viewer::loading::TerrainSettings;
use crate::viewer::state::AppState;

const DEFAULT_STEMS_PER_HA: f64 = 400.0;

/// `path` is the text of the field for the terrain's file.
pub(super) fn show(ui: &mut Ui, state: &mut AppState, path: &mut String) {
    file_field(ui, state, FileUse::Terrain, path, "Or drop a file, or type its path");
    let (Some(loaded), TerrainSettings { scenery, fractal }) = (&state.loaded, &mut state.settings) else {
        return;
    };
    optional_field(ui, "Woods", &mut scenery.woods_per_ha, DEFAULT_STEMS_PER_HA, |stems| {
        DragValue::new(stems).range(1.0..=5000.0).speed(5.0).suffix(" trees a hectare")
    });
    if scenery.woods_per_ha.is_some() {
        ui.horizontal(|ui| {
            ui.add(
                DragValue::new(&mut scenery.woods_height_m).range(0.1..=150.0).speed(0.1).suffix(" m high"),
            );
            ui.add(DragValue::new(&mut scenery.seed).prefix("seed "));
        });
    }
    let default_m = (2.0 * loaded.opened.pyramid().grid().central_cell_m().x).ceil();
    optional_field(ui, "Blocks", &mut scenery.block_m, default_m, |side| {
        DragValue::new(side).range(0.01..=1e5).speed(default_m / 20.0).suffix(" m")
    });
    fractal.iter_mut().for_each(|fractal| fractal_fields(ui, fractal));
    loaded.terrain.notices().for_each(|notice| drop(ui.small(format!("Note: {notice}"))));
}

/// The fields have the names that a terrain file has.
fn fractal_fields(ui: &mut Ui, fractal: &mut TerrainFile) {
    Grid::new("fractal").show(ui, |ui| {
        fractal.edit(|seed, parameters| {
            ui.label("seed");
            ui.add(DragValue::new(seed).speed(0.05));
            for (n, (key, value, range)) in parameters.into_iter().enumerate() {
                if n % 2 == 1 {
                    ui.end_row();
                }
                // A whole number must not be rounded back before a slow drag has moved it.
                let decimals = if key == "octaves" { 0 } else { 2 };
                let speed = if *range.end() <= 24.0 { range.end() / 200.0 } else { value.max(1.0) / 200.0 };
                ui.label(key.replace('_', " "));
                ui.add(DragValue::new(value).range(range).speed(speed).max_decimals(decimals));
            }
        });
    });
}
