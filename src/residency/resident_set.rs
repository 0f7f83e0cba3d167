//! The tiles that one observer holds, and those that it still wishes for.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::sync::Arc;

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::provider::{AHEAD, TileProvider, UNDERFOOT};
use crate::paging::{Client, LoadedTile, Move, Pager};
use crate::pyramid::{Summary, TileKey, surface_m};
use crate::{Error, Result};

/// Of the cache, for observers to hold. The rest is for tiles on their way in and out.
const HELD_SHARE: f64 = 0.85;
/// What the largest atlas has room for.
const MOST_HELD: usize = 2048;
/// Past this, errors that nobody takes are dropped.
const MOST_ERRORS: usize = 256;

pub(crate) struct ResidentSet {
    pub client: Client,
    pub errors: Vec<Error>,
    tiles: FxHashMap<TileKey, Answer>,
    /// Tiles that are not more urgent than this are done without.
    cutoff: f64,
}

#[derive(Clone)]
enum Answer {
    Here(Arc<LoadedTile>),
    Void,
    /// It is tried again only after it was out of need.
    Failed,
    Awaited,
}

/// One attempt at a selection, which notes each tile that is asked for.
pub(crate) struct Round<'a> {
    resident_set: &'a ResidentSet,
    asked: RefCell<FxHashMap<TileKey, (f64, Answer)>>,
    delay: Cell<f64>,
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
            Answer::Here(tile) => Some(tile),
            _ => None,
        }
    }

    pub fn awaited(&self) -> usize {
        self.tiles.values().filter(|answer| matches!(answer, Answer::Awaited)).count()
    }

    /// For a new view, which may fit where the last did not. Within one view the cutoff only falls, so it settles.
    pub fn lift_cutoff(&mut self) {
        self.cutoff = f64::INFINITY;
    }

    /// Runs `select` until what it asks for fits this observer's share of the cache. It then holds
    /// those tiles, and sends for the ones that are missing.
    pub fn renew<T>(&mut self, select: impl Fn(&Round<'_>) -> Result<(T, Option<Move>)>) -> Result<T> {
        for (key, outcome) in self.client.take_arrivals() {
            let answer =
                outcome.map(|tile| tile.map_or(Answer::Void, Answer::Here)).unwrap_or_else(|error| {
                    // One file may fail many tiles.
                    if self.errors.len() < MOST_ERRORS
                        && self.errors.iter().all(|told| told.to_string() != error.to_string())
                    {
                        self.errors.push(error);
                    }
                    Answer::Failed
                });
            self.tiles.insert(key, answer);
        }
        let share = (self.client.pager.capacity() as f64 * HELD_SHARE) as usize / self.client.peers();
        loop {
            let round = Round { resident_set: self, asked: RefCell::default(), delay: Cell::new(0.0) };
            let (selected, moved) = select(&round)?;
            let asked = round.asked.into_inner();
            let mut urgencies: Vec<_> = asked
                .values()
                .filter(|(_, answer)| !matches!(answer, Answer::Void))
                .map(|(urgency, _)| *urgency)
                .collect();
            urgencies.sort_by(f64::total_cmp);
            match urgencies.iter().skip(share.clamp(2, MOST_HELD)).find(|&&urgency| urgency > UNDERFOOT) {
                Some(&first_left_out) => self.cutoff = first_left_out,
                None => {
                    let awaited = asked.iter().filter(|(_, (_, answer))| matches!(answer, Answer::Awaited));
                    let wishes = awaited.map(|(&key, &(urgency, _))| (urgency, key)).collect();
                    self.tiles = asked.into_iter().map(|(key, (_, answer))| (key, answer)).collect();
                    return self.client.wish(wishes, moved).map(|()| selected);
                }
            }
        }
    }
}

impl Round<'_> {
    /// What is asked for from now on comes after all that is in view.
    pub fn look_ahead(&self) {
        self.delay.set(AHEAD);
    }

    fn ask(&self, key: TileKey, urgency: f64) -> Answer {
        let look_up = || match self.resident_set.tiles.get(&key) {
            Some(settled @ (Answer::Void | Answer::Failed)) => settled.clone(),
            // A still or a map may have loaded it only to cast shadows.
            _ => {
                let shown = self.resident_set.client.pager.get(key).filter(|tile| tile.has_occlusion());
                shown.map_or(Answer::Awaited, Answer::Here)
            }
        };
        let mut asked = self.asked.borrow_mut();
        let (most_urgent, answer) = asked.entry(key).or_insert_with(|| (urgency, look_up()));
        *most_urgent = most_urgent.min(urgency);
        answer.clone()
    }
}

impl TileProvider for Round<'_> {
    fn offers(&self, keys: &[TileKey], urgency: f64) -> bool {
        let urgency = urgency + self.delay.get();
        let is_lacking =
            |key: &&TileKey| matches!(self.ask(**key, urgency), Answer::Awaited | Answer::Failed);
        urgency < self.resident_set.cutoff && keys.iter().filter(is_lacking).count() == 0
    }

    fn has(&self, key: TileKey) -> bool {
        self.resident_set.tile(key).is_some()
    }

    fn summary(&self, key: TileKey) -> Result<Option<Summary>> {
        Ok(match self.asked.borrow().get(&key) {
            Some((_, Answer::Here(tile))) => Some(tile.summary),
            _ => None,
        })
    }

    fn height_m(&self, level: i32, point: DVec2) -> Result<Option<f64>> {
        let (pyramid, mut is_known) = (&self.resident_set.client.pager.pyramid, true);
        if !pyramid.grid().has_point(point) {
            return Ok(None);
        }
        let Ok::<_, Infallible>(height_m) = surface_m(level, point, |key| match self.ask(key, UNDERFOOT) {
            Answer::Here(tile) => Ok(Some(tile.heights.clone())),
            answer => {
                is_known &= matches!(answer, Answer::Void);
                Ok(None)
            }
        });
        if is_known || height_m.is_some() {
            return Ok(height_m);
        }
        let held = |key| Ok::<_, Infallible>(self.resident_set.tile(key).map(|tile| tile.heights.clone()));
        let coarser_m = (level + 1..32).find_map(|level| surface_m(level, point, held).ok().flatten());
        Ok(coarser_m.or(Some(pyramid.bounds().high_m.into())))
    }
}
