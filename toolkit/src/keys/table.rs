//! An open-addressed hash table that numbers distinct keys, a batch at a time.

use super::{HashKeys, WordHasher, prefetch};

/// Gives each distinct key a number, from 0 in order of first appearance.
///
/// A slot holds its key's word, so a short key costs one cache miss, and that is started some rows ahead. The caller
/// keeps a table below [`MAX_BYTES`](Self::MAX_BYTES).
pub struct KeyTable {
    slots: Vec<Slot>,
    /// The bytes of the long keys, each starting at a multiple of `LONG_UNIT`.
    long: Vec<u8>,
    len: usize,
    hasher: WordHasher,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    word: [u64; 2],
    /// The key's number plus one, or 0 in an empty slot.
    entry: u32,
    long_at: u32,
}

const LONG_UNIT: usize = 8;
const AHEAD: usize = 16;
/// Up to this many slots a table stays in cache, where empty slots cost less than mispredicted probes.
const CACHED_SLOTS: usize = 1 << 14;

impl Default for KeyTable {
    fn default() -> Self {
        Self { slots: vec![Slot::default(); 256], long: Vec::new(), len: 0, hasher: WordHasher::default() }
    }
}

impl KeyTable {
    /// The number of a key that is not in the table.
    pub const ABSENT: u32 = u32::MAX;
    /// Leaves room for a batch below what 32 bits can address.
    pub const MAX_BYTES: u64 = 16 << 30;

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
        self.slots.fill(Slot::default());
        self.long.clear();
        self.len = 0;
    }

    /// The number of each row's key, or [`ABSENT`](Self::ABSENT).
    pub fn find(&self, keys: &HashKeys) -> Vec<u32> {
        let number = |(row, &word): (usize, &u128)| {
            self.fetch_ahead(keys.words(), row);
            self.probe(keys, row, word).1.wrapping_sub(1)
        };
        keys.words().iter().enumerate().map(number).collect()
    }

    /// The number of each row's key. `added` is told of the rows that bring a new one.
    pub fn insert(&mut self, keys: &HashKeys, mut added: impl FnMut(usize)) -> Vec<u32> {
        let words = keys.words();
        let number = |(row, &word): (usize, &u128)| {
            self.fetch_ahead(words, row);
            let (at, entry) = self.probe(keys, row, word);
            if entry != 0 {
                return entry - 1;
            }
            added(row);
            self.fill(at, keys, row)
        };
        words.iter().enumerate().map(number).collect()
    }

    #[inline(always)]
    fn home(&self, word: u128) -> usize {
        (self.hasher.hash(word) >> (self.slots.len().leading_zeros() + 1 + (64 - usize::BITS))) as usize
    }

    #[inline(always)]
    fn fetch_ahead(&self, words: &[u128], row: usize) {
        if self.slots.len() > CACHED_SLOTS
            && let Some(&word) = words.get(row + AHEAD)
        {
            let home = self.home(word);
            prefetch(self.slots.get(home));
            prefetch(self.slots.get(home + 1).map(|next| &next.entry));
        }
    }

    /// The position and the entry of the key's slot, or of the empty one where it belongs.
    #[inline(always)]
    fn probe(&self, keys: &HashKeys, row: usize, word: u128) -> (usize, u32) {
        let mut at = self.home(word);
        loop {
            let slot = &self.slots[at];
            let same_word = (slot.word[0] ^ word as u64) | (slot.word[1] ^ (word >> 64) as u64) == 0;
            if same_word && (!HashKeys::is_long(word) || self.holds(slot, keys.long(row))) || slot.entry == 0 {
                return (at, slot.entry);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    fn holds(&self, slot: &Slot, key: &[u8]) -> bool {
        self.long[slot.long_at as usize * LONG_UNIT..].starts_with(key)
    }

    #[inline]
    fn fill(&mut self, at: usize, keys: &HashKeys, row: usize) -> u32 {
        let word = keys.words()[row];
        let long_at = (self.long.len() / LONG_UNIT) as u32;
        if HashKeys::is_long(word) {
            self.long.extend_from_slice(keys.long(row));
            self.long.resize(self.long.len().next_multiple_of(LONG_UNIT), 0);
        }
        self.len += 1;
        self.slots[at] = Slot { word: [word as u64, (word >> 64) as u64], entry: self.len as u32, long_at };
        let spread = if self.slots.len() < CACHED_SLOTS { 4 } else { 2 };
        if self.len * spread > self.slots.len() {
            self.grow(spread);
        }
        self.len as u32 - 1
    }

    /// Homes are the high bits of hashes, so this reads and writes in one sweep.
    #[cold]
    fn grow(&mut self, factor: usize) {
        let larger = vec![Slot::default(); self.slots.len() * factor];
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.entry != 0) {
            let mut at = self.home(u128::from(slot.word[0]) | u128::from(slot.word[1]) << 64);
            while self.slots[at].entry != 0 {
                at = (at + 1) & (self.slots.len() - 1);
            }
            self.slots[at] = slot;
        }
    }
}
