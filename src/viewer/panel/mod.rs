//! The side panel. This file lays out its sections, and has the short one for saving.

mod appearance;
mod camera;
mod debug;
mod dial;
mod light;
mod sun;
mod terrain;
mod widgets;

use egui::{CollapsingHeader, DragValue, RichText, TextEdit, Ui};

use super::shortcuts::UiAction;
use super::state::AppState;
use crate::render::live::PreviewTimings;
use appearance::SurfaceSection;
use widgets::optional_field;

#[derive(Default)]
pub(super) struct SidePanel {
    terrain_path: String,
    position: String,
    surface: SurfaceSection,
}

impl SidePanel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        state: &mut AppState,
        timings: &PreviewTimings,
        adapter: &str,
        actions: &mut Vec<UiAction>,
    ) {
        ui.spacing_mut().slider_width = 96.0;
        let section = |ui: &mut Ui, title: &str, is_open, body: &mut dyn FnMut(&mut Ui)| {
            CollapsingHeader::new(RichText::new(title).strong())
                .default_open(is_open)
                .show_unindented(ui, body);
            ui.separator();
        };
        section(ui, "Sun: drag it", true, &mut |ui| sun::show(ui, state));
        section(ui, "Light", false, &mut |ui| light::show(ui, &mut state.scene));
        section(ui, "Look", true, &mut |ui| appearance::show(ui, &mut state.scene));
        section(ui, "Snow, water and overlays", false, &mut |ui| self.surface.show(ui, state));
        section(ui, "Camera", true, &mut |ui| camera::show(ui, state, &mut self.position, actions));
        section(ui, "Terrain", true, &mut |ui| terrain::show(ui, state, &mut self.terrain_path));
        section(ui, "Save and export", false, &mut |ui| saving(ui, state, actions));
        section(ui, "Debug", false, &mut |ui| debug::show(ui, &mut state.debug_view, timings, adapter));
    }
}

fn saving(ui: &mut Ui, state: &mut AppState, actions: &mut Vec<UiAction>) {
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
