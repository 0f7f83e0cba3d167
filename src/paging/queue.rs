//! The priority queue between a terrain's observers, which are its *clients*, and the worker threads.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex};

use super::{LoadResult, Move};
use crate::pyramid::TileKey;

/// The queue that a terrain's clients and worker threads share.
#[derive(Default)]
pub(super) struct SharedQueue {
    pub queue: Mutex<LoadQueue>,
    /// Signalled each time a worker finishes a job.
    pub job_finished: Condvar,
}

#[derive(Default)]
pub(super) struct LoadQueue {
    /// The state of each client, by its id.
    pub clients: BTreeMap<u64, ClientState>,
    pub next_id: u64,
    /// The jobs that workers are running: the client's id, and the tile being loaded, or `None` for a move.
    pub in_flight: Vec<(u64, Option<TileKey>)>,
    /// How many worker threads are running.
    pub workers: usize,
}

/// One client's pending jobs and finished loads.
#[derive(Default)]
pub(super) struct ClientState {
    /// The tiles requested, each with its load order. A lower number is more urgent, and the most urgent is
    /// last.
    pub requests: Vec<(f64, TileKey)>,
    /// A move that the listeners have not been told of yet.
    pub pending_move: Option<Move>,
    /// Finished loads that the client has not collected yet.
    pub completed: Vec<(TileKey, LoadResult)>,
}

pub(super) enum LoaderJob {
    NotifyMove(Move),
    Load(TileKey),
}

impl LoadQueue {
    /// Removes the next job and marks it as in flight. Returns it with its client's id.
    ///
    /// Moves come first, one at a time for each client so that they stay in order. After them comes the most
    /// urgent tile of any client.
    pub fn take_job(&mut self) -> Option<(u64, LoaderJob)> {
        let can_notify = |id: u64| !self.in_flight.contains(&(id, None));
        if let Some((id, moved)) = self
            .clients
            .iter_mut()
            .filter(|(id, _)| can_notify(**id))
            .find_map(|(&id, client)| Some((id, client.pending_move.take()?)))
        {
            self.in_flight.push((id, None));
            return Some((id, LoaderJob::NotifyMove(moved)));
        }
        // Skip a tile that is being loaded for another client. It will be a cache hit once that load ends.
        let is_available =
            |&(_, key): &(f64, TileKey)| self.in_flight.iter().all(|&(_, loading)| loading != Some(key));
        let candidates = self
            .clients
            .iter_mut()
            .filter_map(|(&id, client)| Some((id, client.requests.iter().rposition(is_available)?, client)));
        let (id, index, client) =
            candidates.min_by(|a, b| a.2.requests[a.1].0.total_cmp(&b.2.requests[b.1].0))?;
        let (_, key) = client.requests.remove(index);
        self.in_flight.push((id, Some(key)));
        Some((id, LoaderJob::Load(key)))
    }

    /// Whether a client has any job waiting or in flight.
    pub fn is_busy_for(&self, id: u64) -> bool {
        let client = &self.clients[&id];
        !client.requests.is_empty()
            || client.pending_move.is_some()
            || self.in_flight.iter().any(|&(owner, _)| owner == id)
    }
}
