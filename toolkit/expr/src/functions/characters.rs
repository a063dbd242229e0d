//! Changing the letter case of text, and keeping or dropping kinds of characters.

use std::sync::LazyLock;

use regex::Regex;
use samovar_plugin_api::Type;
use samovar_toolkit::values;

use super::cleaning::translation;
use crate::library::{Library, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("upper", "The text in capitals.")
        .example(r#"upper("straße") => "STRASSE""#)
        .kettle("upper(s) => s.upper()")
        .formula("UPPER(s) => s.upper()")
        .java("s.toUpperCase() => s.upper()")
        .known_as("to_uppercase")
        .with(upper);
    library
        .function("lower", "The text in small letters.")
        .example(r#"lower("ÉCOLE") => "école""#)
        .kettle("lower(s) => s.lower()")
        .formula("LOWER(s) => s.lower()")
        .java("s.toLowerCase() => s.lower()")
        .known_as("to_lowercase")
        .with(lower);
    library.function("to_upper", "Rhai's name for `upper`.").example(r#"to_upper("a") => "A""#).with(upper);
    library.function("to_lower", "Rhai's name for `lower`.").example(r#"to_lower("A") => "a""#).with(lower);
    library
        .function("init_cap", "The text with a capital at the start of each word, and small letters elsewhere.")
        .example(r#"init_cap("anne-MARIE o'neil") => "Anne-Marie O'Neil""#)
        .kettle("initCap(s) => s.init_cap()")
        .known_as("title_case capitalize proper")
        .with(init_cap);
    library
        .function("fold_case", "The text in a form that compares without regard to letter case.")
        .example(r#"fold_case("Émile") == fold_case("éMILE") => true"#)
        .java("s.equalsIgnoreCase(t) => s.fold_case() == t.fold_case()")
        .known_as("equals_ignore_case casefold")
        .with(fold_case);
    library
        .function("only_digits", "The digits of the text.")
        .example(r#"only_digits("+47 (55) 12-34") => "47551234""#)
        .kettle("getDigitsOnly(s) => s.only_digits()")
        .with(|text: &str, out: &mut Text| out.extend(text.chars().filter(|&c| is_digit(c))));
    library
        .function("remove_digits", "The text without its digits.")
        .example(r#"remove_digits("B52s") => "Bs""#)
        .kettle("removeDigits(s) => s.remove_digits()")
        .with(|text: &str, out: &mut Text| out.extend(text.chars().filter(|&c| !is_digit(c))));
    library
        .function("remove_chars", "`text.remove_chars(characters)`: the text without any of these characters.")
        .example(r#"remove_chars("(55) 12-34", "()- ") => "551234""#)
        .kettle(r#"removeCRLF(s) => s.remove_chars("\r\n")"#)
        .prepared(&[Type::String], |call| Ok(translation(call.text(0), "")));
}

fn upper(text: &str, out: &mut Text) {
    if !out.push_recased(text, b'a') {
        recase(text, char::to_ascii_uppercase, char::to_uppercase, out);
    }
}

fn lower(text: &str, out: &mut Text) {
    match out.push_recased(text, b'A') {
        true => {}
        // The one letter whose small form depends on its place in the word.
        false if text.contains('Σ') => out.push_str(&text.to_lowercase()),
        false => recase(text, char::to_ascii_lowercase, char::to_lowercase, out),
    }
}

fn recase<I: Iterator<Item = char>>(
    text: &str,
    ascii: impl Fn(&char) -> char,
    other: impl Fn(char) -> I,
    out: &mut Text,
) {
    text.chars().for_each(|c| if c.is_ascii() { out.push(ascii(&c)) } else { out.extend(other(c)) });
}

fn init_cap(text: &str, out: &mut Text) {
    let mut starts_word = true;
    for c in text.chars() {
        out.extend(if starts_word { c.to_uppercase().next() } else { c.to_lowercase().next() });
        starts_word = !(c.is_alphabetic() || is_digit(c) || c == '_');
    }
}

fn fold_case(text: &str, out: &mut Text) {
    if text.is_ascii() { lower(text, out) } else { out.extend(text.chars().map(values::fold_case)) }
}

/// A decimal digit of any script. `char::is_numeric` alone would also take `½` and `²`.
fn is_digit(c: char) -> bool {
    static DIGIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{Nd}").expect("the class exists"));
    c.is_ascii_digit() || (!c.is_ascii() && c.is_numeric() && DIGIT.is_match(c.encode_utf8(&mut [0; 4])))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of, written};

    #[test]
    fn words_start_after_anything_but_a_letter_a_digit_or_an_underscore() {
        assert_eq!(written(|out| init_cap("élan o'NEIL mc-coy 12B a_B", out)), "Élan O'Neil Mc-Coy 12b A_b");
    }

    #[test]
    fn digits_are_decimal_ones_of_any_script() {
        assert_eq!(['7', '٣', '½', '²', 'x'].map(is_digit), [true, true, false, false, false]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn case_changes_agree_with_the_standard_library(text in prop_oneof![text_of("aZ ßΣİé", 20), text_of("azAZ@[`{", 50)]) {
            prop_assert_eq!(written(|out| upper(&text, out)), text.to_uppercase());
            prop_assert_eq!(written(|out| lower(&text, out)), text.to_lowercase());
        }
    }
}
