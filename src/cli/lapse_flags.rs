//! The flags that make one scene into the frames of a time-lapse.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use jiff::tz::TimeZone;
use ridgelight::{Height, Place, Position, Scene, Terrain};

use super::span_flags::{SpanFlags, ZonedSpan};
use super::{Usage, time, values};

const MAX_FRAMES: u32 = 100_000;
const USUAL_FRAMES: u32 = 72;
const USUAL_STEP: Duration = Duration::from_secs(600);

#[derive(Args)]
#[command(
    next_help_heading = "Time-lapse (-o frame_####.png numbers the frames, and a plain .png is animated)"
)]
#[command(group = ArgGroup::new("lapse").args(["from", "sun_to", "turntable", "eye_to"]).multiple(true))]
pub struct LapseFlags {
    /// The real sun from this time, or through this date
    #[arg(long, value_name = "TIME", conflicts_with_all = ["sun", "time", "sun_to"])]
    from: Option<String>,
    /// A time, which is left out, or a date, which is included [default: the end of a --from date]
    #[arg(long, value_name = "TIME", requires = "from")]
    to: Option<String>,
    /// The time between frames [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = time::step, requires = "from", conflicts_with = "frames")]
    step: Option<Duration>,
    /// Sweep the sun from --sun to here; the azimuth may run past 360
    #[arg(long, value_name = "AZ,EL", value_parser = values::sun, allow_hyphen_values = true, conflicts_with = "time")]
    sun_to: Option<(f64, f64)>,
    /// Take the camera once round what it looks at
    #[arg(long, conflicts_with_all = ["top", "panorama"])]
    turntable: bool,
    /// Fly straight from --eye to here, which is written in the same form
    #[arg(
        long,
        value_name = "PLACE",
        allow_hyphen_values = true,
        requires = "eye",
        conflicts_with = "turntable"
    )]
    eye_to: Option<Place>,
    /// How many frames [default: 72, or one for each step]
    #[arg(long, value_name = "N", requires = "lapse", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_FRAMES)))]
    frames: Option<u32>,
    /// Frames a second in an animated PNG
    #[arg(long, value_name = "N", default_value_t = 24.0, requires = "lapse")]
    pub fps: f64,
}

impl LapseFlags {
    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.sun_to.is_some() || self.turntable || self.eye_to.is_some()
    }

    fn span(&self, zone: Option<&TimeZone>) -> Option<SpanFlags> {
        self.from.is_some().then(|| SpanFlags {
            from: self.from.clone(),
            to: self.to.clone(),
            timezone: zone.cloned(),
        })
    }

    /// Finds the faults that no terrain could mend.
    pub fn check(&self, zone: Option<&TimeZone>) -> Result<()> {
        ensure!(
            (0.01..=600.0).contains(&self.fps),
            Usage(format!("--fps must be from 0.01 to 600, not {}", self.fps))
        );
        if let Some((azimuth, elevation)) = self.sun_to {
            let is_in_range = azimuth.abs() <= 3600.0 && elevation.abs() <= 90.0;
            ensure!(
                is_in_range,
                Usage(
                    "--sun-to needs an azimuth within ten turns, and an elevation from -90 to 90".to_owned()
                )
            );
        }
        Ok(self.span(zone).map_or(Ok(()), |span| span.check())?)
    }

    /// Each frame's scene, which is `scene` alone if there is no time-lapse, and a note about its times.
    pub fn scenes(
        &self,
        scene: &Scene,
        terrain: &Terrain,
        zone: Option<&TimeZone>,
    ) -> Result<(Vec<Scene>, Option<String>)> {
        let longitude =
            scene.sun.location_deg.or(terrain.info().centre_deg).map_or(0.0, |[longitude, _]| longitude);
        let (mut scenes, note) = match self.span(zone).map(|span| span.at_longitude(longitude)).transpose()? {
            Some(ZonedSpan { span, note, .. }) => {
                let length = span.to.duration_since(span.from)?;
                let step = self.frames.map_or(self.step.unwrap_or(USUAL_STEP), |frames| length / frames);
                let count = self.frames.map_or(length.div_duration_f64(step).ceil(), f64::from);
                let too_many =
                    format!("that is {count} frames, and the limit is {MAX_FRAMES}: lengthen --step");
                ensure!(count <= f64::from(MAX_FRAMES), Usage(too_many));
                let mut scenes = vec![scene.clone(); count as usize];
                (0..)
                    .zip(&mut scenes)
                    .for_each(|(frame, scene)| scene.sun.time = Some(span.from + step * frame));
                (scenes, note)
            }
            None => (
                vec![
                    scene.clone();
                    if self.is_given() { self.frames.unwrap_or(USUAL_FRAMES) } else { 1 } as usize
                ],
                None,
            ),
        };
        let count = scenes.len() as u32;
        if let Some((azimuth, elevation)) = self.sun_to {
            let (turn, rise) = (azimuth - scene.sun.azimuth_deg, elevation - scene.sun.elevation_deg);
            // A loop must not show its ends twice.
            let steps = if turn % 360.0 == 0.0 && rise == 0.0 { count } else { (count - 1).max(1) };
            for (frame, Scene { sun, .. }) in (0..).zip(&mut scenes) {
                let share = f64::from(frame) / f64::from(steps);
                sun.azimuth_deg = (sun.azimuth_deg + share * turn).rem_euclid(360.0);
                sun.elevation_deg = (sun.elevation_deg + share * rise).clamp(-90.0, 90.0);
            }
        }
        if self.turntable {
            scenes
                .iter_mut()
                .zip(scene.turntable(terrain, count)?)
                .for_each(|(scene, camera)| scene.camera = camera);
        }
        if let Some((from, to)) = scene.camera.eye.zip(self.eye_to) {
            for (frame, Scene { camera, .. }) in (0..).zip(&mut scenes) {
                let eye = between(from, to, f64::from(frame) / f64::from((count - 1).max(1)));
                let unlike =
                    || Usage(format!("--eye-to must be written in the form of --eye, which is {from}"));
                camera.eye = Some(eye.ok_or_else(unlike)?);
            }
        }
        Ok((scenes, note))
    }
}

/// `None` if they are not of one form.
fn between(from: Place, to: Place, share: f64) -> Option<Place> {
    let mix = |from: f64, to: f64| from + share * (to - from);
    let position = match (from.position, to.position) {
        (Position::Xy(x, y), Position::Xy(to_x, to_y)) => Position::Xy(mix(x, to_x), mix(y, to_y)),
        (Position::LonLat(lon, lat), Position::LonLat(to_lon, to_lat)) => {
            let eastward = (to_lon - lon + 180.0).rem_euclid(360.0) - 180.0;
            Position::LonLat(lon + share * eastward, mix(lat, to_lat))
        }
        _ => return None,
    };
    let height = match (from.height, to.height) {
        (Height::Absolute(from_m), Height::Absolute(to_m)) => Height::Absolute(mix(from_m, to_m)),
        (Height::AboveGround(from_m), Height::AboveGround(to_m)) => Height::AboveGround(mix(from_m, to_m)),
        (Height::OnGround, Height::OnGround) => Height::OnGround,
        _ => return None,
    };
    Some(Place::new(position, height))
}
