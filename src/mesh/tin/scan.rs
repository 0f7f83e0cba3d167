//! Measures a triangle's vertical error against a grid of samples, by scan conversion.

use glam::{DVec2, IVec2, Vec4};

use super::TinSamples;
use super::delaunay::{Vertex, orient2d};

/// An edge crosses a row at a fraction whose denominator is under 2^16. This tolerance therefore separates
/// rounding error from a real miss.
const EDGE_TOLERANCE: f64 = 1e-7;
/// The width of the bounding boxes that are tested a whole row at a time with SIMD.
const LANES: u16 = 8;

/// A rectangle of heights in row-major order, with NaN for no data.
#[derive(Clone, Copy)]
pub(in crate::mesh) struct HeightWindow<'a> {
    pub values: &'a [f32],
    /// The number of values from the start of one row to the start of the next.
    pub stride: usize,
    pub last: Vertex,
}

pub(super) struct GridSamples<'a> {
    pub heights: HeightWindow<'a>,
    /// The width in samples of a border that does not count toward the error.
    pub margin: u16,
    pub has_holes: bool,
}

impl TinSamples for GridSamples<'_> {
    #[inline]
    fn worst_sample(&self, corners: [Vertex; 3], stop_above_m: f32) -> (Vertex, f32) {
        self.heights.worst_sample(corners, self.margin, stop_above_m)
    }

    /// The boundaries of holes are edges of the triangulation, so a triangle is wholly inside a hole or
    /// wholly outside. The patch under its centroid tells which.
    #[inline]
    fn is_in_hole(&self, [a, b, c]: [Vertex; 3]) -> bool {
        let cell = ((a.as_uvec2() + b.as_uvec2() + c.as_uvec2()) / 3).as_u16vec2();
        self.has_holes
            && [(0, 0), (1, 0), (0, 1), (1, 1)]
                .iter()
                .any(|&step| self.heights.at(cell + Vertex::from(step)).is_nan())
    }
}

