//! How dates and times are spelt, and which masks might read them.
//!
//! A mask takes any count of digits and spaces, so a value counts only if all of it has the column's [`Shape`].

use samovar_plugin_api::{Format, Type};

use super::numbers::widen;
use super::trial::{Reading, Spelling};

/// What stands in a pattern for a number of one or two digits, a word, the fraction of a second, and an offset from UTC.
const NUMBER: char = '1';
const WORD: char = '2';
const FRACTION: char = '3';
const OFFSET: char = '4';

const LOCALES: [&str; 7] = ["en", "de", "es", "fr", "it", "nl", "pt"];
const LONGEST: usize = 64;
/// How many shapes of one column are told apart.
const MOST_SHAPES: usize = 8;

/// A text that may be a date or a time.
#[derive(Default)]
pub struct Shape {
    /// Its mask, but for what the whole column decides.
    pub pattern: String,
    /// The parts of its date in order: `y` for a year of four digits, [`NUMBER`] and [`WORD`].
    parts: String,
    has_time: bool,
    /// The count of digits in the fraction, and the mark before them.
    fraction: (usize, Option<char>),
    widths: Widths,
}

/// What shows only in some values of a column.
#[derive(Clone, Copy, Default)]
struct Widths {
    /// By part: it has one digit, or it is a word that is not cut short.
    unusual: [bool; 4],
    short_hour: bool,
    /// The count of `X` that its offset needs.
    offset: usize,
}

fn leading(text: &str, is_part: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()))
}

fn digits(text: &str) -> (&str, &str) {
    leading(text, |c| c.is_ascii_digit())
}

/// The text after a colon and two digits.
fn past_two_digits(text: &str) -> Option<&str> {
    Some(digits(text.strip_prefix(':')?)).filter(|(run, _)| run.len() == 2).map(|(_, rest)| rest)
}

impl Shape {
    pub fn of(text: &str) -> Option<Self> {
        if !(4..=LONGEST).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let pattern = "yyyyMMddHHmmss".get(..text.len()).filter(|_| matches!(text.len(), 8 | 14))?;
            let is_recent = text.starts_with("19") || text.starts_with("20");
            return is_recent.then(|| Self { pattern: pattern.into(), has_time: text.len() > 8, ..Self::default() });
        }
        let (mut shape, mut rest) = (Self { pattern: String::with_capacity(32), ..Self::default() }, text);
        while let Some(first) = rest.chars().next() {
            rest = match first {
                '0'..='9' => shape.number(rest)?,
                '-' | '/' | '.' | ',' | ' ' | ':' => {
                    shape.pattern.push(first);
                    &rest[1..]
                }
                _ => shape.word(rest)?,
            };
        }
        shape.is_plausible().then_some(shape)
    }

    fn part(&mut self, part: char, is_unusual: bool) -> Option<()> {
        *self.widths.unusual.get_mut(self.parts.len())? = is_unusual;
        self.parts.push(part);
        if part == 'y' {
            self.pattern.push_str("yyyy")
        } else {
            self.pattern.push(part)
        }
        Some(())
    }

    fn number<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (run, rest) = digits(text);
        match (run.len(), past_two_digits(rest)) {
            (1 | 2, Some(rest)) if !self.has_time => {
                self.widths.short_hour = run.len() == 1;
                return self.time(rest);
            }
            (1 | 2, _) => self.part(NUMBER, run.len() == 1)?,
            (4, _) => self.part('y', false)?,
            _ => return None,
        }
        Some(rest)
    }

    fn word<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (word, rest) = leading(text, char::is_alphabetic);
        match word {
            "" => return None,
            "T" | "de" | "at" => self.pattern.extend(["'", word, "'"]),
            _ => {
                self.part(WORD, word.chars().count() > 3)?;
                // In French, the point belongs to the short name of a month.
                return Some(rest.strip_prefix('.').filter(|rest| rest.starts_with(' ')).unwrap_or(rest));
            }
        }
        Some(rest)
    }

    /// `rest` follows the minutes.
    fn time<'a>(&mut self, mut rest: &'a str) -> Option<&'a str> {
        let hour = self.pattern.len();
        self.has_time = true;
        self.pattern.push_str("HH:mm");
        if let Some(after) = past_two_digits(rest) {
            self.pattern.extend([':', 's', 's', FRACTION]);
            rest = after;
            if let Some((run, after)) = rest.strip_prefix(['.', ',']).map(digits).filter(|(run, _)| !run.is_empty()) {
                (self.fraction, rest) = ((run.len(), rest.chars().next()), after);
            }
        }
        let (gap, after) = leading(rest, |c| c == ' ' || c == '\u{202F}');
        if let (half, after) = leading(after, char::is_alphabetic)
            && (half.eq_ignore_ascii_case("am") || half.eq_ignore_ascii_case("pm"))
        {
            self.pattern.replace_range(hour..hour + 2, "hh");
            self.pattern.extend([gap, "a"]);
            rest = after;
        }
        let (gap, zone) = leading(rest, |c| c == ' ');
        let (token, after) = match (zone.strip_prefix(['+', '-']).map(digits), leading(zone, char::is_uppercase)) {
            (Some((run, after)), _) => {
                let minutes = past_two_digits(after);
                self.widths.offset = [(2, true), (4, true), (2, false)]
                    .iter()
                    .position(|&form| form == (run.len(), minutes.is_none()))
                    .map(|form| form + 1)?;
                (OFFSET, minutes.unwrap_or(after))
            }
            (_, ("Z", after)) => (OFFSET, after),
            (_, (name, after)) if name.len() >= 3 => ('z', after),
            _ => return Some(rest),
        };
        self.pattern.push_str(gap);
        self.pattern.push(token);
        Some(after)
    }

    /// Whether it is not rather a version, a score or a list.
    fn is_plausible(&self) -> bool {
        let [first, _, third, _] = self.widths.unusual;
        let has_marks = |marks: &str| marks.chars().any(|mark| self.pattern.matches(mark).count() == 2);
        match &*self.parts {
            "" => self.has_time && (self.pattern.len() > "HH:mm".len() || !self.widths.short_hour),
            "111" => !third && (has_marks("/-") || (has_marks(".") && !first)),
            "y11" | "11y" => has_marks("/-."),
            "121" | "211" => !third,
            _ => !self.orders().is_empty(),
        }
    }

    /// What each of its parts may be, and the name of that order.
    fn orders(&self) -> &'static [(&'static str, &'static str)] {
        match &*self.parts {
            "" => &[("", "date")],
            "y11" | "y21" => &[("yMd", "year first")],
            "11y" => &[("dMy", "day first"), ("Mdy", "month first")],
            "111" => &[("dMy", "day first"), ("Mdy", "month first"), ("yMd", "year first")],
            "12y" => &[("dMy", "day first")],
            "121" => &[("dMy", "day first"), ("yMd", "year first")],
            "21y" | "211" => &[("Mdy", "month first")],
            "212y" => &[("EdMy", "day first")],
            "221y" => &[("EMdy", "month first")],
            _ => &[],
        }
    }
}

