//! The scene description: the camera, the light, the appearance and the quality of a picture. It does not
//! include the terrain.

use glam::UVec2;

use crate::error::check_range;
use crate::frame::MAX_BOUNCES;
use crate::palette::Climate;
use crate::{Annotations, Colors, Error, North, Overlay, Part, Place, Result, Scenery, Sun};

/// The largest width or height of a picture, in pixels.
pub(super) const MAX_SIDE: u32 = 32_768;

/// The description of a picture, apart from its terrain.
///
/// Start from the default, which frames any terrain, and set the fields that you need.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The camera.
    pub camera: Camera,
    /// The kind of light.
    pub light: Light,
    /// The sun's position and size.
    pub sun: Sun,
    /// The atmosphere.
    pub sky: Sky,
    /// In studio light, the sky's irradiance on open, level ground, from 0 to 50. The sun gives 1 to a face
    /// that is turned to it.
    pub sky_light: f64,
    /// How many times light may be reflected between surfaces before it reaches the point seen, up to 8. With
    /// any number, even 0, the sky's light is traced. With `None`, daylight uses ambient occlusion instead,
    /// which is faster, and studio light has 0.
    #[doc(alias = "global illumination", alias = "GI")]
    pub bounces: Option<u32>,
    /// Whether the picture has one grey channel that shows only the light, with open and level ground as
    /// white. [`Scene::relief`] sets this, and a light that suits it.
    pub is_relief: bool,
    /// The north from which the sun's azimuth and the camera's bearing are measured.
    pub north: North,
    /// How the ground is coloured.
    pub colors: Colors,
    /// For natural colours: the height above which snow lies on level ground. `None` estimates it from the
    /// terrain's location.
    pub snow_line_m: Option<f64>,
    /// For natural colours: the aridity, from 0 for forest to 1 for desert. `None` estimates it from the
    /// terrain's location.
    pub dryness: Option<f64>,
    /// The strength of the ground's procedural texture, from 0 for none to 1. It gives natural colours rock,
    /// grass and snow below the size of a cell, and grain to overlays that are coarser than a pixel.
    #[doc(alias = "ground detail")]
    pub texture: f64,
    /// Land cover, which is draped over the ground's own colours.
    pub land_cover: Option<Overlay>,
    /// Imagery, which is draped over the land cover. [`Overlay::over`] stacks several.
    pub imagery: Option<Overlay>,
    /// The height between contour lines, if there are to be any. Every fifth is heavier.
    pub contour_interval_m: Option<f64>,
    /// The sRGB colour of contour lines. They take the light, as the ground does.
    pub contour_color: [u8; 3],
    /// Tracks, labels, a title and all else that is drawn over the picture.
    pub annotations: Annotations,
    /// The height of a water surface, which covers all lower ground and fills any holes.
    pub water_level_m: Option<f64>,
    /// How much ripples blur the water's reflections, as an angle from 0 to 10 degrees. With 0, the water is
    /// a mirror.
    pub ripples_deg: f64,
    /// Whether the background is transparent, so that only the terrain shows, and any shadow of a slab.
    pub is_transparent: bool,
    /// The sRGB colour of the floor under a slab, which is white by default. This field and the next two each
    /// make the terrain a [slab](Self::is_slab).
    #[doc(alias = "floor")]
    pub background: Option<[u8; 3]>,
    /// The sRGB colour of a slab's walls.
    pub wall_color: Option<[u8; 3]>,
    /// The thickness of a slab below its lowest ground. The default is a fiftieth of its diagonal.
    pub base_m: Option<f64>,
    /// The exposure, which sets how bright the picture is.
    pub exposure: Exposure,
    /// The vertical exaggeration, from 0.001 to 1,000. Shadows follow the exaggerated terrain.
    pub exaggeration: f64,
    /// The width in pixels, up to 32,768. With 0, it is derived from the height and the projection.
    pub width: u32,
    /// The height in pixels, up to 32,768. With 0, it is derived from the width. If both are 0, the picture
    /// has its projection's default size.
    pub height: u32,
    /// The bit depth and the encoding of the picture's colours.
    pub precision: Precision,
    /// The part of the terrain that is shown: a part of a map, or else a [slab](Self::is_slab). The rest
    /// still casts shadows on it.
    pub part: Part,
    /// The samples per pixel, up to 1,024. The first is at the pixel's centre. The default of 0 is adaptive
    /// sampling, which takes more than one only where the picture has detail. Under a sun wider than 2
    /// degrees, it takes enough everywhere to make the shadows smooth.
    #[doc(alias = "spp")]
    pub samples: u32,
    /// The screen-space error in pixels that the level of detail may have. With 0, the terrain is never
    /// simplified.
    #[doc(alias = "screen-space error", alias = "LOD")]
    pub detail_px: f64,
    /// The view distance, at which the terrain fades into haze. With `None`, all of a finite terrain is
    /// visible. On endless terrain, `None` chooses a distance from the cell size, the relief and the eye's
    /// height.
    pub view_distance_m: Option<f64>,
    /// The shadow rays per sample, up to 64. Each finds the horizon under one vertical slice of the sun's
    /// disc. With the default of 1, a pixel's samples share the disc out among them. They always do so under
    /// a sun wider than 20 degrees, where this is the least number of samples.
    pub shadow_rays: u32,
    /// The layers to output beside the colours.
    pub layers: Vec<Layer>,
}

