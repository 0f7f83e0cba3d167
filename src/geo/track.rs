//! Finds the sun at many times and places, far more cheaply than by running NREL's algorithm for each.
//!
//! In earth-fixed axes, the sun is in the same direction from everywhere. That direction rotates once a day.
//! Apart from the rotation it drifts so slowly that the algorithm is run only once an hour, and interpolated.

use std::f64::consts::TAU;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use glam::{DMat3, DVec2, DVec3};

use super::sun::Ephemeris;
use crate::{Error, Result};

const HOUR_S: f64 = 3600.0;
/// Below this elevation no part of the sun is up at sea level, and NREL's algorithm applies no refraction.
pub(super) const MIN_REFRACTED_DEG: f64 = -0.83337;

/// The sun's direction in earth-fixed axes, as a function of time.
#[derive(Clone)]
pub(crate) struct Track {
    /// The longitude and latitude for which parallax is computed. Elsewhere the direction differs by 0.005°
    /// at most.
    place_deg: DVec2,
    /// The cached hour, counted from 1970, and the directions at its start and end with the daily rotation
    /// removed.
    hour: Option<(f64, [DVec3; 2])>,
    /// Those directions for each hour from `first_kept_hour` on, once they have been found. Clones share
    /// them.
    kept: Arc<[OnceLock<DVec3>]>,
    first_kept_hour: f64,
}

impl Track {
    pub fn new(place_deg: DVec2) -> Self {
        Self { place_deg, hour: None, kept: Arc::default(), first_kept_hour: 0.0 }
    }

    /// As `new`, for going through the same span of time again and again.
    pub fn remembering(place_deg: DVec2, [from_s, to_s]: [f64; 2]) -> Self {
        let kept = vec![OnceLock::new(); ((to_s - from_s) / HOUR_S) as usize + 3].into();
        Self { kept, first_kept_hour: (from_s / HOUR_S).floor(), ..Self::new(place_deg) }
    }

    /// Returns the direction of the sun in earth-fixed axes, without refraction. It is fastest when the times
    /// are in order.
    pub fn at(&mut self, unix_s: f64) -> Result<DVec3> {
        let hour = (unix_s / HOUR_S).floor();
        let ends = match self.hour {
            Some((known, ends)) if known == hour => ends,
            Some((known, [_, end])) if known + 1.0 == hour => [end, self.without_rotation(hour + 1.0)?],
            _ => [self.without_rotation(hour)?, self.without_rotation(hour + 1.0)?],
        };
        self.hour = Some((hour, ends));
        Ok(daily_rotation(-unix_s) * ends[0].lerp(ends[1], unix_s / HOUR_S - hour))
    }

    /// Returns the direction at the start of `hour`, with the daily rotation removed.
    fn without_rotation(&self, hour: f64) -> Result<DVec3> {
        let kept =
            self.kept.get((hour - self.first_kept_hour) as usize).filter(|_| hour >= self.first_kept_hour);
        if let Some(&known) = kept.and_then(OnceLock::get) {
            return Ok(known);
        }
        let to_sun =
            Ephemeris::new(from_unix_seconds(hour * HOUR_S)?)?.direction_with(None, self.place_deg)?;
        let found = daily_rotation(hour * HOUR_S) * (local_axes(self.place_deg).transpose() * to_sun);
        Ok(kept.map_or(found, |kept| *kept.get_or_init(|| found)))
    }
}

fn daily_rotation(seconds: f64) -> DMat3 {
    DMat3::from_rotation_z((seconds / 86_400.0).fract() * TAU)
}

fn from_unix_seconds(unix_s: f64) -> Result<SystemTime> {
    let from_epoch = Duration::from_secs_f64(unix_s.abs());
    let time =
        if unix_s < 0.0 { UNIX_EPOCH.checked_sub(from_epoch) } else { UNIX_EPOCH.checked_add(from_epoch) };
    time.ok_or_else(|| Error::Invalid("this system cannot hold that time".to_owned()))
}

/// Returns the rotation from earth-fixed axes to (east, north, up) at a longitude and latitude.
pub(crate) fn local_axes(place_deg: DVec2) -> DMat3 {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat)] =
        place_deg.to_array().map(|angle| angle.to_radians().sin_cos());
    let (east, up) =
        (DVec3::new(-sin_lon, cos_lon, 0.0), DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat));
    DMat3::from_cols(east, up.cross(east), up).transpose()
}

/// Applies atmospheric refraction to a unit vector in (east, north, up), as NREL's algorithm does for 1010
/// hPa and 10 °C.
pub(crate) fn refracted(to_sun: DVec3) -> DVec3 {
    let elevation_deg = to_sun.z.clamp(-1.0, 1.0).asin().to_degrees();
    if !(MIN_REFRACTED_DEG..89.0).contains(&elevation_deg) {
        return to_sun;
    }
    let lift_deg = 1.02 / (60.0 * (elevation_deg + 10.3 / (elevation_deg + 5.11)).to_radians().tan());
    let (lift, level) = (lift_deg.to_radians(), to_sun.truncate().length());
    (to_sun.truncate() * (1.0 - lift * to_sun.z / level)).extend(to_sun.z + lift * level).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_nrels_algorithm_at_any_time_and_place() {
        let centre = DVec2::new(-121.76, 46.85);
        let mut track = Track::new(centre);
        for step in 0..2000 {
            let unix_s = -3e8 + f64::from(step / 20) * 2.3e7 + f64::from(step % 20) * 1999.0;
            let far = DVec2::new(f64::from(step * 37 % 360), f64::from(step * 11 % 181 - 90));
            for (place, tolerance_deg) in [(centre, 2e-4), (far, 5e-3)] {
                let found = refracted(local_axes(place) * track.at(unix_s).unwrap());
                let expected = Ephemeris::new(from_unix_seconds(unix_s).unwrap())
                    .unwrap()
                    .apparent_direction(place)
                    .unwrap();
                assert!(
                    found.distance(expected).to_degrees() < tolerance_deg,
                    "{found} and {expected} at {place}"
                );
            }
        }
    }
}
