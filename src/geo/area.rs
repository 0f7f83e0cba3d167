//! Rectangles of points.

use glam::DVec2;

/// The least point and the greatest.
pub(crate) type Area = (DVec2, DVec2);

/// With no points, its least is past its greatest.
pub(crate) fn area_around(points: impl IntoIterator<Item = DVec2>) -> Area {
    points.into_iter().fold((DVec2::MAX, DVec2::MIN), |(least, most), at| (least.min(at), most.max(at)))
}

pub(crate) fn corners_of((least, most): Area) -> [DVec2; 4] {
    [least, least.with_x(most.x), least.with_y(most.y), most]
}

pub(crate) fn widened((least, most): Area, by: DVec2) -> Area {
    (least - by, most + by)
}
