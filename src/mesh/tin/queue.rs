//! A max-priority queue for keys that mostly decrease over time.
//!
//! Only the top bucket is kept as a heap. The heap therefore stays small, and most keys go stale before any
//! time is spent on ordering them.

use std::collections::BinaryHeap;

/// Keys that differ only in this many low bits share a bucket.
const BUCKET_SHIFT: u32 = 52;

pub(super) struct BucketQueue {
    /// The keys that are too large for any of the remaining `buckets`.
    heap: BinaryHeap<u64>,
    buckets: Vec<Vec<u64>>,
}

impl BucketQueue {
    pub fn new() -> Self {
        Self { heap: BinaryHeap::new(), buckets: vec![Vec::new(); 1 << (63 - BUCKET_SHIFT)] }
    }

    #[inline]
    pub fn push(&mut self, key: u64) {
        match self.buckets.get_mut((key >> BUCKET_SHIFT) as usize) {
            Some(bucket) => bucket.push(key),
            None => self.heap.push(key),
        }
    }

    /// Removes and returns the greatest key for which `is_current` holds.
    #[inline]
    pub fn pop(&mut self, is_current: impl Fn(&u64) -> bool) -> Option<u64> {
        loop {
            match self.heap.pop() {
                Some(key) if is_current(&key) => return Some(key),
                Some(_) => {}
                None => self.heap = self.buckets.pop()?.into_iter().filter(&is_current).collect(),
            }
        }
    }
}
