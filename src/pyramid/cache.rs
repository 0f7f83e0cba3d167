//! The one cache of a terrain's tiles on the host. It has a limit in bytes, and evicts the least recently
//! used tile first.
//!
//! Queries, generators and pictures all find their tiles here. A tile that the pager has prepared for
//! pictures is *loaded*. It counts against the same limit, but only the pager may unload it, because that
//! invalidates its copy in the atlas and listeners must be told.

use std::sync::{Arc, Mutex};

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::{LoadedTile, Tile, TileKey};
use crate::budget::{Budget, share};
use crate::{Result, lock};

/// One pyramid's handle to the cache. The pyramids that are derived from it have handles to the same cache.
pub(crate) struct TileCache {
    shared: Arc<Mutex<Shared>>,
    pyramid: PyramidId,
}

/// Tells apart the pyramids that share a cache.
type PyramidId = u32;

struct Shared {
    entries: LruCache<(PyramidId, TileKey), Entry, FxBuildHasher>,
    bytes: usize,
    max_bytes: usize,
    loaded_count: usize,
    last_pyramid: PyramidId,
}

enum Entry {
    Heights(Arc<Tile>),
    /// A loaded tile whose `Arc` is also held elsewhere is *pinned*.
    Loaded(Arc<LoadedTile>),
}

impl Entry {
    fn heights(&self) -> Arc<Tile> {
        match self {
            Self::Heights(heights) => heights.clone(),
            Self::Loaded(tile) => tile.heights.clone(),
        }
    }

    fn loaded(&self) -> Option<&Arc<LoadedTile>> {
        if let Self::Loaded(tile) = self { Some(tile) } else { None }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Heights(heights) => heights.bytes(),
            Self::Loaded(tile) => tile.bytes(),
        }
    }
}

impl Shared {
    fn insert(&mut self, key: (PyramidId, TileKey), entry: Entry) {
        self.bytes += entry.bytes();
        self.bytes -= self.entries.put(key, entry).map_or(0, |replaced| replaced.bytes());
        self.trim();
    }

    /// Evicts tiles that are not loaded until the cache is within its limit. The latest tile always stays,
    /// so that a query of one tile reads it once.
    fn trim(&mut self) {
        while self.bytes > self.max_bytes
            && let Some((&key, entry)) =
                self.entries.iter().skip(1).rfind(|(_, entry)| entry.loaded().is_none())
        {
            self.bytes -= entry.bytes();
            self.entries.pop(&key);
        }
    }

    /// The loaded tiles, from the least recently used.
    fn loaded_tiles(&self) -> impl Iterator<Item = &Arc<LoadedTile>> {
        self.entries.iter().rev().filter_map(|(_, entry)| entry.loaded())
    }
}

impl TileCache {
    pub fn new(budget: Budget) -> Self {
        Self::with_limit(budget.bytes_for(share::HOST_TILES))
    }

    fn with_limit(max_bytes: usize) -> Self {
        let entries = LruCache::unbounded_with_hasher(FxBuildHasher);
        let shared = Shared { entries, bytes: 0, max_bytes, loaded_count: 0, last_pyramid: 0 };
        Self { shared: Arc::new(Mutex::new(shared)), pyramid: 0 }
    }

    /// A handle to the same cache, for another pyramid.
    pub(super) fn share(&self) -> Self {
        let mut shared = lock(&self.shared);
        shared.last_pyramid += 1;
        Self { shared: self.shared.clone(), pyramid: shared.last_pyramid }
    }

    /// A new cache with the same limit, which takes over this pyramid's tiles. Those that are loaded also
    /// stay here.
    pub(super) fn split_off(&self) -> Self {
        let mut shared = lock(&self.shared);
        let new = Self::with_limit(shared.max_bytes);
        let own = shared.entries.iter().rev().filter(|((pyramid, _), _)| *pyramid == self.pyramid);
        for (key, heights) in Vec::from_iter(own.map(|(&key, entry)| (key, entry.heights()))) {
            if shared.entries.peek(&key).and_then(Entry::loaded).is_none() {
                shared.entries.pop(&key);
                shared.bytes -= heights.bytes();
            }
            new.put(key.1, heights);
        }
        new
    }

