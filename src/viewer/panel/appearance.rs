//! The panel's two sections for appearance: one for exposure and colour, and one for snow, water and
//! overlays.

use egui::{ComboBox, DragValue, Ui};

use super::widgets::{optional_field, path_field, slider};
use crate::palette::{Climate, PaletteName};
use crate::viewer::loading::OverlayFile;
use crate::viewer::paths::parse_path;
use crate::viewer::state::AppState;
use crate::{Colors, Exposure, Legend, Ramp, Scene};

/// Shows the sliders for exposure, exaggeration and field of view, and the choice of colours.
pub(super) fn show(ui: &mut Ui, scene: &mut Scene) {
    let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = &mut scene.exposure;
    ui.add(slider(stops, -4.0..=4.0, "Exposure"));
    ui.add(slider(&mut scene.exaggeration, 0.1..=50.0, "Exaggeration").logarithmic(true));
    ui.add(slider(&mut scene.camera.fov_deg, 2.0..=120.0, "Field of view").logarithmic(true).suffix("°"));
    colors(ui, &mut scene.colors);
}

/// The section for snow, water and overlays. It keeps the text of its fields between redraws.
#[derive(Default)]
pub(super) struct SurfaceSection {
    ramp: String,
    imagery: String,
    land_cover: String,
    legend: String,
}

impl SurfaceSection {
    pub fn show(&mut self, ui: &mut Ui, state: &mut AppState) {
        let Some(loaded) = &state.loaded else { return };
        let (scene, pyramid) = (&mut state.scene, loaded.terrain.pyramid());
        if scene.colors == Colors::Natural {
            let climate = Climate::of(pyramid.main().0.grid(), pyramid.bare().bounds());
            optional_field(ui, "Snow line", &mut scene.snow_line_m, climate.snow_line_m.round(), |metres| {
                DragValue::new(metres).range(-1e6..=1e6).speed(10.0).suffix(" m")
            });
            optional_field(ui, "Dryness", &mut scene.dryness, climate.dryness, |dryness| {
                DragValue::new(dryness).range(0.0..=1.0).speed(0.01)
            });
        }
        let [low_m, high_m] = [pyramid.bounds().low_m, pyramid.bounds().high_m].map(f64::from);
        let default_m =
            if (low_m..high_m).contains(&0.0) { 0.0 } else { (low_m + 0.15 * (high_m - low_m)).round() };
        optional_field(ui, "Water", &mut scene.water_level_m, default_m, |metres| {
            DragValue::new(metres).range(-1e6..=1e6).speed((high_m - low_m) / 500.0).suffix(" m")
        });
        if scene.water_level_m.is_some() {
            ui.add(slider(&mut scene.ripples_deg, 0.0..=3.0, "Ripples").suffix("°"));
        }

        if let Some(path) = path_field(ui, &mut self.ramp, "A colour ramp's path") {
            let opened = state.report(Ramp::open(path));
            opened.into_iter().for_each(|ramp| state.scene.colors = Colors::Ramp(ramp));
        }
        let imagery = path_field(ui, &mut self.imagery, "Imagery's path").map(OverlayFile::Imagery);
        let land_cover = path_field(ui, &mut self.land_cover, "Land cover's path");
        let legend = path_field(ui, &mut self.legend, "Its legend's name or path, if it needs one");
        let land_cover = land_cover
            .or(legend.and(state.scene.land_cover.as_ref().and_then(|cover| Some(cover.file()?.to_owned()))));
        let legend = Some(self.legend.trim()).filter(|text| !text.is_empty());
        let legend = || {
            legend
                .map(|text| Legend::named(text).map_or_else(|| Legend::open(parse_path(text)), Ok))
                .transpose()
        };
        let land_cover =
            land_cover.and_then(|path| Some(OverlayFile::LandCover(path, state.report(legend())?)));
        imagery.into_iter().chain(land_cover).for_each(|file| state.open_overlay(file));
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
        Colors::Uniform(_) => "one colour",
    };
    ComboBox::from_label("Colours").selected_text(name_of(colors)).show_ui(ui, |ui| {
        let ramps = Ramp::names().filter_map(Ramp::named).map(Colors::Ramp);
        let uniform =
            Colors::Uniform(if let Colors::Uniform(color) = colors { *color } else { [214, 200, 176] });
        for choice in [Colors::Natural, Colors::Plain, uniform].into_iter().chain(ramps) {
            let name = name_of(&choice);
            ui.selectable_value(colors, choice, name);
        }
    });
    if let Colors::Uniform(color) = colors {
        ui.color_edit_button_srgb(color);
    }
}
