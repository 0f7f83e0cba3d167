//! Joins a main terrain and a wider one, which fills in around it and in its holes, into one pyramid.
//!
//! The joint grid is the main terrain's grid, extended outward, so any code that traces one terrain can trace
//! both. The wider terrain is resampled onto that grid on demand.

use std::sync::Arc;

use glam::{DVec2, I64Vec2};

use super::lru::TileLru;
use super::{
    Backing, Bounds, Pyramid, Summary, TILE_CELLS, TILE_SIDE, Tile, TileCache, TileGenerator, TileKey,
    interpolate_height,
};
use crate::budget::Budget;
use crate::geo::{Grid, Lattice, North, cell_of, cell_size_m};
use crate::source::{Layout, Rect};
use crate::{Error, Result};

/// How far the grid is extended. At this distance, the earth's curvature hides a peak of 7,000 m.
const REACH_M: f64 = 300_000.0;
const MAX_REACH_CELLS: f64 = (1 << 22) as f64;
const MAX_CACHED_SUMMARIES: usize = 1 << 15;
/// An error so large that the tile is always refined into its children.
const ALWAYS_REFINE_ERROR_M: f32 = 1e20;

pub(super) struct Surrounded {
    main: Arc<Pyramid>,
    wider: Arc<Pyramid>,
    /// The offset that is added to the wider terrain's heights.
    lift_m: f32,
    /// The position of the main terrain's first sample on the joint grid. It is aligned so that the main
    /// terrain's tiles are also tiles of the joint grid, up to the main root.
    offset: I64Vec2,
    /// Maps a point of the joint grid to a point of the wider terrain's grid, or to NaN.
    to_wider: Lattice<DVec2, 129>,
    /// The longer side of a cell of the joint grid.
    cell_m: f64,
    /// The shorter side of a cell of the wider terrain.
    wider_cell_m: f64,
    summaries: TileLru<Option<Summary>>,
}

impl Pyramid {
    /// Returns the joint pyramid, and the position of `main`'s first sample on its grid.
    pub fn surrounded(main: Arc<Self>, wider: Arc<Self>, lift_m: f32) -> Result<(Self, I64Vec2)> {
        let refuse = |cause: &str| Err(Error::Invalid(cause.to_owned()));
        let (own, other) = (main.grid(), wider.grid());
        if own.is_endless() || other.is_endless() {
            return refuse("endless terrain neither has a surround nor is one");
        }
        if own.crs().is_some() != other.crs().is_some() {
            return refuse(
                "of the terrain and its surround only one has a CRS, so neither can be placed on the other",
            );
        }
        let cell_at = |grid: &Grid, point| cell_size_m(grid.basis(point, North::True));
        let cell_m = cell_at(own, own.centre());
        let reach = (REACH_M / cell_m).ceil().min(DVec2::splat(MAX_REACH_CELLS)).as_uvec2();
        let before = reach.map(|cells| cells.next_multiple_of((TILE_CELLS as u32) << main.top_level()));
        let grid = own.grown(before, reach);
        let surrounded = Surrounded {
            offset: before.as_i64vec2(),
            to_wider: Lattice::new(grid.area().1, |point| {
                other.point_over(&grid, point).unwrap_or(DVec2::NAN)
            }),
            cell_m: cell_m.max_element(),
            wider_cell_m: cell_at(other, other.point_over(own, own.centre()).unwrap_or(other.centre()))
                .min_element(),
            summaries: TileLru::new(MAX_CACHED_SUMMARIES),
            main,
            wider,
            lift_m,
        };
        if surrounded.footprint(Rect { first: I64Vec2::ZERO, end: grid.samples().as_i64vec2() }, 0).is_none()
        {
            return refuse(
                "the surround is over 300 km from the terrain: is each in the CRS that it states?",
            );
        }
        let (bounds, offset) =
            (surrounded.main.bounds().union(surrounded.lifted(surrounded.wider.bounds())), surrounded.offset);
        let home =
            (surrounded.main.home().0 + offset.as_dvec2(), surrounded.main.home().1 + offset.as_dvec2());
        let pyramid = Self {
            occlusion: TileLru::new(1),
            layout: Layout { range_m: [bounds.low_m, bounds.high_m], home, ..Layout::of(grid) },
            has_holes: true,
            backing: Arc::new(Backing::Surrounded(Box::new(surrounded))),
            tiles: TileCache::new(Budget::DEFAULT),
        };
        Ok((pyramid, offset))
    }

    /// The main terrain of a joint pyramid, and the position of its first sample. Any other pyramid is its
    /// own main terrain.
    pub fn main(&self) -> (&Self, I64Vec2) {
        match &*self.bare().backing {
            Backing::Surrounded(surrounded) => (&surrounded.main, surrounded.offset),
            _ => (self, I64Vec2::ZERO),
        }
    }
}

