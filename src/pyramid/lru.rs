//! A least-recently-used map keyed by tile, which threads can share. It remembers what is slow to find about
//! a tile, such as its summary. The heights themselves are in `cache`.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::TileKey;
use crate::{Result, lock};

pub(crate) struct TileLru<T>(Mutex<LruCache<TileKey, T, FxBuildHasher>>);

impl<T: Clone> TileLru<T> {
    pub fn new(capacity: usize) -> Self {
        // The cache starts unbounded and is then resized, because a bounded one allocates its full capacity
        // at once.
        let cache = Self(Mutex::new(LruCache::unbounded_with_hasher(FxBuildHasher)));
        cache.set_capacity(capacity);
        cache
    }

    pub fn set_capacity(&self, capacity: usize) {
        lock(&self.0).resize(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN));
    }

    pub fn get(&self, key: TileKey) -> Option<T> {
        lock(&self.0).get(&key).cloned()
    }

    pub fn put(&self, key: TileKey, value: T) {
        lock(&self.0).put(key, value);
    }

    /// Returns the cached value, or makes and caches it. `make` runs unlocked, so two threads may both run
    /// it.
    pub fn get_or_try_insert(&self, key: TileKey, make: impl FnOnce() -> Result<T>) -> Result<T> {
        self.get(key).map_or_else(|| make().inspect(|made| self.put(key, made.clone())), Ok)
    }
}
