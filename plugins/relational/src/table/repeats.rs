//! The rows of the keys that a table holds more than once. Its index knows only the last of each.

use std::ops::Range;

use foldhash::HashMap;

#[derive(Default)]
pub struct Repeats {
    /// The entries of each key, side by side and in the order of their rows.
    entries: Vec<u64>,
    by_last: HashMap<u64, Range<usize>>,
}

impl Repeats {
    /// `displaced` holds the entry of a key's last row with that of each earlier one.
    pub fn new(mut displaced: Vec<(u64, u64)>) -> Self {
        displaced.sort_unstable();
        let mut repeats = Self::default();
        for key in displaced.chunk_by(|left, right| left.0 == right.0) {
            let (start, last) = (repeats.entries.len(), key[0].0);
            repeats.entries.extend(key.iter().map(|(_, earlier)| *earlier).chain([last]));
            repeats.by_last.insert(last, start..repeats.entries.len());
        }
        repeats
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..]) + self.by_last.capacity() * size_of::<(u64, Range<usize>)>()
    }

    /// The entries of all rows of the key whose last row is `last`.
    #[inline]
    pub fn rows_of<'a>(&'a self, last: &'a u64) -> &'a [u64] {
        self.by_last.get(last).map_or(std::slice::from_ref(last), |range| &self.entries[range.clone()])
    }
}
