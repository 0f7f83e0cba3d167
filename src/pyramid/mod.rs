//! A terrain as tiles, at its own resolution and at every halving of it, in one file.

mod build;
mod codec;
mod format;
mod halve;
mod store;
#[cfg(test)]
mod tests;
mod tile;

use std::sync::Arc;

use glam::{DVec2, USizeVec2};

pub(crate) use format::{MAGIC, VERSION};
pub(crate) use store::Medium;
pub(crate) use tile::{Bounds, Patch, Summary, TILE_CELLS, TILE_SIDE, Tile, TileKey};

use crate::geo::Grid;
use crate::{Error, Result};
use store::Store;

/// Tiles are read as they are asked for. One with no data is left out, and every other's parent is here.
pub(crate) struct Pyramid {
    grid: Grid,
    notices: Vec<String>,
    root: (TileKey, Summary),
    store: Store,
}

impl Pyramid {
    /// Reads only the header, whatever the size. `name` stands for the file in messages.
    pub fn open(name: &std::path::Path, medium: Box<dyn Medium>) -> Result<Self> {
        let mut store = Store::new(name, medium);
        let (grid, notices, root_offset) = format::read_head(&store)?;
        let root = build::root_of(&grid);
        let summary = store.set_root(root, root_offset)?;
        Ok(Self { grid, notices, root: (root, summary), store })
    }

    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// What was assumed about the sources.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The one tile that covers everything.
    pub fn root(&self) -> TileKey {
        self.root.0
    }

    /// The lowest and highest sample.
    pub fn bounds(&self) -> Bounds {
        self.root.1.bounds
    }

    pub fn has_holes(&self) -> bool {
        self.root.1.has_holes
    }

    /// What is known of a tile without reading its samples.
    pub fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        Ok(self.store.record(key)?.map(|record| record.summary))
    }

    pub fn tile(&self, key: TileKey) -> Result<Option<Arc<Tile>>> {
        self.store.tile(key)
    }

    /// The surface of `level` at a point of the grid, or `None` outside it and in a hole.
    pub fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>> {
        let found = find_patch::<Error>(point / 2f64.powi(level), |index, at| {
            Ok(self.tile(TileKey { level, index })?.map(|tile| tile.patch(at)))
        });
        Ok(found?.map(|(patch, within)| patch.height_m(within)))
    }

    /// Runs `action` when the file is found to be damaged, and adds what it returns to the error.
    pub fn on_damage(&mut self, action: impl Fn() -> String + Send + Sync + 'static) {
        self.store.on_damage = Some(Box::new(action));
    }
}

/// The whole patch under `point`, and where in it that is. `patch_at` takes a tile's index and a
/// patch of it. A point on the rim of a hole or of the grid belongs to the patch that has data.
#[inline]
pub(crate) fn find_patch<E>(
    point: DVec2,
    mut patch_at: impl FnMut(glam::I64Vec2, USizeVec2) -> Result<Option<Patch>, E>,
) -> Result<Option<(Patch, DVec2)>, E> {
    if !(point.cmpge(DVec2::ZERO) & point.cmplt(DVec2::splat(1e15))).all() {
        return Ok(None);
    }
    let after = point.as_i64vec2();
    for back in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        let cell = after - glam::I64Vec2::from(back);
        let within = point - cell.as_dvec2();
        if within.max_element() <= 1.0 && cell.min_element() >= 0 {
            let patch = patch_at(cell / TILE_CELLS as i64, cell.as_usizevec2() % TILE_CELLS)?;
            if let Some(patch) = patch.filter(Patch::is_whole) {
                return Ok(Some((patch, within)));
            }
        }
    }
    Ok(None)
}
