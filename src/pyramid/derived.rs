//! A pyramid whose tiles are computed from another pyramid, its *base*. Objects and the block world use this.

use std::sync::Arc;

use super::{Backing, Bounds, Derived, ObjectLimits, Pyramid, Summary, TILE_CELLS, TileGenerator, TileLru};
use crate::Result;
use crate::geo::{Area, cell_of};
use crate::source::{Layout, Rect};

/// An area of up to this many samples a side gets exact bounds, by a scan of its samples.
const MAX_SCANNED_SIDE: usize = 80;

impl Pyramid {
    /// Creates a pyramid derived from `base`, which shares the base's cache. If `objects` is given, `layout`
    /// must be the base's layout.
    pub fn derived(
        base: Arc<Self>,
        layout: Layout,
        generator: Box<dyn TileGenerator>,
        objects: Option<ObjectLimits>,
    ) -> Self {
        Self {
            layout,
            has_holes: base.has_holes,
            tiles: base.tiles.share(),
            backing: Arc::new(Backing::Derived(Box::new(Derived { base, generator, objects }))),
            occlusion: TileLru::new(1),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn objects(&self) -> Option<ObjectLimits> {
        if let Backing::Derived(derived) = &*self.backing { derived.objects } else { None }
    }

    /// The pyramid of the bare ground, or `None` if this pyramid has no objects.
    pub fn under_objects(&self) -> Option<&Arc<Self>> {
        let Backing::Derived(derived) = &*self.backing else { return None };
        derived.objects.map(|_| &derived.base)
    }

    /// The smallest cell size of this pyramid and of those that it is derived from.
    pub fn min_cell_m(&self) -> f64 {
        let own_m = self.grid().central_cell_m().x;
        if let Backing::Derived(derived) = &*self.backing {
            own_m.min(derived.base.min_cell_m())
        } else {
            own_m
        }
    }

    /// The pyramid of the bare ground, which is this pyramid if it has no objects.
    pub fn bare(&self) -> &Self {
        self.under_objects().map_or(self, |base| base)
    }

    /// An upper bound on the elevation of the ground and of every object.
    pub fn top_m(&self) -> f32 {
        self.bounds().high_m + self.objects().map_or(0.0, |objects| objects.tallest_m)
    }

    /// The coarsest level that has tiles.
    pub fn top_level(&self) -> i32 {
        if self.grid().is_endless() { 28 } else { super::roots::root_of(self.grid()).level }
    }

    /// The samples of `level` that are needed to interpolate the surface over an area. `None` if it is off
    /// the grid.
    pub fn samples_under(&self, level: i32, (min_corner, max_corner): Area) -> Option<Rect> {
        let (scale, (first, last)) = (2f64.powi(level), self.grid().area());
        let all = Rect { first: cell_of(first / scale), end: (last / scale).ceil().as_i64vec2() + 1 };
        Rect { first: cell_of(min_corner / scale), end: cell_of(max_corner / scale) + 2 }.overlap(all)
    }

    /// Summarises the surface of `level` over `area`, which should span a few tiles at most.
    pub fn summary_over(&self, level: i32, area: Area) -> Result<Option<Summary>> {
        let Some(samples) = self.samples_under(level, area) else { return Ok(None) };
        let mut parts = Vec::new();
        for part in samples.cut_from(glam::I64Vec2::ZERO, TILE_CELLS) {
            parts.extend(self.summary(self.tile_containing(level, part.first))?);
        }
        let Some(merged) = parts.into_iter().reduce(Summary::union) else { return Ok(None) };
        if level > 0 || samples.size().max_element() > MAX_SCANNED_SIDE {
            return Ok(Some(merged));
        }
        let heights = self.read(0, samples)?.values;
        let [low_m, high_m] = [f32::min, f32::max].map(|pick| heights.iter().copied().fold(f32::NAN, pick));
        let has_holes = heights.iter().any(|height| height.is_nan());
        Ok((!low_m.is_nan()).then_some(Summary { bounds: Bounds { low_m, high_m }, has_holes, ..merged }))
    }
}
