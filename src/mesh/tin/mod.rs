//! A triangulated irregular network: greedy insertion (Garland and Heckbert 1995), and then the removal
//! of each vertex that later ones made needless.

mod delaunay;
mod queue;
mod scan;
mod scatter;
mod seams;
#[cfg(test)]
mod tests;

use glam::U16Vec2;
use rustc_hash::FxHashMap;

use crate::source::hash;
use delaunay::{Delaunay, Triangle, Vertex};
use queue::BucketQueue;
use scan::GridSamples;
pub(super) use scan::Heights;
pub(super) use scatter::Scatter;
pub(super) use seams::pin_seams;

/// What the triangulation, its queue and the finished mesh take for each vertex.
pub(super) const VERTEX_BYTES: usize = 200;

/// All but the first three bits of a float's fraction.
const TIE_MASK: u32 = (1 << 20) - 1;

pub(super) struct Goal {
    pub error_m: f32,
    pub most_vertices: usize,
    /// Whether errors within an eighth of the largest tie with it, and are taken row by row. Where all of them must go
    /// anyway, that costs next to no vertices, and keeps the work in the processor's cache.
    pub takes_ties: bool,
    /// Samples that must be vertices. All those on the rim of a hole must be among them.
    pub pins: Vec<U16Vec2>,
}

pub(super) struct Tin {
    /// In the order that the triangles first use them.
    pub vertices: Vec<U16Vec2>,
    /// From a sample's column to its row is a positive turn.
    pub triangles: Vec<[u32; 3]>,
    /// At the sample that is farthest from it.
    pub error_m: f32,
    /// Whether it stopped for `most_vertices`.
    pub is_cut_short: bool,
}

/// What a network is fitted to.
pub(super) trait TinSamples {
    /// The sample that is farthest from a triangle, and how far. It may stop at any that is off by over `enough_m`.
    fn worst(&self, corners: [Vertex; 3], enough_m: f32) -> (Vertex, f32);

    fn is_in_hole(&self, corners: [Vertex; 3]) -> bool;
}

struct TinBuilder<'a, S> {
    samples: &'a S,
    mesh: Delaunay,
    limit_m: f32,
    tie_mask: u32,
    /// A triangle's rank, and then its index. One is stale if the triangle has another rank by now.
    queue: BucketQueue,
}

