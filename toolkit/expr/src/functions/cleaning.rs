//! Tidying text that people typed, and telling whether it has the right form.

use samovar_plugin_api::{Error, Result, Type};
use unicode_normalization::UnicodeNormalization;

use super::patterns::Pattern;
use crate::library::{Call, Library, Text};

const FORMS: [&str; 4] = ["NFC", "NFD", "NFKC", "NFKD"];

/// Latin letters that Unicode does not take apart, with what is written for them in ASCII.
#[rustfmt::skip]
const UNDIVIDED: [(char, &str); 19] = [
    ('ß', "ss"), ('Æ', "AE"), ('æ', "ae"), ('Œ', "OE"), ('œ', "oe"), ('Ø', "O"), ('ø', "o"), ('Ł', "L"), ('ł', "l"),
    ('Đ', "D"), ('đ', "d"), ('Ð', "D"), ('ð', "d"), ('Þ', "TH"), ('þ', "th"), ('Ħ', "H"), ('ħ', "h"), ('ı', "i"),
    ('ẞ', "SS"),
];

const EMAIL: &str = r"[\p{L}\p{N}!#$%&'*+/=?^_`{|}~-]+(\.[\p{L}\p{N}!#$%&'*+/=?^_`{|}~-]+)*@([\p{L}\p{N}]+(-+[\p{L}\p{N}]+)*\.)+\p{L}[\p{L}\p{N}-]*[\p{L}\p{N}]";

pub(super) fn declare(library: &mut Library) {
    library
        .function("collapse_spaces", "The text with one space for each run of any whitespace, and none at its ends.")
        .example(r#"collapse_spaces(" a \t b\n") => "a b""#)
        .formula("TRIM(s) => s.collapse_spaces()")
        .known_as("squish normalize_space")
        .with(|text: &str, out: &mut Text| {
            for word in text.split_whitespace() {
                out.extend((!out.is_empty()).then_some(' '));
                out.push_str(word);
            }
        });
    library
        .function("remove_accents", "The text without accents, and with letters such as `ø` and `ß` spelt in ASCII.")
        .example(r#"remove_accents("Łódź, Tromsø") => "Lodz, Tromso""#)
        .known_as("unaccent strip_accents")
        .with(remove_accents);
    library
        .function("normalize", "`text.normalize([form])`: the text in Unicode's form NFC, or in NFD, NFKC or NFKD.")
        .example(r#"normalize("e\u0301").len() => 1"#)
        .example(r#"normalize("ﬁ²", "NFKC") => "fi2""#)
        .with(|text: &str, out: &mut Text| normalize(text, FORMS[0], out))
        .prepared(&[Type::String], |call| {
            form(call).map(|form| move |text: &str, out: &mut Text| normalize(text, form, out))
        });
    library
        .function("snake_case", "The words of the text in small letters, with `_` between them.")
        .example(r#"snake_case("unitPrice (EUR)") => "unit_price_eur""#)
        .known_as("slugify")
        .with(snake_case);
    let about = "`text.translate(from, to)`: the text with each character of `from` replaced by the one at the same \
        position in `to`, or dropped if there is none.";
    library
        .function("translate", about)
        .example(r#"translate("1.234,5", ",.", ".") => "1234.5""#)
        .prepared(&[Type::String, Type::String], |call| Ok(translation(call.text(0), call.text(1))));
    library
        .function("is_digits", "Whether the text is one or more of the digits 0 to 9; false for null.")
        .example(r#"is_digits("007") => true"#)
        .known_as("is_digit")
        .with(|text: Option<&str>| text.is_some_and(is_digits));
    library
        .function("is_luhn", "Whether the text is digits that pass Luhn's check, as a card number; false for null.")
        .example(r#"is_luhn("79927398713") => true"#)
        .kettle("LuhnCheck(s) => s.is_luhn()")
        .known_as("luhn luhn_check")
        .with(|text: Option<&str>| text.is_some_and(is_luhn));
    library
        .function("is_email", "Whether the text has the usual form of an email address; false for null.")
        .example(r#"is_email("jo@example.org") => true"#)
        .example(r#"is_email("jo..doe@example") => false"#)
        .kettle("isMailValid(s) => s.is_email()")
        .prepared(&[], |_| {
            Pattern::whole(EMAIL).map(|it| move |text: Option<&str>| text.map_or(Ok(false), |text| it.is_match(text)))
        });
}

/// Only the accents of the Latin, Greek and Cyrillic alphabets go: the marks of other scripts are vowels and the like.
fn remove_accents(text: &str, out: &mut Text) {
    if text.is_ascii() {
        return out.push_str(text);
    }
    for c in text.nfd().filter(|c| !('\u{300}'..='\u{36F}').contains(c)).nfc() {
        match UNDIVIDED.iter().find(|(letter, _)| *letter == c) {
            Some((_, plain)) => out.push_str(plain),
            None => out.push(c),
        }
    }
}

fn form(call: &Call) -> Result<&'static str> {
    let name = call.text(0);
    let unknown = || Error::new("there is no such normal form").with_value(name).suggesting(name, "forms", FORMS);
    FORMS.into_iter().find(|form| form.eq_ignore_ascii_case(name)).ok_or_else(unknown)
}

fn normalize(text: &str, form: &str, out: &mut Text) {
    match form {
        _ if text.is_ascii() => out.push_str(text),
        "NFC" => out.extend(text.nfc()),
        "NFD" => out.extend(text.nfd()),
        "NFKC" => out.extend(text.nfkc()),
        _ => out.extend(text.nfkd()),
    }
}

/// A word also starts at a capital after a small letter, and at the last of several capitals before one.
fn snake_case(text: &str, out: &mut Text) {
    let (mut characters, mut before) = (text.chars().peekable(), ' ');
    while let Some(c) = characters.next() {
        let is_hump =
            c.is_uppercase() && (!before.is_uppercase() || characters.peek().is_some_and(|c| c.is_lowercase()));
        if c.is_alphanumeric() {
            out.extend((!out.is_empty() && (is_hump || !before.is_alphanumeric())).then_some('_'));
            out.extend(c.to_lowercase());
        }
        before = c;
    }
}

pub(super) fn translation(from: &str, to: &str) -> impl Fn(&str, &mut Text) + use<> {
    let mut pairs: Vec<(char, Option<char>)> =
        from.chars().zip(to.chars().map(Some).chain(std::iter::repeat(None))).collect();
    pairs.sort_by_key(|pair| pair.0);
    pairs.dedup_by_key(|pair| pair.0);
    move |text, out| {
        let replaced = |c| pairs.binary_search_by_key(&c, |pair| pair.0).map_or(Some(c), |found| pairs[found].1);
        out.extend(text.chars().filter_map(replaced));
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_luhn(text: &str) -> bool {
    let weighted = |(place, digit): (usize, u8)| u64::from(digit - b'0') << (place % 2);
    is_digits(text) && text.bytes().rev().enumerate().map(weighted).map(|n| n / 10 + n % 10).sum::<u64>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::functions::testing::written;

    #[test]
    fn other_scripts_keep_their_marks() {
        assert_eq!(written(|out| remove_accents("e\u{301}ǿά 한글 が हिंदी", out)), "eoα 한글 が हिंदी");
    }

    #[test]
    fn words_start_at_capitals() {
        assert_eq!(written(|out| snake_case("_parseXMLFile2Go É", out)), "parse_xml_file2_go_é");
    }
}
