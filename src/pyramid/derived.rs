//! A pyramid whose tiles are made from another's.

use std::sync::Arc;

use super::{Backing, Bounds, Pyramid, Recent, Summary, TILE_CELLS, Tile, TileKey, host_tiles};
use crate::Result;
use crate::budget::Budget;
use crate::geo::{Area, cell_of};
use crate::source::{Layout, Rect};

/// Up to this many samples a side, an area's bounds are read off them.
const MOST_SCANNED: usize = 80;

/// Makes the tiles.
pub(crate) trait Maker: Send + Sync {
    fn summary(&self, key: TileKey) -> Result<Option<Summary>>;

    /// Of a tile that has a summary.
    fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>>;
}

pub(super) struct Derived {
    pub base: Arc<Pyramid>,
    pub maker: Box<dyn Maker>,
    /// If its ground is its base's, with objects on it.
    pub objects: Option<Standing>,
}

/// What a pyramid promises of its objects.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub finest_level: i32,
    pub tallest_m: f32,
}

impl Pyramid {
    /// With `objects`, `layout` is that of `base`.
    pub fn derived(
        base: Arc<Self>,
        layout: Layout,
        maker: Box<dyn Maker>,
        objects: Option<Standing>,
    ) -> Self {
        Self {
            layout,
            has_holes: base.has_holes,
            backing: Backing::Derived(Box::new(Derived { base, maker, objects })),
            tiles: Recent::new(host_tiles(Budget::USUAL) / 2),
            occlusion: Recent::new(1),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn objects(&self) -> Option<Standing> {
        if let Backing::Derived(derived) = &self.backing { derived.objects } else { None }
    }

    /// Its ground alone, if it has objects.
    pub fn under_objects(&self) -> Option<&Arc<Self>> {
        let Backing::Derived(derived) = &self.backing else { return None };
        derived.objects.map(|_| &derived.base)
    }

    /// The side of a cell, here or in what it is made from, whichever is less.
    pub fn least_cell_m(&self) -> f64 {
        let own_m = self.grid().central_cell_m().x;
        if let Backing::Derived(derived) = &self.backing {
            own_m.min(derived.base.least_cell_m())
        } else {
            own_m
        }
    }

    /// Its ground alone.
    pub fn bare(&self) -> &Self {
        self.under_objects().map_or(self, |base| base)
    }

    /// Nothing is higher, of the ground or on it.
    pub fn top_m(&self) -> f32 {
        self.bounds().high_m + self.objects().map_or(0.0, |objects| objects.tallest_m)
    }

    /// The coarsest level that there are tiles of.
    pub fn top_level(&self) -> i32 {
        if self.grid().is_endless() { 28 } else { super::build::root_of(self.grid()).level }
    }

    /// The samples of `level` that the surface over `area` rests on.
    pub fn samples_under(&self, level: i32, (least, most): Area) -> Option<Rect> {
        let (scale, (first, last)) = (2f64.powi(level), self.grid().area());
        let all = Rect { first: cell_of(first / scale), end: (last / scale).ceil().as_i64vec2() + 1 };
        Rect { first: cell_of(least / scale), end: cell_of(most / scale) + 2 }.overlap(all)
    }

    /// What holds for the surface of `level` over an area of a few tiles at most.
    pub fn summary_over(&self, level: i32, area: Area) -> Result<Option<Summary>> {
        let Some(samples) = self.samples_under(level, area) else { return Ok(None) };
        let mut parts = Vec::new();
        for part in samples.cut_from(glam::I64Vec2::ZERO, TILE_CELLS) {
            parts.extend(self.summary(self.tile_with(level, part.first))?);
        }
        let Some(whole) = parts.into_iter().reduce(Summary::union) else { return Ok(None) };
        if level > 0 || samples.size().max_element() > MOST_SCANNED {
            return Ok(Some(whole));
        }
        let heights = self.read(0, samples)?.values;
        let [low_m, high_m] = [f32::min, f32::max].map(|pick| heights.iter().copied().fold(f32::NAN, pick));
        let has_holes = heights.iter().any(|height| height.is_nan());
        Ok((!low_m.is_nan()).then_some(Summary { bounds: Bounds { low_m, high_m }, has_holes, ..whole }))
    }
}
