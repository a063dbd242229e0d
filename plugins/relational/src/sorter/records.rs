//! Records in one buffer, and putting them in order.

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::keys::{KeyColumns, first_block, prefetch, write_integer};

use crate::rows::Packer;

/// A record's size, its key's size and its position's size, then the key, the position and the packed row.
#[derive(Clone, Copy)]
pub struct Record<'a>(&'a [u8]);

const HEADER: usize = 8;
/// The bytes of a key that an entry holds.
const WINDOW: usize = 12;

impl<'a> Record<'a> {
    /// The record that `bytes` start with.
    pub fn at(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline]
    fn header(self) -> u64 {
        u64::from_le_bytes(*self.0.first_chunk().expect("a record has a header"))
    }

    #[inline]
    pub fn size(self) -> usize {
        (self.header() >> 34) as usize
    }

    #[inline]
    fn key_size(self) -> usize {
        self.header() as usize >> 4 & ((1 << 30) - 1)
    }

    #[inline]
    fn placed_size(self) -> usize {
        // A position takes at least two bytes.
        self.key_size() + 2 + (self.header() as usize & 15)
    }

    #[inline]
    pub fn key(self) -> &'a [u8] {
        &self.0[HEADER..HEADER + self.key_size()]
    }

    /// The key and the position, by which records are ordered.
    #[inline]
    pub fn placed_key(self) -> &'a [u8] {
        &self.0[HEADER..HEADER + self.placed_size()]
    }

    /// The packed row, and whatever follows it.
    #[inline]
    pub fn row(self) -> &'a [u8] {
        &self.0[HEADER + self.placed_size()..]
    }

    /// The record, and whatever follows it.
    #[inline]
    pub fn onward(self) -> &'a [u8] {
        self.0
    }
}

/// Records and their order.
#[derive(Default)]
pub struct Records {
    buffer: Vec<u8>,
    /// For each record its offset, under the bytes of its key that are being compared.
    entries: Vec<u128>,
}

impl Records {
    /// The most bytes in a record, as its header counts them.
    const LARGEST: usize = (1 << 30) - 1;

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn packed_bytes(&self) -> usize {
        self.buffer.len()
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        self.buffer.len() + size_of_val(&self.entries[..])
    }

    pub fn clear(&mut self) {
        self.buffer.clear();
        self.entries.clear();
    }

