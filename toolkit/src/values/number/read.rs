//! The general way from text to a number.

use bigdecimal::BigDecimal;

use super::pattern::Affixes;
use super::{Fault, NumberMask, Rules};
use crate::values::words::POWERS;

/// A BigNumber is stored without an exponent, so the exponent bounds its memory.
const MAX_BIG_EXPONENT: u64 = 10_000;
/// An `f64` holds every whole number up to this.
const EXACT: u64 = 1 << 53;

/// A number as it stands in the text: the digits, as a whole number, times ten to the `exponent`.
struct Scanned<'a> {
    negative: bool,
    /// With the symbols that stand between the digits.
    body: &'a [u8],
    /// The digits' value, or `u64::MAX` if that is too small.
    mantissa: u64,
    exponent: i64,
}

impl Scanned<'_> {
    fn digits(&self) -> impl Iterator<Item = u8> {
        self.body.iter().copied().filter(u8::is_ascii_digit)
    }

    fn literal(&self) -> String {
        let digits: String = self.digits().map(char::from).collect();
        format!("{}{digits}e{}", if self.negative { "-" } else { "" }, self.exponent)
    }
}

impl NumberMask {
    pub(super) fn read_integer(&self, text: &[u8]) -> Result<i64, Fault> {
        let scanned = self.scan(text)?;
        let mut magnitude = scanned.mantissa;
        if scanned.exponent != 0 && magnitude != 0 {
            let whole = usize::try_from(scanned.digits().count() as i64 + scanned.exponent).unwrap_or(0);
            if self.rules == Rules::TextFile && scanned.digits().skip(whole).any(|digit| digit != b'0') {
                return Err(Fault::Fraction);
            }
            let mut digits = scanned.digits().chain(std::iter::repeat(b'0')).take(whole);
            let push = |sum: u64, digit: u8| sum.checked_mul(10)?.checked_add((digit - b'0').into());
            magnitude = digits.try_fold(0, push).ok_or(Fault::OutOfRange)?;
        }
        let value = if scanned.negative { -i128::from(magnitude) } else { magnitude.into() };
        value.try_into().map_err(|_| Fault::OutOfRange)
    }

    pub(super) fn read_number(&self, text: &[u8]) -> Result<f64, Fault> {
        let scanned = match self.scan(text) {
            Ok(scanned) => scanned,
            Err(Fault::LeftOver) if self.rules == Rules::TextFile => {
                return self.read_number(&in_java_spelling(text).ok_or(Fault::LeftOver)?);
            }
            Err(fault) => return self.read_not_finite(text).ok_or(fault),
        };
        match POWERS.get(scanned.exponent.unsigned_abs() as usize).filter(|_| scanned.mantissa <= EXACT) {
            // Both operands are exact, so the one rounding gives the nearest `f64`.
            Some(power) => {
                let mantissa = if scanned.negative { -(scanned.mantissa as f64) } else { scanned.mantissa as f64 };
                Ok(if scanned.exponent < 0 { mantissa / power } else { mantissa * power })
            }
            None => scanned.literal().parse().map_err(|_| Fault::Mismatch),
        }
    }

    fn read_not_finite(&self, text: &[u8]) -> Option<f64> {
        let (negative, body) = self.open(text)?;
        let infinite = body.strip_prefix("∞".as_bytes()) == Some(self.affixes(negative).suffix.as_bytes());
        match (infinite, negative) {
            (true, true) => Some(f64::NEG_INFINITY),
            (true, false) => Some(f64::INFINITY),
            (false, _) => (text == b"NaN").then_some(f64::NAN),
        }
    }

    pub(super) fn read_big_number(&self, text: &[u8]) -> Result<BigDecimal, Fault> {
        parse_big_number(&self.scan(text)?.literal()).ok_or(Fault::OutOfRange)
    }

    pub(super) fn affixes(&self, negative: bool) -> &Affixes {
        if negative { &self.pattern.negative } else { &self.pattern.positive }
    }

