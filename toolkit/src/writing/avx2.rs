//! The vector kernel behind [`encode_rows`](super::encode_rows).
//!
//! A cell of up to 32 bytes is one load and one store, whatever its length; what the store writes past the cell's end
//! is overwritten by the next. Most columns hold only short cells with no special byte, which one look at their views
//! finds out. In the others each cell is searched while it is in the register. Nothing in the loop branches on whether
//! a cell is null or lies in its view, since those do not predict.

use std::arch::x86_64::*;
use std::hint::{cold_path, select_unpredictable};

use samovar_plugin_api::Reject;
use samovar_plugin_api::arrow::array::{Array, StringViewArray};
use samovar_plugin_api::arrow::buffer::ScalarBuffer;

use super::{Encoded, Slot};
use crate::keys::INLINE;

const BLOCK: usize = 32;
/// Where in a view its own text starts.
const INLINE_AT: usize = 4;

/// Does nothing and returns `false` if the processor lacks the instructions.
pub fn encode_rows(slots: &[Slot], columns: &[StringViewArray], out: &mut Encoded, rejects: &mut Vec<Reject>) -> bool {
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1")) {
        return false;
    }
    let rows = columns.iter().map(Array::len).min().unwrap_or(0);
    let views: Vec<ScalarBuffer<u128>> = columns.iter().map(views_with_empty_nulls).collect();
    let is_bare = |slot: &Slot| slot.open.is_empty() && slot.empty == slot.close && slot.close.len() <= BLOCK;
    let encode = if slots.iter().all(is_bare) { encode::<false> } else { encode::<true> };
    // SAFETY: the features were detected, no lane has fewer than `rows` views, and `FRAMED` is as `encode` asks.
    unsafe {
        let lanes = slots.iter().zip(columns).zip(&views).map(|((slot, column), views)| Lane::new(slot, column, views));
        encode(&lanes.collect::<Vec<_>>(), rows, out, rejects);
    }
    true
}

fn views_with_empty_nulls(column: &StringViewArray) -> ScalarBuffer<u128> {
    let Some(nulls) = column.nulls().filter(|nulls| nulls.null_count() > 0) else { return column.views().clone() };
    let mut views = column.views().to_vec();
    for row in (!nulls.inner()).set_indices() {
        views[row] = 0;
    }
    views.into()
}

#[target_feature(enable = "avx2")]
#[inline]
fn load(block: &[u8; BLOCK]) -> __m256i {
    // SAFETY: the block is as long as the register, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(block.as_ptr().cast()) }
}

/// The same sixteen bytes in both halves of a register.
#[target_feature(enable = "avx2")]
#[inline]
fn twice(half: [u8; 16]) -> __m256i {
    let half = u128::from_le_bytes(half);
    _mm256_broadcastsi128_si256(_mm_set_epi64x((half >> 64) as i64, half as i64))
}

/// One of a slot's fixed texts, with its first block ready to store.
struct Fixed<'a> {
    head: [u8; BLOCK],
    text: &'a [u8],
}

impl<'a> Fixed<'a> {
    fn new(text: &'a str) -> Self {
        let (text, mut head) = (text.as_bytes(), [0; BLOCK]);
        let len = text.len().min(BLOCK);
        head[..len].copy_from_slice(&text[..len]);
        Self { head, text }
    }

    /// Writes the text and returns its end. Unless `LONG`, it must fit a block.
    ///
    /// # Safety
    /// `at` has room for the text and for a block.
    #[inline(always)]
    unsafe fn put<const LONG: bool>(&self, at: *mut u8) -> *mut u8 {
        // SAFETY: the caller gives room for both writes.
        unsafe {
            at.cast::<[u8; BLOCK]>().write(self.head);
            if LONG && self.text.len() > BLOCK {
                cold_path();
                at.copy_from_nonoverlapping(self.text.as_ptr(), self.text.len());
            }
            at.add(self.text.len())
        }
    }
}

/// All that the loop needs of one column.
struct Lane<'a> {
    /// The tables of the slot's special bytes.
    low: __m256i,
    high: __m256i,
    /// For an empty cell, and for a value.
    frames: [(Fixed<'a>, Fixed<'a>); 2],
    views: &'a [u128],
    /// Each cell lies in its view, and has no special byte.
    simple: bool,
    /// The views as bytes and then the data buffers, so that short and long cells are found in the same way. With each
    /// is the count of offsets at which a whole block starts.
    buffers: Vec<(*const u8, usize)>,
    slot: &'a Slot,
    column: &'a StringViewArray,
}

impl<'a> Lane<'a> {
    #[target_feature(enable = "avx2")]
    fn new(slot: &'a Slot, column: &'a StringViewArray, views: &'a ScalarBuffer<u128>) -> Self {
        let buffers = [views.inner()].into_iter().chain(column.data_buffers().iter());
        let mut lane = Self {
            low: twice(slot.special.low),
            high: twice(slot.special.high),
            frames: [(Fixed::new(""), Fixed::new(&slot.empty)), (Fixed::new(&slot.open), Fixed::new(&slot.close))],
            views,
            simple: false,
            buffers: buffers.map(|buffer| (buffer.as_ptr(), buffer.len().saturating_sub(BLOCK - 1))).collect(),
            slot,
            column,
        };
        let (pairs, rest) = views.inner().as_chunks();
        let last = [rest, &[0; BLOCK][rest.len()..]].concat();
        lane.simple = pairs.chunks(64).chain([last.as_chunks().0]).all(|pairs| lane.are_simple(pairs));
        lane
    }

