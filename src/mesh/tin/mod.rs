//! Builds a triangulated irregular network (TIN) by greedy insertion (Garland and Heckbert 1995). A
//! decimation pass then removes each vertex that later insertions made unnecessary.
//!
//! `delaunay` keeps the triangulation, and `queue` orders its triangles by error. `scan` measures that error
//! against a grid of samples, and `scatter` against scattered samples. `seams` chooses the border vertices
//! that neighbouring tiles share.

mod delaunay;
mod queue;
mod samples;
mod scan;
mod scatter;
mod seams;
#[cfg(test)]
mod tests;

use glam::U16Vec2;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::monitor::checkpoint;
use crate::source::hash;
use delaunay::{Delaunay, Triangle, Vertex};
use queue::BucketQueue;
pub(super) use samples::TinSamples;
use scan::GridSamples;
pub(super) use scan::HeightWindow;
pub(super) use scatter::ScatteredSamples;
pub(super) use seams::pin_seams;

/// The memory per vertex of the triangulation, its queue and the finished mesh together.
pub(super) const VERTEX_BYTES: usize = 200;

/// Selects all but the top three bits of an `f32`'s mantissa.
const TIE_MASK: u32 = (1 << 20) - 1;

/// When refinement stops, and which vertices it must include.
pub(super) struct TinOptions {
    pub error_m: f32,
    pub max_vertices: usize,
    /// Whether errors within an eighth of the largest count as tied, and are refined row by row. If all of
    /// them must be refined anyway, this adds almost no vertices, and keeps the work in the CPU's cache.
    pub allows_ties: bool,
    /// Samples that must be vertices. They must include every sample on the boundary of a hole.
    pub pins: Vec<U16Vec2>,
}

pub(super) struct Tin {
    /// The vertices as columns and rows, in the order in which the triangles first use them.
    pub vertices: Vec<U16Vec2>,
    /// Vertex indices. Triangles wind from the column axis toward the row axis.
    pub triangles: Vec<[u32; 3]>,
    /// The largest vertical distance from a sample to the TIN.
    pub error_m: f32,
    /// Whether refinement stopped at `max_vertices`.
    pub hit_vertex_limit: bool,
}

struct TinBuilder<'a, S> {
    samples: &'a S,
    mesh: Delaunay,
    limit_m: f32,
    tie_mask: u32,
    /// Each key is a triangle's priority in the high 32 bits and its index in the low 32. A key is stale if
    /// the triangle's priority has since changed.
    queue: BucketQueue,
}

