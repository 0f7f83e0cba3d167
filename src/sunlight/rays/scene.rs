//! Describes the frames that trace a site's rays: where the rays start, and which tiles they may meet.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, UVec2, Vec2};

use crate::frame::{
    Features, FrameDescriptor, Hits, Pass, Quadtree, RayStart, Sequence, StripOutput, Tracer,
};
use crate::geo::{Area, SunField, corners_of, slice};
use crate::gpu::uniforms::{self, FAR_M, Frame};
use crate::monitor::checkpoint;
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::residency::{SHADOW_ERROR_PER_M, Selection, ShadowRays, View, ViewVolume};
use crate::source::Rect;
use crate::sunlight::ground::Ground;
use crate::{Result, Site, Sun};

/// Must equal the constant of the same name in `skyline.wgsl`.
const SKYLINE_ERROR_PER_M: f64 = 1.0 / 2048.0;
/// The most tiles to request room for. Rays meet few of a large quadtree's tiles, so more slots would only
/// take time to clear.
const MAX_RESIDENT_TILES: usize = 512;

/// The inputs that all frames of a map share.
pub(super) struct MapScene<'a> {
    pub site: &'a Site,
    pub ground: &'a Ground,
    pub bases: Vec<[f32; 4]>,
}

/// The origins of a rectangular batch of rays.
pub(super) struct RayBatch {
    pub size: UVec2,
    /// A view that covers the origins.
    view: View,
    hits: Hits,
}

/// A ray's level 0 tile, its origin within that tile, and the height of any roof there above the ground.
type RayOrigin = (TileKey, Vec2, Option<f32>);

/// Two values for each ray: distance and visibility from the shadow pass, or the horizon's distance and slope
/// from the skyline pass.
pub(in crate::sunlight) type RayResults = Vec<[f32; 2]>;

