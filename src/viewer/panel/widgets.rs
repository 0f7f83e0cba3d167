//! Small widgets that the sections of the panel share.

use std::ops::RangeInclusive;

use egui::{DragValue, Slider, SliderClamping, TextEdit, Ui};

use crate::viewer::dialog::FileUse;
use crate::viewer::paths::parse_path;
use crate::viewer::state::AppState;

/// A text field. Returns its text when the user presses Enter in it.
pub(super) fn entry_field<'a>(ui: &mut Ui, text: &'a mut String, hint: &str) -> Option<&'a str> {
    let lost_focus =
        ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(f32::INFINITY)).lost_focus();
    (lost_focus && ui.input(|input| input.key_pressed(egui::Key::Enter)) && !text.trim().is_empty())
        .then_some(text)
}

/// A button for the system's file dialog, and a field in which to type a path instead.
pub(super) fn file_field(ui: &mut Ui, state: &mut AppState, purpose: FileUse, text: &mut String, hint: &str) {
    ui.horizontal(|ui| {
        if ui.button("Open…").clicked() {
            state.browse(purpose);
        }
        if let Some(text) = entry_field(ui, text, hint) {
            state.open_for(purpose, vec![parse_path(text)]);
        }
    });
}

/// A slider that keeps a value outside its range, such as one from the command line, until the user edits it.
pub(super) fn slider<'a>(value: &'a mut f64, range: RangeInclusive<f64>, text: &str) -> Slider<'a> {
    Slider::new(value, range).text(text).clamping(SliderClamping::Edits)
}

/// A checkbox that sets `value` to `default` or clears it, followed by a field to edit the value.
pub(super) fn optional_field<T: Copy>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    default: T,
    field: impl Fn(&mut T) -> DragValue<'_>,
) {
    optional(ui, name, value, default, |ui, value| drop(ui.add(field(value))));
}

/// As `optional_field`, for an sRGB colour.
pub(super) fn optional_color(ui: &mut Ui, name: &str, color: &mut Option<[u8; 3]>, default: [u8; 3]) {
    optional(ui, name, color, default, |ui, color| drop(ui.color_edit_button_srgb(color)));
}

fn optional<T: Copy>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    default: T,
    edit: impl Fn(&mut Ui, &mut T),
) {
    ui.horizontal(|ui| {
        let mut is_set = value.is_some();
        ui.checkbox(&mut is_set, name);
        *value = is_set.then(|| value.unwrap_or(default));
        value.iter_mut().for_each(|value| edit(ui, value));
    });
}
