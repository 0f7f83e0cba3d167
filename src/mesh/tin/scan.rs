//! How far a triangle is from the samples under it.

use glam::{DVec2, IVec2, Vec4};

use super::delaunay::{Vertex, turn};

/// An edge meets a row at a fraction with a denominator under 2^16, so this tells rounding from a miss.
const SLACK: f64 = 1e-7;

/// Samples in reading order, with NaN for no data.
#[derive(Clone, Copy)]
pub(in crate::mesh) struct Heights<'a> {
    pub values: &'a [f32],
    /// From one row's start to the next's.
    pub stride: usize,
    pub last: Vertex,
}

impl Heights<'_> {
    #[inline]
    pub fn at(&self, sample: Vertex) -> f32 {
        self.values[usize::from(sample.y) * self.stride + usize::from(sample.x)]
    }

    /// The sample that is farthest from the triangle, and how far, leaving out `margin` samples along the
    /// border. It stops at the first row that is off by over `enough_m`.
    #[inline]
    pub(super) fn worst(
        &self,
        corners @ [a, b, c]: [Vertex; 3],
        margin: i32,
        enough_m: f32,
    ) -> (Vertex, f32) {
        let (area, mut worst) = (turn(a, b, c), (a, 0.0));
        // By Pick's theorem, such a triangle has no sample but its corners.
        if area == 1 {
            return worst;
        }
        let (base_m, origin) = (self.at(a), a.as_dvec2());
        let [rise_b, rise_c] = [b, c].map(|corner| f64::from(self.at(corner)) - f64::from(base_m));
        let gradient =
            ((b.as_dvec2() - origin) * rise_c - (c.as_dvec2() - origin) * rise_b).perp() / area as f64;

        let ordered = |a: Vertex, b: Vertex| if a.y <= b.y { (a, b) } else { (b, a) };
        let (upper, lower) = ordered(a, b);
        let (lower, bottom) = ordered(lower, c);
        let (top, middle) = ordered(upper, lower);
        let line = |from: Vertex, to: Vertex| {
            let way = to.as_dvec2() - from.as_dvec2();
            (from.as_dvec2(), way.x / way.y.max(1.0))
        };
        let (long, first, second) = (line(top, bottom), line(top, middle), line(middle, bottom));
        let most = self.last.as_ivec2() - margin;
        for y in i32::from(top.y).max(margin)..=i32::from(bottom.y).min(most.y) {
            let x_on = |(from, slope): (DVec2, f64)| from.x + (f64::from(y) - from.y) * slope;
            let (one, other) = (x_on(long), x_on(if y < i32::from(middle.y) { first } else { second }));
            let (left, right) = if one < other { (one, other) } else { (other, one) };
            let (left, right) =
                (((left + (1.0 - SLACK)) as i32).max(margin), ((right + SLACK) as i32).min(most.x));
            if left > right {
                continue;
            }
            let row = &self.values[y as usize * self.stride..][left as usize..=right as usize];
            let first_m = gradient.dot(IVec2::new(left, y).as_dvec2() - origin) as f32;
            if let Some((offset, error_m)) = worst_in_row(row, base_m, first_m, gradient.x as f32, worst.1) {
                worst = (Vertex::new(left as u16 + offset as u16, y as u16), error_m);
                if error_m > enough_m {
                    break;
                }
            }
        }
        // Only rounding can put a corner off its own triangle.
        if corners.contains(&worst.0) { (a, 0.0) } else { worst }
    }
}

/// Against the line that starts `first_m` over `base_m`, if any is off by more than `least_m`.
#[inline]
fn worst_in_row(
    row: &[f32],
    base_m: f32,
    first_m: f32,
    step_m: f32,
    mut least_m: f32,
) -> Option<(usize, f32)> {
    let (mut worst, mut steps) = (None, Vec4::new(0.0, 1.0, 2.0, 3.0));
    let (fours, rest) = row.as_chunks();
    for (n, &four) in fours.iter().enumerate() {
        let errors_m = (Vec4::from_array(four) - base_m - (first_m + steps * step_m)).abs();
        if errors_m.cmpgt(Vec4::splat(least_m)).any() {
            (worst, least_m) = (Some(4 * n + errors_m.max_position()), errors_m.max_element());
        }
        steps += 4.0;
    }
    for (n, height_m) in (4 * fours.len()..).zip(rest) {
        let error_m = (height_m - base_m - (first_m + n as i32 as f32 * step_m)).abs();
        if error_m > least_m {
            (worst, least_m) = (Some(n), error_m);
        }
    }
    worst.map(|offset| (offset, least_m))
}
