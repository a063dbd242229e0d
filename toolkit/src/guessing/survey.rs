//! The first look at a column: its nulls, its padding, and how its values are spelt.

use samovar_plugin_api::{Format, Trim, Type};

use super::dates::{Dates, Shape};
use super::numbers::{Numbers, Spelt, widen};
use super::shortened;
use super::trial::{Reading, Spelling};
use crate::values::trim;

/// What programs and people write for a missing value.
const MARKERS: [&str; 13] =
    ["NA", "N/A", "N.A.", "#N/A", "NULL", "(null)", "None", "nil", "NaN", "\\N", "-", "--", "?"];
/// For true and for false.
const BOOLEANS: [[&str; 2]; 5] = [["true", "false"], ["yes", "no"], ["t", "f"], ["y", "n"], ["1", "0"]];
const EXAMPLES: usize = 3;

/// What one text seems to be, whatever the rest of its column is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Null,
    Number,
    Date,
    Boolean,
    Text,
}

pub fn look(text: &str) -> Look {
    let text = trim(text, Trim::Both);
    match text {
        _ if text.is_empty() || is_marker(text) => Look::Null,
        _ if Spelt::of(text).is_some_and(|spelt| spelt.is_number()) => Look::Number,
        _ if Shape::of(text).is_some() => Look::Date,
        _ if boolean(text).is_some_and(|(pair, _)| pair < 2) => Look::Boolean,
        _ => Look::Text,
    }
}

fn is_marker(text: &str) -> bool {
    MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

/// Its place among the [`BOOLEANS`].
fn boolean(text: &str) -> Option<(usize, usize)> {
    BOOLEANS.as_flattened().iter().position(|word| word.eq_ignore_ascii_case(text)).map(|at| (at / 2, at % 2))
}

#[derive(Default)]
pub struct Survey {
    pub empty: u64,
    /// Those of only spaces.
    pub blank: u64,
    /// The first marker of a null, as `null-if` must spell it, and how often it comes.
    pub marker: Option<(String, u64)>,
    /// All other values.
    pub filled: u64,
    /// Those of them with spaces around them, and with one before.
    pub padded: u64,
    indented: u64,
    /// The least and the most characters.
    pub lengths: Option<(usize, usize)>,
    /// The least and the greatest text.
    pub range: Option<(String, String)>,
    pub examples: Vec<String>,
    numbers: Numbers,
    pub dates: Dates,
    booleans: [[u64; 2]; BOOLEANS.len()],
}

impl Survey {
    pub fn see(&mut self, whole: &str) {
        if whole.is_empty() {
            self.empty += 1;
            return;
        }
        widen(&mut self.lengths, whole.chars().count());
        let text = trim(whole, Trim::Both);
        if text.is_empty() {
            self.blank += 1;
            return;
        }
        self.note_text(text);
        if is_marker(text) {
            let spelt = whole.trim_end_matches(' ');
            let (marker, count) = self.marker.get_or_insert_with(|| (spelt.to_owned(), 0));
            if marker.eq_ignore_ascii_case(spelt) {
                *count += 1;
                return;
            }
        }
        self.filled += 1;
        self.padded += u64::from(text.len() < whole.len());
        self.indented += u64::from(whole.starts_with(' '));
        self.numbers.see(text);
        self.dates.see(text);
        if let Some((pair, word)) = boolean(text) {
            self.booleans[pair][word] += 1;
        }
    }

    fn note_text(&mut self, text: &str) {
        let (least, most) = self.range.get_or_insert_with(|| (text.to_owned(), text.to_owned()));
        if text < least.as_str() {
            text.clone_into(least);
        } else if text > most.as_str() {
            text.clone_into(most);
        }
        if self.examples.len() < EXAMPLES && !self.examples.iter().any(|known| known == text) {
            let example = shortened(text);
            if !self.examples.contains(&example) {
                self.examples.push(example);
            }
        }
    }

    /// Whether the spaces around its values are layout rather than data: they even out the lengths, or follow separators.
    pub fn is_laid_out(&self) -> bool {
        let is_even = self.lengths.is_some_and(|(least, most)| least == most);
        self.padded > 0 && (is_even || self.indented * 4 >= self.filled * 3)
    }

    /// Those that may take most of its values.
    pub fn readings(&self) -> Vec<Reading> {
        let most = self.filled / 2 + 1;
        let mut readings = self.numbers.readings(most);
        readings.extend(self.dates.readings(most));
        if let Some(pair) = self.booleans.iter().position(|[yes, no]| yes + no >= most) {
            // Without its opposite, `F` may well be a grade, and `NO` a country.
            let is_alone = BOOLEANS[pair][0] != "true" && self.booleans[pair].contains(&0);
            let is_aside = is_alone || BOOLEANS[pair][0] == "1";
            let spelling = Spelling::Boolean(BOOLEANS[pair]);
            readings.push(Reading { is_aside, ..Reading::new(Type::Boolean, Format::default(), spelling, "Boolean") });
        }
        let trim = if self.padded + self.blank > 0 { Trim::Both } else { Trim::None };
        readings.iter_mut().for_each(|reading| reading.format.trim = trim);
        readings
    }
}
