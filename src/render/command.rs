//! The settings that give a scene on a terrain, as flags of `ridgelight render` or as a scene file.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use os_display::Quotable;
use toml_writer::ToTomlValue;

use crate::palette::PaletteName;
use crate::{
    Colors, Encoding, Error, Exposure, Import, Legend, North, Position, Precision, Projection, Ramp, Result,
    Scene, Scenery, Terrain, Unit,
};

/// Of the scene file.
const VERSION: u32 = 1;

pub(crate) struct Command<'a> {
    inputs: Vec<PathBuf>,
    /// Each flag, and its value unless it is a switch.
    flags: Vec<(&'static str, Option<OsString>)>,
    name: &'a dyn Fn(&Path) -> PathBuf,
}

impl Scene {
    /// This scene and its terrain as TOML, which `ridgelight render --scene` reads. Files that are
    /// within `folder`, where it is to be saved, are named from there.
    pub fn to_toml(&self, terrain: &Terrain, folder: impl AsRef<Path>) -> String {
        Command::new(terrain, self, &named_from(folder.as_ref())).toml()
    }

    /// Fails if [`to_toml`](Self::to_toml) would give a scene that cannot find its files, since TOML has no
    /// way to spell a name that is not Unicode.
    pub fn check_saving(&self, terrain: &Terrain, folder: impl AsRef<Path>) -> Result<()> {
        let name = named_from(folder.as_ref());
        let Command { inputs, flags, .. } = Command::new(terrain, self, &name);
        let values = flags.into_iter().filter_map(|(_, value)| value).map(PathBuf::from);
        inputs.into_iter().chain(values).find(|path| path.to_str().is_none()).map_or(Ok(()), |path| {
            Err(Error::Invalid(format!(
                "a scene cannot name {}, which is not UTF-8: rename it",
                path.display()
            )))
        })
    }
}

fn named_from(folder: &Path) -> impl Fn(&Path) -> PathBuf + use<> {
    let folder = Command::whole_path(&folder.join("."));
    move |path| {
        let whole = Command::whole_path(path);
        let within = whole.strip_prefix(&folder).ok().filter(|rest| !rest.as_os_str().is_empty());
        within.unwrap_or(&whole).to_owned()
    }
}

impl<'a> Command<'a> {
    /// `name` gives the argument for each file. Terrain of a program's own making has none.
    pub fn new(terrain: &Terrain, scene: &Scene, name: &'a dyn Fn(&Path) -> PathBuf) -> Self {
        let mut command = Self { inputs: Vec::new(), flags: Vec::new(), name };
        command.inputs = terrain.origin.inputs.iter().map(|input| command.argument(input)).collect();
        command.import(&terrain.origin.import);
        command.sun(scene);
        command.camera(scene);
        command.look(scene);
        terrain.origin.scenery.iter().for_each(|scenery| command.scenery(scenery));
        command
    }

    /// A picture may be published, so it tells nothing of its maker's folders.
    pub fn for_picture(terrain: &Terrain, scene: &Scene) -> Self {
        Self::new(terrain, scene, &|input| input.file_name().map_or_else(|| ".".into(), PathBuf::from))
    }

    /// One that works from any folder.
    pub fn whole_path(path: &Path) -> PathBuf {
        let is_seed = !path.exists() && path.to_string_lossy().to_lowercase().starts_with("fractal:");
        std::path::absolute(path).ok().filter(|_| !is_seed).unwrap_or(path.to_owned())
    }

    /// Quoted for this system's shell.
    pub fn line(&self) -> String {
        let inputs = self.inputs.iter().map(|input| input.maybe_quote().to_string());
        let flags = self.flags.iter().map(|(flag, value)| match value {
            Some(value) => format!("{flag} {}", value.maybe_quote()),
            None => (*flag).to_owned(),
        });
        ["ridgelight render".to_owned()].into_iter().chain(inputs).chain(flags).collect::<Vec<_>>().join(" ")
    }

