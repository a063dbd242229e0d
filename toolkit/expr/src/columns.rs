//! Between Arrow columns and registers.

use std::ops::Range;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{
    Array, ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, StringViewArray,
    TimestampMillisecondArray,
};
use samovar_plugin_api::arrow::buffer::{BooleanBuffer, Buffer};
use samovar_plugin_api::{Result, Type};
use samovar_toolkit::columns::{TextBuilder, dates, nulls_at, timestamps};
use samovar_toolkit::values::{Value, parse_big_number, stored_text};

use crate::heap::{Heap, INLINE, Text};
use crate::register::{Lane, Register, Stored, reach, with_stored};

/// An input column whose buffers have been put into a heap.
pub(crate) struct InputColumn<'a> {
    column: &'a ArrayRef,
    kind: Type,
    /// The number that its first buffer has in the heap.
    first_buffer: u128,
}

impl<'a> InputColumn<'a> {
    pub fn new(column: &'a ArrayRef, kind: Type, heap: &mut Heap) -> Self {
        let first_buffer = heap.buffers.len() as u128;
        match kind {
            Type::String => heap.buffers.extend_from_slice(column.as_string_view().data_buffers()),
            Type::Binary => heap.buffers.extend_from_slice(column.as_binary_view().data_buffers()),
            _ => {}
        }
        Self { column, kind, first_buffer }
    }

    pub fn load(&self, rows: Range<usize>, register: &mut Register) {
        fn fill<T: Stored>(register: &mut Register, values: impl ExactSizeIterator<Item = T>) {
            register.lanes(values.len()).iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
        }
        let column = self.column;
        register.uniform = false;
        register.nulls.clear();
        if let Some(nulls) = column.nulls().map(|nulls| nulls.slice(rows.start, rows.len()))
            && nulls.null_count() > 0
        {
            register.nulls.extend((0..rows.len()).map(|row| nulls.is_null(row)));
        }
        let moved = |&view: &u128| view + (if view as u32 as usize > INLINE { self.first_buffer } else { 0 } << 64);
        match self.kind {
            Type::String => fill(register, column.as_string_view().views()[rows].iter().map(moved)),
            Type::Binary => fill(register, column.as_binary_view().views()[rows].iter().map(moved)),
            Type::Integer => fill(register, column.as_primitive::<Int64Type>().values()[rows].iter().copied()),
            Type::Number => fill(register, column.as_primitive::<Float64Type>().values()[rows].iter().copied()),
            Type::Date => {
                fill(register, column.as_primitive::<TimestampMillisecondType>().values()[rows].iter().copied())
            }
            Type::Timestamp => fill(register, column.as_primitive::<Decimal128Type>().values()[rows].iter().copied()),
            Type::Boolean => {
                let values = column.as_boolean().values();
                fill(register, rows.map(|row| values.value(row)));
            }
            Type::BigNumber => {
                let texts = column.as_string_view();
                let value = |row| texts.is_valid(row).then(|| parse_big_number(texts.value(row))).flatten();
                fill(register, rows.map(|row| value(row).unwrap_or_default()));
            }
        }
    }
}

/// An output column, as it grows chunk by chunk.
pub(crate) struct OutputColumn {
    kind: Type,
    values: Register,
    len: usize,
    null_rows: Vec<usize>,
    /// The views before this one point into no text that is still being made.
    sealed: usize,
}

impl OutputColumn {
    pub fn new(kind: Type, rows: usize) -> Self {
        let mut values = Register::default();
        with_stored!(kind, T => T::list(&mut values).reserve(rows));
        Self { kind, values, len: 0, null_rows: Vec::new(), sealed: 0 }
    }

    pub fn extend(&mut self, register: &Register, rows: &[Lane]) {
        with_stored!(self.kind, T => self.extend_with::<T>(register, rows));
    }

    fn extend_with<T: Stored>(&mut self, register: &Register, rows: &[Lane]) {
        let (list, values, mask) = (T::list(&mut self.values), T::of(register), register.mask());
        if !register.uniform && rows.len() == reach(rows) {
            list.extend_from_slice(&values[..rows.len()]);
        } else {
            list.extend(rows.iter().map(|&lane| values[usize::from(lane) & mask].clone()));
        }
        if !register.nulls.is_empty() {
            for (row, _) in (self.len..).zip(rows).filter(|(_, lane)| register.is_null(usize::from(**lane))) {
                list[row] = T::default();
                self.null_rows.push(row);
            }
        }
        self.len += rows.len();
    }

