//! Builds a pyramid file: cuts a source into level-0 tiles, then downsamples each level from the one below.

use std::collections::BTreeSet;
use std::path::Path;

use glam::{I64Vec2, USizeVec2};
use rayon::prelude::*;

use super::downsample::{WINDOW_SIDE, child_error_m, downsample};
use super::file::Medium;
use super::roots::root_of;
use super::store::Store;
use super::{Pyramid, TILE_CELLS, TILE_SIDE, Tile, TileCache, TileKey, format};
use crate::Result;
use crate::budget::{Budget, share};
use crate::geo::Grid;
use crate::monitor::{Progress, checkpoint};
use crate::source::{Layout, Rect, Source, Window, doubt_about, read_checked, runs_of_blocks};

const CELLS: i64 = TILE_CELLS as i64;
/// The most tiles that are made at once, if the budget allows. This bounds memory however wide the source is.
const MAX_BATCH_TILES: usize = 64;
/// The memory that one tile needs while it is made: several copies of its window, and its compressed bytes.
const WORKING_BYTES_PER_TILE: usize = 1 << 20;
/// The fraction of the progress bar that level 0 takes.
const LEVEL_ZERO_PROGRESS: f64 = 0.7;

/// A rectangle of samples from one level. `origin` is the position of its first sample on that level.
#[derive(Clone, Copy)]
struct SampleWindow<'a> {
    origin: I64Vec2,
    columns: usize,
    samples: &'a [f32],
}

/// How many cells of `level` it takes to cover the grid.
fn cell_count(grid: &Grid, level: i32) -> I64Vec2 {
    (grid.area().1 / 2f64.powi(level)).ceil().as_i64vec2()
}

fn tile_count(grid: &Grid, level: i32) -> I64Vec2 {
    (cell_count(grid, level) + CELLS - 1) / CELLS
}

impl Pyramid {
    /// Builds the pyramid of a finite `source` into `medium`, which messages call `name`. Returns `None` if
    /// the source has no data. If `occupied` is given, only those windows of the source are read.
    pub fn build(
        source: &dyn Source,
        occupied: Option<Vec<Window>>,
        budget: Budget,
        name: &Path,
        medium: Box<dyn Medium>,
        on_progress: Progress<'_>,
    ) -> Result<Option<Self>> {
        let builder = PyramidBuilder {
            layout: source.layout()?,
            store: Store::new(name, medium),
            tiles: TileCache::new(budget),
            batch_size: budget
                .capacity_for(share::TILES_IN_MAKING, WORKING_BYTES_PER_TILE)
                .min(MAX_BATCH_TILES),
        };
        format::reserve_header(&builder.store.file)?;
        let mut keys =
            builder.cut_level_zero(source, occupied, &mut |done| on_progress(LEVEL_ZERO_PROGRESS * done))?;

        let (root, expected_parents, mut done) =
            (root_of(&builder.layout.grid), keys.len() as f64 / 3.0, 0.0);
        for level in 1..=root.level {
            // Parents are sorted by row, so that the finer tiles around each one are still cached.
            let parents: BTreeSet<_> = keys.iter().map(|key| (key.index.y >> 1, key.index.x >> 1)).collect();
            keys = parents.into_iter().map(|(y, x)| TileKey { level, index: I64Vec2::new(x, y) }).collect();
            for batch in keys.chunks(builder.batch_size) {
                let tiles =
                    batch.par_iter().map(|&key| builder.make_parent(key)).collect::<Result<Vec<_>>>()?;
                tiles.into_iter().try_for_each(|tile| builder.store.append(tile, &builder.tiles))?;
                done += batch.len() as f64;
                on_progress(
                    LEVEL_ZERO_PROGRESS + (1.0 - LEVEL_ZERO_PROGRESS) * (done / expected_parents).min(1.0),
                )?;
            }
        }

        // The number of parents was only an estimate, and a pyramid of one tile has none.
        on_progress(1.0)?;

        let (PyramidBuilder { layout: Layout { grid, .. }, store, tiles, .. }, mut notices) =
            (builder, source.notices());
        let Some(record) = store.record(root)? else { return Ok(None) };
        notices.extend(doubt_about([record.summary.bounds.low_m, record.summary.bounds.high_m], &grid));
        format::write_header(&store.file, &grid, &notices, record.offset)?;
        Self::stored(grid, notices, store, record.offset, tiles).map(Some)
    }
}

struct PyramidBuilder {
    layout: Layout,
    store: Store,
    tiles: TileCache,
    batch_size: usize,
}

