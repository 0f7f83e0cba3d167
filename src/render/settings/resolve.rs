//! Resolves settings into the library's own types. A key that is not set leaves that type's default.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::rules::{CAMERA_PLACEMENT, PART};
use super::table::{KEYS, Settings};
use super::value::{Color, NameOrFile, SampleCount, Size, Written};
use crate::geo::{ZonedSpan, parse_time, system_time, time_zone, zone_name};
use crate::palette::parse_color;
use crate::render::scene::{Camera, Exposure, Projection, Scene, Sky};
use crate::scenery::town_notice;
use crate::terrain::is_worldwide;
use crate::text::read_text;
use crate::{
    Annotations, Cache, Colors, Drawing, Error, Font, Gpu, Import, Legend, Light, Outline, Overlay, Position,
    Ramp, Result, Scenery, Sun, Terrain,
};

impl Settings {
    /// The terrain's files. With none, the terrain is the built-in sample.
    pub fn inputs(&self) -> &[PathBuf] {
        self.terrain.as_deref().unwrap_or_default()
    }

    /// Every file and folder that the settings name, which [`Outputs`](crate::Outputs) should protect.
    pub fn files(&self) -> Vec<PathBuf> {
        let files_of = |key: &&str| match self.written(key) {
            Some(Written::Files(files)) => files,
            _ => Vec::new(),
        };
        KEYS.iter().flat_map(files_of).collect()
    }

    /// How to read the terrain's files. A CRS that is given as a file is read now.
    pub fn import(&self) -> Result<Import> {
        let mut import = self.import_without_files();
        if let Some(NameOrFile::File(path)) = &self.crs {
            import.crs = Some(read_text(path, 1, "a CRS")?);
        }
        Ok(import)
    }

    pub(super) fn import_without_files(&self) -> Import {
        Import {
            crs: if let Some(NameOrFile::Name(crs)) = &self.crs { Some(crs.clone()) } else { None },
            z_unit: self.z_unit,
            no_data: self.no_data,
            cell_size: self.cell_size,
            height_range: self.height_range.map(Into::into),
            band: self.band,
            encoding: self.encoding,
            raw_size: self.raw_size.map(|Size(columns, rows)| (columns, rows)),
            raw_type: self.raw_type,
            big_endian: self.has("big-endian"),
            south_first: self.has("south-first"),
            fill_value: self.fill_value,
            fill_voids: self.has("fill-voids"),
            planet_radius_m: self.planet_radius_m,
            memory: self.memory,
            crop: self.crop,
            surface: self.surface,
            variable: self.variable.clone(),
            zoom: self.zoom,
            max_download: self.max_download,
            follow_urls: self.has("follow-urls"),
            earth_url: self.earth_url.as_ref().map(|url| url.to_string_lossy().into_owned()),
            ..Import::default()
        }
    }

    /// Opens the terrain and any surround through `cache`. It is bare: add the [`scenery`](Self::scenery)
    /// with [`Terrain::with`].
    ///
    /// Of `earth` or a server's tiles, with no `crop`, it fetches what the camera, the part and the drawings
    /// need, and the far mountains as a surround.
    pub fn open_terrain(&self, cache: &Cache) -> Result<Terrain> {
        self.open_terrain_around(cache, &[])
    }

    /// Like [`open_terrain`](Self::open_terrain), and what it fetches of `earth` also covers `places`.
    pub fn open_terrain_around(&self, cache: &Cache, places: &[Position]) -> Result<Terrain> {
        let terrain = match self.has("terrain") {
            true => {
                let mut places = places.to_vec();
                if self.inputs().iter().any(|input| is_worldwide(input)) {
                    let mut scene = self.scene_without_files();
                    self.open_shapes(&mut scene)?;
                    scene
                        .annotations
                        .drawings
                        .extend(self.follow.as_deref().map(|path| self.drawing(path)).transpose()?);
                    places.extend(scene.places().chain(self.eye_to.map(|place| place.position)));
                }
                let adds_surround = !self.has("surround") && !self.has("blocks");
                cache.open_around(self.inputs(), &self.import()?, &places, adds_surround, &mut |_| {})?
            }
            false => Terrain::sample()?.opened_from(&[], &self.import_without_files().of_machine())?,
        };
        self.add_surround(terrain, cache)
    }

