//! Slow jobs on all cores. These are not rayon's threads: a source may hold a lock while it uses those, and
//! one of them that waits takes up other work.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Result, lock};

/// The outcomes are in the order of `items`.
pub(crate) fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    job: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (outcomes, next): (Vec<_>, _) =
        (items.iter().map(|_| Mutex::new(None)).collect(), AtomicUsize::new(0));
    let work = || {
        while let Some((item, outcome)) =
            items.iter().zip(&outcomes).nth(next.fetch_add(1, Ordering::Relaxed))
        {
            *lock(outcome) = Some(job(item));
        }
    };
    std::thread::scope(|scope| {
        (1..rayon::current_num_threads().min(items.len())).for_each(|_| drop(scope.spawn(work)));
        work();
    });
    outcomes.iter().filter_map(|outcome| lock(outcome).take()).collect()
}
