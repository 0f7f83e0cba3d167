//! Meshes terrain of any size, as tiles that meet exactly.

use std::sync::Mutex;

use glam::I64Vec2;

use super::region::MeshRegion;
use super::{Mesh, Meshing};
use crate::budget::share;
use crate::error::check_range;
use crate::monitor::reporter;
use crate::parallel::on_threads;
use crate::source::Rect;
use crate::{Error, Result, Terrain, lock};

pub(super) const MAX_TILES: usize = 1 << 22;

/// Totals for a set of mesh tiles.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tiled {
    /// The number of tiles.
    pub tiles: usize,
    /// The number of vertices. A vertex on a shared edge counts once for each tile.
    pub vertices: usize,
    /// The number of triangles.
    pub triangles: usize,
    /// The number of trees.
    pub trees: usize,
    /// The number of pieces of a kit.
    pub pieces: usize,
    /// The largest vertical error of any tile.
    pub error_m: f64,
}

impl Tiled {
    pub(super) fn add(&mut self, vertices: usize, triangles: usize, error_m: f64) {
        (self.tiles, self.vertices, self.triangles) =
            (self.tiles + 1, self.vertices + vertices, self.triangles + triangles);
        self.error_m = self.error_m.max(error_m);
    }
}

impl Terrain {
    /// Makes a mesh of each square of `side` cells that has data, in parallel as far as cores and memory
    /// allow.
    ///
    /// `take` is called on any thread with each tile's column and row, counted from 0, and its mesh. All
    /// tiles share one origin, and neighbours have identical vertices and normals along their shared edge.
    pub fn mesh_tiles(
        &self,
        meshing: &Meshing,
        side: u32,
        take: impl Fn([u32; 2], Mesh) -> Result<()> + Sync,
        on_progress: impl FnMut(f64) + Send,
    ) -> Result<Tiled> {
        let on_progress = reporter(on_progress);
        check_range("a tile's size", side, 2..=16_384)?;
        if meshing.max_vertices.is_some() {
            return Err(Error::Invalid(
                "tiles must agree on their edges, so they take a largest error and no number of vertices"
                    .to_owned(),
            ));
        }
        let (mut region, budget) =
            (MeshRegion::new(self, meshing)?, self.pager.budget().part(share::MESH_WORK));
        let (samples, side) = (region.crop.samples, side as usize);
        let tiles = Rect {
            first: I64Vec2::ZERO,
            end: (samples.size() - 1).map(|cells| cells.div_ceil(side)).as_i64vec2(),
        };
        if tiles.len() > MAX_TILES {
            return Err(Error::TooLarge(format!(
                "that is {} tiles, and the limit is {MAX_TILES}: raise --tile-size",
                tiles.len()
            )));
        }
        region.find_shared_lowest()?;
        let threads = budget
            .capacity_for(1.0, (side + 5).pow(2) * (region.vertex_bytes() + 4))
            .min(rayon::current_num_threads());
        let totals = Mutex::new((Tiled::default(), 0, on_progress));
        on_threads(threads, tiles.len(), |n| {
            let index = I64Vec2::new(n as i64 % tiles.end.x, n as i64 / tiles.end.x);
            let first = samples.first + index * side as i64;
            let rect = Rect { first, end: (first + side as i64 + 1).min(samples.end) };
            if let Some(mesh) = region.mesh(rect, true, budget.part(1.0 / threads as f64))? {
                lock(&totals).0.add(mesh.positions.len(), mesh.triangles.len(), mesh.error_m);
                lock(&totals).0.trees += mesh.trees.len();
                lock(&totals).0.pieces += mesh.piece_count();
                take(index.as_uvec2().into(), mesh)?;
            }
            let (_, done, on_progress) = &mut *lock(&totals);
            *done += 1;
            on_progress(f64::from(*done) / tiles.len() as f64)
        })?;
        let tiled = lock(&totals).0.clone();
        if tiled.tiles == 0 {
            Err(Error::Invalid("that part of the terrain has no data".to_owned()))
        } else {
            Ok(tiled)
        }
    }
}