    /// The form whose prefix is the longer match, and the text after that prefix.
    fn open<'a>(&self, text: &'a [u8]) -> Option<(bool, &'a [u8])> {
        match (after(text, &self.pattern.positive.prefix), after(text, &self.pattern.negative.prefix)) {
            (Some(positive), Some(negative)) if negative.len() < positive.len() => Some((true, negative)),
            (Some(positive), _) => Some((false, positive)),
            (None, negative) => negative.map(|rest| (true, rest)),
        }
    }

    /// The sign, and the text after the suffix. Where both forms have the same prefix, the longer suffix decides.
    fn close<'a>(&self, negative: bool, text: &'a [u8]) -> Option<(bool, &'a [u8])> {
        let own = after(text, &self.affixes(negative).suffix).map(|rest| (negative, rest));
        let (positive_form, negative_form) = (&self.pattern.positive, &self.pattern.negative);
        if positive_form.prefix != negative_form.prefix {
            return own;
        }
        let other = after(text, &negative_form.suffix).map(|rest| (true, rest));
        own.into_iter().chain(other).min_by_key(|(_, rest)| rest.len())
    }

    fn scan<'a>(&self, text: &'a [u8]) -> Result<Scanned<'a>, Fault> {
        let (negative, start) = self.open(text).ok_or(Fault::Mismatch)?;
        let (mut rest, mut mantissa, mut count) = (start, 0_u64, 0_usize);
        // The counts of digits before the point and before the last grouping symbol.
        let (mut point, mut last_group) = (None, None);
        // Grouping symbols that no digit follows are not part of the number.
        let mut end = rest;
        loop {
            if let [digit @ b'0'..=b'9', tail @ ..] = rest {
                mantissa = mantissa.saturating_mul(10).saturating_add((digit - b'0').into());
                (count, rest, end) = (count + 1, tail, tail);
            } else if point.is_some() {
                break;
            } else if let Some(tail) = after(rest, &self.decimal) {
                (point, rest, end) = (Some(count), tail, tail);
            } else if let Some(tail) = self.after_grouping(rest) {
                let goes_on = tail.first().is_some_and(u8::is_ascii_digit) || after(tail, &self.decimal).is_some();
                (last_group, rest) = (if goes_on { Some(count) } else { last_group }, tail);
            } else {
                break;
            }
        }
        if count == 0 {
            return Err(Fault::Mismatch);
        }
        let whole = point.unwrap_or(count);
        let is_group = |size: usize| size == 3 || size == self.pattern.group;
        if self.rules == Rules::TextFile && last_group.is_some_and(|before| !is_group(whole - before)) {
            return Err(Fault::Grouping);
        }
        let (exponent, rest) = read_exponent(end).unwrap_or((0, end));
        let (negative, rest) = self.close(negative, rest).ok_or(Fault::Mismatch)?;
        if !rest.is_empty() && !self.lenient {
            return Err(Fault::LeftOver);
        }
        let exponent = exponent - (count - whole) as i64 - self.pattern.shift;
        Ok(Scanned { negative, body: &start[..start.len() - end.len()], mantissa, exponent })
    }

    fn after_grouping<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        const SPACES: [&str; 3] = [" ", "\u{A0}", "\u{202F}"];
        if self.pattern.group == 0 || text.is_empty() {
            return None;
        }
        let any_space = || self.rules == Rules::TextFile && SPACES.contains(&self.grouping.as_str());
        after(text, &self.grouping)
            .or_else(|| SPACES.iter().filter(|_| any_space()).find_map(|space| after(text, space)))
    }
}

/// As `strip_prefix`, without a call of `memcmp` for a symbol that is empty or a byte long.
#[inline(always)]
fn after<'a>(text: &'a [u8], symbol: &str) -> Option<&'a [u8]> {
    let (head, rest) = text.split_at_checked(symbol.len())?;
    head.iter().zip(symbol.bytes()).all(|(a, b)| *a == b).then_some(rest)
}

/// The text with an exponent such as `e-05` or `E+10`, which most programs write, as a mask reads it. Integers are not
/// read so: there it is mostly a long code that a spreadsheet has rounded.
fn in_java_spelling(text: &[u8]) -> Option<Vec<u8>> {
    let (mantissa, exponent) = text.split_at(text.iter().position(|byte| matches!(byte, b'e' | b'E'))?);
    let digits = match exponent {
        [_, b'+', digits @ ..] if digits.first()?.is_ascii_digit() => digits,
        [b'e', digits @ ..] => digits,
        _ => return None,
    };
    Some([mantissa, b"E", digits].concat())
}

fn read_exponent(text: &[u8]) -> Option<(i64, &[u8])> {
    let signed = text.strip_prefix(b"E")?;
    let unsigned = signed.strip_prefix(b"-").unwrap_or(signed);
    let (digits, rest) = unsigned.split_at(unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let size = digits.iter().fold(0_i32, |size, digit| size.saturating_mul(10).saturating_add((digit - b'0').into()));
    (!digits.is_empty()).then_some((if signed.len() > unsigned.len() { -size } else { size }.into(), rest))
}

/// A plain literal such as `-12.50` or `1e3`, and so also the text that a BigNumber column holds. An exponent past
/// 10,000 is refused.
pub fn parse_big_number(text: &str) -> Option<BigDecimal> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
    let plain = unsigned.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    (plain && exponent.parse::<i64>().ok()?.unsigned_abs() <= MAX_BIG_EXPONENT).then(|| text.parse().ok())?
}
