//! The cache of shown tiles, which all of a terrain's pictures and observers share.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use lru::LruCache;

use super::loader::Loader;
use super::{Listener, LoadedTile, Move, Outcome};
use crate::budget::Budget;
use crate::pyramid::{Pyramid, TILE_BYTES, TileKey, host_tiles};
use crate::{Result, lock};

/// Of the budget, for shown tiles on the host and the device together.
const SHOWN_SHARE: f64 = 0.7;
/// A slot of the atlas has the heights, and half as much again of maxima.
const SLOT_BYTES: usize = TILE_BYTES * 3 / 2;

type Listeners = Vec<Box<dyn Listener>>;

pub(crate) struct Pager {
    pub pyramid: Arc<Pyramid>,
    pub(super) loader: Loader,
    /// Held while `shelf` gains or loses a tile, so that listeners hear of changes in their order.
    listeners: Mutex<Listeners>,
    /// Never held for long, so that an observer can always look.
    shelf: Mutex<Shelf>,
}

struct Shelf {
    /// One that is held elsewhere too is in use, and is not evicted.
    tiles: LruCache<TileKey, Arc<LoadedTile>>,
    budget: Budget,
    is_budget_chosen: bool,
    may_have_colors: bool,
}

impl Shelf {
    /// Colours take as much as heights, on each side.
    fn color_bytes(&self) -> usize {
        usize::from(self.may_have_colors) * TILE_BYTES
    }

    fn capacity(&self) -> usize {
        self.budget.holds(SHOWN_SHARE, TILE_BYTES + SLOT_BYTES + 2 * self.color_bytes())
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
        host_tiles(self.budget).saturating_sub(self.tiles.len() * (1 + self.color_bytes() / TILE_BYTES))
    }
}

impl Pager {
    pub fn new(pyramid: Pyramid) -> Self {
        let shelf = Shelf {
            tiles: LruCache::unbounded(),
            budget: Budget::USUAL,
            is_budget_chosen: false,
            may_have_colors: false,
        };
        Self {
            pyramid: Arc::new(pyramid),
            loader: Loader::default(),
            listeners: Mutex::default(),
            shelf: Mutex::new(shelf),
        }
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

    /// Raises the budget, unless the user chose it.
    pub fn suggest_budget(&self, larger: Budget) {
        let mut shelf = lock(&self.shelf);
        if !shelf.is_budget_chosen {
            shelf.budget = larger;
        }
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

    pub(super) fn load(&self, key: TileKey) -> Outcome {
        match self.get(key) {
            None => Ok(LoadedTile::read(&self.pyramid, key)?.map(|tile| self.show(tile))),
            shown => Ok(shown),
        }
    }

    /// Reads tiles that have data, side by side, and shows them in the order given.
    pub fn load_all(&self, keys: &[TileKey]) -> Result<Vec<Arc<LoadedTile>>> {
        let shown: Vec<_> = keys.iter().map(|&key| self.get(key)).collect();
        let read: Vec<_> = keys.iter().map(|_| Mutex::new(Ok(None))).collect();
        let (missing, next) =
            ((0..keys.len()).filter(|&n| shown[n].is_none()).collect::<Vec<_>>(), AtomicUsize::new(0));
        let work = || {
            while let Some(&n) = missing.get(next.fetch_add(1, Ordering::Relaxed)) {
                *lock(&read[n]) = LoadedTile::read(&self.pyramid, keys[n]);
            }
        };
        // Not rayon's threads: a source may hold a lock while it uses them, and one that waits takes up other work.
        std::thread::scope(|scope| {
            (1..rayon::current_num_threads().min(missing.len())).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        let show = |(shown, read): (Option<_>, &Mutex<Result<Option<LoadedTile>>>)| {
            Ok(shown.or(std::mem::replace(&mut *lock(read), Ok(None))?.map(|tile| self.show(tile))))
        };
        shown.into_iter().zip(&read).filter_map(|pair| show(pair).transpose()).collect()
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
