//! Records in one buffer.

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::keys::{KeyColumns, append_some, prefetch, write_integer};

use super::order;
use crate::rows::{Packer, read_array};

/// A header, the key, the position and the packed row.
///
/// The header is three bytes: the sizes of the record, the key and the position. If the record is larger than a byte can
/// say, the first is 0, and two sizes of four bytes follow.
#[derive(Clone, Copy)]
pub struct Record<'a>(&'a [u8]);

const SHORT_HEADER: usize = 3;
const LONG_HEADER: usize = 11;

impl<'a> Record<'a> {
    /// The record that `bytes` start with.
    #[inline(always)]
    pub fn at(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The size of the record, with `which` 0, or of the key, with 1.
    #[inline(always)]
    fn sizes(self, which: usize) -> usize {
        match self.0[0] {
            0 => u32::from_le_bytes(read_array(&mut &self.0[SHORT_HEADER + 4 * which..])) as usize,
            _ => usize::from(self.0[which]),
        }
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.sizes(0)
    }

    #[inline(always)]
    fn placed_size(self) -> usize {
        self.sizes(1) + usize::from(self.0[2])
    }

    /// The key, and whatever follows it.
    #[inline(always)]
    pub fn body(self) -> &'a [u8] {
        &self.0[if self.0[0] == 0 { LONG_HEADER } else { SHORT_HEADER }..]
    }

    #[inline]
    pub fn key(self) -> &'a [u8] {
        &self.body()[..self.sizes(1)]
    }

    /// The key and the position, by which records are ordered.
    #[inline]
    pub fn placed_key(self) -> &'a [u8] {
        &self.body()[..self.placed_size()]
    }

    /// The packed row, and whatever follows it.
    #[inline]
    pub fn row(self) -> &'a [u8] {
        &self.body()[self.placed_size()..]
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
    /// The offset of each record.
    entries: Vec<u64>,
    spare: Vec<u64>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn packed_bytes(&self) -> usize {
        self.buffer.len()
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        self.buffer.len() + 2 * size_of_val(&self.entries[..])
    }

    /// Makes room at once, which touches no memory, where growing by steps would touch it twice.
    pub fn reserve(&mut self, bytes: usize) {
        self.buffer.reserve(bytes.saturating_sub(self.buffer.len()));
    }

    pub fn clear(&mut self) {
        self.buffer.clear();
        self.entries.clear();
    }

    #[inline]
    pub fn push(&mut self, keys: &KeyColumns, rows: &Packer, number: u64, row: usize) -> Result<Record<'_>> {
        let out = &mut self.buffer;
        let start = out.len();
        append_some(out, [0; SHORT_HEADER], SHORT_HEADER);
        keys.write(row, out);
        let key_end = out.len();
        write_integer(number as i64, out);
        write_integer(row as i64, out);
        let position_size = out.len() - key_end;
        rows.write(row, out);
        let (size, key_size) = (out.len() - start, key_end - start - SHORT_HEADER);
        match u8::try_from(size) {
            Ok(size) => out[start..start + SHORT_HEADER].copy_from_slice(&[size, key_size as u8, position_size as u8]),
            Err(_) => {
                let sizes = [size + LONG_HEADER - SHORT_HEADER, key_size].map(|size| (size as u32).to_le_bytes());
                out[start + 2] = position_size as u8;
                out.splice(start + SHORT_HEADER..start + SHORT_HEADER, sizes.into_iter().flatten());
            }
        }
        if out.len() > u32::MAX as usize {
            return Err(too_large());
        }
        self.entries.push(start as u64);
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
            self.entries.push(start as u64);
            start += Record(&self.buffer[start..]).size();
        }
        Ok(())
    }

    /// The records in their present order, fetched ahead.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.entries.iter().enumerate().map(|(index, entry)| {
            if let Some(ahead) = self.entries.get(index + 24) {
                prefetch(self.buffer.get(*ahead as usize));
                prefetch(self.buffer.get(*ahead as usize + 63));
            }
            record(&self.buffer, *entry)
        })
    }

    pub fn sort(&mut self) {
        let offset_bits = usize::BITS - self.buffer.len().leading_zeros();
        order::sort(&self.buffer, &mut self.entries, &mut self.spare, offset_bits);
    }

    /// In sorted records, keeps only the first of each key.
    pub fn drop_ties(&mut self) {
        self.entries.dedup_by_key(|entry| record(&self.buffer, *entry).key());
    }
}

#[inline]
fn record(buffer: &[u8], entry: u64) -> Record<'_> {
    Record(&buffer[entry as usize..])
}

fn too_large() -> Error {
    Error::new("the rows are too large to sort: a batch of them may take 4 GiB")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use samovar_plugin_api::Type;
    use samovar_toolkit::keys::{KeyFormat, KeyPart};
    use samovar_toolkit::values::Value;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(30))]

        #[test]
        fn records_sort_as_their_keys_and_positions_do(texts in prop::collection::vec("(|x{11}|x{40}|x{120})[ab]{0,2}(|y{17})[ab]?", 0..1500)) {
            let columns = [Value::column(Type::String, texts.iter().cloned().map(Value::String))];
            let keys = KeyFormat::from_iter([KeyPart::exact(Type::String)]).bind(&columns).unwrap();
            let (mut records, mut expected) = (Records::default(), Vec::new());
            for row in 0..texts.len() {
                let record = records.push(&keys, &Packer::new(&columns).unwrap(), row as u64 * 97 % 300, row).unwrap();
                expected.push(record.placed_key().to_vec());
            }
            expected.sort();
            records.sort();
            prop_assert_eq!(records.iter().map(Record::size).sum::<usize>(), records.packed_bytes());
            prop_assert_eq!(records.iter().map(Record::placed_key).collect::<Vec<_>>(), expected);
        }
    }
}
