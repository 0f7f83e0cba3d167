//! What one sweep works on: its samples, and the ground around them.

use glam::DMat2;

use crate::source::{Field, Rect};
use crate::sunlight::ground::Ground;

/// Ground within this many columns of a sample is near ground.
pub(super) const NEAR_COLUMNS: i64 = 20;

/// A rectangle of samples within one block, ready to sweep. Slopes and azimuths use the block's basis.
pub(in crate::sunlight) struct Sweep<'a> {
    pub(super) ground: &'a Ground,
    pub samples: Rect,
    pub block: Rect,
    pub basis: DMat2,
    pub(super) above_m: f32,
    /// The heights of the samples and of their near ground.
    pub(super) heights: Field,
    pub(super) lowest_m: f32,
    pub(super) has_dangling_edges: bool,
}
