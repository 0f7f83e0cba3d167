//! What the viewer's debug panel chooses and shows: the debug views, and the timings of a preview.

use std::time::Duration;

use glam::UVec2;

/// A false-colour view that replaces the picture. The values must match the constants in `frame.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum DebugView {
    #[default]
    Off = 0,
    /// Colours each tile by its level.
    Levels = 1,
    /// Outlines each tile.
    Outlines = 2,
    /// A heat map of the traversal steps of each pixel's rays.
    Steps = 3,
    /// The sun's visibility, in grey.
    Visibility = 4,
}

/// The size of one preview, and where its time went.
#[derive(Clone, Default)]
pub(crate) struct PreviewTimings {
    pub size: UVec2,
    pub tiles: usize,
    /// The host's time to select the tiles and describe the frame.
    pub selection_time: Duration,
    pub upload_time: Duration,
    /// The device's time for each pass that ran.
    pub passes: Vec<(&'static str, Duration)>,
}
