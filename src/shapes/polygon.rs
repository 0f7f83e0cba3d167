//! A polygon with holes, and what is inside it.

use std::ops::Range;

use glam::{DAffine2, DVec2};

use crate::geo::{Area, area_around, corners_of};
use crate::source::Rect;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Polygon {
    /// The outer ring, and then holes. None repeats a vertex next to itself.
    pub rings: Vec<Vec<DVec2>>,
}

/// Where an edge crosses row `y`, which it spans.
fn crossing([from, to]: [DVec2; 2], y: f64) -> f64 {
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

    /// Positive if it turns from +X toward +Y.
    pub fn signed_area(ring: &[DVec2]) -> f64 {
        ring.array_windows().map(|&[from, to]| (from - ring[0]).perp_dot(to - ring[0]) / 2.0).sum()
    }

    /// With each ring turned so that the inside is to its left, where +Y is to the left of +X.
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

    pub fn size(&self) -> f64 {
        let mut sizes = self.rings.iter().map(|ring| Self::signed_area(ring).abs());
        sizes.next().unwrap_or_default() - sizes.sum::<f64>()
    }

    pub fn edges(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.rings
            .iter()
            .flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)))
            .map(|(&from, &to)| [from, to])
    }

    /// It is false only if they share no point.
    pub fn may_touch(&self, (least, most): Area) -> bool {
        let passes = |[from, to]: [DVec2; 2]| {
            let sides = corners_of((least, most)).map(|corner| (to - from).perp_dot(corner - from) > 0.0);
            (from.min(to).cmple(most) & from.max(to).cmpge(least)).all()
                && sides.contains(&true)
                && sides.contains(&false)
        };
        self.edges().any(passes) || self.holds(least)
    }

    pub fn holds(&self, point: DVec2) -> bool {
        Self::edges_hold(self.edges(), point)
    }

    /// `edges` need only be those that span the point's row.
    pub fn edges_hold(edges: impl Iterator<Item = [DVec2; 2]>, point: DVec2) -> bool {
        let spanning = edges.filter(|[from, to]| (from.y <= point.y) != (to.y <= point.y));
        spanning.filter(|&edge| crossing(edge, point.y) <= point.x).count() % 2 == 1
    }

    /// Gives `take` each run of the samples that are inside, by their indices. One on an edge belongs to
    /// one side only, so neighbours do not overlap.
    pub fn fill(&self, samples: Rect, mut take: impl FnMut(Range<usize>)) {
        let next = |point: DVec2| point.ceil().as_i64vec2().clamp(samples.first, samples.end);
        let mut crossings = Vec::new();
        for edge @ [from, to] in self.edges() {
            for y in next(from.min(to)).y..next(from.max(to)).y {
                crossings.push((y, next(DVec2::splat(crossing(edge, y as f64))).x));
            }
        }
        crossings.sort_unstable();
        for &[(y, left), (_, right)] in crossings.as_chunks().0 {
            let first = samples.index((left, y).into());
            take(first..first + (right - left) as usize);
        }
    }
}
