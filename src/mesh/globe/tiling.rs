//! The geographic tiling scheme of CesiumJS, and the coordinates within one tile.
//!
//! Level 0 has two tiles of 180° a side. Columns count from the date line, and rows from the south pole.

use glam::{DVec2, I64Vec2};

use crate::source::Rect;

/// The equatorial radius of WGS 84.
pub(super) const RADIUS_M: f64 = 6_378_137.0;
/// The cells along a side of the lattice on which a tile is resampled.
pub(super) const LATTICE_CELLS: usize = 256;
/// The nodes along a side of the lattice, including one extra at each end for normals.
pub(super) const LATTICE_SIDE: usize = LATTICE_CELLS + 3;
/// Each quantized coordinate of a vertex runs from 0 to this.
pub(super) const MAX_COORD: f64 = 32_767.0;

#[derive(Clone, Copy)]
pub(super) struct GlobeTileId {
    pub level: u32,
    pub index: I64Vec2,
}

/// Returns the side of a tile of `level`.
pub(super) fn span_deg(level: u32) -> f64 {
    180.0 / f64::from(1u32 << level)
}

impl GlobeTileId {
    /// Returns the longitude and latitude of a position in the tile, given in lattice cells east and north.
    pub fn place_deg(self, cells: DVec2) -> DVec2 {
        (self.index.as_dvec2() + cells / LATTICE_CELLS as f64) * span_deg(self.level)
            - DVec2::new(180.0, 90.0)
    }
}

/// Returns the tiles that cover an area, as two rectangles if it crosses the date line. Level 0 always has
/// both root tiles.
pub(super) fn tiles_covering((min, max): (DVec2, DVec2), level: u32) -> Vec<Rect> {
    let all = Rect { first: I64Vec2::ZERO, end: I64Vec2::new(2, 1) << level };
    let [first, last] = [min, max].map(|place| (place + DVec2::new(180.0, 90.0)) / span_deg(level));
    let mut tiles = Rect { first: first.floor().as_i64vec2(), end: last.ceil().as_i64vec2() };
    if level == 0 || tiles.size().x >= all.size().x {
        (tiles.first.x, tiles.end.x) = (0, all.end.x);
    }
    [-1, 0, 1]
        .into_iter()
        .filter_map(|turns| tiles.moved(I64Vec2::new(turns * all.end.x, 0)).overlap(all))
        .collect()
}
