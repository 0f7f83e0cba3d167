//! The flags that describe a scene. Their defaults are the library's.

use clap::{Args, ValueEnum};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use ridgelight::{Camera, North, Place, Position, Scene, Scenery, Sky, Sun, Terrain};

use super::look_flags::LookFlags;
use super::scenery_flags::SceneryFlags;
use super::{Usage, time, values};

#[derive(Args)]
pub struct SceneFlags {
    #[command(flatten)]
    sun: SunFlags,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    pub look: LookFlags,
    #[command(flatten)]
    pub objects: SceneryFlags,
    #[command(flatten)]
    quality: QualityFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Sun and sky")]
struct SunFlags {
    /// Degrees clockwise from north, and up from level [default: 250,12, and on a map 315,35]
    #[arg(long, value_name = "AZ,EL", value_parser = values::sun, allow_hyphen_values = true)]
    sun: Option<(f64, f64)>,
    /// The real sun, as in 2026-12-21T15:30-08:00
    #[arg(long, conflicts_with = "sun")]
    time: Option<String>,
    /// The zone of a time with no offset, as in Europe/Zurich
    #[arg(long, value_name = "ZONE", value_parser = time::zone, allow_hyphen_values = true)]
    timezone: Option<TimeZone>,
    /// Where a terrain with no CRS is, for the real sun, as in 46.85N,121.76W
    #[arg(long, value_name = "POSITION", value_parser = values::location, allow_hyphen_values = true)]
    location: Option<[f64; 2]>,
    /// What azimuths and bearings count from: the pole, or +Y
    #[arg(long, value_enum, ignore_case = true, default_value = "true")]
    north: NorthFlag,
    /// The sun's width; 0 gives hard shadows
    #[arg(long, value_name = "DEGREES", default_value_t = Scene::default().sun.diameter_deg)]
    sun_diameter: f64,
    /// 0 is pure air, 1 a clear day, 5 a hazy one
    #[arg(long, value_name = "AMOUNT", default_value_t = Sky::default().haze)]
    haze: f64,
    /// How much light the land around reflects, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = Sky::default().ground_albedo)]
    ground_albedo: f64,
}

#[derive(Args)]
#[command(next_help_heading = "Camera (what is left out is chosen to frame the terrain)")]
struct CameraFlags {
    /// Where it stands: X,Y,Z in the terrain's CRS and metres, X,Y,+30 above the ground, or X,Y on
    /// it. X,Y may be WGS 84, as in 45.976N,7.658E
    #[arg(long, value_name = "PLACE", allow_hyphen_values = true)]
    eye: Option<Place>,
    /// What is in the middle of the picture, written as --eye is
    #[arg(long, value_name = "PLACE", allow_hyphen_values = true)]
    look_at: Option<Place>,
    /// The way it faces, clockwise from north
    #[arg(long, value_name = "DEGREES")]
    bearing: Option<f64>,
    /// The way it faces, up from level; -90 is straight down
    #[arg(long, value_name = "DEGREES")]
    pitch: Option<f64>,
    /// How far it stands from what it looks at
    #[arg(long, value_name = "METRES")]
    distance: Option<f64>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", default_value_t = Camera::default().fov_deg)]
    fov: f64,
    /// How far it sees; haze hides the end [default: all of a finite terrain]
    #[arg(long, value_name = "METRES")]
    view_distance: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Size and quality")]
struct QualityFlags {
    /// In pixels; one side may be left out, as in 7000x [default: 1920x1080, or a map's own]
    #[arg(long, value_name = "WxH", value_parser = values::picture_size)]
    size: Option<(u32, u32)>,
    /// Rays for each pixel; auto takes more only where the picture has detail
    #[arg(long, value_name = "N", value_parser = values::samples, default_value = "auto")]
    samples: u32,
    /// Vertical slices of the sun's disc to trace
    #[arg(long, value_name = "N", default_value_t = Scene::default().shadow_rays)]
    shadow_rays: u32,
    /// Simplify terrain that is smaller than this on screen; 0 never does
    #[arg(long, value_name = "PX", default_value_t = Scene::default().detail_px)]
    detail: f64,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum NorthFlag {
    True,
    Grid,
}

impl From<NorthFlag> for North {
    fn from(flag: NorthFlag) -> Self {
        match flag {
            NorthFlag::True => Self::True,
            NorthFlag::Grid => Self::Grid,
        }
    }
}

impl SceneFlags {
    pub fn timezone(&self) -> Option<&TimeZone> {
        self.sun.timezone.as_ref()
    }

    pub fn time(&self) -> Result<Option<ZonedDateTime>, Usage> {
        self.sun.time.as_ref().map(|text| time::moment(text, self.sun.timezone.as_ref())).transpose()
    }

    /// `scene` gives what no flag does. The look's files are left for later.
    pub fn applied_to(&self, mut scene: Scene) -> Result<Scene, Usage> {
        let Self { sun, camera, look, quality, .. } = self;

        if let Some(angles) = sun.sun {
            (scene.sun.azimuth_deg, scene.sun.elevation_deg) = angles;
        }
        scene.sun.time = self.time()?.as_ref().map(time::system_time).transpose()?;
        scene.sun.location_deg = sun.location;
        scene.sun.diameter_deg = sun.sun_diameter;
        scene.sky.haze = sun.haze;
        scene.sky.ground_albedo = sun.ground_albedo;
        scene.north = sun.north.into();

        scene.camera.eye = camera.eye;
        scene.camera.look_at = camera.look_at;
        scene.camera.bearing_deg = camera.bearing;
        scene.camera.pitch_deg = camera.pitch;
        scene.camera.distance_m = camera.distance;
        scene.camera.fov_deg = camera.fov;
        scene.view_distance_m = camera.view_distance;

        look.apply(&mut scene);

        if let Some(size) = quality.size {
            (scene.width, scene.height) = size;
        }
        scene.samples = quality.samples;
        scene.shadow_rays = quality.shadow_rays;
        scene.detail_px = quality.detail;
        scene.validate()?;
        self.scenery(&scene).map(|_| scene)
    }

    /// `scene` has the land cover.
    pub fn scenery(&self, scene: &Scene) -> Result<Scenery, Usage> {
        self.objects.scenery(self.look.colors.blocks, scene.land_cover.as_ref())
    }
}

/// Where a time put the sun.
pub fn sun_note(terrain: &Terrain, sun: &Sun) -> ridgelight::Result<Option<String>> {
    let [azimuth, elevation] = terrain.sun_angles_deg(sun)?;
    let place = match sun.location_deg {
        Some([lon, lat]) => Position::LonLat(lon, lat).to_string(),
        None => "the terrain's centre".to_owned(),
    };
    let night = if elevation < 0.0 { ", which is below the horizon" } else { "" };
    Ok(sun.time.map(|_| {
        format!("the sun at {place} is at azimuth {azimuth:.2} and elevation {elevation:.2}{night}")
    }))
}
