//! The drape: a scene's overlays composited into one pyramid of colour on the terrain's grid, so that the
//! shaders need not know how many overlays there are, or their CRSs.
//!
//! A texel of level 0 is a cell-sized square centred on one sample, or one block of the block world. Levels
//! go below 0 as far as the overlays have detail.

use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, I64Vec2, Vec4};

use super::mapping::ImageMapping;
use super::mips::{MIP_TILE_BYTES, halve};
use super::resample::Resampler;
use super::{Content, CoverShapes, Overlay, RasterOverlay};
use crate::Result;
use crate::budget::Budget;
use crate::geo::Grid;
use crate::palette::Rgba;
use crate::palette::encode_srgb;
use crate::pyramid::{FINEST_LEVEL, TILE_CELLS, TileKey};
use crate::source::Rect;

/// The border around a tile, in texels. It is two wide so that the tile's half-size mip has a border too.
const BORDER: usize = 2;
/// Texels along a tile's side, with the border. It must match `drape.wgsl`.
pub(crate) const DRAPE_SIDE: usize = TILE_CELLS + 2 * BORDER;

/// A tile's texels at full and at half size, as sRGB with premultiplied alpha.
pub(crate) type DrapeTile = [Vec<Rgba>; 2];

/// The finest texel size at which shapes are drawn: in a picture, and in a mesh's texture.
const SHAPES_TEXEL_M: [f64; 2] = [0.1, 0.5];

pub(crate) struct Drape {
    /// The overlays, from the bottom up.
    overlays: Vec<(Overlay, MappedOverlay)>,
    pub finest_level: i32,
}

/// An overlay that has been mapped onto one grid.
pub(super) enum MappedOverlay {
    Raster(Arc<RasterOverlay>, Box<ImageMapping>),
    Shapes(CoverShapes),
}

impl MappedOverlay {
    /// Maps an overlay onto a grid. Fails if they do not overlap.
    pub fn new(overlay: &Overlay, grid: &Grid) -> Result<Self> {
        match &overlay.content {
            Content::Raster(raster) => Self::of_raster(raster.clone(), grid),
            Content::Shapes(cover) => {
                cover.project(grid, |class| class.color.unwrap_or_default()).map(Self::Shapes)
            }
        }
    }

    pub fn of_raster(raster: Arc<RasterOverlay>, grid: &Grid) -> Result<Self> {
        ImageMapping::new(&raster.mips.image, grid).map(|mapping| Self::Raster(raster, Box::new(mapping)))
    }

    /// Composites this overlay over the `texels` of `rect`, which are in linear light. `to_point` maps a
    /// texel to its point on the grid.
    pub fn composite(&self, grid: &Grid, rect: Rect, to_point: DAffine2, texels: &mut [Vec4]) -> Result<()> {
        match self {
            Self::Raster(overlay, mapping) => {
                let to_pixel = |texel| mapping.pixel(grid, to_point.transform_point2(texel));
                let mut resampler = Resampler { overlay, to_pixel: &to_pixel, rect, texels };
                if overlay.mips.image.is_remote {
                    let (first, last) = rect.area();
                    let area = (to_point.transform_point2(first), to_point.transform_point2(last));
                    mapping.pixels_over(grid, area).map_or(Ok(()), |pixels| resampler.prefetch(pixels))?;
                }
                resampler.composite(rect)
            }
            Self::Shapes(shapes) => {
                let is_block_world = grid.block_m.is_some() && to_point.matrix2 == DMat2::IDENTITY;
                shapes.composite(rect, to_point, is_block_world, texels);
                Ok(())
            }
        }
    }

    /// How many texels along a cell preserve this overlay's detail: in a picture, and in a mesh's texture.
    fn texels_per_cell(&self, grid: &Grid) -> [f64; 2] {
        match self {
            // Texels are finer than pixels, so that the GPU's bilinear filter blurs neither pixels nor class
            // borders.
            Self::Raster(raster, mapping) => (if raster.has_classes { [32.0, 4.0] } else { [1.99, 1.0] })
                .map(|each| each * mapping.pixels_per_cell),
            Self::Shapes(_) => SHAPES_TEXEL_M.map(|texel_m| grid.central_cell_m().max_element() / texel_m),
        }
    }
}