    pub(crate) fn add_surround(&self, terrain: Terrain, cache: &Cache) -> Result<Terrain> {
        match &self.surround {
            Some(path) => cache.add_surround(&terrain, path, self.surround_offset_m.unwrap_or(0.0)),
            None => Ok(terrain),
        }
    }

    /// Opens the graphics adapter that `adapter` names, or else the fastest kind.
    pub fn gpu(&self) -> Result<Gpu> {
        self.adapter.as_deref().map_or_else(Gpu::new, Gpu::named)
    }

    /// Makes the scene, and opens its colour file, overlays, clip, drawings and fonts.
    pub fn scene(&self) -> Result<Scene> {
        let mut scene = self.scene_without_files();
        scene.sun.time = self.system_time()?;
        self.open_shapes(&mut scene)?;
        scene.colors = match &self.colors {
            Some(NameOrFile::File(path)) => Colors::Ramp(Ramp::open(path)?),
            Some(NameOrFile::Name(name)) if name == "plain" => Colors::Plain,
            Some(NameOrFile::Name(name)) if name == "town" => Colors::Town,
            Some(NameOrFile::Name(name)) => match (Ramp::named(name), parse_color(name)) {
                (Some(ramp), _) => Colors::Ramp(ramp),
                (_, Some([red, green, blue, _])) => Colors::Uniform([red, green, blue]),
                _ => Colors::Natural,
            },
            None => scene.colors,
        };
        let legend = match &self.legend {
            Some(NameOrFile::File(path)) => Some(Legend::open(path)?),
            Some(NameOrFile::Name(name)) => Legend::named(name),
            None => None,
        };
        let rules = self.import_without_files().download_rules();
        scene.land_cover = self
            .land_cover
            .as_ref()
            .map(|path| Overlay::open_land_cover(path, legend.as_ref(), rules))
            .transpose()?;
        let imagery = self
            .imagery
            .iter()
            .flatten()
            .map(|path| Overlay::open_imagery(path, rules))
            .collect::<Result<Vec<_>>>()?;
        scene.imagery = imagery.into_iter().reduce(|under, upper| upper.over(under));
        let annotations = &mut scene.annotations;
        annotations.fonts = self.fonts.iter().flatten().map(Font::open).collect::<Result<_>>()?;
        annotations.timezone = self.stated_zone_name()?;
        Ok(scene)
    }

    /// Gives `scene` its part and its drawings.
    fn open_shapes(&self, scene: &mut Scene) -> Result<()> {
        (scene.part.window, scene.part.bounds) = (self.window, self.bounds);
        scene.part.clip = self.clip.as_ref().map(Outline::open).transpose()?;
        let drawings = self.drawings.iter().flatten().map(|path| self.drawing(path));
        drawings.collect::<Result<_>>().map(|drawings| scene.annotations.drawings = drawings)
    }

    pub(super) fn drawing(&self, path: &Path) -> Result<Drawing> {
        self.objects_crs.iter().try_fold(Drawing::open(path)?, |drawing, crs| drawing.with_crs(crs))
    }

    /// Sets the key `timezone`, unless that or the offset of a time gives a zone already. Returns whether it
    /// did.
    pub fn set_default_timezone(&mut self, zone: &str) -> Result<bool> {
        let is_unstated = self.stated_zone_name()?.is_none();
        if is_unstated {
            self.set("timezone", zone)?;
        }
        Ok(is_unstated)
    }

    /// The zone that `timezone` or the offset of a time gives.
    fn stated_zone_name(&self) -> Result<Option<String>> {
        let of_span = self.zoned_span(0.0)?.filter(|span| !span.is_solar_time).map(|span| span.zone_name);
        let of_time =
            self.zoned_time()?.map(|time| zone_name(time.time_zone())).transpose().map_err(Error::Invalid)?;
        Ok(self.timezone.clone().or(of_time).or(of_span))
    }

