//! The loop around a kernel, which makes `N` views at a time. All of it is inlined where the kernel's features are on.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray};
use samovar_plugin_api::arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use samovar_toolkit::columns::SharedText;

use super::super::table::NO_QUOTE;
use super::{Cells, Cleaning, SLACK};

/// The longest text that a view holds in itself.
pub const INLINE: i32 = 12;

/// # Safety
///
/// Unless `has_long` reports a fault, each view is empty or stands for whole characters of the text.
pub unsafe trait Kernel<const N: usize> {
    /// Each of `pairs` is two entries of [`Cells::bounds`].
    fn group(&mut self, pairs: [u64; N], gap: u32, quote: u32) -> Group<N>;

    /// Whether a view points into the text. It is `None` if a value was out of bounds or cut a character.
    fn has_long(&self) -> Option<bool>;
}

pub struct Group<const N: usize> {
    pub views: [u128; N],
    /// A bit for each value that is not empty.
    pub filled: u8,
    /// One of the values may need tidying.
    pub is_suspect: bool,
}

/// A text that ends in [`SLACK`].
pub struct Padded<'a> {
    bytes: &'a [u8],
    /// The highest offset at which a value may start or end. It is at least 2, and fits an `i32`.
    pub limit: u32,
}

impl Padded<'_> {
    /// A place from which as many bytes as `SLACK` has can be read.
    #[inline(always)]
    pub fn at(&self, offset: u32) -> *const u8 {
        self.bytes.as_ptr().wrapping_add(offset.min(self.limit) as usize)
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub text: &'a SharedText,
    pub cells: &'a Cells<'a>,
    pub cleaning: &'a Cleaning,
}

impl<'a> Request<'a> {
    pub fn padded(self) -> Option<Padded<'a>> {
        let bytes = self.text.as_str().as_bytes();
        let limit = i32::try_from(bytes.len().checked_sub(SLACK.len())?).ok().filter(|limit| *limit >= 2)?;
        Some(Padded { bytes, limit: limit as u32 })
    }

    /// [`Cleaning::suspects`], in which the last entry stands for all bytes from 127 on.
    pub fn suspects(self) -> [u8; 128] {
        let mut table: [u8; 128] = std::array::from_fn(|byte| self.cleaning.suspects()[byte]);
        table[127] = self.cleaning.suspects()[127..].iter().fold(0, |any, suspect| any | suspect);
        table
    }

    #[inline(always)]
    pub fn build<const N: usize>(self, kernel: impl Kernel<N>) -> Option<ArrayRef> {
        if self.cleaning.is_idle() { self.fill::<N, false>(kernel) } else { self.fill::<N, true>(kernel) }
    }

    #[inline(always)]
    fn fill<const N: usize, const TIDY: bool>(self, mut kernel: impl Kernel<N>) -> Option<ArrayRef> {
        let (bytes, &Cells { stride, gap, quote, len, .. }) = (self.text.as_str().as_bytes(), self.cells);
        let last_row = len.checked_sub(1)?;
        let bounds = self.cells.bounds.get(..last_row.checked_mul(stride)?.checked_add(2)?)?;
        let mut views: Vec<u128> = Vec::with_capacity(len + N);
        let mut valid = vec![0u8; len / 8 + 1];
        // The last rows may be fewer, and are taken from a copy.
        let (whole, find) = (len / N * N, self.cells.finder(bytes));
        let last_rows: [u64; N] = std::array::from_fn(|lane| pair(find(last_row.min(whole + lane))));
        for first in (0..len).step_by(N) {
            let (from, stride, gap, quote) = match first < whole {
                true => (bounds[first * stride..].as_ptr(), stride, gap, quote),
                false => (last_rows.as_ptr().cast(), 2, 0, NO_QUOTE),
            };
            let mut pairs = [0; N];
            for (lane, pair) in pairs.iter_mut().enumerate() {
                // SAFETY: `bounds` holds two entries for each row, and `last_rows` for each of `N`.
                *pair = unsafe { from.add(lane * stride).cast::<u64>().read_unaligned() };
            }
            let mut group = kernel.group(pairs, gap, quote);
            if TIDY && group.is_suspect {
                group = kernel.group(self.tidied(first), 0, NO_QUOTE);
            }
            valid[first / 8] |= group.filled << (first % 8);
            // SAFETY: the capacity is `N` more than `len`.
            unsafe { views.as_mut_ptr().add(first).cast::<[u128; N]>().write(group.views) };
        }
        // A column of short values does not keep the whole read buffer alive.
        let buffers: Vec<Buffer> = kernel.has_long()?.then(|| self.text.clone().into_buffer()).into_iter().collect();
        let nulls =
            Some(NullBuffer::new(BooleanBuffer::new(valid.into(), 0, len))).filter(|nulls| nulls.null_count() > 0);
        // SAFETY: a view was written for each row, and with no faults each stands for whole characters of the text.
        unsafe {
            views.set_len(len);
            Some(Arc::new(StringViewArray::new_unchecked(views.into(), buffers.into(), nulls)))
        }
    }

    /// The rows from `first`. Past the end, the last row stands in.
    #[inline(never)]
    fn tidied<const N: usize>(self, first: usize) -> [u64; N] {
        let (bytes, last_row) = (self.text.as_str().as_bytes(), self.cells.len - 1);
        let find = self.cells.finder(bytes);
        std::array::from_fn(|lane| pair(self.cleaning.tidy(bytes, find((first + lane).min(last_row)))))
    }
}

fn pair(value: Range<usize>) -> u64 {
    value.start as u64 | (value.end as u64) << 32
}
