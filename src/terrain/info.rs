//! The public description of a terrain's size, heights and location.

use glam::DVec2;

use crate::geo::{North, cell_size_m};
use crate::pyramid::Pyramid;

/// A description of a terrain.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// Whether the terrain is endless. If so, `columns`, `rows` and `levels` are 0, and `lowest_m` and
    /// `highest_m` are only bounds.
    pub is_endless: bool,
    /// The number of samples along a row.
    pub columns: u32,
    /// The number of samples along a column.
    pub rows: u32,
    /// The height of the lowest sample.
    pub lowest_m: f64,
    /// The height of the highest sample.
    pub highest_m: f64,
    /// Whether any sample has no data.
    pub has_holes: bool,
    /// The CRS's EPSG code, as in `EPSG:32632`, or else its name or definition.
    pub crs: Option<String>,
    /// The ground size of the central cell, along a row and along a column.
    pub cell_size_m: [f64; 2],
    /// The bounding box of the samples: the minimum X and Y, and then the maximum X and Y.
    pub bounds: [f64; 4],
    /// The centre's longitude and latitude in WGS 84.
    pub centre_deg: Option<[f64; 2]>,
    /// The grid convergence at the centre: the angle clockwise from true north to +Y.
    pub grid_north_deg: f64,
    /// The number of levels in the pyramid.
    pub levels: u32,
}

impl Info {
    pub(super) fn of(pyramid: &Pyramid) -> Self {
        let grid = pyramid.grid();
        let [basis, from_grid_north] =
            [North::True, North::Grid].map(|north| grid.basis(grid.centre(), north));
        let plus_y = basis.inverse() * from_grid_north * DVec2::Y;
        Self {
            is_endless: grid.is_endless(),
            columns: grid.samples().x,
            rows: grid.samples().y,
            lowest_m: pyramid.bounds().low_m.into(),
            highest_m: pyramid.bounds().high_m.into(),
            has_holes: pyramid.has_holes(),
            crs: grid.crs().map(|crs| crs.definition.name.clone()),
            cell_size_m: cell_size_m(basis).to_array(),
            bounds: grid.bounds_within(grid.area()),
            centre_deg: grid.crs().and_then(|crs| crs.to_wgs84(grid.xy(grid.centre()))).map(Into::into),
            grid_north_deg: plus_y.x.atan2(plus_y.y).to_degrees(),
            levels: if grid.is_endless() { 0 } else { pyramid.roots(DVec2::ZERO, 0.0).top_level as u32 + 1 },
        }
    }
}