impl Drape {
    /// Maps overlays onto a grid. `budget` is shared among the caches of their image tiles.
    pub fn new<'a>(overlays: impl Iterator<Item = &'a Overlay>, grid: &Grid, budget: Budget) -> Result<Self> {
        let fit = |overlay: &Overlay| Ok((overlay.clone(), MappedOverlay::new(overlay, grid)?));
        let overlays = overlays.map(fit).collect::<Result<Vec<_>>>()?;
        for (_, mapped) in &overlays {
            if let MappedOverlay::Raster(raster, _) = mapped {
                raster
                    .mips
                    .cache
                    .set_capacity(budget.capacity_for(1.0 / overlays.len() as f64, MIP_TILE_BYTES));
            }
        }
        let finest = |(_, mapped): &(_, MappedOverlay)| -mapped.texels_per_cell(grid)[0].log2().ceil() as i32;
        let finest_level = overlays.iter().map(finest).min().unwrap_or(0).clamp(FINEST_LEVEL, 2);
        Ok(Self { overlays, finest_level: if grid.block_m.is_some() { 0 } else { finest_level } })
    }

    /// Checks that the overlay overlaps the grid, with the same error as `new`.
    #[cfg(feature = "viewer")]
    pub fn check(overlay: &Overlay, grid: &Grid) -> Result<()> {
        MappedOverlay::new(overlay, grid).map(drop)
    }

    /// Whether this drape was made from exactly these overlays.
    pub fn is_made_from<'a>(&self, overlays: impl Iterator<Item = &'a Overlay>) -> bool {
        overlays.eq(self.overlays.iter().map(|(overlay, _)| overlay))
    }

    /// How many texels along a cell a mesh's texture needs to preserve the detail of every overlay.
    pub fn pixels_per_cell(&self, grid: &Grid) -> f64 {
        self.overlays.iter().map(|(_, mapped)| mapped.texels_per_cell(grid)[1]).fold(0.0, f64::max)
    }

    /// Composites all the overlays, as [`MappedOverlay::composite`] does one.
    pub fn composite(&self, grid: &Grid, rect: Rect, to_point: DAffine2, texels: &mut [Vec4]) -> Result<()> {
        self.overlays.iter().try_for_each(|(_, mapped)| mapped.composite(grid, rect, to_point, texels))
    }

    pub fn tile(&self, grid: &Grid, key: TileKey) -> Result<DrapeTile> {
        let rect = Rect::square(key.index * TILE_CELLS as i64, TILE_CELLS).grown(BORDER as i64);
        let texel_of = |point: DVec2| (point + 0.5) / key.scale() - 0.5;
        // Past the terrain's edge, the last texels are repeated, so that an overlay which ends there does not
        // fade out.
        let first = texel_of(grid.area().0 - 0.5).ceil().as_i64vec2();
        let last = texel_of(grid.area().1 + 0.5).floor().as_i64vec2().max(first);
        let [first, last] = [first, last].map(|texel| texel.clamp(rect.first, rect.end - 1));
        let filled = Rect { first, end: last + I64Vec2::ONE };

        let mut texels = vec![Vec4::ZERO; filled.len()];
        let (scale, corner) = (DVec2::splat(key.scale()), if grid.block_m.is_some() { 0.0 } else { -0.5 });
        self.composite(
            grid,
            filled,
            DAffine2::from_scale_angle_translation(scale, 0.0, scale / 2.0 + corner),
            &mut texels,
        )?;
        let mut full = Vec::with_capacity(rect.len());
        rect.points().for_each(|at| full.push(encode_srgb(texels[filled.index(at.clamp(first, last))])));
        let halved = halve(&full, DRAPE_SIDE);
        Ok([full, halved])
    }
}
