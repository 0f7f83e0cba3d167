//! The vertices along a tile's border. They come from the border's own samples, so both tiles that share it find the same.

use glam::IVec2;
use rustc_hash::FxHashSet;

use super::delaunay::Vertex;
use super::scan::Heights;

/// Adds to `pins` until the border is within `limit_m`, and returns its error.
pub(in crate::mesh) fn pin_seams(heights: Heights<'_>, limit_m: f32, pins: &mut Vec<Vertex>) -> f32 {
    let (given, last, mut error_m) = (pins.iter().copied().collect::<FxHashSet<_>>(), heights.last, 0f64);
    let sides = [
        (Vertex::ZERO, IVec2::X),
        (last.with_x(0), IVec2::X),
        (Vertex::ZERO, IVec2::Y),
        (last.with_y(0), IVec2::Y),
    ];
    for (first, way) in sides {
        let length = last.as_ivec2().dot(way);
        let sample = |n: i32| (first.as_ivec2() + way * n).as_u16vec2();
        let height_m = |n: i32| f64::from(heights.at(sample(n)));
        let ends: Vec<_> =
            (0..=length).filter(|&n| n == 0 || n == length || given.contains(&sample(n))).collect();
        // A stretch with no data anywhere in it is all in a hole, since rims are pinned.
        let is_whole = |&(from, to): &(i32, i32)| (from..=to).all(|n| !height_m(n).is_nan());
        let mut stretches: Vec<_> = ends.windows(2).map(|pair| (pair[0], pair[1])).filter(is_whole).collect();
        while let Some((from, to)) = stretches.pop() {
            let slope = (height_m(to) - height_m(from)) / f64::from(to - from);
            let errors = (from + 1..to)
                .map(|n| ((height_m(n) - height_m(from) - slope * f64::from(n - from)).abs(), n));
            match errors.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((worst_m, n))
                    if worst_m > f64::from(limit_m.max(height_m(n).abs() as f32 * f32::EPSILON)) =>
                {
                    pins.push(sample(n));
                    stretches.extend([(from, n), (n, to)]);
                }
                worst => error_m = error_m.max(worst.map_or(0.0, |(worst_m, _)| worst_m)),
            }
        }
    }
    error_m as f32
}
