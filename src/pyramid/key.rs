//! The size of a tile, and its address in the pyramid.

use glam::{DVec2, I64Vec2};

use crate::source::Rect;

/// Cells along a tile's side. Neighbouring tiles share their edge samples, so no patch spans two tiles.
pub(crate) const TILE_CELLS: usize = 256;
/// Samples along a tile's side: the tile's own, and an *apron* of one sample from each neighbour, so that
/// shading normals agree across the edge.
pub(crate) const TILE_SIDE: usize = TILE_CELLS + 3;
pub(crate) const TILE_BYTES: usize = TILE_SIDE * TILE_SIDE * size_of::<f32>();
/// Ambient occlusion is stored for a square of this many samples a side: the tile without its apron.
pub(crate) const OCCLUSION_SIDE: usize = TILE_CELLS + 1;

/// The finest level. A tile on it covers one level-0 cell, and shaders count tile positions in whole cells.
pub(crate) const FINEST_LEVEL: i32 = -8;

/// The address of a tile. Level 0 has the source's samples, and each higher level has half the resolution.
/// Negative levels show objects more finely. `index` is the tile's column and row on its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TileKey {
    pub level: i32,
    pub index: I64Vec2,
}

impl TileKey {
    /// The tile of `level` that contains `cell`, which is counted in that level's cells.
    #[inline(always)]
    pub fn over(level: i32, cell: I64Vec2) -> Self {
        Self { level, index: cell >> TILE_CELLS.ilog2() }
    }

    /// The lowest level on which one tile spans at least `cells` cells of level 0.
    pub fn level_spanning(cells: f64) -> i32 {
        ((cells / TILE_CELLS as f64).ceil() as u64).next_power_of_two().ilog2() as i32
    }

    /// The four children, in reading order.
    pub fn children(self) -> [Self; 4] {
        [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|at| Self { level: self.level - 1, index: self.index * 2 + I64Vec2::from(at) })
    }

    /// The parent, and this tile's quadrant: its index among the parent's children.
    pub fn parent(self) -> (Self, usize) {
        (
            Self { level: self.level + 1, index: self.index >> 1 },
            (self.index & 1).dot(I64Vec2::new(1, 2)) as usize,
        )
    }

    /// The side of one of this tile's cells, in cells of level 0.
    pub fn scale(self) -> f64 {
        2f64.powi(self.level)
    }

    /// The rectangle of this tile's samples, with the apron, counted on the tile's own level.
    pub fn samples(self) -> Rect {
        Rect::square(self.index * TILE_CELLS as i64 - 1, TILE_SIDE)
    }

    /// The tile that supplies this tile's ground: the level-0 ancestor for a negative level, or else this
    /// tile.
    pub fn ground(self) -> Self {
        Self { level: self.level.max(0), index: self.index >> (-self.level).max(0) }
    }

    /// The tile's first and last sample, as points of the grid.
    pub fn area(self) -> (DVec2, DVec2) {
        let side = TILE_CELLS as f64 * self.scale();
        (self.index.as_dvec2() * side, (self.index + 1).as_dvec2() * side)
    }
}