    fn toml(&self) -> String {
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.to_string_lossy().into_owned()).collect();
        let mut lines = vec![format!("version = {VERSION}\n")];
        match &inputs[..] {
            [] => {}
            [only] => lines.push(format!("terrain = {}\n", only.to_toml_value())),
            all => lines.push(format!("terrain = {}\n", all.to_toml_value())),
        }
        let is_number = |text: &str| {
            text.parse::<f64>().is_ok_and(|number| number.abs() < 1e15 && number.to_string() == text)
        };
        let value_of = |(_, value): &(&str, Option<OsString>)| {
            let value = value.as_ref().map(|value| value.to_string_lossy().into_owned());
            value.map_or("true".to_owned(), |text| if is_number(&text) { text } else { text.to_toml_value() })
        };
        lines.extend(self.flags.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let (key, values) =
                (same[0].0.trim_start_matches('-'), same.iter().map(value_of).collect::<Vec<_>>().join(", "));
            if same.len() > 1 { format!("{key} = [{values}]\n") } else { format!("{key} = {values}\n") }
        }));
        lines.concat()
    }

    pub fn flag(&mut self, flag: &'static str, value: Option<impl Display>) {
        self.flags.extend(value.map(|value| (flag, Some(value.to_string().into()))));
    }

    /// It is not to be taken for a flag, or for the name of something built in.
    fn argument(&self, path: &Path) -> PathBuf {
        let path = (self.name)(path);
        let is_taken = |name: &str| path.as_os_str().eq_ignore_ascii_case(name);
        let is_unclear = path.as_os_str().as_encoded_bytes().starts_with(b"-")
            || ["natural", "plain"].into_iter().chain(Ramp::names()).chain(Legend::names()).any(is_taken);
        if is_unclear { Path::new(".").join(path) } else { path }
    }

    fn file(&mut self, flag: &'static str, path: Option<&Path>) {
        self.flags.extend(path.map(|path| (flag, Some(self.argument(path).into()))));
    }

    fn named(&mut self, flag: &'static str, name: Option<&PaletteName>) {
        match name {
            Some(PaletteName::BuiltIn(name)) => self.flag(flag, Some(name)),
            Some(PaletteName::File(path)) => self.file(flag, Some(path)),
            None => {}
        }
    }

    fn switch(&mut self, flag: &'static str, is_on: bool) {
        self.flags.extend(is_on.then_some((flag, None)));
    }

    fn unless_usual<T: Display + PartialEq>(&mut self, flag: &'static str, value: T, usual: T) {
        self.flag(flag, (value != usual).then_some(value));
    }

    fn import(&mut self, import: &Import) {
        let unit = |unit| match unit {
            Unit::Kilometre => "km",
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
            Encoding::Gsi => "gsi",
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

    fn sun(&mut self, scene: &Scene) {
        let (Scene { sun, sky, .. }, usual) = (scene, Scene::default());
        let time = sun.time.and_then(|time| jiff::Timestamp::try_from(time).ok());
        self.flag("--sun", time.is_none().then(|| format!("{},{}", sun.azimuth_deg, sun.elevation_deg)));
        self.flag("--time", time);
        self.flag("--location", time.and(sun.location_deg).map(|[lon, lat]| Position::LonLat(lon, lat)));
        self.flag("--north", (scene.north == North::Grid).then_some("grid"));
        self.unless_usual("--sun-diameter", sun.diameter_deg, usual.sun.diameter_deg);
        self.unless_usual("--haze", sky.haze, usual.sky.haze);
        self.unless_usual("--ground-albedo", sky.ground_albedo, usual.sky.ground_albedo);
    }

    fn camera(&mut self, scene: &Scene) {
        let (Scene { camera, part, .. }, usual) = (scene, Scene::default());
        self.switch("--orthographic", camera.projection == Projection::Orthographic);
        self.switch("--panorama", camera.projection == Projection::Panorama);
        self.switch("--top", camera.projection.is_map());
        if !camera.projection.is_map() {
            self.flag("--eye", camera.eye);
            self.flag("--look-at", camera.look_at);
            self.flag("--bearing", camera.bearing_deg);
            self.flag("--pitch", camera.pitch_deg);
            self.flag("--distance", camera.distance_m);
            self.unless_usual("--fov", camera.fov_deg, usual.camera.fov_deg);
            self.flag("--view-distance", scene.view_distance_m);
        }
        self.flag("--window", part.window.map(|window| window.map(|number| number.to_string()).join(",")));
        self.flag("--bounds", part.bounds.map(|bounds| bounds.map(|number| number.to_string()).join(",")));
        self.file("--clip", part.clip.as_ref().map(|clip| clip.path()));

        let [width, height] =
            [scene.width, scene.height].map(|side| if side > 0 { side.to_string() } else { String::new() });
        let is_sized = scene.width + scene.height > 0 && camera.projection != Projection::Grid;
        self.flag("--size", is_sized.then(|| format!("{width}x{height}")));
        self.flag("--bits", (scene.precision == Precision::Sixteen).then_some(16));
        self.unless_usual("--samples", scene.samples, usual.samples);
        self.unless_usual("--shadow-rays", scene.shadow_rays, usual.shadow_rays);
        self.unless_usual("--detail", scene.detail_px, usual.detail_px);
    }

    fn scenery(&mut self, scenery: &Scenery) {
        for (flag, paths) in
            [("--trees", &scenery.trees), ("--stands", &scenery.stands), ("--buildings", &scenery.buildings)]
        {
            paths.iter().for_each(|path| self.file(flag, Some(path)));
        }
        let classes: Vec<_> = scenery.wooded_classes.iter().map(i64::to_string).collect();
        self.flag("--objects-crs", scenery.crs.as_ref());
        self.flag("--woods", scenery.woods_per_ha);
        self.unless_usual("--woods-height", scenery.woods_height_m, Scenery::default().woods_height_m);
        self.unless_usual("--wooded-classes", classes.join(","), String::new());
        self.unless_usual("--seed", scenery.seed, 0);
        self.flag("--blocks", scenery.block_m);
    }

    fn look(&mut self, scene: &Scene) {
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = scene.exposure;
        match &scene.colors {
            Colors::Natural => {}
            Colors::Plain => self.flag("--colors", Some("plain")),
            Colors::Ramp(ramp) => self.named("--colors", Some(&ramp.name)),
        }
        self.flag("--snow-line", scene.snow_line_m);
        self.flag("--dryness", scene.dryness);
        self.file("--land-cover", scene.land_cover.as_ref().and_then(|cover| cover.file()));
        self.named("--legend", scene.land_cover.as_ref().and_then(|cover| cover.legend()));
        self.file("--imagery", scene.imagery.as_ref().and_then(|imagery| imagery.file()));
        self.flag("--water-level", scene.water_level_m);
        self.switch("--transparent", scene.is_transparent);
        self.unless_usual("--exaggeration", scene.exaggeration, 1.0);
        self.unless_usual("--exposure", stops, 0.0);
        self.switch("--fixed-exposure", matches!(scene.exposure, Exposure::Fixed(_)));
    }
}
