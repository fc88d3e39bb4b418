//! Pairs of ids, interned as integers so that ten million trials take little memory.

use rdst::RadixSort;

use crate::index::HashIndex;
use crate::{Error, Mismatch, Pair};

/// Distinct ids, indexed in order of first appearance.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdInterner {
    /// All ids concatenated, so that a million ids are not a million allocations.
    text: String,
    ends: Vec<usize>,
    index: HashIndex,
}

impl IdInterner {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub(crate) fn name(&self, id_index: u32) -> &str {
        get_id(&self.text, &self.ends, id_index)
    }

    #[inline]
    pub(crate) fn find(&self, id: &str) -> Option<u32> {
        self.index.find(id, |id_index| self.name(id_index))
    }

    #[inline]
    pub(crate) fn find_or_add(&mut self, id: &str) -> u32 {
        self.find(id).unwrap_or_else(|| {
            self.text.push_str(id);
            self.ends.push(self.text.len());
            self.index.push(|id_index| get_id(&self.text, &self.ends, id_index));
            self.ends.len() as u32 - 1
        })
    }
}

#[inline]
fn get_id<'a>(text: &'a str, ends: &[usize], id_index: u32) -> &'a str {
    let start = id_index.checked_sub(1).map_or(0, |previous| ends[previous as usize]);
    &text[start..ends[id_index as usize]]
}

/// The indices of a pair's two ids, packed in one integer for fast sorting.
pub(crate) type Key = u64;

fn pack_key(enrolled: u32, test: u32) -> Key {
    Key::from(enrolled) << 32 | Key::from(test)
}

/// The indices of the enrolled id and of the test id.
#[inline]
pub(crate) fn unpack_key(key: Key) -> (u32, u32) {
    ((key >> 32) as u32, key as u32)
}

/// Pairs in file order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pairs {
    pub(crate) enrolled: IdInterner,
    pub(crate) tests: IdInterner,
    keys: Vec<Key>,
    lines: Vec<u32>,
}

impl Pairs {
    #[inline]
    pub(crate) fn push(&mut self, pair: Pair<'_>) {
        let key =
            pack_key(self.enrolled.find_or_add(pair.enrolled), self.tests.find_or_add(pair.test));
        self.keys.push(key);
        self.lines.push(pair.line as u32);
    }

    pub(crate) fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The key that `pair` has or would have, if both its ids are known.
    #[inline]
    pub(crate) fn find_key(&self, pair: Pair<'_>) -> Option<Key> {
        Some(pack_key(self.enrolled.find(pair.enrolled)?, self.tests.find(pair.test)?))
    }

    /// The pair that `key` encodes, with the given `line`.
    #[inline]
    pub(crate) fn decode_key(&self, key: Key, line: u32) -> Pair<'_> {
        let (enrolled, test) = unpack_key(key);
        Pair {
            enrolled: self.enrolled.name(enrolled),
            test: self.tests.name(test),
            line: line as usize,
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Pair<'_> {
        self.decode_key(self.keys[index], self.lines[index])
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Pair<'_>> + Clone {
        (0..self.keys.len()).map(|index| self.get(index))
    }

    pub(crate) fn check_duplicates(&self) -> Result<(), Error> {
        let mut sorted_keys = self.keys.clone();
        sorted_keys.radix_sort_unstable();
        let runs = sorted_keys.chunk_by(|a, b| a == b).filter(|run| run.len() > 1);
        let repeated_keys: Vec<Key> = runs.clone().map(|run| run[0]).collect();

        let mut original_lines = vec![None; repeated_keys.len()];
        let first = self.keys.iter().zip(&self.lines).find_map(|(&key, &line)| {
            let original_line =
                original_lines[repeated_keys.binary_search(&key).ok()?].replace(line)?;
            Some((self.decode_key(key, line), original_line))
        });
        let Some((pair, original_line)) = first else { return Ok(()) };
        let count = runs.map(|run| run.len() - 1).sum();
        Err(Error::duplicates(Mismatch::new(count, pair), original_line as usize))
    }
}