impl PyramidBuilder {
    /// How many of a tile's columns and rows of samples lie within the grid.
    fn covered_samples(&self, key: TileKey) -> USizeVec2 {
        ((cell_count(&self.layout.grid, key.level) - key.index * CELLS).min(I64Vec2::splat(CELLS)) + 1)
            .as_usizevec2()
    }

    /// Writes the tiles of level 0, and returns the keys of those that have data.
    fn cut_level_zero(
        &self,
        source: &dyn Source,
        occupied: Option<Vec<Window>>,
        on_progress: Progress<'_>,
    ) -> Result<Vec<TileKey>> {
        let (count, samples) = (tile_count(&self.layout.grid, 0), self.layout.grid.samples().as_i64vec2());
        let occupied = occupied.unwrap_or_else(|| vec![Window::new(USizeVec2::ZERO, samples.as_usizevec2())]);
        // A sample in a tile's first column or row is also in the last column or row of the tile before.
        let occupied: Vec<_> = occupied.iter().map(|window| window.grown(1)).collect();
        let mut rows = runs_of_blocks(&occupied, USizeVec2::splat(TILE_CELLS));
        rows.retain(|&y, _| (y as i64) < count.y);
        let mut keys = Vec::new();
        for (done, (&y, runs)) in (1..).zip(&rows) {
            let batches = runs.iter().flat_map(|run| {
                let end = run.end.min(count.x as usize);
                (run.start..end)
                    .step_by(self.batch_size)
                    .map(move |left| [left, (left + self.batch_size).min(end), y])
            });
            for [left, right, y] in batches.map(|batch| batch.map(|index| index as i64)) {
                checkpoint()?;
                let origin = (I64Vec2::new(left, y) * CELLS - 1).max(I64Vec2::ZERO);
                let rect = Rect { first: origin, end: (I64Vec2::new(right, y + 1) * CELLS + 2).min(samples) };
                let heights = read_checked(source, &self.layout, 0, rect)?;
                if heights.is_empty() {
                    continue;
                }
                let source_window = SampleWindow { origin, columns: rect.size().x, samples: &heights };
                let cut = |x| {
                    let key = TileKey { level: 0, index: I64Vec2::new(x, y) };
                    let tile = Tile::new(gather(key.index * CELLS - 1, TILE_SIDE, [source_window]));
                    Some(format::EncodedTile::new(
                        key,
                        tile.summarise(self.covered_samples(key))?,
                        tile,
                        [0; 4],
                    ))
                };
                for encoded in (left..right).into_par_iter().filter_map(cut).collect::<Vec<_>>() {
                    keys.push(encoded.key);
                    self.store.append(encoded, &self.tiles)?;
                }
            }
            on_progress(f64::from(done) / rows.len() as f64)?;
        }
        Ok(keys)
    }

    /// Downsamples a tile from the level below. At least one of its children must have data.
    fn make_parent(&self, key: TileKey) -> Result<format::EncodedTile> {
        // The filter and the apron reach past the children, into the ring of tiles around them.
        let mut fine = Vec::new();
        for index in (0..16).map(|n| key.index * 2 - 1 + I64Vec2::new(n % 4, n / 4)) {
            fine.extend(
                self.store
                    .tile(TileKey { level: key.level - 1, index }, &self.tiles)?
                    .map(|tile| (index, tile)),
            );
        }
        let rows = fine.iter().map(|(index, tile)| SampleWindow {
            origin: index * CELLS - 1,
            columns: TILE_SIDE,
            samples: &tile.samples,
        });
        let tile = Tile::new(downsample(&gather(key.index * 2 * CELLS - 3, WINDOW_SIDE, rows)));
        let mut summary = tile.summarise(self.covered_samples(key)).expect("the filter keeps a child's data");
        let mut children = [0; 4];
        for (quadrant, child_key) in key.children().into_iter().enumerate() {
            match self.store.record(child_key)?.zip(fine.iter().find(|(index, _)| *index == child_key.index))
            {
                Some((record, (_, child))) => {
                    children[quadrant] = record.offset;
                    summary.include_child(record.summary, child_error_m(&tile, child, quadrant));
                }
                None => {
                    summary.has_holes |=
                        child_key.index.cmplt(tile_count(&self.layout.grid, child_key.level)).all()
                }
            }
        }
        Ok(format::EncodedTile::new(key, summary, tile, children))
    }
}

/// Copies the square of `side` samples at `origin` out of `windows`. Samples that no window covers are NaN.
fn gather<'a>(origin: I64Vec2, side: usize, windows: impl IntoIterator<Item = SampleWindow<'a>>) -> Vec<f32> {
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
