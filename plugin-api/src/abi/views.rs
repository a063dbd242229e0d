//! Checks the views of the text and binary columns that a plugin returns, before anything follows them.
//!
//! It accepts what Arrow's own validation accepts, at a fraction of the cost. Short ASCII values are cleared 64 at a
//! time. Of a buffer only the bytes that are pointed to are read: columns often share one that also holds many other
//! fields.

#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(test)]
mod tests;

use arrow_buffer::Buffer;
use arrow_data::ByteView;

use super::array::Checked;

/// The longest value that stands in its view.
const INLINE: usize = 12;
const CHUNK: usize = u64::BITS as usize;
/// A longer value is first tested in one piece of this many bytes.
const WINDOW: usize = 32;
/// Times a byte, this gives sixteen of it.
const EACH_BYTE: u128 = u128::MAX / 0xFF;

/// By length: the bytes of a value in the two halves of a window.
const USED: [[u128; 2]; WINDOW + 1] = {
    let mut masks = [[0; 2]; WINDOW + 1];
    let mut len = 0;
    while len < WINDOW {
        masks[len + 1] = masks[len];
        masks[len + 1][len / 16] |= 0xFF << (8 * (len % 16));
        len += 1;
    }
    masks
};

/// Null slots are checked too, since Arrow's kernels follow their views.
///
/// It is never inlined, so that in a profile the symbols of this module are the cost of the check.
#[inline(never)]
pub fn check(views: &[u128], buffers: &[Buffer], is_text: bool) -> Checked {
    #[cfg(target_arch = "x86_64")]
    if avx512::are_sound(views, buffers, is_text) == Some(true) {
        return Ok(());
    }
    check_views(views, buffers, is_text)
}

fn check_views(views: &[u128], buffers: &[Buffer], is_text: bool) -> Checked {
    // A constant is one view for all rows, and may be long.
    let mut last_read = 0;
    for chunk in views.chunks(CHUNK) {
        let mut left = chunk.try_into().map_or_else(|_| unusual(chunk), unusual_in_chunk);
        while left != 0 {
            let view = &chunk[left.trailing_zeros() as usize];
            left &= left - 1;
            if !is_plain(*view, buffers) && std::mem::replace(&mut last_read, *view) != *view {
                check_view(*view, buffers, is_text)?;
            }
        }
    }
    Ok(())
}

/// The bits of a view that are zero after a short value.
fn padding(len: usize) -> u128 {
    if len < INLINE { u128::MAX << (32 + 8 * len) } else { 0 }
}

/// A bit for each view that is not that of a short ASCII value.
fn unusual(views: &[u128]) -> u64 {
    const NOT_ASCII: u128 = (EACH_BYTE * 0x80) << 32;
    let is_unusual =
        |view: u128| view as u32 as usize > INLINE || view & (padding(view as u32 as usize) | NOT_ASCII) != 0;
    views.iter().rev().fold(0, |bits, view| bits << 1 | u64::from(is_unusual(*view)))
}

fn unusual_in_chunk(views: &[u128; CHUNK]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { unusual_with_avx2(views) };
    }
    unusual(views)
}

/// Holds each byte of a view against the most that it may be.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn unusual_with_avx2(views: &[u128; CHUNK]) -> u64 {
    use std::arch::x86_64::*;

    let twice = _mm256_broadcastsi128_si256;
    let limits = twice(_mm_setr_epi32(INLINE as i32, 0x7F7F_7F7F, 0x7F7F_7F7F, 0x7F7F_7F7F));
    let positions = twice(_mm_setr_epi8(-128, -128, -128, -128, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
    let zero = _mm256_setzero_si256();
    let excess = |pair: &[u128]| {
        // SAFETY: two views are 32 bytes, and the load needs no alignment.
        let pair = unsafe { _mm256_loadu_si256(pair[..2].as_ptr().cast()) };
        let is_padding = _mm256_cmpgt_epi8(positions, _mm256_shuffle_epi8(pair, zero));
        _mm256_subs_epu8(pair, _mm256_andnot_si256(is_padding, limits))
    };
    let mut usual = 0;
    for (index, four) in views.as_chunks::<4>().0.iter().enumerate() {
        let packed = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(excess(four), excess(&four[2..])));
        usual |= (_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(packed, zero))) as u64) << (4 * index);
    }
    !usual
}

/// Whether it is the sound view of a value that fits a window and has no character of over two bytes, as most have.
#[inline(always)]
fn is_plain(view: u128, buffers: &[Buffer]) -> bool {
    let ByteView { length, prefix, buffer_index, offset } = ByteView::from(view);
    let Some([used_low, used_high]) = USED.get(length as usize) else { return false };
    if length as usize <= INLINE {
        return (view >> 32) & !used_low == 0 && is_narrow_utf8(view >> 32, 0);
    }
    let Some(buffer) = buffers.get(buffer_index as usize) else { return false };
    let Some(window) = buffer.as_slice().get(offset as usize..) else { return false };
    let Some((low, rest)) = window.split_first_chunk() else { return false };
    let Some(high) = rest.first_chunk() else { return false };
    let (low, high) = (u128::from_le_bytes(*low) & used_low, u128::from_le_bytes(*high) & used_high);
    low as u32 == prefix && ((low | high) & (EACH_BYTE * 0x80) == 0 || is_narrow_utf8(low, high))
}

/// Whether 32 bytes are UTF-8 in which every character is one byte or two.
#[inline(always)]
fn is_narrow_utf8(low: u128, high: u128) -> bool {
    // Each mask has the top bit of the bytes that it names. A pair starts with a byte from 0xC2 to 0xDF.
    let classes = |bytes: u128| {
        let starts = bytes & (bytes << 1) & !(bytes << 2) & ((bytes & (EACH_BYTE * 0x1E)) + EACH_BYTE * 0x7F);
        let others = bytes & !starts & (EACH_BYTE * 0x80);
        [starts & (EACH_BYTE * 0x80), others, others & (bytes << 1)]
    };
    let ([low_starts, low_others, low_wrong], [high_starts, high_others, high_wrong]) = (classes(low), classes(high));
    low_wrong | high_wrong | high_starts >> 120 == 0
        && low_others == low_starts << 8
        && high_others == high_starts << 8 | low_starts >> 120
}

#[inline(never)]
fn check_view(view: u128, buffers: &[Buffer], is_text: bool) -> Checked {
    let (ByteView { length, buffer_index, offset, .. }, bytes) = (ByteView::from(view), view.to_le_bytes());
    let value = match length as usize {
        len @ ..=INLINE if view & padding(len) != 0 => return Err("a short value is not padded with zeros"),
        len @ ..=INLINE => &bytes[4..4 + len],
        len => {
            let value = buffers.get(buffer_index as usize).and_then(|buffer| buffer.get(offset as usize..)?.get(..len));
            let value = value.ok_or("a value lies outside its buffers")?;
            value.starts_with(&bytes[4..8]).then_some(value).ok_or("a view's prefix is not the start of its value")?
        }
    };
    if is_text && str::from_utf8(value).is_err() { Err("a value is not UTF-8") } else { Ok(()) }
}
