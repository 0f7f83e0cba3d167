//! What stands on a tile's cells, packed as `column.wgsl` reads it.
//!
//! A *column* is foliage between two heights over the ground, or a solid up to a level roof. A straight
//! wall may cut a solid, so that buildings are exact at any level.

use glam::{Vec2, Vec3};

use super::{Patch, TILE_SIDE};

/// These four are their namesakes in `column.wgsl`. Heights are whole numbers of this.
pub(crate) const COLUMN_STEP_M: f32 = 1.0 / 32.0;
/// In cells from a cell's centre. A wall this far out leaves all of it.
pub(crate) const WALL_REACH: f32 = 0.75;
pub(crate) const MOST_LEAF_AREA: f32 = 4.0;
pub(crate) const MOST_AROUND_M: f32 = 64.0;

const HEIGHT_BITS: u32 = 0x7fff;
const IS_SOLID: u32 = 1 << 15;
const HAS_STEM: u32 = 1 << 31;

/// Both are laid out as a tile's samples are. A cell has the place of its first sample.
#[derive(Clone)]
pub(crate) struct Columns {
    pub shapes: Vec<u32>,
    pub looks: Vec<u32>,
}

/// A solid is where `outward`, times the way from its cell's centre, is under `offset`.
#[derive(Clone, Copy)]
pub(crate) struct Wall {
    pub outward: Vec2,
    pub offset: f32,
}

fn steps(metres: f32) -> u32 {
    ((metres / COLUMN_STEP_M + 0.5) as u32).min(HEIGHT_BITS)
}

/// What a solid's height counts from. It is a whole number of steps, so that a roof's cells agree exactly.
fn footing_m(ground: Patch) -> f32 {
    (ground.0.into_iter().fold(f32::MAX, f32::min) / COLUMN_STEP_M).floor() * COLUMN_STEP_M
}

impl Columns {
    pub const BYTES: usize = 2 * TILE_SIDE * TILE_SIDE * size_of::<u32>();

    pub fn foliage(top_m: f32, bottom_m: f32, has_stem: bool) -> u32 {
        let top = steps(top_m);
        if top == 0 { 0 } else { top | steps(bottom_m) << 16 | if has_stem { HAS_STEM } else { 0 } }
    }

    pub fn solid(roof_m: f32, ground: Patch, Wall { outward, offset }: Wall) -> u32 {
        let top = steps((roof_m / COLUMN_STEP_M).round() * COLUMN_STEP_M - footing_m(ground));
        // The way is kept as a place on the square whose corners are on the axes.
        let shrink = outward.abs().element_sum().recip();
        let turn = if outward.y >= 0.0 { 1.0 - outward.x * shrink } else { 3.0 + outward.x * shrink };
        let (turn, offset) = (
            (128.0 * turn + 0.5) as u32 % 512,
            ((offset * shrink / WALL_REACH + 1.0) * 63.0 + 0.5).min(126.0) as u32,
        );
        if top == 0 { 0 } else { top | IS_SOLID | turn << 16 | offset << 25 }
    }

    /// `grade` is a solid's tone of wall, or the root of the leaf area of foliage that is too fine for its cell.
    pub fn look(albedo: Vec3, grade: f32, around_m: f32) -> u32 {
        let bits = (albedo.sqrt().extend(grade).min(glam::Vec4::ONE) * 63.0 + 0.5).as_uvec4();
        let around = ((around_m / MOST_AROUND_M).clamp(0.0, 1.0).sqrt() * 255.0 + 0.5) as u32;
        bits.x | bits.y << 6 | bits.z << 12 | bits.w << 18 | around << 24
    }

    /// A patch that a column is under, unless there is none.
    #[inline]
    pub fn over(shape: u32, ground: Patch) -> Option<Patch> {
        let top_m = (shape & HEIGHT_BITS) as f32 * COLUMN_STEP_M;
        (shape != 0).then(|| match shape & IS_SOLID {
            // A ray takes the ground under foliage to go straight on.
            0 => Patch(ground.0.map(|ground_m| ground_m + top_m + ground.twist().abs() as f32)),
            _ => Patch([footing_m(ground) + top_m; 4]),
        })
    }

    /// The highest point of a column, unless there is none.
    #[inline]
    pub fn top_m(shape: u32, ground: impl FnOnce() -> Patch) -> Option<f32> {
        let highest_m = |ground: Patch| ground.0.into_iter().fold(f32::MIN, f32::max);
        let from_m = if shape & IS_SOLID != 0 { footing_m } else { highest_m };
        (shape != 0).then(|| from_m(ground()) + (shape & HEIGHT_BITS) as f32 * COLUMN_STEP_M)
    }
}
