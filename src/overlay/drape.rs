//! A scene's overlays as one pyramid of colour on the terrain's grid, so that the shaders need know
//! nothing of their CRSs or their number.
//!
//! A texel of level 0 is the cell around one sample, or one block. Levels go below 0 as far as the overlays have detail.

use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, I64Vec2, Vec4};

use super::fitting::Fitting;
use super::mips::{MIP_TILE_BYTES, halve};
use super::resample::Resampler;
use super::{Content, CoverShapes, Overlay, RasterOverlay};
use crate::Result;
use crate::budget::Budget;
use crate::geo::Grid;
use crate::palette::Rgba;
use crate::palette::encoded;
use crate::pyramid::{FINEST_LEVEL, TILE_CELLS, TileKey};
use crate::source::Rect;

/// Enough that a tile's second mip has a border too.
const BORDER: usize = 2;
/// Texels along a tile's side. `DRAPE_SIDE` in `drape.wgsl`.
pub(crate) const DRAPE_SIDE: usize = TILE_CELLS + 2 * BORDER;

/// Its texels, and those halved: sRGB of colours that were multiplied by their opacity.
pub(crate) type DrapeTile = [Vec<Rgba>; 2];

/// Shapes are drawn no finer in a picture, or in a mesh's texture.
const SHAPES_TEXEL_M: [f64; 2] = [0.1, 0.5];

pub(crate) struct Drape {
    /// From the bottom up.
    layers: Vec<(Overlay, DrapeLayer)>,
    pub finest_level: i32,
}

/// An overlay on one grid.
pub(super) enum DrapeLayer {
    Raster(Arc<RasterOverlay>, Box<Fitting>),
    Shapes(CoverShapes),
}

impl DrapeLayer {
    /// It fails if the overlay misses the grid.
    pub fn new(overlay: &Overlay, grid: &Grid) -> Result<Self> {
        match &overlay.content {
            Content::Raster(raster) => Self::of_raster(raster.clone(), grid),
            Content::Shapes(cover) => {
                cover.on(grid, |class| class.color.unwrap_or_default()).map(Self::Shapes)
            }
        }
    }

    pub fn of_raster(raster: Arc<RasterOverlay>, grid: &Grid) -> Result<Self> {
        Fitting::new(&raster.mips.image, grid).map(|fitting| Self::Raster(raster, Box::new(fitting)))
    }

    /// Lays it over the `texels` of `rect`, which are linear. `to_point` gives a texel's point on the grid.
    pub fn lay(&self, grid: &Grid, rect: Rect, to_point: DAffine2, texels: &mut [Vec4]) -> Result<()> {
        match self {
            Self::Raster(overlay, fitting) => {
                let place = |texel| fitting.pixel(grid, to_point.transform_point2(texel));
                Resampler { overlay, place: &place, rect, texels }.lay(rect)
            }
            Self::Shapes(pieces) => {
                let is_of_blocks = grid.block_m.is_some() && to_point.matrix2 == DMat2::IDENTITY;
                pieces.lay(rect, to_point, is_of_blocks, texels);
                Ok(())
            }
        }
    }

    /// How many texels along a cell keep all its detail, in a picture and in a texture.
    fn texels_per_cell(&self, grid: &Grid) -> [f64; 2] {
        match self {
            // Finer than the pixels, so that the sampler's own blending blurs neither them nor the borders of classes.
            Self::Raster(raster, fitting) => (if raster.has_classes { [32.0, 4.0] } else { [1.99, 1.0] })
                .map(|each| each * fitting.pixels_per_cell),
            Self::Shapes(_) => SHAPES_TEXEL_M.map(|texel_m| grid.central_cell_m().max_element() / texel_m),
        }
    }
}

impl Drape {
    /// `budget` is for the overlays' own tiles.
    pub fn new<'a>(overlays: impl Iterator<Item = &'a Overlay>, grid: &Grid, budget: Budget) -> Result<Self> {
        let fit = |overlay: &Overlay| Ok((overlay.clone(), DrapeLayer::new(overlay, grid)?));
        let layers = overlays.map(fit).collect::<Result<Vec<_>>>()?;
        for (_, layer) in &layers {
            if let DrapeLayer::Raster(raster, _) = layer {
                raster.mips.recent.set_capacity(budget.holds(1.0 / layers.len() as f64, MIP_TILE_BYTES));
            }
        }
        let finest = |(_, layer): &(_, DrapeLayer)| -layer.texels_per_cell(grid)[0].log2().ceil() as i32;
        let finest_level = layers.iter().map(finest).min().unwrap_or(0).clamp(FINEST_LEVEL, 2);
        Ok(Self { layers, finest_level: if grid.block_m.is_some() { 0 } else { finest_level } })
    }

    /// It fails as `new` would, if the overlay misses the grid.
    #[cfg(feature = "viewer")]
    pub fn check(overlay: &Overlay, grid: &Grid) -> Result<()> {
        DrapeLayer::new(overlay, grid).map(drop)
    }

    pub fn is_of<'a>(&self, overlays: impl Iterator<Item = &'a Overlay>) -> bool {
        overlays.eq(self.layers.iter().map(|(overlay, _)| overlay))
    }

    /// How many texels of a texture along a cell keep all its detail.
    pub fn pixels_per_cell(&self, grid: &Grid) -> f64 {
        self.layers.iter().map(|(_, layer)| layer.texels_per_cell(grid)[1]).fold(0.0, f64::max)
    }

    /// As `Layer::lay`.
    pub fn lay(&self, grid: &Grid, rect: Rect, to_point: DAffine2, texels: &mut [Vec4]) -> Result<()> {
        self.layers.iter().try_for_each(|(_, layer)| layer.lay(grid, rect, to_point, texels))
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
        let (scale, corner) = (DVec2::splat(key.scale()), if grid.block_m.is_some() { 0.0 } else { -0.5 });
        self.lay(
            grid,
            filled,
            DAffine2::from_scale_angle_translation(scale, 0.0, scale / 2.0 + corner),
            &mut texels,
        )?;
        let mut full = Vec::with_capacity(rect.len());
        rect.points().for_each(|at| full.push(encoded(texels[filled.index(at.clamp(first, last))])));
        let halved = halve(&full, DRAPE_SIDE);
        Ok([full, halved])
    }
}