    /// Appends the rows of `other` that `order` lists.
    pub fn gather(&mut self, other: &Self, order: &[u32]) {
        with_stored!(self.kind, T => {
            let values = T::of(&other.values);
            T::list(&mut self.values).extend(order.iter().map(|row| T::clone(&values[*row as usize])));
        });
        if !other.null_rows.is_empty() {
            let mut is_null = vec![false; other.len];
            other.null_rows.iter().for_each(|row| is_null[*row] = true);
            self.null_rows.extend((self.len..).zip(order).filter(|(_, row)| is_null[**row as usize]).map(|(to, _)| to));
        }
        self.len += order.len();
    }

    pub fn clear(&mut self) {
        with_stored!(self.kind, T => T::list(&mut self.values).clear());
        self.null_rows.clear();
        (self.len, self.sealed) = (0, 0);
    }

    /// Appends a value of the column's type.
    pub fn push(&mut self, value: Value, heap: &mut Heap) -> Result<()> {
        let (mut register, mut text) = (Register::default(), Text::default());
        register.hold(self.kind, value, &mut text, heap)?;
        text.flush(heap);
        self.extend(&register, &[0]);
        Ok(())
    }

    /// The views of the latest rows that point into the text being made.
    fn unsealed(&mut self, made: usize) -> impl Iterator<Item = &mut u128> {
        let views = self.values.views.get_mut(self.sealed..).unwrap_or_default();
        views.iter_mut().filter(move |view| **view as u32 as usize > INLINE && (**view >> 64) as u32 as usize == made)
    }

    pub fn finish(self, heap: &Heap) -> ArrayRef {
        let (nulls, values) = (nulls_at(self.len, &self.null_rows), self.values);
        // A column of short values does not keep the input's buffers alive.
        let any_long = values.views.iter().fold(false, |any, view| any | (*view as u32 as usize > INLINE));
        let buffers = if any_long { heap.buffers.clone() } else { Vec::new() };
        match self.kind {
            Type::Integer => Arc::new(Int64Array::new(values.integers.into(), nulls)),
            Type::Number => Arc::new(Float64Array::new(values.numbers.into(), nulls)),
            Type::Boolean => {
                Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(self.len, |row| values.booleans[row]), nulls))
            }
            Type::Date => dates(TimestampMillisecondArray::new(values.integers.into(), nulls)),
            Type::Timestamp => timestamps(Decimal128Array::new(values.nanoseconds.into(), nulls)),
            Type::BigNumber => {
                let mut texts = TextBuilder::with_capacity(self.len);
                values.decimals.iter().for_each(|value: &BigDecimal| texts.push(&stored_text(value)));
                texts.finish_with(nulls)
            }
            Type::Binary => Arc::new(BinaryViewArray::new(values.views.into(), buffers, nulls)),
            Type::String => {
                // SAFETY: each view is zero or was in a selected lane of a String register, so it stands for UTF-8 in
                // the heap, whose text has been sealed into `buffers`. There is one null bit for each view.
                let texts = unsafe { StringViewArray::new_unchecked(values.views.into(), buffers.into(), nulls) };
                debug_assert!(texts.to_data().validate_full().is_ok());
                Arc::new(texts)
            }
        }
    }
}

/// Makes a buffer of the text that has been made. If it is mostly what the script has thrown away, as loops leave it,
/// only what the outputs point to is kept.
pub(crate) fn seal(heap: &mut Heap, outputs: &mut [OutputColumn]) {
    const NEGLIGIBLE: usize = 128 << 10;
    let (made, size) = (heap.buffers.len(), heap.made.len());
    let needed = |output: &mut OutputColumn| output.unsealed(made).map(|view| *view as u32 as usize).sum::<usize>();
    if size > NEGLIGIBLE && outputs.iter_mut().map(needed).sum::<usize>() < size / 2 {
        let mut kept = Vec::new();
        for view in outputs.iter_mut().flat_map(|output| output.unsealed(made)) {
            let moved = *view & (u128::MAX >> 32) | (kept.len() as u128) << 96;
            kept.extend_from_slice(heap.bytes(view));
            *view = moved;
        }
        heap.buffers.push(Buffer::from_vec(kept));
    } else if size > 0 {
        let roomy = heap.made.capacity() > 2 * size;
        heap.buffers.push(Buffer::from_vec(if roomy { heap.made.clone() } else { std::mem::take(&mut heap.made) }));
    }
    heap.made.clear();
    outputs.iter_mut().for_each(|output| output.sealed = output.len);
}
