//! Describes the frames that trace the pictures' shadow pass from the samples of a map, and the skyline pass from
//! those or from a point.

use std::sync::Arc;

use glam::{DVec2, I64Vec2, UVec2, Vec2};

use super::ground::Ground;
use super::schedule::{Step, system_time};
use crate::frame::{
    Features, FrameDescriptor, Hits, Output, Pass, Quadtree, Sequence, Start, StripOutput, Tracer, stride_for,
};
use crate::geo::{Area, SunField, corners_of, slice};
use crate::gpu::Gpu;
use crate::gpu::uniforms::{self, Bearing, FAR_M, Frame, Sum, WHOLE_STEP};
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::residency::{ERROR_PER_M, Scope, Selection, Sunward, View};
use crate::source::{Field, Rect};
use crate::{Result, Site, Sun};

/// What a ray takes besides its strip: its start, and its results for two frames or its sum.
pub(super) const RAY_BYTES: usize = size_of::<Option<Start>>() + 3 * size_of::<Sum>();
/// Its namesake in `skyline.wgsl`.
const SKYLINE_ERROR_PER_M: f64 = 1.0 / 2048.0;
/// Rays meet few of a large tree's tiles, so more would only take time to clear.
const MOST_RESIDENT: usize = 512;

pub(super) struct MapTracer<'a> {
    scene: MapScene<'a>,
    tracer: Tracer,
}

/// What all of a map's frames share.
struct MapScene<'a> {
    site: &'a Site,
    ground: &'a Ground,
    bases: Vec<[f32; 4]>,
}

/// A rectangle of rays.
struct Rays {
    size: UVec2,
    /// Around the points that they start from.
    view: View,
    hits: Hits,
}

/// A ray's tile of level 0, where in that it starts, and the height of any roof there.
type RayOrigin = (TileKey, Vec2, Option<f32>);

/// Each ray's distance and visibility, or its horizon's distance and slope.
type Layers = Vec<[f32; 2]>;

impl<'a> MapTracer<'a> {
    pub fn new(site: &'a Site, ground: &'a Ground) -> Result<Self> {
        let gpu = site.gpu.clone().map_or_else(Gpu::new, Ok)?;
        gpu.notices().for_each(|notice| site.terrain.pager.tell(notice));
        let scene = MapScene { site, ground, bases: uniforms::bases(ground.grid(), site.north) };
        Ok(Self { scene, tracer: Tracer::new(&gpu)? })
    }

    /// Gives `take` the number of each of `suns` in turn, and its visibility at each sample that is `wanted`.
    pub fn visibility(
        &mut self,
        samples: Rect,
        wanted: &[bool],
        suns: &[Sun],
        take: &mut dyn FnMut(usize, Field) -> Result<()>,
    ) -> Result<()> {
        let Self { scene, tracer } = self;
        let (lit, rays) = (scene.lighting(samples, wanted, suns)?, scene.rays_from(samples, wanted)?);
        let mut sequence = Sequence::new(lit.len());
        (0..suns.len()).try_for_each(|number| {
            let Ok(place) = lit.binary_search(&number) else {
                return take(number, Field::filled(samples, 0.0));
            };
            let layers =
                scene.layers(tracer, &mut sequence, place, &|n| scene.shadows(&rays, &suns[lit[n]]))?;
            take(
                number,
                Field { rect: samples, values: layers.iter().map(|&[_, visibility]| visibility).collect() },
            )
        })
    }