    /// Takes views two at a time.
    #[target_feature(enable = "avx2")]
    fn are_simple(&self, pairs: &[[u8; BLOCK]]) -> bool {
        let places = twice([127, 127, 127, 127, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
        let (mut longest, mut special) = (_mm256_setzero_si256(), _mm256_setzero_si256());
        for pair in pairs {
            let views = load(pair);
            let is_text = _mm256_cmpgt_epi8(_mm256_shuffle_epi8(views, _mm256_setzero_si256()), places);
            special = _mm256_or_si256(special, _mm256_and_si256(self.special_in(views), is_text));
            longest = _mm256_max_epu32(longest, views);
        }
        let longest = (_mm256_extract_epi32::<0>(longest) as u32).max(_mm256_extract_epi32::<4>(longest) as u32);
        longest as usize <= INLINE && _mm256_testz_si256(special, special) == 1
    }

    /// Zero for each byte that is not special.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn special_in(&self, block: __m256i) -> __m256i {
        let half = _mm256_set1_epi8(15);
        let low = _mm256_shuffle_epi8(self.low, _mm256_and_si256(block, half));
        _mm256_and_si256(low, _mm256_shuffle_epi8(self.high, _mm256_and_si256(_mm256_srli_epi16::<4>(block), half)))
    }

    /// The position of the first special byte, or `BLOCK`.
    #[target_feature(enable = "avx2,bmi1")]
    #[inline]
    fn first_special(&self, block: __m256i) -> usize {
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(self.special_in(block), _mm256_setzero_si256())).trailing_ones() as usize
    }

    /// The most that the fast paths advance for one cell.
    fn room(&self) -> usize {
        self.slot.open.len() + BLOCK + self.slot.close.len().max(self.slot.empty.len())
    }

    /// Writes a cell that is the first `size` bytes of `text`, and returns its end.
    ///
    /// # Safety
    /// `size` is at most the size of `text`, and that at most a block. `at` has the lane's room and a block more.
    #[inline(always)]
    unsafe fn put<const FRAMED: bool, T>(&self, mut at: *mut u8, text: T, size: usize) -> *mut u8 {
        let (open, close) = &self.frames[usize::from(FRAMED && size != 0)];
        // SAFETY: this advances by no more than the lane's room, and writes at most a block further.
        unsafe {
            if FRAMED {
                at = open.put::<true>(at);
            }
            at.cast::<T>().write_unaligned(text);
            close.put::<FRAMED>(at.add(size))
        }
    }

    /// Appends a cell that is long, special, or too near the end of its buffer to be loaded as a block.
    #[target_feature(enable = "avx2,bmi1")]
    #[inline(never)]
    fn write_slowly(&self, row: usize, out: &mut Vec<u8>, rejects: &mut Vec<Reject>) {
        let cell = super::rows::cell(self.column, row);
        let written = match cell.as_bytes().last_chunk() {
            None => self.slot.write(cell, out),
            Some(last) => {
                let mut special = self.special_in(load(last));
                for block in cell.as_bytes().as_chunks().0 {
                    special = _mm256_or_si256(special, self.special_in(load(block)));
                }
                if _mm256_testz_si256(special, special) == 1 {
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

/// # Safety
/// Each lane has at least `rows` views. Unless `FRAMED`, each slot puts only one text after all its cells, empty or
/// not, and that fits a block.
#[target_feature(enable = "avx2,bmi1")]
unsafe fn encode<const FRAMED: bool>(lanes: &[Lane], rows: usize, out: &mut Encoded, rejects: &mut Vec<Reject>) {
    let Encoded { bytes, ends } = out;
    let room = lanes.iter().map(Lane::room).sum::<usize>() + BLOCK;
    let first = ends.len();
    ends.resize(first + rows, 0);
    // SAFETY: `bytes` is written from `base` to `at`. There is `room` past `at` at the start of each row and after each
    // slow cell, which covers all the fast cells that can follow. `row` is below the count of views, and a block is
    // loaded only from an offset at which its buffer has one.
    unsafe {
        let (mut base, mut at, mut limit) = make_room(bytes, room);
        for (row, end) in ends[first..].iter_mut().enumerate() {
            if at > limit {
                cold_path();
                bytes.set_len(at.offset_from_unsigned(base));
                (base, at, limit) = make_room(bytes, room);
            }
            for lane in lanes {
                let view = lane.views.as_ptr().add(row).cast::<u32>();
                let size = *view as usize;
                if lane.simple {
                    at = lane.put::<FRAMED, _>(at, _mm_bsrli_si128::<4>(_mm_loadu_si128(view.cast())), size);
                    continue;
                }
                let long = size > INLINE;
                let buffer = select_unpredictable(long, *view.add(2) as usize + 1, 0);
                let offset = select_unpredictable(long, *view.add(3) as usize, row * size_of::<u128>() + INLINE_AT);
                if let Some(&(start, blocks)) = lane.buffers.get(buffer)
                    && offset < blocks
                    && let block = _mm256_loadu_si256(start.add(offset).cast())
                    && size <= lane.first_special(block)
                {
                    at = lane.put::<FRAMED, _>(at, block, size);
                } else {
                    cold_path();
                    bytes.set_len(at.offset_from_unsigned(base));
                    lane.write_slowly(row, bytes, rejects);
                    (base, at, limit) = make_room(bytes, room);
                }
            }
            *end = at.offset_from_unsigned(base);
        }
        bytes.set_len(at.offset_from_unsigned(base));
    }
}

/// The start of `bytes`, their end, and the last place that still has `room` after it.
#[inline(always)]
fn make_room(bytes: &mut Vec<u8>, room: usize) -> (*mut u8, *mut u8, *mut u8) {
    bytes.reserve(room);
    let base = bytes.as_mut_ptr();
    (base, base.wrapping_add(bytes.len()), base.wrapping_add(bytes.capacity() - room))
}
