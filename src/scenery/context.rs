//! What the readers of tree, stand and building files share.

use std::path::Path;

use glam::{DVec2, I64Vec2};

use crate::geo::Crs;
use crate::pyramid::Pyramid;
use crate::source::hash;

/// The terrain that objects are placed on, and the notices gathered so far.
pub(super) struct ReadContext<'a> {
    pub ground: &'a Pyramid,
    /// The CRS of files that name none.
    pub crs: Option<Crs>,
    pub notices: Vec<String>,
}

impl ReadContext<'_> {
    /// Records notices about a file, each prefixed with its path.
    pub fn add_notices(&mut self, path: &Path, notices: impl IntoIterator<Item = Option<String>>) {
        self.notices
            .extend(notices.into_iter().flatten().map(|notice| format!("{}: {notice}", path.display())));
    }
}

/// Random bits that depend only on an object's X and Y in its file.
pub(super) fn hash_position(xy: DVec2) -> u64 {
    hash(0, I64Vec2::new(xy.x.to_bits() as i64, xy.y.to_bits() as i64))
}
