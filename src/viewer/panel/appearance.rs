//! The panel's two sections for appearance: one for exposure and colour, and one for snow, water and
//! overlays.

use egui::{ComboBox, DragValue, Ui};

use super::widgets::{entry_field, file_field, optional_field, slider};
use crate::palette::{Climate, PaletteName};
use crate::viewer::dialog::FileUse;
use crate::viewer::state::AppState;
use crate::{Colors, Exposure, Ramp, Scene};

/// Shows the sliders for exposure, exaggeration and texture, and the choice of colours.
pub(super) fn show(ui: &mut Ui, scene: &mut Scene) {
    let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = &mut scene.exposure;
    ui.add(slider(stops, -4.0..=4.0, "Exposure"));
    ui.add(slider(&mut scene.exaggeration, 0.1..=50.0, "Exaggeration").logarithmic(true));
    ui.add(slider(&mut scene.texture, 0.0..=1.0, "Texture"));
    colors(ui, &mut scene.colors);
}

/// The section for snow, water and overlays. It keeps the text of its fields between redraws.
#[derive(Default)]
pub(super) struct SurfaceSection {
    ramp: String,
    imagery: String,
    land_cover: String,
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

        file_field(ui, state, FileUse::Ramp, &mut self.ramp, "A colour ramp's path");
        file_field(ui, state, FileUse::Imagery, &mut self.imagery, "Imagery's path");
        file_field(ui, state, FileUse::LandCover, &mut self.land_cover, "Land cover's path");
        if entry_field(ui, &mut state.legend, "Its legend's name or path, if it needs one").is_some() {
            let cover = state.scene.land_cover.as_ref().and_then(|cover| Some(cover.file()?.to_owned()));
            state.open_for(FileUse::LandCover, Vec::from_iter(cover));
        }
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
        Colors::Town => "town",
        Colors::Ramp(Ramp { name: PaletteName::BuiltIn(name), .. }) => name,
        Colors::Ramp(_) => "your ramp",
        Colors::Uniform(_) => "one colour",
    };
    ComboBox::from_label("Colours").selected_text(name_of(colors)).show_ui(ui, |ui| {
        let ramps = Ramp::names().filter_map(Ramp::named).map(Colors::Ramp);
        let uniform =
            Colors::Uniform(if let Colors::Uniform(color) = colors { *color } else { [214, 200, 176] });
        for choice in [Colors::Natural, Colors::Town, Colors::Plain, uniform].into_iter().chain(ramps) {
            let name = name_of(&choice);
            ui.selectable_value(colors, choice, name);
        }
    });
    if let Colors::Uniform(color) = colors {
        ui.color_edit_button_srgb(color);
    }
}
