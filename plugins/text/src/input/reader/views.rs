//! Makes a text column from its cells: the hottest loop after the scanner's.
//!
//! With AVX-512 it makes four views at a time, each in a 128-bit lane. That kernel checks what the column's safety
//! rests on, and declines the column if a value is out of bounds or cuts a character.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_toolkit::columns::SharedText;

use super::cells::Cleaning;
use super::table::Cells;

/// The bytes that should follow the last value of a text, so that any value can be loaded as a whole lane.
pub const SLACK: [u8; 20] = [b' '; 20];

/// The [tidied](Cleaning::tidy) values as views into `text`. An empty one is null.
pub fn column(text: &SharedText, cells: &Cells, cleaning: &Cleaning) -> ArrayRef {
    #[cfg(target_arch = "x86_64")]
    if let Some(column) = avx512::column(text, cells, cleaning) {
        return column;
    }
    one_at_a_time(text, cells, cleaning)
}

#[inline(never)]
fn one_at_a_time(text: &SharedText, cells: &Cells, cleaning: &Cleaning) -> ArrayRef {
    let bytes = text.as_str().as_bytes();
    match cleaning.is_idle() {
        true => text.column(cells.ranges(bytes)),
        false => text.column(cells.ranges(bytes).map(|value| cleaning.tidy(bytes, value))),
    }
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;
    use std::sync::Arc;

    use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray};
    use samovar_plugin_api::arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
    use samovar_toolkit::columns::SharedText;

    use super::super::cells::{FIRST, LAST};
    use super::super::table::NO_QUOTE;
    use super::{Cells, Cleaning, SLACK};

    /// The longest text that a view holds in itself.
    const INLINE: i32 = 12;

    pub fn column(text: &SharedText, cells: &Cells, cleaning: &Cleaning) -> Option<ArrayRef> {
        let has_vectors = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi");
        if !has_vectors || !is_x86_feature_detected!("bmi2") {
            return None;
        }
        // SAFETY: the processor has the features.
        unsafe {
            if cleaning.is_idle() {
                build::<false>(text, cells, cleaning)
            } else {
                build::<true>(text, cells, cleaning)
            }
        }
    }

    #[target_feature(enable = "avx512bw,avx512vbmi,bmi2")]
    fn build<const TIDY: bool>(text: &SharedText, cells: &Cells, cleaning: &Cleaning) -> Option<ArrayRef> {
        let (bytes, &Cells { stride, gap, quote, len, .. }) = (text.as_str().as_bytes(), cells);
        let last_row = len.checked_sub(1)?;
        let bounds = cells.bounds.get(..last_row.checked_mul(stride)?.checked_add(2)?)?;
        let mut lanes = Lanes::new(bytes, cleaning)?;
        let mut views: Vec<u128> = Vec::with_capacity(len + 4);
        let mut valid = vec![0u8; len / 8 + 1];
        // The last four rows may be fewer, and are taken from a copy.
        let (whole, find) = (len / 4 * 4, cells.finder(bytes));
        let last_rows: [u64; 4] = std::array::from_fn(|lane| pair(find(last_row.min(whole + lane))));
        for first in (0..len).step_by(4) {
            let (from, stride, gap, quote) = match first < whole {
                true => (bounds[first * stride..].as_ptr(), stride, gap, quote),
                false => (last_rows.as_ptr().cast(), 2, 0, NO_QUOTE),
            };
            // SAFETY: `bounds` holds two entries for each row, and `last_rows` for each of four.
            let at = |lane: usize| unsafe { from.add(lane * stride).cast::<u64>().read_unaligned() };
            let mut four = lanes.four([at(0), at(1), at(2), at(3)], gap, quote);
            if TIDY && four.is_suspect {
                four = lanes.four(tidied(bytes, cells, cleaning, first), 0, NO_QUOTE);
            }
            valid[first / 8] |= (_pext_u32(four.filled.into(), 0x1111) << (first % 8)) as u8;
            // SAFETY: the capacity is four more than `len`.
            unsafe { _mm512_storeu_si512(views.as_mut_ptr().add(first).cast(), four.views) };
        }
        if _mm512_test_epi32_mask(lanes.faults, lanes.faults) != 0 {
            return None;
        }
        // A column of short values does not keep the whole read buffer alive.
        let has_long = _mm512_cmpgt_epu32_mask(lanes.longest, _mm512_set1_epi32(INLINE)) != 0;
        let buffers: Vec<Buffer> = has_long.then(|| text.clone().into_buffer()).into_iter().collect();
        let nulls =
            Some(NullBuffer::new(BooleanBuffer::new(valid.into(), 0, len))).filter(|nulls| nulls.null_count() > 0);
        // SAFETY: a view was written for each row, and with no faults each stands for whole characters of `text`.
        unsafe {
            views.set_len(len);
            Some(Arc::new(StringViewArray::new_unchecked(views.into(), buffers.into(), nulls)))
        }
    }

    fn pair(value: std::ops::Range<usize>) -> u64 {
        value.start as u64 | (value.end as u64) << 32
    }

    /// The four rows from `first`. Past the end, the last row stands in.
    #[inline(never)]
    fn tidied(bytes: &[u8], cells: &Cells, cleaning: &Cleaning, first: usize) -> [u64; 4] {
        std::array::from_fn(|lane| pair(cleaning.tidy(bytes, cells.finder(bytes)((first + lane).min(cells.len - 1)))))
    }

    struct Lanes<'a> {
        bytes: &'a [u8],
        /// The highest offset at which a value may start or end.
        limit: u32,
        /// [`Cleaning::suspects`], in which the last entry stands for all bytes from 127 on.
        suspects: [__m512i; 2],
        /// Not zero once a value was out of bounds or cut a character.
        faults: __m512i,
        longest: __m512i,
    }

    struct Four {
        views: __m512i,
        /// Four equal bits for each value, set if it is not empty.
        filled: __mmask16,
        /// One of the values may need tidying.
        is_suspect: bool,
    }

    impl<'a> Lanes<'a> {
        #[target_feature(enable = "avx512bw,avx512vbmi,bmi2")]
        fn new(bytes: &'a [u8], cleaning: &Cleaning) -> Option<Self> {
            let limit = i32::try_from(bytes.len().checked_sub(SLACK.len())?).ok().filter(|limit| *limit >= 2)? as u32;
            let mut table: [u8; 128] = *cleaning.suspects().first_chunk()?;
            table[127] = cleaning.suspects()[127..].iter().fold(0, |any, suspect| any | suspect);
            // SAFETY: the two loads cover just the table.
            let suspects =
                unsafe { [_mm512_loadu_si512(table.as_ptr().cast()), _mm512_loadu_si512(table[64..].as_ptr().cast())] };
            Some(Self { bytes, limit, suspects, faults: _mm512_setzero_si512(), longest: _mm512_setzero_si512() })
        }

        /// Each of `pairs` is two entries of [`Cells::bounds`].
        #[inline]
        #[target_feature(enable = "avx512bw,avx512vbmi,bmi2")]
        fn four(&mut self, pairs: [u64; 4], gap: u32, quote: u32) -> Four {
            let splat = |value: u32| _mm512_set1_epi32(value as i32);
            let at = |offset: u32| self.bytes.as_ptr().wrapping_add(offset.min(self.limit) as usize);
            // SAFETY: `SLACK` bytes follow `limit`.
            let head = |lane: usize| unsafe { _mm_loadu_si128(at((pairs[lane] as u32).wrapping_add(gap)).cast()) };
            // SAFETY: as above.
            let tail = |lane: usize| unsafe {
                at(((pairs[lane] >> 32) as u32).wrapping_sub(2)).cast::<i32>().read_unaligned()
            };
            let mut heads = _mm512_inserti32x4::<1>(_mm512_castsi128_si512(head(0)), head(1));
            heads = _mm512_inserti32x4::<3>(_mm512_inserti32x4::<2>(heads, head(2)), head(3));
            let (mut bounds, mut tails) = (_mm512_set1_epi64(pairs[0] as i64), _mm512_set1_epi32(tail(0)));
            for (lane, &pair) in pairs.iter().enumerate().skip(1) {
                bounds = _mm512_mask_set1_epi64(bounds, 0b11 << (2 * lane), pair as i64);
                tails = _mm512_mask_set1_epi32(tails, 0b1111 << (4 * lane), tail(lane));
            }

            let first_byte = |heads| _mm512_and_si512(_mm512_shuffle_epi32::<0>(heads), splat(0xFF));
            let enclosed = _mm512_cmpeq_epi32_mask(first_byte(heads), splat(quote));
            let (start, end) =
                (_mm512_add_epi32(_mm512_shuffle_epi32::<0>(bounds), splat(gap)), _mm512_shuffle_epi32::<0x55>(bounds));
            let is_outside = _mm512_cmpgt_epu32_mask(_mm512_sub_epi32(end, splat(2)), splat(self.limit - 2));
            let is_outside = is_outside | _mm512_cmpgt_epu32_mask(start, end);
            let start = _mm512_mask_add_epi32(start, enclosed, start, splat(1));
            let end = _mm512_mask_sub_epi32(end, enclosed, end, splat(1));
            let heads = _mm512_mask_blend_epi32(enclosed, heads, _mm512_bsrli_epi128::<1>(heads));
            let len = _mm512_sub_epi32(end, start);
            let filled = _mm512_test_epi32_mask(len, len);

            // From the lowest: a value's first byte, its last, and the one after it.
            let tails = _mm512_mask_slli_epi32::<8>(tails, enclosed, tails);
            let edges = _mm512_or_si512(first_byte(heads), _mm512_and_si512(tails, splat(0x00FF_FF00)));
            let continues =
                _mm512_andnot_si512(_mm512_slli_epi32::<1>(edges), _mm512_and_si512(edges, splat(0x0080_0080)));
            let faults = _mm512_mask_mov_epi32(continues, is_outside | _mm512_cmpgt_epu32_mask(start, end), splat(1));
            self.faults = _mm512_mask_or_epi32(self.faults, filled, self.faults, faults);
            self.longest = _mm512_max_epu32(self.longest, len);
            let suspects = _mm512_permutex2var_epi8(
                self.suspects[0],
                _mm512_min_epu8(edges, _mm512_set1_epi8(127)),
                self.suspects[1],
            );
            let is_suspect =
                _mm512_mask_test_epi32_mask(filled, suspects, splat(u32::from(FIRST) | u32::from(LAST) << 8)) != 0;

            // A view is the length, and then the text; or four bytes of it, a buffer's index (here 0) and the offset.
            let is_long = _mm512_cmpgt_epu32_mask(len, _mm512_set1_epi32(INLINE));
            let kept = _mm512_shuffle_epi8(_mm512_mask_blend_epi32(is_long, len, splat(4)), _mm512_setzero_si512());
            let positions = _mm512_broadcast_i32x4(_mm_setr_epi8(-1, -1, -1, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
            let text = _mm512_maskz_mov_epi8(_mm512_cmplt_epu8_mask(positions, kept), _mm512_bslli_epi128::<4>(heads));
            let views = _mm512_mask_blend_epi32(is_long & 0x8888, _mm512_mask_blend_epi32(0x1111, text, len), start);
            Four { views, filled, is_suspect }
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use samovar_plugin_api::Trim;

    use super::super::table::{Table, Text};
    use super::*;
    use crate::scan::{
        self,
        tests::{dialect, seeded},
    };

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn the_kernel_agrees_with_the_plain_loop(
            rows in prop::collection::vec([r#"[é -]{0,2}|"?[aé ]{0,15}"#; 2], 1..30),
            null_if in select(&[None, Some(""), Some("-"), Some("É")][..]),
            trim in select(&[Trim::None, Trim::Left, Trim::Both][..]),
        ) {
            let closed = |cell: &str| if cell.starts_with('"') { format!("{cell}\"") } else { cell.to_owned() };
            let lines: String = rows.iter().map(|[left, right]| format!("{},{}\r\n", closed(left), closed(right))).collect();
            let (dialect, text) = (dialect(",", "\"", ""), format!("  {lines}"));
            let table = Table::new(scan::scan(&dialect, text.as_bytes(), 2, true), &dialect, text.as_bytes(), 2);
            let (shared, cleaning) = (SharedText::from(format!("{text}{:20}", "")), Cleaning::new(None, null_if, trim, false));
            for index in 0..3 {
                let cells = table.column(&dialect, &mut Text { read: text.as_bytes(), made: Vec::new() }, index);
                let made = avx512::column(&shared, &cells, &cleaning);
                prop_assert!(made.is_some() || !is_x86_feature_detected!("avx512vbmi"));
                if let Some(made) = made {
                    made.to_data().validate_full().unwrap();
                    prop_assert_eq!(&made, &one_at_a_time(&shared, &cells, &cleaning));
                }
            }
        }
    }

    #[test]
    fn the_kernel_declines_what_would_be_no_text() {
        let (text, cleaning) =
            (SharedText::from(format!("abécd{:20}", "")), Cleaning::new(None, None, Trim::None, false));
        for (start, end) in [(3, 5), (0, 3), (4, 2), (4, 40), (90, 95)] {
            assert!(avx512::column(&text, &std::iter::once(start..end).collect(), &cleaning).is_none());
        }
    }
}
