//! Eight views at a time. Each vector holds the same 32-bit word of all eight, so that one instruction serves them all.

use std::arch::x86_64::*;

use samovar_plugin_api::arrow::array::ArrayRef;

use super::super::cells::{FIRST, LAST};
use super::kernel::{Group, INLINE, Kernel, Padded, Request};

pub fn column(request: Request) -> Option<ArrayRef> {
    #[target_feature(enable = "avx2")]
    fn build(request: Request) -> Option<ArrayRef> {
        request.build(Words::new(request.padded()?, request.suspects()))
    }

    // SAFETY: the processor has the feature.
    is_x86_feature_detected!("avx2").then(|| unsafe { build(request) })?
}

struct Words<'a> {
    padded: Padded<'a>,
    /// For first and for last bytes: under a byte's low four bits, a bit for its high ones if it is suspect.
    suspects: [__m256i; 2],
    /// Not zero once a value was out of bounds or cut a character.
    faults: __m256i,
    /// Not zero once a value was too long for its view.
    long: __m256i,
}

impl<'a> Words<'a> {
    #[target_feature(enable = "avx2")]
    fn new(padded: Padded<'a>, table: [u8; 128]) -> Self {
        let bits = |edge: u8| {
            let mut bits = [0; 16];
            for (high, row) in table.as_chunks::<16>().0.iter().enumerate() {
                bits.iter_mut().zip(row).for_each(|(bits, suspect)| *bits |= u8::from(suspect & edge != 0) << high);
            }
            let bits = u128::from_le_bytes(bits);
            _mm256_broadcastsi128_si256(_mm_set_epi64x((bits >> 64) as i64, bits as i64))
        };
        let zero = _mm256_setzero_si256();
        Self { padded, suspects: [bits(FIRST), bits(LAST)], faults: zero, long: zero }
    }
}