/// A camera with Z up. Any field that is `None` is chosen automatically to frame the terrain.
///
/// With no `eye`, the camera is `distance_m` from `look_at`, and faces along `bearing_deg` and `pitch_deg`.
/// With an `eye`, it faces `look_at` if that is set, or else along those two angles, or else the terrain's
/// centre.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The projection.
    pub projection: Projection,
    /// The camera's position.
    pub eye: Option<Place>,
    /// The target, which appears at the centre of the picture.
    pub look_at: Option<Place>,
    /// The heading, clockwise from north.
    #[doc(alias = "heading", alias = "yaw")]
    pub bearing_deg: Option<f64>,
    /// The angle above the horizontal. -90 is straight down.
    pub pitch_deg: Option<f64>,
    /// The distance from `look_at`.
    pub distance_m: Option<f64>,
    /// The vertical field of view, from 0.1 to 170 degrees.
    pub fov_deg: f64,
}

/// A camera's projection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Projection {
    /// A pinhole camera.
    #[default]
    Perspective,
    /// Parallel rays, with no sky or haze. The picture covers what a perspective camera would see at the
    /// distance of `look_at`.
    Orthographic,
    /// An equirectangular panorama of 360 degrees, centred on `bearing_deg` and `pitch_deg`.
    #[doc(alias = "equirectangular")]
    Panorama,
    /// A map, seen from straight above with +Y up. Its pixels are square on the ground. It fits within the
    /// scene's size, or has one pixel for each cell if that size is 0. The camera's other fields are ignored.
    Top,
    /// A map with one pixel for each sample of the terrain's own grid. The scene's size is ignored.
    Grid,
}

/// The bit depth and the encoding of a picture's colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "bit depth")]
pub enum Precision {
    /// 8 bits of sRGB, dithered.
    #[default]
    Eight,
    /// 16 bits of sRGB.
    Sixteen,
    /// 16-bit floats of linear light, exposed but not tone-mapped.
    Linear,
}

/// A kind of light.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Light {
    /// The sun and the sky as the atmosphere colours them.
    #[default]
    Daylight,
    /// A white sun and an even white sky, with no air. The ground's albedo is its colour.
    Studio,
}

/// The atmosphere, which colours the sky, the sunlight and distant terrain.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "atmosphere")]
pub struct Sky {
    /// The amount of aerosols, up to 50. Pure air has 0, a clear day 1 and a hazy day 5. On a body with no
    /// air, such as the Moon, only the part above 1 counts.
    #[doc(alias = "turbidity")]
    pub haze: f64,
    /// The fraction of light that the surrounding land reflects into the air and onto slopes.
    pub ground_albedo: f64,
}

/// A picture's exposure. One stop doubles the light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Exposure {
    /// Automatic exposure for the sun and the sky, plus a compensation of this many stops.
    Auto(f64),
    /// A fixed exposure that suits noon, plus a compensation of this many stops.
    Fixed(f64),
}