impl HeightWindow<'_> {
    #[inline]
    pub fn at(&self, sample: Vertex) -> f32 {
        self.values[self.index(sample)]
    }

    /// Returns each sample on the rectangle's border once.
    pub(super) fn border(self) -> impl Iterator<Item = (Vertex, f32)> + Clone {
        let last = self.last;
        let rows = (0..=last.x).flat_map(move |x| [Vertex::new(x, 0), last.with_x(x)]);
        let columns = (1..last.y).flat_map(move |y| [Vertex::new(0, y), last.with_y(y)]);
        rows.chain(columns).map(move |sample| (sample, self.at(sample)))
    }

    #[inline]
    fn index(&self, sample: Vertex) -> usize {
        usize::from(sample.y) * self.stride + usize::from(sample.x)
    }

    #[inline]
    fn worst_sample(
        &self,
        corners @ [a, b, c]: [Vertex; 3],
        margin: u16,
        stop_above_m: f32,
    ) -> (Vertex, f32) {
        // By Pick's theorem, a triangle of area 1/2 contains no sample but its corners.
        if orient2d(a, b, c) == 1 {
            return (a, 0.0);
        }
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        let (min, max) =
            (min.max(Vertex::splat(margin)), max.min(self.last.saturating_sub(Vertex::splat(margin))));
        let is_small = (a.max(b).max(c) - a.min(b).min(c)).cmplt(Vertex::new(LANES, 32)).all()
            && self.index(min.with_y(max.y)) + usize::from(LANES) <= self.values.len();
        let worst = if is_small {
            self.worst_in_box(corners, min, max)
        } else {
            self.worst_in_rows(corners, min, max, stop_above_m)
        };
        // A corner lies on its own triangle, so any error there is only rounding.
        if corners.contains(&worst.0) { (a, 0.0) } else { worst }
    }

    /// Tests every sample in a triangle's bounding box. Most triangles are so small that this is faster than
    /// branching.
    #[inline]
    fn worst_in_box(&self, [a, b, c]: [Vertex; 3], min: Vertex, max: Vertex) -> (Vertex, f32) {
        let (base_m, [to_b, to_c, first]) = (self.at(a), [b, c, min].map(|to| to.as_vec2() - a.as_vec2()));
        let area = to_b.perp_dot(to_c);
        let (rise_b, rise_c) = ((self.at(b) - base_m) / area, (self.at(c) - base_m) / area);
        let columns = [Vec4::new(0.0, 1.0, 2.0, 3.0), Vec4::new(4.0, 5.0, 6.0, 7.0)];
        let is_wanted =
            columns.map(|columns| columns.cmple(Vec4::splat(f32::from(max.x) - f32::from(min.x))));
        // The barycentric weights of b and c, times the area. They are small integers, so they are exact.
        let mut weight_b = columns.map(|x| (x + first.x) * to_c.y - first.y * to_c.x);
        let mut weight_c = columns.map(|x| first.y * to_b.x - (x + first.x) * to_b.y);
        let (mut worst_m, mut offsets) = (Vec4::ZERO, Vec4::ZERO);
        for (row, y) in (0u8..).zip(min.y..=max.y) {
            let heights_m = &self.values[self.index(min.with_y(y))..][..LANES.into()];
            for half in 0..2 {
                let is_inside = weight_b[half]
                    .min(weight_c[half])
                    .min(area - weight_b[half] - weight_c[half])
                    .cmpge(Vec4::ZERO);
                let errors_m = (Vec4::from_slice(&heights_m[4 * half..])
                    - base_m
                    - (weight_b[half] * rise_b + weight_c[half] * rise_c))
                    .abs();
                let is_worse = is_inside & is_wanted[half] & errors_m.cmpgt(worst_m);
                worst_m = Vec4::select(is_worse, errors_m, worst_m);
                offsets = Vec4::select(is_worse, columns[half] + f32::from(row) * f32::from(LANES), offsets);
                (weight_b[half], weight_c[half]) = (weight_b[half] - to_c.x, weight_c[half] + to_b.x);
            }
        }
        let error_m = worst_m.max_element();
        let box_offset =
            Vec4::select(worst_m.cmpeq(Vec4::splat(error_m)), offsets, Vec4::ZERO).max_element() as u16;
        (min + Vertex::new(box_offset % LANES, box_offset / LANES), error_m)
    }

    /// Tests a triangle's samples one scanline at a time.
    #[inline]
    fn worst_in_rows(
        &self,
        [a, b, c]: [Vertex; 3],
        min: Vertex,
        max: Vertex,
        stop_above_m: f32,
    ) -> (Vertex, f32) {
        let (base_m, origin, mut worst) = (self.at(a), a.as_dvec2(), (a, 0.0));
        let [rise_b, rise_c] = [b, c].map(|corner| f64::from(self.at(corner)) - f64::from(base_m));
        let gradient = ((b.as_dvec2() - origin) * rise_c - (c.as_dvec2() - origin) * rise_b).perp()
            / orient2d(a, b, c) as f64;

        let ordered = |a: Vertex, b: Vertex| if a.y <= b.y { (a, b) } else { (b, a) };
        let (upper, lower) = ordered(a, b);
        let (lower, bottom) = ordered(lower, c);
        let (top, middle) = ordered(upper, lower);
        let line = |from: Vertex, to: Vertex| {
            let delta = to.as_dvec2() - from.as_dvec2();
            (from.as_dvec2(), delta.x / delta.y.max(1.0))
        };
        let (long, first, second) = (line(top, bottom), line(top, middle), line(middle, bottom));
        let (min, max) = (min.as_ivec2(), max.as_ivec2());
        for y in min.y..=max.y {
            let x_on = |(from, slope): (DVec2, f64)| from.x + (f64::from(y) - from.y) * slope;
            let (one, other) = (x_on(long), x_on(if y < i32::from(middle.y) { first } else { second }));
            let (left, right) = if one < other { (one, other) } else { (other, one) };
            let (left, right) = (
                ((left + (1.0 - EDGE_TOLERANCE)) as i32).max(min.x),
                ((right + EDGE_TOLERANCE) as i32).min(max.x),
            );
            if left > right {
                continue;
            }
            let row = &self.values[y as usize * self.stride..][left as usize..=right as usize];
            let first_m = gradient.dot(IVec2::new(left, y).as_dvec2() - origin) as f32;
            if let Some((offset, error_m)) = worst_in_row(row, base_m, first_m, gradient.x as f32, worst.1) {
                worst = (Vertex::new(left as u16 + offset as u16, y as u16), error_m);
                if error_m > stop_above_m {
                    break;
                }
            }
        }
        worst
    }
}

/// Returns the offset and error of the sample farthest from a line, if that error exceeds `threshold_m`. The
/// line starts `first_m` above `base_m`, and rises by `step_m` for each sample.
#[inline]
fn worst_in_row(
    row: &[f32],
    base_m: f32,
    first_m: f32,
    step_m: f32,
    mut threshold_m: f32,
) -> Option<(usize, f32)> {
    let (mut worst, mut steps) = (None, Vec4::new(0.0, 1.0, 2.0, 3.0));
    let (fours, rest) = row.as_chunks();
    for (n, &four) in fours.iter().enumerate() {
        let errors_m = (Vec4::from_array(four) - base_m - (first_m + steps * step_m)).abs();
        if errors_m.cmpgt(Vec4::splat(threshold_m)).any() {
            (worst, threshold_m) = (Some(4 * n + errors_m.max_position()), errors_m.max_element());
        }
        steps += 4.0;
    }
    for (n, height_m) in (4 * fours.len()..).zip(rest) {
        let error_m = (height_m - base_m - (first_m + n as i32 as f32 * step_m)).abs();
        if error_m > threshold_m {
            (worst, threshold_m) = (Some(n), error_m);
        }
    }
    worst.map(|offset| (offset, threshold_m))
}
