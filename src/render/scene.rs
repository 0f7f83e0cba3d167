//! Everything about a picture but its terrain.

use glam::UVec2;

use crate::error::check_range;
use crate::{Colors, Error, Layer, North, Overlay, Part, Place, Result, Sun};

pub(super) const MAX_SIDE: u32 = 32_768;

/// The description of a picture. Start from the default, which frames any terrain, and set fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// Where it is seen from.
    pub camera: Camera,
    /// What lights it.
    pub sun: Sun,
    /// The air.
    pub sky: Sky,
    /// What the sun's azimuth and the camera's bearing count from.
    pub north: North,
    /// How the ground is coloured.
    pub colors: Colors,
    /// For natural colours: where snow lies on level ground. With `None`, it suits the place.
    pub snow_line_m: Option<f64>,
    /// For natural colours: from 0, where forest grows, to 1 in a desert. With `None`, it suits the place.
    pub dryness: Option<f64>,
    /// It goes over the ground's own colours.
    pub land_cover: Option<Overlay>,
    /// It goes over the land cover.
    pub imagery: Option<Overlay>,
    /// Water stands at this height wherever the ground is lower, or is missing.
    pub water_level_m: Option<f64>,
    /// Whether all but the terrain is left transparent.
    pub is_transparent: bool,
    /// How bright the picture is.
    pub exposure: Exposure,
    /// A factor on all heights, from 0.001 to 1,000. Shadows follow it.
    pub exaggeration: f64,
    /// Pixels across, up to 32,768. With 0, it follows from the height and the projection.
    pub width: u32,
    /// Pixels down, likewise. With both 0, the picture has its projection's usual size.
    pub height: u32,
    /// How finely its colours are kept.
    pub precision: Precision,
    /// What a map shows. All the terrain still casts.
    pub part: Part,
    /// Rays for each pixel, up to 1,024. The first goes through its centre. With 0, which is the default, a pixel gets
    /// more than one only where the picture has detail.
    pub samples: u32,
    /// Terrain smaller on screen than this many pixels may be simplified. With 0, none is.
    pub detail_px: f64,
    /// How far the eye sees. Haze hides the end. With `None` it sees all of a finite terrain, and
    /// on an endless one as far as suits its cells, its relief and the eye's height.
    pub view_distance_m: Option<f64>,
    /// Rays for each shadow, up to 64. One finds the horizon under the sun's centre; more find it
    /// under as many vertical slices of the disc.
    pub shadow_rays: u32,
    /// The data to keep beside the colours.
    pub layers: Vec<Layer>,
}

/// A camera with Z up. What is left as `None` is chosen to frame the terrain.
///
/// With no `eye`, it stands `distance_m` from `look_at`, facing `bearing_deg` and `pitch_deg`. With
/// an `eye`, it faces `look_at`, or else those two angles, or else the terrain's middle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// How it sees.
    pub projection: Projection,
    /// Where it stands.
    pub eye: Option<Place>,
    /// What is in the middle of the picture.
    pub look_at: Option<Place>,
    /// The way it faces, clockwise from north.
    pub bearing_deg: Option<f64>,
    /// The way it faces, up from level: -90 is straight down.
    pub pitch_deg: Option<f64>,
    /// How far it stands from `look_at`.
    pub distance_m: Option<f64>,
    /// The vertical field of view, from 0.1 to 170.
    pub fov_deg: f64,
}

/// How a camera's rays spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Projection {
    /// Through a pinhole.
    #[default]
    Perspective,
    /// In parallel, with no sky or haze. At `look_at` it takes in as much as a perspective camera would.
    Orthographic,
    /// All round the eye, with `bearing_deg` and `pitch_deg` in the middle, and as many degrees to a pixel each way.
    Panorama,
    /// A map: straight down with +Y up, in pixels that are square on the ground. It fits within the
    /// scene's size, and with none has a pixel for each cell. The rest of the camera is not used.
    Top,
    /// A map on the terrain's own grid, whatever the scene's size.
    Grid,
}

/// How finely a picture's colours are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 8 bits of sRGB, dithered.
    #[default]
    Eight,
    /// 16 bits of sRGB.
    Sixteen,
    /// 16-bit floats of linear light, exposed but not tone-mapped.
    Linear,
}

/// The air, which gives the sky, the sun and the distance their colours.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sky {
    /// Dust and droplets, up to 50: 0 is pure air, 1 a clear day and 5 a hazy one.
    pub haze: f64,
    /// The share of light that the land around reflects back into the air and onto slopes.
    pub ground_albedo: f64,
}

/// How bright the picture is. One stop doubles the light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Exposure {
    /// This many stops over what suits the sun and the sky.
    Auto(f64),
    /// This many stops over what suits noon, whatever the sun.
    Fixed(f64),
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            camera: Camera::default(),
            sun: Sun::new(250.0, 12.0),
            sky: Sky::default(),
            north: North::default(),
            colors: Colors::default(),
            snow_line_m: None,
            dryness: None,
            land_cover: None,
            imagery: None,
            water_level_m: None,
            is_transparent: false,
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
    /// Checks all that can be checked with no terrain. Rendering does this too.
    pub fn validate(&self) -> Result<()> {
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = self.exposure;
        self.sun.validate()?;
        check_range("the haze", self.sky.haze, 0.0..=50.0)?;
        check_range("the ground albedo", self.sky.ground_albedo, 0.0..=1.0)?;
        check_range("the exposure", stops, -30.0..=30.0)?;
        check_range("the exaggeration", self.exaggeration, 0.001..=1000.0)?;
        check_range("the picture's width", self.width.max(1), 1..=MAX_SIDE)?;
        check_range("the picture's height", self.height.max(1), 1..=MAX_SIDE)?;
        check_range("the number of samples", self.samples.max(1), 1..=1024)?;
        check_range("the detail", self.detail_px, 0.0..=1000.0)?;
        check_range("the view distance", self.view_distance_m.unwrap_or(1.0), 0.001..=1e12)?;
        check_range("the number of shadow rays", self.shadow_rays, 1..=64)?;
        check_range("the snow line", self.snow_line_m.unwrap_or(0.0), -1e6..=1e6)?;
        check_range("the dryness", self.dryness.unwrap_or(0.0), 0.0..=1.0)?;
        check_range("the water level", self.water_level_m.unwrap_or(0.0), -1e6..=1e6)?;
        if self.part != Part::default() && !self.camera.projection.is_map() {
            return Err(Error::Invalid(
                "a window, bounds or a clip can only cut a map: add --top".to_owned(),
            ));
        }
        self.camera.validate()
    }

    /// From the bottom up.
    pub(crate) fn overlays(&self) -> impl Iterator<Item = &Overlay> + Clone {
        self.land_cover.iter().chain(&self.imagery)
    }

    /// Of any picture but a map.
    pub(super) fn size(&self) -> UVec2 {
        let usual = UVec2::from(if self.camera.projection == Projection::Panorama {
            (4096, 2048)
        } else {
            (1920, 1080)
        });
        let size = match (self.width, self.height) {
            (0, 0) => usual,
            (0, height) => UVec2::new(height * usual.x / usual.y, height),
            (width, 0) => UVec2::new(width, width * usual.y / usual.x),
            both => both.into(),
        };
        size.clamp(UVec2::ONE, UVec2::splat(MAX_SIDE))
    }
}

impl Projection {
    pub(crate) fn is_map(self) -> bool {
        matches!(self, Self::Top | Self::Grid)
    }

    pub(super) fn is_parallel(self) -> bool {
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
