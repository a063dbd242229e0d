//! From packed rows back to columns.

use std::hint::select_unpredictable;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{
    ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, StringViewArray,
    TimestampMillisecondArray,
};
use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_toolkit::columns;
use samovar_toolkit::keys::{INLINE, KeyReader, append_some, first_block, inline_view, low_bytes};

use super::{append_prefix, integer_at, number_at, read_length};

/// Leaves room for one more value below what a view can address.
const BUFFER_SIZE: usize = 1 << 30;

/// The columns of `rows`, which a [`Packer`](super::Packer) made from columns of `types`.
pub fn unpack<'a>(types: &[DataType], rows: impl ExactSizeIterator<Item = &'a [u8]>) -> Vec<ArrayRef> {
    let mut unpacker = Unpacker::new(types, rows.len());
    in_strides(rows, |some| unpacker.push(some));
    unpacker.finish()
}

/// The columns of the first parts of `keys`, with a reader and a type for each. Null text is given as empty.
pub fn unpack_keys<'a>(
    readers: &[KeyReader],
    types: &[DataType],
    keys: impl ExactSizeIterator<Item = &'a [u8]>,
) -> Vec<ArrayRef> {
    let (mut unpacker, count, mut text) = (Unpacker::new(types, keys.len()), keys.len(), Vec::new());
    in_strides(keys, |keys| {
        for (Building { values, null_rows, .. }, reader) in unpacker.0.iter_mut().zip(readers) {
            match values {
                Values::Integers(values) => fill(keys, values, null_rows, |key| reader.integer(key)),
                Values::Views(views, long) => fill(keys, views, null_rows, |key| {
                    reader.short_text(key).or_else(|| {
                        text.clear();
                        *key = reader.text(key, &mut text);
                        Some(long.view(&text, text.len(), count))
                    })
                }),
                _ => unreachable!("no other type has a reader"),
            }
        }
    });
    unpacker.finish()
}