    /// The scene, less its time, its part and all that comes from a file.
    pub(super) fn scene_without_files(&self) -> Scene {
        let default = self.default_scene();
        let is_slab = PART.iter().chain(&["background", "wall-color", "base"]).any(|key| self.has(key));
        let mut sun = match () {
            () if default.is_relief => default.sun,
            // Relief reads correctly on a map when it is lit from the upper left.
            () if self.has("top") => Sun::new(315.0, 35.0),
            // A low sun would throw the shadow out of the picture.
            () if is_slab => Sun::new(285.0, 35.0),
            () => default.sun,
        };
        [sun.azimuth_deg, sun.elevation_deg] = self.sun.unwrap_or([sun.azimuth_deg, sun.elevation_deg]);
        sun.diameter_deg = self.sun_diameter_deg.unwrap_or(sun.diameter_deg);
        sun.location_deg = self.location_deg();
        let exposure = if self.has("fixed-exposure") { Exposure::Fixed } else { Exposure::Auto };
        let Size(width, height) = self.size.unwrap_or(Size(0, 0));
        let color = |color: Option<Color>| color.map(|Color(rgb)| rgb);
        let mut scene = Scene {
            camera: self.camera(),
            light: self.light.unwrap_or(default.light),
            sun,
            sky_light: self.sky_light.unwrap_or(default.sky_light),
            bounces: self.bounces.or(default.bounces),
            ripples_deg: self.ripples_deg.unwrap_or(default.ripples_deg),
            sky: Sky {
                haze: self.haze.unwrap_or(default.sky.haze),
                ground_albedo: self.ground_albedo.unwrap_or(default.sky.ground_albedo),
            },
            north: self.north.unwrap_or(default.north),
            snow_line_m: self.snow_line_m,
            dryness: self.dryness,
            texture: self.texture.unwrap_or(default.texture),
            water_level_m: self.water_level_m,
            contour_interval_m: self.contour_interval_m,
            contour_color: color(self.contour_color).unwrap_or(default.contour_color),
            annotations: Annotations {
                line_color: color(self.line_color),
                line_width_px: self.line_width_px,
                label_size_px: self.label_size_px,
                title: self.title.clone(),
                credit: self.credit.clone(),
                has_scale_bar: self.has("scale-bar"),
                has_north_arrow: self.has("north-arrow"),
                has_compass: self.has("compass"),
                has_sun_path: self.has("sun-path"),
                has_clock: self.has("clock"),
                ..Annotations::default()
            },
            is_transparent: self.has("transparent"),
            background: color(self.background),
            wall_color: color(self.wall_color),
            base_m: self.base_m,
            exposure: exposure(self.exposure_stops.unwrap_or(0.0)),
            exaggeration: self.exaggeration.unwrap_or(default.exaggeration),
            width,
            height,
            precision: self.bits.unwrap_or(default.precision),
            samples: self.samples.map_or(default.samples, |SampleCount(count)| count),
            detail_px: self.detail_px.unwrap_or(default.detail_px),
            view_distance_m: self.view_distance_m,
            shadow_rays: self.shadow_rays.unwrap_or(default.shadow_rays),
            ..default
        };
        self.focal_length_mm.into_iter().for_each(|millimetres| scene.set_focal_length(millimetres));
        scene
    }

    /// The scene whose values the keys that are not set have.
    pub(super) fn default_scene(&self) -> Scene {
        if self.has("relief") { Scene::relief() } else { Scene::default() }
    }

    /// Whether the picture is a map: with `top`, or with `relief` and nothing that asks for another view.
    pub fn is_map(&self) -> bool {
        let other_views = CAMERA_PLACEMENT.iter().chain(&[
            "fov",
            "focal-length",
            "orthographic",
            "panorama",
            "turntable",
            "follow",
        ]);
        self.has("top") || (self.has("relief") && !other_views.into_iter().any(|key| self.has(key)))
    }

    fn camera(&self) -> Camera {
        let projection = match (self.orthographic, self.panorama) {
            _ if self.is_map() => Projection::Top,
            (Some(true), _) => Projection::Orthographic,
            (_, Some(true)) => Projection::Panorama,
            _ => Projection::Perspective,
        };
        Camera {
            projection,
            eye: self.eye,
            look_at: self.look_at,
            bearing_deg: self.bearing_deg,
            pitch_deg: self.pitch_deg,
            distance_m: self.distance_m,
            fov_deg: self.fov_deg.unwrap_or(Camera::default().fov_deg),
        }
    }