    #[inline]
    pub fn push(&mut self, keys: &KeyColumns, rows: &Packer, number: u64, row: usize) -> Result<Record<'_>> {
        let out = &mut self.buffer;
        let start = out.len();
        out.extend_from_slice(&[0; HEADER]);
        keys.write(row, out);
        let key_end = out.len();
        write_integer(number as i64, out);
        write_integer(row as i64, out);
        let position_size = out.len() - key_end;
        rows.write(row, out);
        let size = out.len() - start;
        if size > Self::LARGEST || start > u32::MAX as usize {
            return Err(too_large());
        }
        let header = (size as u64) << 34 | ((key_end - start - HEADER) << 4 | (position_size - 2)) as u64;
        out[start..start + HEADER].copy_from_slice(&header.to_le_bytes());
        self.entries.push(start as u128);
        Ok(Record(&out[start..]))
    }

    /// Adds whole records.
    pub fn extend(&mut self, records: &[u8]) -> Result<()> {
        let mut start = self.buffer.len();
        self.buffer.extend_from_slice(records);
        if self.buffer.len() > u32::MAX as usize {
            return Err(too_large());
        }
        while start < self.buffer.len() {
            self.entries.push(start as u128);
            start += Record(&self.buffer[start..]).size();
        }
        Ok(())
    }

    /// The records in their present order, fetched ahead.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.entries.iter().enumerate().map(|(index, entry)| {
            if let Some(ahead) = self.entries.get(index + 24) {
                prefetch(self.buffer.get(*ahead as u32 as usize));
                prefetch(self.buffer.get(*ahead as u32 as usize + 63));
            }
            record(&self.buffer, *entry)
        })
    }

    pub fn sort(&mut self) {
        self.order(<[u128]>::sort_unstable);
    }

    /// As [`sort`](Self::sort), and faster if the records are a few sorted stretches.
    pub fn merge(&mut self) {
        self.order(<[u128]>::sort);
    }

    /// Sorts by a window of the keys that starts past the bytes that all share, and then each tie by a later window.
    fn order(&mut self, sort: fn(&mut [u128])) {
        let buffer = &self.buffer[..];
        let mut pending = vec![(0..self.entries.len(), 0)];
        while let Some((range, depth)) = pending.pop() {
            let entries = &mut self.entries[range.clone()];
            let Some(depth) = first_difference(buffer, entries, depth) else { continue };
            // Keys are distinct and none starts with another, so bytes past a key's end never decide.
            for entry in entries.iter_mut() {
                let window = first_block(&buffer[*entry as u32 as usize + HEADER + depth..]);
                *entry = u128::from_be_bytes(window) >> 32 << 32 | u128::from(*entry as u32);
            }
            sort(entries);
            let (mut start, before) = (range.start, pending.len());
            for tie in entries.chunk_by(|left, right| left >> 32 == right >> 32) {
                if tie.len() > 1 {
                    pending.push((start..start + tie.len(), depth + WINDOW));
                }
                start += tie.len();
            }
            pending[before..].reverse();
            // The records of the ties that come next are fetched while these are sorted.
            if let Some((ahead, depth)) = pending.iter().nth_back(4) {
                let some = self.entries[ahead.clone()].iter().take(8);
                some.for_each(|entry| prefetch(buffer.get(*entry as u32 as usize + depth)));
            }
        }
    }

    /// In sorted records, keeps only the first of each key.
    pub fn drop_ties(&mut self) {
        self.entries.dedup_by_key(|entry| record(&self.buffer, *entry).key());
    }
}

#[inline]
fn record(buffer: &[u8], entry: u128) -> Record<'_> {
    Record(&buffer[entry as u32 as usize..])
}

/// The first place from `depth` on at which the records' keys differ, if there is one.
fn first_difference(buffer: &[u8], entries: &[u128], depth: usize) -> Option<usize> {
    let (first, others) = entries.split_first()?;
    let mut shared = record(buffer, *first).placed_key().get(depth..)?;
    let whole = shared.len();
    let block = |entry: u128| u128::from_le_bytes(first_block(&buffer[entry as u32 as usize + HEADER + depth..]));
    let first_block = block(*first);
    for entry in others {
        let other = &buffer[*entry as u32 as usize + HEADER + depth..];
        let differences = first_block ^ block(*entry);
        let same = match differences.trailing_zeros() as usize / 8 {
            16 if other.starts_with(shared) => shared.len(),
            16 => shared.iter().zip(other).take_while(|(left, right)| left == right).count(),
            same => same,
        };
        shared = &shared[..same.min(shared.len())];
        if shared.is_empty() {
            break;
        }
    }
    (shared.len() < whole).then_some(depth + shared.len())
}

fn too_large() -> Error {
    Error::new("the rows are too large to sort: one may take 1 GiB, and a batch 4 GiB")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use samovar_plugin_api::Type;
    use samovar_toolkit::keys::{KeyFormat, KeyPart};
    use samovar_toolkit::values::Value;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn records_sort_as_their_keys_and_positions_do(texts in prop::collection::vec("(|x{11}|x{40})[ab]{0,2}(|y{17})[ab]?", 0..200)) {
            let columns = [Value::column(Type::String, texts.iter().cloned().map(Value::String))];
            let keys = KeyFormat::from_iter([KeyPart::exact(Type::String)]).bind(&columns).unwrap();
            let (mut records, mut expected) = (Records::default(), Vec::new());
            for row in 0..texts.len() {
                let record = records.push(&keys, &Packer::new(&columns).unwrap(), row as u64 * 97 % 300, row).unwrap();
                expected.push(record.placed_key().to_vec());
            }
            expected.sort();
            records.sort();
            prop_assert_eq!(records.iter().map(Record::placed_key).collect::<Vec<_>>(), expected);
        }
    }
}
