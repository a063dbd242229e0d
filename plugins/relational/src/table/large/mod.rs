//! Rows that do not stay in cache: packed in blocks, behind an index of hashes.
//!
//! A record is two cells, the key and the packed fields. Finding it takes one cache miss in the index and one in its
//! block, and each is started for many rows before any is needed. Blocks that the budget cannot hold are in a file, so
//! only the index, of about 13 bytes a row, must be in memory.

mod building;

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use samovar_plugin_api::Result;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_toolkit::keys::{HashKeys, INLINE, WordHasher, inline_view, prefetch};

use super::Probe;
use super::repeats::Repeats;
use crate::budget::{Overflow, Reservation};
use crate::rows::{Unpacker, read_cell, read_length};

/// A slot of the index is 0, or 16 bits of the key's hash, the block's number plus one, and the offset in the block.
const OFFSET_BITS: u32 = 20;
const TAG_SHIFT: u32 = 48;
/// What is read of a file in the hope that it holds the whole record.
const FIRST_READ: usize = 256;
/// So many slots from its home on hold nearly every key.
const NEAR: usize = 5;

pub struct LargeTable {
    index: Vec<AtomicU64>,
    hasher: WordHasher,
    blocks: Vec<Block>,
    file: Overflow,
    share: Reservation,
    types: Vec<DataType>,
    /// The packed fields for a key that is not found.
    default: Vec<u8>,
    rows: usize,
    pub repeats: Repeats,
    /// A bit for each slot, which says that its key was sought. It is empty unless the other keys will be asked for.
    sought: Vec<AtomicU64>,
}

enum Block {
    Memory(Vec<u8>),
    File(Range<u64>),
}

