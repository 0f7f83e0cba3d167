//! The panel's controls for how things look.

use egui::{ComboBox, DragValue, Ui};

use super::panel::{entered_path, slider};
use super::state::{AppState, OverlayFile};
use crate::palette::{Climate, PaletteName};
use crate::{Colors, Exposure, Legend, Ramp, Scene};

pub(super) fn light(ui: &mut Ui, scene: &mut Scene) {
    let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = &mut scene.exposure;
    ui.add(
        slider(&mut scene.sun.diameter_deg, 0.0..=20.0, "Sun diameter")
            .logarithmic(true)
            .smallest_positive(0.1)
            .suffix("°"),
    );
    ui.add(slider(&mut scene.sky.haze, 0.0..=20.0, "Haze").logarithmic(true).smallest_positive(0.1));
    ui.add(slider(stops, -4.0..=4.0, "Exposure"));
    ui.add(slider(&mut scene.exaggeration, 0.1..=50.0, "Exaggeration").logarithmic(true));
    ui.add(slider(&mut scene.camera.fov_deg, 2.0..=120.0, "Field of view").logarithmic(true).suffix("°"));
    colors(ui, &mut scene.colors);
}

/// What is typed and chosen, but not yet part of the scene.
#[derive(Default)]
pub(super) struct Looks {
    ramp: String,
    imagery: String,
    land_cover: String,
    legend: String,
}

impl Looks {
    pub fn show(&mut self, ui: &mut Ui, state: &mut AppState) {
        let Some(site) = &state.site else { return };
        let (scene, pyramid) = (&mut state.scene, site.terrain.pyramid());
        if scene.colors == Colors::Natural {
            let climate = Climate::of(pyramid.grid());
            optional(ui, "Snow line", &mut scene.snow_line_m, climate.snow_line_m.round(), |metres| {
                DragValue::new(metres).range(-1e6..=1e6).speed(10.0).suffix(" m")
            });
            optional(ui, "Dryness", &mut scene.dryness, climate.dryness, |share| {
                DragValue::new(share).range(0.0..=1.0).speed(0.01)
            });
        }
        let [low_m, high_m] = [pyramid.bounds().low_m, pyramid.bounds().high_m].map(f64::from);
        let default_m =
            if (low_m..high_m).contains(&0.0) { 0.0 } else { (low_m + 0.15 * (high_m - low_m)).round() };
        optional(ui, "Water", &mut scene.water_level_m, default_m, |metres| {
            DragValue::new(metres).range(-1e6..=1e6).speed((high_m - low_m) / 500.0).suffix(" m")
        });

        if let Some(path) = entered_path(ui, &mut self.ramp, "A colour ramp's path") {
            let opened = state.tell(Ramp::open(path));
            opened.into_iter().for_each(|ramp| state.scene.colors = Colors::Ramp(ramp));
        }
        let imagery = entered_path(ui, &mut self.imagery, "Imagery's path").map(OverlayFile::Imagery);
        let land_cover = entered_path(ui, &mut self.land_cover, "Land cover's path");
        let legend = entered_path(ui, &mut self.legend, "Its legend's name or path, if it needs one");
        let land_cover =
            land_cover.or(legend.and(state.scene.land_cover.as_ref().map(|cover| cover.path().to_owned())));
        let legend = Some(self.legend.trim()).filter(|text| !text.is_empty());
        let legend = || {
            legend
                .map(|text| {
                    Legend::named(text).map_or_else(|| Legend::open(super::state::typed_path(text)), Ok)
                })
                .transpose()
        };
        let land_cover =
            land_cover.and_then(|path| Some(OverlayFile::LandCover(path, state.tell(legend())?)));
        imagery.into_iter().chain(land_cover).for_each(|wanted| state.open_overlay(wanted));
        ui.horizontal(|ui| {
            let Scene { imagery, land_cover, .. } = &mut state.scene;
            imagery.take_if(|_| ui.button("Remove imagery").clicked());
            land_cover.take_if(|_| ui.button("Remove land cover").clicked());
        });
    }
}

fn colors(ui: &mut Ui, colors: &mut Colors) {
    let name_of = |colors: &Colors| match colors {
        Colors::Natural => "natural",
        Colors::Plain => "plain",
        Colors::Ramp(Ramp { name: PaletteName::BuiltIn(name), .. }) => name,
        Colors::Ramp(_) => "your ramp",
    };
    ComboBox::from_label("Colours").selected_text(name_of(colors)).show_ui(ui, |ui| {
        let ramps = Ramp::names().filter_map(Ramp::named).map(Colors::Ramp);
        for choice in [Colors::Natural, Colors::Plain].into_iter().chain(ramps) {
            let name = name_of(&choice);
            ui.selectable_value(colors, choice, name);
        }
    });
}

/// A box that sets `value` to `usual` or clears it, and a field for it.
fn optional(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<f64>,
    usual: f64,
    field: impl Fn(&mut f64) -> DragValue<'_>,
) {
    ui.horizontal(|ui| {
        let mut is_set = value.is_some();
        ui.checkbox(&mut is_set, name);
        *value = is_set.then(|| value.unwrap_or(usual));
        value.iter_mut().for_each(|value| drop(ui.add(field(value))));
    });
}