    /// The hours of sun in `steps` at each sample that is `wanted`, and its first and last light by the clock, which
    /// are negative if there is none. They are added up on the device.
    pub fn hours(
        &mut self,
        samples: Rect,
        wanted: &[bool],
        steps: &[Step],
        on_share: &mut dyn FnMut(f64),
    ) -> Result<Vec<[f32; 3]>> {
        let Self { scene, tracer } = self;
        let sun_in = |step: &Step| Ok(Sun { time: Some(system_time(step.middle())?), ..scene.site.sun });
        let suns = steps.iter().map(sun_in).collect::<Result<Vec<_>>>()?;
        let (lit, rays) = (scene.lighting(samples, wanted, &suns)?, scene.rays_from(samples, wanted)?);
        let (stride, longest) =
            (stride_for(rays.size.x) as usize, steps.iter().map(Step::hours).fold(0.0, f64::max));
        let light_of = |&Sum { low, high, clock }: &Sum| match u64::from(high) << 32 | u64::from(low) {
            0 => [0.0, -1.0, -1.0],
            sum => [(sum as f64 / WHOLE_STEP * longest) as f32, clock.x, clock.y],
        };
        scene.retrying(tracer, |tracer| {
            let bytes = stride * rays.size.y as usize * size_of::<Sum>();
            let (sums, mut sequence) =
                (tracer.device().storage_buffer("sums", bytes)?, Sequence::new(lit.len()));
            let describe = &mut |_: &Tracer, n: usize| {
                let (mut frame, step) = (scene.shadows(&rays, &suns[lit[n]])?, &steps[lit[n]]);
                (frame.uniforms.step_clock, frame.uniforms.step_weight) =
                    (step.clock.into(), (step.hours() / longest) as f32);
                Ok((FrameDescriptor { output: Output::Sums(sums.clone()), ..frame }, ()))
            };
            for n in 0..lit.len() {
                sequence.finish(tracer, n, describe, &|(), _| {}, &mut |share| {
                    on_share((n as f64 + share) / lit.len() as f64)
                })?;
            }
            let readback = tracer.queue.download(&[(&sums, bytes)])?;
            tracer.queue.read(readback, |bytes| {
                let rows = bytemuck::cast_slice(bytes).chunks(stride);
                rows.flat_map(|row| &row[..rays.size.x as usize]).map(light_of).collect()
            })
        })
    }

    /// For each of `directions`, gives `take` its number and the horizon of each sample
    /// that is `wanted`: its distance, which is negative unless an object makes it, and its slope or the least.
    pub fn horizons_of_objects(
        &mut self,
        samples: Rect,
        wanted: &[bool],
        directions: &[Bearing],
        take: &mut dyn FnMut(usize, Layers) -> Result<()>,
    ) -> Result<()> {
        let Self { scene, tracer } = self;
        let (rays, mut sequence) = (scene.rays_from(samples, wanted)?, Sequence::new(directions.len()));
        let to_metres = scene.ground.grid().basis(samples.centre(), scene.site.north).inverse();
        let describe = |n: usize| {
            let (floor, way) =
                (directions[n].least_slope.into(), to_metres * directions[n].velocity.as_dvec2());
            let mut frame = scene.frame(
                &rays,
                scene.skyward(way.x.atan2(way.y).to_degrees(), floor, 0.02)?,
                Pass::Skyline,
            )?;
            frame.bearings = vec![directions[n]];
            frame.features.seeks_objects = true;
            Ok(frame)
        };
        (0..directions.len()).try_for_each(|n| take(n, scene.layers(tracer, &mut sequence, n, &describe)?))
    }

