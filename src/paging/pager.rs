//! The cache of shown tiles, which all of a terrain's pictures and observers share.

use std::sync::{Arc, Mutex};

use lru::LruCache;

use super::loader::Loader;
use super::{Listener, LoadResult, LoadedTile, Move};
use crate::budget::{Budget, share};
use crate::parallel::side_by_side;
use crate::pyramid::{Columns, Pyramid, TILE_BYTES, TileKey, host_tiles};
use crate::{Result, lock};

/// On the host, the heights and their occlusion.
const HOST_BYTES: usize = TILE_BYTES * 5 / 4;
/// A slot of the atlas has those, and half as much again for maxima.
const SLOT_BYTES: usize = HOST_BYTES * 3 / 2;

type Listeners = Vec<Box<dyn Listener>>;

pub(crate) struct Pager {
    pub pyramid: Arc<Pyramid>,
    pub(super) loader: Loader,
    /// Held while `shelf` gains or loses a tile, so that listeners hear of changes in their order.
    listeners: Mutex<Listeners>,
    /// Never held for long, so that an observer can always look.
    shelf: Mutex<Shelf>,
    notices: Mutex<Vec<String>>,
}

struct Shelf {
    /// One that is held elsewhere too is in use, and is not evicted.
    tiles: LruCache<TileKey, Arc<LoadedTile>>,
    budget: Budget,
    is_budget_chosen: bool,
    may_have_colors: bool,
    is_draped: bool,
    has_columns: bool,
}

impl Shelf {
    /// What colours and columns take, on each side.
    fn extra_bytes(&self) -> usize {
        usize::from(self.may_have_colors) * TILE_BYTES + usize::from(self.has_columns) * Columns::BYTES
    }

    fn capacity(&self) -> usize {
        let share = share::SHOWN_TILES - if self.is_draped { share::OVERLAYS } else { 0.0 };
        self.budget.holds(share, HOST_BYTES + SLOT_BYTES + self.extra_bytes() * 9 / 4)
    }

    /// Takes out the tiles longest unused, until there is room for `more`.
    fn make_room(&mut self, more: usize) -> Vec<Arc<LoadedTile>> {
        let excess = (self.tiles.len() + more).saturating_sub(self.capacity());
        let unused = self.tiles.iter().rev().filter(|(_, tile)| Arc::strong_count(tile) == 1);
        let keys: Vec<_> = unused.map(|(&key, _)| key).take(excess).collect();
        keys.iter().filter_map(|key| self.tiles.pop(key)).collect()
    }

    /// What shown tiles leave of the host's share is for queries.
    fn spare_tiles(&self) -> usize {
        let taken = self.tiles.len() * (HOST_BYTES + self.extra_bytes()) / TILE_BYTES;
        host_tiles(self.budget.part(if self.is_draped { 1.0 - share::OVERLAYS } else { 1.0 }))
            .saturating_sub(taken)
    }
}

impl Pager {
    pub fn new(pyramid: Arc<Pyramid>) -> Self {
        let shelf = Shelf {
            tiles: LruCache::unbounded(),
            budget: Budget::USUAL,
            is_budget_chosen: false,
            may_have_colors: false,
            is_draped: false,
            has_columns: pyramid.objects().is_some(),
        };
        let (loader, listeners, notices) = Default::default();
        Self { pyramid, loader, listeners, shelf: Mutex::new(shelf), notices }
    }

    pub fn with_like_budget(&self, pyramid: Arc<Pyramid>) -> Self {
        let (pager, shelf) = (Self::new(pyramid), lock(&self.shelf));
        if shelf.is_budget_chosen {
            pager.set_budget(shelf.budget);
        }
        pager
    }

    /// Its pyramid, less any objects.
    pub fn ground(&self) -> Arc<Pyramid> {
        self.pyramid.under_objects().unwrap_or(&self.pyramid).clone()
    }

    pub fn budget(&self) -> Budget {
        lock(&self.shelf).budget
    }

    pub fn set_budget(&self, budget: Budget) {
        let (mut listeners, mut shelf) = (lock(&self.listeners), lock(&self.shelf));
        (shelf.budget, shelf.is_budget_chosen) = (budget, true);
        drop(shelf);
        self.make_room(&mut listeners, 0);
    }

    /// For when the device has run out of memory. Returns false if the budget can go no lower.
    pub fn halve_budget(&self) -> bool {
        self.budget().halved().map(|half| self.set_budget(half)).is_some()
    }