    pub fn set_limit(&self, max_bytes: usize) {
        let mut shared = lock(&self.shared);
        shared.max_bytes = max_bytes;
        shared.trim();
    }

    /// Returns a tile's heights, whether or not it is loaded.
    pub(super) fn get(&self, key: TileKey) -> Option<Arc<Tile>> {
        lock(&self.shared).entries.get(&(self.pyramid, key)).map(Entry::heights)
    }

    pub(super) fn put(&self, key: TileKey, heights: Arc<Tile>) {
        let mut shared = lock(&self.shared);
        // Another thread may have read the same tile, and loaded it.
        if !shared.entries.contains(&(self.pyramid, key)) {
            shared.insert((self.pyramid, key), Entry::Heights(heights));
        }
    }

    /// Returns the cached tile, or makes and caches it. `make` runs unlocked, so two threads may both run it.
    pub(super) fn get_or_try_insert(
        &self,
        key: TileKey,
        make: impl FnOnce() -> Result<Arc<Tile>>,
    ) -> Result<Arc<Tile>> {
        self.get(key).map_or_else(|| make().inspect(|made| self.put(key, made.clone())), Ok)
    }

    /// Returns a tile if it is loaded, and marks it as recently used.
    pub fn loaded(&self, key: TileKey) -> Option<Arc<LoadedTile>> {
        lock(&self.shared).entries.get(&(self.pyramid, key))?.loaded().cloned()
    }

    pub fn loaded_bytes(&self) -> usize {
        lock(&self.shared).loaded_tiles().map(|tile| tile.bytes()).sum()
    }

    /// The tile must not be loaded already.
    pub fn insert_loaded(&self, tile: Arc<LoadedTile>) {
        let mut shared = lock(&self.shared);
        shared.loaded_count += 1;
        shared.insert((self.pyramid, tile.key), Entry::Loaded(tile));
    }

    /// Unloads the least recently used loaded tiles that are not pinned, until only `count` are loaded.
    pub fn unload_down_to(&self, count: usize) -> Vec<Arc<LoadedTile>> {
        self.unload(|shared| {
            let unpinned = shared.loaded_tiles().filter(|tile| Arc::strong_count(tile) == 1);
            unpinned.take(shared.loaded_count.saturating_sub(count)).cloned().collect()
        })
    }

    /// Unloads every loaded tile, even if it is pinned.
    pub fn unload_all(&self) -> Vec<Arc<LoadedTile>> {
        self.unload(|shared| shared.loaded_tiles().cloned().collect())
    }

    /// Unloads the tiles that `choose` picks, and returns them. Their heights stay cached until
    /// the room is needed.
    fn unload(&self, choose: impl FnOnce(&Shared) -> Vec<Arc<LoadedTile>>) -> Vec<Arc<LoadedTile>> {
        let mut shared = lock(&self.shared);
        let unloaded = choose(&shared);
        shared.loaded_count -= unloaded.len();
        for tile in &unloaded {
            if let Some(entry) = shared.entries.peek_mut(&(self.pyramid, tile.key)) {
                *entry = Entry::Heights(tile.heights.clone());
                shared.bytes -= tile.bytes() - tile.heights.bytes();
            }
        }
        shared.trim();
        unloaded
    }
}

#[cfg(test)]
mod tests {
    use glam::{I64Vec2, USizeVec2};

    use super::*;
    use crate::pyramid::{Pyramid, TILE_BYTES};

    fn key(column: i64) -> TileKey {
        TileKey { level: 0, index: I64Vec2::new(column, 0) }
    }

