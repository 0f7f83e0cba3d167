//! Records the settings that would give a scene and its terrain again.

use std::path::{Path, PathBuf};

use super::table::Settings;
use super::value::{Color, NameOrFile, SampleCount, Size};
use crate::render::floor::WALL_COLOR;
use crate::render::scene::{Exposure, Precision, Projection, Scene};
use crate::{Colors, Drawing, Font, Import, Light, Overlay, Position, Scenery, Terrain};

impl Settings {
    /// Returns the settings that give `scene` on `terrain`. Values that are the default stay unset.
    ///
    /// Settings can only name files, so a terrain or an overlay that was made in memory is left out.
    pub fn of(scene: &Scene, terrain: &Terrain) -> Self {
        let mut settings = Self { terrain: Some(terrain.provenance.inputs.clone()), ..Self::default() };
        settings.relief = unless(scene.is_relief, false);
        settings.record_import(&terrain.provenance.import);
        if let Some(surround) = &terrain.surround {
            settings.surround = surround.terrain.provenance.inputs.first().cloned();
            settings.surround_offset_m =
                unless(surround.offset_m, 0.0).filter(|_| settings.surround.is_some());
        }
        settings.record_sun_and_sky(scene);
        settings.record_camera(scene);
        settings.record_quality(scene);
        settings.record_look(scene);
        terrain.provenance.scenery.iter().for_each(|scenery| settings.record_scenery(scenery));
        settings.record_annotations(scene);
        settings
    }

    fn record_import(&mut self, import: &Import) {
        self.crs = import.crs.clone().map(NameOrFile::Name);
        self.z_unit = import.z_unit;
        self.no_data = import.no_data;
        self.cell_size = import.cell_size;
        self.height_range = import.height_range.map(Into::into);
        self.band = import.band;
        self.encoding = import.encoding;
        self.raw_size = import.raw_size.map(|(columns, rows)| Size(columns, rows));
        self.raw_type = import.raw_type;
        self.big_endian = unless(import.big_endian, false);
        self.south_first = unless(import.south_first, false);
        self.fill_value = import.fill_value;
        self.fill_voids = unless(import.fill_voids, false);
        (self.crop, self.surface, self.zoom) = (import.crop, import.surface, import.zoom);
        self.variable.clone_from(&import.variable);
        self.follow_urls = unless(import.follow_urls, false);
        self.planet_radius_m = import.planet_radius_m;
    }

    fn record_sun_and_sky(&mut self, scene: &Scene) {
        let (Scene { sun, sky, .. }, default) = (scene, self.default_scene());
        let time = sun.time.and_then(|time| jiff::Timestamp::try_from(time).ok());
        self.sun = time.is_none().then_some([sun.azimuth_deg, sun.elevation_deg]);
        self.time = time.map(|time| time.to_string());
        self.location = time.and(sun.location_deg).map(|[lon, lat]| Position::LonLat(lon, lat));
        self.north = unless(scene.north, default.north);
        self.sun_diameter_deg = unless(sun.diameter_deg, default.sun.diameter_deg);
        self.light = unless(scene.light, default.light);
        self.sky_light = unless(scene.sky_light, default.sky_light).filter(|_| scene.light == Light::Studio);
        self.bounces = scene.bounces.filter(|_| scene.bounces != default.bounces);
        self.haze = unless(sky.haze, default.sky.haze).filter(|_| scene.light == Light::Daylight);
        self.ground_albedo = unless(sky.ground_albedo, default.sky.ground_albedo);
    }

    fn record_camera(&mut self, scene: &Scene) {
        let Scene { camera, part, .. } = scene;
        self.orthographic = unless(camera.projection == Projection::Orthographic, false);
        self.panorama = unless(camera.projection == Projection::Panorama, false);
        self.top = unless(camera.projection.is_map(), false);
        if !camera.projection.is_map() {
            self.eye = camera.eye;
            self.look_at = camera.look_at;
            self.bearing_deg = camera.bearing_deg;
            self.pitch_deg = camera.pitch_deg;
            self.distance_m = camera.distance_m;
            // A relief with no word about its camera would be a map.
            self.fov_deg = unless(camera.fov_deg, Scene::default().camera.fov_deg)
                .or(scene.is_relief.then_some(camera.fov_deg));
            self.view_distance_m = scene.view_distance_m;
        }
        self.window = part.window;
        self.bounds = part.bounds;
        self.clip = part.clip.as_ref().map(|clip| clip.path().to_owned());
        self.background = scene.background.filter(|_| !scene.is_transparent).map(Color);
        // Any of the three makes a slab, and a transparent one has no use for a background.
        let stands_in = scene.is_transparent && scene.background.is_some();
        self.wall_color = scene.wall_color.or(stands_in.then_some(WALL_COLOR)).map(Color);
        self.base_m = scene.base_m;
    }

