//! The tiles that one observer keeps loaded, and those that it has requested.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::sync::Arc;

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::provider::{CAMERA_GROUND_LOAD_ORDER, PREFETCH_LOAD_ORDER, TileProvider};
use crate::paging::{Client, LoadedTile, Move, Pager};
use crate::pyramid::{Summary, TileKey, surface_m};
use crate::{Error, Result};

/// The share of the cache that observers may keep loaded. The rest is for tiles that are being loaded
/// or dropped.
const PINNED_SHARE: f64 = 0.85;

/// If the caller has not taken this many errors, further ones are dropped.
const MAX_ERRORS: usize = 256;

/// The most tiles that an observer pins, whatever the budget. A preview cannot wait for tiles, so all of them
/// must fit in the atlas of any device. Its slots are taller if tiles have prisms.
pub(crate) fn max_pinned(has_prisms: bool) -> usize {
    if has_prisms { 768 } else { 1536 }
}

pub(crate) struct PinnedSet {
    pub client: Client,
    pub errors: Vec<Error>,
    tiles: FxHashMap<TileKey, TileState>,
    /// Only tiles with a lower load order than this are used.
    cutoff: f64,
}

#[derive(Clone)]
enum TileState {
    Loaded(Arc<LoadedTile>),
    /// The pyramid has no such tile.
    Empty,
    /// Loading failed. It is retried only after one selection drops the tile and a later one requests it.
    Failed,
    Pending,
}

/// One attempt at a selection. It records each tile that the selection requests, with its load order.
pub(crate) struct SelectionAttempt<'a> {
    pinned_set: &'a PinnedSet,
    requested: RefCell<FxHashMap<TileKey, (f64, TileState)>>,
    load_order_offset: Cell<f64>,
}

impl PinnedSet {
    pub fn new(pager: Arc<Pager>) -> Self {
        Self {
            client: Client::new(pager),
            errors: Vec::new(),
            tiles: FxHashMap::default(),
            cutoff: f64::INFINITY,
        }
    }

    pub fn tile(&self, key: TileKey) -> Option<&Arc<LoadedTile>> {
        match self.tiles.get(&key)? {
            TileState::Loaded(tile) => Some(tile),
            _ => None,
        }
    }

    /// The number of requested tiles that have not arrived.
    pub fn pending_count(&self) -> usize {
        self.tiles.values().filter(|state| matches!(state, TileState::Pending)).count()
    }

    /// Removes the cutoff for a new view, which may fit where the last did not. Within one view the cutoff
    /// only falls, so the selection converges.
    pub fn reset_cutoff(&mut self) {
        self.cutoff = f64::INFINITY;
    }

    /// Runs `select`, with a lower cutoff each time, until its tiles fit this observer's share of the cache.
    /// Then keeps those tiles loaded, and requests the missing ones.
    pub fn update<T>(
        &mut self,
        select: impl Fn(&SelectionAttempt<'_>) -> Result<(T, Option<Move>)>,
    ) -> Result<T> {
        for (key, outcome) in self.client.take_completed() {
            let state = outcome.map(|tile| tile.map_or(TileState::Empty, TileState::Loaded)).unwrap_or_else(
                |error| {
                    // One damaged file may give the same error for many tiles.
                    if self.errors.len() < MAX_ERRORS
                        && self.errors.iter().all(|reported| reported.to_string() != error.to_string())
                    {
                        self.errors.push(error);
                    }
                    TileState::Failed
                },
            );
            self.tiles.insert(key, state);
        }
        let share =
            (self.client.pager.capacity() as f64 * PINNED_SHARE) as usize / self.client.client_count();
        loop {
            let attempt = SelectionAttempt {
                pinned_set: self,
                requested: RefCell::default(),
                load_order_offset: Cell::new(0.0),
            };
            let (selected, moved) = select(&attempt)?;
            let requested = attempt.requested.into_inner();
            let mut load_orders: Vec<_> = requested
                .values()
                .filter(|(_, state)| !matches!(state, TileState::Empty))
                .map(|(load_order, _)| *load_order)
                .collect();
            load_orders.sort_by(f64::total_cmp);
            match load_orders
                .iter()
                .skip(share.clamp(2, max_pinned(self.client.pager.pyramid.objects().is_some())))
                .find(|&&load_order| load_order > CAMERA_GROUND_LOAD_ORDER)
            {
                Some(&first_excluded) => self.cutoff = first_excluded,
                None => {
                    let pending =
                        requested.iter().filter(|(_, (_, state))| matches!(state, TileState::Pending));
                    let requests = pending.map(|(&key, &(load_order, _))| (load_order, key)).collect();
                    self.tiles = requested.into_iter().map(|(key, (_, state))| (key, state)).collect();
                    return self.client.request(requests, moved).map(|()| selected);
                }
            }
        }
    }
}

impl SelectionAttempt<'_> {
    /// Makes all further requests less urgent than every tile that is in view.
    pub fn begin_prefetch(&self) {
        self.load_order_offset.set(PREFETCH_LOAD_ORDER);
    }

    fn request(&self, key: TileKey, load_order: f64) -> TileState {
        let look_up = || match self.pinned_set.tiles.get(&key) {
            Some(settled @ (TileState::Empty | TileState::Failed)) => settled.clone(),
            // A still picture or a map may have loaded the tile only as a shadow caster, without its
            // occlusion.
            _ => {
                let loaded = self.pinned_set.client.pager.get(key).filter(|tile| tile.has_occlusion());
                loaded.map_or(TileState::Pending, TileState::Loaded)
            }
        };
        let mut requested = self.requested.borrow_mut();
        let (min_load_order, state) = requested.entry(key).or_insert_with(|| (load_order, look_up()));
        *min_load_order = min_load_order.min(load_order);
        state.clone()
    }
}

impl TileProvider for SelectionAttempt<'_> {
    fn request_all(&self, keys: &[TileKey], load_order: f64) -> bool {
        let load_order = load_order + self.load_order_offset.get();
        let is_lacking = |key: &&TileKey| {
            matches!(self.request(**key, load_order), TileState::Pending | TileState::Failed)
        };
        load_order < self.pinned_set.cutoff && keys.iter().filter(is_lacking).count() == 0
    }

    fn has(&self, key: TileKey) -> bool {
        self.pinned_set.tile(key).is_some()
    }

    fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        Ok(match self.requested.borrow().get(&key) {
            Some((_, TileState::Loaded(tile))) => Some(tile.summary),
            _ => None,
        })
    }

    fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>> {
        let (pyramid, mut is_known) = (&self.pinned_set.client.pager.pyramid, true);
        if !pyramid.grid().has_point(point) {
            return Ok(None);
        }
        let Ok::<_, Infallible>(height_m) =
            surface_m(level, point, |key| match self.request(key, CAMERA_GROUND_LOAD_ORDER) {
                TileState::Loaded(tile) => Ok(Some(tile.heights.clone())),
                state => {
                    is_known &= matches!(state, TileState::Empty);
                    Ok(None)
                }
            });
        if is_known || height_m.is_some() {
            return Ok(height_m);
        }
        let loaded_heights =
            |key| Ok::<_, Infallible>(self.pinned_set.tile(key).map(|tile| tile.heights.clone()));
        let coarser_m =
            (level + 1..32).find_map(|level| surface_m(level, point, loaded_heights).ok().flatten());
        Ok(coarser_m.or(Some(pyramid.bounds().high_m.into())))
    }
}
