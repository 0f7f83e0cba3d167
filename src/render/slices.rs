//! Cuts the sun's disc into vertical slices, one for each shadow ray.

use glam::DVec2;

use super::camera::bearing;
use crate::Sun;
use crate::residency::Sunward;

/// Shares are whole multiples of this, so that they add up to exactly 1 in `f32`.
const SHARE_GRAIN: f64 = 1.0 / 1_048_576.0;

/// A point sun reaches this far down, so that its two slopes differ in `f32`.
const POINT_DEG: f64 = 1e-5;

/// Slopes are in the terrain's own heights.
pub(super) struct Slice {
    pub bearing: DVec2,
    pub low_slope: f64,
    pub high_slope: f64,
    pub tan_half_height: f64,
    /// A slice whose share is 1 is the round disc itself.
    pub share: f64,
}

pub(super) fn slice(sun: Sun, count: u32, exaggeration: f64, reach_m: f64) -> (Vec<Slice>, Sunward) {
    let radius_deg = sun.diameter_deg / 2.0;
    let count = if radius_deg > 0.0 { count } else { 1 };
    let spread_deg =
        if count > 1 { (radius_deg / sun.elevation_deg.to_radians().cos()).min(90.0) } else { 0.0 };
    let slope = |elevation_deg: f64| elevation_deg.clamp(-89.999, 89.999).to_radians().tan() / exaggeration;

    let across = (0..count).map(|index| f64::from(2 * index + 1) / f64::from(count) - 1.0);
    let height = |across: f64| (1.0 - across * across).sqrt();
    let total: f64 = across.clone().map(height).sum();
    let mut slices: Vec<_> = across
        .map(|across| {
            let half_deg = radius_deg * height(across);
            Slice {
                bearing: bearing(sun.azimuth_deg + across * spread_deg),
                low_slope: slope(sun.elevation_deg - half_deg.max(POINT_DEG)),
                high_slope: slope(sun.elevation_deg + half_deg),
                tan_half_height: half_deg.to_radians().tan(),
                share: (height(across) / total / SHARE_GRAIN).round() * SHARE_GRAIN,
            }
        })
        .collect();
    slices[0].share += 1.0 - slices.iter().map(|slice| slice.share).sum::<f64>();

    let sunward = Sunward {
        bearing: bearing(sun.azimuth_deg),
        spread_rad: spread_deg.to_radians(),
        slope: slope(sun.elevation_deg - radius_deg.max(POINT_DEG)),
        reach_m,
    };
    (slices, sunward)
}
