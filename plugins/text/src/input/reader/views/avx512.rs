//! Four views at a time, each in a 128-bit lane.

use std::arch::x86_64::*;

use samovar_plugin_api::arrow::array::ArrayRef;

use super::super::cells::{FIRST, LAST};
use super::kernel::{Group, INLINE, Kernel, Padded, Request};

pub fn column(request: Request) -> Option<ArrayRef> {
    #[target_feature(enable = "avx512bw,avx512vbmi,bmi2")]
    fn build(request: Request) -> Option<ArrayRef> {
        request.build(Lanes::new(request.padded()?, request.suspects()))
    }

    let has_vectors = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi");
    // SAFETY: the processor has the features.
    (has_vectors && is_x86_feature_detected!("bmi2")).then(|| unsafe { build(request) })?
}

// SAFETY: `four` makes each view from its value, or notes a fault.
unsafe impl Kernel<4> for Lanes<'_> {
    #[inline(always)]
    fn group(&mut self, pairs: [u64; 4], gap: u32, quote: u32) -> Group<4> {
        // SAFETY: `self` proves the features, and any bits are four integers.
        unsafe {
            let Four { views, filled, is_suspect } = self.four(pairs, gap, quote);
            let views = std::mem::transmute::<__m512i, [u128; 4]>(views);
            Group { views, filled: _pext_u32(filled.into(), 0x1111) as u8, is_suspect }
        }
    }

    #[inline(always)]
    fn has_long(&self) -> Option<bool> {
        // SAFETY: `self` proves the features.
        unsafe {
            let has_long = _mm512_cmpgt_epu32_mask(self.longest, _mm512_set1_epi32(INLINE)) != 0;
            (_mm512_test_epi32_mask(self.faults, self.faults) == 0).then_some(has_long)
        }
    }
}

struct Lanes<'a> {
    padded: Padded<'a>,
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
    fn new(padded: Padded<'a>, table: [u8; 128]) -> Self {
        // SAFETY: the two loads cover just the table.
        let suspects =
            unsafe { [_mm512_loadu_si512(table.as_ptr().cast()), _mm512_loadu_si512(table[64..].as_ptr().cast())] };
        Self { padded, suspects, faults: _mm512_setzero_si512(), longest: _mm512_setzero_si512() }
    }

    /// Each of `pairs` is two entries of the cells' bounds.
    #[inline]
    #[target_feature(enable = "avx512bw,avx512vbmi,bmi2")]
    fn four(&mut self, pairs: [u64; 4], gap: u32, quote: u32) -> Four {
        let splat = |value: u32| _mm512_set1_epi32(value as i32);
        let at = |offset: u32| self.padded.at(offset);
        // SAFETY: `SLACK` bytes follow `limit`.
        let head = |lane: usize| unsafe { _mm_loadu_si128(at((pairs[lane] as u32).wrapping_add(gap)).cast()) };
        // SAFETY: as above.
        let tail =
            |lane: usize| unsafe { at(((pairs[lane] >> 32) as u32).wrapping_sub(2)).cast::<i32>().read_unaligned() };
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
        let is_outside = _mm512_cmpgt_epu32_mask(_mm512_sub_epi32(end, splat(2)), splat(self.padded.limit - 2));
        let is_outside = is_outside | _mm512_cmpgt_epu32_mask(start, end);
        let start = _mm512_mask_add_epi32(start, enclosed, start, splat(1));
        let end = _mm512_mask_sub_epi32(end, enclosed, end, splat(1));
        let heads = _mm512_mask_blend_epi32(enclosed, heads, _mm512_bsrli_epi128::<1>(heads));
        let len = _mm512_sub_epi32(end, start);
        let filled = _mm512_test_epi32_mask(len, len);

        // From the lowest: a value's first byte, its last, and the one after it.
        let tails = _mm512_mask_slli_epi32::<8>(tails, enclosed, tails);
        let edges = _mm512_or_si512(first_byte(heads), _mm512_and_si512(tails, splat(0x00FF_FF00)));
        let continues = _mm512_andnot_si512(_mm512_slli_epi32::<1>(edges), _mm512_and_si512(edges, splat(0x0080_0080)));
        let faults = _mm512_mask_mov_epi32(continues, is_outside | _mm512_cmpgt_epu32_mask(start, end), splat(1));
        self.faults = _mm512_mask_or_epi32(self.faults, filled, self.faults, faults);
        self.longest = _mm512_max_epu32(self.longest, len);
        let suspects =
            _mm512_permutex2var_epi8(self.suspects[0], _mm512_min_epu8(edges, _mm512_set1_epi8(127)), self.suspects[1]);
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
