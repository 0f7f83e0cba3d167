//! Tiles from a source without end, and safe summaries of tiles that were never read.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, I64Vec2, USizeVec2};

use super::halve::departure_m;
use super::recent::Recent;
use super::{Bounds, Patch, Summary, TILE_CELLS, Tile, TileKey};
use crate::Result;
use crate::source::{Departure, Layout, Rect, Region, Source, hash, read_checked};

/// A tile's bounds come from the samples this many levels above it: 33 x 33 of them.
const PROBE_LEVELS: i32 = 3;
const MOST_SUMMARIES: usize = 1 << 15;
/// A level's typical departure is the largest at this many places, of this many cells a side...
const PLACES: i64 = 48;
const PLACE_CELLS: usize = 8;
/// ...and this many times over, for the places that were not tried.
const MARGIN: f32 = 1.25;

type EndlessTiles = Recent<Arc<Tile>>;

pub(super) struct Endless {
    pub source: Arc<dyn Source>,
    layout: Layout,
    summaries: Recent<Summary>,
    /// By level.
    typical_m: [OnceLock<f32>; 32],
}

impl Endless {
    pub fn new(source: Arc<dyn Source>, layout: Layout) -> Self {
        Self { source, layout, summaries: Recent::new(MOST_SUMMARIES), typical_m: Default::default() }
    }

    fn read(&self, level: i32, rect: Rect) -> Result<Vec<f32>> {
        read_checked(&*self.source, &self.layout, level, rect)
    }

    fn departure(&self, level: i32, rect: Rect) -> Departure {
        self.source.departure(&Region::new(&self.layout.grid, level as u32, rect))
    }

    pub fn tile(&self, key: TileKey, tiles: &EndlessTiles) -> Result<Arc<Tile>> {
        tiles.get_or_make(key, || Ok(Arc::new(Tile::new(self.read(key.level, key.samples())?))))
    }

    pub fn patch(&self, cell: I64Vec2) -> Result<Patch> {
        let corners = self.read(0, Rect::square(cell, 2))?;
        Ok(Patch(std::array::from_fn(|corner| corners[corner])))
    }

    pub fn summary(&self, key: TileKey, tiles: &EndlessTiles) -> Result<Summary> {
        self.summaries.get_or_make(key, || self.estimate(key)?.map_or_else(|| self.scan(key, tiles), Ok))
    }

    /// `None` where the source cannot say how far it departs.
    fn estimate(&self, key: TileKey) -> Result<Option<Summary>> {
        let over_tile = |above: i32| {
            let cells = TILE_CELLS >> above;
            (key.level + above, Rect::square(key.index * cells as i64, cells + 1))
        };
        let [low_m, high_m] = self.layout.range_m;
        let error_m = |(level, rect)| -> Result<_> {
            Ok(match self.departure(level, rect) {
                _ if level == 0 => Some(0.0),
                Departure::Typical => Some(self.typical_m(level)?.min(high_m - low_m)),
                Departure::AtMost(metres) => Some(metres.abs().min(high_m - low_m)),
                Departure::Unknown => None,
            })
        };
        let (probe_level, probe) = over_tile(PROBE_LEVELS);
        let Some((error_m, probe_error_m)) = error_m(over_tile(0))?.zip(error_m((probe_level, probe))?)
        else {
            return Ok(None);
        };
        // Level 0 is within one error of the probe, and this tile within one of that. The rest is for safety.
        let margin_m = 2.0 * probe_error_m + error_m;
        let heights = if margin_m < high_m - low_m { self.read(probe_level, probe)? } else { vec![low_m] };
        let bounds = Bounds {
            low_m: (heights.iter().copied().fold(high_m, f32::min) - margin_m).max(low_m),
            high_m: (heights.iter().copied().fold(low_m, f32::max) + margin_m).min(high_m),
        };
        Ok(Some(Summary::whole(bounds, error_m)))
    }

    /// As a stored pyramid is summarised when it is built.
    fn scan(&self, key: TileKey, tiles: &EndlessTiles) -> Result<Summary> {
        let tile = self.tile(key, tiles)?;
        let mut summary =
            tile.summarise(USizeVec2::splat(TILE_CELLS + 1)).expect("endless ground has no holes");
        for (quadrant, child) in key.children().into_iter().enumerate().filter(|_| key.level > 0) {
            summary.take_in(
                self.summary(child, tiles)?,
                departure_m(&tile, &*self.tile(child, tiles)?, quadrant),
            );
        }
        Ok(summary)
    }

    /// The steps from each level to the next, added up.
    fn typical_m(&self, level: i32) -> Result<f32> {
        let kept = &self.typical_m[level as usize];
        if level == 0 || kept.get().is_some() {
            return Ok(kept.get().copied().unwrap_or(0.0));
        }
        let largest = |so_far_m: f32, place| self.step_m(level, place).map(|step_m| step_m.max(so_far_m));
        let typical_m = self.typical_m(level - 1)? + MARGIN * (0..PLACES).try_fold(0.0, largest)?;
        Ok(*kept.get_or_init(|| typical_m))
    }

    /// How far `level` is from the next finer one, at one of the places.
    fn step_m(&self, level: i32, place: i64) -> Result<f32> {
        // From next to the origin to far out, so that neither is all that is seen.
        let (random, reach) = (hash(level as u64, I64Vec2::new(place, 0)), 1 << (10 + place % 24));
        let first = (I64Vec2::new(random as i32 as i64, (random >> 32) as i32 as i64) % reach) >> level;
        let (rect, fine_rect) =
            (Rect::square(first, PLACE_CELLS + 1), Rect::square(2 * first, 2 * PLACE_CELLS + 1));
        if self.departure(level, rect) != Departure::Typical {
            return Ok(0.0);
        }
        let (coarse, fine) = (self.read(level, rect)?, self.read(level - 1, fine_rect)?);
        let gap_m = |(point, height_m): (I64Vec2, f32)| {
            let at = (point - fine_rect.first).as_usizevec2();
            let cell = (at / 2).min(USizeVec2::splat(PLACE_CELLS - 1));
            let corner = |x: usize, y: usize| coarse[(cell.y + y) * (PLACE_CELLS + 1) + cell.x + x];
            let patch = Patch([corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)]);
            (patch.height_m((at - 2 * cell).as_dvec2() / DVec2::splat(2.0)) as f32 - height_m).abs()
        };
        Ok(fine_rect.points().zip(fine).map(gap_m).fold(0.0, f32::max))
    }
}
