//! Traces sunlight on the device. The shadow pass, which pictures also use, runs from the samples of a map.
//! The skyline pass finds horizons from those samples or from one point.
//!
//! `scene` describes the frames, and `sight_lines` has those of a viewshed.

mod scene;
mod sight_lines;

use glam::{DVec2, I64Vec2, UVec2};
use scene::{MapScene, RayResults};
pub(super) use sight_lines::{SightLine, SightOrigin};

use super::ground::Ground;
use super::schedule::Step;
use crate::frame::{FrameDescriptor, FrameOutput, LentTracer, Pass, RayStart, Sequence, Tracer, stride_for};
use crate::geo::system_time;
use crate::gpu::Gpu;
use crate::gpu::uniforms::{self, Bearing, Sum, WHOLE_STEP};
use crate::monitor::Progress;
use crate::source::{Field, Rect};
use crate::{Result, Site, Sun};

/// The memory of one ray outside the strip's buffers: its origin, and either its results for two frames or
/// its sum.
pub(super) const RAY_BYTES: usize = size_of::<Option<RayStart>>() + 3 * size_of::<Sum>();

pub(super) struct MapTracer<'a> {
    scene: MapScene<'a>,
    tracer: LentTracer,
}

impl<'a> MapTracer<'a> {
    pub fn new(site: &'a Site, ground: &'a Ground) -> Result<Self> {
        let gpu = site.gpu.clone().map_or_else(Gpu::new, Ok)?;
        gpu.notices().for_each(|notice| site.terrain.pager.add_notice(notice));
        let scene = MapScene { site, ground, bases: uniforms::bases(ground.grid(), site.north) };
        Ok(Self { scene, tracer: LentTracer::new(site.spare_tracer.as_ref(), &gpu)? })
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

    /// Returns the horizon's slope and distance along each of `bearings`, from a position within the
    /// patch of a cell. That patch must have no hole. The distance is negative where no ground rises above
    /// the horizon beyond the data.
    pub fn skyline(
        &mut self,
        patch: (I64Vec2, DVec2),
        bearings: impl Iterator<Item = Bearing>,
    ) -> Result<Vec<[f64; 2]>> {
        let Self { scene, tracer } = self;
        let from_m = scene.site.min_distance_m as f32;
        let bearings = Vec::from_iter(bearings.map(|bearing| Bearing { from_m, ..bearing }));
        let rays = scene.rays_from_point(
            patch,
            UVec2::new(bearings.len() as u32, 1),
            &vec![true; bearings.len()],
        )?;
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

    /// Removes each of `lines` whose first half is blocked. They are in the order of `samples`, and start at
    /// an origin and a height above it. The ground at distance `t` is `bend * t * t` below level.
    pub fn remove_blocked(
        &mut self,
        samples: Rect,
        lines: &mut [Option<SightLine>],
        origin: (SightOrigin, f64),
        bend: f64,
    ) -> Result<()> {
        self.scene.remove_blocked(&mut self.tracer, samples, lines, origin, bend)
    }
}
