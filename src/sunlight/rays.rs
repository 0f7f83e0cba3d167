//! Runs the pictures' shadow kernel from the samples of a map, and the skyline kernel from a point.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, I64Vec2, UVec2, Vec2};
use wgpu::BufferUsages as Usage;

use super::ground::Ground;
use crate::geo::{Area, SunField, corners_of, slice};
use crate::gpu::uniforms::{self, FAR_M, Frame, Job, Mark, PASS_BUDGET, PAUSE_BYTES, Path, SKY};
use crate::gpu::{Atlas, Contents, Gpu, Kernel, MOST_ROUNDS, Quadtree, Words, shaders};
use crate::pyramid::{TILE_CELLS, TileKey};
use crate::residency::{ERROR_PER_M, Scope, Selection, Sunward, View};
use crate::source::{Field, Rect};
use crate::{Error, North, Result, Site, Sun};

/// What a ray takes: its path on the host, on the device and on the way back, and its pause.
pub(super) const RAY_BYTES: usize = 4 * size_of::<Path>() + PAUSE_BYTES;
/// `ERROR_PER_M` in `skyline.wgsl`.
const SKYLINE_ERROR_PER_M: f64 = 1.0 / 2048.0;
/// Rays meet few of a large tree's tiles, so more would only take time to clear.
const MOST_RESIDENT: usize = 512;

/// Its namesake in `skyline.wgsl` explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Bearing {
    velocity: Vec2,
    from_m: f32,
    least_slope: f32,
}

pub(super) struct Tracer<'a> {
    site: &'a Site,
    ground: &'a Ground,
    gpu: Gpu,
    kernel: Kernel,
    bases: wgpu::Buffer,
    atlas: Option<Atlas>,
    /// Paths, pauses and staging, for the most rays so far.
    buffers: Option<(Words, [wgpu::Buffer; 2])>,
}

/// A rectangle of rays.
struct Starts<'a> {
    size: UVec2,
    /// The points that they start from, and the tiles of level 0 that have those.
    area: Area,
    tiles: Rect,
    /// One for each, where there are objects.
    marks: Vec<Mark>,
    /// A ray's tile and its start there, by the ray's column and row.
    start_of: &'a dyn Fn(I64Vec2) -> Option<(TileKey, Vec2)>,
}

/// Where they run, and what their kernel needs for that.
struct Aim<'a> {
    sunward: Sunward,
    jobs: Vec<Job>,
    own_buffers: &'a [(u32, &'a wgpu::Buffer)],
}

impl<'a> Tracer<'a> {
    pub fn of_shadows(site: &'a Site, ground: &'a Ground) -> Result<Self> {
        Self::new(site, ground, "shadow", shaders::SHADOW, &[("SUN_VARIES", 1.0)])
    }

    pub fn of_skylines(site: &'a Site, ground: &'a Ground) -> Result<Self> {
        Self::new(site, ground, "skyline", shaders::SKYLINE, &[])
    }

    pub fn of_objects(site: &'a Site, ground: &'a Ground) -> Result<Self> {
        Self::new(site, ground, "skyline", shaders::SKYLINE, &[("SEEKS_OBJECTS", 1.0)])
    }

    fn new(
        site: &'a Site,
        ground: &'a Ground,
        label: &str,
        source: &str,
        constants: &[(&str, f64)],
    ) -> Result<Self> {
        let gpu = site.gpu.clone().map_or_else(Gpu::new, Ok)?;
        let shared =
            [("HAS_OBJECTS", ground.objects.is_some().into()), ("READS_TEXELS", gpu.reads_texels.into())];
        let constants = [constants, &shared].concat();
        Ok(Self {
            kernel: Kernel::new(&gpu, label, source, "main", &constants),
            bases: gpu.buffer_of("bases", &uniforms::bases(ground.grid(), site.north), Usage::UNIFORM),
            atlas: None,
            buffers: None,
            site,
            ground,
            gpu,
        })
    }

