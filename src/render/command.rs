//! The flags of `ridgelight render` that give a scene on a terrain.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use os_display::Quotable;

use crate::{Colors, Encoding, Exposure, Import, North, Position, Scene, Terrain, Unit};

#[derive(Default)]
pub(crate) struct Command(Vec<OsString>);

impl Command {
    /// `name` gives the argument for each input. Terrain of a program's own making has none.
    pub fn new(terrain: &Terrain, scene: &Scene, name: impl Fn(&Path) -> PathBuf) -> Self {
        let mut command = Self(vec!["ridgelight".into(), "render".into()]);
        for input in terrain.origin.inputs.iter().map(|input| name(input)) {
            let looks_like_a_flag = input.as_os_str().as_encoded_bytes().starts_with(b"-");
            command.0.push(if looks_like_a_flag { Path::new(".").join(input) } else { input }.into());
        }
        command.import(&terrain.origin.import);
        command.scene(scene);
        command
    }

    /// A picture may be published, so it tells nothing of its maker's folders.
    pub fn for_picture(terrain: &Terrain, scene: &Scene) -> Self {
        Self::new(terrain, scene, |input| input.file_name().map_or_else(|| ".".into(), PathBuf::from))
    }

    /// Quoted for this system's shell.
    pub fn line(&self) -> String {
        self.0.iter().map(|argument| argument.maybe_quote().to_string()).collect::<Vec<_>>().join(" ")
    }

    pub fn flag(&mut self, flag: &str, value: Option<impl Display>) {
        self.0.extend(value.into_iter().flat_map(|value| [flag.into(), value.to_string().into()]));
    }

    fn switch(&mut self, flag: &str, is_on: bool) {
        self.0.extend(is_on.then(|| flag.into()));
    }

    fn unless_usual<T: Display + PartialEq>(&mut self, flag: &str, value: T, usual: T) {
        self.flag(flag, (value != usual).then_some(value));
    }

    fn import(&mut self, import: &Import) {
        let unit = |unit| match unit {
            Unit::Metre => "m",
            Unit::Decimetre => "dm",
            Unit::Centimetre => "cm",
            Unit::Millimetre => "mm",
            Unit::Foot => "ft",
            Unit::SurveyFoot => "us-ft",
        };
        let encoding = |encoding| match encoding {
            Encoding::TerrainRgb => "terrain-rgb",
            Encoding::Terrarium => "terrarium",
        };
        self.flag("--crs", import.crs.as_ref());
        self.flag("--z-unit", import.z_unit.map(unit));
        self.flag("--nodata", import.no_data);
        self.flag("--cell-size", import.cell_size);
        self.flag("--height-range", import.height_range.map(|(low, high)| format!("{low},{high}")));
        self.flag("--band", import.band);
        self.flag("--encoding", import.encoding.map(encoding));
        self.flag("--raw-size", import.raw_size.map(|(columns, rows)| format!("{columns}x{rows}")));
        self.flag("--raw-type", import.raw_type.map(|kind| format!("{kind:?}").to_lowercase()));
        self.switch("--big-endian", import.big_endian);
        self.switch("--south-first", import.south_first);
        self.flag("--fill-value", import.fill_value);
        self.switch("--fill-voids", import.fill_voids);
        self.flag("--planet-radius", import.planet_radius_m);
    }

    fn scene(&mut self, scene: &Scene) {
        let (Scene { camera, sun, sky, .. }, usual) = (scene, Scene::default());
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = scene.exposure;
        let time = sun.time.and_then(|time| jiff::Timestamp::try_from(time).ok());
        self.flag("--sun", time.is_none().then(|| format!("{},{}", sun.azimuth_deg, sun.elevation_deg)));
        self.flag("--time", time);
        self.flag("--location", time.and(sun.location_deg).map(|[lon, lat]| Position::LonLat(lon, lat)));
        self.flag("--north", (scene.north == North::Grid).then_some("grid"));
        self.unless_usual("--sun-diameter", sun.diameter_deg, usual.sun.diameter_deg);
        self.unless_usual("--haze", sky.haze, usual.sky.haze);
        self.unless_usual("--ground-albedo", sky.ground_albedo, usual.sky.ground_albedo);
        self.flag("--eye", camera.eye);
        self.flag("--look-at", camera.look_at);
        self.flag("--bearing", camera.bearing_deg);
        self.flag("--pitch", camera.pitch_deg);
        self.flag("--distance", camera.distance_m);
        self.unless_usual("--fov", camera.fov_deg, usual.camera.fov_deg);
        self.flag("--view-distance", scene.view_distance_m);
        self.flag("--colors", (scene.colors == Colors::Plain).then_some("plain"));
        self.unless_usual("--exaggeration", scene.exaggeration, usual.exaggeration);
        self.unless_usual("--exposure", stops, 0.0);
        self.switch("--fixed-exposure", matches!(scene.exposure, Exposure::Fixed(_)));
        self.flag("--size", Some(format!("{}x{}", scene.width, scene.height)));
        self.unless_usual("--samples", scene.samples, usual.samples);
        self.unless_usual("--shadow-rays", scene.shadow_rays, usual.shadow_rays);
        self.unless_usual("--detail", scene.detail_px, usual.detail_px);
    }
}
