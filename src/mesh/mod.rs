//! Terrain as triangles, made on the processor alone.

mod blocks;
mod faces;
mod files;
mod globe;
mod ground;
mod meshing;
mod objects;
mod paint;
mod region;
mod solid;
mod tiles;
mod tin;
mod trees;
mod units;

use std::fmt;

use glam::{Vec2, Vec3};

pub use files::MeshFormat;
pub use meshing::Meshing;
pub use tiles::Tiled;

/// Triangles in metres from the south-west sample, with X east, Y north and Z up, unless
/// [`Meshing`] says otherwise. They face outward, with their corners counter-clockwise.
#[derive(Clone)]
pub struct Mesh {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    /// From the first column and row, as an image counts.
    uvs: Vec<Vec2>,
    /// The ground's, then any base's, and then those of blocks and buildings.
    triangles: Vec<[u32; 3]>,
    ground_triangles: usize,
    /// One for each of the last triangles.
    face_colors: Vec<[u8; 3]>,
    trees: Vec<trees::Instance>,
    /// What its budget has left for objects.
    spare_bytes: usize,
    is_y_up: bool,
    error_m: f64,
    /// For a file's reader: what places it on the earth, by name.
    origin: Vec<(&'static str, serde_json::Value)>,
    painter: paint::MeshPainter,
}

impl Mesh {
    fn empty(painter: paint::MeshPainter, origin: Vec<(&'static str, serde_json::Value)>) -> Self {
        Self {
            positions: Vec::new(),
            normals: Vec::new(),
            uvs: Vec::new(),
            triangles: Vec::new(),
            ground_triangles: 0,
            face_colors: Vec::new(),
            trees: Vec::new(),
            spare_bytes: 0,
            is_y_up: false,
            error_m: 0.0,
            origin,
            painter,
        }
    }

    /// One for each vertex.
    pub fn positions(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.positions)
    }

    /// A unit vector for each vertex.
    pub fn normals(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.normals)
    }

    /// Each vertex's place between the first column and row, at 0,0, and the last, at 1,1.
    pub fn uvs(&self) -> &[[f32; 2]] {
        bytemuck::cast_slice(&self.uvs)
    }

    /// Indices of vertices. Any base comes after the ground, and any buildings after that.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// How many trees stand on it. They are in its files, and not among its triangles.
    pub fn tree_count(&self) -> usize {
        self.trees.len()
    }

    /// How far above or below it the farthest sample is, in the terrain's own metres.
    pub fn error_m(&self) -> f64 {
        self.error_m
    }

    fn face_normal(&self, triangle: [u32; 3]) -> Vec3 {
        normal_of(triangle.map(|index| self.positions[index as usize])).unwrap_or(if self.is_y_up {
            Vec3::Y
        } else {
            Vec3::Z
        })
    }
}

fn normal_of(corners: [Vec3; 3]) -> Option<Vec3> {
    let [a, b, c] = corners.map(Vec3::as_dvec3);
    (b - a).cross(c - a).try_normalize().map(|normal| normal.as_vec3())
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh")
            .field("vertices", &self.positions.len())
            .field("error_m", &self.error_m)
            .finish_non_exhaustive()
    }
}
