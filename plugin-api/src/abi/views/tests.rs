//! Holds both checks against Arrow's own validation.

use arrow_array::builder::make_view;
use arrow_data::{validate_binary_view, validate_string_view};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn assert_agreement(views: &[u128], buffers: &[Buffer]) {
    for (is_text, by_arrow) in
        [(true, validate_string_view(views, buffers)), (false, validate_binary_view(views, buffers))]
    {
        assert_eq!(check_views(views, buffers, is_text).is_ok(), by_arrow.is_ok(), "{buffers:X?}");
        #[cfg(target_arch = "x86_64")]
        assert_ne!(avx512::are_sound(views, buffers, is_text), Some(by_arrow.is_err()), "{buffers:X?}");
    }
}

#[test]
fn every_kind_of_byte_sequence_is_told_as_arrow_tells_it() {
    let edges = [0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC2];
    // At the end of a short value, and over the edges of a lane and of a block.
    let places = [8, 14, 62];
    for first in 0x7F..=0xFF {
        for second in edges {
            for (rest, before) in [*b"aa", *b"\x80a", *b"a\x80", *b"\xBF\x80"]
                .into_iter()
                .flat_map(|rest| places.map(|place| (rest, place)))
            {
                let bytes = [&vec![b'a'; before][..], &[first, second], &rest].concat();
                assert_agreement(&[make_view(&bytes, 0, 0)], &[Buffer::from(bytes)]);
            }
        }
    }
}

#[test]
fn a_value_that_cuts_a_character_is_refused_at_any_length() {
    let text = "😀".repeat(40);
    let buffers = [Buffer::from(text.as_bytes())];
    for (start, end) in (0..4).flat_map(|start| (start..=text.len()).map(move |end| (start, end))) {
        assert_agreement(&[make_view(&text.as_bytes()[start..end], 0, start as u32); 2], &buffers);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 3000, ..ProptestConfig::default()
    })]

    #[test]
    fn narrow_characters_are_told_as_std_tells_them(text in "[aéЖ]{32}", at in 0..64usize, byte in any::<u8>()) {
        let mut bytes = text.into_bytes();
        bytes.iter_mut().skip(at).take(1).for_each(|changed| *changed = byte);
        let half = |from: usize| u128::from_le_bytes(bytes[from..from + 16].try_into().unwrap());
        let expected = str::from_utf8(&bytes[..32]).is_ok_and(|text| text.chars().all(|c| c.len_utf8() <= 2));
        prop_assert_eq!(is_narrow_utf8(half(0), half(16)), expected);
    }

    #[test]
    fn agrees_with_arrow(
        text in "[a-z]{160}|[abéЖ]{160}|[a-zé€😀]{160}",
        unused_bytes in prop::sample::select(vec![0, 40]),
        filler in prop::sample::select(vec!["short", "é", "one that is long"]),
        (before, after) in (0..140usize, 0..70usize),
        cuts in prop::collection::vec((0..20usize, prop_oneof![0..14usize, 0..40usize, 0..=140usize]), 1..4),
        flipped_bit in prop::option::of(0..128u32),
    ) {
        let bytes = [text.as_bytes(), &vec![0xFF; unused_bytes]].concat();
        let mut views = vec![make_view(filler.as_bytes(), 0, 0); before + after];
        let cuts = cuts.iter().map(|&(start, len)| make_view(&bytes[start..start + len], 1, start as u32));
        views.splice(before..before, cuts);
        views[before] ^= flipped_bit.map_or(0, |bit| 1 << bit);

        assert_agreement(&views, &[Buffer::from(filler.as_bytes()), Buffer::from(bytes)]);
        for chunk in views.as_chunks().0 {
            prop_assert_eq!(unusual_in_chunk(chunk), unusual(chunk));
        }
    }
}
