//! The shapes of tree crowns: a ragged cone for conifers, and a billowing dome for broadleaves.

use std::sync::LazyLock;

use glam::{I64Vec2, IVec2, Vec2};

use super::{LeafType, Tree};
use crate::source::{Rect, hash};

/// Boughs reach up to this many times a crown's mean radius.
pub(super) const OVERHANG: f32 = 1.15;
/// Crowns stand upright on slopes up to this steep. On steeper ground they lean, which bounds their height
/// above it.
pub(super) const MAX_UPRIGHT_SLOPE: f32 = 1.2;
/// The noise table is this many boughs a side, and each bough is `BOUGH_SIDE` entries a side.
const BOUGHS: i64 = 8;
const BOUGH_SIDE: i64 = 16;
const TABLE_SIDE: i64 = BOUGHS * BOUGH_SIDE;

/// A repeating table of cellular (Worley) noise, from 0 at the centre of a bough to 1 between boughs.
static BOUGH_NOISE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let middle = |bough: I64Vec2| {
        let random = hash(7, bough & (BOUGHS - 1));
        bough.as_vec2() + Vec2::new(f32::from(random as u8), f32::from((random >> 8) as u8)) / 255.0
    };
    let gap = |entry: I64Vec2| {
        let near = Rect::square(entry / BOUGH_SIDE, 1).grown(1).points();
        near.map(|bough| middle(bough).distance_squared(entry.as_vec2() / BOUGH_SIDE as f32) * 1.6)
            .fold(1.0, f32::min)
    };
    Rect::square(I64Vec2::ZERO, TABLE_SIDE as usize).points().map(gap).collect()
});

pub(super) struct Crown {
    pub radius_m: f32,
    leaf: LeafType,
    base_m: f32,
    length_m: f32,
    /// This tree's offset into the noise table.
    noise_offset: Vec2,
    noise: &'static [f32],
}

impl Crown {
    pub fn of(tree: &Tree) -> Self {
        let base_m = tree.leaf.crown_base_share() * tree.height_m;
        Self {
            radius_m: OVERHANG * tree.crown_m / 2.0,
            leaf: tree.leaf,
            length_m: tree.height_m - base_m,
            noise_offset: 8.0
                * Vec2::new(f32::from(tree.random_bits >> 8 & 15), f32::from(tree.random_bits >> 12))
                + TABLE_SIDE as f32,
            noise: &BOUGH_NOISE,
            base_m,
        }
    }

    /// The crown's bottom and top above the ground, at an offset from the stem in units of `radius_m`.
    /// Returns `None` outside the crown.
    #[inline]
    pub fn span_m(&self, from_stem: Vec2) -> Option<[f32; 2]> {
        let boughs = if self.leaf == LeafType::Conifer { 3.6 } else { 2.2 };
        let entry: IVec2 =
            (self.noise_offset + from_stem * boughs * BOUGH_SIDE as f32).as_ivec2() & (TABLE_SIDE as i32 - 1);
        let (gap, reach) = (self.noise[(entry.y * TABLE_SIDE as i32 + entry.x) as usize], from_stem.length());
        let radial = reach * (1.0 + 0.4 * gap);
        if radial >= 1.0 {
            return None;
        }
        let [bottom, top] = match self.leaf {
            LeafType::Conifer => [0.1 * (1.0 - radial), 1.0 - 0.96 * radial],
            LeafType::Broadleaf => {
                let dome = (1.0 - radial * radial).sqrt() * (1.0 - 0.3 * gap * (3.0 * reach).min(1.0));
                [0.4 - 0.4 * dome, 0.42 + 0.58 * dome]
            }
        };
        Some([bottom, top].map(|fraction| self.base_m + fraction * self.length_m))
    }
}
