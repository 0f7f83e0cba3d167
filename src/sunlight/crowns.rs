//! Approximations for sunlight among trees.
//!
//! A crown is opaque from its underside to its top, and light passes under it. A single horizon cannot
//! describe that, so rays replace horizons. To limit their number, sky view traces a few elevation zones for
//! each azimuth, and sums over time merge their steps by `sky_cells`.

use glam::DMat2;

use crate::geo::bearing;
use crate::gpu::uniforms::Bearing;

/// The sky in each azimuth is traced in this many elevation zones, which have equal weight for a level
/// receiver.
pub(super) const ELEVATION_ZONES: usize = 6;

/// Returns the share of a level receiver's sky that is below a horizon of this slope.
fn sky_share_below(slope: f32) -> f32 {
    1.0 - 1.0 / (1.0 + slope.max(0.0).powi(2))
}

/// The inverse of `sky_share_below`.
fn slope_for_sky_share(share: f32) -> f32 {
    (share / (1.0 - share).max(1e-12)).sqrt()
}

/// Restricts the bearing `whole` to one elevation zone.
///
/// A crown whose underside is within the zone hides either everything below its top or nothing. The threshold
/// between the two cases varies with the azimuth, so that the mean over all azimuths is right.
pub(super) fn zone_bearing(whole: Bearing, azimuth_deg: f64, zone: usize) -> Bearing {
    let threshold = (0.5 + azimuth_deg * std::f64::consts::GOLDEN_RATIO / 5.0).fract() as f32;
    let [min_slope, foliage_gap_slope, max_slope] = [0.0, threshold, 1.0]
        .map(|within| slope_for_sky_share((zone as f32 + within) / ELEVATION_ZONES as f32));
    Bearing { min_slope, max_slope, foliage_gap_slope, ..whole }
}

/// Returns the share of the sky that the horizon `traced` in one zone hides, beyond what the horizon of the
/// `bare` ground hides.
pub(super) fn hidden_in_zone(zone: &Bearing, bare: f32, traced: f32) -> f32 {
    (sky_share_below(traced.min(zone.max_slope)) - sky_share_below(bare.max(zone.min_slope))).max(0.0)
}

/// Returns the slope of a horizon that hides `hidden` more of the sky than `slope` does.
pub(super) fn raised_horizon(slope: f32, hidden: f32) -> f32 {
    if hidden > 0.0 { slope_for_sky_share(sky_share_below(slope) + hidden) } else { slope }
}

/// Returns a ray whose horizon stays below its `max_slope` if any of the sun is seen. It passes under the
/// crowns that are above the sun.
pub(super) fn bearing_to_sun(
    basis: DMat2,
    [azimuth_deg, elevation_deg]: [f64; 2],
    radius_deg: f64,
) -> Bearing {
    let [min_slope, max_slope] = [-radius_deg.max(1e-4), radius_deg]
        .map(|up_deg| (elevation_deg + up_deg).min(89.99).to_radians().tan() as f32);
    Bearing {
        min_slope,
        max_slope,
        foliage_gap_slope: max_slope,
        ..Bearing::above(basis * bearing(azimuth_deg), 0.0)
    }
}
