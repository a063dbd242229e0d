//! Builds `StringViewArray`s from text that is known to be UTF-8.
//!
//! Arrow's own builder branches on each length and calls `memcpy`, and its checked constructor validates every value
//! again. Here a view is made from two loads and a mask. The `unsafe` rests on one invariant: every view in a
//! [`TextBuilder`] stands for whole characters of a `str`, inside the buffer that it names.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray};
use samovar_plugin_api::arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::cell::Cell;
use super::nulls_at;
use super::spelling::{Spelling, is_declined, spell_views};
use crate::keys::INLINE;

/// A view's offset and length have 32 bits, which other Arrow libraries take as signed.
pub(super) const MAX_BUFFER: usize = i32::MAX as usize;

/// UTF-8 that columns can point into. A clone shares the bytes.
#[derive(Clone, Debug)]
pub struct SharedText(Buffer);

impl SharedText {
    /// Checks the bytes, once. The error is the offset of the first that is not UTF-8.
    pub fn validate(bytes: impl Into<Buffer>) -> Result<Self, usize> {
        let bytes = bytes.into();
        simdutf8::compat::from_utf8(&bytes).map_err(|cause| cause.valid_up_to())?;
        Ok(Self(bytes))
    }

    #[inline(always)]
    pub fn as_str(&self) -> &str {
        // SAFETY: both constructors take only UTF-8, and a `Buffer` never changes.
        unsafe { std::str::from_utf8_unchecked(&self.0) }
    }

    /// The bytes, such as for using their memory again once no column points into it.
    pub fn into_buffer(self) -> Buffer {
        self.0
    }

    /// The column of the texts at `ranges`, in which an empty one is null.
    #[inline]
    pub fn column(&self, ranges: impl Iterator<Item = Range<usize>>) -> ArrayRef {
        let mut views = TextViews::new(self, 0);
        views.extend(ranges);
        views.into_builder().finish_empty_as_null()
    }
}

impl From<String> for SharedText {
    fn from(text: String) -> Self {
        Self(Buffer::from_vec(text.into_bytes()))
    }
}

/// By length: the bits of a view that hold text.
pub(super) static KEPT: [u128; INLINE + 2] = {
    let mut kept = [(u32::MAX as u128) << 32; INLINE + 2];
    let mut len = 0;
    while len <= INLINE {
        kept[len] = ((1 << (8 * len)) - 1) << 32;
        len += 1;
    }
    kept
};

/// The view of `cell`, which lies at `offset` of the buffer `index` unless it is short.
#[inline(always)]
pub(super) fn view(cell: Cell, index: u32, offset: u32) -> u128 {
    let text = (u128::from_le_bytes(cell.head()) << 32) & KEPT[cell.len().min(INLINE + 1)];
    let place = std::hint::select_unpredictable(cell.len() > INLINE, u64::from(index) | u64::from(offset) << 32, 0);
    text | u128::from(cell.len() as u32) | u128::from(place) << 64
}

/// Builds a text column by copying each value.
#[derive(Default)]
pub struct TextBuilder {
    pub(super) views: Vec<u128>,
    null_rows: Vec<usize>,
    buffers: Vec<Buffer>,
    /// Becomes the next of `buffers`.
    open: String,
}

