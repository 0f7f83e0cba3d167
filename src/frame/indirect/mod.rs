//! Traces ambient light, which is the sky's and what the ground reflects, into the probes of a frame's tiles.
//! `radiosity.wgsl` describes the method.
//!
//! - An [`IndirectPlan`] says which tiles need light, and how far apart their probes are.
//! - [`IndirectLight`] remembers which tiles have it, and lights the others one brick at a time.
//! - The `stack` holds a brick and its ancestors on the device, and `images` makes what is uploaded for each.

mod brick;
mod images;
mod light;
mod plan;
mod stack;

#[cfg(test)]
pub(super) use brick::{BRICK_BORDER, BRICK_CELLS, BRICK_SIDE, SCAN_CELLS};
pub(super) use light::{IndirectLight, Lighting};
pub(crate) use plan::{IndirectPlan, MAX_BOUNCES};
pub(super) use stack::BrickDispatch;
