//! The pager: loads tiles into a terrain's cache, unloads others to make room, and notifies the listeners.

use std::sync::{Arc, Mutex};

use super::limits::Limits;
use super::queue::SharedQueue;
use super::{Listener, LoadResult, LoadedTile, Move};
use crate::budget::{Budget, share};
use crate::geo::Grid;
use crate::parallel::side_by_side;
use crate::pyramid::{Pyramid, TILE_BYTES, TileKey};
use crate::{Result, lock};

type Listeners = Vec<Box<dyn Listener>>;

/// Manages the loaded tiles of one terrain, for all its pictures and observers.
pub(crate) struct Pager {
    pub pyramid: Arc<Pyramid>,
    /// A copy of the pyramid's grid, which the loaded tiles share.
    grid: Arc<Grid>,
    /// The observers' requests, which the worker threads serve.
    pub(super) loader: SharedQueue,
    /// Locked whenever a tile is loaded or is unloaded, so that listeners see the changes in order.
    /// Always lock this before `limits`.
    listeners: Mutex<Listeners>,
    /// Only ever locked briefly, so that an observer's lookups do not stall.
    limits: Mutex<Limits>,
    notices: Mutex<Vec<String>>,
}

impl Pager {
    /// No other pager may use the pyramid's cache.
    pub fn new(pyramid: Arc<Pyramid>) -> Self {
        let limits = Limits {
            brick_bytes: None,
            budget: Budget::DEFAULT,
            is_budget_explicit: false,
            may_have_colors: false,
            is_draped: false,
            has_prisms: pyramid.objects().is_some(),
        };
        let (loader, listeners, notices) = Default::default();
        let grid = Arc::new(pyramid.grid().clone());
        Self { pyramid, grid, loader, listeners, limits: Mutex::new(limits), notices }
    }

    /// Creates a pager for another pyramid, with this pager's budget if that was set explicitly.
    pub fn with_same_budget(&self, pyramid: Arc<Pyramid>) -> Self {
        let (pager, limits) = (Self::new(pyramid), *lock(&self.limits));
        if limits.is_budget_explicit {
            pager.set_budget(limits.budget);
        }
        pager
    }

    /// The pyramid of the bare ground, without objects.
    pub fn ground(&self) -> Arc<Pyramid> {
        self.pyramid.under_objects().unwrap_or(&self.pyramid).clone()
    }

    pub fn budget(&self) -> Budget {
        lock(&self.limits).budget
    }

