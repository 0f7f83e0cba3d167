//! The side panel. This file lays out its sections.

mod annotations;
mod appearance;
mod camera;
mod cut_out;
mod data_map;
mod debug;
mod dial;
mod light;
mod saving;
mod sun;
mod terrain;
mod widgets;

use egui::{CollapsingHeader, RichText, Ui};

use super::shortcuts::UiAction;
use super::state::AppState;
use crate::render::live::PreviewTimings;
use annotations::AnnotationSection;
use appearance::SurfaceSection;

#[derive(Default)]
pub(super) struct SidePanel {
    terrain_path: String,
    position: String,
    clip_path: String,
    weather_path: String,
    surface: SurfaceSection,
    annotations: AnnotationSection,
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
        section(ui, "Tracks, labels and titles", false, &mut |ui| self.annotations.show(ui, state));
        section(ui, "Sun hours, energy and viewshed", false, &mut |ui| {
            data_map::show(ui, state, &mut self.weather_path)
        });
        section(ui, "Cut-out", false, &mut |ui| cut_out::show(ui, state, &mut self.clip_path));
        section(ui, "Camera", true, &mut |ui| camera::show(ui, state, &mut self.position, actions));
        section(ui, "Terrain", true, &mut |ui| terrain::show(ui, state, &mut self.terrain_path));
        section(ui, "Save and export", false, &mut |ui| saving::show(ui, state, adapter, actions));
        section(ui, "Debug", false, &mut |ui| debug::show(ui, &mut state.debug_view, timings, adapter));
    }
}
