//! Block worlds that are assembled from a *kit*: a set of modular glTF models, called *pieces*.
//!
//! `built_in` generates the default kit. `manifest` reads a user's, and `import` reads its glTF files.
//! `roads` lays the roads onto the blocks, and `layout` chooses each cell's pieces.
//!
//! A piece has glTF's axes, with Y up and north toward -Z. It is 1 wide and centred on the origin, and its
//! ground is at Y = 0.

mod built_in;
mod import;
mod layout;
mod manifest;
mod roads;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use serde_json::Value;

use super::encoded_image::EncodedImage;
use crate::Result;
pub(super) use layout::{KitWorld, PIECE_BYTES};

/// A set of modular models from which a block world is built: ground, ramps, cliffs, shores, roads, rivers,
/// bridges and houses. Put one in [`Meshing::kit`](crate::Meshing::kit).
///
/// ```
/// use ridgelight::{Kit, Meshing, Scenery, Terrain};
///
/// let (mut scenery, mut meshing) = (Scenery::default(), Meshing::default());
/// (scenery.block_m, meshing.kit) = (Some(500.0), Some(Kit::built_in()));
/// let mesh = Terrain::sample()?.with(&scenery)?.mesh(&meshing)?;
/// assert!(mesh.piece_count() > 3000);
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "tile set")]
pub struct Kit {
    /// The parts of each piece, in the order of `PieceKind::ALL`.
    pieces: Arc<[Vec<PiecePart>]>,
    files: Vec<PathBuf>,
    notices: Vec<String>,
}

/// What each piece looks like before it is turned is in docs/meshes.md.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PieceKind {
    Ground,
    Ramp,
    Cliff,
    Shore,
    Road,
    Bend,
    Junction,
    Crossing,
    End,
    River,
    Bridge,
    House,
    RoadRamp,
    Lake,
    Waterfall,
}

/// The triangles of a piece that share a material. An attribute that the model lacks is empty.
#[derive(Clone)]
pub(super) struct PiecePart {
    pub positions: Vec<Vec3>,
    pub normals: Vec<[f32; 3]>,
    /// In linear light.
    pub colors: Vec<[f32; 4]>,
    pub indices: Vec<u32>,
    /// A glTF material, without its texture.
    pub material: Value,
    pub texture: Option<PieceTexture>,
}

#[derive(Clone)]
pub(super) struct PieceTexture {
    pub uvs: Vec<[f32; 2]>,
    pub image: EncodedImage,
    /// A glTF sampler.
    pub sampler: Value,
}

/// The placement of one piece, in the mesh's units with Z up.
#[derive(Clone, Copy)]
pub(super) struct PlacedPiece {
    pub kind: PieceKind,
    pub centre: Vec3,
    /// The rotation about the vertical, counter-clockwise seen from above.
    pub rotation_rad: f32,
    /// Along the piece's own axes.
    pub scale: Vec3,
}

#[derive(Clone)]
pub(super) struct PlacedPieces {
    pub kit: Kit,
    pub all: Vec<PlacedPiece>,
}

impl PieceKind {
    pub const ALL: [Self; 15] = {
        use PieceKind::*;
        [
            Ground, Ramp, Cliff, Shore, Road, Bend, Junction, Crossing, End, River, Bridge, House, RoadRamp,
            Lake, Waterfall,
        ]
    };

    /// The name in a manifest and in the glTF that is written.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; 15] = [
            "ground",
            "ramp",
            "cliff",
            "shore",
            "road",
            "bend",
            "junction",
            "crossing",
            "end",
            "river",
            "bridge",
            "house",
            "road-ramp",
            "lake",
            "waterfall",
        ];
        NAMES[self as usize]
    }

    /// The piece that stands in for this one in a kit that lacks it. A kit must have those with none.
    fn substitute(self) -> Option<Self> {
        match self {
            Self::RoadRamp => Some(Self::Ramp),
            Self::Lake => Some(Self::River),
            Self::Waterfall => Some(Self::Cliff),
            _ => None,
        }
    }
}

impl Kit {
    /// Returns a small kit in flat colours.
    pub fn built_in() -> Self {
        let pieces = PieceKind::ALL.map(|kind| vec![built_in::piece(kind)]);
        Self { pieces: pieces.into(), files: Vec::new(), notices: Vec::new() }
    }

    /// Opens the kit in a folder, whose `kit.toml` names a glTF file for each piece. The path may also be
    /// that of the manifest itself. A piece that is missing or broken is an error that names it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        manifest::read(path.as_ref())
    }

    /// The manifest and the models that it names, which [`Outputs`](crate::Outputs) should protect.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// Notices about what was left out of the kit's models, one line each.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.notices.iter().cloned()
    }

    pub(super) fn piece(&self, kind: PieceKind) -> &[PiecePart] {
        &self.pieces[kind as usize]
    }
}

impl fmt::Debug for Kit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kit").field("manifest", &self.files.first()).finish_non_exhaustive()
    }
}