    /// Keeps a notice about the device for the terrain's user, once.
    pub fn tell(&self, notice: String) {
        let mut notices = lock(&self.notices);
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub fn notices(&self) -> Vec<String> {
        lock(&self.notices).clone()
    }

    /// Makes ready for a picture. `suggested` holds unless the user chose a budget.
    pub fn expect(&self, suggested: Budget, is_draped: bool) {
        let mut shelf = lock(&self.shelf);
        let before = shelf.capacity();
        (shelf.budget, shelf.is_draped) =
            (if shelf.is_budget_chosen { shelf.budget } else { suggested }, is_draped);
        if shelf.capacity() < before {
            drop(shelf);
            self.make_room(&mut lock(&self.listeners), 0);
        }
    }

    /// For work that reads each tile once, and needs the rest of the budget for itself.
    pub fn keep_tiles_within(&self, share: f64) {
        self.pyramid.set_capacity(self.budget().holds(share, TILE_BYTES));
    }

    /// How many tiles may be shown at once.
    pub fn capacity(&self) -> usize {
        lock(&self.shelf).capacity()
    }

    pub fn may_have_colors(&self) -> bool {
        lock(&self.shelf).may_have_colors
    }

    pub fn add_listener(&self, listener: Box<dyn Listener>) {
        let mut listeners = lock(&self.listeners);
        self.evict_all(&mut listeners);
        lock(&self.shelf).may_have_colors = true;
        listeners.push(listener);
    }

    /// A tile that is shown already. It counts as used.
    pub fn get(&self, key: TileKey) -> Option<Arc<LoadedTile>> {
        lock(&self.shelf).tiles.get(&key).cloned()
    }

    /// For an observer, who must find nothing left to do.
    pub(super) fn load(&self, key: TileKey) -> LoadResult {
        match self.get(key) {
            Some(shown) => shown.compute_occlusion().map(|()| Some(shown)),
            None => Ok(self.read(key, true)?.map(|tile| self.show(tile))),
        }
    }

    /// Reads tiles that have data, side by side, and shows them in the order given. One that `is_seen` gets
    /// its occlusion.
    pub fn load_all(
        &self,
        keys: &[TileKey],
        is_seen: impl Fn(TileKey) -> bool + Sync,
    ) -> Result<Vec<Arc<LoadedTile>>> {
        let shown: Vec<_> = keys.iter().map(|&key| (key, self.get(key))).collect();
        let read = side_by_side(&shown, |&(key, ref shown)| match shown {
            Some(tile) if is_seen(key) => tile.compute_occlusion().map(|()| None),
            Some(_) => Ok(None),
            None => self.read(key, is_seen(key)),
        })?;
        let pairs = shown.into_iter().zip(read);
        Ok(pairs.filter_map(|((_, shown), read)| shown.or(read.map(|tile| self.show(tile)))).collect())
    }

    fn read(&self, key: TileKey, is_seen: bool) -> Result<Option<LoadedTile>> {
        let tile = LoadedTile::read(&self.pyramid, key)?;
        tile.iter().filter(|_| is_seen).try_for_each(LoadedTile::compute_occlusion)?;
        Ok(tile)
    }

    fn show(&self, mut tile: LoadedTile) -> Arc<LoadedTile> {
        let mut listeners = lock(&self.listeners);
        // Another thread may have read it too.
        if let Some(shown) = self.get(tile.key) {
            return shown;
        }
        self.make_room(&mut listeners, 1);
        listeners.iter_mut().for_each(|listener| listener.on_load(&mut tile));
        let tile = Arc::new(tile);
        lock(&self.shelf).tiles.put(tile.key, tile.clone());
        tile
    }

    pub(super) fn announce(&self, moved: &Move) {
        lock(&self.listeners).iter_mut().for_each(|listener| listener.on_move(moved));
    }

    fn make_room(&self, listeners: &mut Listeners, more: usize) {
        let evicted = lock(&self.shelf).make_room(more);
        evicted.iter().for_each(|tile| listeners.iter_mut().for_each(|listener| listener.on_evict(tile)));
        self.pyramid.keep_occlusion(2 * self.capacity());
        let spare_tiles = lock(&self.shelf).spare_tiles();
        self.pyramid.set_capacity(spare_tiles);
    }

    fn evict_all(&self, listeners: &mut Listeners) {
        let evicted = std::mem::replace(&mut lock(&self.shelf).tiles, LruCache::unbounded());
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
