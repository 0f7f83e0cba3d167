//! Computes a mesh's unlit colour at any point, as a map would show it in full light, and bakes its texture.

use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, I64Vec2, Vec2, Vec3, Vec4};
use image::RgbImage;

use super::Meshing;
use crate::budget::share;
use crate::monitor::checkpoint;
use crate::overlay::Drape;
use crate::palette::{ALBEDO_OF_WHITE, Climate, GroundColors, encode_srgb};
use crate::pyramid::Pyramid;
use crate::source::{Field, Rect};
use crate::{North, Result, Terrain};

/// The sRGB colour of a base.
pub(super) const BASE_COLOR: [u8; 3] = [167, 154, 139];
/// Overlays are resampled this many rows at a time.
const CHUNK_ROWS: i64 = 128;

/// The colour sources and settings that all the meshes of one terrain share.
pub(super) struct MeshPalette {
    pub pyramid: Arc<Pyramid>,
    ground: GroundColors,
    drape: Option<Drape>,
    texture_side: u32,
    pub is_low_poly: bool,
}

/// Computes the colours of one mesh.
#[derive(Clone)]
pub(super) struct MeshPainter {
    pub palette: Arc<MeshPalette>,
    /// The heights of `rect` and of a margin around it.
    pub field: Arc<Field>,
    pub rect: Rect,
}

impl MeshPalette {
    pub fn new(terrain: &Terrain, meshing: &Meshing) -> Result<Self> {
        let (pyramid, overlays) = (
            terrain.pager.pyramid.clone(),
            meshing.land_cover.iter().chain(&meshing.imagery).flat_map(crate::Overlay::stack),
        );
        let climate = Climate::of(pyramid.grid(), pyramid.bare().bounds())
            .with_overrides(meshing.dryness, meshing.snow_line_m);
        let budget = terrain.pager.budget().part(share::MESH_OVERLAYS);
        Ok(Self {
            ground: GroundColors::new(&meshing.colors, climate, pyramid.bare().bounds()),
            drape: overlays
                .clone()
                .next()
                .map(|_| Drape::new(overlays, pyramid.grid(), budget))
                .transpose()?,
            texture_side: meshing.texture_side,
            is_low_poly: meshing.is_low_poly || pyramid.grid().block_m.is_some(),
            pyramid,
        })
    }
}

impl MeshPainter {
    /// Returns a function from a UV to the ground's linear colour there, without overlays.
    fn ground_sampler(&self) -> impl Fn(Vec2) -> Vec3 {
        let basis: DMat2 = self.palette.pyramid.grid().basis(self.rect.centre(), North::True);
        let (to_metres, surface) = (basis.transpose().as_mat2(), self.surface_sampler());
        move |uv| {
            let (height_m, rise) = surface(uv);
            self.palette.ground.at(height_m, (to_metres * rise).length())
        }
    }

    /// Returns a function from a UV to the ground's height there, and its smoothed rise per cell.
    pub fn surface_sampler(&self) -> impl Fn(Vec2) -> (f32, Vec2) {
        let Self { field, rect, .. } = self;
        let (cells, stride) = ((rect.size() - 1).as_vec2(), field.rect.size().x);
        move |uv| {
            let cell = (uv * cells).as_usizevec2().min(rect.size() - 2);
            let (first, within) =
                (field.rect.index(rect.first + cell.as_i64vec2()), uv * cells - cell.as_vec2());
            let mut sum = Vec4::ZERO;
            for (step, share) in [
                (0, (1.0 - within.x) * (1.0 - within.y)),
                (1, within.x * (1.0 - within.y)),
                (stride, (1.0 - within.x) * within.y),
                (stride + 1, within.x * within.y),
            ] {
                let (index, height_m) = (first + step, field.values[first + step]);
                let rise = |step: usize| {
                    let (before, after) =
                        (height_m - field.values[index - step], field.values[index + step] - height_m);
                    [before.midpoint(after), before, after]
                        .into_iter()
                        .find(|rise| !rise.is_nan())
                        .unwrap_or(0.0)
                };
                if share > 0.0 && !height_m.is_nan() {
                    sum += share * Vec4::new(rise(1), rise(stride), height_m, 1.0);
                }
            }
            let mean = sum / sum.w.max(1e-9);
            (mean.z, Vec2::new(mean.x, mean.y))
        }
    }

