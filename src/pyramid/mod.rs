//! A terrain as tiles, at its own resolution and at every halving of it.

mod build;
mod halve;
#[cfg(test)]
mod tests;
mod tile;

use std::collections::HashMap;

use glam::DVec2;

pub(crate) use tile::{Bounds, TILE_CELLS, TILE_SIDE, Tile, TileKey};

use crate::geo::Grid;

pub(crate) struct Pyramid {
    grid: Grid,
    root: TileKey,
    /// A tile with no data is left out. Every other tile's parent is here, up to the root.
    tiles: HashMap<TileKey, Tile>,
}

impl Pyramid {
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The one tile that covers everything.
    pub fn root(&self) -> TileKey {
        self.root
    }

    pub fn tile(&self, key: TileKey) -> Option<&Tile> {
        self.tiles.get(&key)
    }

    /// The lowest and highest sample.
    pub fn bounds(&self) -> Bounds {
        self.tiles[&self.root].bounds
    }

    pub fn has_holes(&self) -> bool {
        self.tiles[&self.root].has_holes
    }

    /// The level-0 surface at a point of the grid, or `None` outside it and in a hole.
    pub fn height_m(&self, point: DVec2) -> Option<f64> {
        // A point on the rim of a hole belongs to the patches on both sides of it.
        let (after, before) = (point.floor(), point.ceil() - 1.0);
        [after, before, after.with_x(before.x), after.with_y(before.y)].into_iter().find_map(|patch| {
            let key = TileKey {
                level: 0,
                index: patch.as_i64vec2().div_euclid(glam::I64Vec2::splat(TILE_CELLS as i64)),
            };
            let corners = self.tile(key)?.patch((patch - key.area().0).as_usizevec2());
            let [h00, h10, h01, h11] = corners.map(f64::from);
            let (lerp, within) = (|a: f64, b: f64, t: f64| a + (b - a) * t, point - patch);
            Some(lerp(lerp(h00, h10, within.x), lerp(h01, h11, within.x), within.y)).filter(|h| !h.is_nan())
        })
    }
}