    /// The horizon's slope and distance along each of `bearings`, from `within` a whole patch. The
    /// distance is negative where no ground rises over the bare horizon.
    pub fn skyline(
        &mut self,
        (cell, within): (I64Vec2, DVec2),
        bearings: impl Iterator<Item = Bearing>,
    ) -> Result<Vec<[f64; 2]>> {
        let (Self { scene, tracer }, tile) = (self, TileKey::over(0, cell));
        let from_m = scene.site.min_distance_m as f32;
        let bearings = Vec::from_iter(bearings.map(|bearing| Bearing { from_m, ..bearing }));
        // As `HIT_GRAIN` in `primary.wgsl`, so that it stays exact when it is mirrored.
        let point = cell.as_dvec2() + (within * 16384.0).round() / 16384.0;
        let origin = (tile, (point - tile.area().0).as_vec2(), scene.ground.roof_at(point)?);
        let origins = bearings.iter().map(|_| Some(origin));
        let rays = scene.rays(UVec2::new(bearings.len() as u32, 1), (point, point), origins)?;
        let describe = |_| {
            let all_round = scene.skyward(0.0, scene.ground.lowest_horizon(scene.site.above_m), f64::MAX)?;
            Ok(FrameDescriptor {
                bearings: bearings.clone(),
                ..scene.frame(&rays, all_round, Pass::Skyline)?
            })
        };
        let layers = scene.layers(tracer, &mut Sequence::new(1), 0, &describe)?;
        Ok(layers.iter().map(|&[distance_m, slope]| [slope, distance_m].map(f64::from)).collect())
    }
}

