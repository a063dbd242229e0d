//! Checks that a split is UTF-8.
//!
//! The toolkit's check branches on whether each 64 bytes are ASCII, which no processor predicts in a file where every
//! other name has an accent. With AVX-512 it is three times as fast to check every byte alike.

use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_toolkit::columns::SharedText;

/// The text, or else the bytes before the first that is not UTF-8.
pub fn checked(bytes: Vec<u8>) -> Result<SharedText, Buffer> {
    #[cfg(target_arch = "x86_64")]
    if avx512::is_valid(&bytes) == Some(true) {
        // SAFETY: the bytes were just checked.
        return Ok(unsafe { String::from_utf8_unchecked(bytes) }.into());
    }
    let bytes = Buffer::from_vec(bytes);
    SharedText::validate(bytes.clone()).map_err(|valid| bytes.slice_with_length(0, valid))
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    /// It gives `None` on a processor that cannot run it.
    pub fn is_valid(bytes: &[u8]) -> Option<bool> {
        let can_run = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi");
        // SAFETY: the processor has the features.
        can_run.then(|| unsafe { check(bytes) })
    }

    /// The lowest and the highest byte that may follow one that starts a character.
    fn second_byte(first: u8) -> (u8, u8) {
        match first {
            0xC0 | 0xC1 | 0xF5.. => (0xFF, 0),
            0xE0 => (0xA0, 0xBF),
            0xED => (0x80, 0x9F),
            0xF0 => (0x90, 0xBF),
            0xF4 => (0x80, 0x8F),
            _ => (0x80, 0xBF),
        }
    }

    #[target_feature(enable = "avx512bw,avx512vbmi")]
    fn check(bytes: &[u8]) -> bool {
        // SAFETY: the load covers just the block.
        let load = |block: &[u8; 64]| unsafe { _mm512_loadu_si512(block.as_ptr().cast()) };
        let table = |entry: &dyn Fn(u8) -> u8| load(&std::array::from_fn(|index| entry(index as u8)));
        let (lowest, highest) = (table(&|low| second_byte(0xC0 | low).0), table(&|low| second_byte(0xC0 | low).1));
        let (one_back, two_back, three_back) = (table(&|at| at + 63), table(&|at| at + 62), table(&|at| at + 61));
        let splat = |byte: u8| _mm512_set1_epi8(byte as i8);

        // The zeros after the end show up a character that is cut short.
        let ((blocks, rest), mut padded) = (bytes.as_chunks(), [0; 64]);
        padded[..rest.len()].copy_from_slice(rest);
        let (mut before, mut faults) = (splat(0), splat(0));
        let mut take = |block: __m512i| {
            let back = |offsets| _mm512_permutex2var_epi8(before, offsets, block);
            let first = back(one_back);
            let is_second = _mm512_cmpge_epu8_mask(first, splat(0xC0));
            let too_low = _mm512_maskz_subs_epu8(is_second, _mm512_permutexvar_epi8(first, lowest), block);
            let too_high = _mm512_maskz_subs_epu8(is_second, block, _mm512_permutexvar_epi8(first, highest));
            // In these, only the high bit counts.
            let is_later = _mm512_or_si512(
                _mm512_subs_epu8(back(two_back), splat(0x60)),
                _mm512_subs_epu8(back(three_back), splat(0x70)),
            );
            let must_continue = _mm512_or_si512(_mm512_subs_epu8(first, splat(0x40)), is_later);
            let continues = _mm512_andnot_si512(_mm512_add_epi8(block, block), block);
            let misplaced = _mm512_and_si512(_mm512_xor_si512(must_continue, continues), splat(0x80));
            faults = _mm512_or_si512(_mm512_or_si512(faults, misplaced), _mm512_or_si512(too_low, too_high));
            before = block;
        };
        for block in blocks {
            take(load(block));
        }
        take(load(&padded));
        _mm512_test_epi8_mask(faults, faults) == 0
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::scan::tests::seeded;

    /// The bytes on both sides of every boundary in the rules.
    const EDGES: &[u8] =
        b"\x00\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xDF\xE0\xE1\xEC\xED\xEE\xEF\xF0\xF1\xF3\xF4\xF5\xFF";

    proptest! {
        #![proptest_config(seeded(5000))]

        #[test]
        fn the_kernel_agrees_with_the_standard_library(
            at in 58usize..66,
            first in select(EDGES),
            second in select(EDGES),
            more in prop::collection::vec(prop_oneof![4 => Just(0x80), 1 => select(EDGES)], 0..3),
            after in select(&["", "a", "é€😀"][..]),
        ) {
            let bytes = [&vec![b'a'; at][..], &[first, second], &more, after.as_bytes()].concat();
            prop_assert!(super::avx512::is_valid(&bytes).is_none_or(|valid| valid == str::from_utf8(&bytes).is_ok()));
        }
    }
}
