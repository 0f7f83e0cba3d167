//! Where a quadtree starts. On endless terrain that follows the eye.

use glam::{DVec2, I64Vec2};

use super::build::root_of;
use super::{TILE_CELLS, TileKey};
use crate::geo::{Grid, cell_of};

/// Cells that a ray from near the ground of endless terrain runs, unless it is told otherwise.
pub(crate) const USUAL_REACH: f64 = (1 << 15) as f64;
/// The device counts the cells across the roots in an `i32`.
pub(crate) const MOST_REACH: f64 = (1 << 24) as f64;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Roots {
    /// One, or a square of four in reading order, since no one tile spans an axis.
    pub keys: Vec<TileKey>,
    /// Tiles above this level are *hollow*: they only lead to their children, and are never read.
    pub top_level: i32,
    /// The first and last point of the surface under them.
    pub area: (DVec2, DVec2),
}

impl Roots {
    pub(super) fn of_finite(grid: &Grid) -> Self {
        let root = root_of(grid);
        Self { keys: vec![root], top_level: root.level, area: grid.area() }
    }

    /// They span twice `reach` each way: as far as the eye sees, and as far again for shadows.
    pub(super) fn around(point: DVec2, reach: f64) -> Self {
        let top_level = TileKey::level_spanning(reach.min(MOST_REACH));
        let level = top_level + 2;
        let middle = cell_of(point / ((TILE_CELLS as u64) << level) as f64 + 0.5);
        let keys = [(1, 1), (0, 1), (1, 0), (0, 0)]
            .map(|back| TileKey { level, index: middle - I64Vec2::from(back) });
        Self { keys: keys.to_vec(), top_level, area: (keys[0].area().0, keys[3].area().1) }
    }

    /// The level of the one node that holds them all.
    pub fn level(&self) -> i32 {
        self.keys[0].level + i32::from(self.keys.len() > 1)
    }
}
