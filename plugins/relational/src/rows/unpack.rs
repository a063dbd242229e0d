//! From packed rows back to columns.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{
    ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, StringViewArray,
    TimestampMillisecondArray,
};
use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_toolkit::columns;
use samovar_toolkit::keys::{INLINE, first_block, inline_view};

use super::{append_prefix, integer_at, read_length, word_at};

/// The columns of `rows`, which a [`Packer`](super::Packer) made from columns of `types`.
pub fn unpack<'a>(types: &[DataType], rows: impl ExactSizeIterator<Item = &'a [u8]>) -> Vec<ArrayRef> {
    let mut unpacker = Unpacker::new(types, rows.len());
    let (mut rows, mut some) = (rows.peekable(), Vec::new());
    while rows.peek().is_some() {
        some.clear();
        some.extend(rows.by_ref().take(Unpacker::STRIDE));
        unpacker.push(&mut some);
    }
    unpacker.finish()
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
                Values::Numbers(values) => {
                    read_cells(rows, values, null_rows, |bytes, len| f64::from_bits(word_at(bytes, len)))
                }
                Values::Views(views, long) => {
                    let expected = views.capacity();
                    read_cells(rows, views, null_rows, |bytes, len| {
                        if len <= INLINE { inline_view(bytes, len) } else { long.view(bytes, len, expected) }
                    });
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
fn read_cells<T>(
    rows: &mut [&[u8]],
    values: &mut Vec<T>,
    null_rows: &mut Vec<usize>,
    mut value: impl FnMut(&[u8], usize) -> T,
) {
    let first = values.len();
    values.extend(rows.iter_mut().enumerate().map(|(index, row)| {
        let mut bytes = *row;
        let len = read_length(&mut bytes).unwrap_or_else(|| {
            null_rows.push(first + index);
            0
        });
        *row = &bytes[len..];
        value(bytes, len)
    }));
}

impl LongValues {
    #[inline]
    fn view(&mut self, bytes: &[u8], len: usize, rows: usize) -> u128 {
        if self.open.is_empty() {
            self.open.reserve(rows * 24);
        } else if self.open.len() + len > i32::MAX as usize {
            self.full.push(std::mem::take(&mut self.open).into());
        }
        let start = self.open.len();
        append_prefix(bytes, len, &mut self.open);
        let prefix = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        (start as u128) << 96 | (self.full.len() as u128) << 64 | u128::from(prefix) << 32 | len as u128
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
                // SAFETY: each view was made above, of bytes inside itself or inside `full`. They are a whole cell that
                // was packed from a column of this type, and so are UTF-8.
                Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), full.into(), nulls) })
            }
        }
    }
}
