//! The samples of one tile.

use glam::USizeVec2;

use super::{Bounds, Patch, Prisms, Summary, TILE_CELLS, TILE_SIDE};

#[derive(Clone)]
pub(crate) struct Tile {
    /// `TILE_SIDE` rows of `TILE_SIDE` heights, NaN where there is no data.
    pub samples: Vec<f32>,
    /// Whether this is a tile of the block world, where each patch is flat at the height of its first sample.
    pub is_block_world: bool,
    /// The trees and buildings on the tile, if it has any.
    pub prisms: Option<Prisms>,
}

impl Tile {
    pub fn new(samples: Vec<f32>) -> Self {
        Self { samples, is_block_world: false, prisms: None }
    }

    /// The memory that the tile takes.
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.samples[..]) + if self.prisms.is_some() { Prisms::BYTES } else { 0 }
    }

    /// Summarises the tile's own samples, ignoring its descendants. Returns `None` if they have no data.
    /// `covered` is how many of the tile's columns and rows of samples lie within the grid.
    pub(super) fn summarise(&self, covered: USizeVec2) -> Option<Summary> {
        // Keeping a minimum and a maximum for each column vectorises, where a single running pair would not.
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
        if self.is_block_world {
            return Patch([upper[at.x]; 4]);
        }
        Patch([upper[at.x], upper[at.x + 1], lower[at.x], lower[at.x + 1]])
    }
}
