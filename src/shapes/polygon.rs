//! Polygons with holes: area, orientation, point tests and scanline filling.

use std::ops::Range;

use glam::{DAffine2, DVec2};

use crate::geo::{Area, area_around, corners_of};
use crate::source::Rect;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Polygon {
    /// The outer ring, and then the holes. No ring has the same vertex twice in a row, or repeats its first
    /// at its end.
    pub rings: Vec<Vec<DVec2>>,
}

/// The X at which an edge crosses row `y`. The edge must span that row.
fn crossing_x([from, to]: [DVec2; 2], y: f64) -> f64 {
    from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y)
}

impl Polygon {
    pub fn new(mut rings: Vec<Vec<DVec2>>) -> Self {
        for ring in &mut rings {
            ring.dedup();
            ring.truncate(ring.len() - usize::from(ring.len() > 1 && ring.first() == ring.last()));
        }
        Self { rings }
    }

    /// The area of a ring, which is positive if the ring turns from +X toward +Y.
    pub fn signed_area(ring: &[DVec2]) -> f64 {
        ring.array_windows().map(|&[from, to]| (from - ring[0]).perp_dot(to - ring[0]) / 2.0).sum()
    }

    /// Winds each ring so that the interior is on its left, taking +Y to be to the left of +X.
    pub fn oriented(mut self) -> Self {
        for (index, ring) in self.rings.iter_mut().enumerate() {
            if (Self::signed_area(ring) > 0.0) != (index == 0) {
                ring.reverse();
            }
        }
        self
    }

    pub fn transformed(&self, transform: DAffine2) -> Self {
        let moved = |ring: &Vec<DVec2>| ring.iter().map(|&point| transform.transform_point2(point)).collect();
        Self { rings: self.rings.iter().map(moved).collect() }
    }

    pub fn bounds(&self) -> Area {
        area_around(self.rings.iter().flatten().copied())
    }

    /// The area, less that of the holes.
    pub fn area(&self) -> f64 {
        let mut sizes = self.rings.iter().map(|ring| Self::signed_area(ring).abs());
        sizes.next().unwrap_or_default() - sizes.sum::<f64>()
    }

    pub fn edges(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.rings
            .iter()
            .flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)))
            .map(|(&from, &to)| [from, to])
    }

    /// A conservative overlap test: returns false only if the polygon and the area share no point.
    pub fn may_touch(&self, (min_corner, max_corner): Area) -> bool {
        let crosses_area = |[from, to]: [DVec2; 2]| {
            let sides =
                corners_of((min_corner, max_corner)).map(|corner| (to - from).perp_dot(corner - from) > 0.0);
            (from.min(to).cmple(max_corner) & from.max(to).cmpge(min_corner)).all()
                && sides.contains(&true)
                && sides.contains(&false)
        };
        self.edges().any(crosses_area) || self.contains(min_corner)
    }

    pub fn contains(&self, point: DVec2) -> bool {
        Self::edges_contain(self.edges(), point)
    }

    /// The even-odd test. `edges` need only include the edges that span the point's row.
    pub fn edges_contain(edges: impl Iterator<Item = [DVec2; 2]>, point: DVec2) -> bool {
        let spanning = edges.filter(|[from, to]| (from.y <= point.y) != (to.y <= point.y));
        spanning.filter(|&edge| crossing_x(edge, point.y) <= point.x).count() % 2 == 1
    }

    /// Scanline fill: calls `visit` with each run of samples inside the polygon, as a range of indices into
    /// `samples`. A sample on an edge belongs to one side only, so neighbouring polygons do not overlap.
    pub fn fill(&self, samples: Rect, mut visit: impl FnMut(Range<usize>)) {
        let next = |point: DVec2| point.ceil().as_i64vec2().clamp(samples.first, samples.end);
        let mut crossings = Vec::new();
        for edge @ [from, to] in self.edges() {
            for y in next(from.min(to)).y..next(from.max(to)).y {
                crossings.push((y, next(DVec2::splat(crossing_x(edge, y as f64))).x));
            }
        }
        crossings.sort_unstable();
        for &[(y, left), (_, right)] in crossings.as_chunks().0 {
            let first = samples.index((left, y).into());
            visit(first..first + (right - left) as usize);
        }
    }
}
