//! Traces sunlight on the device. The shadow pass, which pictures also use, runs from the samples of a map.
//! The skyline pass finds horizons from those samples or from one point.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, UVec2, Vec2};

use super::ground::Ground;
use super::schedule::Step;
use crate::frame::{
    Features, FrameDescriptor, FrameOutput, Hits, Pass, Quadtree, RayStart, Sequence, StripOutput, Tracer,
    stride_for,
};
use crate::geo::{Area, SunField, corners_of, slice, system_time};
use crate::gpu::Gpu;
use crate::gpu::uniforms::{self, Bearing, FAR_M, Frame, Sum, WHOLE_STEP};
use crate::monitor::{Progress, checkpoint};
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::residency::{SHADOW_ERROR_PER_M, Selection, ShadowRays, View, ViewVolume};
use crate::source::{Field, Rect};
use crate::{Result, Site, Sun};

/// The memory of one ray outside the strip's buffers: its origin, and either its results for two frames or
/// its sum.
pub(super) const RAY_BYTES: usize = size_of::<Option<RayStart>>() + 3 * size_of::<Sum>();
/// Must equal the constant of the same name in `skyline.wgsl`.
const SKYLINE_ERROR_PER_M: f64 = 1.0 / 2048.0;
/// The most tiles to request room for. Rays meet few of a large quadtree's tiles, so more slots would only
/// take time to clear.
const MAX_RESIDENT_TILES: usize = 512;

pub(super) struct MapTracer<'a> {
    scene: MapScene<'a>,
    tracer: Tracer,
}

/// The inputs that all frames of a map share.
struct MapScene<'a> {
    site: &'a Site,
    ground: &'a Ground,
    bases: Vec<[f32; 4]>,
}

/// The origins of a rectangular batch of rays.
struct RayBatch {
    size: UVec2,
    /// A view that covers the origins.
    view: View,
    hits: Hits,
}

/// A ray's level 0 tile, its origin within that tile, and the height of any roof there above the ground.
type RayOrigin = (TileKey, Vec2, Option<f32>);

/// Two values for each ray: distance and visibility from the shadow pass, or the horizon's distance and slope
/// from the skyline pass.
type RayResults = Vec<[f32; 2]>;

impl<'a> MapTracer<'a> {
    pub fn new(site: &'a Site, ground: &'a Ground) -> Result<Self> {
        let gpu = site.gpu.clone().map_or_else(Gpu::new, Ok)?;
        gpu.notices().for_each(|notice| site.terrain.pager.add_notice(notice));
        let scene = MapScene { site, ground, bases: uniforms::bases(ground.grid(), site.north) };
        Ok(Self { scene, tracer: Tracer::new(&gpu)? })
    }

    /// For each of `suns` in turn, calls `on_result` with the sun's index and its visibility at each sample
    /// in `mask`.
    pub fn visibility(
        &mut self,
        samples: Rect,
        mask: &[bool],
        suns: &[Sun],
        on_result: &mut dyn FnMut(usize, Field) -> Result<()>,
    ) -> Result<()> {
        let Self { scene, tracer } = self;
        let (risen, rays) = (scene.risen_suns(samples, mask, suns)?, scene.rays_from_samples(samples, mask)?);
        let mut sequence = Sequence::new(risen.len());
        (0..suns.len()).try_for_each(|number| {
            let Ok(frame_index) = risen.binary_search(&number) else {
                return on_result(number, Field::filled(samples, 0.0));
            };
            let layers = scene.trace_frame(tracer, &mut sequence, frame_index, &|n| {
                scene.shadow_frame(&rays, &suns[risen[n]])
            })?;
            on_result(
                number,
                Field { rect: samples, values: layers.iter().map(|&[_, visibility]| visibility).collect() },
            )
        })
    }

    /// Returns the hours of sun during `steps` at each sample in `mask`, and the clock times of first and
    /// last light. The times are negative if there is no light. The sums are accumulated on the device.
    pub fn hours(
        &mut self,
        samples: Rect,
        mask: &[bool],
        steps: &[Step],
        on_progress: Progress<'_>,
    ) -> Result<Vec<[f32; 3]>> {
        let Self { scene, tracer } = self;
        let sun_in = |step: &Step| Ok(Sun { time: Some(system_time(step.middle())?), ..scene.site.sun });
        let suns = steps.iter().map(sun_in).collect::<Result<Vec<_>>>()?;
        let (risen, rays) =
            (scene.risen_suns(samples, mask, &suns)?, scene.rays_from_samples(samples, mask)?);
        let (stride, longest) =
            (stride_for(rays.size.x) as usize, steps.iter().map(Step::hours).fold(0.0, f64::max));
        let totals_of = |&Sum { low, high, clock }: &Sum| match u64::from(high) << 32 | u64::from(low) {
            0 => [0.0, -1.0, -1.0],
            sum => [(sum as f64 / WHOLE_STEP * longest) as f32, clock.x, clock.y],
        };
        scene.retrying(tracer, |tracer| {
            let bytes = stride * rays.size.y as usize * size_of::<Sum>();
            let (sums, mut sequence) =
                (tracer.device().storage_buffer("sums", bytes)?, Sequence::new(risen.len()));
            let describe = &mut |_: &mut Tracer, n: usize| {
                let (mut frame, step) = (scene.shadow_frame(&rays, &suns[risen[n]])?, &steps[risen[n]]);
                (frame.uniforms.step_clock, frame.uniforms.step_weight) =
                    (step.clock.into(), (step.hours() / longest) as f32);
                Ok((FrameDescriptor { output: FrameOutput::Sums(sums.clone()), ..frame }, ()))
            };
            for n in 0..risen.len() {
                sequence.finish(tracer, n, describe, &|(), _| {}, &mut |share| {
                    on_progress((n as f64 + share) / risen.len() as f64)
                })?;
            }
            let readback = tracer.queue.download(&[(&sums, bytes)])?;
            tracer.queue.read(readback, |bytes| {
                let rows = bytemuck::cast_slice(bytes).chunks(stride);
                rows.flat_map(|row| &row[..rays.size.x as usize]).map(totals_of).collect()
            })
        })
    }

