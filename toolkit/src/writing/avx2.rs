//! The vector kernel behind [`encode_rows`](super::encode_rows).
//!
//! A cell of up to 32 bytes is one load and one store, whatever its length, and is searched for special bytes while it
//! is in the register. What the store writes past the cell's end is overwritten by the next. Nothing in the loop
//! branches on a cell's length or on whether it is null, since those do not predict.

use std::arch::x86_64::*;
use std::hint::select_unpredictable;

use samovar_plugin_api::Reject;
use samovar_plugin_api::arrow::array::{Array, StringViewArray};
use samovar_plugin_api::arrow::buffer::ScalarBuffer;

use super::{Encoded, Slot};

const BLOCK: usize = 32;
/// The longest text that a view holds itself, and where in the view it starts.
const INLINE: usize = 12;
const INLINE_AT: usize = 4;

/// Does nothing and returns `false` if the processor lacks the instructions.
pub fn encode_rows(slots: &[Slot], columns: &[StringViewArray], out: &mut Encoded, rejects: &mut Vec<Reject>) -> bool {
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1")) {
        return false;
    }
    let rows = columns.iter().map(Array::len).min().unwrap_or(0);
    let views: Vec<ScalarBuffer<u128>> = columns.iter().map(views_with_empty_nulls).collect();
    let lanes = slots.iter().zip(columns).zip(&views).map(|((slot, column), views)| Lane::new(slot, column, views));
    let lanes: Vec<Lane> = lanes.collect();
    let encode = if slots.iter().any(|slot| !slot.open.is_empty()) { encode::<true> } else { encode::<false> };
    // SAFETY: the features were detected, and no lane has fewer than `rows` views.
    unsafe { encode(&lanes, rows, out, rejects) };
    true
}

fn views_with_empty_nulls(column: &StringViewArray) -> ScalarBuffer<u128> {
    let views = column.views();
    match column.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => views.iter().zip(nulls).map(|(view, valid)| select_unpredictable(valid, *view, 0)).collect(),
        None => views.clone(),
    }
}

/// One of a slot's fixed texts, with its first block ready to store.
struct Fixed<'a> {
    head: [u8; BLOCK],
    text: &'a [u8],
}

impl<'a> Fixed<'a> {
    fn new(text: &'a str) -> Self {
        let text = text.as_bytes();
        Self { head: std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)), text }
    }

    /// Writes the text and returns its end.
    ///
    /// # Safety
    /// `at` has room for the text and for a block.
    #[inline(always)]
    unsafe fn put(&self, at: *mut u8) -> *mut u8 {
        // SAFETY: the caller gives room for both writes.
        unsafe {
            at.cast::<[u8; BLOCK]>().write(self.head);
            if self.text.len() > BLOCK {
                std::hint::cold_path();
                at.copy_from_nonoverlapping(self.text.as_ptr(), self.text.len());
            }
            at.add(self.text.len())
        }
    }
}

