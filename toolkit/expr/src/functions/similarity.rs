//! How alike two texts are, and how a word sounds.

use rphonetic::{DoubleMetaphone, Encoder, Metaphone, RefinedSoundex, Soundex};
use samovar_plugin_api::{Error, Result};

use crate::library::Library;

/// The most pairs of characters that one comparison may look at, which takes about a second.
const MAX_PAIRS: usize = 1 << 28;

/// A phonetic code is settled long before this many characters, and the encoders take quadratic time.
const MAX_WORD: usize = 1000;

pub(super) fn declare(library: &mut Library) {
    library
        .function("levenshtein", "How many characters must be added, removed or changed to make two texts equal.")
        .example(r#"levenshtein("form", "from") => 2"#)
        .known_as("edit_distance")
        .with(levenshtein);
    library
        .function("damerau_levenshtein", "As `levenshtein`, where swapping two neighbours is one edit.")
        .example(r#"damerau_levenshtein("form", "from") => 1"#)
        .with(damerau_levenshtein);
    library
        .function("jaro", "The Jaro similarity of two texts, from 0 to 1.")
        .example(r#"jaro("martha", "marhta").round(3) => 0.944"#)
        .with(|a: &str, b: &str| compare(a, b, jaro));
    library
        .function("jaro_winkler", "As `jaro`, and higher for texts that start alike.")
        .example(r#"jaro_winkler("martha", "marhta").round(3) => 0.961"#)
        .with(|a: &str, b: &str| compare(a, b, jaro_winkler));
    library
        .function("soundex", "The Soundex code of a word. A letter beyond A to Z is an error.")
        .example(r#"soundex("Robert") => "R163""#)
        .with(soundex);
    library
        .function("refined_soundex", "The Refined Soundex code of a word. A letter beyond A to Z is an error.")
        .example(r#"refined_soundex("testing") => "T6036084""#)
        .with(refined_soundex);
    library
        .function("metaphone", "The Metaphone code of a word, of up to four characters.")
        .example(r#"metaphone("Knight") => "NT""#)
        .with(metaphone);
    library
        .function("double_metaphone", "The first Double Metaphone code of a word, of up to four characters.")
        .example(r#"double_metaphone("Schmidt") => "XMT""#)
        .with(double_metaphone);
}

/// `measure` of two texts, unless they are too long for it.
pub fn compare<T>(a: &str, b: &str, measure: fn(&str, &str) -> T) -> Result<T> {
    if a.len().saturating_mul(b.len()) > MAX_PAIRS {
        return Err(Error::new(format!("texts of {} and {} bytes are too long to compare", a.len(), b.len())));
    }
    Ok(measure(a, b))
}

pub fn levenshtein(a: &str, b: &str) -> Result<i64> {
    compare(a, b, strsim::levenshtein).map(|edits| edits as i64)
}

pub fn damerau_levenshtein(a: &str, b: &str) -> Result<i64> {
    compare(a, b, strsim::osa_distance).map(|edits| edits as i64)
}

pub fn jaro(a: &str, b: &str) -> f64 {
    if a.is_empty() { 0.0 } else { strsim::jaro(a, b) }
}

/// Unlike the usual formula, Kettle's counts the whole common prefix and scales it to the longer text.
pub fn jaro_winkler(a: &str, b: &str) -> f64 {
    let jaro = jaro(a, b);
    if jaro < 0.7 {
        return jaro;
    }
    let prefix = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    let longer = a.chars().count().max(b.chars().count());
    jaro + (1.0 / longer as f64).min(0.1) * prefix as f64 * (1.0 - jaro)
}

pub fn soundex(word: &str) -> Result<String> {
    english(word).map(|word| Soundex::default().encode(&word))
}

pub fn refined_soundex(word: &str) -> Result<String> {
    english(word).map(|word| RefinedSoundex::default().encode(&word))
}

/// The letters of the word in capitals. The Soundex encoders panic on any but A to Z.
fn english(word: &str) -> Result<String> {
    let letters: String = word.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_uppercase).collect();
    match letters.chars().find(|c| !c.is_ascii()) {
        Some(letter) => Err(Error::new(format!("Soundex has no code for the letter `{letter}`")).with_value(word)),
        None => Ok(letters),
    }
}

/// The word in capitals, with one ASCII character for each: the Metaphone encoders take characters for bytes.
fn in_ascii(word: &str, other: impl Fn(char) -> char) -> String {
    word.chars().flat_map(char::to_uppercase).take(MAX_WORD).map(|c| if c.is_ascii() { c } else { other(c) }).collect()
}

pub fn metaphone(word: &str) -> String {
    if word.chars().nth(1).is_none() {
        return word.to_uppercase();
    }
    Metaphone::default().encode(&in_ascii(word, |_| '?'))
}

pub fn double_metaphone(word: &str) -> String {
    let sound = |letter| match letter {
        'Ç' => 'S',
        'Ñ' => 'N',
        _ => '?',
    };
    DoubleMetaphone::default().encode(&in_ascii(word, sound))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of};

    #[test]
    fn the_whole_common_prefix_counts() {
        assert!((jaro_winkler("martha", "marhta") - 0.961_111_111).abs() < 1e-9);
        assert!(jaro_winkler("abcdefgx", "abcdefgy") > strsim::jaro_winkler("abcdefgx", "abcdefgy"));
    }

    #[test]
    fn letters_beyond_ascii_are_sounded_skipped_or_refused() {
        assert_eq!([double_metaphone("François"), metaphone("Müller")], ["FRNS", "MLR"]);
        assert_eq!(english("Straße 1").unwrap(), "STRASSE");
        assert!(english("Müller").is_err());
    }

    #[test]
    fn huge_texts_are_refused() {
        let text = "a".repeat(100_000);
        assert!(compare(&text, &text, strsim::levenshtein).is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_word_has_short_metaphone_codes(word in text_of("aeicghjlmstwxzéß😀 ", 7)) {
            prop_assert!(metaphone(&word).len() <= 4 && double_metaphone(&word).len() <= 4);
        }
    }
}