// SAFETY: `group` makes each view from its value, or notes a fault.
unsafe impl Kernel<8> for Words<'_> {
    #[inline(always)]
    fn group(&mut self, pairs: [u64; 8], gap: u32, quote: u32) -> Group<8> {
        // SAFETY: `self` proves the feature, 16 bytes can be read at each place, and any bits are integers.
        unsafe {
            let (mut heads, mut tails) = ([_mm_setzero_si128(); 8], [0; 8]);
            for (row, pair) in pairs.into_iter().enumerate() {
                heads[row] = _mm_loadu_si128(self.padded.at((pair as u32).wrapping_add(gap)).cast());
                tails[row] = self.padded.at(((pair >> 32) as u32).wrapping_sub(2)).cast::<i32>().read_unaligned();
            }
            let heads = transposed([
                _mm256_set_m128i(heads[4], heads[0]),
                _mm256_set_m128i(heads[5], heads[1]),
                _mm256_set_m128i(heads[6], heads[2]),
                _mm256_set_m128i(heads[7], heads[3]),
            ]);
            let [a, b, c, d, e, f, g, h] = pairs;
            let [low, high] = std::mem::transmute::<[u64; 8], [__m256; 2]>([a, b, e, f, c, d, g, h]);
            let start = _mm256_add_epi32(_mm256_castps_si256(_mm256_shuffle_ps::<0x88>(low, high)), splat(gap));
            let end = _mm256_castps_si256(_mm256_shuffle_ps::<0xDD>(low, high));

            let enclosed = _mm256_cmpeq_epi32(_mm256_and_si256(heads[0], splat(0xFF)), splat(quote));
            let inside = _mm256_and_si256(
                at_most(_mm256_sub_epi32(end, splat(2)), splat(self.padded.limit - 2)),
                at_most(start, end),
            );
            let (start, end) = (_mm256_sub_epi32(start, enclosed), _mm256_add_epi32(end, enclosed));
            let (len, skipped) = (_mm256_sub_epi32(end, start), _mm256_and_si256(enclosed, splat(8)));
            let empty = _mm256_cmpeq_epi32(len, splat(0));
            let text = [word(heads, 0, skipped, len), word(heads, 1, skipped, len), word(heads, 2, skipped, len)];

            // From the lowest: a value's first byte, its last, and the one after it.
            let tails = _mm256_sllv_epi32(std::mem::transmute::<[i32; 8], __m256i>(tails), skipped);
            let edges =
                _mm256_or_si256(_mm256_and_si256(text[0], splat(0xFF)), _mm256_and_si256(tails, splat(0x00FF_FF00)));
            let continues =
                _mm256_andnot_si256(_mm256_slli_epi32::<1>(edges), _mm256_and_si256(edges, splat(0x0080_0080)));
            let outside = _mm256_xor_si256(_mm256_and_si256(inside, at_most(start, end)), splat(u32::MAX));
            self.faults = _mm256_or_si256(self.faults, _mm256_andnot_si256(empty, _mm256_or_si256(continues, outside)));

            let edges = _mm256_min_epu8(edges, _mm256_set1_epi8(127));
            let high_bits = _mm256_and_si256(_mm256_srli_epi32::<4>(edges), _mm256_set1_epi8(7));
            let bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64), high_bits);
            let first = _mm256_and_si256(_mm256_shuffle_epi8(self.suspects[0], edges), splat(0xFF));
            let last = _mm256_and_si256(_mm256_shuffle_epi8(self.suspects[1], edges), splat(0xFF00));
            let is_suspect = _mm256_testz_si256(_mm256_andnot_si256(empty, bit), _mm256_or_si256(first, last)) == 0;

            // A view is the length, and then the text; or four bytes of it, a buffer's index (here 0) and the offset.
            let long = _mm256_cmpgt_epi32(len, _mm256_set1_epi32(INLINE));
            self.long = _mm256_or_si256(self.long, long);
            let [a, b, c, d] = transposed([
                len,
                text[0],
                _mm256_andnot_si256(long, text[1]),
                _mm256_blendv_epi8(text[2], start, long),
            ]);
            let views = std::mem::transmute::<[__m256i; 4], [u128; 8]>([
                _mm256_permute2x128_si256::<0x20>(a, b),
                _mm256_permute2x128_si256::<0x20>(c, d),
                _mm256_permute2x128_si256::<0x31>(a, b),
                _mm256_permute2x128_si256::<0x31>(c, d),
            ]);
            Group { views, filled: !_mm256_movemask_ps(_mm256_castsi256_ps(empty)) as u8, is_suspect }
        }
    }

    #[inline(always)]
    fn has_long(&self) -> Option<bool> {
        // SAFETY: `self` proves the feature.
        unsafe {
            (_mm256_testz_si256(self.faults, self.faults) == 1).then_some(_mm256_testz_si256(self.long, self.long) == 0)
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat(value: u32) -> __m256i {
    _mm256_set1_epi32(value as i32)
}

/// Compares without sign.
#[inline]
#[target_feature(enable = "avx2")]
fn at_most(values: __m256i, bounds: __m256i) -> __m256i {
    _mm256_cmpeq_epi32(_mm256_max_epu32(values, bounds), bounds)
}

/// Word `index` of the values that start `skipped` bits into `heads`, with zeros past their `len` bytes.
#[inline]
#[target_feature(enable = "avx2")]
fn word(heads: [__m256i; 4], index: usize, skipped: __m256i, len: __m256i) -> __m256i {
    // A shift by 32 bits or more gives zero.
    let rest = _mm256_sllv_epi32(heads[index + 1], _mm256_sub_epi32(splat(32), skipped));
    let word = _mm256_or_si256(_mm256_srlv_epi32(heads[index], skipped), rest);
    let bits = _mm256_slli_epi32::<3>(_mm256_min_epu32(len, splat(16)));
    let kept = _mm256_subs_epu8(bits, splat(32 * index as u32));
    _mm256_andnot_si256(_mm256_sllv_epi32(splat(u32::MAX), kept), word)
}

/// Swaps the rows and columns of the four-by-four words in each half.
#[inline]
#[target_feature(enable = "avx2")]
fn transposed([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    let low = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)];
    let high = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)];
    [
        _mm256_unpacklo_epi64(low[0], low[1]),
        _mm256_unpackhi_epi64(low[0], low[1]),
        _mm256_unpacklo_epi64(high[0], high[1]),
        _mm256_unpackhi_epi64(high[0], high[1]),
    ]
}
