//! The trees of a mesh, as instances of one conifer model and one broadleaf model.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::paint::albedo_to_srgb;
use super::units::MeshUnits;
use crate::scenery::{BARK, LeafType, Tree};

const SIDES: u32 = 6;

/// The placement of one tree, in the mesh's units with Z up.
#[derive(Clone, Copy)]
pub(super) struct TreeInstance {
    pub leaf: LeafType,
    pub foot: Vec3,
    /// The rotation about the vertical, counter-clockwise seen from above.
    pub rotation_rad: f32,
    pub width: f32,
    pub height: f32,
}

impl TreeInstance {
    pub fn of(tree: &Tree, foot: Vec3, units: &MeshUnits) -> Self {
        Self {
            leaf: tree.leaf,
            rotation_rad: TAU * f32::from(tree.random_bits >> 8) / 256.0,
            width: tree.crown_m * units.per_m as f32,
            height: tree.height_m * units.per_m_up as f32,
            foot,
        }
    }
}

/// A tree as a closed solid, 1 wide and 1 high with Z up. Its trunk extends below 0, so that it meets sloping
/// ground.
pub(super) struct TreeModel {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The colour of each triangle.
    pub colors: Vec<[u8; 3]>,
}

impl TreeModel {
    pub fn of(leaf: LeafType) -> Self {
        // The radius and height of each ring.
        let rings = match leaf {
            LeafType::Conifer => [
                (0.04, -0.05),
                (0.03, leaf.crown_base_share()),
                (0.5, leaf.crown_base_share()),
                (0.22, 0.56),
                (0.32, 0.54),
            ],
            LeafType::Broadleaf => {
                [(0.035, -0.05), (0.025, leaf.crown_base_share()), (0.4, 0.42), (0.5, 0.64), (0.34, 0.88)]
            }
        };
        let around = |(radius, height): (f32, f32)| {
            (0..SIDES)
                .map(move |side| (radius * Vec2::from_angle(TAU * side as f32 / SIDES as f32)).extend(height))
        };
        let positions: Vec<_> =
            rings.into_iter().flat_map(around).chain([rings[0].1 * Vec3::Z, Vec3::Z]).collect();
        let (last, bottom) = (rings.len() as u32 - 1, rings.len() as u32 * SIDES);
        let edges = |ring: u32| {
            (0..SIDES).map(move |side| [side, (side + 1) % SIDES].map(|side| ring * SIDES + side))
        };
        let mut triangles: Vec<_> = edges(0).map(|[from, to]| [to, from, bottom]).collect();
        triangles.extend(
            (0..last)
                .flat_map(edges)
                .flat_map(|[from, to]| [[from, to, to + SIDES], [from, to + SIDES, from + SIDES]]),
        );
        triangles.extend(edges(last).map(|[from, to]| [from, to, bottom + 1]));
        let mut colors = vec![albedo_to_srgb(BARK); 3 * SIDES as usize];
        colors.resize(triangles.len(), albedo_to_srgb(leaf.albedo()));
        Self { positions, triangles, colors }
    }
}
