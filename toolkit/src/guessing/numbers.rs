//! How numbers are spelt: what stands around the digits, and what the marks between them may mean.

use std::fmt::Write;

use samovar_plugin_api::{Format, Type};

use super::trial::{Reading, Spelling};
use crate::values::{Value, parse_big_number};

const DECIMALS: [char; 2] = ['.', ','];
const SPACES: [char; 3] = [' ', '\u{A0}', '\u{202F}'];
const SIGNS: [char; 5] = ['-', '−', '+', '(', ')'];
const CURRENCIES: [&str; 44] = [
    "$", "€", "£", "¥", "₹", "₽", "₩", "₺", "₪", "₴", "฿", "R$", "US$", "A$", "C$", "kr", "zł", "Kč", "Ft", "USD",
    "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "INR", "BRL", "MXN", "SEK", "NOK", "DKK", "PLN", "CZK",
    "HUF", "ZAR", "SGD", "HKD", "KRW", "RUB", "TRY", "AED",
];
/// An `f64` holds this many digits, whichever they are.
const SAFE_DIGITS: usize = 15;
/// A mask writes at least as many decimals as a Number with no mask does. It stays on the field, and one that only fitted
/// the sample would round later values when they are written.
const OPEN_DECIMALS: usize = 10;
/// How many units of one column are told apart.
const MOST_UNITS: usize = 4;

/// A text that may be a number.
pub struct Spelt<'a> {
    before: &'a str,
    /// From the first digit to the last.
    body: &'a str,
    after: &'a str,
}

/// A body, under one decimal symbol.
struct Digits<'a> {
    /// With its grouping symbols.
    whole: &'a str,
    grouping: Option<char>,
    groups: usize,
    fraction: &'a str,
    exponent: Option<&'a str>,
}

impl<'a> Spelt<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let first = text.bytes().take(12).position(|byte| byte.is_ascii_digit())?;
        let end = 1 + text.bytes().rposition(|byte| byte.is_ascii_digit())?;
        let start = first - usize::from(text[..first].ends_with(DECIMALS));
        let spelt = Self { before: &text[..start], body: &text[start..end], after: &text[end..] };
        if spelt.body.len() == text.len() {
            return Some(spelt);
        }
        let signs: String = spelt.before.matches(SIGNS).chain(spelt.after.matches(SIGNS)).collect();
        let is_signed_once = ["", "-", "−", "+", "()"].contains(&&*signs) && !spelt.after.contains(['+', '(']);
        let has_unit = match spelt.unit() {
            ("", "" | "%") => true,
            ("", currency) | (currency, "") => CURRENCIES.contains(&currency),
            _ => false,
        };
        (is_signed_once && has_unit).then_some(spelt)
    }

    pub fn is_number(&self) -> bool {
        DECIMALS.iter().any(|&decimal| self.digits(decimal).is_some())
    }

    fn unit(&self) -> (&'a str, &'a str) {
        let is_around = |c: char| SIGNS.contains(&c) || SPACES.contains(&c);
        (self.before.trim_matches(is_around), self.after.trim_matches(is_around))
    }

    fn is_negative(&self) -> bool {
        self.before.contains(['-', '−', '(']) || self.after.contains(['-', '−'])
    }

    fn digits(&self, decimal: char) -> Option<Digits<'a>> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if is_digits(self.body) {
            return Some(Digits { whole: self.body, grouping: None, groups: 1, fraction: "", exponent: None });
        }
        let (mantissa, exponent) = self.body.split_once(['e', 'E']).map_or((self.body, None), |(m, e)| (m, Some(e)));
        let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
        let power = exponent.map_or("0", |exponent| exponent.strip_prefix(['+', '-']).unwrap_or(exponent));
        if !is_digits(fraction) || !is_digits(power) || power.len() > 3 {
            return None;
        }
        let Some(symbol) = whole.chars().find(|c| !c.is_ascii_digit()) else {
            return Some(Digits { whole, grouping: None, groups: 1, fraction, exponent });
        };
        let is_grouping = matches!(symbol, '.' | ',' | '\'' | '’') || SPACES.contains(&symbol);
        let ((first, _), (_, last)) = (whole.split_once(symbol)?, whole.rsplit_once(symbol)?);
        // In India, all groups but the last have two digits.
        let is_group = |group: &str| is_digits(group) && (group.len() == 3 || (group.len() == 2 && symbol == ','));
        let is_grouped = is_grouping
            && (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && last.len() == 3
            && whole.split(symbol).skip(1).all(is_group);
        let (grouping, groups) =
            (Some(if SPACES.contains(&symbol) { ' ' } else { symbol }), whole.split(symbol).count());
        is_grouped.then_some(Digits { whole, grouping, groups, fraction, exponent })
    }

    /// The number as Rust spells it, worked out without any mask.
    fn literal(&self, digits: &Digits) -> String {
        let mut literal = String::with_capacity(self.body.len() + 8);
        literal.extend(self.is_negative().then_some('-'));
        literal.extend(digits.whole.chars().chain(digits.fraction.chars()).filter(char::is_ascii_digit));
        let power = digits.exponent.and_then(|power| power.parse::<i64>().ok()).unwrap_or(0);
        let power = power - digits.fraction.len() as i64 - if self.after.contains('%') { 2 } else { 0 };
        if power != 0 {
            let _ = write!(literal, "e{power}");
        }
        literal
    }
}

