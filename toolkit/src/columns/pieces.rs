//! Text columns whose values are parts of another's. They keep the invariant of [`super::text`] by cutting only
//! between characters.

use std::ops::Range;

use samovar_plugin_api::arrow::array::{Array, ArrayRef, StringViewArray};

use super::cell::Cell;
use super::text::{KEPT, MAX_BUFFER, TextBuilder, view};
use crate::keys::INLINE;
use crate::vectors::vectorised;

const ONES: u64 = u64::from_le_bytes([1; 8]);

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
        let ((index, offset), len) = (place(whole), whole as u32 as usize);
        let start = offset as usize + range.start;
        if len <= INLINE || start > MAX_BUFFER {
            return self.column.push(&self.source.value(row)[range]);
        }
        let value = &self.source.data_buffers()[index as usize][offset as usize..];
        // The byte after a value is not its own, and the last of a buffer has none.
        let is_inside = |at: usize| (at < len) & (value.get(at).copied().unwrap_or(0) & 0xC0 == 0x80);
        let is_whole =
            (range.start <= range.end) & (range.end <= len) & !is_inside(range.start) & !is_inside(range.end);
        assert!(is_whole, "a value starts and ends between characters");
        self.column.views.push(view(Cell::within(value, range), index, start as u32));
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
    if source.views().iter().fold(0, |lens, view| lens | *view as u32) < 8 {
        return split_words(source, delimiter, count);
    }
    // Where the next part of each value starts. A null has none left.
    let mut starts: Vec<u32> = match source.nulls() {
        Some(nulls) => nulls.iter().map(|valid| if valid { 0 } else { u32::MAX }).collect(),
        None => vec![0; source.len()],
    };
    let mut next_column = || {
        let mut parts = source.views().to_vec();
        cut(source, &mut parts, &mut starts, delimiter);
        TextBuilder::sharing(source, parts).finish_empty_as_null()
    };
    (0..count).map(|_| next_column()).collect()
}

/// As [`split_at_ascii`], for values of under eight bytes. What is left of each is a word, so nothing branches.
fn split_words(source: &StringViewArray, delimiter: u8, count: usize) -> Vec<ArrayRef> {
    let delimiters = ONES * u64::from(delimiter);
    // Delimiters take the place of all that follows a value, which makes its missing parts empty.
    let ended = |view: &u128| {
        let after = u64::MAX << (8 * (*view as u32 % 8));
        (view >> 32) as u64 & !after | delimiters & after
    };
    let mut rests: Vec<u64> = source.views().iter().map(ended).collect();
    for (rest, _) in rests.iter_mut().zip(source.nulls().into_iter().flatten()).filter(|(_, valid)| !valid) {
        *rest = delimiters;
    }
    let mut words = vec![0; rests.len()];
    let mut next_column = || {
        vectorised(
            #[inline(always)]
            || {
                for (word, rest) in words.iter_mut().zip(&mut rests) {
                    let bits = 8 * u64::from(find(*rest, delimiters) % 8);
                    *word = (*rest & !(u64::MAX << bits)) << 8 | bits >> 3;
                    *rest = *rest >> bits >> 8 | delimiters << (56 - bits);
                }
            },
        );
        let views = words.iter().map(|word| u128::from(word >> 8) << 32 | u128::from(*word as u8));
        TextBuilder::sharing(source, views.collect()).finish_empty_as_null()
    };
    (0..count).map(|_| next_column()).collect()
}

/// Cuts each of the source's `views` down to the part at its start, and moves that start past the delimiter.
#[inline(never)]
fn cut(source: &StringViewArray, views: &mut [u128], starts: &mut [u32], delimiter: u8) {
    let delimiters = ONES * u64::from(delimiter);
    for (view, start) in views.iter_mut().zip(starts) {
        let len = *view as u32;
        let from = (*start).min(len);
        if len as usize > INLINE {
            *view = long_part(source, *view, from as usize, delimiter);
            *start = (from + *view as u32).saturating_add(1);
            continue;
        }
        let (low, high) = if len < 8 {
            (((*view >> 32) as u64) >> (8 * from), 0)
        } else {
            let rest = *view >> 32 >> (8 * from);
            (rest as u64, (rest >> 64) as u64)
        };
        let mut end = find(low, delimiters).min(len - from);
        if end == 8 {
            end = (8 + find(high, delimiters)).min(len - from);
        }
        *view = (u128::from(low) << 32 | u128::from(high) << 96) & KEPT[end as usize] | u128::from(end);
        *start = from + end + 1;
    }
}

/// The first byte in which the words agree, or 8.
#[inline(always)]
fn find(word: u64, wanted: u64) -> u32 {
    // Subtracting borrows from a zero byte. Bytes above it may be marked wrongly, but only the lowest mark is used.
    let differences = word ^ wanted;
    (differences.wrapping_sub(ONES) & !differences & (ONES << 7)).trailing_zeros() / 8
}

#[inline(never)]
fn long_part(source: &StringViewArray, whole: u128, from: usize, delimiter: u8) -> u128 {
    let (len, (index, offset)) = (whole as u32 as usize, place(whole));
    let rest = Cell::within(&source.data_buffers()[index as usize], offset as usize + from..offset as usize + len);
    let end = memchr::memchr(delimiter, rest.bytes()).unwrap_or(rest.len());
    view(rest.part(0..end), index, offset.checked_add(from as u32).expect("a buffer is shorter than 4 GiB"))
}
