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
    let mut rests = source.views().to_vec();
    source
        .nulls()
        .iter()
        .flat_map(|nulls| nulls.iter())
        .zip(&mut rests)
        .for_each(|(valid, rest)| *rest *= u128::from(valid));
    let take_part = |rest: &mut u128| {
        let (part, after) = if *rest as u32 as usize <= INLINE {
            split_short(*rest, delimiter)
        } else {
            split_long(source, *rest, delimiter)
        };
        *rest = after;
        part
    };
    (0..count)
        .map(|_| TextBuilder::sharing(source, rests.iter_mut().map(take_part).collect()).finish_empty_as_null())
        .collect()
}

/// The views of what comes before and after the first delimiter, for a view that holds its text.
#[inline(always)]
fn split_short(whole: u128, delimiter: u8) -> (u128, u128) {
    const ONES: u128 = u128::MAX / 0xFF;
    let (len, text) = (whole as u32, whole >> 32);
    // Subtracting borrows from a zero byte. Bytes above it may be marked wrongly, but only the lowest mark is used.
    let differences = text ^ (ONES * u128::from(delimiter));
    let marks = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
    let end = (marks.trailing_zeros() / 8).min(len);
    let part = whole & KEPT[end as usize] | u128::from(end);
    (part, text >> (8 * (end + 1)) << 32 | u128::from(len.saturating_sub(end + 1)))
}

fn split_long(source: &StringViewArray, whole: u128, delimiter: u8) -> (u128, u128) {
    let (len, (index, offset)) = (whole as u32 as usize, place(whole));
    let text = Cell::within(&source.data_buffers()[index as usize], offset as usize..offset as usize + len);
    let end = memchr::memchr(delimiter, text.bytes()).unwrap_or(len);
    let next = len.min(end + 1);
    let next_offset = offset.checked_add(next as u32).expect("a buffer is shorter than 4 GiB");
    (view(text.part(0..end), index, offset), view(text.part(next..len), index, next_offset))
}
