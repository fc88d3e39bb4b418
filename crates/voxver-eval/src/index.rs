//! A hash index into an external list, at about eight bytes per item.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The positions of distinct items stored elsewhere. `get_item` returns the item at a position.
#[derive(Clone, Debug, Default)]
pub(crate) struct HashIndex {
    positions: HashTable<u32>,
    hasher: RandomState,
}

impl HashIndex {
    /// Indexes the first `count` items, with space for `capacity`.
    pub(crate) fn new<T: Hash>(count: usize, capacity: usize, get_item: impl Fn(u32) -> T) -> Self {
        let mut index = Self { positions: HashTable::with_capacity(capacity), ..Self::default() };
        (0..count).for_each(|_| index.insert_next(&get_item));
        index
    }

    #[inline]
    pub(crate) fn find<T: Hash + Eq>(&self, needle: T, get_item: impl Fn(u32) -> T) -> Option<u32> {
        self.positions
            .find(self.hasher.hash_one(&needle), |&position| get_item(position) == needle)
            .copied()
    }

    /// Indexes the item that was just appended to the list.
    pub(crate) fn push<T: Hash>(&mut self, get_item: impl Fn(u32) -> T) {
        let count = self.positions.len();
        if count == self.positions.capacity() {
            // The table's own growth rehashes in bucket order, with one cache miss per item.
            *self = Self::new(count, 2 * count, &get_item);
        }
        self.insert_next(&get_item);
    }

    #[inline]
    fn insert_next<T: Hash>(&mut self, get_item: impl Fn(u32) -> T) {
        let position = self.positions.len() as u32;
        let hash_position = |&position: &u32| self.hasher.hash_one(get_item(position));
        self.positions.insert_unique(hash_position(&position), position, hash_position);
    }
}