    /// A discrete GPU wants a dispatch that fills it. A weaker adapter wants one that it soon finishes.
    pub fn most_side(&self) -> usize {
        if self.gpu.is_discrete() { 1024 } else { 512 }
    }

    /// The visibility of `sun` at each sample that is `wanted`, and 0 at the others.
    pub fn visibility(&mut self, samples: Rect, wanted: &[bool], sun: &Sun) -> Result<Field> {
        let (site, ground, radius_rad) = (self.site, self.ground, self.site.sun_radius_rad());
        let (suns, slices) =
            (SunField::new(sun, ground.grid(), site.north)?, slice(radius_rad, site.shadow_rays));

        let central = suns.at(samples.centre());
        let corners = corners_of(samples.area());
        let spread_rad =
            2.0 * corners.map(|at| suns.at(at).distance(central)).into_iter().fold(0.0, f64::max);
        let is_night =
            central.z.asin() + spread_rad + radius_rad < ground.lowest_horizon(site.above_m).atan();
        if is_night || !wanted.contains(&true) {
            return Ok(Field::filled(samples, 0.0));
        }

        let bases = self.bases.clone();
        let lattice = self.gpu.buffer_of("suns", &uniforms::suns(ground.grid(), &suns), Usage::UNIFORM);
        let sunward = Sunward {
            suns,
            radius_rad,
            across: -slices[0].across,
            reach_m: ground.reach_m(),
            error_per_m: ERROR_PER_M,
        };
        let jobs = Job::default().for_each_of(&slices).collect();
        let values = self.trace_samples(
            samples,
            wanted,
            Aim { sunward, jobs, own_buffers: &[(5, &bases), (7, &lattice)] },
            |path| path.visibility,
        )?;
        Ok(Field { rect: samples, values })
    }

    /// The slope of the horizon along `velocity` from each sample that is `wanted`, or `floor` if that is more,
    /// and whether an object makes it.
    pub fn horizon_slopes(
        &mut self,
        samples: Rect,
        wanted: &[bool],
        velocity: DVec2,
        floor: f64,
    ) -> Result<Vec<(f32, bool)>> {
        let way = self.ground.grid().basis(samples.centre(), self.site.north).inverse() * velocity;
        let bearing = Bearing { velocity: velocity.as_vec2(), from_m: 0.0, least_slope: floor as f32 };
        let bearing = self.gpu.buffer_of("bearing", &[bearing], Usage::STORAGE);
        let sunward = self.skyward(way.x.atan2(way.y).to_degrees(), floor, 0.02)?;
        self.trace_samples(
            samples,
            wanted,
            Aim { sunward, jobs: vec![Job::default()], own_buffers: &[(5, &bearing)] },
            |path| (path.visibility, path.distance_m >= 0.0),
        )
    }

    /// The horizon's slope and distance along each of `velocities`, from `within` a whole patch. The
    /// distance is negative where no ground rises over the bare horizon.
    pub fn skyline(
        &mut self,
        (cell, within): (I64Vec2, DVec2),
        velocities: impl Iterator<Item = DVec2>,
    ) -> Result<Vec<[f64; 2]>> {
        let (site, ground, tile) = (self.site, self.ground, TileKey::over(0, cell));
        let bearing = |velocity: DVec2| Bearing {
            velocity: velocity.as_vec2(),
            from_m: site.min_distance_m as f32,
            least_slope: -FAR_M as f32,
        };
        let bearings: Vec<_> = velocities.map(bearing).collect();
        // As `HIT_GRAIN` in `primary.wgsl`, so that it stays exact when it is mirrored.
        let point = cell.as_dvec2() + (within * 16384.0).round() / 16384.0;
        let starts = Starts {
            size: UVec2::new(bearings.len() as u32, 1),
            area: (point, point),
            tiles: Rect::square(tile.index, 1),
            marks: vec![ground.mark_at(point)?; bearings.len()],
            start_of: &|_| Some((tile, (point - tile.area().0).as_vec2())),
        };
        let aim = Aim {
            sunward: self.skyward(0.0, ground.lowest_horizon(site.above_m), f64::MAX)?,
            jobs: vec![Job::default()],
            own_buffers: &[(5, &self.gpu.buffer_of("bearings", &bearings, Usage::STORAGE))],
        };
        self.trace(starts, aim, |paths| {
            paths.iter().map(|path| [path.visibility, path.distance_m].map(f64::from)).collect()
        })
    }

