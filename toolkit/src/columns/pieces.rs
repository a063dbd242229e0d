//! Text columns whose values are parts of another's. They keep the invariant of [`super::text`] by cutting only
//! between characters.

use std::ops::Range;

use samovar_plugin_api::arrow::array::{Array, ArrayRef, StringViewArray};

use super::cell::{Cell, INLINE};
use super::text::{KEPT, MAX_BUFFER, TextBuilder, view, whole_characters};

/// The buffer of a long value, and its offset there.
#[inline(always)]
fn place(view: u128) -> (u32, u32) {
    ((view >> 64) as u32, (view >> 96) as u32)
}

/// Builds a text column from parts of the values of another, sharing its buffers.
pub struct Pieces<'a> {
    source: &'a StringViewArray,
    column: TextBuilder,
}

impl<'a> Pieces<'a> {
    pub fn new(source: &'a StringViewArray) -> Self {
        Self { source, column: TextBuilder::sharing(source, Vec::with_capacity(source.len())) }
    }

    /// Appends the bytes at `range` of the source's value at `row`. They must not cut a character.
    #[inline(always)]
    pub fn push(&mut self, row: usize, range: Range<usize>) {
        let whole = self.source.views()[row];
        let (index, offset) = place(whole);
        let len = whole_characters(self.source.value(row), range.clone()).len();
        let (window, start) = if whole as u32 as usize <= INLINE {
            (self.source.views().inner().as_slice(), row * size_of::<u128>() + size_of::<u32>() + range.start)
        } else {
            (self.source.data_buffers()[index as usize].as_slice(), offset as usize + range.start)
        };
        if start > MAX_BUFFER {
            return self.column.push(&self.source.value(row)[range]);
        }
        self.column.views.push(view(Cell::within(window, start..start + len), index, start as u32));
    }

    /// For the values that are null or no part of the source.
    #[inline]
    pub fn push_other(&mut self, text: Option<&str>) {
        self.column.push_option(text);
    }

    pub fn into_builder(self) -> TextBuilder {
        self.column
    }
}

/// The first `count` parts of each value between the ASCII character `delimiter`, as a column each. A part that is
/// empty or missing is null.
pub fn split_at_ascii(source: &StringViewArray, delimiter: u8, count: usize) -> Vec<ArrayRef> {
    assert!(delimiter.is_ascii(), "any other byte would cut a character");
    // Where the next part of each value starts. A null has none left.
    let mut starts: Vec<u32> = match source.nulls() {
        Some(nulls) => nulls.iter().map(|valid| if valid { 0 } else { u32::MAX }).collect(),
        None => vec![0; source.len()],
    };
    let (views, bytes) = (&source.views()[..], source.views().inner().as_slice());
    let mut next_column = || {
        let parts = views.iter().zip(&mut starts).enumerate().map(|(row, (&whole, start))| {
            let from = (*start).min(whole as u32) as usize;
            let part = if whole as u32 as usize <= INLINE {
                let at = row * size_of::<u128>() + from;
                short_part(Cell::within(bytes, at..at).head(), whole as u32 as usize - from, delimiter)
            } else {
                long_part(source, whole, from, delimiter)
            };
            *start = (from as u32 + part as u32).saturating_add(1);
            part
        });
        TextBuilder::sharing(source, parts.collect()).finish_empty_as_null()
    };
    (0..count).map(|_| next_column()).collect()
}

/// The view of the text up to the first delimiter. `shifted` has the `len` bytes that are left where a view has them.
#[inline(always)]
fn short_part(shifted: [u8; 16], len: usize, delimiter: u8) -> u128 {
    const ONES: u64 = u64::MAX / 0xFF;
    // Subtracting borrows from a zero byte. Bytes above it may be marked wrongly, but only the lowest mark is used.
    let find = |word: u64| {
        let differences = word ^ (ONES * u64::from(delimiter));
        (differences.wrapping_sub(ONES) & !differences & (ONES << 7)).trailing_zeros() as usize / 8
    };
    let shifted = u128::from_le_bytes(shifted);
    let mut end = find((shifted >> 32) as u64).min(len);
    if end == 8 {
        end = (8 + find((shifted >> 96) as u64)).min(len);
    }
    shifted & KEPT[end] | end as u128
}

#[inline]
fn long_part(source: &StringViewArray, whole: u128, from: usize, delimiter: u8) -> u128 {
    let (len, (index, offset)) = (whole as u32 as usize, place(whole));
    let rest = Cell::within(&source.data_buffers()[index as usize], offset as usize + from..offset as usize + len);
    let end = memchr::memchr(delimiter, rest.bytes()).unwrap_or(rest.len());
    view(rest.part(0..end), index, offset.checked_add(from as u32).expect("a buffer is shorter than 4 GiB"))
}