impl MapScene<'_> {
    /// The numbers of those of `suns` that may light a sample that is `wanted`.
    fn lighting(&self, samples: Rect, wanted: &[bool], suns: &[Sun]) -> Result<Vec<usize>> {
        let (Self { site, ground, .. }, mut lit) = (self, Vec::new());
        let lowest_rad = ground.lowest_horizon(site.above_m).atan() - site.sun_radius_rad();
        let wants_any = wanted.contains(&true);
        for (number, sun) in suns.iter().enumerate() {
            let field = SunField::new(sun, ground.grid(), site.north)?;
            let central = field.at(samples.centre());
            let departures = corners_of(samples.area()).map(|at| field.at(at).distance(central));
            let spread_rad = 2.0 * departures.into_iter().fold(0.0, f64::max);
            lit.extend((wants_any && central.z.asin() + spread_rad >= lowest_rad).then_some(number));
        }
        Ok(lit)
    }

    fn rays_from(&self, samples: Rect, wanted: &[bool]) -> Result<Rays> {
        let (last_tile, roofs) =
            (self.ground.pyramid().tile_with(0, samples.end - 1).index, self.ground.roofs(samples)?);
        let origin = |(place, sample): (usize, I64Vec2)| {
            let index = TileKey::over(0, sample).index.min(last_tile);
            let at = (sample - index * TILE_CELLS as i64).as_vec2();
            wanted[place].then(|| (TileKey { level: 0, index }, at, roofs.get(place).copied().flatten()))
        };
        self.rays(samples.size().as_uvec2(), samples.area(), samples.points().enumerate().map(origin))
    }

    fn rays(
        &self,
        size: UVec2,
        area: Area,
        origins: impl Iterator<Item = Option<RayOrigin>>,
    ) -> Result<Rays> {
        let (grid, eye, north) = (self.ground.grid(), area.0.midpoint(area.1), self.site.north);
        let view = View {
            eye,
            eye_height_m: 0.0,
            // Not the eye's, so that no choice of tiles depends on the part being mapped.
            basis: grid.basis(grid.centre(), north),
            north,
            exaggeration: 1.0,
            scope: Scope::Points(area),
            distance_m: 0.0,
            water_m: None,
            roots: self.ground.roots(eye),
        };
        // The nodes that rays start from are the same under any sun.
        let tree = self.quadtree(&view, &self.skyward(0.0, FAR_M, 0.0)?)?;
        let start = |(tile, at, roof_m): RayOrigin| Some(Start { node: tree.node_of(tile)?, at, roof_m });
        Ok(Rays { size, view, hits: Hits::given(origins.map(|origin| origin.and_then(start)).collect()) })
    }

    fn quadtree(&self, view: &View, sunward: &Sunward) -> Result<Quadtree> {
        let selection = Selection::new(self.ground.pyramid(), self.ground.pyramid(), view, sunward)?;
        let mut tree = Quadtree::new(&self.ground.pager, &selection, view, false);
        [tree.least_capacity, tree.roomy_capacity] =
            [1, 2].map(|times| (times * tree.tiles()).min(MOST_RESIDENT));
        Ok(tree)
    }

    fn frame(&self, rays: &Rays, sunward: Sunward, pass: Pass) -> Result<FrameDescriptor> {
        let uniforms = Frame {
            size: rays.size,
            to_sun: sunward.suns.central.as_vec3(),
            shadow_reach_m: sunward.reach_m as f32,
            above_m: self.site.above_m as f32,
            ..Frame::over(self.ground.pyramid(), &rays.view.roots, 1.0)
        };
        let has_objects = self.ground.objects.is_some();
        let features = Features { has_objects, basis_varies: true, sun_varies: true, ..Features::default() };
        let tree = Arc::new(self.quadtree(&rays.view, &sunward)?);
        Ok(FrameDescriptor::new(tree, uniforms, features, vec![pass], rays.hits.clone()))
    }

    fn shadows(&self, rays: &Rays, sun: &Sun) -> Result<FrameDescriptor> {
        let (Self { site, ground, bases }, radius_rad) = (self, self.site.sun_radius_rad());
        let (field, slices) =
            (SunField::new(sun, ground.grid(), site.north)?, slice(radius_rad, site.shadow_rays));
        let (suns, across) = (uniforms::suns(ground.grid(), &field), -slices[0].across);
        let sunward =
            Sunward { suns: field, radius_rad, across, reach_m: ground.reach_m(), error_per_m: ERROR_PER_M };
        Ok(FrameDescriptor { slices, suns, bases: bases.clone(), ..self.frame(rays, sunward, Pass::Shadow)? })
    }

    /// A sun that is as low as any horizon that is sought, and as wide as the bearings.
    fn skyward(&self, azimuth_deg: f64, slope: f64, across: f64) -> Result<Sunward> {
        let sun = Sun::new(azimuth_deg, slope.atan().to_degrees());
        let suns = SunField::new(&sun, self.ground.grid(), self.site.north)?;
        Ok(Sunward {
            suns,
            radius_rad: 0.0,
            across,
            reach_m: self.ground.reach_m(),
            error_per_m: SKYLINE_ERROR_PER_M,
        })
    }

    /// Finishes one frame of a sequence, and returns its layers.
    fn layers(
        &self,
        tracer: &mut Tracer,
        sequence: &mut Sequence<Layers>,
        number: usize,
        describe: &dyn Fn(usize) -> Result<FrameDescriptor>,
    ) -> Result<Layers> {
        let describe = &mut |_: &Tracer, number| {
            let frame = FrameDescriptor { keeps_layers: true, ..describe(number)? };
            let layers = vec![[0.0; 2]; frame.uniforms.size.element_product() as usize];
            Ok((frame, layers))
        };
        let take = |layers: &mut Layers, strip: StripOutput<'_>| {
            for (y, row) in (strip.rows.start as usize..).zip(strip.layers()) {
                layers[y * row.len()..][..row.len()].copy_from_slice(row);
            }
        };
        self.retrying(tracer, |tracer| Ok(sequence.finish(tracer, number, describe, &take, &mut |_| {})?.0))
    }

    /// With a surround the ground has a pager of its own, whose notices nobody would read.
    fn retrying<T>(&self, tracer: &mut Tracer, work: impl FnMut(&mut Tracer) -> Result<T>) -> Result<T> {
        let done = tracer.retrying(&self.ground.pager, work);
        self.ground.pager.notices().into_iter().for_each(|notice| self.site.terrain.pager.tell(notice));
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::inspect::{constant, parse};
    use crate::gpu::{Storage, shaders};

    #[test]
    fn the_skyline_kernel_accepts_the_error_that_tiles_are_selected_for() {
        let module = parse(&shaders::assemble(shaders::RAYS, Storage::Buffers));
        assert_eq!(constant(&module, "SKYLINE_ERROR_PER_M"), SKYLINE_ERROR_PER_M);
    }
}
