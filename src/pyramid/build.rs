//! Builds a pyramid: cuts a source into tiles, then filters each level from the one below.

use std::collections::HashMap;

use glam::{I64Vec2, USizeVec2};
use rayon::prelude::*;

use super::halve::{WINDOW_SIDE, departure_m, halve};
use super::{Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::source::Source;
use crate::{Error, Result};

const CELLS: i64 = TILE_CELLS as i64;
/// The pyramid is held in memory, and this many tiles with their ancestors take 6 GB.
const MOST_TILES: i64 = 128 * 128;
/// Tiles cut from one read, which bounds the read's size however wide the source is.
const TILES_PER_READ: i64 = 64;

/// Rows of samples from one level, and where in that level the first one lies.
#[derive(Clone, Copy)]
struct Window<'a> {
    origin: I64Vec2,
    columns: usize,
    samples: &'a [f32],
}

impl Pyramid {
    /// `None` if the source has no data at all.
    pub fn build(source: &impl Source) -> Result<Option<Self>> {
        let root = TileKey { level: 0, index: I64Vec2::ZERO };
        let mut pyramid = Self { grid: source.grid().clone(), root, tiles: HashMap::new() };
        if pyramid.tile_count(0).element_product() > MOST_TILES {
            let [columns, rows] = pyramid.grid.samples().to_array();
            return Err(Error::TooLarge(format!(
                "its {columns} x {rows} samples are past the limit of {MOST_TILES} tiles, or 32,769 x 32,769"
            )));
        }
        pyramid.cut_level_zero(source)?;
        while pyramid.tile_count(pyramid.root.level) != I64Vec2::ONE {
            pyramid.add_level();
        }
        Ok(pyramid.tiles.contains_key(&pyramid.root).then_some(pyramid))
    }

    /// Cells of `level` that it takes to cover the grid.
    fn cell_count(&self, level: i32) -> I64Vec2 {
        (self.grid.extent() / 2f64.powi(level)).ceil().as_i64vec2()
    }

    fn tile_count(&self, level: i32) -> I64Vec2 {
        (self.cell_count(level) + CELLS - 1) / CELLS
    }

    fn covered_samples(&self, key: TileKey) -> USizeVec2 {
        ((self.cell_count(key.level) - key.index * CELLS).min(I64Vec2::splat(CELLS)) + 1).as_usizevec2()
    }

    fn cut_level_zero(&mut self, source: &impl Source) -> Result<()> {
        let (count, samples) = (self.tile_count(0), self.grid.samples().as_i64vec2());
        for y in 0..count.y {
            for left in (0..count.x).step_by(TILES_PER_READ as usize) {
                let right = (left + TILES_PER_READ).min(count.x);
                let origin = (I64Vec2::new(left, y) * CELLS - 1).max(I64Vec2::ZERO);
                let end = (I64Vec2::new(right, y + 1) * CELLS + 2).min(samples);
                let (from, to) = (origin.as_usizevec2(), end.as_usizevec2());
                let heights = source.read(from.x..to.x, from.y..to.y)?;
                let read = Window { origin, columns: to.x - from.x, samples: &heights };
                let cut = |x| {
                    let key = TileKey { level: 0, index: I64Vec2::new(x, y) };
                    let samples = gather(key.index * CELLS - 1, TILE_SIDE, [read]);
                    Some((key, Tile::new(samples, self.covered_samples(key))?))
                };
                let tiles: Vec<_> = (left..right).into_par_iter().filter_map(cut).collect();
                self.tiles.extend(tiles);
            }
        }
        Ok(())
    }

    fn add_level(&mut self) {
        self.root.level += 1;
        let (level, count) = (self.root.level, self.tile_count(self.root.level));
        let tiles: Vec<_> = (0..count.element_product())
            .into_par_iter()
            .map(|n| TileKey { level, index: I64Vec2::new(n % count.x, n / count.x) })
            .filter_map(|key| Some((key, self.filter(key)?)))
            .collect();
        self.tiles.extend(tiles);
    }

    fn filter(&self, key: TileKey) -> Option<Tile> {
        // The filter and the apron reach past the children, into the ring of tiles around them.
        let fine = (0..16).filter_map(|n| {
            let index = key.index * 2 - 1 + I64Vec2::new(n % 4, n / 4);
            let samples = &self.tile(TileKey { level: key.level - 1, index })?.samples;
            Some(Window { origin: index * CELLS - 1, columns: TILE_SIDE, samples })
        });
        let window = gather(key.index * 2 * CELLS - 3, WINDOW_SIDE, fine);
        let mut tile = Tile::new(halve(&window), self.covered_samples(key))?;
        for (quadrant, child_key) in key.children().into_iter().enumerate() {
            match self.tile(child_key) {
                Some(child) => {
                    tile.bounds = tile.bounds.union(child.bounds);
                    tile.error_m = tile.error_m.max(child.error_m + departure_m(&tile, child, quadrant));
                    tile.has_holes |= child.has_holes;
                    tile.has_rim |= child.has_rim;
                }
                None => tile.has_holes |= child_key.index.cmplt(self.tile_count(child_key.level)).all(),
            }
        }
        Some(tile)
    }
}

/// The square of `side` samples from `origin` on, with NaN where none of `windows` reaches.
fn gather<'a>(origin: I64Vec2, side: usize, windows: impl IntoIterator<Item = Window<'a>>) -> Vec<f32> {
    let mut square = vec![f32::NAN; side * side];
    for window in windows {
        let size = USizeVec2::new(window.columns, window.samples.len() / window.columns).as_i64vec2();
        let first = origin.max(window.origin);
        let Ok(overlap) = USizeVec2::try_from((origin + side as i64).min(window.origin + size) - first)
        else {
            continue;
        };
        let (to, from) = ((first - origin).as_usizevec2(), (first - window.origin).as_usizevec2());
        for y in 0..overlap.y {
            let row = &window.samples[(from.y + y) * window.columns + from.x..][..overlap.x];
            square[(to.y + y) * side + to.x..][..overlap.x].copy_from_slice(row);
        }
    }
    square
}
