//! The root tiles at which a quadtree starts. On endless terrain they follow the camera.

use glam::{DVec2, I64Vec2};

use super::{TILE_CELLS, TileKey};
use crate::geo::{Grid, cell_of};

/// The default view distance from near the ground of endless terrain, in cells.
pub(crate) const DEFAULT_REACH: f64 = (1 << 15) as f64;
/// The largest view distance, in cells. The limit exists because shaders count the cells across the roots in
/// an `i32`.
pub(crate) const MAX_REACH: f64 = (1 << 24) as f64;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Roots {
    /// One tile, or on endless terrain a square of four in reading order, because no single tile crosses an
    /// axis of the grid.
    pub keys: Vec<TileKey>,
    /// The coarsest level whose tiles are read. Tiles above it only lead to their children.
    pub top_level: i32,
    /// The first and last point of the surface that the roots cover.
    pub area: (DVec2, DVec2),
}

/// The one tile that covers the whole of a finite grid.
pub(super) fn root_of(grid: &Grid) -> TileKey {
    TileKey { level: TileKey::level_spanning(grid.area().1.max_element()), index: I64Vec2::ZERO }
}

impl Roots {
    pub(super) fn of_finite(grid: &Grid) -> Self {
        let root = root_of(grid);
        Self { keys: vec![root], top_level: root.level, area: grid.area() }
    }

    /// Roots that extend twice `reach` in each direction: as far as the camera sees, and as far again for
    /// casters.
    pub(super) fn around(point: DVec2, reach: f64) -> Self {
        let top_level = TileKey::level_spanning(reach.min(MAX_REACH));
        let level = top_level + 2;
        let middle = cell_of(point / ((TILE_CELLS as u64) << level) as f64 + 0.5);
        let keys = [(1, 1), (0, 1), (1, 0), (0, 0)]
            .map(|back| TileKey { level, index: middle - I64Vec2::from(back) });
        Self { keys: keys.to_vec(), top_level, area: (keys[0].area().0, keys[3].area().1) }
    }

    /// The level of the single node that holds all the roots.
    pub fn level(&self) -> i32 {
        self.keys[0].level + i32::from(self.keys.len() > 1)
    }
}