/// The dates of a column, by their shape.
#[derive(Default)]
pub struct Dates {
    tallies: Vec<Tally>,
    /// Of all shapes.
    pub count: u64,
}

struct Tally {
    shape: Shape,
    count: u64,
    /// The least and the most digits in a fraction of a second.
    fraction: Option<(usize, usize)>,
}

impl Dates {
    pub fn see(&mut self, text: &str) {
        let Some(shape) = Shape::of(text) else { return };
        let (widths, (digits, mark)) = (shape.widths, shape.fraction);
        self.count += 1;
        let tally = match self.tallies.iter().position(|known| known.shape.pattern == shape.pattern) {
            Some(known) => &mut self.tallies[known],
            None if self.tallies.len() == MOST_SHAPES => return,
            None => self.tallies.push_mut(Tally { shape, count: 0, fraction: None }),
        };
        tally.count += 1;
        widen(&mut tally.fraction, digits);
        let Shape { widths: known, fraction, .. } = &mut tally.shape;
        fraction.1 = fraction.1.or(mark);
        known.unusual.iter_mut().zip(widths.unusual).for_each(|(known, seen)| *known |= seen);
        known.short_hour |= widths.short_hour;
        known.offset = known.offset.max(widths.offset);
    }

    /// Those of the commonest shape, if it is that of at least `least` values. Readings of one order share a label.
    pub fn readings(&self, least: u64) -> Vec<Reading> {
        let commonest = self.tallies.iter().rev().max_by_key(|tally| tally.count);
        let Some(tally) = commonest.filter(|tally| tally.count >= least) else { return Vec::new() };
        let shape = &tally.shape;
        let locales = if shape.parts.contains(WORD) { &LOCALES[..] } else { &LOCALES[..1] };
        let mut readings = Vec::new();
        for (order, label) in shape.orders() {
            let year = order.find('y').filter(|&year| shape.parts[year..].starts_with(NUMBER));
            if year.is_some_and(|year| shape.widths.unusual[year]) {
                continue;
            }
            let (kind, mask) = tally.mask(order);
            readings.extend(locales.iter().map(|&locale| {
                let locale = (locale != LOCALES[0]).then(|| locale.to_owned());
                let format = Format { mask: Some(mask.clone()), locale, ..Format::default() };
                Reading {
                    has_short_year: year.is_some(),
                    ..Reading::new(kind, format, Spelling::Date(shape.pattern.clone()), label)
                }
            }));
        }
        readings
    }
}

impl Tally {
    fn mask(&self, order: &str) -> (Type, String) {
        let Shape { pattern, parts, widths, fraction: (_, mark), .. } = &self.shape;
        // `SSS` counts milliseconds, and so would take `.5` for 5 of them.
        let (kind, fraction) = match self.fraction.unwrap_or_default() {
            (0, 0) => (Type::Date, 0),
            (3, 3) => (Type::Date, 3),
            (_, most) => (Type::Timestamp, most.clamp(4, 9)),
        };
        let mut roles = parts.chars().zip(order.chars()).zip(widths.unusual).filter(|((part, _), _)| *part != 'y');
        let mut mask = String::new();
        for symbol in pattern.chars() {
            let (letter, count) = match (symbol, matches!(symbol, NUMBER | WORD).then(|| roles.next()).flatten()) {
                (NUMBER, Some(((_, role), is_short))) => (role, 2 - usize::from(is_short)),
                (_, Some(((_, role), is_full))) => (role, 3 + usize::from(is_full)),
                (FRACTION, _) => {
                    mask.extend(*mark);
                    ('S', fraction)
                }
                (OFFSET, _) => ('X', if widths.offset == 0 { 3 } else { widths.offset }),
                ('H' | 'h', _) if widths.short_hour && mask.ends_with(symbol) => continue,
                _ => (symbol, 1),
            };
            mask.extend(std::iter::repeat_n(letter, count));
        }
        (kind, mask)
    }
}