    /// The size of a texture with this many texels along a cell, or as near as the limit allows.
    pub fn texture_size(&self, texels_per_cell: f64) -> DVec2 {
        let wanted = (self.rect.size() - 1).as_dvec2() * texels_per_cell;
        (wanted * (f64::from(self.palette.texture_side) / wanted.max_element()).min(1.0))
            .round()
            .max(DVec2::ONE)
    }

    /// Returns the mesh's texture. It has a texel for each cell, or more if the overlays are finer, up to the
    /// size limit.
    pub fn texture(&self) -> Result<RgbImage> {
        let (palette, cells) = (&self.palette, (self.rect.size() - 1).as_dvec2());
        let finest = palette.drape.as_ref().map(|drape| drape.pixels_per_cell(palette.pyramid.grid()));
        let size = self.texture_size(finest.unwrap_or(1.0).max(1.0));
        let (ground, mut texture) = (self.ground_sampler(), RgbImage::new(size.x as u32, size.y as u32));
        let step = cells / size;
        let to_point = DAffine2::from_scale_angle_translation(step, 0.0, self.rect.area().0 + step / 2.0);
        for (chunk, pixels) in (0..).zip(texture.chunks_mut(3 * CHUNK_ROWS as usize * size.x as usize)) {
            checkpoint()?;
            let end = size.as_i64vec2().min(I64Vec2::new(i64::MAX, (chunk + 1) * CHUNK_ROWS));
            let rect = Rect { first: I64Vec2::new(0, chunk * CHUNK_ROWS), end };
            let mut texels: Vec<_> = rect
                .points()
                .map(|texel| ground(((texel.as_dvec2() + 0.5) / size).as_vec2()).extend(1.0))
                .collect();
            palette
                .drape
                .iter()
                .try_for_each(|drape| drape.composite(palette.pyramid.grid(), rect, to_point, &mut texels))?;
            pixels
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(texels)
                .for_each(|(pixel, texel)| *pixel = to_srgb(texel.truncate()));
        }
        Ok(texture)
    }

    /// The colours of the earth and the rock under a block's top. Only natural colours have them.
    pub fn strata_colors(&self) -> Option<[[u8; 3]; 2]> {
        let GroundColors::Natural(ground) = &self.palette.ground else { return None };
        Some(ground.strata_albedos().map(albedo_to_srgb))
    }

    /// Returns the colour of each block, sampled at its centre.
    pub fn block_colors(&self) -> Result<Vec<[u8; 3]>> {
        let (Self { field, palette, .. }, blocks) = (self, self.rect.cells());
        let mut colors = Vec::with_capacity(blocks.len());
        for row in (blocks.first.y..blocks.end.y).step_by(CHUNK_ROWS as usize) {
            checkpoint()?;
            let chunk = Rect {
                first: blocks.first.with_y(row),
                end: blocks.end.with_y(blocks.end.y.min(row + CHUNK_ROWS)),
            };
            let own = |block| {
                palette.ground.at(field.values[field.rect.index(block)].max(f32::MIN), 0.0).extend(1.0)
            };
            let (mut texels, to_centre): (Vec<_>, _) =
                (chunk.points().map(own).collect(), DAffine2::from_translation(DVec2::splat(0.5)));
            palette.drape.iter().try_for_each(|drape| {
                drape.composite(palette.pyramid.grid(), chunk, to_centre, &mut texels)
            })?;
            colors.extend(texels.into_iter().map(|texel| to_srgb(texel.truncate())));
        }
        Ok(colors)
    }

    /// Returns a function from a UV to the sRGB colour there, with overlays.
    pub fn sampler(&self) -> Result<impl Fn(Vec2) -> [u8; 3]> {
        let (texture, ground) =
            (self.palette.drape.as_ref().map(|_| self.texture()).transpose()?, self.ground_sampler());
        Ok(move |uv: Vec2| match &texture {
            Some(texture) => {
                let size = glam::UVec2::from(texture.dimensions());
                texture[(uv * size.as_vec2()).as_uvec2().min(size - 1).into()].0
            }
            None => to_srgb(ground(uv)),
        })
    }
}

fn to_srgb(linear: Vec3) -> [u8; 3] {
    let [red, green, blue, _] = encode_srgb(linear.extend(1.0));
    [red, green, blue]
}

pub(super) fn albedo_to_srgb(albedo: Vec3) -> [u8; 3] {
    to_srgb(albedo / ALBEDO_OF_WHITE)
}
