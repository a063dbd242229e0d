//! Lookup rows that do not stay in cache: packed in blocks, behind an index of hashes.
//!
//! A record is two cells, the key and the packed fields. Finding it takes one cache miss in the index and one in its
//! block, and each is started for many rows before any is needed. Blocks that the budget cannot hold are in a file, so
//! only the index, of about 13 bytes a row, must be in memory.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_plugin_api::{Batch, Host, LogLevel, Result};
use samovar_toolkit::keys::{HashKeys, INLINE, WordHasher, inline_view, prefetch};

use super::Side;
use crate::budget::{Overflow, Reservation};
use crate::rows::{Packer, Unpacker, read_cell, read_length, types_of, write_cell, write_inline_cell};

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
}

enum Block {
    Memory(Vec<u8>),
    File(Range<u64>),
}

impl LargeTable {
    pub(super) fn new(
        side: &Side,
        mut batches: impl Iterator<Item = Result<Batch>>,
        host: &Arc<dyn Host>,
    ) -> Result<Self> {
        let mut table = Self {
            index: Vec::new(),
            hasher: WordHasher::default(),
            blocks: Vec::new(),
            file: Overflow::new(host),
            share: Reservation::new(host),
            types: types_of(&side.defaults),
            default: Vec::new(),
        };
        Packer::new(&side.defaults)?.write(0, &mut table.default);
        table.default.extend([0; 32]);

        let mut rows = 0;
        while let some = batches.by_ref().take(4 * host.threads()).collect::<Result<Vec<_>>>()?
            && !some.is_empty()
        {
            crate::check_cancelled(&**host)?;
            rows += some.iter().map(|batch| batch.len).sum::<usize>();
            let packed: Vec<_> = some.iter().map(|_| OnceLock::new()).collect();
            host.parallel(some.len(), &|index| pack(side, &some[index]).map(|blocks| _ = packed[index].set(blocks)))?;
            for block in packed.into_iter().filter_map(OnceLock::into_inner).flatten() {
                let fits = table.share.cover(table.share.bytes() + block.len());
                table.blocks.push(if fits { Block::Memory(block) } else { Block::File(table.file.append(&block)?) });
            }
        }

        let slots = rows + rows / 2 + rows / 8 + 1;
        if !table.make_room(slots * size_of::<u64>())? {
            host.log(
                LogLevel::Warning,
                &format!("the index of {rows} lookup rows takes more memory than the budget has left"),
            );
        }
        table.index.resize_with(slots, AtomicU64::default);
        host.parallel(table.blocks.len(), &|block| table.index_block(block))?;
        Ok(table)
    }

    /// Moves blocks to the file until the budget has `bytes` more, and tells whether it came to that.
    fn make_room(&mut self, bytes: usize) -> Result<bool> {
        let (mut needed, mut blocks) = (self.share.bytes() + bytes, self.blocks.iter_mut());
        while !self.share.resize(needed) {
            let Some(block) = blocks.next() else { return Ok(false) };
            if let Block::Memory(records) = block {
                needed -= records.len();
                *block = Block::File(self.file.append(records)?);
            }
        }
        Ok(true)
    }

    fn index_block(&self, number: usize) -> Result<()> {
        let (mut whole, mut buffer) = (Vec::new(), Vec::new());
        let block = match &self.blocks[number] {
            Block::Memory(records) => records,
            Block::File(place) => self.file.read(place.clone(), &mut whole).map(|()| &whole)?,
        };
        let (mut rest, mut some) = (&block[..], Vec::with_capacity(Unpacker::STRIDE));
        while !rest.is_empty() {
            while !rest.is_empty() && some.len() < Unpacker::STRIDE {
                let (offset, mut key) = (block.len() - rest.len(), rest);
                let len = read_length(&mut key).unwrap_or(0);
                let hash = self.hasher.hash(HashKeys::word_of(key, len));
                prefetch(self.index.get(self.home(hash)));
                some.push((hash, hash << TAG_SHIFT | (number as u64 + 1) << OFFSET_BITS | offset as u64, &key[..len]));
                rest = &key[len..];
                read_cell(&mut rest);
            }
            for (hash, entry, key) in some.drain(..) {
                let mut at = self.home(hash);
                while let Err(other) = self.index[at].compare_exchange(0, entry, Relaxed, Relaxed) {
                    if (other ^ entry) >> TAG_SHIFT == 0 && read_cell(&mut self.record(other, &mut buffer)?) == key {
                        // Later rows have greater entries, so the last one wins whichever thread comes first.
                        self.index[at].fetch_max(entry, Relaxed);
                        break;
                    }
                    at = self.after(at);
                }
            }
        }
        Ok(())
    }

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

