//! Where a selection learns of tiles. A still asks the pyramid and waits; an observer makes do with what is loaded.

use glam::DVec2;

use crate::Result;
use crate::pyramid::{Pyramid, Summary, TileKey};

/// Added to the urgency of a tile that nothing could stand in for. That of others is from about 0 up.
pub(super) const ALONE: f64 = -2e3;
/// The urgency of the ground that places the camera.
pub(super) const UNDERFOOT: f64 = -1e3;
/// Added to the urgency of tiles that are only expected to come into view.
pub(super) const AHEAD: f64 = 1e4;

pub(crate) trait TileProvider {
    /// Whether all of `keys` can be had now. If not they are sent for, a lower `urgency` first.
    fn offers(&self, keys: &[TileKey], urgency: f64) -> bool;

    /// Whether a tile can be had now, without sending for it.
    fn has(&self, key: TileKey) -> bool;

    /// Of a tile that was offered.
    fn summary(&self, key: TileKey) -> Result<Option<Summary>>;

    /// The surface of `level`, or the best stand-in for it.
    fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>>;
}

impl TileProvider for Pyramid {
    fn offers(&self, _: &[TileKey], _: f64) -> bool {
        true
    }

    fn has(&self, _: TileKey) -> bool {
        true
    }

    fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        self.summary(key)
    }

    fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>> {
        self.height_m(level, point)
    }
}
