//! Builds a pyramid: cuts a source into tiles, then filters each level from the one below.

use std::collections::BTreeSet;
use std::path::Path;

use glam::{I64Vec2, USizeVec2};
use rayon::prelude::*;

use super::halve::{WINDOW_SIDE, departure_m, halve};
use super::store::{Medium, Store};
use super::{Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileKey, format};
use crate::Result;
use crate::geo::Grid;
use crate::source::{Source, Window, doubt_about};

const CELLS: i64 = TILE_CELLS as i64;
/// Tiles made at once, which bounds the memory however wide the source is.
const BATCH: i64 = 64;
/// Level 0's share of the work.
const CUTTING_SHARE: f64 = 0.7;

/// Rows of samples from one level, and where in that level the first one lies.
#[derive(Clone, Copy)]
struct Rows<'a> {
    origin: I64Vec2,
    columns: usize,
    samples: &'a [f32],
}

/// Cells of `level` that it takes to cover the grid.
fn cell_count(grid: &Grid, level: i32) -> I64Vec2 {
    (grid.extent() / 2f64.powi(level)).ceil().as_i64vec2()
}

fn tile_count(grid: &Grid, level: i32) -> I64Vec2 {
    (cell_count(grid, level) + CELLS - 1) / CELLS
}

pub(super) fn root_of(grid: &Grid) -> TileKey {
    TileKey {
        level: (tile_count(grid, 0).max_element() as u64).next_power_of_two().ilog2() as i32,
        index: I64Vec2::ZERO,
    }
}

impl Pyramid {
    /// Writes `source` into `medium`, which `name` stands for in messages. `None` if it has no data.
    pub fn build(
        source: &mut dyn Source,
        name: &Path,
        medium: Box<dyn Medium>,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<Option<Self>> {
        let mut builder = Builder { grid: source.grid().clone(), store: Store::new(name, medium) };
        format::reserve_head(&builder.store)?;
        let mut keys = builder.cut_level_zero(source, &mut |share| on_progress(CUTTING_SHARE * share))?;

        let (root, all_parents, mut done) = (root_of(&builder.grid), keys.len() as f64 / 3.0, 0.0);
        for level in 1..=root.level {
            // Row by row, so that the tiles around each parent are still in memory.
            let parents: BTreeSet<_> = keys.iter().map(|key| (key.index.y >> 1, key.index.x >> 1)).collect();
            keys = parents.into_iter().map(|(y, x)| TileKey { level, index: I64Vec2::new(x, y) }).collect();
            for batch in keys.chunks(BATCH as usize) {
                let tiles = batch.par_iter().map(|&key| builder.filter(key)).collect::<Result<Vec<_>>>()?;
                tiles.into_iter().try_for_each(|tile| builder.store.append(tile))?;
                done += batch.len() as f64;
                on_progress(CUTTING_SHARE + (1.0 - CUTTING_SHARE) * (done / all_parents).min(1.0));
            }
        }

        let (Builder { grid, mut store }, mut notices) = (builder, source.notices());
        let Some(record) = store.record(root)? else { return Ok(None) };
        notices.extend(doubt_about([record.summary.bounds.low_m, record.summary.bounds.high_m], &grid));
        format::write_head(&store, &grid, &notices, record.offset)?;
        store.set_root(root, record.offset)?;
        Ok(Some(Self { grid, notices, root: (root, record.summary), store }))
    }
}

struct Builder {
    grid: Grid,
    store: Store,
}

impl Builder {
    fn covered_samples(&self, key: TileKey) -> USizeVec2 {
        ((cell_count(&self.grid, key.level) - key.index * CELLS).min(I64Vec2::splat(CELLS)) + 1)
            .as_usizevec2()
    }

    /// Returns the tiles that have data.
    fn cut_level_zero(
        &mut self,
        source: &mut dyn Source,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<Vec<TileKey>> {
        let (count, samples) = (tile_count(&self.grid, 0), self.grid.samples().as_i64vec2());
        let mut keys = Vec::new();
        for y in 0..count.y {
            for left in (0..count.x).step_by(BATCH as usize) {
                let right = (left + BATCH).min(count.x);
                let origin = (I64Vec2::new(left, y) * CELLS - 1).max(I64Vec2::ZERO);
                let window = Window::new(
                    origin.as_usizevec2(),
                    (I64Vec2::new(right, y + 1) * CELLS + 2).min(samples).as_usizevec2(),
                );
                let Some(heights) = source.read(&window)? else { continue };
                let read = Rows { origin, columns: window.columns.len(), samples: &heights };
                let cut = |x| {
                    let key = TileKey { level: 0, index: I64Vec2::new(x, y) };
                    let tile = Tile { samples: gather(key.index * CELLS - 1, TILE_SIDE, [read]) };
                    Some(format::Packed::new(key, tile.summarise(self.covered_samples(key))?, tile, [0; 4]))
                };
                for packed in (left..right).into_par_iter().filter_map(cut).collect::<Vec<_>>() {
                    keys.push(packed.key);
                    self.store.append(packed)?;
                }
            }
            on_progress((y + 1) as f64 / count.y as f64);
        }
        Ok(keys)
    }

    /// `key` has a child with data.
    fn filter(&self, key: TileKey) -> Result<format::Packed> {
        // The filter and the apron reach past the children, into the ring of tiles around them.
        let mut fine = Vec::new();
        for index in (0..16).map(|n| key.index * 2 - 1 + I64Vec2::new(n % 4, n / 4)) {
            fine.extend(self.store.tile(TileKey { level: key.level - 1, index })?.map(|tile| (index, tile)));
        }
        let rows = fine.iter().map(|(index, tile)| Rows {
            origin: index * CELLS - 1,
            columns: TILE_SIDE,
            samples: &tile.samples,
        });
        let tile = Tile { samples: halve(&gather(key.index * 2 * CELLS - 3, WINDOW_SIDE, rows)) };
        let mut summary = tile.summarise(self.covered_samples(key)).expect("the filter keeps a child's data");
        let mut children = [0; 4];
        for (quadrant, child_key) in key.children().into_iter().enumerate() {
            match self.store.record(child_key)?.zip(fine.iter().find(|(index, _)| *index == child_key.index))
            {
                Some((record, (_, child))) => {
                    children[quadrant] = record.offset;
                    summary.bounds = summary.bounds.union(record.summary.bounds);
                    summary.error_m =
                        summary.error_m.max(record.summary.error_m + departure_m(&tile, child, quadrant));
                    summary.has_holes |= record.summary.has_holes;
                    summary.has_rim |= record.summary.has_rim;
                }
                None => {
                    summary.has_holes |= child_key.index.cmplt(tile_count(&self.grid, child_key.level)).all()
                }
            }
        }
        Ok(format::Packed::new(key, summary, tile, children))
    }
}

/// The square of `side` samples from `origin` on, with NaN where none of `windows` reaches.
fn gather<'a>(origin: I64Vec2, side: usize, windows: impl IntoIterator<Item = Rows<'a>>) -> Vec<f32> {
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
