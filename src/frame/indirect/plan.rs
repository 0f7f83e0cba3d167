//! Chooses where a frame's ambient light is gathered, and how far around it looks.

use glam::I64Vec2;
use rustc_hash::FxHashMap;

use super::brick::{BRICK_CELLS, BRICK_SIDE, BrickKey, SCAN_CELLS};
use crate::geo::cell_size_m;
use crate::pyramid::{Prisms, Pyramid, TILE_BYTES, TILE_CELLS, TileKey};
use crate::residency::{Selection, View};
use crate::source::Rect;

pub(crate) const MAX_BOUNCES: u32 = 8;
/// Ground is looked for up to this many times the terrain's relief away. Any beyond is less than 2 degrees
/// high.
const REACH_PER_RELIEF: f64 = 30.0;
/// A tile's probes are at most 2 to the power of this many cells apart.
const MAX_PROBE_SHIFT: f64 = 5.0;
/// This many tiles with objects are kept on the host for neighbouring bricks, as they are slow to make.
pub(super) const KEPT_TILES: usize = 16;

pub(crate) struct IndirectPlan {
    pub(super) bounces: u32,
    /// The tiles that need light. Their probes are 2 to the power of the value cells apart.
    pub(super) probe_shifts: FxHashMap<TileKey, u32>,
    /// The level of the brick that has no parent.
    pub(super) top_level: i32,
    /// The most bricks in the stack.
    pub(super) depth: usize,
    pub(super) has_objects: bool,
}

impl IndirectPlan {
    /// `spacing_m` gives the greatest distance between probes that suits ground at a distance from the eye.
    pub fn new(
        pyramid: &Pyramid,
        view: &View,
        selection: &Selection,
        bounces: u32,
        spacing_m: impl Fn(f64) -> f64,
    ) -> Self {
        let (bounds, cell_m) = (pyramid.bounds(), cell_size_m(view.basis).max_element());
        let above_all_m = (view.eye_height_m - f64::from(pyramid.top_m()) * view.exaggeration).max(0.0);
        let shift_of = |key: TileKey| {
            let nearest = view.eye.clamp(key.area().0, key.area().1);
            let distance_m = (view.basis.inverse() * (nearest - view.eye)).length().hypot(above_all_m);
            (spacing_m(distance_m) / (cell_m * key.scale())).log2().clamp(0.0, MAX_PROBE_SHIFT) as u32
        };
        let probe_shifts: FxHashMap<_, _> = selection.visible().map(|key| (key, shift_of(key))).collect();
        let levels = probe_shifts.iter().map(|(key, &shift)| key.level + shift as i32);

        // The reach depends on the terrain alone, so that the windows of one map agree.
        let relief_m = f64::from(pyramid.top_m() - bounds.low_m) * view.exaggeration;
        let (first, last) = view.roots.area;
        let reach_cells = (REACH_PER_RELIEF * relief_m / pyramid.min_cell_m()).min(first.distance(last));
        let reaching_level = (reach_cells / SCAN_CELLS as f64).max(1.0).log2().ceil() as i32;
        let top_level = levels.clone().fold(reaching_level, |top, level| top.max(level + 1));
        let depth = (top_level - levels.min().unwrap_or(0) + 1).max(2) as usize;
        Self { bounces, probe_shifts, top_level, depth, has_objects: pyramid.objects().is_some() }
    }

    pub fn has_bounces(&self) -> bool {
        self.bounces > 0
    }

    /// One on the ground, and one on top of any objects.
    pub fn probe_sets(&self) -> usize {
        1 + usize::from(self.has_objects)
    }

    /// The size of the texture that holds the stack of bricks.
    pub(super) fn stack_size(&self) -> wgpu::Extent3d {
        wgpu::Extent3d {
            width: BRICK_SIDE as u32 * (2 + u32::from(self.has_objects)),
            height: BRICK_SIDE as u32 * (1 + self.bounces.max(1)),
            depth_or_array_layers: self.depth as u32,
        }
    }

    /// The memory that tracing takes, besides the tiles' probes.
    pub fn brick_bytes(&self) -> usize {
        let of_tiles = usize::from(self.has_objects) * KEPT_TILES * (TILE_BYTES + Prisms::BYTES);
        wgpu::TextureFormat::R32Uint.theoretical_memory_footprint(self.stack_size()) as usize + of_tiles
    }

    /// A tile's probes, as samples of their own level, and the bricks that they lie on.
    pub(super) fn probes_of(&self, key: TileKey) -> (Rect, Vec<BrickKey>) {
        let shift = self.probe_shifts[&key];
        let (cells, level) = (TILE_CELLS >> shift, key.level + shift as i32);
        let first = key.index * cells as i64;
        let bricks =
            Rect::square(first.div_euclid(I64Vec2::splat(BRICK_CELLS as i64)), cells.div_ceil(BRICK_CELLS));
        (Rect::square(first, cells + 1), bricks.points().map(|index| BrickKey { level, index }).collect())
    }

    /// Sorts tiles along a Z-order curve, on which neighbours share most of their ancestors.
    pub(super) fn sort(&self, keys: &mut [TileKey]) {
        let finest = keys.iter().map(|key| key.level).min().unwrap_or(0);
        keys.sort_by_cached_key(|key| {
            // Flipping the sign bit puts negative indices first.
            let [x, y] = (key.index << (key.level - finest)).to_array().map(|index| index as u64 ^ 1 << 63);
            let pair = |bit: u32| u128::from(x >> bit & 1 | (y >> bit & 1) << 1) << (2 * bit);
            ((0..64).map(pair).sum::<u128>(), -key.level)
        });
    }
}