impl LargeTable {
    #[inline]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.index.len() as u128) >> 64) as usize
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.index.len() { 0 } else { at + 1 }
    }

    /// The first slot from `at` on that is empty or has the tag of `hash`, and its entry.
    #[inline]
    fn candidate(&self, mut at: usize, hash: u64) -> (usize, u64) {
        loop {
            let entry = self.index[at].load(Relaxed);
            if entry >> TAG_SHIFT == hash & 0xFFFF || entry == 0 {
                return (at, entry);
            }
            at = self.after(at);
        }
    }

    #[inline]
    fn place(&self, entry: u64) -> (Option<&Block>, usize) {
        let block = (entry << (64 - TAG_SHIFT) >> (64 - TAG_SHIFT + OFFSET_BITS)) as usize;
        (self.blocks.get(block.wrapping_sub(1)), entry as usize & ((1 << OFFSET_BITS) - 1))
    }

    /// The bytes from an entry's record on, or none unless it is in memory.
    #[inline]
    fn in_memory(&self, entry: u64) -> &[u8] {
        match self.place(entry) {
            (Some(Block::Memory(records)), offset) => &records[offset..],
            _ => &[],
        }
    }

    /// Bytes that start with an entry's record.
    fn record<'a>(&'a self, entry: u64, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let (Some(Block::File(block)), offset) = self.place(entry) else { return Ok(self.in_memory(entry)) };
        let start = block.start + offset as u64;
        buffer.clear();
        let mut end = 0;
        // For each cell, enough to learn its length; and in the end all of it.
        for cell in 0..3 {
            if buffer.len() < end + 5 {
                self.file
                    .read(start + buffer.len() as u64..block.end.min(start + (end + FIRST_READ) as u64), buffer)?;
            }
            if cell < 2 {
                let mut rest = &buffer[end..];
                let len = read_length(&mut rest).unwrap_or(0);
                end = buffer.len() - rest.len() + len;
            }
        }
        Ok(&buffer[..end])
    }

    /// Sets each of `entries` to the one that most likely has the key of its hash, or to 0 if none can have it.
    fn find_likely(&self, hashes: &[u64], entries: &mut [u64]) {
        // How far a key is from its home is a toss-up, so the first few slots are all looked at, with no branch.
        for (likely, &hash) in entries.iter_mut().zip(hashes) {
            let (home, mut found, mut gap) = (self.home(hash), 0, false);
            if let Some(slots) = self.index[home..].first_chunk::<NEAR>() {
                for entry in slots.each_ref().map(|slot| slot.load(Relaxed)) {
                    found = select_unpredictable((entry >> TAG_SHIFT) as u16 == hash as u16, entry.max(found), found);
                    gap |= entry == 0;
                }
            }
            *likely = if (found != 0) | gap { found } else { self.candidate(home, hash).1 };
            let record = self.in_memory(*likely);
            prefetch(record.first());
            prefetch(record.get(40));
        }
    }

    pub fn fetch(&self, probe: &Probe, found: impl FnMut(usize, u64)) -> Result<Vec<ArrayRef>> {
        self.fetch_as(&self.types, probe, found)
    }

    /// As [`fetch`](Self::fetch), without the fields.
    pub fn find(&self, probe: &Probe, found: impl FnMut(usize, u64)) -> Result<()> {
        self.fetch_as(&[], probe, found).map(drop)
    }

    fn fetch_as(&self, types: &[DataType], probe: &Probe, mut found: impl FnMut(usize, u64)) -> Result<Vec<ArrayRef>> {
        let (keys, mut hopeless) = (&probe.keys, &probe.hopeless[..]);
        const STRIDE: usize = Unpacker::STRIDE;
        let hashes: Vec<u64> = keys.words().iter().map(|word| self.hasher.hash(*word)).collect();
        let mut unpacker = Unpacker::new(types, hashes.len());
        let (mut buffer, mut copies, mut copied, mut entries) = (Vec::new(), Vec::new(), Vec::new(), [0; STRIDE]);
        for (first, some) in (0..).step_by(STRIDE).zip(hashes.chunks(STRIDE)) {
            self.find_likely(some, &mut entries);
            let rows = &mut [&self.default[..]; STRIDE][..some.len()];
            copies.clear();
            while let Some((row, rest)) = hopeless.split_first().filter(|(row, _)| **row < first + STRIDE) {
                (entries[row - first], hopeless) = (0, rest);
            }
            for (row, entry) in (first..first + some.len()).zip(&mut entries) {
                // The slots of the next stride are fetched while the records of this one are compared.
                if let Some(home) = hashes.get(row + STRIDE).map(|hash| self.home(*hash)) {
                    prefetch(self.index.get(home));
                    prefetch(self.index.get(home + NEAR - 1));
                }
                if let Some(fields) = fields_if_key(self.in_memory(*entry), keys, row) {
                    rows[row - first] = fields;
                    found(row, *entry);
                } else if *entry != 0 {
                    let start = copies.len();
                    *entry = self.seek(keys, row, &mut buffer, &mut copies)?;
                    if *entry != 0 {
                        copied.push((row, start));
                        found(row, *entry);
                    }
                }
            }
            if !self.sought.is_empty() {
                some.iter()
                    .zip(entries)
                    .filter(|(_, entry)| *entry != 0)
                    .for_each(|(hash, entry)| self.mark(*hash, entry));
            }
            copied.drain(..).for_each(|(row, start)| rows[row - first] = &copies[start..]);
            unpacker.push(rows);
        }
        Ok(unpacker.finish())
    }

    /// Finds a record that is in the file, or behind another key with the same tag, appends its fields to `out`,
    /// and gives its entry or 0.
    fn seek(&self, keys: &HashKeys, row: usize, buffer: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<u64> {
        let hash = self.hasher.hash(keys.words()[row]);
        let mut next = self.home(hash);
        while let (at, entry @ 1..) = self.candidate(next, hash) {
            let mut record = self.record(entry, buffer)?;
            if fields_if_key(record, keys, row).is_some() {
                read_cell(&mut record);
                out.extend_from_slice(read_cell(&mut record));
                return Ok(entry);
            }
            next = self.after(at);
        }
        Ok(0)
    }

    fn mark(&self, hash: u64, entry: u64) {
        let mut at = self.home(hash);
        while self.index[at].load(Relaxed) != entry {
            at = self.after(at);
        }
        self.sought[at / 64].fetch_or(1 << (at % 64), Relaxed);
    }

    /// The entries of the rows whose key nothing has sought, in the order in which they came.
    pub fn unsought(&self) -> Vec<u64> {
        let mut entries = Vec::new();
        for (slots, sought) in self.index.chunks(64).zip(&self.sought) {
            for (bit, entry) in slots.iter().map(|slot| slot.load(Relaxed)).enumerate() {
                if entry != 0 && sought.load(Relaxed) >> bit & 1 == 0 {
                    entries.extend_from_slice(self.repeats.rows_of(&entry));
                }
            }
        }
        entries.sort_unstable_by_key(|entry| entry << (64 - TAG_SHIFT));
        entries
    }

    /// The fields of each of `entries`, and the defaults for 0.
    pub fn gather(&self, entries: &[u64]) -> Result<Vec<ArrayRef>> {
        let mut unpacker = Unpacker::new(&self.types, entries.len());
        let (mut buffer, mut copies, mut copied) = (Vec::new(), Vec::new(), Vec::new());
        for some in entries.chunks(Unpacker::STRIDE) {
            some.iter().for_each(|entry| prefetch(self.in_memory(*entry).first()));
            let rows = &mut [&self.default[..]; Unpacker::STRIDE][..some.len()];
            copies.clear();
            for (row, &entry) in some.iter().enumerate().filter(|(_, entry)| **entry != 0) {
                match self.in_memory(entry) {
                    [] => {
                        copied.push((row, copies.len()));
                        copies.extend_from_slice(fields_of(self.record(entry, &mut buffer)?));
                    }
                    record => rows[row] = fields_of(record),
                }
            }
            copied.drain(..).for_each(|(row, start)| rows[row] = &copies[start..]);
            unpacker.push(rows);
        }
        Ok(unpacker.finish())
    }
}

/// The bytes from a record's packed fields on.
fn fields_of(mut record: &[u8]) -> &[u8] {
    read_cell(&mut record);
    read_length(&mut record);
    record
}

/// The bytes from a record's packed fields on, if it has the key of `row`.
#[inline(always)]
fn fields_if_key<'a>(mut record: &'a [u8], keys: &HashKeys, row: usize) -> Option<&'a [u8]> {
    record.first()?;
    let (len, word) = (read_length(&mut record)?, keys.words()[row]);
    let same = if len <= INLINE {
        inline_view(record, len) == word
    } else {
        HashKeys::is_long(word) && record[..len] == *keys.long(row)
    };
    let mut fields = &record[len..];
    read_length(&mut fields);
    same.then_some(fields)
}
