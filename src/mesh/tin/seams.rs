//! Chooses the vertices along a tile's border, by Douglas-Peucker simplification of the heights there. The
//! choice depends only on the border's samples, so two tiles that share a border get the same vertices.

use rustc_hash::FxHashSet;

use super::delaunay::Vertex;

/// Adds to `pins` until the border of the rectangle from 0,0 to `last` is within `limit_m`, and returns the
/// border's error. `samples` may be in any order, and those that are not on the border are ignored.
pub(in crate::mesh) fn pin_seams(
    samples: impl Iterator<Item = (Vertex, f32)> + Clone,
    last: Vertex,
    limit_m: f32,
    pins: &mut Vec<Vertex>,
) -> f32 {
    let (given, mut error_m) = (pins.iter().copied().collect::<FxHashSet<_>>(), 0f64);
    for (along, across, at) in [(0, 1, 0), (0, 1, last.y), (1, 0, 0), (1, 0, last.x)] {
        let mut side: Vec<_> = samples.clone().filter(|(sample, _)| sample[across] == at).collect();
        side.sort_unstable_by_key(|(sample, _)| sample[along]);
        let point = |n: usize| (f64::from(side[n].0[along]), f64::from(side[n].1));
        let ends: Vec<_> = (0..side.len())
            .filter(|&n| n == 0 || n + 1 == side.len() || given.contains(&side[n].0))
            .collect();
        // The boundaries of holes are pinned, so a stretch with any missing sample lies wholly in a hole.
        let has_data = |&(from, to): &(usize, usize)| (from..=to).all(|n| !side[n].1.is_nan());
        let mut stretches: Vec<_> = ends.windows(2).map(|pair| (pair[0], pair[1])).filter(has_data).collect();
        while let Some((from, to)) = stretches.pop() {
            let ((start, start_m), (end, end_m)) = (point(from), point(to));
            let deviation_m = |(place, height_m): (f64, f64)| {
                (height_m - start_m - (end_m - start_m) * (place - start) / (end - start)).abs()
            };
            match (from + 1..to).map(|n| (deviation_m(point(n)), n)).max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((worst_m, n)) if worst_m > f64::from(limit_m.max(side[n].1.abs() * f32::EPSILON)) => {
                    pins.push(side[n].0);
                    stretches.extend([(from, n), (n, to)]);
                }
                worst => error_m = error_m.max(worst.map_or(0.0, |(worst_m, _)| worst_m)),
            }
        }
    }
    error_m as f32
}
