//! The panel's section for colouring the ground by sun hours, energy or a viewshed.

use egui::Ui;

use super::widgets::file_field;
use crate::viewer::data_map::{MapKind, MapSpan};
use crate::viewer::dialog::FileUse;
use crate::viewer::state::AppState;

/// `path` is the text of the field for a weather file.
pub(super) fn show(ui: &mut Ui, state: &mut AppState, path: &mut String) {
    let map = &mut state.data_map;
    ui.horizontal(|ui| {
        for (kind, name) in
            [(MapKind::SunHours, "Sun hours"), (MapKind::Energy, "Energy"), (MapKind::Viewshed, "Viewshed")]
        {
            ui.selectable_value(&mut map.kind, kind, name);
        }
    });
    if map.kind == MapKind::Viewshed {
        ui.weak("From the walker, or the view's middle");
    } else {
        ui.horizontal(|ui| {
            ui.label("The clock's");
            for (span, name) in [(MapSpan::Day, "day"), (MapSpan::Month, "month"), (MapSpan::Year, "year")] {
                ui.selectable_value(&mut map.span, span, name);
            }
        });
    }
    if map.kind == MapKind::Energy {
        match map.weather.as_ref().and_then(|path| path.file_name()) {
            Some(name) if ui.button(format!("Remove {}", name.display())).clicked() => map.weather = None,
            Some(_) => {}
            None => file_field(ui, state, FileUse::Weather, path, "Weather, or a clear sky"),
        }
    }
    let (Some(loaded), map) = (&state.loaded, &mut state.data_map) else { return };
    ui.horizontal(|ui| {
        if ui.button("Colour the ground").clicked() {
            map.start(loaded, state.clock, &state.scene);
        }
        if (map.shown.is_some() || map.job.is_some()) && ui.button("Remove").clicked() {
            map.clear();
        }
    });
}
