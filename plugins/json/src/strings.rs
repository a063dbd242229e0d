//! The escapes of JSON's strings.

use samovar_plugin_api::{Error, Result};

/// Appends the text that stands between a string's quotes.
pub fn unescape(mut rest: &str, out: &mut String) -> Result<()> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(at) = rest.find('\\') {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let escaped = match rest[1..].chars().next() {
            Some('u') => {
                let units = [unit(rest), rest.get(6..).and_then(unit)].into_iter().map_while(|unit| unit);
                char::decode_utf16(units)
                    .next()
                    .and_then(|found| found.ok())
                    .map(|found| (found, 6 * found.len_utf16()))
            }
            Some('b') => Some(('\u{8}', 2)),
            Some('f') => Some(('\u{c}', 2)),
            Some('n') => Some(('\n', 2)),
            Some('r') => Some(('\r', 2)),
            Some('t') => Some(('\t', 2)),
            other => other.map(|itself| (itself, 1 + itself.len_utf8())),
        };
        let half = || Error::new(format!("`{}` is only half of a character", &rest[..rest.floor_char_boundary(6)]));
        let (character, len) = escaped.ok_or_else(half)?;
        out.push(character);
        rest = &rest[len..];
    }
    out.push_str(rest);
    Ok(())
}

/// Gives `text` as a string with its quotes, in pieces. Kettle also escapes `/` and two ranges of Unicode.
pub fn quote(text: &str, as_kettle: bool, mut push: impl FnMut(&str)) {
    const HEX: &str = "0123456789ABCDEF";
    let suspect =
        |byte: u8| byte < b' ' || matches!(byte, b'"' | b'\\') || (as_kettle && (byte == b'/' || byte > b'~'));
    let mut done = 0;
    push("\"");
    if text.bytes().fold(false, |found, byte| found | suspect(byte)) {
        for (at, character) in text.char_indices() {
            let escape = match character {
                '"' => "\\\"",
                '\\' => "\\\\",
                '\u{8}' => "\\b",
                '\u{c}' => "\\f",
                '\n' => "\\n",
                '\r' => "\\r",
                '\t' => "\\t",
                '\0'..' ' => "\\u",
                '/' if as_kettle => "\\/",
                '\u{7f}'..='\u{9f}' | '\u{2000}'..='\u{20ff}' if as_kettle => "\\u",
                _ => continue,
            };
            push(&text[done..at]);
            push(escape);
            if escape == "\\u" {
                [12, 8, 4, 0].iter().for_each(|shift| push(&HEX[(character as usize >> shift) & 15..][..1]));
            }
            done = at + character.len_utf8();
        }
    }
    push(&text[done..]);
    push("\"");
}

pub fn quoted(text: &str, as_kettle: bool) -> String {
    let mut out = String::new();
    quote(text, as_kettle, |piece| out.push_str(piece));
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tape::tests::seeded())]

        #[test]
        fn a_quoted_text_is_read_back(text in r#"(?s).{0,20}|[\x00-\x20"\\/€\x7f]{0,9}"#, as_kettle: bool) {
            prop_assert_eq!(serde_json::from_str::<String>(&quoted(&text, as_kettle)).unwrap(), text);
        }

        #[test]
        fn any_character_can_be_escaped(text: String) {
            let (escaped, mut read) = (text.encode_utf16().map(|unit| format!("\\u{unit:04x}")), String::new());
            unescape(&escaped.collect::<String>(), &mut read).unwrap();
            prop_assert_eq!(read, text);
        }
    }
}
