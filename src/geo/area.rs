//! Axis-aligned bounding rectangles and boxes.

use glam::{DVec2, DVec3};

/// An axis-aligned rectangle, as its minimum and maximum corners.
pub(crate) type Area = (DVec2, DVec2);

/// Returns the bounding rectangle of `points`. If there are none, its minimum is greater than its maximum.
pub(crate) fn area_around(points: impl IntoIterator<Item = DVec2>) -> Area {
    points.into_iter().fold((DVec2::MAX, DVec2::MIN), |(min, max), at| (min.min(at), max.max(at)))
}

/// As [`area_around`], in three dimensions.
pub(crate) fn box_around(points: impl IntoIterator<Item = DVec3>) -> (DVec3, DVec3) {
    points.into_iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), at| (min.min(at), max.max(at)))
}

pub(crate) fn corners_of((min, max): Area) -> [DVec2; 4] {
    [min, min.with_x(max.x), min.with_y(max.y), max]
}

pub(crate) fn widened((min, max): Area, by: DVec2) -> Area {
    (min - by, max + by)
}

/// Whether two rectangles share a point.
pub(crate) fn overlaps(a: Area, b: Area) -> bool {
    (a.0.cmple(b.1) & a.1.cmpge(b.0)).all()
}

/// Returns the part of a line segment that is within a rectangle. An end that is within it stays exact.
pub(crate) fn clip_segment([from, to]: [DVec2; 2], (min, max): Area) -> Option<[DVec2; 2]> {
    if !overlaps((from.min(to), from.max(to)), (min, max)) {
        return None;
    }
    let (a, b, is_parallel) = ((min - from) / (to - from), (max - from) / (to - from), from.cmpeq(to));
    let entry = DVec2::select(is_parallel, DVec2::ZERO, a.min(b)).max_element().max(0.0);
    let exit = DVec2::select(is_parallel, DVec2::ONE, a.max(b)).min_element().min(1.0);
    (entry <= exit).then(|| [entry, exit].map(|share| from.lerp(to, share).clamp(min, max)))
}