/// Along a curve that keeps neighbours together, so that each walk to the next is short.
fn z_order(vertex: Vertex) -> u32 {
    let spread = |value: u16| {
        [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)]
            .iter()
            .fold(u32::from(value), |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(vertex.x) | spread(vertex.y) << 1
}

/// Its error's bits, in which those of `tie_mask` give way to where its worst sample is.
fn rank(triangle: &Triangle, tie_mask: u32) -> u32 {
    let block = (triangle.worst >> 4u16).as_uvec2();
    triangle.error_m.to_bits() & !tie_mask | (block.y << 8 | block.x & 0xff) & tie_mask
}

impl Tin {
    /// With `has_seams`, the border's vertices depend on the border's samples alone, so that neighbours agree on them.
    pub fn of_grid(heights: Heights<'_>, mut goal: Goal, has_seams: bool) -> Self {
        let rows = heights.values.chunks(heights.stride).take(usize::from(heights.last.y) + 1);
        let samples = rows.flat_map(|row| &row[..=usize::from(heights.last.x)]);
        let (largest_m, has_holes) = samples.fold((0.0, false), |(largest, has_holes), height| {
            (if height.abs() > largest { height.abs() } else { largest }, has_holes | height.is_nan())
        });
        let seam_error_m = if has_seams {
            pin_seams(heights.border(), heights.last, goal.error_m, &mut goal.pins)
        } else {
            0.0
        };
        // A sample that is off by its own last bit is on the plane.
        goal.error_m = goal.error_m.max(largest_m * f32::EPSILON);
        // A corner with no data is no vertex.
        let void_corners =
            corners_of(heights.last).into_iter().filter(|&corner| heights.at(corner).is_nan()).count();
        goal.most_vertices = goal.most_vertices.saturating_add(void_corners);
        let tin =
            Self::new(&GridSamples { heights, margin: has_seams.into(), has_holes }, heights.last, goal);
        Self { error_m: tin.error_m.max(seam_error_m), ..tin }
    }

    /// Over the rectangle from 0,0 to `last`.
    pub fn new(
        samples: &impl TinSamples,
        last: Vertex,
        Goal { error_m, most_vertices, takes_ties, mut pins }: Goal,
    ) -> Self {
        pins.retain(|pin| !corners_of(last).contains(pin));
        // In rounds that each double the last: in rows, each would undo most of the triangles before it.
        pins.sort_by_cached_key(|&pin| {
            (std::cmp::Reverse(hash(0, pin.as_i64vec2()).trailing_zeros().min(12)), z_order(pin))
        });
        pins.dedup();
        let mut mesh = Delaunay::new(last);
        pins.iter().for_each(|&pin| mesh.insert(pin, mesh.locate(pin, mesh.fresh[0])));

        let tie_mask = if takes_ties { TIE_MASK } else { 0 };
        let mut builder = TinBuilder { samples, mesh, limit_m: error_m, tie_mask, queue: BucketQueue::new() };
        let (added, is_cut_short) = builder.refine(most_vertices.saturating_sub(4 + pins.len()));
        if !is_cut_short {
            builder.thin_out(added);
        }
        builder.finish(is_cut_short)
    }
}

fn corners_of(last: Vertex) -> [Vertex; 4] {
    [Vertex::ZERO, last.with_x(0), last.with_y(0), last]
}

impl<S: TinSamples> TinBuilder<'_, S> {
    fn measure(&mut self, index: u32) {
        let corners = self.mesh.triangles[index as usize].corners;
        if !self.samples.is_in_hole(corners) {
            let triangle = &mut self.mesh.triangles[index as usize];
            (triangle.worst, triangle.error_m) = self.samples.worst(corners, f32::INFINITY);
            if triangle.error_m > self.limit_m {
                self.queue.push(u64::from(rank(triangle, self.tie_mask)) << 32 | u64::from(index));
            }
        }
    }

    /// Returns the vertices that it added, and whether it would have added more.
    fn refine(&mut self, most: usize) -> (Vec<Vertex>, bool) {
        (0..self.mesh.triangles.len() as u32).for_each(|index| self.measure(index));
        let mut added = Vec::new();
        loop {
            let Self { mesh, queue, limit_m, tie_mask, .. } = self;
            let is_current = |entry: &u64| {
                let triangle = &mesh.triangles[*entry as u32 as usize];
                (triangle.error_m > *limit_m) & (rank(triangle, *tie_mask) == (entry >> 32) as u32)
            };
            let Some(entry) = queue.pop(is_current) else { return (added, false) };
            let triangle = mesh.triangles[entry as u32 as usize];
            if added.len() == most {
                return (added, true);
            }
            self.mesh.insert(triangle.worst, entry as u32);
            added.push(triangle.worst);
            (0..self.mesh.fresh.len()).for_each(|n| self.measure(self.mesh.fresh[n]));
        }
    }

    fn thin_out(&mut self, mut vertices: Vec<Vertex>) {
        let Self { samples, ref mut mesh, limit_m, .. } = *self;
        let judge = |corners| Some(samples.worst(corners, limit_m).1).filter(|&error_m| error_m <= limit_m);
        vertices.sort_by_cached_key(|&vertex| z_order(vertex));
        for vertex in vertices {
            mesh.remove(vertex, mesh.locate(vertex, mesh.fresh[0]), judge);
        }
    }

    fn finish(self, is_cut_short: bool) -> Tin {
        let mut kept: Vec<_> = self
            .mesh
            .triangles
            .iter()
            .filter(|triangle| triangle.error_m >= 0.0 && !self.samples.is_in_hole(triangle.corners))
            .collect();
        // A graphics card then finds most of a triangle's corners still in its cache.
        kept.sort_by_cached_key(|triangle| z_order(triangle.corners[0]));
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
            is_cut_short,
        }
    }
}
