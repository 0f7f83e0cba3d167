//! Small widgets that the sections of the panel share.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use egui::{DragValue, Slider, SliderClamping, TextEdit, Ui};

use crate::viewer::paths::parse_path;

/// A text field for a path. Returns the path when the user presses Enter in it.
pub(super) fn path_field(ui: &mut Ui, text: &mut String, hint: &str) -> Option<PathBuf> {
    let lost_focus =
        ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(f32::INFINITY)).lost_focus();
    (lost_focus && ui.input(|input| input.key_pressed(egui::Key::Enter)) && !text.trim().is_empty())
        .then(|| parse_path(text))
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
    ui.horizontal(|ui| {
        let mut is_set = value.is_some();
        ui.checkbox(&mut is_set, name);
        *value = is_set.then(|| value.unwrap_or(default));
        value.iter_mut().for_each(|value| drop(ui.add(field(value))));
    });
}
