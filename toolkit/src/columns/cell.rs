//! A value's text together with what follows it in memory, so that a whole word can be loaded whatever its length.

use std::ops::Range;

use samovar_plugin_api::arrow::array::{Array, StringViewArray};

use crate::keys::INLINE;

/// The text of one value, in UTF-8. An empty one is null.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell<'a> {
    /// Starts with the text, and may go on.
    window: &'a [u8],
    len: usize,
}

impl<'a> Cell<'a> {
    /// The text at `range` of a larger buffer. It is parsed faster than a slice of its own.
    #[inline(always)]
    pub fn within(buffer: &'a [u8], range: Range<usize>) -> Self {
        Self { window: &buffer[range.start..], len: range.end - range.start }
    }

    /// The part at `range` of this text.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        Self::within(self.window, range)
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.window[..self.len]
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The first `N` bytes. Those past the end of the text hold anything.
    #[inline(always)]
    pub fn head<const N: usize>(self) -> [u8; N] {
        match self.window.first_chunk() {
            Some(head) => *head,
            None => padded(self.window),
        }
    }
}

#[inline(never)]
fn padded<const N: usize>(short: &[u8]) -> [u8; N] {
    let mut head = [0; N];
    head[..short.len()].copy_from_slice(short);
    head
}

impl<'a> From<&'a [u8]> for Cell<'a> {
    #[inline(always)]
    fn from(text: &'a [u8]) -> Self {
        Self { window: text, len: text.len() }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

impl<'a> From<Option<&'a str>> for Cell<'a> {
    #[inline(always)]
    fn from(text: Option<&'a str>) -> Self {
        text.unwrap_or_default().into()
    }
}

/// The cell of each row of a text column. A null is empty.
#[inline]
pub fn cells(column: &StringViewArray) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
    let (views, buffers) = (&column.views()[..], &column.data_buffers()[..]);
    let view_bytes = column.views().inner().as_slice();
    let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0);
    views.iter().enumerate().map(move |(row, &view)| {
        let len = view as u32 as usize;
        if nulls.is_some_and(|nulls| nulls.is_null(row)) {
            Cell { window: view_bytes, len: 0 }
        } else if len <= INLINE {
            Cell { window: &view_bytes[row * size_of::<u128>() + size_of::<u32>()..], len }
        } else {
            Cell { window: &buffers[(view >> 64) as u32 as usize][(view >> 96) as usize..], len }
        }
    })
}