    /// A row of eight tiles, with an empty cache that has room for the heights of four.
    fn row() -> Arc<Pyramid> {
        let pyramid = crate::pyramid::tests::build(USizeVec2::new(8 * 256 + 1, 2), |_, _| 0.0);
        Arc::new(Pyramid { tiles: TileCache::with_limit(4 * TILE_BYTES), ..pyramid })
    }

    fn query(pyramid: &Pyramid, columns: impl IntoIterator<Item = i64>) {
        columns.into_iter().for_each(|column| drop(pyramid.tile(key(column)).unwrap()));
    }

    fn load(pyramid: &Arc<Pyramid>, column: i64) -> Arc<LoadedTile> {
        let (summary, heights) = (pyramid.summary(key(column)), pyramid.tile(key(column)));
        let (summary, heights) = (summary.unwrap().unwrap(), heights.unwrap().unwrap());
        let tile = Arc::new(LoadedTile::new(key(column), summary, heights, pyramid.grid().clone().into()));
        pyramid.tiles.insert_loaded(tile.clone());
        tile
    }

    /// The columns of the cached tiles, from the least recently used. Also checks the running totals.
    fn columns(cache: &TileCache) -> Vec<i64> {
        let shared = lock(&cache.shared);
        assert_eq!(shared.bytes, shared.entries.iter().map(|(_, entry)| entry.bytes()).sum::<usize>());
        assert_eq!(shared.loaded_count, shared.loaded_tiles().count());
        shared.entries.iter().rev().map(|((_, key), _)| key.index.x).collect()
    }

    #[test]
    fn loaded_tiles_take_room_from_queries_and_also_serve_them() {
        let pyramid = row();
        query(&pyramid, [0, 1, 2, 3, 0, 4]);
        assert_eq!(columns(&pyramid.tiles), [2, 3, 0, 4]);

        // With its occlusion, a loaded tile takes more than one tile's room.
        let heights = load(&pyramid, 0).heights.clone();
        query(&pyramid, 1..8);
        assert_eq!(columns(&pyramid.tiles), [0, 6, 7]);
        assert!(Arc::ptr_eq(&pyramid.tile(key(0)).unwrap().unwrap(), &heights));
    }

    #[test]
    fn the_oldest_unpinned_tiles_are_unloaded_and_their_heights_stay() {
        let pyramid = row();
        let _pinned = load(&pyramid, 0);
        (1..3).for_each(|column| drop(load(&pyramid, column)));
        let unloaded = pyramid.tiles.unload_down_to(2);
        assert_eq!(Vec::from_iter(unloaded.iter().map(|tile| tile.key.index.x)), [1]);
        assert_eq!(columns(&pyramid.tiles), [0, 1, 2]);
        assert!(pyramid.tiles.loaded(key(1)).is_none());
        assert_eq!(pyramid.tiles.unload_all().len(), 2);
    }

    #[test]
    fn pyramids_that_share_a_cache_share_its_limit_but_not_their_keys() {
        let pyramid = row();
        query(&pyramid, 0..4);
        let derived = pyramid.tiles.share();
        assert!(derived.get(key(3)).is_none());
        derived.put(key(3), pyramid.tiles.get(key(3)).unwrap());
        assert_eq!(columns(&derived), [1, 2, 3, 3]);
    }

    #[test]
    fn a_cache_that_is_split_off_takes_the_tiles_and_has_its_own_limit() {
        let pyramid = row();
        load(&pyramid, 0);
        query(&pyramid, [1, 2]);
        let new = pyramid.tiles.split_off();
        assert_eq!([columns(&pyramid.tiles), columns(&new)], [vec![0], vec![0, 1, 2]]);
        new.set_limit(0);
        query(&pyramid, [1, 2]);
        assert_eq!([columns(&pyramid.tiles), columns(&new)], [vec![0, 1, 2], vec![2]]);
    }
}
