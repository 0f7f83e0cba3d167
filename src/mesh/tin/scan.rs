//! How far a triangle is from the samples under it.

use glam::{DVec2, IVec2, Vec4};

use super::TinSamples;
use super::delaunay::{Vertex, turn};

/// An edge meets a row at a fraction with a denominator under 2^16, so this tells rounding from a miss.
const SLACK: f64 = 1e-7;
/// The width of a box that is tested all at once.
const LANES: u16 = 8;

/// Samples in reading order, with NaN for no data.
#[derive(Clone, Copy)]
pub(in crate::mesh) struct Heights<'a> {
    pub values: &'a [f32],
    /// From one row's start to the next's.
    pub stride: usize,
    pub last: Vertex,
}

pub(super) struct GridSamples<'a> {
    pub heights: Heights<'a>,
    /// So many along the border are left out.
    pub margin: u16,
    pub has_holes: bool,
}

impl TinSamples for GridSamples<'_> {
    #[inline]
    fn worst(&self, corners: [Vertex; 3], enough_m: f32) -> (Vertex, f32) {
        self.heights.worst(corners, self.margin, enough_m)
    }

    /// The rims are edges, so a triangle is all in a hole or all out of one, and the patch under its middle tells which.
    #[inline]
    fn is_in_hole(&self, [a, b, c]: [Vertex; 3]) -> bool {
        let cell = ((a.as_uvec2() + b.as_uvec2() + c.as_uvec2()) / 3).as_u16vec2();
        self.has_holes
            && [(0, 0), (1, 0), (0, 1), (1, 1)]
                .iter()
                .any(|&step| self.heights.at(cell + Vertex::from(step)).is_nan())
    }
}

impl Heights<'_> {
    #[inline]
    pub fn at(&self, sample: Vertex) -> f32 {
        self.values[self.index(sample)]
    }

    /// Each sample on it, once.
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
    fn worst(&self, corners @ [a, b, c]: [Vertex; 3], margin: u16, enough_m: f32) -> (Vertex, f32) {
        // By Pick's theorem, such a triangle has no sample but its corners.
        if turn(a, b, c) == 1 {
            return (a, 0.0);
        }
        let (least, most) = (a.min(b).min(c), a.max(b).max(c));
        let (least, most) =
            (least.max(Vertex::splat(margin)), most.min(self.last.saturating_sub(Vertex::splat(margin))));
        let is_small = (a.max(b).max(c) - a.min(b).min(c)).cmplt(Vertex::new(LANES, 32)).all()
            && self.index(least.with_y(most.y)) + usize::from(LANES) <= self.values.len();
        let worst = if is_small {
            self.worst_in_box(corners, least, most)
        } else {
            self.worst_in_rows(corners, least, most, enough_m)
        };
        // Only rounding can put a corner off its own triangle.
        if corners.contains(&worst.0) { (a, 0.0) } else { worst }
    }

    /// Most triangles have a few samples, and then to test all of their box takes less than to branch.
    #[inline]
    fn worst_in_box(&self, [a, b, c]: [Vertex; 3], least: Vertex, most: Vertex) -> (Vertex, f32) {
        let (base_m, [to_b, to_c, first]) = (self.at(a), [b, c, least].map(|to| to.as_vec2() - a.as_vec2()));
        let area = to_b.perp_dot(to_c);
        let (rise_b, rise_c) = ((self.at(b) - base_m) / area, (self.at(c) - base_m) / area);
        let columns = [Vec4::new(0.0, 1.0, 2.0, 3.0), Vec4::new(4.0, 5.0, 6.0, 7.0)];
        let is_wanted =
            columns.map(|columns| columns.cmple(Vec4::splat(f32::from(most.x) - f32::from(least.x))));
        // The weights of b and c, times the area. They are small whole numbers, and so exact.
        let mut of_b = columns.map(|x| (x + first.x) * to_c.y - first.y * to_c.x);
        let mut of_c = columns.map(|x| first.y * to_b.x - (x + first.x) * to_b.y);
        let (mut worst_m, mut places) = (Vec4::ZERO, Vec4::ZERO);
        for (row, y) in (0u8..).zip(least.y..=most.y) {
            let heights_m = &self.values[self.index(least.with_y(y))..][..LANES.into()];
            for half in 0..2 {
                let is_inside =
                    of_b[half].min(of_c[half]).min(area - of_b[half] - of_c[half]).cmpge(Vec4::ZERO);
                let errors_m = (Vec4::from_slice(&heights_m[4 * half..])
                    - base_m
                    - (of_b[half] * rise_b + of_c[half] * rise_c))
                    .abs();
                let is_worse = is_inside & is_wanted[half] & errors_m.cmpgt(worst_m);
                worst_m = Vec4::select(is_worse, errors_m, worst_m);
                places = Vec4::select(is_worse, columns[half] + f32::from(row) * f32::from(LANES), places);
                (of_b[half], of_c[half]) = (of_b[half] - to_c.x, of_c[half] + to_b.x);
            }
        }
        let error_m = worst_m.max_element();
        let place =
            Vec4::select(worst_m.cmpeq(Vec4::splat(error_m)), places, Vec4::ZERO).max_element() as u16;
        (least + Vertex::new(place % LANES, place / LANES), error_m)
    }

    #[inline]
    fn worst_in_rows(
        &self,
        [a, b, c]: [Vertex; 3],
        least: Vertex,
        most: Vertex,
        enough_m: f32,
    ) -> (Vertex, f32) {
        let (base_m, origin, mut worst) = (self.at(a), a.as_dvec2(), (a, 0.0));
        let [rise_b, rise_c] = [b, c].map(|corner| f64::from(self.at(corner)) - f64::from(base_m));
        let gradient = ((b.as_dvec2() - origin) * rise_c - (c.as_dvec2() - origin) * rise_b).perp()
            / turn(a, b, c) as f64;

        let ordered = |a: Vertex, b: Vertex| if a.y <= b.y { (a, b) } else { (b, a) };
        let (upper, lower) = ordered(a, b);
        let (lower, bottom) = ordered(lower, c);
        let (top, middle) = ordered(upper, lower);
        let line = |from: Vertex, to: Vertex| {
            let way = to.as_dvec2() - from.as_dvec2();
            (from.as_dvec2(), way.x / way.y.max(1.0))
        };
        let (long, first, second) = (line(top, bottom), line(top, middle), line(middle, bottom));
        let (least, most) = (least.as_ivec2(), most.as_ivec2());
        for y in least.y..=most.y {
            let x_on = |(from, slope): (DVec2, f64)| from.x + (f64::from(y) - from.y) * slope;
            let (one, other) = (x_on(long), x_on(if y < i32::from(middle.y) { first } else { second }));
            let (left, right) = if one < other { (one, other) } else { (other, one) };
            let (left, right) =
                (((left + (1.0 - SLACK)) as i32).max(least.x), ((right + SLACK) as i32).min(most.x));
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
        worst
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