    /// The trees, buildings and blocks. They share the land cover and the climate of `scene`.
    pub fn scenery(&self, scene: &Scene) -> Scenery {
        let default = Scenery::default();
        Scenery {
            trees: self.trees.clone().unwrap_or_default(),
            stands: self.stands.clone().unwrap_or_default(),
            buildings: self.buildings.clone().unwrap_or_default(),
            crs: self.objects_crs.clone(),
            woods_per_ha: self.woods_per_ha,
            woods_height_m: self.woods_height_m.unwrap_or(default.woods_height_m),
            wooded_classes: self.wooded_classes.clone().unwrap_or_default(),
            seed: self.seed.unwrap_or(default.seed),
            block_m: self.block_m,
            ..default
        }
        .for_scene(scene)
    }

    /// Notices about what the settings come to on `terrain`, such as where the sun is at their time.
    pub fn notices(&self, terrain: &Terrain) -> Result<Vec<String>> {
        let mut notices = Vec::from_iter(self.explain_unused_light());
        let is_bare = terrain.provenance.scenery.is_none()
            && !["colors", "imagery", "relief"].iter().any(|key| self.has(key));
        if is_bare {
            notices.extend(town_notice(terrain.pyramid())?);
        }
        if let Some(factor) = self.relief_exaggeration(terrain)?.filter(|&factor| factor > 1.0) {
            notices.push(format!(
                "heights are exaggerated {factor} times to suit a relief; --exaggeration changes that"
            ));
        }
        if let Some(span) = self.zoned_span_on(terrain)?.filter(|span| span.is_solar_time) {
            notices.push(format!(
                "days and times are in mean solar time, UTC{}; --timezone changes that",
                span.zone_name
            ));
        }
        if let Some(time) = self.system_time()? {
            let sun = Sun { location_deg: self.location_deg(), ..Sun::at(time) };
            let [azimuth, elevation] = terrain.sun_angles_deg(&sun)?;
            let place = self.location.map_or("the terrain's centre".to_owned(), |place| place.to_string());
            let night = if elevation < 0.0 { ", which is below the horizon" } else { "" };
            notices.push(format!(
                "the sun at {place} is at azimuth {azimuth:.2} and elevation {elevation:.2}{night}"
            ));
        }
        Ok(notices)
    }

    /// The exaggeration of a relief map that was given none.
    pub(super) fn relief_exaggeration(&self, terrain: &Terrain) -> Result<Option<f64>> {
        let is_automatic = self.has("relief") && self.is_map() && !self.has("exaggeration");
        is_automatic.then(|| terrain.relief_exaggeration()).transpose()
    }

    fn explain_unused_light(&self) -> Option<String> {
        let notice = match self.scene_without_files().light {
            Light::Daylight if self.has("sky-light") => {
                "--sky-light has no effect in daylight: add --light studio"
            }
            Light::Studio if self.has("haze") => "--haze has no effect in studio light, which has no air",
            _ => return None,
        };
        Some(notice.to_owned())
    }

    fn location_deg(&self) -> Option<[f64; 2]> {
        self.location.map(|(Position::LonLat(lon, lat) | Position::Xy(lon, lat))| [lon, lat])
    }

    fn zone(&self) -> Result<Option<TimeZone>> {
        self.timezone.as_deref().map(time_zone).transpose().map_err(Error::Invalid)
    }

    pub(crate) fn zoned_time(&self) -> Result<Option<ZonedDateTime>> {
        self.time.as_ref().map(|text| parse_time(text, self.zone()?.as_ref())).transpose()
    }

    pub(super) fn system_time(&self) -> Result<Option<SystemTime>> {
        self.zoned_time()?.map(|time| system_time(time.timestamp())).transpose()
    }

    pub(super) fn zoned_span(&self, longitude_deg: f64) -> Result<Option<ZonedSpan>> {
        let parse = |from| ZonedSpan::parse(from, self.to.as_deref(), self.zone()?, longitude_deg);
        self.from.as_deref().map(parse).transpose()
    }

    pub(crate) fn zoned_span_on(&self, terrain: &Terrain) -> Result<Option<ZonedSpan>> {
        let place = self.location_deg().or(terrain.info().centre_deg);
        self.zoned_span(place.map_or(0.0, |[longitude, _]| longitude))
    }
}
