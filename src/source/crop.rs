//! Brings the bounds of a crop into the CRS of the source that it cuts.

use std::path::Path;

use glam::DVec2;

use super::{Import, Window};
use crate::Error;
use crate::geo::{Area, Crs, area_around, overlaps};

/// Web Mercator, and the other cylindrical projections, end before the poles.
const MAX_PROJECTED_DEG: DVec2 = DVec2::new(180.0, 89.0);

/// Returns the crop in the X and Y of `crs`, if there is one, and whether it was taken as degrees to get
/// there. `extents` are those of the source's files.
pub(super) fn crop_in(
    import: &Import,
    crs: Option<&Crs>,
    mut extents: impl Iterator<Item = Area>,
) -> Option<(Area, bool)> {
    let [west, south, east, north] = import.crop?;
    let typed = (DVec2::new(west, south), DVec2::new(east, north));
    let could_be_degrees = typed.0.abs().max(typed.1.abs()).cmple(DVec2::new(360.0, 90.0)).all();
    let is_in_degrees =
        import.crop_is_wgs84 || (could_be_degrees && !extents.any(|extent| overlaps(extent, typed)));
    let Some(crs) = crs.filter(|crs| is_in_degrees && !crs.is_geographic()) else {
        return Some((typed, false));
    };
    let turn = DVec2::X * 360.0 * (typed.0.x.midpoint(typed.1.x) / 360.0).round();
    let [min, max] =
        [typed.0, typed.1].map(|corner| (corner - turn).clamp(-MAX_PROJECTED_DEG, MAX_PROJECTED_DEG));
    let places =
        Window { columns: 0..9, rows: 0..9 }.samples().map(|n| min + (max - min) * n.as_dvec2() / 8.0);
    Some((area_around(places.filter_map(|place| crs.project_wgs84(place, 0.0))), true))
}

/// The error for a crop that holds no sample of a source with this `extent`.
pub(super) fn miss_error(path: &Path, extent: Area, import: &Import) -> Error {
    if import.crop_is_wgs84 {
        return Error::read(path, "it has no data near the terrain or the view");
    }
    let [[west, south], [east, north]] =
        [extent.0, extent.1].map(|corner| ((corner * 1e5).round() / 1e5).to_array());
    Error::read(
        path,
        format!("--crop holds fewer than 2 x 2 of its samples, which span {west},{south},{east},{north}"),
    )
}