    fn record_quality(&mut self, scene: &Scene) {
        let default = Scene::default();
        let uses_size = scene.camera.projection != Projection::Grid;
        self.size = unless(Size(scene.width, scene.height), Size(0, 0)).filter(|_| uses_size);
        self.bits = Some(scene.precision).filter(|&precision| precision == Precision::Sixteen);
        self.samples = unless(scene.samples, default.samples).map(SampleCount);
        self.shadow_rays = unless(scene.shadow_rays, default.shadow_rays);
        self.detail_px = unless(scene.detail_px, default.detail_px);
    }

    fn record_look(&mut self, scene: &Scene) {
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = scene.exposure;
        self.colors = match &scene.colors {
            colors if *colors == self.default_scene().colors => None,
            Colors::Natural => Some(NameOrFile::Name("natural".to_owned())),
            Colors::Uniform(color) => Some(NameOrFile::Name(Color(*color).to_string())),
            Colors::Plain => Some(NameOrFile::Name("plain".to_owned())),
            Colors::Town => Some(NameOrFile::Name("town".to_owned())),
            Colors::Ramp(ramp) => Some((&ramp.name).into()),
        };
        self.snow_line_m = scene.snow_line_m;
        self.dryness = scene.dryness;
        self.texture = unless(scene.texture, Scene::default().texture);
        self.land_cover = scene.land_cover.as_ref().and_then(Overlay::file).map(Path::to_owned);
        self.legend = scene.land_cover.as_ref().and_then(Overlay::legend).map(Into::into);
        self.imagery = paths(scene.imagery.iter().flat_map(Overlay::stack).map(Overlay::file));
        self.contour_interval_m = scene.contour_interval_m;
        self.contour_color = scene
            .contour_interval_m
            .and(unless(scene.contour_color, Scene::default().contour_color))
            .map(Color);
        self.water_level_m = scene.water_level_m;
        self.ripples_deg = scene.water_level_m.and(unless(scene.ripples_deg, Scene::default().ripples_deg));
        self.transparent = unless(scene.is_transparent, false);
        self.exaggeration = unless(scene.exaggeration, Scene::default().exaggeration)
            .or(scene.is_relief.then_some(scene.exaggeration));
        self.exposure_stops = unless(stops, 0.0);
        self.fixed_exposure = unless(matches!(scene.exposure, Exposure::Fixed(_)), false);
    }

    /// Leaves out what would have no effect, since settings with such keys are refused.
    fn record_annotations(&mut self, Scene { annotations, sun, .. }: &Scene) {
        self.drawings = paths(annotations.drawings.iter().map(|drawing| Some(drawing.path())));
        if self.drawings.is_some() {
            self.line_color = annotations.line_color.map(Color);
            (self.line_width_px, self.label_size_px) = (annotations.line_width_px, annotations.label_size_px);
            self.objects_crs =
                self.objects_crs.take().or(annotations.drawings.iter().find_map(Drawing::given_crs).cloned());
        }
        (self.title, self.credit) = (annotations.title.clone(), annotations.credit.clone());
        self.scale_bar = unless(annotations.has_scale_bar, false);
        self.north_arrow = unless(annotations.has_north_arrow, false);
        self.compass = unless(annotations.has_compass, false);
        self.sun_path = unless(annotations.has_sun_path && sun.time.is_some(), false);
        self.clock = unless(annotations.has_clock && sun.time.is_some(), false);
        if self.sun_path.or(self.clock).is_some() {
            self.timezone.clone_from(&annotations.timezone);
        }
        self.fonts = paths(annotations.fonts.iter().map(Font::path));
        if self.unmet_requirement("font").is_some() {
            self.fonts = None;
        }
    }

    fn record_scenery(&mut self, scenery: &Scenery) {
        let default = Scenery::default();
        self.trees = unless(scenery.trees.clone(), default.trees);
        self.stands = unless(scenery.stands.clone(), default.stands);
        self.buildings = unless(scenery.buildings.clone(), default.buildings);
        self.objects_crs.clone_from(&scenery.crs);
        self.woods_per_ha = scenery.woods_per_ha;
        self.woods_height_m = unless(scenery.woods_height_m, default.woods_height_m);
        self.wooded_classes = unless(scenery.wooded_classes.clone(), default.wooded_classes);
        self.seed = unless(scenery.seed, default.seed);
        self.block_m = scenery.block_m;
    }
}

fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

/// The paths of those things that have one, or `None` if none has.
fn paths<'a>(paths: impl Iterator<Item = Option<&'a Path>>) -> Option<Vec<PathBuf>> {
    unless(paths.flatten().map(Path::to_owned).collect(), Vec::new())
}
