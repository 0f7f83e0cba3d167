//! The shapes of crowns: a ragged cone, or a billowing dome.

use std::sync::LazyLock;

use glam::{I64Vec2, IVec2, Vec2};

use super::{Leaf, Tree};
use crate::source::{Rect, hash};

/// Boughs reach up to this many times a crown's mean radius.
pub(super) const OVERHANG: f32 = 1.15;
/// The table of boughs has this many along a side, each of this many entries.
const BOUGHS: i64 = 8;
const BOUGH_SIDE: i64 = 16;
const TABLE_SIDE: i64 = BOUGHS * BOUGH_SIDE;

/// From 0 on a bough's middle to 1 between boughs, as a table that repeats.
static HOLLOWS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let middle = |bough: I64Vec2| {
        let random = hash(7, bough & (BOUGHS - 1));
        bough.as_vec2() + Vec2::new(f32::from(random as u8), f32::from((random >> 8) as u8)) / 255.0
    };
    let hollow = |entry: I64Vec2| {
        let near = Rect::square(entry / BOUGH_SIDE, 1).grown(1).points();
        near.map(|bough| middle(bough).distance_squared(entry.as_vec2() / BOUGH_SIDE as f32) * 1.6)
            .fold(1.0, f32::min)
    };
    Rect::square(I64Vec2::ZERO, TABLE_SIDE as usize).points().map(hollow).collect()
});

pub(super) struct Crown {
    pub radius_m: f32,
    leaf: Leaf,
    base_m: f32,
    length_m: f32,
    /// Its own part of the table.
    first: Vec2,
    hollows: &'static [f32],
}

impl Crown {
    pub fn of(tree: &Tree) -> Self {
        let base_m = tree.leaf.bole() * tree.height_m;
        Self {
            radius_m: OVERHANG * tree.crown_m / 2.0,
            leaf: tree.leaf,
            length_m: tree.height_m - base_m,
            first: 8.0 * Vec2::new(f32::from(tree.quirks >> 8 & 15), f32::from(tree.quirks >> 12))
                + TABLE_SIDE as f32,
            hollows: &HOLLOWS,
            base_m,
        }
    }

    /// Its bottom and top over the ground, at a way from the stem in shares of `radius_m`.
    #[inline]
    pub fn span_m(&self, way: Vec2) -> Option<[f32; 2]> {
        let boughs = if self.leaf == Leaf::Conifer { 3.6 } else { 2.2 };
        let entry: IVec2 =
            (self.first + way * boughs * BOUGH_SIDE as f32).as_ivec2() & (TABLE_SIDE as i32 - 1);
        let (hollow, reach) = (self.hollows[(entry.y * TABLE_SIDE as i32 + entry.x) as usize], way.length());
        let out = reach * (1.0 + 0.4 * hollow);
        if out >= 1.0 {
            return None;
        }
        let [bottom, top] = match self.leaf {
            Leaf::Conifer => [0.1 * (1.0 - out), 1.0 - 0.96 * out],
            Leaf::Broadleaf => {
                let dome = (1.0 - out * out).sqrt() * (1.0 - 0.3 * hollow * (3.0 * reach).min(1.0));
                [0.4 - 0.4 * dome, 0.42 + 0.58 * dome]
            }
        };
        Some([bottom, top].map(|share| self.base_m + share * self.length_m))
    }
}