/// All that the loop needs of one column.
struct Lane<'a> {
    /// The tables of the slot's special bytes, once for each half of a register.
    low: [[u8; 16]; 2],
    high: [[u8; 16]; 2],
    /// For an empty cell, and for a value.
    open: [Fixed<'a>; 2],
    close: [Fixed<'a>; 2],
    views: &'a [u128],
    /// The views as bytes and then the data buffers, so that short and long cells are found in the same way.
    buffers: Vec<&'a [u8]>,
    slot: &'a Slot,
    column: &'a StringViewArray,
}

impl<'a> Lane<'a> {
    fn new(slot: &'a Slot, column: &'a StringViewArray, views: &'a ScalarBuffer<u128>) -> Self {
        let buffers = [views.inner()].into_iter().chain(column.data_buffers().iter());
        Self {
            low: [slot.special.low; 2],
            high: [slot.special.high; 2],
            open: ["", &slot.open].map(Fixed::new),
            close: [&slot.empty, &slot.close].map(|text| Fixed::new(text)),
            views,
            buffers: buffers.map(|buffer| buffer.as_slice()).collect(),
            slot,
            column,
        }
    }

    /// The most that the fast path advances for one cell.
    fn room(&self) -> usize {
        self.slot.open.len() + BLOCK + self.slot.close.len().max(self.slot.empty.len())
    }

    /// The position of the first special byte, or `BLOCK`.
    #[target_feature(enable = "avx2,bmi1")]
    #[inline]
    fn first_special(&self, block: &[u8; BLOCK]) -> usize {
        // SAFETY: each of the three is 32 bytes long, and the loads need no alignment.
        let [block, low, high] = [block.as_ptr(), self.low.as_ptr().cast(), self.high.as_ptr().cast()]
            .map(|bytes| unsafe { _mm256_loadu_si256(bytes.cast()) });
        let half = _mm256_set1_epi8(15);
        let low = _mm256_shuffle_epi8(low, _mm256_and_si256(block, half));
        let high = _mm256_shuffle_epi8(high, _mm256_and_si256(_mm256_srli_epi16::<4>(block), half));
        let ordinary = _mm256_cmpeq_epi8(_mm256_and_si256(low, high), _mm256_setzero_si256());
        _mm256_movemask_epi8(ordinary).trailing_ones() as usize
    }

    /// Appends a cell that is long, special, or too near the end of its buffer to be loaded as a block.
    #[target_feature(enable = "avx2,bmi1")]
    #[inline(never)]
    #[cold]
    fn write_slowly(&self, row: usize, out: &mut Vec<u8>, rejects: &mut Vec<Reject>) {
        let cell = super::rows::cell(self.column, row);
        let written = match cell.as_bytes().last_chunk() {
            None => self.slot.write(cell, out),
            Some(last) => {
                let mut blocks = cell.as_bytes().as_chunks().0.iter().chain([last]);
                if blocks.all(|block| self.first_special(block) == BLOCK) {
                    return self.slot.write_clean(cell, out);
                }
                self.slot.write_escaped(cell, out)
            }
        };
        if let Err(error) = written {
            rejects.push(Reject { row, error });
        }
    }
}

/// `OPENS` says whether any slot has text before its values.
///
/// # Safety
/// Each lane has at least `rows` views.
#[target_feature(enable = "avx2,bmi1")]
unsafe fn encode<const OPENS: bool>(lanes: &[Lane], rows: usize, out: &mut Encoded, rejects: &mut Vec<Reject>) {
    let Encoded { bytes, ends } = out;
    // With this much room at the start of a row, and again after each slow cell, no store below can overrun.
    let room = lanes.iter().map(Lane::room).sum::<usize>() + BLOCK;
    let first = ends.len();
    ends.resize(first + rows, 0);
    let mut len = bytes.len();
    for (row, end) in ends[first..].iter_mut().enumerate() {
        if bytes.capacity() - len < room {
            // SAFETY: the first `len` bytes are written.
            unsafe { bytes.set_len(len) };
            bytes.reserve(room);
        }
        let mut base = bytes.as_mut_ptr();
        for lane in lanes {
            // SAFETY: `row` is below `rows`.
            let view = unsafe { *lane.views.get_unchecked(row) };
            let size = view as u32 as usize;
            let long = size > INLINE;
            let buffer = select_unpredictable(long, (view >> 64) as u32 as usize + 1, 0);
            let offset = select_unpredictable(long, (view >> 96) as usize, row * size_of::<u128>() + INLINE_AT);
            let block = lane.buffers.get(buffer).and_then(|buffer| buffer.get(offset..offset + BLOCK)?.first_chunk());
            if let Some(block) = block
                && size <= lane.first_special(block)
            {
                let filled = usize::from(size != 0);
                // SAFETY: `size` is at most a block, so this advances by no more than the lane's share of `room`, and
                // writes at most a block further.
                unsafe {
                    let mut at = base.add(len);
                    if OPENS {
                        at = lane.open[filled].put(at);
                    }
                    at.cast::<[u8; BLOCK]>().write(*block);
                    len = lane.close[filled].put(at.add(size)).offset_from_unsigned(base);
                }
            } else {
                // SAFETY: the first `len` bytes are written.
                unsafe { bytes.set_len(len) };
                lane.write_slowly(row, bytes, rejects);
                bytes.reserve(room);
                (base, len) = (bytes.as_mut_ptr(), bytes.len());
            }
        }
        *end = len;
    }
    // SAFETY: the first `len` bytes are written.
    unsafe { bytes.set_len(len) };
}
