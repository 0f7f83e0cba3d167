//! The panel's section for the kind of light.

use egui::{DragValue, Ui};

use super::widgets::{optional_field, slider};
use crate::frame::MAX_BOUNCES;
use crate::{Light, Scene, Sun};

pub(super) fn show(ui: &mut Ui, scene: &mut Scene) {
    ui.horizontal(|ui| {
        ui.selectable_value(&mut scene.light, Light::Daylight, "Daylight");
        ui.selectable_value(&mut scene.light, Light::Studio, "Studio");
        if ui.checkbox(&mut scene.is_relief, "Grey relief").changed() {
            take_light(scene, &if scene.is_relief { Scene::relief() } else { Scene::default() });
        }
    });
    let diameter = slider(&mut scene.sun.diameter_deg, 0.0..=120.0, "Sun diameter");
    ui.add(diameter.logarithmic(true).smallest_positive(0.1).suffix("°"));
    let amount = match scene.light {
        Light::Daylight => slider(&mut scene.sky.haze, 0.0..=20.0, "Haze").smallest_positive(0.1),
        Light::Studio => slider(&mut scene.sky_light, 0.0..=5.0, "Sky light").smallest_positive(0.02),
    };
    ui.add(amount.logarithmic(true));
    optional_field(ui, "Bounces, at rest", &mut scene.bounces, 2, |count| {
        DragValue::new(count).range(0..=MAX_BOUNCES).speed(0.05)
    });
}

/// Gives `scene` the kind of light that `preset` has, and leaves the sun where it is.
fn take_light(scene: &mut Scene, preset: &Scene) {
    scene.sun = Sun { diameter_deg: preset.sun.diameter_deg, ..scene.sun };
    (scene.light, scene.sky_light, scene.bounces) = (preset.light, preset.sky_light, preset.bounces);
}
