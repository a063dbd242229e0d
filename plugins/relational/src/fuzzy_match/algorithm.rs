//! The ways to compare two texts, and quick bounds that rule most pairs out.

use samovar_expr::similarity;
use samovar_plugin_api::{Result, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// A distance: how many characters must be added, removed or changed.
    #[default]
    Levenshtein,
    /// A distance in which swapping two neighbours is also one edit.
    DamerauLevenshtein,
    /// A similarity from 0 to 1, of the characters that are near the same place.
    Jaro,
    /// As `jaro`, and higher for texts that start alike.
    JaroWinkler,
    /// A similarity from 0 to 1: the share of the pairs of neighbouring letters that both have.
    PairSimilarity,
    /// Equal Metaphone codes.
    Metaphone,
    /// Equal Double Metaphone codes.
    DoubleMetaphone,
    /// Equal Soundex codes.
    Soundex,
    /// Equal Refined Soundex codes.
    RefinedSoundex,
}

/// A text, ready for many comparisons.
#[derive(Default)]
pub struct Word {
    pub text: String,
    len: u32,
    /// A bit for each of its characters. Several share each bit.
    letters: u64,
    /// Its sorted pairs of letters, if the algorithm needs them.
    pairs: Vec<(char, char)>,
}

impl Algorithm {
    /// With every edit costing 1, as in Kettle, Needleman-Wunsch is Levenshtein.
    pub const KETTLE: &[(&str, Self)] = &[
        ("levenshtein", Self::Levenshtein),
        ("needlemanwunsch", Self::Levenshtein),
        ("dameraulevenshtein", Self::DamerauLevenshtein),
        ("jaro", Self::Jaro),
        ("jarowinkler", Self::JaroWinkler),
        ("pairsimilarity", Self::PairSimilarity),
        ("metaphone", Self::Metaphone),
        ("doublemataphone", Self::DoubleMetaphone),
        ("soundex", Self::Soundex),
        ("refinedsoundex", Self::RefinedSoundex),
    ];

    /// Integer for a distance, Number for a similarity and String for a code.
    pub fn measure_type(self) -> Type {
        match self {
            Self::Levenshtein | Self::DamerauLevenshtein => Type::Integer,
            Self::Jaro | Self::JaroWinkler | Self::PairSimilarity => Type::Number,
            _ => Type::String,
        }
    }

    /// The word of an algorithm that goes by sound is the text's code.
    pub fn word(self, text: &str, mind_case: bool) -> Result<Word> {
        let text = match self {
            Self::Metaphone => similarity::metaphone(text),
            Self::DoubleMetaphone => similarity::double_metaphone(text),
            Self::Soundex => similarity::soundex(text)?,
            Self::RefinedSoundex => similarity::refined_soundex(text)?,
            _ if mind_case => text.to_owned(),
            Self::PairSimilarity => text.to_uppercase(),
            _ => text.to_lowercase(),
        };
        let mut pairs = Vec::new();
        if self == Self::PairSimilarity {
            pairs.extend(text.split_ascii_whitespace().flat_map(|word| word.chars().zip(word.chars().skip(1))));
            pairs.sort_unstable();
        }
        let letters = text.chars().fold(0, |letters, letter| letters | 1 << (letter as u32 % 61));
        Ok(Word { len: text.chars().count() as u32, letters, pairs, text })
    }

    /// A measure that is at least as close as the real one.
    #[inline]
    pub fn at_best(self, a: &Word, b: &Word) -> f64 {
        let shared_by = |one: &Word, other: &Word| one.len - (one.letters & !other.letters).count_ones();
        let shared = f64::from(shared_by(a, b).min(shared_by(b, a)));
        match self {
            Self::Levenshtein | Self::DamerauLevenshtein => f64::from(a.len.max(b.len)) - shared,
            Self::JaroWinkler if a.text.bytes().next() == b.text.bytes().next() => f64::INFINITY,
            Self::Jaro | Self::JaroWinkler if shared > 0.0 => {
                (shared / f64::from(a.len) + shared / f64::from(b.len) + 1.0) / 3.0 + 1e-9
            }
            _ => f64::INFINITY,
        }
    }

    /// The distance or the similarity. Texts that have no pair of letters between them give NaN, which no bounds hold.
    pub fn measure(self, a: &Word, b: &Word) -> Result<f64> {
        match self {
            Self::Levenshtein => similarity::levenshtein(&a.text, &b.text).map(|edits| edits as f64),
            Self::DamerauLevenshtein => similarity::damerau_levenshtein(&a.text, &b.text).map(|edits| edits as f64),
            Self::Jaro => similarity::compare(&a.text, &b.text, similarity::jaro),
            Self::JaroWinkler => similarity::compare(&a.text, &b.text, similarity::jaro_winkler),
            _ if a.len + b.len == 0 => Ok(1.0),
            _ => Ok((2 * in_both(&a.pairs, &b.pairs)) as f64 / (a.pairs.len() + b.pairs.len()) as f64),
        }
    }
}

/// How many items two sorted lists share.
fn in_both<T: Ord>(a: &[T], b: &[T]) -> usize {
    let (mut left, mut right, mut count) = (0, 0, 0);
    while let Some(order) = a.get(left).zip(b.get(right)).map(|(a, b)| a.cmp(b)) {
        count += usize::from(order.is_eq());
        left += usize::from(order.is_le());
        right += usize::from(order.is_ge());
    }
    count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Algorithm::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn no_measure_is_closer_than_its_bound(a in "[a-dé$ ]{0,8}", b in "[a-dé$ ]{0,8}") {
            for algorithm in [Levenshtein, DamerauLevenshtein, Jaro, JaroWinkler] {
                let [a, b] = [&a, &b].map(|text| algorithm.word(text, false).unwrap());
                let (bound, measure) = (algorithm.at_best(&a, &b), algorithm.measure(&a, &b).unwrap());
                let holds = if matches!(algorithm, Jaro | JaroWinkler) { measure <= bound } else { bound <= measure };
                prop_assert!(holds, "{:?} gives {} past {}", algorithm, measure, bound);
            }
        }
    }
}
