//! Finds where a land cover is wooded, so that trees can be scattered there.

use std::sync::Arc;

use glam::{DAffine2, DVec2, I64Vec2, Vec4};

use super::classes::{Class, CoverKind};
use super::drape::MappedOverlay;
use super::images::Bands;
use super::mips::Mips;
use super::{Content, Overlay, RasterOverlay, format_classes, sample_classes};
use crate::geo::{Area, Grid};
use crate::palette::Rgba;
use crate::palette::encode_srgb;
use crate::source::Rect;
use crate::{Error, Legend, Result};

/// An area is searched for woods on a square of this many texels a side.
const SEARCH_SIDE: usize = 16;
/// The most pixels that a search texel may span. In a larger texel, a lone wooded pixel would round away.
const SEARCH_PIXELS: f64 = 4.0;

/// A land cover, recoloured so that alpha is the wooded fraction and red is the fraction under conifers.
pub(crate) struct WoodMap {
    mapped: MappedOverlay,
    grid: Grid,
}

fn color_of(conifer_share: Option<f32>) -> Rgba {
    conifer_share.map_or_else(Rgba::default, |share| encode_srgb(Vec4::new(share, 0.0, 0.0, 1.0)))
}

impl WoodMap {
    /// `classes` lists the wooded classes. If it is empty, a built-in legend or the classes' names decide.
    pub fn new(cover: &Overlay, classes: &[i64], grid: &Grid) -> Result<Self> {
        let (classes, path) = (classes.to_vec(), cover.path());
        let is_listed = !classes.is_empty();
        let share_of = move |class: Option<f32>, known: Option<f32>| match is_listed {
            true => class.filter(|&class| classes.contains(&(class as i64))).map(|_| known.unwrap_or(0.5)),
            false => known,
        };
        let mapped = match &cover.content {
            Content::Shapes(cover) => {
                let share = |class: &Class| {
                    share_of(
                        class.number,
                        if let CoverKind::Wood(share) = class.kind { Some(share) } else { None },
                    )
                };
                if cover.features.all.iter().all(|feature| share(&feature.properties).is_none()) {
                    let cause =
                        "none of its shapes is wooded: give them the class forest, or give --wooded-classes";
                    return Err(Error::read(path, cause));
                }
                MappedOverlay::Shapes(cover.project(grid, |class| color_of(share(class)))?)
            }
            Content::Raster(raster) => {
                let image = raster.mips.image.clone();
                if matches!(image.bands, Bands::Colors) {
                    return Err(Error::read(
                        path,
                        "it holds colours, and woods need one band of class numbers",
                    ));
                }
                let found = sample_classes(&image)?;
                let legend =
                    cover.legend.clone().filter(Legend::is_built_in).or_else(|| Legend::guess_for(&found));
                if legend.is_none() && !is_listed {
                    let cause = format!(
                        "which of its classes ({}) are wooded? Give --wooded-classes",
                        format_classes(&found)
                    );
                    return Err(Error::read(path, cause));
                }
                let colormap = move |class| {
                    color_of(share_of(
                        Some(class),
                        legend.as_ref().and_then(|legend| legend.conifer_share(class)),
                    ))
                };
                MappedOverlay::of_raster(
                    Arc::new(RasterOverlay {
                        mips: Mips::new(image, Arc::new(colormap)),
                        input: None,
                        has_classes: true,
                    }),
                    grid,
                )?
            }
        };
        Ok(Self { mapped, grid: grid.clone() })
    }

    /// Whether the edges are exact, as vector edges are. A partly wooded cell then has a road or a shore in
    /// it.
    pub fn is_exact(&self) -> bool {
        matches!(self.mapped, MappedOverlay::Shapes(_))
    }

    /// For each of `cells`, on a lattice of spacing `step`: the wooded fraction, and the fraction of those
    /// woods that is conifer.
    pub fn shares(&self, cells: Rect, step: DVec2) -> Result<Vec<[f32; 2]>> {
        self.shares_from(DVec2::ZERO, cells, step)
    }

    fn shares_from(&self, origin: DVec2, cells: Rect, step: DVec2) -> Result<Vec<[f32; 2]>> {
        let mut texels = vec![Vec4::ZERO; cells.len()];
        let to_point = DAffine2::from_scale_angle_translation(step, 0.0, origin + step / 2.0);
        self.mapped.composite(&self.grid, cells, to_point, &mut texels)?;
        Ok(texels.into_iter().map(|texel| [texel.w, texel.x / texel.w.max(1e-9)]).collect())
    }

    /// A conservative test for woods in `area`. It may return true for a large area that has none.
    pub fn has_woods_in(&self, area @ (min_corner, max_corner): Area) -> Result<bool> {
        let step = (max_corner - min_corner) / SEARCH_SIDE as f64;
        Ok(match &self.mapped {
            MappedOverlay::Shapes(shapes) => shapes.has_color_in(area),
            MappedOverlay::Raster(_, mapping)
                if step.max_element() * mapping.pixels_per_cell > SEARCH_PIXELS =>
            {
                true
            }
            MappedOverlay::Raster(..) => {
                let cells = Rect::square(I64Vec2::ZERO, SEARCH_SIDE).grown(1);
                self.shares_from(min_corner, cells, step)?.iter().any(|&[wooded, _]| wooded > 0.0)
            }
        })
    }
}
