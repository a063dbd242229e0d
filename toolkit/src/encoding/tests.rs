//! Encodings where Java's differ from the web's, and streams that are cut anywhere.

use proptest::prelude::*;

use super::*;
use crate::seeded;

fn decoded(name: &str, bytes: &[u8]) -> Result<String, usize> {
    Encoding::named(name).unwrap().decode(bytes).map(Cow::into_owned).map_err(|fault| fault.offset)
}

fn encoded(name: &str, text: &str) -> Result<Vec<u8>, Unmappable> {
    let mut bytes = Vec::new();
    Encoding::named(name).unwrap().encode(text, &mut bytes).map(|()| bytes)
}

#[test]
fn single_bytes_mean_what_they_do_in_java() {
    let names = ["ISO-8859-1", "iso8859_15", "Cp1252", "IBM850", "US-ASCII", "UTF-8"];
    let expected = [Ok("a\u{80}¤"), Ok("a\u{80}€"), Ok("a€¤"), Ok("aÇñ"), Err(1), Err(1)];
    assert_eq!(names.map(|name| decoded(name, b"a\x80\xA4")), expected.map(|text| text.map(str::to_owned)));
    assert_eq!(decoded("windows-1252", b"ab\x81"), Err(2));
}

#[test]
fn a_missing_character_is_an_error_with_its_place() {
    for name in ["ISO-8859-1", "ASCII", "Shift_JIS"] {
        assert_eq!(encoded(name, "5 €"), Err(Unmappable { offset: 2, character: '€' }));
    }
}

#[test]
fn utf16_is_written_in_both_orders() {
    assert_eq!([encoded("UTF-16", "é").unwrap(), encoded("UTF-16LE", "é").unwrap()], [[0, 0xE9], [0xE9, 0]]);
    assert_eq!(decoded("UTF-16LE", b"a\0\x00\xDCb\0"), Err(2));
    assert!(Encoding::named("EBCDIC").is_err());
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_stream_may_be_cut_anywhere(
        (name, text) in prop_oneof![
            (prop::sample::select(&["UTF-8", "UTF-16LE", "UTF-16BE", "GB18030"][..]), "[aé日😀]{0,12}"),
            (Just("Shift_JIS"), "[a日本]{0,12}"),
            (prop::sample::select(&["IBM850", "windows-1252"][..]), "[aéÿ¤]{0,40}"),
        ],
        size in 1..7_usize,
    ) {
        let (encoding, mut pending, mut out) = (Encoding::named(name).unwrap(), Vec::new(), String::new());
        for piece in encoded(name, &text).unwrap().chunks(size) {
            pending.extend_from_slice(piece);
            let taken = encoding.decode_part(&pending, &mut out).unwrap();
            pending.drain(..taken);
        }
        prop_assert_eq!((out, pending.len()), (text, 0));
    }
}
