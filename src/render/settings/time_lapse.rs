//! Makes one scene into the frames of a time-lapse, in which the sun, the camera or both move.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use super::rules::MOTIONS;
use super::table::Settings;
use crate::error::check_range;
use crate::geo::{ZonedSpan, daylight_within};
use crate::render::scene::Scene;
use crate::{Error, Height, Place, Position, Result, Sun, Terrain};

const MAX_FRAMES: u32 = 100_000;
const DEFAULT_FRAMES: u32 = 72;
const DEFAULT_FOLLOWING_FRAMES: u32 = 360;
const DEFAULT_STEP: Duration = Duration::from_secs(600);
const DEFAULT_FPS: f64 = 24.0;

impl Settings {
    /// Whether the sun or the camera moves, so that there are several [`frames`](Self::frames).
    pub fn is_time_lapse(&self) -> bool {
        MOTIONS.iter().any(|key| self.has(key))
    }

    /// The rate at which to play a time-lapse.
    pub fn frames_per_second(&self) -> f64 {
        self.fps.unwrap_or(DEFAULT_FPS)
    }

    /// Returns a copy of `scene` for each frame, with its own sun and camera. A still has one frame. A relief
    /// map that was given no exaggeration gets the one that suits `terrain`.
    pub fn frames(&self, scene: &Scene, terrain: &Terrain) -> Result<Vec<Scene>> {
        let exaggeration = self.relief_exaggeration(terrain)?.unwrap_or(scene.exaggeration);
        let scene = &Scene { exaggeration, ..scene.clone() };
        let mut frames = match self.zoned_span_on(terrain)? {
            Some(span) => {
                let at_time = |time| Scene { sun: Sun { time: Some(time), ..scene.sun }, ..scene.clone() };
                self.times_through(&span, scene, terrain)?.into_iter().map(at_time).collect()
            }
            None if self.is_time_lapse() => {
                let default = if self.has("follow") { DEFAULT_FOLLOWING_FRAMES } else { DEFAULT_FRAMES };
                vec![scene.clone(); self.frames.unwrap_or(default) as usize]
            }
            None => vec![scene.clone()],
        };
        if let Some(end) = self.sun_to {
            move_sun(&mut frames, [scene.sun.azimuth_deg, scene.sun.elevation_deg], end);
        }
        let cameras = match &self.follow {
            Some(path) => {
                let drawn = scene.annotations.drawings.iter().find(|drawing| drawing.path() == path).cloned();
                scene.follow(terrain, &drawn.map_or_else(|| self.drawing(path), Ok)?, frames.len() as u32)?
            }
            None if self.has("turntable") => scene.turntable(terrain, frames.len() as u32)?,
            None => Vec::new(),
        };
        frames.iter_mut().zip(cameras).for_each(|(frame, camera)| frame.camera = camera);
        if let Some((start, end)) = scene.camera.eye.zip(self.eye_to) {
            move_eye(&mut frames, start, end)?;
        }
        Ok(frames)
    }

    /// The frames' times. A step keeps to whole steps from the start, and a number of frames is spread
    /// evenly.
    fn times_through(&self, span: &ZonedSpan, scene: &Scene, terrain: &Terrain) -> Result<Vec<SystemTime>> {
        let (length, step) =
            (span.to.duration_since(span.from).unwrap_or_default(), self.step.unwrap_or(DEFAULT_STEP));
        let shown = match self.has("daylight") {
            true => daylight_within(span, scene.sun.central_place_deg(terrain.pyramid().grid())?)?,
            false => Vec::from_iter(std::iter::once(Duration::ZERO..length)),
        };
        let mut offsets = Vec::new();
        if let Some(frames) = self.frames {
            let step = shown.iter().map(|part| part.end - part.start).sum::<Duration>() / frames;
            let mut before = Duration::ZERO;
            for part in &shown {
                let into_part = (offsets.len() as u32..frames).map(|n| part.start + (step * n - before));
                offsets.extend(into_part.take_while(|offset| *offset < part.end));
                before += part.end - part.start;
            }
        } else {
            let steps_in =
                |part: &Range<Duration>| [part.start, part.end].map(|end| end.div_duration_f64(step).ceil());
            let count: f64 = shown.iter().map(steps_in).map(|[first, end]| end - first).sum();
            if count > f64::from(MAX_FRAMES) {
                let fault = format!("that is {count} frames, and the limit is {MAX_FRAMES}: lengthen --step");
                return Err(Error::Invalid(fault));
            }
            let steps = shown.iter().map(steps_in).flat_map(|[first, end]| first as u32..end as u32);
            offsets.extend(steps.map(|n| step * n));
        }
        if offsets.is_empty() {
            return Err(Error::Invalid(
                "the sun is down at every frame's time, so --daylight leaves none".to_owned(),
            ));
        }
        Ok(offsets.into_iter().map(|offset| span.from + offset).collect())
    }

    pub(super) fn check_time_lapse_ranges(&self) -> Result<()> {
        let [azimuth, elevation] = self.sun_to.unwrap_or_default();
        check_range("the azimuth of --sun-to", azimuth, -3600.0..=3600.0)?;
        check_range("the elevation of --sun-to", elevation, -90.0..=90.0)?;
        check_range("--frames", self.frames.unwrap_or(1), 1..=MAX_FRAMES)?;
        check_range("--fps", self.frames_per_second(), 0.01..=600.0)
    }
}

/// `start` and `end` are azimuths and elevations in degrees.
fn move_sun(frames: &mut [Scene], start: [f64; 2], end: [f64; 2]) {
    let (turn, rise) = (end[0] - start[0], end[1] - start[1]);
    // A loop must not show the same sun in its first and last frames.
    let is_loop = turn % 360.0 == 0.0 && rise == 0.0;
    let steps = if is_loop { frames.len() } else { (frames.len() - 1).max(1) };
    for (n, Scene { sun, .. }) in frames.iter_mut().enumerate() {
        let share = n as f64 / steps as f64;
        sun.azimuth_deg = (start[0] + share * turn).rem_euclid(360.0);
        sun.elevation_deg = (start[1] + share * rise).clamp(-90.0, 90.0);
    }
}

fn move_eye(frames: &mut [Scene], start: Place, end: Place) -> Result<()> {
    let steps = (frames.len() - 1).max(1);
    let mismatch =
        || Error::Invalid(format!("--eye-to must be written in the form of --eye, which is {start}"));
    for (n, Scene { camera, .. }) in frames.iter_mut().enumerate() {
        camera.eye = Some(between(start, end, n as f64 / steps as f64).ok_or_else(mismatch)?);
    }
    Ok(())
}

/// Interpolates two places. Returns `None` if they are written in different forms.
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
