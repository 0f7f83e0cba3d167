//! The panel's section for what is drawn on the land and over the picture.

use egui::{DragValue, TextEdit, Ui};

use super::widgets::{file_field, optional_color, optional_field};
use crate::viewer::dialog::FileUse;
use crate::viewer::state::AppState;
use crate::{Annotations, Projection};

/// It keeps the text of its fields between redraws.
#[derive(Default)]
pub(super) struct AnnotationSection {
    drawing: String,
    font: String,
}

impl AnnotationSection {
    pub fn show(&mut self, ui: &mut Ui, state: &mut AppState) {
        file_field(ui, state, FileUse::Drawing, &mut self.drawing, "A GPX or GeoJSON file");
        let Annotations { drawings, line_color, line_width_px, label_size_px, title, credit, .. } =
            &mut state.scene.annotations;
        drawings.retain(|drawing| {
            let name = drawing.path().file_name().unwrap_or_default().display();
            !ui.add(egui::Button::new(format!("Remove {name}")).truncate()).clicked()
        });
        if !drawings.is_empty() {
            optional_color(ui, "Line colour", line_color, [226, 48, 30]);
            optional_field(ui, "Line width", line_width_px, 3.0, |px| {
                DragValue::new(px).range(0.0..=200.0).speed(0.1)
            });
            optional_field(ui, "Label size", label_size_px, 16.0, |px| {
                DragValue::new(px).range(1.0..=400.0).speed(0.2)
            });
        }
        optional_text(ui, title, "Title");
        optional_text(ui, credit, "Credit");
        file_field(ui, state, FileUse::Font, &mut self.font, "A font's path");

        let scene = &mut state.scene;
        optional_field(ui, "Contours", &mut scene.contour_interval_m, 100.0, |metres| {
            DragValue::new(metres).range(0.01..=1e4).suffix(" m")
        });
        if scene.contour_interval_m.is_some() {
            ui.color_edit_button_srgb(&mut scene.contour_color);
        }
        let (annotations, has_sky) =
            (&mut scene.annotations, scene.camera.projection == Projection::Perspective);
        let has_clock = state.clock.is_some();
        ui.horizontal_wrapped(|ui| {
            let mut switch = |value: &mut bool, name: &str, applies: bool, needs: &str| {
                let response = ui.add_enabled(applies, egui::Checkbox::new(value, name));
                response.on_disabled_hover_text(needs).changed() && *value
            };
            switch(&mut annotations.has_north_arrow, "North arrow", true, "");
            switch(
                &mut annotations.has_scale_bar,
                "Scale bar",
                !has_sky,
                "It needs a top or an orthographic view",
            );
            switch(&mut annotations.has_compass, "Compass", has_sky, "It needs a perspective view");
            let needs = "It needs a perspective view, and the terrain's place on the earth";
            state.follows_clock |=
                switch(&mut annotations.has_sun_path, "Sun's path", has_sky && has_clock, needs);
            state.follows_clock |= switch(
                &mut annotations.has_clock,
                "Clock",
                has_clock,
                "It needs the terrain's place on the earth",
            );
        });
    }
}

fn optional_text(ui: &mut Ui, value: &mut Option<String>, hint: &str) {
    let mut text = value.take().unwrap_or_default();
    ui.add(
        TextEdit::multiline(&mut text)
            .desired_rows(1)
            .char_limit(1000)
            .hint_text(hint)
            .desired_width(f32::INFINITY),
    );
    *value = Some(text).filter(|text| !text.is_empty());
}