    /// A sun that is as low as any horizon that is sought, and as wide as the bearings.
    fn skyward(&self, azimuth_deg: f64, slope: f64, across: f64) -> Result<Sunward> {
        let suns = SunField::new(
            &Sun::new(azimuth_deg, slope.atan().to_degrees()),
            self.ground.grid(),
            self.site.north,
        )?;
        Ok(Sunward {
            suns,
            radius_rad: 0.0,
            across,
            reach_m: self.ground.reach_m(),
            error_per_m: SKYLINE_ERROR_PER_M,
        })
    }

    fn trace_samples<T>(
        &mut self,
        samples: Rect,
        wanted: &[bool],
        aim: Aim<'_>,
        take: fn(&Path) -> T,
    ) -> Result<Vec<T>> {
        let [first_tile, last_tile] =
            [samples.first, samples.end - 1].map(|at| self.ground.pyramid().tile_with(0, at).index);
        let start_of = |ray: I64Vec2| {
            let sample = samples.first + ray;
            let index = TileKey::over(0, sample).index.min(last_tile);
            let at = (sample - index * TILE_CELLS as i64).as_vec2();
            wanted[samples.index(sample)].then_some((TileKey { level: 0, index }, at))
        };
        let starts = Starts {
            size: samples.size().as_uvec2(),
            area: samples.area(),
            tiles: Rect { first: first_tile, end: last_tile + 1 },
            marks: self.ground.marks(samples)?,
            start_of: &start_of,
        };
        self.trace(starts, aim, |paths| paths.iter().map(take).collect())
    }

