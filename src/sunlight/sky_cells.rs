//! Merges the steps of a long period whose suns are close together, so that each group needs one shadow.

use std::collections::BTreeMap;

use glam::DVec3;
use jiff::SignedDuration;

use super::schedule::Step;
use crate::geo::angles_deg;

/// The steps of a period that has no more than this many are not merged.
pub(super) const MAX_EXACT_STEPS: usize = 600;
/// A sky cell's size in azimuth and elevation.
const SKY_CELL_DEG: [f64; 2] = [2.0, 1.0];

/// Merges the steps of one `kind` whose suns fall in the same sky cell, and returns each merged step with the
/// indices of its members. It is as long as they are together, and is centred on the time of the member whose
/// sun is most central. `suns` holds each step's direction to the sun, as east, north and up.
pub(super) fn sky_cells<K: Ord>(
    steps: &[Step],
    suns: &[DVec3],
    kind: impl Fn(usize) -> K,
) -> Vec<(Step, Vec<usize>)> {
    let mut cells = BTreeMap::<_, Vec<_>>::new();
    for (n, &to_sun) in suns.iter().enumerate() {
        let angles = angles_deg(to_sun);
        let cell = [0, 1].map(|axis| (angles[axis] / SKY_CELL_DEG[axis]).floor() as i32);
        cells.entry((cell, kind(n))).or_default().push(n);
    }
    let merge = |members: Vec<usize>| {
        let mean: DVec3 = members.iter().map(|&n| suns[n] * steps[n].hours()).sum();
        let central =
            steps[*members.iter().max_by(|&&a, &&b| suns[a].dot(mean).total_cmp(&suns[b].dot(mean)))?];
        let length: SignedDuration =
            members.iter().map(|&n| steps[n].end.duration_since(steps[n].start)).sum();
        let widened =
            |[first, last]: [f32; 2], &n: &usize| [first.min(steps[n].clock[0]), last.max(steps[n].clock[1])];
        let (start, clock) = (central.middle() - length / 2, members.iter().fold(central.clock, widened));
        Some((Step { start, end: start + length, clock }, members))
    };
    cells.into_values().filter_map(merge).collect()
}
