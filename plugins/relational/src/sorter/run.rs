//! Sorted records, in memory or in a file, from which the slice between two keys can be had.

use samovar_plugin_api::Result;
use samovar_toolkit::keys::Keys;

use super::records::{Record, Records};
use crate::budget::Overflow;
use crate::rows::append_prefix;

/// A slice is found to this many bytes by the fences, and exactly by looking at the records.
const FENCE_GAP: usize = 1 << 10;
const WRITE_SIZE: usize = 256 << 10;

pub struct Run {
    place: Place,
    /// The placed keys of some of the records, the first among them.
    fences: Keys,
    /// The offsets of those records, and then the run's size.
    offsets: Vec<u32>,
}

enum Place {
    Memory(Vec<u8>),
    File(u64),
}

impl Run {
    /// Copies sorted `records`, to `file` if there is one.
    pub fn of(records: &Records, mut file: Option<&mut Overflow>) -> Result<Self> {
        let start = file.as_ref().map(|file| file.len());
        let mut bytes = Vec::with_capacity(if file.is_some() { 2 * WRITE_SIZE } else { records.packed_bytes() + 64 });
        let (mut fences, mut offsets) = (Keys::default(), Vec::new());
        let (mut size, mut next_fence) = (0, 0);
        for record in records.iter() {
            if size >= next_fence {
                fences.push(record.placed_key());
                offsets.push(size as u32);
                next_fence = size + FENCE_GAP + if file.is_some() { 128 } else { 16 } * record.key().len();
                if let Some(file) = file.as_mut().filter(|_| bytes.len() >= WRITE_SIZE) {
                    file.append(&bytes)?;
                    bytes.clear();
                }
            }
            append_prefix(record.onward(), record.size(), &mut bytes);
            size += record.size();
        }
        offsets.push(size as u32);
        let place = match file.zip(start) {
            Some((file, start)) => file.append(&bytes).map(|_| Place::File(start))?,
            None => Place::Memory(bytes),
        };
        Ok(Self { place, fences, offsets })
    }

    pub fn evict(&mut self, file: &mut Overflow) -> Result<()> {
        if let Place::Memory(bytes) = &self.place {
            self.place = Place::File(file.append(bytes)?.start);
        }
        Ok(())
    }

    /// The records from the key `from` to before the key `to`.
    pub fn between<'a>(
        &'a self,
        from: Option<&[u8]>,
        to: Option<&[u8]>,
        file: &Overflow,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        let first = from.map_or(0, |from| self.fences.count_below(from).saturating_sub(1));
        let end = to.map_or(self.fences.len(), |to| self.fences.count_below(to));
        if end <= first {
            return Ok(&[]);
        }
        let [start, last, end] = [first, end - 1, end].map(|fence| self.offsets[fence] as usize);
        let bytes = match &self.place {
            Place::Memory(bytes) => &bytes[start..end],
            Place::File(offset) => {
                buffer.resize(buffer.len().max(end - start), 0);
                file.read_at(offset + start as u64, &mut buffer[..end - start])?;
                &buffer[..end - start]
            }
        };
        let seek = |mut at: usize, key: &[u8]| {
            while at < bytes.len() && Record::at(&bytes[at..]).placed_key() < key {
                at += Record::at(&bytes[at..]).size();
            }
            at
        };
        Ok(&bytes[from.map_or(0, |from| seek(0, from))..to.map_or(bytes.len(), |to| seek(last - start, to))])
    }
}
