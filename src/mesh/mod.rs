//! Terrain as triangle meshes, made on the CPU.
//!
//! - `meshing` holds the public settings. `region` meshes a rectangle of the terrain, and `tiles` meshes a
//!   grid of such rectangles. `units` converts to the mesh's coordinates.
//! - `tin` triangulates heights, `ground` makes the mesh's surface from the result, and `solid` closes it.
//! - `blocks` meshes block terrain. `objects` adds buildings and places trees, whose models are in `trees`.
//!   Blocks and buildings are made of the flat faces of `faces`.
//! - `kit` builds block terrain from modular pieces instead.
//! - `paint` and `colors` colour a mesh, `bake` makes its normal map and its ambient occlusion, and `files`
//!   writes it, with its textures as an `encoded_image` each. `tree_triangles` serves the formats that have
//!   no instancing.
//! - `globe` writes quantized-mesh tile sets for CesiumJS. It uses `tin` directly, and makes no `Mesh`.

mod bake;
mod blocks;
mod colors;
mod encoded_image;
mod faces;
mod files;
mod globe;
mod ground;
mod kit;
mod meshing;
mod objects;
mod paint;
mod region;
mod solid;
mod tiles;
mod tin;
mod tree_triangles;
mod trees;
mod units;

use std::fmt;

use glam::{Vec2, Vec3};

pub use files::MeshFormat;
pub use kit::Kit;
pub use meshing::Meshing;
pub use tiles::Tiled;
use units::MeshUnits;

/// A triangle mesh of a terrain.
///
/// Coordinates are metres from the south-west sample, with X east, Y north and Z up, unless [`Meshing`] says
/// otherwise. Triangles face outward, with counter-clockwise winding.
#[derive(Clone)]
#[doc(alias = "TIN")]
pub struct Mesh {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    /// Texture coordinates, with the origin at the first column and row, as in an image.
    uvs: Vec<Vec2>,
    /// The ground's triangles, then those of any base, and then those of blocks and buildings.
    triangles: Vec<[u32; 3]>,
    ground_triangles: usize,
    /// The colours of the triangles of flat faces, which come last in `triangles`.
    face_colors: Vec<[u8; 3]>,
    trees: Vec<trees::TreeInstance>,
    /// If the mesh is built from a kit, these take the place of all its triangles.
    pieces: Option<kit::PlacedPieces>,
    units: MeshUnits,
    /// The part of the memory budget that is left for trees and buildings.
    spare_bytes: usize,
    is_y_up: bool,
    error_m: f64,
    /// Named values that place the mesh on the earth. They are written to its files as metadata.
    pub(crate) georeference: Vec<(&'static str, serde_json::Value)>,
    painter: paint::MeshPainter,
}

impl Mesh {
    fn empty(
        painter: paint::MeshPainter,
        units: MeshUnits,
        georeference: Vec<(&'static str, serde_json::Value)>,
    ) -> Self {
        Self {
            positions: Vec::new(),
            normals: Vec::new(),
            uvs: Vec::new(),
            triangles: Vec::new(),
            ground_triangles: 0,
            face_colors: Vec::new(),
            trees: Vec::new(),
            pieces: None,
            units,
            spare_bytes: 0,
            is_y_up: false,
            error_m: 0.0,
            georeference,
            painter,
        }
    }

    /// Returns the position of each vertex.
    pub fn positions(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.positions)
    }

    /// Returns the unit normal of each vertex.
    pub fn normals(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.normals)
    }

    /// Returns the texture coordinates of each vertex. The first column and row are at 0,0, and the last are
    /// at 1,1.
    pub fn uvs(&self) -> &[[f32; 2]] {
        bytemuck::cast_slice(&self.uvs)
    }

    /// Returns the vertex indices of each triangle. The ground comes first, then any base, and then any
    /// buildings.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// Returns the number of trees on the mesh. Trees are written to its files, but are not in
    /// [`triangles`](Self::triangles).
    pub fn tree_count(&self) -> usize {
        self.trees.len()
    }

    /// Returns the number of pieces, if the mesh is built from a [`Kit`]. Such a mesh has no vertices or
    /// triangles of its own.
    pub fn piece_count(&self) -> usize {
        self.pieces.as_ref().map_or(0, |pieces| pieces.all.len())
    }

    /// Returns the largest vertical distance from a sample to the mesh, in the terrain's metres before any
    /// scaling.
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

/// Returns the minimum and maximum corners of the box around `points`.
fn bounding_box(points: &[Vec3]) -> (Vec3, Vec3) {
    let (min, max) = crate::geo::box_around(points.iter().map(|point| point.as_dvec3()));
    (min.as_vec3(), max.as_vec3())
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