    /// Lends the finished paths to `take`.
    fn trace<T>(&mut self, starts: Starts<'_>, aim: Aim<'_>, take: impl FnOnce(&[Path]) -> T) -> Result<T> {
        let Self { site, ground, ref gpu, .. } = *self;
        let (pager, pyramid, count) =
            (&*ground.pager, ground.pyramid(), starts.size.element_product() as usize);
        let view = view_of(ground, starts.area, site.north);
        let selection = Selection::new(pyramid, pyramid, &view, &aim.sunward)?;

        let contents =
            Contents { has_columns: ground.objects.is_some(), has_colors: false, has_enclosures: false };
        let most = pager.capacity().min(MOST_RESIDENT);
        let tiles = selection.keys().count().clamp(1, most);
        self.atlas.take_if(|atlas| atlas.capacity() < tiles);
        let atlas = match &mut self.atlas {
            Some(atlas) => atlas,
            none => none.insert(Atlas::new(gpu, (2 * tiles).min(most), contents)?),
        };
        let mut tree = Quadtree::new(gpu, pager, atlas, &selection, view.eye, |key| pager.get(key));
        let is_start =
            |key: &TileKey| key.level == 0 && starts.tiles.overlap(Rect::square(key.index, 1)).is_some();
        // Each round takes a ray one tile farther, so it pays to load them all, unless they must be made.
        let takes_all = tiles < most && pyramid.is_stored();
        tree.load(tree.absent().into_iter().filter(|key| takes_all || is_start(key)).collect())?;

        self.buffers.take_if(|(_, [pauses, _])| (pauses.size() as usize) < count * PAUSE_BYTES);
        let (paths, [pauses, staging]) = &*self.buffers.get_or_insert_with(|| {
            let paths = Words::new(gpu, "paths", count * size_of::<Path>());
            let staging = gpu.buffer("staging", paths.bytes() as usize, Usage::MAP_READ | Usage::COPY_DST);
            (paths, [gpu.buffer("pauses", count * PAUSE_BYTES, Usage::STORAGE), staging])
        });
        paths.write(gpu, &starts.paths(&tree));

        let frame = Frame {
            size: starts.size,
            to_sun: aim.sunward.suns.central.as_vec3(),
            shadow_reach_m: aim.sunward.reach_m as f32,
            above_m: site.above_m as f32,
            ..Frame::over(pyramid, &view.roots, 1.0)
        };
        let frame = gpu.buffer_of("frame", &[frame], Usage::UNIFORM);
        let given_job = gpu.buffer_of("job", &[Job::default()], Usage::STORAGE);
        let marks = Words::of(gpu, "marks", &starts.marks);
        let shared = [(0, &frame), (1, &given_job), (6, pauses), (8, &tree.backlog)];
        let buffers = shared
            .iter()
            .chain(aim.own_buffers)
            .map(|&(binding, buffer)| (binding, buffer.as_entire_binding()));
        let textures = [(3, paths.binding()), (4, tree.atlas.binding()), (9, marks.binding())];
        let kernel = self.kernel.bind(gpu, buffers.chain(textures).chain(tree.bindings()).collect());
        for job in aim.jobs {
            let run = |round| {
                gpu.write(&given_job, &Job { rows: starts.size.y, pass_budget: PASS_BUDGET, round, ..job });
                kernel.run(gpu, starts.size);
            };
            if !tree.run_rounds(MOST_ROUNDS, run)? {
                return Err(Error::Device("some rays did not finish".to_owned()));
            }
        }
        paths.read(gpu, staging, count, take)
    }
}

fn view_of(ground: &Ground, area: Area, north: North) -> View {
    let eye = area.0.midpoint(area.1);
    View {
        eye,
        eye_height_m: 0.0,
        // Not the eye's, so that no choice of tiles depends on the part being mapped.
        basis: ground.grid().basis(ground.grid().centre(), north),
        north,
        exaggeration: 1.0,
        scope: Scope::Points(area),
        distance_m: 0.0,
        water_m: None,
        roots: ground.roots(eye),
    }
}

impl Starts<'_> {
    /// As a primary pass would leave them.
    fn paths(&self, tree: &Quadtree<'_>) -> Vec<Path> {
        let node_at = |index| tree.node_of(TileKey { level: 0, index }).map_or(SKY, |node| node as u32);
        let nodes: Vec<_> = self.tiles.points().map(node_at).collect();
        let start = |ray| {
            let (node, at) = (self.start_of)(ray)
                .map_or((SKY, Vec2::ZERO), |(tile, at)| (nodes[self.tiles.index(tile.index)], at));
            Path { node, at, distance_m: -1.0, ..Path::zeroed() }
        };
        let mut paths = Vec::with_capacity(self.size.element_product() as usize);
        Rect { first: I64Vec2::ZERO, end: self.size.as_i64vec2() }
            .points()
            .for_each(|ray| paths.push(start(ray)));
        paths
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;
    use crate::gpu::inspect::{constant, layout, parse};

    #[test]
    fn the_skyline_kernel_agrees_with_the_host() {
        let module = parse(shaders::SKYLINE);
        let fields = [
            ("velocity", 0),
            ("from_m", offset_of!(Bearing, from_m)),
            ("least_slope", offset_of!(Bearing, least_slope)),
        ];
        let fields = fields.map(|(name, offset)| (name.to_owned(), offset)).to_vec();
        assert_eq!(layout(&module, "Bearing"), (size_of::<Bearing>(), fields));
        assert_eq!(constant(&module, "ERROR_PER_M"), SKYLINE_ERROR_PER_M);
    }
}
