//! The side panel. This file lays out its sections, and has the two short ones, for the terrain and for
//! saving.

mod appearance;
mod debug;
mod dial;
mod light;
mod sun;
mod widgets;

use egui::{CollapsingHeader, DragValue, RichText, TextEdit, Ui};

use super::shortcuts::UiAction;
use super::state::AppState;
use crate::render::live::PreviewTimings;
use appearance::SurfaceSection;
use widgets::path_field;

#[derive(Default)]
pub(super) struct SidePanel {
    terrain_path: String,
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
        section(ui, "Light", true, &mut |ui| light::show(ui, &mut state.scene));
        section(ui, "Look", true, &mut |ui| appearance::show(ui, &mut state.scene));
        section(ui, "Snow, water and overlays", false, &mut |ui| self.surface.show(ui, state));
        section(ui, "Terrain", true, &mut |ui| self.terrain(ui, state, actions));
        section(ui, "Picture", true, &mut |ui| picture(ui, state, actions));
        section(ui, "Debug", false, &mut |ui| debug::show(ui, &mut state.debug_view, timings, adapter));
    }

    fn terrain(&mut self, ui: &mut Ui, state: &mut AppState, actions: &mut Vec<UiAction>) {
        if let Some(path) =
            path_field(ui, &mut self.terrain_path, "Drop a file on the window, or type its path")
        {
            state.open(vec![path]);
        }
        let Some(loaded) = &state.loaded else { return };
        ui.horizontal(|ui| {
            actions.extend(ui.button("Frame all").clicked().then_some(UiAction::FrameAll));
            actions.extend(
                ui.button(if loaded.camera.is_walking { "Fly" } else { "Walk" })
                    .clicked()
                    .then_some(UiAction::ToggleWalking),
            );
            actions.extend(ui.button("Help").clicked().then_some(UiAction::ToggleHelp));
        });
        loaded.terrain.notices().for_each(|notice| drop(ui.small(format!("Note: {notice}"))));
    }
}

fn picture(ui: &mut Ui, state: &mut AppState, actions: &mut Vec<UiAction>) {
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
}
