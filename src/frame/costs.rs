//! The time and the tiles that a frame has taken.

use std::time::Duration;

use crate::gpu::Stopwatch;

/// The work that a run has done so far.
#[derive(Clone, Default)]
pub(crate) struct Costs {
    /// The host's time spent on loading tiles and pages, and on compiling kernels.
    pub loading: Duration,
    /// The number of tiles in the quadtree.
    pub tiles: usize,
    pub tiles_uploaded: usize,
    /// The device's time for each pass.
    pub device: Stopwatch,
}
