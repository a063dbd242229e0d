//! What the tests of the functions share.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::library::Text;

pub fn seeded() -> Config {
    Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Texts of up to `most` characters of `alphabet`.
pub fn text_of(alphabet: &str, most: usize) -> impl Strategy<Value = String> + use<> {
    let character = prop::sample::select(alphabet.chars().collect::<Vec<_>>());
    prop::collection::vec(character, 0..=most).prop_map(String::from_iter)
}

/// What a function writes.
pub fn written(write: impl FnOnce(&mut Text)) -> String {
    let mut text = Text::default();
    write(&mut text);
    String::from_utf8(text.bytes).unwrap()
}

/// The milliseconds of a date and a time with its offset.
pub fn instant(text: &str) -> i64 {
    text.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}
