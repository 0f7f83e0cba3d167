//! Sunlight among trees. A crown is opaque from its underside to its top, and light passes under it. No single horizon
//! can say that, so what would use one traces rays instead.

use std::collections::BTreeMap;

use glam::DVec3;
use jiff::SignedDuration;

use super::schedule::Step;
use crate::geo::angles_deg;
use crate::gpu::uniforms::Bearing;

/// Each direction's sky is traced in this many bands of elevation, which weigh the same for a level receiver.
pub(super) const SKY_BANDS: usize = 6;
/// A period of up to this many steps has a ray for each.
pub(super) const MOST_EXACT_STEPS: usize = 600;
/// The steps of a longer one share a ray if their suns are in one cell of this many degrees across and up.
const SKY_CELL_DEG: [f64; 2] = [2.0, 1.0];

/// The share of a level receiver's sky that is under a horizon.
fn share_under(slope: f32) -> f32 {
    1.0 - 1.0 / (1.0 + slope.max(0.0).powi(2))
}

fn slope_over(share: f32) -> f32 {
    (share / (1.0 - share).max(1e-12)).sqrt()
}

/// A crown whose underside is within the band hides either all that is under its top or nothing. The threshold between
/// those differs from one azimuth to the next, so that it comes out right in the mean.
pub(super) fn sky_band(whole: Bearing, azimuth_deg: f64, band: usize) -> Bearing {
    let threshold = (0.5 + azimuth_deg * std::f64::consts::GOLDEN_RATIO / 5.0).fract() as f32;
    let [least_slope, open_under, most_slope] =
        [0.0, threshold, 1.0].map(|within| slope_over((band as f32 + within) / SKY_BANDS as f32));
    Bearing { least_slope, most_slope, open_under, ..whole }
}

/// The share of the sky that a horizon `traced` in one band hides, beyond what the `bare` one does.
pub(super) fn hidden_in(band: &Bearing, bare: f32, traced: f32) -> f32 {
    (share_under(traced.min(band.most_slope)) - share_under(bare.max(band.least_slope))).max(0.0)
}

/// The horizon that hides a further share of the sky.
pub(super) fn raised(slope: f32, hidden: f32) -> f32 {
    if hidden > 0.0 { slope_over(share_under(slope) + hidden) } else { slope }
}

/// One step for each cell of the sky, as long as all of that cell's and at the time of the most central of them. `suns`
/// are the steps' own, in east, north and up.
pub(super) fn merged(steps: &[Step], suns: impl Iterator<Item = DVec3>) -> Vec<Step> {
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
