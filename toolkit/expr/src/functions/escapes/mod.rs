//! Escaping text for XML, HTML and SQL, and writing it in hexadecimal.

mod entities;

use std::fmt::Write;

use samovar_plugin_api::{Error, Result};

use self::entities::{html_character, html_name};
use crate::library::{Library, Text};

const XML_ENTITIES: [(&str, char); 5] = [("lt", '<'), ("gt", '>'), ("amp", '&'), ("quot", '"'), ("apos", '\'')];

pub(super) fn declare(library: &mut Library) {
    library
        .function("escape_xml", "The text with XML's five entities, and numbers beyond ASCII.")
        .example(r#"escape_xml("a<é") => "a&lt;&#233;""#)
        .kettle("escapeXml(s) => s.escape_xml()")
        .with(escape_xml);
    library
        .function("unescape_xml", "The text with XML's five entities and numbers resolved.")
        .example(r#"unescape_xml("a&lt;&#233;") => "a<é""#)
        .kettle("unEscapeXml(s) => s.unescape_xml()")
        .with(unescape_xml);
    library
        .function("escape_html", "The text with the entities of HTML 4, or else numbers.")
        .example(r#"escape_html("a<é") => "a&lt;&eacute;""#)
        .kettle("escapeHtml(s) => s.escape_html()")
        .with(escape_html);
    library
        .function("unescape_html", "The text with HTML 4's entities and numbers resolved.")
        .example(r#"unescape_html("&euro;5") => "€5""#)
        .kettle("unEscapeHtml(s) => s.unescape_html()")
        .with(unescape_html);
    library
        .function("cdata", "The text as an XML CDATA section, split wherever the text would end it.")
        .example(r#"cdata("a<b") => "<![CDATA[a<b]]>""#)
        .kettle("protectXMLCDATA(s) => s.cdata()")
        .with(cdata);
    library
        .function("escape_sql", "The text with each `'` doubled.")
        .example(r#"escape_sql("O'Neil") => "O''Neil""#)
        .kettle("escapeSQL(s) => s.escape_sql()")
        .with(escape_sql);
    library
        .function("latin1_to_hex", "Two hexadecimal digits for each UTF-16 unit of the text: those of its low byte.")
        .example(r#"latin1_to_hex("Aé") => "41E9""#)
        .with(|text: &str, out: &mut Text| to_hex(text, 2, out));
    library
        .function("hex_to_latin1", "The text that has one character for each two hexadecimal digits.")
        .example(r#"hex_to_latin1("41E9") => "Aé""#)
        .with(|hex: &str, out: &mut Text| from_hex(hex, 2, out));
    library
        .function("utf16_to_hex", "Four hexadecimal digits for each UTF-16 unit of the text.")
        .example(r#"utf16_to_hex("€") => "20AC""#)
        .with(|text: &str, out: &mut Text| to_hex(text, 4, out));
    library
        .function("hex_to_utf16", "The text that has one UTF-16 unit for each four hexadecimal digits.")
        .example(r#"hex_to_utf16("20AC") => "€""#)
        .with(|hex: &str, out: &mut Text| from_hex(hex, 4, out));
}

fn escape_xml(text: &str, out: &mut Text) {
    escape(text, |c| XML_ENTITIES.iter().find(|(_, known)| *known == c).map(|(name, _)| *name), out);
}

fn escape_html(text: &str, out: &mut Text) {
    escape(text, html_name, out);
}

fn escape(text: &str, name_of: impl Fn(char) -> Option<&'static str>, out: &mut Text) {
    for c in text.chars() {
        let is_plain = c.is_ascii() && !matches!(c, '<' | '>' | '&' | '"' | '\'');
        let _ = match if is_plain { None } else { name_of(c) } {
            Some(name) => write!(out, "&{name};"),
            None if c.is_ascii() => out.write_char(c),
            None => write!(out, "&#{};", u32::from(c)),
        };
    }
}

pub(super) fn xml_character(name: &str) -> Option<char> {
    XML_ENTITIES.iter().find(|(known, _)| *known == name).map(|(_, c)| *c)
}

fn unescape_xml(text: &str, out: &mut Text) {
    unescape(text, xml_character, out);
}

fn unescape_html(text: &str, out: &mut Text) {
    unescape(text, html_character, out);
}

/// The character of the reference `&name;`, which is a number or is known to `character_of`.
pub(super) fn resolve(name: &str, character_of: fn(&str) -> Option<char>) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else { return character_of(name) };
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

fn unescape(text: &str, character_of: fn(&str) -> Option<char>, out: &mut Text) {
    let mut pieces = text.split('&');
    out.push_str(pieces.next().unwrap_or_default());
    for piece in pieces {
        let reference = piece.split_once(';').and_then(|(name, rest)| Some((resolve(name, character_of)?, rest)));
        let (c, rest) = reference.unwrap_or(('&', piece));
        out.push(c);
        out.push_str(rest);
    }
}

fn cdata(text: &str, out: &mut Text) {
    out.push_str("<![CDATA[");
    for piece in text.split_inclusive("]]>") {
        match piece.strip_suffix("]]>") {
            Some(before) => [before, "]]]]><![CDATA[>"].into_iter().for_each(|part| out.push_str(part)),
            None => out.push_str(piece),
        }
    }
    out.push_str("]]>");
}

fn escape_sql(text: &str, out: &mut Text) {
    out.extend(text.chars().flat_map(|c| std::iter::repeat_n(c, if c == '\'' { 2 } else { 1 })));
}

fn to_hex(text: &str, width: usize, out: &mut Text) {
    let digit = |unit: u16, place: usize| char::from(b"0123456789ABCDEF"[usize::from(unit >> (4 * place) & 15)]);
    out.extend(text.encode_utf16().flat_map(|unit| (0..width).rev().map(move |place| digit(unit, place))));
}

/// Digits that do not fill a unit are those of the first, which then lacks its leading zeros.
fn from_hex(hex: &str, width: usize, out: &mut Text) -> Result<()> {
    if let Some(c) = hex.chars().find(|c| !c.is_ascii_hexdigit()) {
        return Err(Error::new(format!("`{c}` is no hexadecimal digit")).with_value(hex));
    }
    let value = |digit: &u8| char::from(*digit).to_digit(16).unwrap_or(0) as u16;
    let units = hex.as_bytes().rchunks(width).rev().map(|digits| digits.iter().fold(0, |unit, d| unit << 4 | value(d)));
    for c in char::decode_utf16(units) {
        out.push(c.map_err(|_| Error::new("the digits hold half of a UTF-16 pair").with_value(hex))?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of, written};

    #[test]
    fn xml_and_html_know_different_names() {
        assert_eq!(written(|out| escape_xml("<é'😀", out)), "&lt;&#233;&apos;&#128512;");
        assert_eq!(written(|out| escape_html("<é'ő", out)), "&lt;&eacute;'&#337;");
        assert_eq!(written(|out| unescape_xml("&amp;lt; &eacute; &#x41;&#65; & &#;", out)), "&lt; &eacute; AA & &#;");
    }

    #[test]
    fn text_cannot_end_its_cdata_section() {
        assert_eq!(written(|out| cdata("a]]>b", out)), "<![CDATA[a]]]]><![CDATA[>b]]>");
    }

    #[test]
    fn odd_hex_digits_lack_a_leading_zero() {
        assert_eq!(written(|out| from_hex("941e9", 2, out).unwrap()), "\tAé");
        assert!(from_hex("4G", 2, &mut Text::default()).is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn escapes_can_be_undone(text in text_of("amp<>&;#1\"'é€😀", 10)) {
            prop_assert_eq!(&written(|out| unescape_xml(&written(|out| escape_xml(&text, out)), out)), &text);
            prop_assert_eq!(&written(|out| unescape_html(&written(|out| escape_html(&text, out)), out)), &text);
            prop_assert_eq!(&written(|out| from_hex(&written(|out| to_hex(&text, 4, out)), 4, out).unwrap()), &text);
        }
    }
}
