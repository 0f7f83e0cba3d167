//! Assigns tiles to a fixed number of slots, and evicts the least recently used tile when they are full.

use lru::LruCache;

use crate::pyramid::TileKey;

/// `T` identifies the copy of a tile that is in a slot, so that a stale one can be detected.
pub(crate) struct Slots<T> {
    resident: LruCache<TileKey, (usize, T)>,
    free: Vec<usize>,
}

impl<T> Slots<T> {
    pub fn new(capacity: usize) -> Self {
        Self { resident: LruCache::unbounded(), free: (0..capacity).rev().collect() }
    }

    pub fn capacity(&self) -> usize {
        self.resident.len() + self.free.len()
    }

    /// Returns a tile's slot, and marks it as recently used. If the slot's copy fails `is_current`, the slot
    /// is freed.
    pub fn find(&mut self, key: TileKey, is_current: impl FnOnce(&T) -> bool) -> Option<usize> {
        let (slot, version) = self.resident.get(&key)?;
        if is_current(version) {
            return Some(*slot);
        }
        self.free.extend(self.resident.pop(&key).map(|(slot, _)| slot));
        None
    }

    pub fn resident(&self) -> impl Iterator<Item = (TileKey, usize)> {
        self.resident.iter().map(|(&key, &(slot, _))| (key, slot))
    }

    /// Assigns a slot to a tile that has none. Returns the slot, and any tile that was evicted from it.
    pub fn admit(&mut self, key: TileKey, version: T) -> (usize, Option<TileKey>) {
        let evict = || self.resident.pop_lru().map(|(evicted, (slot, _))| (slot, Some(evicted)));
        let (slot, evicted) =
            self.free.pop().map(|slot| (slot, None)).or_else(evict).expect("an atlas has a slot");
        self.resident.put(key, (slot, version));
        (slot, evicted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(x: i64) -> TileKey {
        TileKey { level: 0, index: (x, 0).into() }
    }

    #[test]
    fn a_new_tile_takes_a_stale_slot_or_else_that_of_the_one_longest_unneeded() {
        let mut slots = Slots::new(3);
        assert_eq!([0, 1, 2].map(|x| slots.admit(key(x), ())), [(0, None), (1, None), (2, None)]);
        assert_eq!(slots.find(key(0), |()| true), Some(0));
        assert_eq!(slots.admit(key(3), ()), (1, Some(key(1))));
        assert_eq!(slots.find(key(0), |()| false), None);
        assert_eq!([4, 5].map(|x| slots.admit(key(x), ())), [(0, None), (2, Some(key(2)))]);
    }
}
