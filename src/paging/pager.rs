//! The pager: loads tiles into a terrain's cache, evicts others to make room, and notifies the listeners.

use std::sync::{Arc, Mutex};

use lru::LruCache;

use super::cache::TileCache;
use super::queue::SharedQueue;
use super::{Listener, LoadResult, LoadedTile, Move};
use crate::budget::Budget;
use crate::parallel::side_by_side;
use crate::pyramid::{Pyramid, TILE_BYTES, TileKey};
use crate::{Result, lock};

type Listeners = Vec<Box<dyn Listener>>;

/// Manages the resident tiles of one terrain, for all its pictures and observers.
pub(crate) struct Pager {
    pub pyramid: Arc<Pyramid>,
    /// The observers' requests, which the worker threads serve.
    pub(super) loader: SharedQueue,
    /// Locked whenever `cache` gains or loses a tile, so that listeners see the changes in order. Always lock
    /// this before `cache`.
    listeners: Mutex<Listeners>,
    /// Only ever locked briefly, so that an observer's lookups do not stall.
    cache: Mutex<TileCache>,
    notices: Mutex<Vec<String>>,
}

impl Pager {
    pub fn new(pyramid: Arc<Pyramid>) -> Self {
        let cache = TileCache {
            tiles: LruCache::unbounded(),
            budget: Budget::DEFAULT,
            is_budget_explicit: false,
            may_have_colors: false,
            is_draped: false,
            has_columns: pyramid.objects().is_some(),
        };
        let (loader, listeners, notices) = Default::default();
        Self { pyramid, loader, listeners, cache: Mutex::new(cache), notices }
    }

    /// Creates a pager for another pyramid, with this pager's budget if that was set explicitly.
    pub fn with_same_budget(&self, pyramid: Arc<Pyramid>) -> Self {
        let (pager, cache) = (Self::new(pyramid), lock(&self.cache));
        if cache.is_budget_explicit {
            pager.set_budget(cache.budget);
        }
        pager
    }

    /// The pyramid of the bare ground, without objects.
    pub fn ground(&self) -> Arc<Pyramid> {
        self.pyramid.under_objects().unwrap_or(&self.pyramid).clone()
    }

    pub fn budget(&self) -> Budget {
        lock(&self.cache).budget
    }

    pub fn set_budget(&self, budget: Budget) {
        let (mut listeners, mut cache) = (lock(&self.listeners), lock(&self.cache));
        (cache.budget, cache.is_budget_explicit) = (budget, true);
        drop(cache);
        self.make_room(&mut listeners, 0);
    }

    /// Halves the budget, after the device has run out of memory. Returns false if the budget can go no
    /// lower.
    pub fn halve_budget(&self) -> bool {
        self.budget().halved().map(|half| self.set_budget(half)).is_some()
    }

