//! An open-addressed hash table that numbers distinct keys, a batch at a time.

use super::{HashKeys, INLINE, WordHasher, prefetch};

/// Gives each distinct key a number, from 0 in order of first appearance.
///
/// A slot holds its key's word, so a short key costs one cache miss, and that is started some rows ahead. The caller
/// keeps a table below [`MAX_BYTES`](Self::MAX_BYTES).
pub struct KeyTable {
    slots: Vec<Slot>,
    /// The long keys, each after its length.
    long: Vec<u8>,
    len: usize,
    hasher: WordHasher,
}

/// A key's word, with more in the bits that a word leaves free: above the length, the key's number plus one; and for a
/// long key, its place in `long`. An empty slot is 0.
type Slot = u128;

const LENGTH_BITS: u32 = 4;
const AHEAD: usize = 48;
/// Up to this many slots a table stays in cache, where empty slots cost less than mispredicted probes.
const CACHED_SLOTS: usize = 1 << 12;

/// The bits of a slot that hold `word`.
#[inline(always)]
fn word_bits(word: u128) -> u128 {
    let length = (1 << LENGTH_BITS) - 1;
    u128::MAX << 64 | u128::from(if word as u64 & length > INLINE as u64 { length } else { u64::MAX << 32 | length })
}

impl Default for KeyTable {
    fn default() -> Self {
        Self { slots: vec![0; 256], long: Vec::new(), len: 0, hasher: WordHasher::default() }
    }
}

impl KeyTable {
    /// The number of a key that is not in the table.
    pub const ABSENT: u32 = u32::MAX;
    /// Leaves room for a batch below what a slot can address.
    pub const MAX_BYTES: usize = 2 << 30;

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + self.long.len()
    }

    /// Forgets the keys and keeps the memory.
    pub fn clear(&mut self) {
        self.slots.fill(0);
        self.long.clear();
        self.len = 0;
    }

    /// The number of each row's key, or [`ABSENT`](Self::ABSENT).
    pub fn find(&self, keys: &HashKeys) -> Vec<u32> {
        let (words, is_cached) = (keys.words(), self.slots.len() <= CACHED_SLOTS);
        let mut numbers = vec![0; words.len()];
        for (row, (number, &word)) in numbers.iter_mut().zip(words).enumerate() {
            if !is_cached {
                self.fetch(words.get(row + AHEAD));
            }
            *number = self.probe(keys, row, word).1.wrapping_sub(1);
        }
        numbers
    }

    /// The number of each row's key. `added` is told of the rows that bring a new one.
    pub fn insert(&mut self, keys: &HashKeys, mut added: impl FnMut(usize)) -> Vec<u32> {
        let words = keys.words();
        let mut numbers = vec![0; words.len()];
        words.iter().take(AHEAD).for_each(|word| self.fetch(Some(word)));
        for (row, (number, &word)) in numbers.iter_mut().zip(words).enumerate() {
            self.fetch(words.get(row + AHEAD));
            *number = match self.probe(keys, row, word) {
                (at, 0) => {
                    added(row);
                    self.fill(at, keys, row)
                }
                (_, entry) => entry - 1,
            };
        }
        numbers
    }

    #[inline(always)]
    fn home(&self, word: u128) -> usize {
        (self.hasher.hash(word) >> ((self.slots.len() as u64).leading_zeros() + 1)) as usize
    }

    #[inline(always)]
    fn fetch(&self, word: Option<&u128>) {
        if let Some(&word) = word {
            let home = self.home(word);
            prefetch(self.slots.get(home));
            prefetch(self.slots.get(home + 2));
        }
    }

    /// The position of the key's slot and its number plus one; or the empty slot where it belongs, and 0.
    #[inline(always)]
    fn probe(&self, keys: &HashKeys, row: usize, word: u128) -> (usize, u32) {
        let (mut at, bits) = (self.home(word), word_bits(word));
        if self.slots.len() > CACHED_SLOTS {
            // In a full table, whether a key is at home is a toss-up, so the first steps are taken without a branch.
            for _ in 0..2 {
                let slot = self.slots[at];
                at = (at + usize::from((slot & bits != word) & (slot as u32 != 0))) & (self.slots.len() - 1);
            }
        }
        loop {
            let slot = self.slots[at];
            if slot & bits == word && (!HashKeys::is_long(word) || self.holds(slot, keys.long(row))) || slot as u32 == 0
            {
                return (at, slot as u32 >> LENGTH_BITS);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    fn holds(&self, slot: Slot, key: &[u8]) -> bool {
        let stored = self.long[(slot >> 32) as u32 as usize..].strip_prefix(&(key.len() as u32).to_le_bytes());
        stored.is_some_and(|stored| stored.starts_with(key))
    }

    #[inline]
    fn fill(&mut self, at: usize, keys: &HashKeys, row: usize) -> u32 {
        let mut slot = keys.words()[row];
        if HashKeys::is_long(slot) {
            slot |= u128::from(self.long.len() as u32) << 32;
            self.long.extend_from_slice(&(keys.long(row).len() as u32).to_le_bytes());
            self.long.extend_from_slice(keys.long(row));
        }
        self.len += 1;
        self.slots[at] = slot | u128::from((self.len as u32) << LENGTH_BITS);
        let spread = if self.slots.len() < CACHED_SLOTS { 4 } else { 2 };
        if self.len * spread > self.slots.len() {
            self.grow(spread);
        }
        self.len as u32 - 1
    }

    /// Homes are the high bits of hashes, so this reads and writes in one sweep.
    #[cold]
    fn grow(&mut self, factor: usize) {
        let larger = vec![0; self.slots.len() * factor];
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot == 0 {
                continue;
            }
            let mut at = self.home(slot & word_bits(slot));
            while self.slots[at] != 0 {
                at = (at + 1) & (self.slots.len() - 1);
            }
            self.slots[at] = slot;
        }
    }
}
