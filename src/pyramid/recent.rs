//! What was lately used of each tile, shared between threads.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::TileKey;
use crate::{Result, lock};

pub(crate) struct Recent<T>(Mutex<LruCache<TileKey, T, FxBuildHasher>>);

impl<T: Clone> Recent<T> {
    pub fn new(capacity: usize) -> Self {
        // Made unbounded, since a bounded one reserves all its room at once.
        let recent = Self(Mutex::new(LruCache::unbounded_with_hasher(FxBuildHasher)));
        recent.set_capacity(capacity);
        recent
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

    /// No lock is held while it is made, so two threads may both make it.
    pub fn get_or_make(&self, key: TileKey, make: impl FnOnce() -> Result<T>) -> Result<T> {
        self.get(key).map_or_else(|| make().inspect(|made| self.put(key, made.clone())), Ok)
    }
}
