//! The check of views with AVX-512. It only says whether all are sound, and leaves the cause to the plain check.
//!
//! Every value costs the same whatever its characters, so text that is only partly ASCII mispredicts no branches.

use std::arch::x86_64::*;

use arrow_buffer::{ArrowNativeType, Buffer, ToByteSlice};

use super::{CHUNK, INLINE};

const BLOCK: usize = size_of::<__m512i>();

/// `None` if the processor lacks the instructions.
pub fn are_sound(views: &[u128], buffers: &[Buffer], is_text: bool) -> Option<bool> {
    use std::arch::is_x86_feature_detected as has;

    let is_able = has!("avx512bw") && has!("bmi1") && has!("bmi2");
    // SAFETY: the processor has the features.
    is_able.then(|| unsafe { is_utf8(views, buffers) }.is_some_and(|is_utf8| is_utf8 || !is_text))
}

/// Whether all values are UTF-8, or `None` if a view is malformed.
#[target_feature(enable = "avx512bw,bmi1,bmi2")]
fn is_utf8(views: &[u128], buffers: &[Buffer]) -> Option<bool> {
    let (chunks, rest) = views.as_chunks();
    let mut last = [0; CHUNK];
    last[..rest.len()].copy_from_slice(rest);
    let (mut faults, mut last_read) = (_mm512_setzero_si512(), 0);
    let mut has_long = false;
    for chunk in chunks.iter().chain([&last]) {
        // A chunk is mostly like the one before it.
        if !has_long && all_are_short_ascii(chunk) {
            continue;
        }
        let long = long_views(chunk);
        has_long = long != 0;
        if long != u64::MAX && !short_are_ascii(chunk) {
            faults = _mm512_or_si512(faults, short_faults(chunk)?);
        }
        if has_long {
            faults = _mm512_or_si512(faults, long_faults(chunk, long, buffers, &mut last_read)?);
        }
    }
    Some(is_zero(faults))
}

/// Not zero if a value with a bit in `long` is not UTF-8, and `None` if its view is malformed.
#[target_feature(enable = "avx512bw,bmi1,bmi2")]
#[inline(never)]
fn long_faults(chunk: &[u128; CHUNK], mut long: u64, buffers: &[Buffer], last_read: &mut u128) -> Option<__m512i> {
    let words = chunk.to_byte_slice().as_chunks::<4>().0.as_chunks::<4>().0;
    let value = |index: u32| {
        let [length, prefix, buffer, offset] = &words[index as usize % CHUNK];
        let number = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
        let value = buffers.get(number(buffer))?.get(number(offset)..number(offset) + number(length))?;
        (value.first_chunk() == Some(prefix)).then_some(value)
    };
    let (mut faults, mut several_blocks) = (_mm512_setzero_si512(), 0u64);
    while long != 0 {
        match value(long.trailing_zeros())? {
            value if value.len() < BLOCK => {
                faults = _mm512_or_si512(faults, block_faults(_mm512_setzero_si512(), load_start(value)));
            }
            _ => several_blocks |= 1 << long.trailing_zeros(),
        }
        long &= long - 1;
    }
    while several_blocks != 0 {
        let index = several_blocks.trailing_zeros();
        // A constant is one view for all rows, and is read once.
        if std::mem::replace(last_read, chunk[index as usize]) != chunk[index as usize] {
            faults = _mm512_or_si512(faults, text_faults(value(index)?));
        }
        several_blocks &= several_blocks - 1;
    }
    Some(faults)
}

/// Holds each byte against the most that it may be in the view of a short ASCII value.
#[target_feature(enable = "avx512bw")]
fn all_are_short_ascii(chunk: &[u128; CHUNK]) -> bool {
    let limits = _mm512_broadcast_i32x4(_mm_setr_epi32(INLINE as i32, 0x7F7F_7F7F, 0x7F7F_7F7F, 0x7F7F_7F7F));
    let mut excess = _mm512_setzero_si512();
    for views in chunk.as_chunks::<4>().0.iter().map(|four| load(four)) {
        excess = _mm512_or_si512(excess, _mm512_subs_epu8(views, _mm512_maskz_mov_epi8(!padding(views), limits)));
    }
    is_zero(excess)
}

