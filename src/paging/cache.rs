//! The least-recently-used cache of resident tiles, and how many of them a budget allows.

use std::sync::Arc;

use lru::LruCache;

use super::LoadedTile;
use crate::budget::{Budget, share};
use crate::pyramid::{Columns, TILE_BYTES, TileKey, host_tiles};

/// The host memory of one resident tile: its heights and its ambient occlusion.
const HOST_BYTES: usize = TILE_BYTES * 5 / 4;
/// The device memory of one resident tile: the same data, and half as much again for its bounding planes.
const SLOT_BYTES: usize = HOST_BYTES * 3 / 2;

/// The resident tiles, and the settings that decide how many of them fit.
pub(super) struct TileCache {
    /// A tile whose `Arc` is also held elsewhere is pinned, and is not evicted to make room.
    pub tiles: LruCache<TileKey, Arc<LoadedTile>>,
    pub budget: Budget,
    /// Whether the budget was set explicitly. If not, each picture sets a default.
    pub is_budget_explicit: bool,
    /// Whether there is a listener, which may paint tiles.
    pub may_have_colors: bool,
    /// Whether the picture has overlays, which take part of the tiles' share of the budget.
    pub is_draped: bool,
    /// Whether tiles may have trees or buildings.
    pub has_columns: bool,
}

impl TileCache {
    /// The bytes that painted colours and columns add to a tile, on the host and again on the device.
    fn extra_bytes(&self) -> usize {
        usize::from(self.may_have_colors) * TILE_BYTES + usize::from(self.has_columns) * Columns::BYTES
    }

    /// How many resident tiles fit in the budget.
    pub fn capacity(&self) -> usize {
        let share = share::SHOWN_TILES - if self.is_draped { share::OVERLAYS } else { 0.0 };
        self.budget.capacity_for(share, HOST_BYTES + SLOT_BYTES + self.extra_bytes() * 9 / 4)
    }

    /// Removes and returns the least recently used tiles that are not pinned, until `more` new tiles would
    /// fit.
    pub fn evict_for(&mut self, more: usize) -> Vec<Arc<LoadedTile>> {
        let excess = (self.tiles.len() + more).saturating_sub(self.capacity());
        let unpinned = self.tiles.iter().rev().filter(|(_, tile)| Arc::strong_count(tile) == 1);
        let keys: Vec<_> = unpinned.map(|(&key, _)| key).take(excess).collect();
        keys.iter().filter_map(|key| self.tiles.pop(key)).collect()
    }

    /// How many tiles the pyramid may cache for queries: what the resident tiles leave of the host's share.
    pub fn query_capacity(&self) -> usize {
        let taken = self.tiles.len() * (HOST_BYTES + self.extra_bytes()) / TILE_BYTES;
        host_tiles(self.budget.part(if self.is_draped { 1.0 - share::OVERLAYS } else { 1.0 }))
            .saturating_sub(taken)
    }
}