/// Whether `value` is what `text` means with this decimal symbol.
pub fn means(text: &str, decimal: char, value: &Value) -> bool {
    let literal = Spelt::of(text).and_then(|spelt| Some(spelt.literal(&spelt.digits(decimal)?)));
    literal.is_some_and(|literal| match value {
        Value::Integer(value) => literal.parse() == Ok(*value),
        Value::Number(value) => literal.parse() == Ok(*value),
        Value::BigNumber(value) => parse_big_number(&literal).as_ref() == Some(value),
        _ => false,
    })
}

fn survives_as_float(literal: &str) -> bool {
    literal.parse::<f64>().is_ok_and(|float| parse_big_number(&format!("{float:e}")) == parse_big_number(literal))
}

/// The numbers of a column, by their unit.
#[derive(Default)]
pub struct Numbers(Vec<Unit>);

#[derive(Default)]
struct Unit {
    unit: (String, String),
    /// What stands before and after the digits of the first number of each sign.
    positive: Option<(String, String)>,
    negative: Option<(String, String)>,
    /// For each of [`DECIMALS`].
    tallies: [Tally; 2],
}

#[derive(Default)]
struct Tally {
    count: u64,
    grouping: Option<char>,
    /// The least and the most of each.
    decimals: Option<(usize, usize)>,
    groups: Option<(usize, usize)>,
    width: Option<(usize, usize)>,
    has_leading_zero: bool,
    has_exponent: bool,
    has_signed_exponent: bool,
    /// One is past an Integer, or has more digits than a Number.
    is_long: bool,
    is_exact: bool,
}

pub fn widen(range: &mut Option<(usize, usize)>, value: usize) {
    *range = Some(range.map_or((value, value), |(least, most)| (least.min(value), most.max(value))));
}

impl Numbers {
    pub fn see(&mut self, text: &str) {
        let Some(spelt) = Spelt::of(text) else { return };
        let (digits, (before, after)) = (DECIMALS.map(|decimal| spelt.digits(decimal)), spelt.unit());
        if digits.iter().all(Option::is_none) {
            return;
        }
        let unit = match self.0.iter().position(|known| known.unit.0 == before && known.unit.1 == after) {
            Some(known) => &mut self.0[known],
            None if self.0.len() == MOST_UNITS => return,
            None => self.0.push_mut(Unit { unit: (before.into(), after.into()), ..Unit::default() }),
        };
        let form = if spelt.is_negative() { &mut unit.negative } else { &mut unit.positive };
        form.get_or_insert_with(|| (spelt.before.into(), spelt.after.into()));
        for (tally, digits) in unit.tallies.iter_mut().zip(&digits) {
            digits.iter().for_each(|digits| tally.see(&spelt, digits));
        }
    }

    /// Those that take the most values, if that is at least `least`.
    pub fn readings(&self, least: u64) -> Vec<Reading> {
        let best = self.0.iter().flat_map(|unit| &unit.tallies).map(|tally| tally.count).max().unwrap_or(0).max(least);
        let Some(unit) = self.0.iter().find(|unit| unit.tallies.iter().any(|tally| tally.count == best)) else {
            return Vec::new();
        };
        let fitting = DECIMALS.into_iter().zip(&unit.tallies).filter(|(_, tally)| tally.count == best);
        let mut readings: Vec<_> = fitting.map(|(decimal, tally)| unit.reading(decimal, tally)).collect();
        readings.dedup_by(|later, earlier| later.format == earlier.format && later.kind == earlier.kind);
        readings
    }
}