    /// The fields for each of `keys`. The rows in `hopeless`, which rise, find nothing.
    pub fn fetch(&self, keys: &HashKeys, mut hopeless: &[usize]) -> Result<Vec<ArrayRef>> {
        const STRIDE: usize = Unpacker::STRIDE;
        let hashes: Vec<u64> = keys.words().iter().map(|word| self.hasher.hash(*word)).collect();
        let mut unpacker = Unpacker::new(&self.types, hashes.len());
        let (mut buffer, mut copies, mut copied, mut entries) = (Vec::new(), Vec::new(), Vec::new(), [0; STRIDE]);
        for (first, some) in (0..).step_by(STRIDE).zip(hashes.chunks(STRIDE)) {
            self.find_likely(some, &mut entries);
            let rows = &mut [&self.default[..]; STRIDE][..some.len()];
            copies.clear();
            for (row, &entry) in (first..first + some.len()).zip(&entries) {
                // The slots of the next stride are fetched while the records of this one are compared.
                if let Some(home) = hashes.get(row + STRIDE).map(|hash| self.home(*hash)) {
                    prefetch(self.index.get(home));
                    prefetch(self.index.get(home + NEAR - 1));
                }
                if let Some(fields) = fields_if_key(self.in_memory(entry), keys, row) {
                    rows[row - first] = fields;
                } else if let start = copies.len()
                    && entry != 0
                    && self.seek(keys, row, &mut buffer, &mut copies)?
                {
                    copied.push((row, start));
                }
            }
            copied.drain(..).for_each(|(row, start)| rows[row - first] = &copies[start..]);
            while let Some((row, rest)) = hopeless.split_first().filter(|(row, _)| **row < first + STRIDE) {
                (rows[row - first], hopeless) = (&self.default, rest);
            }
            unpacker.push(rows);
        }
        Ok(unpacker.finish())
    }

    /// Finds a record that is in the file, or behind another key with the same tag, and appends its fields to `out`.
    fn seek(&self, keys: &HashKeys, row: usize, buffer: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<bool> {
        let hash = self.hasher.hash(keys.words()[row]);
        let mut next = self.home(hash);
        while let (at, entry @ 1..) = self.candidate(next, hash) {
            let mut record = self.record(entry, buffer)?;
            if fields_if_key(record, keys, row).is_some() {
                read_cell(&mut record);
                out.extend_from_slice(read_cell(&mut record));
                return Ok(true);
            }
            next = self.after(at);
        }
        Ok(false)
    }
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

fn pack(side: &Side, batch: &Batch) -> Result<Vec<Vec<u8>>> {
    let arrays: Vec<ArrayRef> = side.fields.iter().map(|field| batch.column(*field).cloned()).collect::<Result<_>>()?;
    let (keys, packer) = (side.keys(batch)?, Packer::new(&arrays)?);
    let (mut blocks, mut block, mut fields) = (Vec::new(), Vec::with_capacity(1 << OFFSET_BITS), Vec::new());
    for (row, &word) in keys.words().iter().enumerate() {
        if HashKeys::is_long(word) {
            write_cell(keys.long(row), &mut block)
        } else {
            write_inline_cell(word, &mut block)
        }
        fields.clear();
        packer.write(row, &mut fields);
        write_cell(&fields, &mut block);
        if block.len() >> OFFSET_BITS > 0 || row + 1 == batch.len {
            blocks.push(block.clone());
            block.clear();
        }
    }
    Ok(blocks)
}
