//! An exact set of keys. They go into a hash table until the budget is short, and further ones into a file.

use std::sync::Arc;

use samovar_plugin_api::{Host, Result};
use samovar_toolkit::keys::{HashKeys, KeyTable, WordHasher};

use crate::budget::{NEGLIGIBLE, Overflow, Reservation};
use crate::rows::{read_length, write_key};

pub struct KeySet {
    host: Arc<dyn Host>,
    table: KeyTable,
    share: Reservation,
    later: Option<Filed>,
}

impl KeySet {
    pub fn new(host: &Arc<dyn Host>) -> Self {
        Self { host: host.clone(), table: KeyTable::default(), share: Reservation::new(host), later: None }
    }

    /// Adds `keys`, and gives the rows that brought a new one.
    pub fn insert(&mut self, keys: &HashKeys) -> Result<Vec<u32>> {
        let mut new = Vec::new();
        if let Some(later) = &mut self.later {
            for (row, number) in (0..).zip(self.table.find(keys)) {
                if number == KeyTable::ABSENT && later.insert(keys, row as usize)? {
                    new.push(row);
                }
            }
            self.share.insist(self.table.bytes() + size_of_val(&later.index[..]), "the index of distinct keys");
            return Ok(new);
        }
        self.table.insert(keys, |row| new.push(row as u32));
        // A table that grows is held beside one of twice its size.
        let bytes = self.table.bytes();
        if bytes > KeyTable::MAX_BYTES || bytes > NEGLIGIBLE && !self.share.cover(3 * bytes) {
            self.later = Some(Filed::new(&self.host));
        }
        Ok(new)
    }
}

/// A slot of the index is 0, or the low bits of a key's hash above its offset plus one.
const OFFSET_BITS: u32 = 44;
const PAGE: usize = 256 << 10;

/// Keys in a file, behind an index of 11 to 21 bytes for each.
struct Filed {
    index: Vec<u64>,
    len: usize,
    hasher: WordHasher,
    file: Overflow,
    /// Where each page of the file ends.
    page_ends: Vec<u64>,
    /// The keys that follow those in the file.
    open: Vec<u8>,
    buffer: Vec<u8>,
}

impl Filed {
    fn new(host: &Arc<dyn Host>) -> Self {
        let (index, hasher, file) = (vec![0; 1 << 12], WordHasher::default(), Overflow::new(host));
        Self { index, len: 0, hasher, file, page_ends: Vec::new(), open: Vec::new(), buffer: Vec::new() }
    }

    /// The slots in which a key may be, in order.
    fn slots(&self, hash: u64) -> impl Iterator<Item = usize> + use<> {
        let len = self.index.len();
        ((hash >> (64 - len.ilog2())) as usize..).map(move |at| at & (len - 1))
    }

    fn insert(&mut self, keys: &HashKeys, row: usize) -> Result<bool> {
        let (hash, start) = (self.hasher.hash(keys.words()[row]), self.open.len());
        write_key(keys, row, &mut self.open);
        for at in self.slots(hash) {
            let slot = self.index[at];
            match slot {
                0 => break,
                _ if slot >> OFFSET_BITS == hash << OFFSET_BITS >> OFFSET_BITS && self.holds(slot, start)? => {
                    self.open.truncate(start);
                    return Ok(false);
                }
                _ => {}
            }
        }
        self.enter(hash, self.file.len() + start as u64);
        self.len += 1;
        let is_full = self.len > self.index.len() / 4 * 3;
        if self.open.len() >= PAGE || is_full {
            self.page_ends.push(self.file.append(&self.open)?.end);
            self.open.clear();
        }
        if is_full {
            self.grow()?;
        }
        Ok(true)
    }

    /// Whether the key of `slot` is the one that `open` ends with, from `start` on.
    fn holds(&mut self, slot: u64, start: usize) -> Result<bool> {
        let (offset, key) = ((slot & ((1 << OFFSET_BITS) - 1)) - 1, &self.open[start..]);
        if let Some(offset) = offset.checked_sub(self.file.len()) {
            return Ok(self.open[offset as usize..].starts_with(key));
        }
        self.buffer.clear();
        self.file.read(offset..self.file.len().min(offset + key.len() as u64), &mut self.buffer)?;
        Ok(self.buffer == key)
    }

    fn enter(&mut self, hash: u64, offset: u64) {
        if let Some(at) = self.slots(hash).find(|at| self.index[*at] == 0) {
            self.index[at] = hash << OFFSET_BITS | (offset + 1);
        }
    }

    /// Slots hold too little of their hashes, so the keys are read again. That also frees the old index first.
    fn grow(&mut self) -> Result<()> {
        let slots = 2 * std::mem::take(&mut self.index).len();
        self.index = vec![0; slots];
        let (mut page, mut start) = (Vec::new(), 0);
        for end in self.page_ends.clone() {
            page.clear();
            self.file.read(start..end, &mut page)?;
            let mut rest = &page[..];
            while !rest.is_empty() {
                let offset = end - rest.len() as u64;
                let len = read_length(&mut rest).unwrap_or(0);
                self.enter(self.hasher.hash(HashKeys::word_of(rest, len)), offset);
                rest = &rest[len..];
            }
            start = end;
        }
        Ok(())
    }
}
