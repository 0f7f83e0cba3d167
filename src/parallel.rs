//! A parallel for loop for slow jobs.
//!
//! It starts its own threads and does not use rayon's. A source may hold a lock while it uses rayon, and a
//! rayon thread that is waiting steals other work, which could need the same lock.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Monitor, Result, lock};

/// Runs `job` for each index in `0..count` on up to `threads` threads, starting the jobs in order. After a
/// failure no more jobs are started, and the error with the lowest index is returned. The threads share
/// the caller's monitor, and check it before each job.
pub(crate) fn on_threads(
    threads: usize,
    count: usize,
    job: impl Fn(usize) -> Result<()> + Sync,
) -> Result<()> {
    let (next, failures, monitor) = (AtomicUsize::new(0), Mutex::new(Vec::new()), Monitor::current());
    let work = || {
        while let Some(n) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&n| n < count) {
            if let Err(error) = monitor.check().and_then(|()| job(n)) {
                next.store(count, Ordering::Relaxed);
                lock(&failures).push((n, error));
            }
        }
    };
    std::thread::scope(|scope| {
        (1..threads.min(count)).for_each(|_| drop(scope.spawn(|| monitor.enter(work))));
        work();
    });
    lock(&failures).drain(..).min_by_key(|(n, _)| *n).map_or(Ok(()), |(_, error)| Err(error))
}

/// Maps `job` over `items` on all cores, and returns the results in the order of `items`.
pub(crate) fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    job: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    on_threads(rayon::current_num_threads(), items.len(), |n| {
        job(&items[n]).map(|result| *lock(&results[n]) = Some(result))
    })?;
    Ok(results.iter().filter_map(|result| lock(result).take()).collect())
}