/// A bit for each byte that lies past the end of its value, if that is short.
#[target_feature(enable = "avx512bw")]
fn padding(views: __m512i) -> __mmask64 {
    let positions = _mm512_broadcast_i32x4(_mm_setr_epi8(0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
    _mm512_cmpgt_epu8_mask(positions, _mm512_shuffle_epi8(views, _mm512_setzero_si512()))
}

/// A bit for each view whose value stands in a buffer.
#[target_feature(enable = "avx512bw")]
fn long_views(chunk: &[u128; CHUNK]) -> u64 {
    let firsts = _mm512_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28, 0, 4, 8, 12, 16, 20, 24, 28);
    let lengths = |eight: &[u128]| _mm512_permutex2var_epi32(load(eight), firsts, load(&eight[4..]));
    let mut long = 0;
    for (index, sixteen) in chunk.as_chunks::<16>().0.iter().enumerate() {
        let lengths = _mm512_mask_blend_epi32(0xFF00, lengths(sixteen), lengths(&sixteen[8..]));
        long |= u64::from(_mm512_cmpgt_epu32_mask(lengths, _mm512_set1_epi32(INLINE as i32))) << (16 * index);
    }
    long
}

/// Four views, with the long ones set to zero.
#[target_feature(enable = "avx512bw")]
fn short_views(four: &[u128; 4]) -> __m512i {
    let lengths = _mm512_shuffle_epi32::<0>(load(four));
    _mm512_maskz_mov_epi32(_mm512_cmple_epu32_mask(lengths, _mm512_set1_epi32(INLINE as i32)), load(four))
}

/// Whether each short value is ASCII with zeros after it.
#[target_feature(enable = "avx512bw")]
fn short_are_ascii(chunk: &[u128; CHUNK]) -> bool {
    let mut wrong = _mm512_setzero_si512();
    for four in chunk.as_chunks().0 {
        let views = short_views(four);
        let forbidden = _mm512_mask_blend_epi8(padding(views), _mm512_set1_epi8(i8::MIN), _mm512_set1_epi8(-1));
        wrong = _mm512_or_si512(wrong, _mm512_and_si512(views, forbidden));
    }
    is_zero(wrong)
}

/// Not zero if a short value is not UTF-8, and `None` if one is not padded with zeros.
#[target_feature(enable = "avx512bw")]
fn short_faults(chunk: &[u128; CHUNK]) -> Option<__m512i> {
    let (mut stray, mut faults) = (_mm512_setzero_si512(), _mm512_setzero_si512());
    for four in chunk.as_chunks().0 {
        let views = short_views(four);
        stray = _mm512_or_si512(stray, _mm512_maskz_mov_epi8(padding(views), views));
        // Each view is taken as a ring, in which the four ASCII bytes of the length both start and end the value.
        faults = _mm512_or_si512(faults, utf8_faults(views, views));
    }
    is_zero(stray).then_some(faults)
}

/// Not zero if `text` is not UTF-8. The zeros that fill its last block show a character that is cut short.
#[target_feature(enable = "avx512bw,bmi2")]
fn text_faults(text: &[u8]) -> __m512i {
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    let (mut faults, mut previous) = (_mm512_setzero_si512(), _mm512_setzero_si512());
    for block in blocks.iter().map(|block| load(block)).chain([load_start(rest)]) {
        faults = _mm512_or_si512(faults, block_faults(previous, block));
        previous = block;
    }
    faults
}

#[target_feature(enable = "avx512bw")]
fn block_faults(previous: __m512i, block: __m512i) -> __m512i {
    utf8_faults(block, _mm512_alignr_epi64::<6>(block, previous))
}

/// The pairs of bytes that UTF-8 forbids, as sets of the first byte's high digit, of its low digit, and of the second
/// byte's high digit. This is the method of Keiser and Lemire.
const FORBIDDEN: [[&str; 3]; 8] = {
    const ANY: &str = "0123456789ABCDEF";
    [
        ["CDEF", ANY, "01234567CDEF"], // a character is cut short
        ["01234567", ANY, "89AB"],     // a continuation follows ASCII
        ["C", "01", "89AB"],           // two bytes where one would do
        ["E", "0", "89"],              // three where two would do
        ["E", "D", "AB"],              // a surrogate
        ["F", "056789ABCDEF", "8"],    // four where three would do, or past U+10FFFF
        ["F", "456789ABCDEF", "9AB"],  // past U+10FFFF
        ["89AB", ANY, "89AB"],         // two continuations, which is just what a third or fourth byte must be
    ]
};

/// For each value of a digit, a bit for each row of [`FORBIDDEN`] that has it in the set at `place`.
const fn rows_by_digit(place: usize) -> [i64; 2] {
    let (mut rows, mut row) = (0u128, 0);
    while row < FORBIDDEN.len() {
        let mut digits = FORBIDDEN[row][place].as_bytes();
        while let [digit, rest @ ..] = digits {
            rows |= 1 << (8 * (*digit as char).to_digit(16).unwrap() + row as u32);
            digits = rest;
        }
        row += 1;
    }
    [rows as i64, (rows >> 64) as i64]
}

/// Not zero where a byte may not follow those before it. Each lane of 16 `bytes` follows the same lane of `before`.
#[target_feature(enable = "avx512bw")]
fn utf8_faults(bytes: __m512i, before: __m512i) -> __m512i {
    let one = _mm512_alignr_epi8::<15>(bytes, before);
    let (two, three) = (_mm512_alignr_epi8::<14>(bytes, before), _mm512_alignr_epi8::<13>(bytes, before));
    let each = |byte: u8| _mm512_set1_epi8(byte as i8);
    let rows = |[low, high]: [i64; 2], digits| {
        _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_set_epi64x(high, low)), _mm512_and_si512(digits, each(0xF)))
    };
    let by_first_high = rows(const { rows_by_digit(0) }, _mm512_srli_epi16::<4>(one));
    let by_first_low = rows(const { rows_by_digit(1) }, one);
    let by_second_high = rows(const { rows_by_digit(2) }, _mm512_srli_epi16::<4>(bytes));
    let forbidden = _mm512_and_si512(_mm512_and_si512(by_first_high, by_first_low), by_second_high);
    // The top bit is set two places after 0xE0 or more, and three after 0xF0 or more. It cancels the last row.
    let is_late = _mm512_or_si512(_mm512_subs_epu8(two, each(0xE0 - 0x80)), _mm512_subs_epu8(three, each(0xF0 - 0x80)));
    _mm512_xor_si512(forbidden, _mm512_and_si512(is_late, each(0x80)))
}

#[target_feature(enable = "avx512bw")]
fn is_zero(bits: __m512i) -> bool {
    _mm512_test_epi64_mask(bits, bits) == 0
}

/// The first block of `items`.
#[target_feature(enable = "avx512bw")]
fn load<T: ArrowNativeType>(items: &[T]) -> __m512i {
    assert!(size_of_val(items) >= BLOCK);
    // SAFETY: they are plain numbers, there are enough of them, and the load needs no alignment.
    unsafe { _mm512_loadu_si512(items.as_ptr().cast()) }
}

/// Fewer bytes than a block, with zeros after them.
#[target_feature(enable = "avx512bw,bmi2")]
fn load_start(bytes: &[u8]) -> __m512i {
    // SAFETY: the mask has no bit past the end of `bytes`, and a byte that it leaves out is not accessed.
    unsafe { _mm512_maskz_loadu_epi8(_bzhi_u64(u64::MAX, bytes.len() as u32), bytes.as_ptr().cast()) }
}
