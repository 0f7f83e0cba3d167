//! One tile: its key, its samples, and what it promises about the levels under it.

use glam::{DVec2, I64Vec2, USizeVec2};

use super::Columns;
use crate::source::Rect;

/// Patches along a tile's side. Neighbours share their edge samples, so no patch spans two tiles.
pub(crate) const TILE_CELLS: usize = 256;
/// Samples along a tile's side: its own, and an apron of one from each neighbour, so that
/// shading normals agree across the edge.
pub(crate) const TILE_SIDE: usize = TILE_CELLS + 3;
pub(crate) const TILE_BYTES: usize = TILE_SIDE * TILE_SIDE * size_of::<f32>();

/// A tile there is one cell, and shaders count tiles in whole cells.
pub(crate) const FINEST_LEVEL: i32 = -8;

/// Level 0 has the source's samples, and each level above has every second one. Those below are for objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TileKey {
    pub level: i32,
    pub index: I64Vec2,
}

impl TileKey {
    /// The tile that has a cell, which is counted on the tile's own level.
    #[inline(always)]
    pub fn over(level: i32, cell: I64Vec2) -> Self {
        Self { level, index: cell >> TILE_CELLS.ilog2() }
    }

    /// The lowest level whose tiles are `cells` of level 0 across.
    pub fn level_spanning(cells: f64) -> i32 {
        ((cells / TILE_CELLS as f64).ceil() as u64).next_power_of_two().ilog2() as i32
    }

    /// In reading order.
    pub fn children(self) -> [Self; 4] {
        [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|at| Self { level: self.level - 1, index: self.index * 2 + I64Vec2::from(at) })
    }

    /// Its parent, and its place among that one's children.
    pub fn parent(self) -> (Self, usize) {
        (
            Self { level: self.level + 1, index: self.index >> 1 },
            (self.index & 1).dot(I64Vec2::new(1, 2)) as usize,
        )
    }

    /// The side of one of its cells, in cells of level 0.
    pub fn scale(self) -> f64 {
        2f64.powi(self.level)
    }

    /// Its samples with their apron, counted on its own level.
    pub fn samples(self) -> Rect {
        Rect::square(self.index * TILE_CELLS as i64 - 1, TILE_SIDE)
    }

    /// Itself, or below level 0 the tile whose ground it has.
    pub fn ground(self) -> Self {
        Self { level: self.level.max(0), index: self.index >> (-self.level).max(0) }
    }

    /// Its first and last sample, as points of the grid.
    pub fn area(self) -> (DVec2, DVec2) {
        let side = TILE_CELLS as f64 * self.scale();
        (self.index.as_dvec2() * side, (self.index + 1).as_dvec2() * side)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low_m: f32,
    pub high_m: f32,
}

impl Bounds {
    pub fn union(self, other: Self) -> Self {
        Self { low_m: self.low_m.min(other.low_m), high_m: self.high_m.max(other.high_m) }
    }
}

/// What a tile promises about itself and the levels under it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    /// Encloses this tile's surface and all its descendants'.
    pub bounds: Bounds,
    /// This surface is nowhere farther above or below that of level 0.
    pub error_m: f32,
    /// Whether level 0 has a hole here, which coarser levels fill in from its rim.
    pub has_holes: bool,
    /// Whether level 0 ends in or next to this tile, at a hole or at the edge of the grid.
    pub has_rim: bool,
    /// Whether any may stand on it or next to it.
    pub has_objects: bool,
}

impl Summary {
    /// Of ground with no hole, no rim and no objects.
    pub fn whole(bounds: Bounds, error_m: f32) -> Self {
        Self { bounds, error_m, has_holes: false, has_rim: false, has_objects: false }
    }

    pub(super) fn union(mut self, other: Self) -> Self {
        self.take_in(other, 0.0);
        self
    }

    /// Extends it over a child, whose own surface is `departure_m` from this tile's.
    pub(super) fn take_in(&mut self, child: Self, departure_m: f32) {
        self.bounds = self.bounds.union(child.bounds);
        self.error_m = self.error_m.max(child.error_m + departure_m);
        self.has_holes |= child.has_holes;
        self.has_rim |= child.has_rim;
    }
}

#[derive(Clone)]
pub(crate) struct Tile {
    /// `TILE_SIDE` rows of `TILE_SIDE` heights, NaN where there is no data.
    pub samples: Vec<f32>,
    /// Whether each patch is level, at the height of its first sample.
    pub is_of_blocks: bool,
    pub columns: Option<Columns>,
}

/// Four samples in reading order, and the bilinear surface between them.
#[derive(Clone, Copy)]
pub(crate) struct Patch(pub [f32; 4]);

impl Patch {
    #[inline]
    pub fn is_whole(&self) -> bool {
        !self.0.iter().sum::<f32>().is_nan()
    }

    /// `within` runs from 0 to 1 each way.
    #[inline]
    pub fn height_m(self, within: DVec2) -> f64 {
        let rise = self.gradient(within.with_y(0.0));
        f64::from(self.0[0]) + rise.dot(within)
    }

    /// Metres for each column and each row.
    #[inline]
    pub fn gradient(self, within: DVec2) -> DVec2 {
        let [a, b, c, _] = self.0.map(f64::from);
        DVec2::new(b - a, c - a) + self.twist() * DVec2::new(within.y, within.x)
    }

    #[inline]
    pub fn twist(self) -> f64 {
        let [a, b, c, d] = self.0.map(f64::from);
        a - b - c + d
    }
}

impl Tile {
    pub fn new(samples: Vec<f32>) -> Self {
        Self { samples, is_of_blocks: false, columns: None }
    }

    /// The summary of its own samples alone, or `None` if they have no data. `covered` is how many
    /// of its columns and rows of samples lie within the grid.
    pub(super) fn summarise(&self, covered: USizeVec2) -> Option<Summary> {
        // Column by column, which vectorises, where one running minimum would not.
        let mut lows = [f32::INFINITY; TILE_CELLS + 1];
        let mut highs = [f32::NEG_INFINITY; TILE_CELLS + 1];
        let mut has_holes = false;
        for y in 0..covered.y {
            let row = &self.row(y)[..covered.x];
            for ((low, high), &height) in lows.iter_mut().zip(&mut highs).zip(row) {
                *low = if height < *low { height } else { *low };
                *high = if height > *high { height } else { *high };
                has_holes |= height.is_nan();
            }
        }
        let bounds =
            Bounds { low_m: lows.into_iter().reduce(f32::min)?, high_m: highs.into_iter().reduce(f32::max)? };
        let has_rim = self.samples.iter().fold(false, |found, height| found | height.is_nan());
        (bounds.low_m <= bounds.high_m).then_some(Summary {
            has_holes,
            has_rim,
            ..Summary::whole(bounds, 0.0)
        })
    }

    /// One row of the tile's own samples, without the apron.
    #[inline]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.samples[(y + 1) * TILE_SIDE + 1..][..=TILE_CELLS]
    }

    #[inline]
    pub fn patch(&self, at: USizeVec2) -> Patch {
        let (upper, lower) = (self.row(at.y), self.row(at.y + 1));
        if self.is_of_blocks {
            return Patch([upper[at.x]; 4]);
        }
        Patch([upper[at.x], upper[at.x + 1], lower[at.x], lower[at.x + 1]])
    }
}
