//! A priority queue for keys that mostly fall. Only the top band of them is kept in order, so its heap stays
//! small, and most keys go stale before they cost anything.

use std::collections::BinaryHeap;

/// Keys that agree but for so many low bits share a band.
const BAND_SHIFT: u32 = 52;

pub(super) struct BucketQueue {
    /// The keys of all the bands that `later` has no place for.
    heap: BinaryHeap<u64>,
    later: Vec<Vec<u64>>,
}

impl BucketQueue {
    pub fn new() -> Self {
        Self { heap: BinaryHeap::new(), later: vec![Vec::new(); 1 << (63 - BAND_SHIFT)] }
    }

    #[inline]
    pub fn push(&mut self, key: u64) {
        match self.later.get_mut((key >> BAND_SHIFT) as usize) {
            Some(band) => band.push(key),
            None => self.heap.push(key),
        }
    }

    /// The greatest key that `is_current`.
    #[inline]
    pub fn pop(&mut self, is_current: impl Fn(&u64) -> bool) -> Option<u64> {
        loop {
            match self.heap.pop() {
                Some(key) if is_current(&key) => return Some(key),
                Some(_) => {}
                None => self.heap = self.later.pop()?.into_iter().filter(&is_current).collect(),
            }
        }
    }
}
