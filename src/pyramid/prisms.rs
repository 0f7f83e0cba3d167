//! The trees and buildings on a tile's cells, packed into bits as `prism.wgsl` reads them.
//!
//! A *prism* is either foliage between two heights above the ground, or a solid up to a level roof. A
//! straight wall may cut through a solid's cell, so that a building's outline is exact at any level.

use glam::{Vec2, Vec3};

use super::{Patch, TILE_SIDE};

/// The unit in which prism heights are stored. This constant and the next three must match the shaders'.
pub(crate) const PRISM_STEP_M: f32 = 1.0 / 32.0;
/// The largest offset of a wall from its cell's centre, in cells. A wall this far out cuts nothing off.
pub(crate) const WALL_REACH: f32 = 0.75;
/// The largest leaf area that can be stored, as a multiple of the cell's area.
pub(crate) const MAX_LEAF_AREA: f32 = 4.0;
/// The largest mean height of the surrounding objects that can be stored.
pub(crate) const MAX_AROUND_M: f32 = 64.0;

const HEIGHT_BITS: u32 = 0x7fff;
const IS_SOLID: u32 = 1 << 15;
const HAS_STEM: u32 = 1 << 31;

/// The packed geometry (`shapes`) and material (`materials`) of each cell's prism. Both arrays are laid out
/// like a tile's samples, and a cell has the index of its first sample. A shape of 0 means no prism.
#[derive(Clone)]
pub(crate) struct Prisms {
    pub shapes: Vec<u32>,
    pub materials: Vec<u32>,
}

/// A vertical plane through a cell. The solid lies where `dot(outward, point - cell centre) < offset`.
#[derive(Clone, Copy)]
pub(crate) struct Wall {
    pub outward: Vec2,
    pub offset: f32,
}

impl Wall {
    /// The stand-in for a wall on a cell that has none, and the grade that goes with it. They hold the way
    /// that the roof falls, and the sine of its pitch. `rise` is the roof's rise in metres per cell.
    pub fn of_pitch(rise: Vec2, cell_m: Vec2) -> (Self, f32) {
        let slope = (rise / cell_m).length();
        (Self { outward: -rise.normalize_or(Vec2::X), offset: f32::INFINITY }, slope / slope.hypot(1.0))
    }
}

/// What stands on the centre of a cell. Albedos are in linear light.
pub(crate) enum Prism {
    Solid {
        roof_m: f32,
        albedo: Vec3,
    },
    /// Its heights are above the ground. It has a `leaf_area` only if it is too fine for its cell.
    Foliage {
        bottom_m: f32,
        top_m: f32,
        leaf_area: Option<f32>,
        albedo: Vec3,
    },
}

/// Quantises a height to a whole number of `PRISM_STEP_M`.
fn quantise(metres: f32) -> u32 {
    ((metres / PRISM_STEP_M + 0.5) as u32).min(HEIGHT_BITS)
}

/// The height that a solid is measured from: the lowest corner of its patch. It is rounded down to a whole
/// step, so that all the cells of one roof agree exactly.
fn base_m(ground: Patch) -> f32 {
    (ground.0.into_iter().fold(f32::MAX, f32::min) / PRISM_STEP_M).floor() * PRISM_STEP_M
}

impl Prisms {
    pub const BYTES: usize = 2 * TILE_SIDE * TILE_SIDE * size_of::<u32>();

    /// Packs the shape of foliage. Heights are above the ground.
    pub fn foliage(top_m: f32, bottom_m: f32, has_stem: bool) -> u32 {
        let top = quantise(top_m);
        if top == 0 { 0 } else { top | quantise(bottom_m) << 16 | if has_stem { HAS_STEM } else { 0 } }
    }