fn in_strides<'a>(mut rows: impl ExactSizeIterator<Item = &'a [u8]>, mut visit: impl FnMut(&mut [&'a [u8]])) {
    let mut some = [&[][..]; Unpacker::STRIDE];
    while let len @ 1.. = rows.len().min(some.len()) {
        for (slot, row) in some.iter_mut().zip(&mut rows) {
            *slot = row;
        }
        visit(&mut some[..len]);
    }
}

/// Builds columns from rows that a [`Packer`](super::Packer) made from columns of the same types. Long texts are copied
/// in the order of the rows, so later steps read them without cache misses.
pub struct Unpacker(Vec<Building>);

struct Building {
    kind: DataType,
    values: Values,
    null_rows: Vec<usize>,
}

enum Values {
    Integers(Vec<i64>),
    Numbers(Vec<f64>),
    Views(Vec<u128>, LongValues),
    Booleans(Vec<bool>),
    Wide(Vec<i128>),
}

#[derive(Default)]
struct LongValues {
    full: Vec<Buffer>,
    open: Vec<u8>,
}

impl Unpacker {
    /// So many rows stay in the nearest cache while each of their columns is taken in turn.
    pub const STRIDE: usize = 128;

    pub fn new(types: &[DataType], capacity: usize) -> Self {
        let building = |kind: &DataType| {
            let values = match kind {
                DataType::Float64 => Values::Numbers(Vec::with_capacity(capacity)),
                DataType::Utf8View | DataType::BinaryView => {
                    Values::Views(Vec::with_capacity(capacity), LongValues::default())
                }
                DataType::Boolean => Values::Booleans(Vec::with_capacity(capacity)),
                DataType::Decimal128(..) => Values::Wide(Vec::with_capacity(capacity)),
                _ => Values::Integers(Vec::with_capacity(capacity)),
            };
            Building { kind: kind.clone(), values, null_rows: Vec::new() }
        };
        Self(types.iter().map(building).collect())
    }

    /// Adds the row that each slice starts with. It is faster if the slices go on past their rows.
    pub fn push(&mut self, rows: &mut [&[u8]]) {
        for Building { values, null_rows, .. } in &mut self.0 {
            match values {
                Values::Integers(values) => read_cells(rows, values, null_rows, integer_at),
                Values::Numbers(values) => read_cells(rows, values, null_rows, number_at),
                Values::Views(views, long) => {
                    // Whether a text is short or long is often a toss-up, so once there are long ones nothing asks.
                    if long.open.is_empty() {
                        let expected = views.capacity();
                        read_cells(rows, views, null_rows, |bytes, len| long.view(bytes, len, expected));
                    } else {
                        read_cells(rows, views, null_rows, |bytes, len| long.view_either_way(bytes, len));
                    }
                }
                Values::Booleans(flags) => read_cells(rows, flags, null_rows, |_, len| len > 0),
                Values::Wide(values) => {
                    read_cells(rows, values, null_rows, |bytes, _| i128::from_le_bytes(first_block(bytes)))
                }
            }
        }
    }

    pub fn finish(self) -> Vec<ArrayRef> {
        self.0.into_iter().map(Building::finish).collect()
    }
}

/// Moves each row past one cell. `value` is given the bytes from the cell's value on, and its length.
#[inline(always)]
fn read_cells<T: Clone + Default>(
    rows: &mut [&[u8]],
    values: &mut Vec<T>,
    null_rows: &mut Vec<usize>,
    mut value: impl FnMut(&[u8], usize) -> T,
) {
    fill(
        rows,
        values,
        null_rows,
        #[inline(always)]
        |row| {
            let len = read_length(row)?;
            let bytes = std::mem::replace(row, &row[len..]);
            Some(value(bytes, len))
        },
    );
}

#[inline(always)]
fn fill<T: Clone + Default>(
    rows: &mut [&[u8]],
    values: &mut Vec<T>,
    null_rows: &mut Vec<usize>,
    mut read: impl FnMut(&mut &[u8]) -> Option<T>,
) {
    let first = values.len();
    values.resize(first + rows.len(), T::default());
    for (index, (row, slot)) in rows.iter_mut().zip(&mut values[first..]).enumerate() {
        let mut rest = *row;
        match read(&mut rest) {
            Some(value) => *slot = value,
            None => null_rows.push(first + index),
        }
        *row = rest;
    }
}

impl LongValues {
    #[inline(always)]
    fn view(&mut self, bytes: &[u8], len: usize, rows: usize) -> u128 {
        if len <= INLINE { inline_view(bytes, len) } else { self.long_view(bytes, len, rows) }
    }

    #[inline(always)]
    fn view_either_way(&mut self, bytes: &[u8], len: usize) -> u128 {
        let Some(block) = bytes.first_chunk::<32>().filter(|_| len <= 32 && self.open.len() < BUFFER_SIZE) else {
            return self.view(bytes, len, 0);
        };
        let (is_long, place) = (len > INLINE, self.place());
        append_some(&mut self.open, *block, select_unpredictable(is_long, len, 0));
        let inline = (u128::from_le_bytes(first_block(block)) & low_bytes(len.min(INLINE))) << 32 | len as u128;
        u128::from(select_unpredictable(is_long, place, (inline >> 64) as u64)) << 64 | u128::from(inline as u64)
    }

    fn long_view(&mut self, bytes: &[u8], len: usize, rows: usize) -> u128 {
        if self.open.is_empty() {
            self.open.reserve(rows * 24);
        } else if self.open.len() >= BUFFER_SIZE {
            self.full.push(std::mem::take(&mut self.open).into());
        }
        let place = self.place();
        append_prefix(bytes, len, &mut self.open);
        u128::from(place) << 64 | inline_view(bytes, 4) >> 32 << 32 | len as u128
    }

    /// The high half of the next long value's view.
    #[inline(always)]
    fn place(&self) -> u64 {
        (self.open.len() as u64) << 32 | self.full.len() as u64
    }
}

impl Building {
    fn finish(self) -> ArrayRef {
        let nulls = |len| columns::nulls_at(len, &self.null_rows);
        match self.values {
            Values::Integers(values) => match (nulls(values.len()), &self.kind) {
                (nulls, DataType::Int64) => Arc::new(Int64Array::new(values.into(), nulls)),
                (nulls, _) => columns::dates(TimestampMillisecondArray::new(values.into(), nulls)),
            },
            Values::Numbers(values) => {
                let nulls = nulls(values.len());
                Arc::new(Float64Array::new(values.into(), nulls))
            }
            Values::Booleans(flags) => Arc::new(BooleanArray::new(flags.as_slice().into(), nulls(flags.len()))),
            Values::Wide(values) => {
                let nulls = nulls(values.len());
                columns::timestamps(Decimal128Array::new(values.into(), nulls))
            }
            Values::Views(views, LongValues { mut full, open }) => {
                full.extend((!open.is_empty()).then(|| open.into()));
                let nulls = nulls(views.len());
                if self.kind == DataType::BinaryView {
                    return Arc::new(BinaryViewArray::new(views.into(), full, nulls));
                }
                // SAFETY: each view was made above, of bytes inside itself or inside `full`. They are a whole cell or
                // part of a key that was written from a column of this type, and so are UTF-8.
                Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), full.into(), nulls) })
            }
        }
    }
}
