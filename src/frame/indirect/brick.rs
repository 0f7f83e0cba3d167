//! The place of a brick in the pyramid. `brick.wgsl` says what a brick holds.

use glam::I64Vec2;

use crate::source::Rect;

/// These four must equal the constants in `brick.wgsl`.
pub(crate) const BRICK_CELLS: usize = 128;
pub(crate) const SCAN_CELLS: i64 = 8;
pub(crate) const BRICK_BORDER: i64 = EMITTER_BORDER + SCAN_CELLS + 2;
pub(crate) const BRICK_SIDE: usize = BRICK_CELLS + 1 + 2 * BRICK_BORDER as usize;
/// An ancestor gathers light this far outside its own cells, where its children's emitters read it.
pub(super) const PROBE_BORDER: i64 = 10;
/// A brick reflects light as far out as those probes scan.
pub(super) const EMITTER_BORDER: i64 = PROBE_BORDER + SCAN_CELLS;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct BrickKey {
    pub level: i32,
    pub index: I64Vec2,
}

impl BrickKey {
    /// The brick itself if `level` is its own.
    pub fn ancestor(self, level: i32) -> Self {
        Self { level, index: self.index >> (level - self.level) }
    }

    /// The corners of the brick's own cells, counted on its level.
    pub fn samples(self) -> Rect {
        Rect::square(self.index * BRICK_CELLS as i64, BRICK_CELLS + 1)
    }

    /// The samples that its images hold.
    pub fn texels(self) -> Rect {
        self.samples().grown(BRICK_BORDER)
    }
}
