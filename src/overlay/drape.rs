//! A scene's overlays as one pyramid of colour on the terrain's grid, so that the shaders need know
//! nothing of their CRSs or their number.
//!
//! A texel of level 0 is the cell around one sample. Levels go below 0 as far as the overlays have detail.

use glam::{DVec2, I64Vec2, Vec4};

use super::Overlay;
use super::fitting::Fitting;
use super::mips::{MIP_TILE_BYTES, halve};
use super::resample::Resampler;
use crate::Result;
use crate::budget::Budget;
use crate::geo::Grid;
use crate::palette::encoded;
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::source::{Rect, Rgba};

/// Enough that a tile's second mip has a border too.
const BORDER: usize = 2;
/// Texels along a tile's side. `DRAPE_SIDE` in `drape.wgsl`.
pub(crate) const DRAPE_SIDE: usize = TILE_CELLS + 2 * BORDER;
/// A tile there is one cell, and the shader counts tiles in whole cells.
const FINEST_LEVEL: i32 = -8;

/// Its texels, and those halved: sRGB of colours that were multiplied by their opacity.
pub(crate) type DrapeTile = [Vec<Rgba>; 2];

pub(crate) struct Drape {
    /// From the bottom up.
    layers: Vec<(Overlay, Fitting)>,
    pub finest_level: i32,
}

impl Drape {
    /// `budget` is for the overlays' own tiles.
    pub fn new<'a>(overlays: impl Iterator<Item = &'a Overlay>, grid: &Grid, budget: Budget) -> Result<Self> {
        let fit = |overlay: &Overlay| Ok((overlay.clone(), Fitting::new(&overlay.0.mips.image, grid)?));
        let layers = overlays.map(fit).collect::<Result<Vec<_>>>()?;
        for (overlay, _) in &layers {
            overlay.0.mips.recent.set_capacity(budget.holds(1.0 / layers.len() as f64, MIP_TILE_BYTES));
        }
        // Finer than the pixels, so that the sampler's own blending blurs neither them nor the borders of classes.
        let finest = |(overlay, fitting): &(Overlay, Fitting)| {
            -(fitting.pixels_per_cell * if overlay.0.has_classes { 32.0 } else { 1.99 }).log2().ceil() as i32
        };
        let finest_level = layers.iter().map(finest).min().unwrap_or(0).clamp(FINEST_LEVEL, 2);
        Ok(Self { layers, finest_level })
    }

    /// It fails as `new` would, if the overlay misses the grid.
    #[cfg(feature = "viewer")]
    pub fn check(overlay: &Overlay, grid: &Grid) -> Result<()> {
        Fitting::new(&overlay.0.mips.image, grid).map(drop)
    }

    pub fn is_of<'a>(&self, overlays: impl Iterator<Item = &'a Overlay>) -> bool {
        overlays.eq(self.layers.iter().map(|(overlay, _)| overlay))
    }

    /// How many texels along a cell keep all its detail.
    pub fn pixels_per_cell(&self) -> f64 {
        let wanted = |(overlay, fitting): &(Overlay, Fitting)| {
            fitting.pixels_per_cell * if overlay.0.has_classes { 4.0 } else { 1.0 }
        };
        self.layers.iter().map(wanted).fold(0.0, f64::max)
    }

    /// Lays it over the `texels` of `rect`, which are linear. `to_point` gives a texel's point on the grid.
    pub fn lay(
        &self,
        grid: &Grid,
        rect: Rect,
        to_point: &dyn Fn(DVec2) -> DVec2,
        texels: &mut [Vec4],
    ) -> Result<()> {
        self.layers.iter().try_for_each(|(overlay, fitting)| {
            let place = |texel: DVec2| fitting.pixel(grid, to_point(texel));
            Resampler { overlay: &overlay.0, place: &place, rect, texels }.lay(rect)
        })
    }

    pub fn tile(&self, grid: &Grid, key: TileKey) -> Result<DrapeTile> {
        let rect = Rect::square(key.index * TILE_CELLS as i64, TILE_CELLS).grown(BORDER as i64);
        let texel_of = |point: DVec2| (point + 0.5) / key.scale() - 0.5;
        // Past the terrain, the last texels on it are repeated: an overlay that ends there must not fade out.
        let first = texel_of(grid.area().0 - 0.5).ceil().as_i64vec2();
        let last = texel_of(grid.area().1 + 0.5).floor().as_i64vec2().max(first);
        let [first, last] = [first, last].map(|texel| texel.clamp(rect.first, rect.end - 1));
        let filled = Rect { first, end: last + I64Vec2::ONE };

        let mut texels = vec![Vec4::ZERO; filled.len()];
        self.lay(grid, filled, &|texel| (texel + 0.5) * key.scale() - 0.5, &mut texels)?;
        let mut full = Vec::with_capacity(rect.len());
        rect.points().for_each(|at| full.push(encoded(texels[filled.index(at.clamp(first, last))])));
        let halved = halve(&full, DRAPE_SIDE);
        Ok([full, halved])
    }
}
