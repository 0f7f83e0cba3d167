//! Threads that load what observers wish for, the most urgent first. They end when there is nothing to do.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::{LoadedTile, Move, Pager};
use crate::pyramid::TileKey;
use crate::{Error, Result, lock};

/// `None` if the tile has no data.
pub(crate) type LoadResult = Result<Option<Arc<LoadedTile>>>;

#[derive(Default)]
pub(super) struct Loader {
    queue: Mutex<LoadQueue>,
    progressed: Condvar,
}

#[derive(Default)]
struct LoadQueue {
    desks: BTreeMap<u64, Desk>,
    ids_given: u64,
    /// For whom, and which tile if it is not a move.
    in_hand: Vec<(u64, Option<TileKey>)>,
    workers: usize,
}

/// One observer's dealings with the workers.
#[derive(Default)]
struct Desk {
    /// The most urgent last. A lower number is more urgent.
    wishes: Vec<(f64, TileKey)>,
    moved: Option<Move>,
    arrivals: Vec<(TileKey, LoadResult)>,
}

enum LoadRequest {
    Announce(Move),
    Load(TileKey),
}

impl LoadQueue {
    fn take_job(&mut self) -> Option<(u64, LoadRequest)> {
        let is_free = |id: u64| !self.in_hand.contains(&(id, None));
        if let Some((id, moved)) = self
            .desks
            .iter_mut()
            .filter(|(id, _)| is_free(**id))
            .find_map(|(&id, desk)| Some((id, desk.moved.take()?)))
        {
            self.in_hand.push((id, None));
            return Some((id, LoadRequest::Announce(moved)));
        }
        // One that is in hand for another observer is left until it is in the cache.
        let is_free = |&(_, key): &(f64, TileKey)| self.in_hand.iter().all(|&(_, taken)| taken != Some(key));
        let firsts = self
            .desks
            .iter_mut()
            .filter_map(|(&id, desk)| Some((id, desk.wishes.iter().rposition(is_free)?, desk)));
        let (id, place, desk) = firsts.min_by(|a, b| a.2.wishes[a.1].0.total_cmp(&b.2.wishes[b.1].0))?;
        let (_, key) = desk.wishes.remove(place);
        self.in_hand.push((id, Some(key)));
        Some((id, LoadRequest::Load(key)))
    }

    fn is_busy_for(&self, id: u64) -> bool {
        let desk = &self.desks[&id];
        !desk.wishes.is_empty() || desk.moved.is_some() || self.in_hand.iter().any(|&(whose, _)| whose == id)
    }
}

/// An observer's line to its terrain's workers.
pub(crate) struct Client {
    pub pager: Arc<Pager>,
    pub id: u64,
}

impl Client {
    pub fn new(pager: Arc<Pager>) -> Self {
        let mut queue = lock(&pager.loader.queue);
        let id = queue.ids_given;
        queue.ids_given += 1;
        queue.desks.insert(id, Desk::default());
        drop(queue);
        Self { pager, id }
    }

    /// How many share the terrain, with this one.
    pub fn peers(&self) -> usize {
        lock(&self.pager.loader.queue).desks.len()
    }

    pub fn take_arrivals(&self) -> Vec<(TileKey, LoadResult)> {
        std::mem::take(&mut lock(&self.pager.loader.queue).desks.entry(self.id).or_default().arrivals)
    }

    /// Replaces its earlier wishes.
    pub fn wish(&self, mut wishes: Vec<(f64, TileKey)>, moved: Option<Move>) -> Result<()> {
        wishes.sort_by(|a, b| {
            b.0.total_cmp(&a.0).then_with(|| b.1.index.to_array().cmp(&a.1.index.to_array()))
        });
        let mut guard = lock(&self.pager.loader.queue);
        let queue = &mut *guard;
        let desk = queue.desks.entry(self.id).or_default();
        wishes.retain(|&(_, key)| {
            !queue.in_hand.contains(&(self.id, Some(key)))
                && desk.arrivals.iter().all(|(arrived, _)| *arrived != key)
        });
        if let Some(moved) = moved {
            desk.moved =
                Some(Move { from: desk.moved.as_ref().map_or(moved.from, |unheard| unheard.from), ..moved });
        }
        let jobs = wishes.len() + usize::from(desk.moved.is_some()) + queue.in_hand.len();
        desk.wishes = wishes;
        // One core is left to whoever draws.
        while queue.workers < jobs.min(rayon::current_num_threads().max(2) - 1) {
            let pager = self.pager.clone();
            let thread =
                std::thread::Builder::new().name("ridgelight loader".to_owned()).spawn(move || work(&pager));
            thread.map_err(|error| {
                Error::TooLarge(format!("no thread could be started to load tiles: {error}"))
            })?;
            queue.workers += 1;
        }
        Ok(())
    }

    /// Until its wishes are all answered.
    pub fn wait(&self) {
        let Loader { queue, progressed } = &self.pager.loader;
        let is_busy = |queue: &mut LoadQueue| queue.workers > 0 && queue.is_busy_for(self.id);
        drop(progressed.wait_while(lock(queue), is_busy).unwrap_or_else(PoisonError::into_inner));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        lock(&self.pager.loader.queue).desks.remove(&self.id);
    }
}

fn work(pager: &Pager) {
    // With no GPU, whoever draws needs these very cores. On Linux this lowers one thread alone, and to fail is no harm.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
    let mut queue = lock(&pager.loader.queue);
    while let Some((id, job)) = queue.take_job() {
        drop(queue);
        // A source or a listener that panics must not leave observers waiting for ever.
        let arrival = match job {
            LoadRequest::Announce(moved) => {
                catch_unwind(AssertUnwindSafe(|| pager.announce(&moved))).ok().and(None)
            }
            LoadRequest::Load(key) => {
                let panicked =
                    |_| Err(Error::Invalid("a source or a listener panicked over a tile".to_owned()));
                Some((key, catch_unwind(AssertUnwindSafe(|| pager.load(key))).unwrap_or_else(panicked)))
            }
        };
        queue = lock(&pager.loader.queue);
        queue.in_hand.retain(|&job| job != (id, arrival.as_ref().map(|(key, _)| *key)));
        queue.desks.entry(id).and_modify(|desk| desk.arrivals.extend(arrival));
        pager.loader.progressed.notify_all();
    }
    queue.workers -= 1;
}