    /// Packs the shape of a solid. `roof_m` is an elevation.
    pub fn solid(roof_m: f32, ground: Patch, Wall { outward, offset }: Wall) -> u32 {
        let top = quantise((roof_m / PRISM_STEP_M).round() * PRISM_STEP_M - base_m(ground));
        // The wall's normal is stored as a diamond angle: a position along the square |x| + |y| = 1.
        let inverse_norm = outward.abs().element_sum().recip();
        let angle =
            if outward.y >= 0.0 { 1.0 - outward.x * inverse_norm } else { 3.0 + outward.x * inverse_norm };
        let (angle, offset) = (
            (128.0 * angle + 0.5) as u32 % 512,
            ((offset * inverse_norm / WALL_REACH + 1.0) * 63.0 + 0.5).min(if offset.is_finite() {
                126.0
            } else {
                127.0
            }) as u32,
        );
        if top == 0 { 0 } else { top | IS_SOLID | angle << 16 | offset << 25 }
    }

    /// Packs a prism's material. For a solid, `grade` is the tone of its walls, or else its pitch. For
    /// foliage that is too fine for its cell, `grade` is the square root of the leaf area over its maximum.
    /// `around_m` is the mean height of the objects nearby, which hide some of the sky.
    pub fn material(albedo: Vec3, grade: f32, around_m: f32) -> u32 {
        let bits = (albedo.sqrt().extend(grade).min(glam::Vec4::ONE) * 63.0 + 0.5).as_uvec4();
        let around = ((around_m / MAX_AROUND_M).clamp(0.0, 1.0).sqrt() * 255.0 + 0.5) as u32;
        bits.x | bits.y << 6 | bits.z << 12 | bits.w << 18 | around << 24
    }

    /// Unpacks the prism at the centre of the cell with this index.
    pub fn at_centre(&self, index: usize, ground: impl FnOnce() -> Patch) -> Option<Prism> {
        let (shape, material) = (self.shapes[index], self.materials[index]);
        let [red, green, blue, grade] = [0, 6, 12, 18].map(|shift| (material >> shift & 63) as f32 / 63.0);
        let albedo = Vec3::new(red * red, green * green, blue * blue);
        let [top_m, bottom_m] = [shape, shape >> 16].map(|bits| (bits & HEIGHT_BITS) as f32 * PRISM_STEP_M);
        if shape & IS_SOLID != 0 {
            let is_behind_wall = shape >> 25 >= 63;
            return is_behind_wall.then(|| Prism::Solid { roof_m: base_m(ground()) + top_m, albedo });
        }
        let leaf_area = (grade > 0.0).then_some(grade * grade * MAX_LEAF_AREA);
        (shape != 0).then_some(Prism::Foliage { bottom_m, top_m, leaf_area, albedo })
    }

    /// Returns a patch that bounds a prism from above, or `None` if the cell has no prism.
    #[inline]
    pub fn bounding_patch(shape: u32, ground: Patch) -> Option<Patch> {
        let top_m = (shape & HEIGHT_BITS) as f32 * PRISM_STEP_M;
        (shape != 0).then(|| match shape & IS_SOLID {
            // Rays treat the ground under foliage as a straight slope, so the bound allows for the twist.
            0 => Patch(ground.0.map(|ground_m| ground_m + top_m + ground.twist().abs() as f32)),
            _ => Patch([base_m(ground) + top_m; 4]),
        })
    }

    /// The elevations between which a cell is empty, above its ground and under any foliage. The range is
    /// empty if the cell has a solid or a stem.
    #[inline]
    pub fn gap_m(shape: u32, ground: Patch) -> [f32; 2] {
        let highest_m = ground.0.into_iter().fold(f32::MIN, f32::max);
        match shape {
            0 => [highest_m, f32::MAX],
            _ if shape & (IS_SOLID | HAS_STEM) != 0 => [f32::MAX, f32::MIN],
            _ => {
                let lowest_m = ground.0.into_iter().fold(f32::MAX, f32::min) - ground.twist().abs() as f32;
                [highest_m, lowest_m + (shape >> 16) as f32 * PRISM_STEP_M]
            }
        }
    }

    /// The elevation of a prism's highest point, or `None` if the cell has no prism.
    #[inline]
    pub fn top_m(shape: u32, ground: impl FnOnce() -> Patch) -> Option<f32> {
        let highest_m = |ground: Patch| ground.0.into_iter().fold(f32::MIN, f32::max);
        let from_m = if shape & IS_SOLID != 0 { base_m } else { highest_m };
        (shape != 0).then(|| from_m(ground()) + (shape & HEIGHT_BITS) as f32 * PRISM_STEP_M)
    }
}
