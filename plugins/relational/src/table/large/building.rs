//! Packs the rows of a large table and indexes them, on all threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{Batch, Host, Result};
use samovar_toolkit::keys::{HashKeys, WordHasher, prefetch};

use super::{Block, LargeTable, OFFSET_BITS, TAG_SHIFT};
use crate::budget::{Overflow, Reservation, warn_of_excess};
use crate::rows::{Packer, Unpacker, read_cell, read_length, types_of, write_cell, write_key};
use crate::table::repeats::Repeats;
use crate::table::{Contents, Holding};

impl LargeTable {
    pub fn new(side: &Contents, host: &Arc<dyn Host>) -> Result<Self> {
        let mut table = Self {
            index: Vec::new(),
            hasher: WordHasher::default(),
            blocks: Vec::new(),
            file: Overflow::new(host),
            share: Reservation::new(host),
            types: types_of(&side.defaults),
            default: Vec::new(),
            rows: 0,
            repeats: Repeats::default(),
            sought: Vec::new(),
        };
        Packer::new(&side.defaults)?.write(0, &mut table.default);
        table.default.extend([0; 32]);
        Ok(table)
    }

    pub fn add(&mut self, side: &Contents, some: &[Batch], host: &dyn Host) -> Result<()> {
        crate::check_cancelled(host)?;
        self.rows += some.iter().map(|batch| batch.len).sum::<usize>();
        let packed: Vec<_> = some.iter().map(|_| OnceLock::new()).collect();
        host.parallel(some.len(), &|index| pack(side, &some[index]).map(|blocks| _ = packed[index].set(blocks)))?;
        for block in packed.into_iter().filter_map(OnceLock::into_inner).flatten() {
            let fits = self.share.cover(self.share.bytes() + block.len());
            self.blocks.push(if fits { Block::Memory(block) } else { Block::File(self.file.append(&block)?) });
        }
        Ok(())
    }

    /// Makes the index, after the last row.
    pub fn finish(&mut self, holding: Holding, host: &dyn Host) -> Result<()> {
        let slots = self.rows + self.rows / 2 + self.rows / 8 + 1;
        let mut fits = self.make_room(slots * size_of::<u64>())?;
        self.index.resize_with(slots, AtomicU64::default);
        let displaced = Mutex::new(Vec::new());
        host.parallel(self.blocks.len(), &|block| {
            let mut some = self.index_block(block)?;
            if holding != Holding::LastOfKey {
                displaced.lock().append(&mut some);
            }
            Ok(())
        })?;
        let mut displaced = displaced.into_inner();
        displaced.iter_mut().for_each(|(last, _)| *last = self.index[*last as usize].load(Relaxed));
        self.repeats = Repeats::new(displaced);
        fits &= self.make_room(self.repeats.bytes())?;
        if !fits {
            warn_of_excess(host, &format!("the index of {} rows", self.rows));
        }
        if holding == Holding::AllAndUnsought {
            self.sought.resize_with(slots.div_ceil(64), AtomicU64::default);
        }
        Ok(())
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

    /// Gives the entries that lost their slot to a later row with the same key, each after that slot.
    fn index_block(&self, number: usize) -> Result<Vec<(u64, u64)>> {
        let (mut whole, mut buffer, mut displaced) = (Vec::new(), Vec::new(), Vec::new());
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
                        displaced.push((at as u64, self.index[at].fetch_max(entry, Relaxed).min(entry)));
                        break;
                    }
                    at = self.after(at);
                }
            }
        }
        Ok(displaced)
    }
}

fn pack(side: &Contents, batch: &Batch) -> Result<Vec<Vec<u8>>> {
    let arrays: Vec<ArrayRef> = side.fields.iter().map(|field| batch.column(*field).cloned()).collect::<Result<_>>()?;
    let (keys, packer) = (side.key.hashed(batch)?, Packer::new(&arrays)?);
    let (mut blocks, mut block, mut fields) = (Vec::new(), Vec::with_capacity(1 << OFFSET_BITS), Vec::new());
    for row in 0..batch.len {
        write_key(&keys, row, &mut block);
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
