//! Bytes as text: hexadecimal, Base64, the escapes of URLs, and character encodings.

use base64::Engine;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::encoding::Encoding;

use crate::library::{Declaration, Library, Text};

/// All but what RFC 3986 leaves unreserved.
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) fn declare(library: &mut Library) {
    let to_hex = library
        .function("to_hex", "Two small hexadecimal digits for each byte, or for each of a text as UTF-8.")
        .example(r#"to_hex("né") => "6ec3a9""#)
        .known_as("hex hex_encode");
    of_bytes(to_hex, hex);
    library
        .function("from_hex", "The Binary with these hexadecimal digits. `to_text` makes text of it.")
        .example(r#"from_hex("6EC3A9").to_text() => "né""#)
        .known_as("unhex hex_decode")
        .with(from_hex);
    let to_base64 = library
        .function("to_base64", "Bytes, or a text as UTF-8, in Base64.")
        .example(r#"to_base64("so?>") => "c28/Pg==""#)
        .java("Base64.getEncoder().encodeToString(s.getBytes()) => s.to_base64()")
        .known_as("base64 base64_encode btoa");
    of_bytes(to_base64, |bytes, out| base64(&STANDARD, bytes, out));
    let for_urls = library
        .function("to_base64_url", "As `to_base64`, with `-` and `_` for `+` and `/`, and no `=`.")
        .example(r#"to_base64_url("so?>") => "c28_Pg""#);
    of_bytes(for_urls, |bytes, out| base64(&URL_SAFE_NO_PAD, bytes, out));
    library
        .function("from_base64", "The Binary in either kind of Base64. Whitespace and missing `=` do not matter.")
        .example(r#"from_base64("c28_\nPg").to_text() => "so?>""#)
        .known_as("base64_decode unbase64 atob")
        .with(from_base64);
    library
        .function("url_encode", "The text as a part of a URL: all but ASCII letters, digits and `-._~` is escaped.")
        .example(r#"url_encode("é & b") => "%C3%A9%20%26%20b""#)
        .formula("URLENCODE(s) => s.url_encode()")
        .java("encodeURIComponent(s) => s.url_encode()")
        .with(|text: &str, out: &mut Text| utf8_percent_encode(text, ESCAPED_IN_URLS).for_each(|it| out.push_str(it)));
    library
        .function("url_decode", "The opposite of `url_encode`, where `+` is a space. What is not UTF-8 is an error.")
        .example(r#"url_decode("%C3%A9+100%") => "é 100%""#)
        .known_as("urldecode decodeURIComponent")
        .with(url_decode);
    declare_character_encodings(library);
}

fn declare_character_encodings(library: &mut Library) {
    library
        .function("encode_text", "`text.encode_text(encoding)`: its bytes. A character that is lacking is an error.")
        .example(r#"encode_text("€", "windows-1252").to_hex() => "80""#)
        .known_as("encode getBytes")
        .prepared(&[Type::String], |call| Encoding::named(call.text(0)).map(|it| move |text: &str| encode(&it, text)));
    library
        .function("decode_text", "`bytes.decode_text(encoding)`: their text. Bytes that are none are an error.")
        .example(r#"from_hex("80").decode_text("windows-1252") => "€""#)
        .prepared(&[Type::String], |call| {
            let encoding = Encoding::named(call.text(0))?;
            Ok(move |bytes: &[u8], out: &mut Text| {
                encoding.decode(bytes).map(|text| out.push_str(&text)).map_err(|fault| fault.error(&encoding, 0))
            })
        });
    library
        .function("fits_encoding", "`text.fits_encoding(encoding)`: whether it has each character; false for null.")
        .example(r#"fits_encoding("né", "US-ASCII") => false"#)
        .kettle("isCodepage(s, t) => s.fits_encoding(t)")
        .known_as("is_ascii")
        .prepared(&[Type::String], |call| {
            let encoding = Encoding::named(call.text(0))?;
            Ok(move |text: Option<&str>| text.is_some_and(|text| encoding.encode(text, &mut Vec::new()).is_ok()))
        });
}

/// Adds the overloads that write something of bytes, or of a text as UTF-8.
pub(super) fn of_bytes(declaration: Declaration, write: fn(&[u8], &mut Text)) {
    declaration
        .with(move |text: &str, out: &mut Text| write(text.as_bytes(), out))
        .with(move |bytes: &[u8], out: &mut Text| write(bytes, out));
}

pub(super) fn hex(bytes: &[u8], out: &mut Text) {
    let digits = |byte: &u8| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    out.push_with(|text| text.extend(bytes.iter().flat_map(digits)));
}

fn from_hex(text: &str) -> Result<Vec<u8>> {
    let digit = |digit: Option<&u8>| char::from(*digit?).to_digit(16);
    let bytes = text.as_bytes().chunks(2).map(|pair| Some((digit(pair.first())? << 4 | digit(pair.get(1))?) as u8));
    bytes
        .collect::<Option<_>>()
        .ok_or_else(|| Error::new("the text is not pairs of hexadecimal digits").with_value(text))
}

fn base64(engine: &GeneralPurpose, bytes: &[u8], out: &mut Text) {
    out.push_with(|text| {
        let start = text.len();
        text.resize(start + bytes.len().div_ceil(3) * 4, 0);
        let written = engine.encode_slice(bytes, &mut text[start..]).expect("there is room for padding too");
        text.truncate(start + written);
    });
}

fn from_base64(text: &str) -> Result<Vec<u8>> {
    let standard = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        _ => byte,
    });
    let decoded = STANDARD_PAD_INDIFFERENT.decode(standard.collect::<Vec<u8>>());
    decoded.map_err(|_| Error::new("the text is no Base64").with_value(text))
}

fn url_decode(text: &str, out: &mut Text) -> Result<()> {
    for (index, word) in text.split('+').enumerate() {
        let word = percent_decode_str(word).decode_utf8();
        out.extend((index > 0).then_some(' '));
        out.push_str(&word.map_err(|_| Error::new("the escapes in the text are not UTF-8").with_value(text))?);
    }
    Ok(())
}

fn encode(encoding: &Encoding, text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    encoding.encode(text, &mut bytes).map_err(|fault| fault.error(encoding))?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of, written};

    #[test]
    fn damaged_text_is_an_error() {
        assert!(from_hex("abc").is_err() && from_hex("+1").is_err() && from_hex("é").is_err());
        assert!(from_base64("a").is_err() && from_base64("ab*=").is_err());
        assert!(url_decode("%E9", &mut Text::default()).is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn encodings_can_be_undone(bytes in prop::collection::vec(any::<u8>(), 0..10), text in text_of("a+ %2é😀", 8)) {
            prop_assert_eq!(&from_hex(&written(|out| hex(&bytes, out))).unwrap(), &bytes);
            for engine in [&STANDARD, &URL_SAFE_NO_PAD] {
                prop_assert_eq!(&from_base64(&written(|out| base64(engine, &bytes, out))).unwrap(), &bytes);
            }
            let escaped = utf8_percent_encode(&text, ESCAPED_IN_URLS).to_string();
            prop_assert_eq!(written(|out| url_decode(&escaped, out).unwrap()), text);
        }
    }
}