impl MapScene<'_> {
    /// Returns the indices of the `suns` that are high enough that they may light a sample in `mask`.
    pub fn risen_suns(&self, samples: Rect, mask: &[bool], suns: &[Sun]) -> Result<Vec<usize>> {
        let (Self { site, ground, .. }, mut risen) = (self, Vec::new());
        let lowest_rad = ground.lowest_horizon(site.above_m).atan() - site.sun_radius_rad();
        let wants_any = mask.contains(&true);
        for (number, sun) in suns.iter().enumerate() {
            checkpoint()?;
            let field = SunField::new(sun, ground.grid(), site.north)?;
            let central = field.at(samples.centre());
            let deviations = corners_of(samples.area()).map(|at| field.at(at).distance(central));
            let spread_rad = 2.0 * deviations.into_iter().fold(0.0, f64::max);
            risen.extend((wants_any && central.z.asin() + spread_rad >= lowest_rad).then_some(number));
        }
        Ok(risen)
    }

    pub fn rays_from_samples(&self, samples: Rect, mask: &[bool]) -> Result<RayBatch> {
        let (last_tile, roofs) =
            (self.ground.pyramid().tile_containing(0, samples.end - 1).index, self.ground.roofs(samples)?);
        let origin = |(n, sample): (usize, I64Vec2)| {
            let index = TileKey::over(0, sample).index.min(last_tile);
            let at = (sample - index * TILE_CELLS as i64).as_vec2();
            mask[n].then(|| (TileKey { level: 0, index }, at, roofs.get(n).copied().flatten()))
        };
        self.rays_from_origins(
            samples.size().as_uvec2(),
            samples.area(),
            samples.points().enumerate().map(origin),
        )
    }

    /// Returns rays that all start `within` the patch of `cell`, which must have no hole.
    pub fn rays_from_point(
        &self,
        (cell, within): (I64Vec2, DVec2),
        size: UVec2,
        mask: &[bool],
    ) -> Result<RayBatch> {
        // Rounded to `HIT_GRAIN` of `primary.wgsl`, so that the point stays exact when traversal mirrors it.
        let (point, tile) = (cell.as_dvec2() + (within * 16384.0).round() / 16384.0, TileKey::over(0, cell));
        let origin = (tile, (point - tile.area().0).as_vec2(), self.ground.roof_at(point)?);
        self.rays_from_origins(size, (point, point), mask.iter().map(|is_wanted| is_wanted.then_some(origin)))
    }

    fn rays_from_origins(
        &self,
        size: UVec2,
        area: Area,
        origins: impl Iterator<Item = Option<RayOrigin>>,
    ) -> Result<RayBatch> {
        let (grid, eye, north) = (self.ground.grid(), area.0.midpoint(area.1), self.site.north);
        let view = View {
            slab: None,
            eye,
            eye_height_m: 0.0,
            // The basis at the grid's centre, not at the eye, so that tile selection is the same for every
            // chunk.
            basis: grid.basis(grid.centre(), north),
            north,
            exaggeration: 1.0,
            volume: ViewVolume::Points(area),
            distance_m: 0.0,
            water_m: None,
            max_ripple_rad: None,
            roots: self.ground.roots(eye),
        };
        // The nodes that hold the origins are the same under any sun, so any direction will do here.
        let tree = self.quadtree(&view, &self.horizon_search_sun(0.0, FAR_M, 0.0)?)?;
        let start = |(tile, at, roof_m): RayOrigin| Some(RayStart { node: tree.node_of(tile)?, at, roof_m });
        Ok(RayBatch { size, view, hits: Hits::given(origins.map(|origin| origin.and_then(start)).collect()) })
    }

    fn quadtree(&self, view: &View, shadow_rays: &ShadowRays) -> Result<Quadtree> {
        let selection = Selection::new(self.ground.pyramid(), self.ground.pyramid(), view, shadow_rays)?;
        let mut tree = Quadtree::new(&self.ground.pager, &selection, view, false);
        [tree.min_capacity, tree.preferred_capacity] =
            [1, 2].map(|times| (times * tree.tiles()).min(MAX_RESIDENT_TILES));
        Ok(tree)
    }

    pub fn frame(&self, rays: &RayBatch, shadow_rays: ShadowRays, pass: Pass) -> Result<FrameDescriptor> {
        let uniforms = Frame {
            size: rays.size,
            to_sun: shadow_rays.suns.central.as_vec3(),
            shadow_reach_m: shadow_rays.reach_m as f32,
            origin_lift_m: self.site.above_m as f32,
            ..Frame::over(self.ground.pyramid(), &rays.view.roots, 1.0)
        };
        let has_objects = self.ground.objects.is_some();
        let features = Features { has_objects, basis_varies: true, sun_varies: true, ..Features::default() };
        let tree = Arc::new(self.quadtree(&rays.view, &shadow_rays)?);
        Ok(FrameDescriptor::new(tree, uniforms, features, vec![pass], rays.hits.clone()))
    }

    pub fn shadow_frame(&self, rays: &RayBatch, sun: &Sun) -> Result<FrameDescriptor> {
        let (Self { site, ground, bases }, radius_rad) = (self, self.site.sun_radius_rad());
        let (field, slices) =
            (SunField::new(sun, ground.grid(), site.north)?, slice(radius_rad, site.shadow_rays));
        let (suns, across) = (uniforms::suns(ground.grid(), &field), -slices[0].across);
        let shadow_rays = ShadowRays {
            suns: field,
            radius_rad,
            across,
            reach_m: ground.reach_m(),
            error_per_m: SHADOW_ERROR_PER_M,
        };
        Ok(FrameDescriptor {
            slices,
            suns,
            bases: bases.clone(),
            ..self.frame(rays, shadow_rays, Pass::Shadow)?
        })
    }

    /// Returns a stand-in sun that selects tiles for the skyline pass. It is as low as the lowest horizon
    /// sought, and as wide as the spread of the bearings.
    pub fn horizon_search_sun(&self, azimuth_deg: f64, slope: f64, across: f64) -> Result<ShadowRays> {
        let sun = Sun::new(azimuth_deg, slope.atan().to_degrees());
        let suns = SunField::new(&sun, self.ground.grid(), self.site.north)?;
        Ok(ShadowRays {
            suns,
            radius_rad: 0.0,
            across,
            reach_m: self.ground.reach_m(),
            error_per_m: SKYLINE_ERROR_PER_M,
        })
    }

    /// Traces frame `number` of a sequence to completion, and returns each ray's results.
    pub fn trace_frame(
        &self,
        tracer: &mut Tracer,
        sequence: &mut Sequence<RayResults>,
        number: usize,
        describe: &dyn Fn(usize) -> Result<FrameDescriptor>,
    ) -> Result<RayResults> {
        let describe = &mut |_: &mut Tracer, number| {
            let frame = FrameDescriptor { keeps_layers: true, ..describe(number)? };
            let layers = vec![[0.0; 2]; frame.uniforms.size.element_product() as usize];
            Ok((frame, layers))
        };
        let on_result = |layers: &mut RayResults, strip: StripOutput<'_>| {
            for (y, row) in (strip.rows.start as usize..).zip(strip.layers()) {
                layers[y * row.len()..][..row.len()].copy_from_slice(row);
            }
        };
        self.retrying(tracer, |tracer| {
            Ok(sequence.finish(tracer, number, describe, &on_result, &mut |_| checkpoint())?.0)
        })
    }

    /// Runs `work` through `Tracer::retrying`, and forwards the pager's notices to the site's terrain. With a
    /// surround, the ground has its own pager, whose notices the user would otherwise never see.
    pub fn retrying<T>(&self, tracer: &mut Tracer, work: impl FnMut(&mut Tracer) -> Result<T>) -> Result<T> {
        let done = tracer.retrying(&self.ground.pager, work);
        self.ground.pager.notices().into_iter().for_each(|notice| self.site.terrain.pager.add_notice(notice));
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::reflection::{constant, parse};
    use crate::gpu::{Storage, shaders};

    #[test]
    fn the_skyline_kernel_accepts_the_error_that_tiles_are_selected_for() {
        let module = parse(&shaders::assemble(shaders::RAYS, Storage::Buffers));
        assert_eq!(constant(&module, "SKYLINE_ERROR_PER_M"), SKYLINE_ERROR_PER_M);
    }
}