/// An auxiliary output (AOV): a number for each pixel, kept beside the colours. It is NaN where the pixel
/// shows neither terrain nor water.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "AOV", alias = "render pass")]
pub enum Layer {
    /// The distance from the eye in metres, along the ray through the pixel's centre.
    Depth,
    /// The sun's visibility where that ray hits: the fraction of its disc that can be seen, from 0 to 1.
    Sun,
    /// The light from the sun and the sky, without the ground's colours. An open slope that faces the sun has
    /// 1.
    #[doc(alias = "hillshade")]
    Shade,
    /// The mean irradiance over the pixel. The sun gives 1 to a face that is turned to it, in the studio or
    /// above the atmosphere. In daylight, it is the luminance of that light.
    #[doc(alias = "irradiance")]
    Light,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            camera: Camera::default(),
            light: Light::default(),
            sun: Sun::new(250.0, 12.0),
            sky: Sky::default(),
            sky_light: 0.3,
            bounces: None,
            is_relief: false,
            north: North::default(),
            colors: Colors::default(),
            snow_line_m: None,
            dryness: None,
            texture: 1.0,
            land_cover: None,
            imagery: None,
            contour_interval_m: None,
            contour_color: [70, 45, 25],
            annotations: Annotations::default(),
            water_level_m: None,
            ripples_deg: 0.2,
            is_transparent: false,
            background: None,
            wall_color: None,
            base_m: None,
            exposure: Exposure::Auto(0.0),
            exaggeration: 1.0,
            width: 1920,
            height: 1080,
            precision: Precision::default(),
            part: Part::default(),
            samples: 0,
            detail_px: 1.0,
            view_distance_m: None,
            shadow_rays: 1,
            layers: Vec::new(),
        }
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            projection: Projection::default(),
            eye: None,
            look_at: None,
            bearing_deg: None,
            pitch_deg: None,
            distance_m: None,
            fov_deg: 30.0,
        }
    }
}

impl Default for Sky {
    fn default() -> Self {
        Self { haze: 1.0, ground_albedo: 0.2 }
    }
}

impl Scene {
    /// A shaded relief to multiply over a map: a grey top view in studio light, under a wide sun from the
    /// north-west and with bounced light. It has one pixel for each cell. Gentle terrain needs its
    /// [`relief_exaggeration`](crate::Terrain::relief_exaggeration) too.
    pub fn relief() -> Self {
        Self {
            camera: Camera { projection: Projection::Top, ..Camera::default() },
            light: Light::Studio,
            sun: Sun { diameter_deg: 50.0, ..Sun::new(315.0, 38.0) },
            sky: Sky { ground_albedo: 0.5, ..Sky::default() },
            sky_light: 0.1,
            bounces: Some(2),
            is_relief: true,
            colors: Colors::Uniform([187; 3]),
            width: 0,
            height: 0,
            ..Self::default()
        }
    }

    /// Checks everything that does not depend on the terrain. Rendering also does this.
    pub fn validate(&self) -> Result<()> {
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = self.exposure;
        self.sun.validate()?;
        check_range("the haze", self.sky.haze, 0.0..=50.0)?;
        check_range("the sky light", self.sky_light, 0.0..=50.0)?;
        check_range("the number of bounces", self.bounces.unwrap_or(0), 0..=MAX_BOUNCES)?;
        check_range("the ripples' angle", self.ripples_deg, 0.0..=10.0)?;
        check_range("the ground albedo", self.sky.ground_albedo, 0.0..=1.0)?;
        check_range("the exposure", stops, -30.0..=30.0)?;
        check_range("the exaggeration", self.exaggeration, 0.001..=1000.0)?;
        check_range("the picture's width", self.width.max(1), 1..=MAX_SIDE)?;
        check_range("the picture's height", self.height.max(1), 1..=MAX_SIDE)?;
        check_range("the number of samples", self.samples.max(1), 1..=1024)?;
        check_range("the detail", self.detail_px, 0.0..=1000.0)?;
        check_range("the view distance", self.view_distance_m.unwrap_or(1.0), 0.001..=1e12)?;
        check_range("the number of shadow rays", self.shadow_rays, 1..=64)?;
        Climate::check_overrides(self.dryness, self.snow_line_m)?;
        check_range("the texture's strength", self.texture, 0.0..=1.0)?;
        check_range("the water level", self.water_level_m.unwrap_or(0.0), -1e6..=1e6)?;
        check_range("the contour interval", self.contour_interval_m.unwrap_or(1.0), 0.001..=1e5)?;
        check_range("the base", self.base_m.unwrap_or(0.0), 0.0..=1e7)?;
        self.annotations.validate()?;
        if self.is_relief && self.is_transparent {
            return Err(Error::Invalid(
                "a relief has no transparency: it is white where there is no ground".to_owned(),
            ));
        }
        self.camera.validate()
    }