    pub fn set_budget(&self, budget: Budget) {
        let (mut listeners, mut limits) = (lock(&self.listeners), lock(&self.limits));
        (limits.budget, limits.is_budget_explicit) = (budget, true);
        drop(limits);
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
    pub fn prepare_for_picture(&self, suggested: Budget, is_draped: bool, brick_bytes: Option<usize>) {
        let mut limits = lock(&self.limits);
        let before = limits.capacity();
        (limits.budget, limits.is_draped) =
            (if limits.is_budget_explicit { limits.budget } else { suggested }, is_draped);
        limits.brick_bytes = brick_bytes;
        if limits.capacity() < before {
            drop(limits);
            self.make_room(&mut lock(&self.listeners), 0);
        }
    }

    /// Limits the cached tiles that are not loaded to `share` of the budget, until the next tile is loaded.
    /// This is for work that reads each tile once, and needs the rest of the budget for itself.
    pub fn limit_cache(&self, share: f64) {
        let tiles = &self.pyramid.tiles;
        tiles.set_limit(tiles.loaded_bytes() + self.budget().bytes_for(share));
    }

    /// How many tiles one `Surface` may hold on to.
    pub fn surface_capacity(&self) -> usize {
        self.budget().capacity_for(share::HOST_TILES / 4.0, TILE_BYTES)
    }

    /// How many tiles may be loaded at once.
    pub fn capacity(&self) -> usize {
        lock(&self.limits).capacity()
    }

    pub fn may_have_colors(&self) -> bool {
        lock(&self.limits).may_have_colors
    }

    /// Adds a listener. All tiles are unloaded first, so that the listener sees the load of every
    /// tile.
    pub fn add_listener(&self, listener: Box<dyn Listener>) {
        let mut listeners = lock(&self.listeners);
        self.unload_all(&mut listeners);
        lock(&self.limits).may_have_colors = true;
        listeners.push(listener);
    }

    /// Returns a tile if it is loaded, and marks it as recently used.
    pub fn get(&self, key: TileKey) -> Option<Arc<LoadedTile>> {
        self.pyramid.tiles.loaded(key)
    }

    /// Loads a tile for an observer. Also computes the tile's ambient occlusion, so that the render
    /// thread never blocks on it.
    pub(super) fn load(&self, key: TileKey) -> LoadResult {
        match self.get(key) {
            Some(loaded) => self.compute_occlusion(&loaded).map(|()| Some(loaded)),
            None => Ok(self.read(key, true)?.map(|tile| self.insert(tile))),
        }
    }

    /// Loads tiles, and returns those that have data. They are read in parallel, and inserted in the
    /// order given. Ambient occlusion is computed only for visible tiles, since mere casters need none.
    pub fn load_all(
        &self,
        keys: &[TileKey],
        is_visible: impl Fn(TileKey) -> bool + Sync,
    ) -> Result<Vec<Arc<LoadedTile>>> {
        let loaded: Vec<_> = keys.iter().map(|&key| (key, self.get(key))).collect();
        let read = side_by_side(&loaded, |&(key, ref loaded)| match loaded {
            Some(tile) if is_visible(key) => self.compute_occlusion(tile).map(|()| None),
            Some(_) => Ok(None),
            None => self.read(key, is_visible(key)),
        })?;
        let pairs = loaded.into_iter().zip(read);
        Ok(pairs.filter_map(|((_, loaded), read)| loaded.or(read.map(|tile| self.insert(tile)))).collect())
    }

    /// Reads a tile from the pyramid. Returns `None` if the tile has no data.
    fn read(&self, key: TileKey, is_visible: bool) -> Result<Option<LoadedTile>> {
        let parts = self.pyramid.summary(key)?.zip(self.pyramid.tile(key)?);
        let tile = parts.map(|(summary, heights)| LoadedTile::new(key, summary, heights, self.grid.clone()));
        tile.iter().filter(|_| is_visible).try_for_each(|tile| self.compute_occlusion(tile))?;
        Ok(tile)
    }

    /// Computes a tile's ambient occlusion if it is missing, which may read the tile's ancestors.
    fn compute_occlusion(&self, tile: &LoadedTile) -> Result<()> {
        if !tile.has_occlusion() {
            tile.set_occlusion(self.pyramid.occlusion(tile.key, &tile.heights)?);
        }
        Ok(())
    }

    /// Makes room for a tile, passes it to the listeners, and inserts it in the cache.
    fn insert(&self, mut tile: LoadedTile) -> Arc<LoadedTile> {
        let mut listeners = lock(&self.listeners);
        // Another thread may have loaded the same tile in the meantime.
        if let Some(loaded) = self.get(tile.key) {
            return loaded;
        }
        self.make_room(&mut listeners, 1);
        listeners.iter_mut().for_each(|listener| listener.on_load(&mut tile));
        let tile = Arc::new(tile);
        self.pyramid.tiles.insert_loaded(tile.clone());
        tile
    }

    pub(super) fn notify_move(&self, moved: &Move) {
        lock(&self.listeners).iter_mut().for_each(|listener| listener.on_move(moved));
    }

    /// Applies the limits, and unloads loaded tiles until `more` new ones would fit.
    fn make_room(&self, listeners: &mut Listeners, more: usize) {
        let limits = *lock(&self.limits);
        notify_unloaded(listeners, self.pyramid.tiles.unload_down_to(limits.capacity().saturating_sub(more)));
        self.pyramid.tiles.set_limit(limits.host_bytes());
        self.pyramid.set_occlusion_capacity(2 * limits.capacity());
    }

    fn unload_all(&self, listeners: &mut Listeners) {
        notify_unloaded(listeners, self.pyramid.tiles.unload_all());
    }
}

fn notify_unloaded(listeners: &mut Listeners, tiles: Vec<Arc<LoadedTile>>) {
    tiles.iter().for_each(|tile| listeners.iter_mut().for_each(|listener| listener.on_evict(tile)));
}

impl Drop for Pager {
    fn drop(&mut self) {
        self.unload_all(&mut lock(&self.listeners));
    }
}
