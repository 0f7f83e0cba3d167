//! Slow jobs on all cores. These are not rayon's threads: a source may hold a lock while it uses those, and
//! one of them that waits takes up other work.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Result, lock};

/// Runs `job` on each number under `count`, in order. After a failure no more are begun, and the error
/// is that of the lowest number.
pub(crate) fn on_threads(
    threads: usize,
    count: usize,
    job: impl Fn(usize) -> Result<()> + Sync,
) -> Result<()> {
    let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let Some(n) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&n| n < count) {
            if let Err(error) = job(n) {
                next.store(count, Ordering::Relaxed);
                lock(&failures).push((n, error));
            }
        }
    };
    std::thread::scope(|scope| {
        (1..threads.min(count)).for_each(|_| drop(scope.spawn(work)));
        work();
    });
    lock(&failures).drain(..).min_by_key(|(n, _)| *n).map_or(Ok(()), |(_, error)| Err(error))
}

/// The outcomes are in the order of `items`.
pub(crate) fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    job: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let outcomes: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    on_threads(rayon::current_num_threads(), items.len(), |n| {
        job(&items[n]).map(|outcome| *lock(&outcomes[n]) = Some(outcome))
    })?;
    Ok(outcomes.iter().filter_map(|outcome| lock(outcome).take()).collect())
}
