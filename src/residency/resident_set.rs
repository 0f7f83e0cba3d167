//! The tiles that one observer keeps from eviction, and those that it has requested.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::sync::Arc;

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::provider::{CAMERA_GROUND_URGENCY, PREFETCH_URGENCY, TileProvider};
use crate::paging::{Client, LoadedTile, Move, Pager};
use crate::pyramid::{Summary, TileKey, surface_m};
use crate::{Error, Result};

/// The share of the cache that observers may keep from eviction. The rest is for tiles that are being loaded
/// or dropped.
const PINNED_SHARE: f64 = 0.85;
/// The capacity of the largest atlas.
const MAX_PINNED: usize = 2048;
/// If the caller has not taken this many errors, further ones are dropped.
const MAX_ERRORS: usize = 256;

pub(crate) struct ResidentSet {
    pub client: Client,
    pub errors: Vec<Error>,
    tiles: FxHashMap<TileKey, TileState>,
    /// Only tiles with a lower urgency than this are used.
    cutoff: f64,
}

#[derive(Clone)]
enum TileState {
    Loaded(Arc<LoadedTile>),
    /// The pyramid has no such tile.
    Empty,
    /// Loading failed. It is retried only after a selection that does not need the tile.
    Failed,
    Pending,
}

/// One attempt at a selection. It records each tile that the selection requests, with its urgency.
pub(crate) struct SelectionAttempt<'a> {
    resident_set: &'a ResidentSet,
    requested: RefCell<FxHashMap<TileKey, (f64, TileState)>>,
    urgency_offset: Cell<f64>,
}

impl ResidentSet {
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
    /// Then keeps those tiles resident, and requests the missing ones.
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
            let round = SelectionAttempt {
                resident_set: self,
                requested: RefCell::default(),
                urgency_offset: Cell::new(0.0),
            };
            let (selected, moved) = select(&round)?;
            let requested = round.requested.into_inner();
            let mut urgencies: Vec<_> = requested
                .values()
                .filter(|(_, state)| !matches!(state, TileState::Empty))
                .map(|(urgency, _)| *urgency)
                .collect();
            urgencies.sort_by(f64::total_cmp);
            match urgencies
                .iter()
                .skip(share.clamp(2, MAX_PINNED))
                .find(|&&urgency| urgency > CAMERA_GROUND_URGENCY)
            {
                Some(&first_excluded) => self.cutoff = first_excluded,
                None => {
                    let pending =
                        requested.iter().filter(|(_, (_, state))| matches!(state, TileState::Pending));
                    let requests = pending.map(|(&key, &(urgency, _))| (urgency, key)).collect();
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
        self.urgency_offset.set(PREFETCH_URGENCY);
    }

    fn request(&self, key: TileKey, urgency: f64) -> TileState {
        let look_up = || match self.resident_set.tiles.get(&key) {
            Some(settled @ (TileState::Empty | TileState::Failed)) => settled.clone(),
            // A still picture or a map may have loaded the tile only as a shadow caster, without its
            // occlusion.
            _ => {
                let loaded = self.resident_set.client.pager.get(key).filter(|tile| tile.has_occlusion());
                loaded.map_or(TileState::Pending, TileState::Loaded)
            }
        };
        let mut requested = self.requested.borrow_mut();
        let (min_urgency, state) = requested.entry(key).or_insert_with(|| (urgency, look_up()));
        *min_urgency = min_urgency.min(urgency);
        state.clone()
    }
}

impl TileProvider for SelectionAttempt<'_> {
    fn request_all(&self, keys: &[TileKey], urgency: f64) -> bool {
        let urgency = urgency + self.urgency_offset.get();
        let is_lacking =
            |key: &&TileKey| matches!(self.request(**key, urgency), TileState::Pending | TileState::Failed);
        urgency < self.resident_set.cutoff && keys.iter().filter(is_lacking).count() == 0
    }

    fn has(&self, key: TileKey) -> bool {
        self.resident_set.tile(key).is_some()
    }

    fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        Ok(match self.requested.borrow().get(&key) {
            Some((_, TileState::Loaded(tile))) => Some(tile.summary),
            _ => None,
        })
    }

    fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>> {
        let (pyramid, mut is_known) = (&self.resident_set.client.pager.pyramid, true);
        if !pyramid.grid().has_point(point) {
            return Ok(None);
        }
        let Ok::<_, Infallible>(height_m) =
            surface_m(level, point, |key| match self.request(key, CAMERA_GROUND_URGENCY) {
                TileState::Loaded(tile) => Ok(Some(tile.heights.clone())),
                state => {
                    is_known &= matches!(state, TileState::Empty);
                    Ok(None)
                }
            });
        if is_known || height_m.is_some() {
            return Ok(height_m);
        }
        let resident_heights =
            |key| Ok::<_, Infallible>(self.resident_set.tile(key).map(|tile| tile.heights.clone()));
        let coarser_m =
            (level + 1..32).find_map(|level| surface_m(level, point, resident_heights).ok().flatten());
        Ok(coarser_m.or(Some(pyramid.bounds().high_m.into())))
    }
}
