//! Tiles from an endless (procedural) source, and conservative summaries of tiles that were never generated.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, I64Vec2, USizeVec2};

use super::downsample::child_error_m;
use super::lru::TileLru;
use super::{Bounds, Patch, Summary, TILE_CELLS, Tile, TileCache, TileKey};
use crate::Result;
use crate::source::{Departure, Layout, Rect, Region, Source, hash, read_checked};

/// A tile's height bounds are estimated from a *probe*: the 33 x 33 samples over it, this many levels
/// coarser.
const PROBE_LEVELS: i32 = 3;
const MAX_CACHED_SUMMARIES: usize = 1 << 15;
/// A level's typical error is measured at this many scattered sites, each `SITE_CELLS` cells a side.
const SITE_COUNT: i64 = 48;
const SITE_CELLS: usize = 8;
/// The largest error measured is multiplied by this factor, to allow for the places that were not measured.
const SAFETY_FACTOR: f32 = 1.25;

pub(super) struct Endless {
    pub source: Arc<dyn Source>,
    layout: Layout,
    summaries: TileLru<Summary>,
    /// The typical error of each level against level 0, measured on first use.
    typical_error_m: [OnceLock<f32>; 32],
}

impl Endless {
    pub fn new(source: Arc<dyn Source>, layout: Layout) -> Self {
        Self {
            source,
            layout,
            summaries: TileLru::new(MAX_CACHED_SUMMARIES),
            typical_error_m: Default::default(),
        }
    }

    fn read(&self, level: i32, rect: Rect) -> Result<Vec<f32>> {
        read_checked(&*self.source, &self.layout, level, rect)
    }

    fn departure(&self, level: i32, rect: Rect) -> Departure {
        self.source.departure(&Region::new(&self.layout.grid, level as u32, rect))
    }

    pub fn tile(&self, key: TileKey, tiles: &TileCache) -> Result<Arc<Tile>> {
        tiles.get_or_try_insert(key, || Ok(Arc::new(Tile::new(self.read(key.level, key.samples())?))))
    }

    pub fn patch(&self, cell: I64Vec2) -> Result<Patch> {
        let corners = self.read(0, Rect::square(cell, 2))?;
        Ok(Patch(std::array::from_fn(|corner| corners[corner])))
    }

    pub fn summary(&self, key: TileKey, tiles: &TileCache) -> Result<Summary> {
        self.summaries
            .get_or_try_insert(key, || self.estimate(key)?.map_or_else(|| self.scan(key, tiles), Ok))
    }

    /// Estimates a summary from the probe. Returns `None` where the source cannot bound its own error.
    fn estimate(&self, key: TileKey) -> Result<Option<Summary>> {
        let over_tile = |above: i32| {
            let cells = TILE_CELLS >> above;
            (key.level + above, Rect::square(key.index * cells as i64, cells + 1))
        };
        let [low_m, high_m] = self.layout.range_m;
        let error_m = |(level, rect)| -> Result<_> {
            Ok(match self.departure(level, rect) {
                _ if level == 0 => Some(0.0),
                Departure::Typical => Some(self.typical_error_m(level)?.min(high_m - low_m)),
                Departure::AtMost(metres) => Some(metres.abs().min(high_m - low_m)),
                Departure::Unknown => None,
            })
        };
        let (probe_level, probe) = over_tile(PROBE_LEVELS);
        let Some((error_m, probe_error_m)) = error_m(over_tile(0))?.zip(error_m((probe_level, probe))?)
        else {
            return Ok(None);
        };
        // Level 0 is within the probe's error of the probe, and this tile is within its own error of level 0.
        // The probe's error counts twice for safety.
        let margin_m = 2.0 * probe_error_m + error_m;
        let heights = if margin_m < high_m - low_m { self.read(probe_level, probe)? } else { vec![low_m] };
        let bounds = Bounds {
            low_m: (heights.iter().copied().fold(high_m, f32::min) - margin_m).max(low_m),
            high_m: (heights.iter().copied().fold(low_m, f32::max) + margin_m).min(high_m),
        };
        Ok(Some(Summary::whole(bounds, error_m)))
    }

    /// Computes an exact summary from the tile and its descendants, as the build of a stored pyramid does.
    fn scan(&self, key: TileKey, tiles: &TileCache) -> Result<Summary> {
        let tile = self.tile(key, tiles)?;
        let mut summary =
            tile.summarise(USizeVec2::splat(TILE_CELLS + 1)).expect("endless ground has no holes");
        for (quadrant, child) in key.children().into_iter().enumerate().filter(|_| key.level > 0) {
            summary.include_child(
                self.summary(child, tiles)?,
                child_error_m(&tile, &*self.tile(child, tiles)?, quadrant),
            );
        }
        Ok(summary)
    }

    /// The typical error of `level` against level 0: the sum of the errors between each level and the next.
    fn typical_error_m(&self, level: i32) -> Result<f32> {
        let cached = &self.typical_error_m[level as usize];
        if level == 0 || cached.get().is_some() {
            return Ok(cached.get().copied().unwrap_or(0.0));
        }
        let largest = |so_far_m: f32, site| {
            self.site_error_m(level, site).map(|site_error_m| site_error_m.max(so_far_m))
        };
        let typical_error_m =
            self.typical_error_m(level - 1)? + SAFETY_FACTOR * (0..SITE_COUNT).try_fold(0.0, largest)?;
        Ok(*cached.get_or_init(|| typical_error_m))
    }

    /// The largest height difference between `level` and the next finer level, at one of the measuring sites.
    fn site_error_m(&self, level: i32, site: i64) -> Result<f32> {
        // Sites range from near the origin to far from it, so that both kinds of place are measured.
        let (random, reach) = (hash(level as u64, I64Vec2::new(site, 0)), 1 << (10 + site % 24));
        let first = (I64Vec2::new(random as i32 as i64, (random >> 32) as i32 as i64) % reach) >> level;
        let (rect, fine_rect) =
            (Rect::square(first, SITE_CELLS + 1), Rect::square(2 * first, 2 * SITE_CELLS + 1));
        if self.departure(level, rect) != Departure::Typical {
            return Ok(0.0);
        }
        let (coarse, fine) = (self.read(level, rect)?, self.read(level - 1, fine_rect)?);
        let gap_m = |(point, height_m): (I64Vec2, f32)| {
            let at = (point - fine_rect.first).as_usizevec2();
            let cell = (at / 2).min(USizeVec2::splat(SITE_CELLS - 1));
            let corner = |x: usize, y: usize| coarse[(cell.y + y) * (SITE_CELLS + 1) + cell.x + x];
            let patch = Patch([corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)]);
            (patch.height_m((at - 2 * cell).as_dvec2() / DVec2::splat(2.0)) as f32 - height_m).abs()
        };
        Ok(fine_rect.points().zip(fine).map(gap_m).fold(0.0, f32::max))
    }
}