impl Tally {
    fn see(&mut self, spelt: &Spelt, digits: &Digits) {
        self.count += 1;
        self.grouping = self.grouping.or(digits.grouping);
        widen(&mut self.decimals, digits.fraction.len());
        widen(&mut self.groups, digits.groups);
        widen(&mut self.width, digits.whole.len());
        self.has_leading_zero |= digits.whole.len() > 1 && digits.whole.starts_with('0');
        self.has_exponent |= digits.exponent.is_some();
        self.has_signed_exponent |= digits.exponent.is_some_and(|power| power.starts_with(['+', '-']));
        if spelt.body.len() > SAFE_DIGITS || digits.exponent.is_some() {
            let literal = spelt.literal(digits);
            self.is_long |= literal.parse::<i64>().is_err();
            self.is_exact = self.is_exact || !survives_as_float(&literal);
        }
    }
}

impl Unit {
    fn reading(&self, decimal: char, tally: &Tally) -> Reading {
        let (least, most) = tally.decimals.unwrap_or_default();
        let is_percent = self.unit.1 == "%";
        let is_whole = most == 0 && !tally.has_exponent && !is_percent;
        let kind = match is_whole {
            true if !tally.is_long => Type::Integer,
            false if !tally.is_exact => Type::Number,
            _ => Type::BigNumber,
        };
        let mut digits = if tally.grouping.is_some() && !tally.has_exponent { "#,##0" } else { "0" }.to_owned();
        if tally.has_exponent {
            digits += &format!(".{}E0", "#".repeat(most.max(SAFE_DIGITS + 1)));
        } else if !is_whole {
            let optional = most.max(OPEN_DECIMALS) - least;
            digits += &format!(".{}{}", "0".repeat(least), "#".repeat(optional));
        }
        let decimal_is_used = most > 0 || tally.grouping == Some('.');
        let format = Format {
            mask: Some(self.mask(&digits)).filter(|mask| mask != "0"),
            decimal: (decimal != '.' && decimal_is_used).then(|| decimal.into()),
            grouping: tally.grouping.filter(|&symbol| symbol != ',').map(String::from),
            ..Format::default()
        };
        let label = match (decimal, is_whole) {
            (_, true) => "thousands",
            ('.', _) => "decimal point",
            _ => "decimal comma",
        };
        let wider = match kind {
            Type::Integer if !tally.is_exact => vec![Type::Number, Type::BigNumber],
            Type::Integer | Type::Number => vec![Type::BigNumber],
            _ => Vec::new(),
        };
        Reading {
            wider,
            doubt: self.doubt(tally, most == 0),
            remark: is_percent.then_some("`50%` is read as 0.5"),
            ..Reading::new(kind, format, Spelling::Number(decimal), label)
        }
    }

    /// Why the values are more likely codes than amounts.
    fn doubt(&self, tally: &Tally, has_no_decimals: bool) -> Option<&'static str> {
        let is_even = |range: Option<(usize, usize)>| range.filter(|(least, most)| least == most).map(|range| range.0);
        let is_bare = has_no_decimals && self.negative.is_none() && self.unit == <_>::default();
        let has_plus = self.positive.as_ref().is_some_and(|(before, _)| before.contains('+'));
        match (tally.grouping, is_even(tally.groups)) {
            _ if tally.has_leading_zero => Some("a number would lose the leading zeros"),
            _ if tally.has_exponent && has_no_decimals && !tally.has_signed_exponent => {
                Some("values such as `1e5` may be codes")
            }
            _ if !is_bare || tally.has_exponent => None,
            (None, _) if tally.is_long => Some("such long numbers are most likely ids"),
            _ if has_plus => Some("these may be phone numbers"),
            (Some(' '), Some(3..)) if is_even(tally.width).is_some() => Some("these may be phone numbers"),
            (Some('.'), Some(4)) => Some("these may be network addresses"),
            _ => None,
        }
    }

    fn mask(&self, digits: &str) -> String {
        let literal = |text: &str| if text.contains(char::is_alphabetic) { format!("'{text}'") } else { text.into() };
        let form = |(before, after): &(String, String)| format!("{}{digits}{}", literal(before), literal(after));
        let unsigned = |(before, after): &(String, String)| (before.replace(SIGNS, ""), after.replace(SIGNS, ""));
        let positive = self.positive.clone().or(self.negative.as_ref().map(unsigned)).unwrap_or_default();
        match &self.negative {
            Some(negative) if *negative != (format!("-{}", positive.0), positive.1.clone()) => {
                format!("{};{}", form(&positive), form(negative))
            }
            _ => form(&positive),
        }
    }
}