impl TextBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        Self { views: Vec::with_capacity(rows), ..Self::default() }
    }

    /// Starts from `views` that keep the module's invariant for the buffers of `source`.
    pub(super) fn sharing(source: &StringViewArray, views: Vec<u128>) -> Self {
        Self { views, buffers: source.data_buffers().to_vec(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.views.len()
    }

    pub fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        if text.len() <= INLINE {
            self.views.push(u128::from(text.len() as u32) | short_text(text.as_bytes()) << 32);
        } else {
            self.push_with(|open| open.push_str(text));
        }
    }

    /// Appends the value that `write` puts together.
    #[inline]
    pub fn push_with<R>(&mut self, write: impl FnOnce(&mut Appender) -> R) -> R {
        if self.open.len() > MAX_BUFFER / 2 {
            self.close_buffer();
        }
        let start = self.open.len();
        let mut appender = Appender(&mut self.open);
        let result = write(&mut appender);
        let text = &self.open.as_bytes()[start..];
        let len = u32::try_from(text.len()).expect("a value is shorter than 4 GiB");
        if let Some(prefix) = text.first_chunk().filter(|_| text.len() > INLINE) {
            let place = (self.buffers.len() as u128) << 64 | (start as u128) << 96;
            self.views.push(u128::from(len) | u128::from(u32::from_le_bytes(*prefix)) << 32 | place);
        } else {
            self.views.push(u128::from(len) | short_text(text) << 32);
            self.open.truncate(start);
        }
        result
    }

    /// A column of `values`, most of which `short` spells. `long` spells those that it declines.
    #[inline(always)]
    pub(crate) fn spelling<T: Copy>(
        values: &[T],
        short: impl Fn(T) -> Spelling,
        mut long: impl FnMut(T, &mut Self),
    ) -> Self {
        let (mut views, mut others) = (Vec::with_capacity(values.len()), Self::default());
        if !spell_views(values, short, |some| views.extend_from_slice(some)) {
            for (view, value) in views.iter_mut().zip(values).filter(|(view, _)| is_declined(**view)) {
                long(*value, &mut others);
                *view = others.views.pop().unwrap_or(0);
            }
        }
        Self { views, null_rows: Vec::new(), ..others }
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.null_rows.push(self.views.len());
        self.views.push(0);
    }

    #[inline]
    pub fn push_option(&mut self, text: Option<&str>) {
        match text {
            Some(text) => self.push(text),
            None => self.push_null(),
        }
    }

    pub fn finish(self) -> ArrayRef {
        let nulls = nulls_at(self.views.len(), &self.null_rows);
        self.finish_with(nulls)
    }

    /// As [`finish`](Self::finish), with every empty text as null.
    pub fn finish_empty_as_null(self) -> ArrayRef {
        let views = &self.views[..];
        let any_empty = views.iter().fold(false, |any, view| any | (*view as u32 == 0));
        let valid = any_empty.then(|| BooleanBuffer::collect_bool(views.len(), |row| views[row] as u32 != 0));
        self.finish_with(valid.map(NullBuffer::new))
    }

    /// As [`finish`](Self::finish), with these nulls in place of those that were pushed.
    pub fn finish_with(mut self, nulls: Option<NullBuffer>) -> ArrayRef {
        assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == self.views.len()), "one null bit for each row");
        if !self.open.is_empty() {
            self.close_buffer();
        }
        // SAFETY: the views keep the module's invariant, and the nulls are as many as the views.
        Arc::new(unsafe { StringViewArray::new_unchecked(self.views.into(), self.buffers.into(), nulls) })
    }

    fn close_buffer(&mut self) {
        self.buffers.push(Buffer::from_vec(std::mem::take(&mut self.open).into_bytes()));
    }
}

/// The end of a [`TextBuilder`]'s buffer. It can only grow, so earlier values stay as they are.
pub struct Appender<'a>(&'a mut String);

impl Appender<'_> {
    #[inline]
    pub fn push_str(&mut self, text: &str) {
        self.0.push_str(text);
    }

    #[inline]
    pub fn push(&mut self, character: char) {
        self.0.push(character);
    }
}

impl std::fmt::Write for Appender<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

/// Up to 12 bytes as a number, from loads that overlap.
#[inline(always)]
fn short_text(text: &[u8]) -> u128 {
    let len = text.len();
    if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        u128::from(u64::from_le_bytes(*first)) | u128::from(u64::from_le_bytes(*last)) << (8 * (len - 8))
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        u128::from(u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (len - 4)))
    } else if len > 0 {
        let byte = |at: usize| u32::from(text[at]) << (8 * at);
        u128::from(byte(0) | byte(len / 2) | byte(len - 1))
    } else {
        0
    }
}

/// The cell at `range`, which must not cut a character.
#[inline(always)]
fn whole_characters(text: &str, range: Range<usize>) -> Cell<'_> {
    assert!(text.get(range.clone()).is_some(), "a value starts and ends between characters");
    Cell::within(text.as_bytes(), range)
}

/// Builds a text column that points into a [`SharedText`].
pub(crate) struct TextViews<'a> {
    text: &'a str,
    column: TextBuilder,
}

impl<'a> TextViews<'a> {
    pub fn new(text: &'a SharedText, rows: usize) -> Self {
        let column = TextBuilder { buffers: vec![text.0.clone()], ..TextBuilder::with_capacity(rows) };
        Self { text: text.as_str(), column }
    }

    /// Appends the text at `range`, which must not cut a character.
    #[inline(always)]
    fn push(&mut self, range: Range<usize>) {
        if range.end > MAX_BUFFER {
            return self.push_far(range);
        }
        self.column.views.push(view(whole_characters(self.text, range.clone()), 0, range.start as u32));
    }

    #[cold]
    fn push_far(&mut self, range: Range<usize>) {
        self.column.push(&self.text[range]);
    }

    /// [`push`](Self::push) for each of `ranges`.
    #[inline]
    pub fn extend(&mut self, ranges: impl Iterator<Item = Range<usize>>) {
        let text = self.text;
        if text.len() > MAX_BUFFER {
            return ranges.for_each(|range| self.push(range));
        }
        self.column
            .views
            .extend(ranges.map(|range| view(whole_characters(text, range.clone()), 0, range.start as u32)));
    }

    /// A column of short values lets go of the shared text, so that it does not keep a whole read buffer alive.
    pub fn into_builder(mut self) -> TextBuilder {
        if !self.column.views.iter().fold(false, |any, view| any | (*view as u32 as usize > INLINE)) {
            self.column.buffers.clear();
        }
        self.column
    }
}
