//! Which tile is in which slot of the atlas. The least recently needed make room.

use lru::LruCache;

use crate::pyramid::TileKey;

pub(crate) struct Slots {
    capacity: usize,
    resident: LruCache<TileKey, usize>,
}

impl Slots {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, resident: LruCache::unbounded() }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Gives a slot to each of `keys`, which must be no more than fit. Returns those to be loaded.
    pub fn admit(&mut self, keys: impl Iterator<Item = TileKey>) -> Vec<(TileKey, usize)> {
        // Touching all the resident ones first keeps them from being evicted for the rest.
        let missing: Vec<_> = keys.filter(|key| self.resident.get(key).is_none()).collect();
        let place = |key| {
            let is_full = self.resident.len() == self.capacity;
            let evicted = if is_full { self.resident.pop_lru() } else { None };
            let slot = evicted.map_or(self.resident.len(), |(_, slot)| slot);
            self.resident.put(key, slot);
            (key, slot)
        };
        missing.into_iter().map(place).collect()
    }

    pub fn slot_of(&self, key: TileKey) -> usize {
        *self.resident.peek(&key).expect("the tile was admitted")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(x: i64) -> TileKey {
        TileKey { level: 0, index: (x, 0).into() }
    }

    #[test]
    fn a_new_tile_takes_the_slot_of_the_one_longest_unneeded() {
        let mut slots = Slots::new(3);
        assert_eq!(slots.admit([0, 1, 2].map(key).into_iter()).len(), 3);
        assert_eq!(slots.admit([3, 0].map(key).into_iter()), [(key(3), 1)]);
        assert_eq!([0, 2, 3].map(|x| slots.slot_of(key(x))), [0, 2, 1]);
    }
}
