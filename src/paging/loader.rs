//! Loads tiles in the background for observers. Worker threads start on demand, and end when the queue is
//! empty.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError};

use super::queue::{ClientState, LoadQueue, LoaderJob, SharedQueue};
use super::{LoadResult, Move, Pager};
use crate::pyramid::TileKey;
use crate::{Error, Result, lock};

/// An observer's handle for requesting tiles from its terrain's worker threads.
pub(crate) struct Client {
    pub pager: Arc<Pager>,
    pub id: u64,
}

impl Client {
    pub fn new(pager: Arc<Pager>) -> Self {
        let mut queue = lock(&pager.loader.queue);
        let id = queue.next_id;
        queue.next_id += 1;
        queue.clients.insert(id, ClientState::default());
        drop(queue);
        Self { pager, id }
    }

    /// How many clients share the terrain, including this one.
    pub fn client_count(&self) -> usize {
        lock(&self.pager.loader.queue).clients.len()
    }

    /// Returns the loads that have finished since the last call.
    pub fn take_completed(&self) -> Vec<(TileKey, LoadResult)> {
        std::mem::take(&mut lock(&self.pager.loader.queue).clients.entry(self.id).or_default().completed)
    }

    /// Replaces this client's pending requests, queues any move, and starts workers as needed. Each request
    /// is a load order and a tile, and a lower number is more urgent.
    pub fn request(&self, mut requests: Vec<(f64, TileKey)>, moved: Option<Move>) -> Result<()> {
        requests.sort_by(|a, b| {
            b.0.total_cmp(&a.0).then_with(|| b.1.index.to_array().cmp(&a.1.index.to_array()))
        });
        let mut guard = lock(&self.pager.loader.queue);
        let queue = &mut *guard;
        let client = queue.clients.entry(self.id).or_default();
        requests.retain(|&(_, key)| {
            !queue.in_flight.contains(&(self.id, Some(key)))
                && client.completed.iter().all(|(loaded, _)| *loaded != key)
        });
        if let Some(moved) = moved {
            client.pending_move = Some(Move {
                from: client.pending_move.as_ref().map_or(moved.from, |pending| pending.from),
                ..moved
            });
        }
        let jobs = requests.len() + usize::from(client.pending_move.is_some()) + queue.in_flight.len();
        client.requests = requests;
        // One core is left free for the render thread.
        while queue.workers < jobs.min(rayon::current_num_threads().max(2) - 1) {
            let pager = self.pager.clone();
            let thread = std::thread::Builder::new()
                .name("ridgelight loader".to_owned())
                .spawn(move || run_worker(&pager));
            thread.map_err(|error| {
                Error::TooLarge(format!("no thread could be started to load tiles: {error}"))
            })?;
            queue.workers += 1;
        }
        Ok(())
    }

    /// Blocks until all this client's jobs are finished.
    pub fn wait(&self) {
        let SharedQueue { queue, job_finished } = &self.pager.loader;
        let is_busy = |queue: &mut LoadQueue| queue.workers > 0 && queue.is_busy_for(self.id);
        drop(job_finished.wait_while(lock(queue), is_busy).unwrap_or_else(PoisonError::into_inner));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        lock(&self.pager.loader.queue).clients.remove(&self.id);
    }
}

/// The body of a worker thread: runs jobs until none is left.
fn run_worker(pager: &Pager) {
    // Without a GPU, rendering needs these same cores, so workers get a lower scheduling priority. On Linux
    // `nice` affects only the calling thread, and a failure is harmless.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
    let mut queue = lock(&pager.loader.queue);
    while let Some((id, job)) = queue.take_job() {
        drop(queue);
        // A source or a listener that panics must not leave observers waiting for ever.
        let completion = match job {
            LoaderJob::NotifyMove(moved) => {
                catch_unwind(AssertUnwindSafe(|| pager.notify_move(&moved))).ok().and(None)
            }
            LoaderJob::Load(key) => {
                let panicked =
                    |_| Err(Error::Invalid("a source or a listener panicked over a tile".to_owned()));
                Some((key, catch_unwind(AssertUnwindSafe(|| pager.load(key))).unwrap_or_else(panicked)))
            }
        };
        queue = lock(&pager.loader.queue);
        queue.in_flight.retain(|&job| job != (id, completion.as_ref().map(|(key, _)| *key)));
        queue.clients.entry(id).and_modify(|client| client.completed.extend(completion));
        pager.loader.job_finished.notify_all();
    }
    queue.workers -= 1;
}
