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