/// Returns a vertex's Morton code. Sorting by it keeps neighbours together, so that each point location is a
/// short walk.
fn morton_code(vertex: Vertex) -> u32 {
    let spread = |value: u16| {
        [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)]
            .iter()
            .fold(u32::from(value), |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(vertex.x) | spread(vertex.y) << 1
}

/// Returns the bits of a triangle's error, with the bits in `tie_mask` replaced by the position of its worst
/// sample.
fn priority(triangle: &Triangle, tie_mask: u32) -> u32 {
    let block = (triangle.worst >> 4u16).as_uvec2();
    triangle.error_m.to_bits() & !tie_mask | (block.y << 8 | block.x & 0xff) & tie_mask
}

impl Tin {
    /// Triangulates a grid. With `has_seams`, the border's vertices depend only on the border's samples, so
    /// that neighbouring tiles agree on them.
    pub fn of_grid(heights: HeightWindow<'_>, mut options: TinOptions, has_seams: bool) -> Result<Self> {
        let rows = heights.values.chunks(heights.stride).take(usize::from(heights.last.y) + 1);
        let samples = rows.flat_map(|row| &row[..=usize::from(heights.last.x)]);
        let (largest_m, has_holes) = samples.fold((0.0, false), |(largest, has_holes), height| {
            (if height.abs() > largest { height.abs() } else { largest }, has_holes | height.is_nan())
        });
        let seam_error_m = if has_seams {
            pin_seams(heights.border(), heights.last, options.error_m, &mut options.pins)
        } else {
            0.0
        };
        // An error of one unit in a height's last place counts as none.
        options.error_m = options.error_m.max(largest_m * f32::EPSILON);
        // A corner with no data is dropped from the result, so it does not count toward the limit.
        let void_corners =
            corners_of(heights.last).into_iter().filter(|&corner| heights.at(corner).is_nan()).count();
        options.max_vertices = options.max_vertices.saturating_add(void_corners);
        let tin =
            Self::new(&GridSamples { heights, margin: has_seams.into(), has_holes }, heights.last, options)?;
        Ok(Self { error_m: tin.error_m.max(seam_error_m), ..tin })
    }

    /// Triangulates the rectangle from 0,0 to `last`.
    pub fn new(
        samples: &impl TinSamples,
        last: Vertex,
        TinOptions { error_m, max_vertices, allows_ties, mut pins }: TinOptions,
    ) -> Result<Self> {
        pins.retain(|pin| !corners_of(last).contains(pin));
        // Biased randomized insertion order: rounds that double in size. In row order, each insertion would
        // undo most of the triangles before it.
        pins.sort_by_cached_key(|&pin| {
            (std::cmp::Reverse(hash(0, pin.as_i64vec2()).trailing_zeros().min(12)), morton_code(pin))
        });
        pins.dedup();
        let mut mesh = Delaunay::new(last);
        for &pin in &pins {
            checkpoint()?;
            mesh.insert(pin, mesh.locate(pin, mesh.new_triangles[0]));
        }

        let tie_mask = if allows_ties { TIE_MASK } else { 0 };
        let mut builder = TinBuilder { samples, mesh, limit_m: error_m, tie_mask, queue: BucketQueue::new() };
        let (added, hit_vertex_limit) = builder.refine(max_vertices.saturating_sub(4 + pins.len()))?;
        if !hit_vertex_limit {
            builder.decimate(added)?;
        }
        Ok(builder.finish(hit_vertex_limit))
    }
}

fn corners_of(last: Vertex) -> [Vertex; 4] {
    [Vertex::ZERO, last.with_x(0), last.with_y(0), last]
}

impl<S: TinSamples> TinBuilder<'_, S> {
    /// Finds a triangle's worst sample, and queues the triangle if its error is over the limit.
    fn update_error(&mut self, index: u32) {
        let corners = self.mesh.triangles[index as usize].corners;
        if !self.samples.is_in_hole(corners) {
            let triangle = &mut self.mesh.triangles[index as usize];
            (triangle.worst, triangle.error_m) = self.samples.worst_sample(corners, f32::INFINITY);
            if triangle.error_m > self.limit_m {
                self.queue.push(u64::from(priority(triangle, self.tie_mask)) << 32 | u64::from(index));
            }
        }
    }

    /// Inserts up to `max_added` vertices. Returns them, and whether the error called for more.
    fn refine(&mut self, max_added: usize) -> Result<(Vec<Vertex>, bool)> {
        (0..self.mesh.triangles.len() as u32).for_each(|index| self.update_error(index));
        let mut added = Vec::new();
        loop {
            checkpoint()?;
            let Self { mesh, queue, limit_m, tie_mask, .. } = self;
            let is_current = |entry: &u64| {
                let triangle = &mesh.triangles[*entry as u32 as usize];
                (triangle.error_m > *limit_m) & (priority(triangle, *tie_mask) == (entry >> 32) as u32)
            };
            let Some(entry) = queue.pop(is_current) else { return Ok((added, false)) };
            let triangle = mesh.triangles[entry as u32 as usize];
            if added.len() == max_added {
                return Ok((added, true));
            }
            self.mesh.insert(triangle.worst, entry as u32);
            added.push(triangle.worst);
            (0..self.mesh.new_triangles.len()).for_each(|n| self.update_error(self.mesh.new_triangles[n]));
        }
    }

    /// Removes each of `vertices` whose removal keeps the error within the limit.
    fn decimate(&mut self, mut vertices: Vec<Vertex>) -> Result<()> {
        let Self { samples, ref mut mesh, limit_m, .. } = *self;
        let accept =
            |corners| Some(samples.worst_sample(corners, limit_m).1).filter(|&error_m| error_m <= limit_m);
        vertices.sort_by_cached_key(|&vertex| morton_code(vertex));
        for vertex in vertices {
            checkpoint()?;
            mesh.remove(vertex, mesh.locate(vertex, mesh.new_triangles[0]), accept);
        }
        Ok(())
    }

    fn finish(self, hit_vertex_limit: bool) -> Tin {
        let mut kept: Vec<_> = self
            .mesh
            .triangles
            .iter()
            .filter(|triangle| triangle.error_m >= 0.0 && !self.samples.is_in_hole(triangle.corners))
            .collect();
        // This order lets a GPU find most of a triangle's vertices in its vertex cache.
        kept.sort_by_cached_key(|triangle| morton_code(triangle.corners[0]));
        let (mut vertices, mut index_of) =
            (Vec::new(), FxHashMap::with_capacity_and_hasher(kept.len() / 2 + 4, Default::default()));
        let mut index = |vertex: Vertex| {
            *index_of.entry(bytemuck::cast::<_, u32>(vertex)).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let triangles = kept.iter().map(|triangle| triangle.corners.map(&mut index)).collect();
        Tin {
            error_m: kept.iter().map(|triangle| triangle.error_m).fold(0.0, f32::max),
            vertices,
            triangles,
            hit_vertex_limit,
        }
    }
}
