//! The source from which a selection learns about tiles. A still picture asks the pyramid and waits for it.
//! An observer uses only the tiles that are loaded, and requests the rest.

use glam::DVec2;

use crate::Result;
use crate::pyramid::{Pyramid, Summary, TileKey};

/// Added to the load order of a tile that no parent can stand in for. A lower load order loads sooner, and
/// that of ordinary tiles starts at about 0.
pub(super) const NO_FALLBACK_LOAD_ORDER: f64 = -2e3;
/// The load order of the tiles whose heights are needed to place the camera.
pub(super) const CAMERA_GROUND_LOAD_ORDER: f64 = -1e3;
/// Added to the load order of tiles that are only expected to come into view.
pub(super) const PREFETCH_LOAD_ORDER: f64 = 1e4;

pub(crate) trait TileProvider {
    /// Returns whether all of `keys` are available now. Missing tiles are requested, and a lower `load_order`
    /// loads sooner.
    fn request_all(&self, keys: &[TileKey], load_order: f64) -> bool;

    /// Whether a tile is available now. This does not request it.
    fn has(&self, key: TileKey) -> bool;

    /// The summary of a tile that `request_all` found available.
    fn summary(&self, key: TileKey) -> Result<Option<Summary>>;

    /// The height of the surface of `level` at a point, or the best available substitute.
    fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>>;
}

impl TileProvider for Pyramid {
    fn request_all(&self, _: &[TileKey], _: f64) -> bool {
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