    /// For each of `directions`, calls `on_result` with the direction's index and the horizon of each sample
    /// in `mask`. A horizon is a distance and a slope. The distance is negative unless an object forms the
    /// horizon, and the slope is at least the direction's minimum.
    pub fn horizons_of_objects(
        &mut self,
        samples: Rect,
        mask: &[bool],
        directions: &[Bearing],
        on_result: &mut dyn FnMut(usize, RayResults) -> Result<()>,
    ) -> Result<()> {
        let Self { scene, tracer } = self;
        let (rays, mut sequence) = (scene.rays_from_samples(samples, mask)?, Sequence::new(directions.len()));
        let to_metres = scene.ground.grid().basis(samples.centre(), scene.site.north).inverse();
        let describe = |n: usize| {
            let (min_slope, toward) =
                (directions[n].min_slope.into(), to_metres * directions[n].velocity.as_dvec2());
            let mut frame = scene.frame(
                &rays,
                scene.horizon_search_sun(toward.x.atan2(toward.y).to_degrees(), min_slope, 0.02)?,
                Pass::Skyline,
            )?;
            frame.bearings = vec![directions[n]];
            frame.features.seeks_objects = true;
            Ok(frame)
        };
        (0..directions.len())
            .try_for_each(|n| on_result(n, scene.trace_frame(tracer, &mut sequence, n, &describe)?))
    }

    /// Returns the horizon's slope and distance along each of `bearings`, from the position `within` the
    /// patch of `cell`. That patch must have no hole. The distance is negative where no ground rises above
    /// the horizon beyond the data.
    pub fn skyline(
        &mut self,
        (cell, within): (I64Vec2, DVec2),
        bearings: impl Iterator<Item = Bearing>,
    ) -> Result<Vec<[f64; 2]>> {
        let (Self { scene, tracer }, tile) = (self, TileKey::over(0, cell));
        let from_m = scene.site.min_distance_m as f32;
        let bearings = Vec::from_iter(bearings.map(|bearing| Bearing { from_m, ..bearing }));
        // Rounded to `HIT_GRAIN` of `primary.wgsl`, so that the point stays exact when traversal mirrors it.
        let point = cell.as_dvec2() + (within * 16384.0).round() / 16384.0;
        let origin = (tile, (point - tile.area().0).as_vec2(), scene.ground.roof_at(point)?);
        let origins = bearings.iter().map(|_| Some(origin));
        let rays = scene.rays_from_origins(UVec2::new(bearings.len() as u32, 1), (point, point), origins)?;
        let describe = |_| {
            let all_round =
                scene.horizon_search_sun(0.0, scene.ground.lowest_horizon(scene.site.above_m), f64::MAX)?;
            Ok(FrameDescriptor {
                bearings: bearings.clone(),
                ..scene.frame(&rays, all_round, Pass::Skyline)?
            })
        };
        let layers = scene.trace_frame(tracer, &mut Sequence::new(1), 0, &describe)?;
        Ok(layers.iter().map(|&[distance_m, slope]| [slope, distance_m].map(f64::from)).collect())
    }
}

impl MapScene<'_> {
    /// Returns the indices of the `suns` that are high enough that they may light a sample in `mask`.
    fn risen_suns(&self, samples: Rect, mask: &[bool], suns: &[Sun]) -> Result<Vec<usize>> {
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

    fn rays_from_samples(&self, samples: Rect, mask: &[bool]) -> Result<RayBatch> {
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

    fn frame(&self, rays: &RayBatch, shadow_rays: ShadowRays, pass: Pass) -> Result<FrameDescriptor> {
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

    fn shadow_frame(&self, rays: &RayBatch, sun: &Sun) -> Result<FrameDescriptor> {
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
    fn horizon_search_sun(&self, azimuth_deg: f64, slope: f64, across: f64) -> Result<ShadowRays> {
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
    fn trace_frame(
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
    fn retrying<T>(&self, tracer: &mut Tracer, work: impl FnMut(&mut Tracer) -> Result<T>) -> Result<T> {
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