impl Surrounded {
    fn lifted(&self, Bounds { low_m, high_m }: Bounds) -> Bounds {
        Bounds { low_m: low_m + self.lift_m, high_m: high_m + self.lift_m }
    }

    /// The wider terrain's coarsest level that is at least as fine as `level`.
    fn wider_level(&self, level: i32) -> i32 {
        (level + (self.cell_m / self.wider_cell_m).log2().floor() as i32).clamp(0, self.wider.top_level())
    }

    /// The wider terrain's samples, on `wider_level`, that cover the joint grid's level-0 `samples`. It
    /// includes a margin for filtering.
    fn footprint(&self, samples: Rect, wider_level: i32) -> Option<Rect> {
        let ((first, last), scale) = (samples.area(), 2f64.powi(wider_level));
        let probes =
            Rect::square(I64Vec2::ZERO, 9).points().map(|n| first + (last - first) * n.as_dvec2() / 8.0);
        let cells =
            probes.map(|point| self.to_wider.at(point) / scale).filter(|at| at.is_finite()).map(cell_of);
        let (first, last) = cells.map(|cell| (cell, cell)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let all =
            Rect { first: I64Vec2::ZERO, end: (self.wider.grid().area().1 / scale).ceil().as_i64vec2() + 1 };
        Rect { first, end: last + 2 }.grown(2).overlap(all)
    }

    fn footprint_of(&self, key: TileKey) -> Option<Rect> {
        let samples =
            Rect::square((key.index * TILE_CELLS as i64 - 1) << key.level, (TILE_SIDE - 1) << key.level);
        self.footprint(samples, self.wider_level(key.level))
    }

    /// Converts a key of the joint pyramid to the main pyramid's key, if the tile touches the main terrain.
    fn main_key(&self, key: TileKey) -> Option<TileKey> {
        let ((first, last), offset) = (key.area(), self.offset.as_dvec2());
        let touches = (first.cmple(offset + self.main.grid().area().1) & last.cmpge(offset)).all();
        touches.then(|| TileKey { index: key.index - (self.offset >> key.level) / TILE_CELLS as i64, ..key })
    }

    fn make_tile(&self, key: TileKey) -> Result<Arc<Tile>> {
        let mut samples = match self.main_key(key).filter(|_| key.level <= self.main.top_level()) {
            None => vec![f32::NAN; TILE_SIDE * TILE_SIDE],
            Some(own) => match self.main.tile(own)? {
                Some(tile) if !tile.samples.iter().any(|height| height.is_nan()) => return Ok(tile),
                Some(tile) => tile.samples.clone(),
                None => self.main.read(key.level, own.samples())?.values,
            },
        };
        if let Some(footprint) = self.footprint_of(key) {
            let level = self.wider_level(key.level);
            let (heights, scale, shrink) =
                (self.wider.read(level, footprint)?, key.scale(), 0.5f64.powi(level));
            for (sample, height) in
                key.samples().points().zip(&mut samples).filter(|(_, height)| height.is_nan())
            {
                *height = self.lift_m
                    + interpolate_height(&heights, self.to_wider.at(sample.as_dvec2() * scale) * shrink);
            }
        }
        Ok(Arc::new(Tile::new(samples)))
    }
}

impl TileGenerator for Surrounded {
    fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        self.summaries.get_or_try_insert(key, || {
            let mut parts = Vec::new();
            if let Some(own) = self.main_key(key) {
                let is_above_root = key.level > self.main.top_level();
                let error_m = if is_above_root { ALWAYS_REFINE_ERROR_M } else { 0.0 };
                let touched = Summary { has_rim: true, ..Summary::whole(self.main.bounds(), error_m) };
                let summary = if is_above_root { None } else { self.main.summary(own)? };
                if let Some(whole) = summary.filter(|summary| !summary.has_rim && !summary.has_holes) {
                    return Ok(Some(whole));
                }
                parts.push(summary.unwrap_or(touched));
            }
            if let Some(footprint) = self.footprint_of(key) {
                let level = self.wider_level(key.level);
                for part in footprint.cut_from(I64Vec2::ZERO, TILE_CELLS) {
                    let summary = self.wider.summary(self.wider.tile_containing(level, part.first))?;
                    parts.extend(
                        summary.map(|summary| Summary { bounds: self.lifted(summary.bounds), ..summary }),
                    );
                }
            }
            // The height that resampling may cut off a peak with 45° sides.
            let missed_m = (0.5 * self.cell_m * key.scale()) as f32;
            let merged = parts.into_iter().reduce(Summary::union);
            Ok(merged.map(|merged| Summary {
                error_m: if key.level == 0 { 0.0 } else { merged.error_m + missed_m },
                has_holes: false,
                has_rim: true,
                ..merged
            }))
        })
    }

    fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        self.summary(key)?.map(|_| self.make_tile(key)).transpose()
    }
}