    /// Whether the terrain is cut out as a slab, which has walls and casts its shadow on a floor. It is if
    /// the scene sets the look of those, or has a [`part`](Self::part) and is no map.
    #[doc(alias = "cut-out", alias = "poster")]
    pub fn is_slab(&self) -> bool {
        let has_look = self.background.is_some() || self.wall_color.is_some() || self.base_m.is_some();
        has_look || (self.part != Part::default() && !self.camera.projection.is_map())
    }

    /// Sets the field of view to that of a lens on a full-frame camera, whose 36 mm lie along the picture's
    /// longer side. Set the picture's size first.
    pub fn set_focal_length(&mut self, millimetres: f64) {
        self.camera.fov_deg = 2.0 * (self.frame_height_mm() / 2.0).atan2(millimetres).to_degrees();
    }

    /// The height of the picture on a full-frame sensor.
    pub(crate) fn frame_height_mm(&self) -> f64 {
        36.0 * f64::from(self.size().y) / f64::from(self.size().max_element())
    }

    /// The overlays, from the bottom one to the top one.
    pub(crate) fn overlays(&self) -> impl Iterator<Item = &Overlay> + Clone {
        self.land_cover.iter().chain(&self.imagery).flat_map(Overlay::stack)
    }

    /// The size in pixels, with defaults filled in. A map takes its size from `MapExtent` instead.
    pub(super) fn size(&self) -> UVec2 {
        let default = UVec2::from(if self.camera.projection == Projection::Panorama {
            (4096, 2048)
        } else {
            (1920, 1080)
        });
        let size = match (self.width, self.height) {
            (0, 0) => default,
            (0, height) => UVec2::new(height * default.x / default.y, height),
            (width, 0) => UVec2::new(width, width * default.y / default.x),
            both => both.into(),
        };
        size.clamp(UVec2::ONE, UVec2::splat(MAX_SIDE))
    }
}

impl Layer {
    /// Whether it is a mean over the pixel, and not the value at its centre.
    pub(super) fn is_mean(self) -> bool {
        matches!(self, Self::Shade | Self::Light)
    }
}

impl Scenery {
    /// Returns this scenery made to suit a scene. It takes the scene's land cover, and is a town if the
    /// scene's colours are a town's. If its woods follow natural colours, it takes their climate and water
    /// too.
    #[must_use]
    pub fn for_scene(self, scene: &Scene) -> Self {
        let has_natural_woods = self.woods_per_ha.is_some() && scene.land_cover.is_none();
        let [snow_line_m, dryness, water_level_m] = [scene.snow_line_m, scene.dryness, scene.water_level_m]
            .map(|value| value.filter(|_| has_natural_woods));
        let (land_cover, is_town) = (scene.land_cover.clone(), scene.colors == Colors::Town);
        Self { land_cover, is_town, snow_line_m, dryness, water_level_m, ..self }
    }
}

impl Projection {
    pub(crate) fn is_map(self) -> bool {
        matches!(self, Self::Top | Self::Grid)
    }

    pub(crate) fn is_parallel(self) -> bool {
        self.is_map() || self == Self::Orthographic
    }
}

impl Camera {
    fn validate(&self) -> Result<()> {
        check_range("the field of view", self.fov_deg, 0.1..=170.0)?;
        check_range("the bearing", self.bearing_deg.unwrap_or(0.0), -360.0..=360.0)?;
        check_range("the pitch", self.pitch_deg.unwrap_or(0.0), -90.0..=90.0)?;
        check_range("the distance", self.distance_m.unwrap_or(1.0), 0.001..=1e9)?;
        let has_angles = self.bearing_deg.is_some() || self.pitch_deg.is_some();
        let conflict = match self.eye {
            Some(_) if self.distance_m.is_some() => "an eye and a distance both place the camera: give one",
            Some(_) if self.look_at.is_some() && has_angles => {
                "an eye and a place to look at already aim the camera: leave out the bearing and pitch"
            }
            _ => return Ok(()),
        };
        Err(Error::Invalid(conflict.to_owned()))
    }
}