    /// Records a notice for the terrain's user, unless the same notice is already recorded.
    pub fn add_notice(&self, notice: String) {
        let mut notices = lock(&self.notices);
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub fn notices(&self) -> Vec<String> {
        lock(&self.notices).clone()
    }

    /// Sizes the cache for the next picture. The `suggested` budget applies unless one was set explicitly.
    pub fn prepare_for_picture(&self, suggested: Budget, is_draped: bool) {
        let mut cache = lock(&self.cache);
        let before = cache.capacity();
        (cache.budget, cache.is_draped) =
            (if cache.is_budget_explicit { cache.budget } else { suggested }, is_draped);
        if cache.capacity() < before {
            drop(cache);
            self.make_room(&mut lock(&self.listeners), 0);
        }
    }

    /// Limits the pyramid's own cache to `share` of the budget. This is for work that reads each tile once,
    /// and needs the rest of the budget for itself.
    pub fn limit_pyramid_cache(&self, share: f64) {
        self.pyramid.set_capacity(self.budget().capacity_for(share, TILE_BYTES));
    }

    /// How many tiles may be resident at once.
    pub fn capacity(&self) -> usize {
        lock(&self.cache).capacity()
    }

    pub fn may_have_colors(&self) -> bool {
        lock(&self.cache).may_have_colors
    }

    /// Adds a listener. All tiles are evicted first, so that the listener sees the load of every resident
    /// tile.
    pub fn add_listener(&self, listener: Box<dyn Listener>) {
        let mut listeners = lock(&self.listeners);
        self.evict_all(&mut listeners);
        lock(&self.cache).may_have_colors = true;
        listeners.push(listener);
    }

    /// Returns a tile if it is resident, and marks it as recently used.
    pub fn get(&self, key: TileKey) -> Option<Arc<LoadedTile>> {
        lock(&self.cache).tiles.get(&key).cloned()
    }

    /// Makes a tile resident for an observer. Also computes the tile's ambient occlusion, so that the render
    /// thread never blocks on it.
    pub(super) fn load(&self, key: TileKey) -> LoadResult {
        match self.get(key) {
            Some(resident) => resident.compute_occlusion().map(|()| Some(resident)),
            None => Ok(self.read(key, true)?.map(|tile| self.insert(tile))),
        }
    }

    /// Makes tiles resident, and returns those that have data. They are read in parallel, and inserted in the
    /// order given. Ambient occlusion is computed only for visible tiles, since mere casters need none.
    pub fn load_all(
        &self,
        keys: &[TileKey],
        is_visible: impl Fn(TileKey) -> bool + Sync,
    ) -> Result<Vec<Arc<LoadedTile>>> {
        let resident: Vec<_> = keys.iter().map(|&key| (key, self.get(key))).collect();
        let read = side_by_side(&resident, |&(key, ref resident)| match resident {
            Some(tile) if is_visible(key) => tile.compute_occlusion().map(|()| None),
            Some(_) => Ok(None),
            None => self.read(key, is_visible(key)),
        })?;
        let pairs = resident.into_iter().zip(read);
        Ok(pairs
            .filter_map(|((_, resident), read)| resident.or(read.map(|tile| self.insert(tile))))
            .collect())
    }

    fn read(&self, key: TileKey, is_visible: bool) -> Result<Option<LoadedTile>> {
        let tile = LoadedTile::read(&self.pyramid, key)?;
        tile.iter().filter(|_| is_visible).try_for_each(LoadedTile::compute_occlusion)?;
        Ok(tile)
    }

    /// Makes room for a tile, passes it to the listeners, and adds it to the cache.
    fn insert(&self, mut tile: LoadedTile) -> Arc<LoadedTile> {
        let mut listeners = lock(&self.listeners);
        // Another thread may have loaded the same tile in the meantime.
        if let Some(resident) = self.get(tile.key) {
            return resident;
        }
        self.make_room(&mut listeners, 1);
        listeners.iter_mut().for_each(|listener| listener.on_load(&mut tile));
        let tile = Arc::new(tile);
        lock(&self.cache).tiles.put(tile.key, tile.clone());
        tile
    }

    pub(super) fn notify_move(&self, moved: &Move) {
        lock(&self.listeners).iter_mut().for_each(|listener| listener.on_move(moved));
    }

    /// Evicts tiles until `more` new ones would fit, and then resizes the pyramid's own caches to match.
    fn make_room(&self, listeners: &mut Listeners, more: usize) {
        let evicted = lock(&self.cache).evict_for(more);
        evicted.iter().for_each(|tile| listeners.iter_mut().for_each(|listener| listener.on_evict(tile)));
        self.pyramid.set_occlusion_capacity(2 * self.capacity());
        let query_capacity = lock(&self.cache).query_capacity();
        self.pyramid.set_capacity(query_capacity);
    }

    fn evict_all(&self, listeners: &mut Listeners) {
        let evicted = std::mem::replace(&mut lock(&self.cache).tiles, LruCache::unbounded());
        evicted
            .into_iter()
            .for_each(|(_, tile)| listeners.iter_mut().for_each(|listener| listener.on_evict(&tile)));
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        self.evict_all(&mut lock(&self.listeners));
    }
}
