//! Approximations for sunlight among trees.
//!
//! A crown is opaque from its underside to its top, and light passes under it. A single horizon cannot
//! describe that, so rays replace horizons. To limit their number, sky view traces a few elevation zones for
//! each azimuth, and sun hours merge the steps whose suns are close together.

use std::collections::BTreeMap;

use glam::DVec3;
use jiff::SignedDuration;

use super::schedule::Step;
use crate::geo::angles_deg;
use crate::gpu::uniforms::Bearing;

/// The sky in each azimuth is traced in this many elevation zones, which have equal weight for a level
/// receiver.
pub(super) const ELEVATION_ZONES: usize = 6;
/// A period of up to this many steps traces a ray for every step.
pub(super) const MAX_EXACT_STEPS: usize = 600;
/// In a longer period, steps share a ray if their suns are in the same sky cell. This is a cell's size in
/// azimuth and elevation.
const SKY_CELL_DEG: [f64; 2] = [2.0, 1.0];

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

/// Merges the steps whose suns fall in the same sky cell. A merged step is as long as its members together,
/// and is centred on the time of the member whose sun is most central. `suns` holds each step's direction to
/// the sun, as east, north and up.
pub(super) fn merge_by_sky_cell(steps: &[Step], suns: impl Iterator<Item = DVec3>) -> Vec<Step> {
    let mut cells = BTreeMap::<_, Vec<_>>::new();
    for (step, to_sun) in steps.iter().zip(suns) {
        let angles = angles_deg(to_sun);
        cells
            .entry([0, 1].map(|axis| (angles[axis] / SKY_CELL_DEG[axis]).floor() as i32))
            .or_default()
            .push((step, to_sun));
    }
    let merge = |members: Vec<(&Step, DVec3)>| {
        let mean: DVec3 = members.iter().map(|(step, to_sun)| to_sun * step.hours()).sum();
        let (central, _) = members.iter().max_by(|a, b| a.1.dot(mean).total_cmp(&b.1.dot(mean)))?;
        let length: SignedDuration =
            members.iter().map(|(step, _)| step.end.duration_since(step.start)).sum();
        let widened = |[first, last]: [f32; 2], (step, _): &(&Step, _)| {
            [first.min(step.clock[0]), last.max(step.clock[1])]
        };
        let start = central.middle() - length / 2;
        Some(Step { start, end: start + length, clock: members.iter().fold(central.clock, widened) })
    };
    cells.into_values().filter_map(merge).collect()
}
