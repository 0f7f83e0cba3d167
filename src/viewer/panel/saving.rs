//! The panel's section for saving pictures, films, scenes and meshes.

use egui::{ComboBox, DragValue, TextEdit, Ui};

use super::widgets::optional_field;
use crate::viewer::film::FilmMotion;
use crate::viewer::shortcuts::UiAction;
use crate::viewer::state::AppState;

const MOTIONS: [(FilmMotion, &str); 3] = [
    (FilmMotion::Turntable, "Turntable"),
    (FilmMotion::Daylight, "The day"),
    (FilmMotion::Track, "The track"),
];

pub(super) fn show(ui: &mut Ui, state: &mut AppState, adapter: &str, actions: &mut Vec<UiAction>) {
    ui.horizontal(|ui| {
        let [width, height] = &mut state.picture_size;
        ui.add(DragValue::new(width).range(1..=32_768).speed(4));
        ui.label("×");
        ui.add(DragValue::new(height).range(1..=32_768).speed(4));
        ui.add(TextEdit::singleline(&mut state.picture_path).desired_width(f32::INFINITY));
    });
    ui.horizontal(|ui| {
        actions.extend(ui.button("Save").clicked().then_some(UiAction::SavePicture));
        if ui.button("Save scene").on_hover_text("As a .toml file, for --scene").clicked() {
            state.save_scene();
        }
        actions.extend(ui.button("Copy command").clicked().then_some(UiAction::CopyCommand));
    });
    film(ui, state, adapter);
    optional_field(ui, "Mesh only a square", &mut state.mesh_side_m, 2000.0, |side| {
        DragValue::new(side).range(1.0..=1e7).speed(10.0).suffix(" m")
    });
    ui.horizontal(|ui| {
        actions.extend(
            ui.button("Export mesh")
                .on_hover_text("As a .glb file")
                .clicked()
                .then_some(UiAction::ExportMesh),
        );
        if state.settings.scenery.block_m.is_some() {
            ui.checkbox(&mut state.uses_kit, "From modular pieces");
        }
    });
}

fn film(ui: &mut Ui, state: &mut AppState, adapter: &str) {
    let film = &mut state.film;
    ui.horizontal(|ui| {
        MOTIONS
            .into_iter()
            .for_each(|(motion, name)| drop(ui.selectable_value(&mut film.motion, motion, name)));
    });
    ui.horizontal(|ui| {
        ui.add(DragValue::new(&mut film.frames).range(2..=100_000).suffix(" frames"));
        ComboBox::from_id_salt("film format").width(60.0).selected_text(film.extension).show_ui(ui, |ui| {
            for extension in ["gif", "mp4", "webm"] {
                ui.selectable_value(&mut film.extension, extension, extension);
            }
        });
    });
    ui.horizontal(|ui| {
        if ui.button("Save film").clicked() {
            state.save_film(adapter.to_owned());
        }
        if ui.button("Save panorama").on_hover_text("360° around the eye").clicked() {
            state.save_panorama(adapter.to_owned());
        }
    });
}
