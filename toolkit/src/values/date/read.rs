//! The general way from text to the parts of a date.

use super::names::{ERAS, HALF_DAYS, ZONES};
use super::parts::Parts;
use super::pattern::{Part, Token};
use super::{DateMask, Fault, Leniency};
use crate::calendar::MILLIS_PER_MINUTE;

/// The text that is still to be read.
struct Cursor<'a>(&'a [u8]);

impl DateMask {
    /// The milliseconds, and the nanoseconds past them.
    pub(super) fn read(&self, text: &[u8]) -> Result<(i64, u32), Fault> {
        let (mut cursor, mut parts) = (Cursor(text), Parts::default());
        for (index, token) in self.tokens.iter().enumerate() {
            if let Token::Number(part, width) = *token {
                let abutting = matches!(self.tokens.get(index + 1), Some(Token::Number(..)));
                let (value, digits) = cursor.number(abutting.then_some(width)).ok_or(Fault::Mismatch)?;
                self.take_number(&mut parts, part, width, value, digits)?;
            } else {
                self.take_text(&mut parts, token, &mut cursor).ok_or(Fault::Mismatch)?;
            }
        }
        // A short year or a tail is the fault only of a text that is otherwise a date.
        let instant = parts.instant(self, self.leniency)?;
        if parts.short_year {
            return Err(Fault::ShortYear);
        }
        if self.tail.allows(cursor.0) { Ok(instant) } else { Err(Fault::AfterDate(cursor.0.len())) }
    }

    fn take_number(&self, parts: &mut Parts, part: Part, width: usize, value: i64, digits: usize) -> Result<(), Fault> {
        let is_year = matches!(part, Part::Year | Part::WeekYear);
        parts.short_year |= is_year && self.full_years && width >= 4 && digits < 4;
        parts.century_open |= parts.short_year || (is_year && width <= 2 && digits == 2 && value >= 0);
        let value = match part {
            Part::Fraction => nanos(value, digits).ok_or(Fault::Mismatch)?,
            _ => value,
        };
        parts.set(part, value.try_into().map_err(|_| Fault::NoSuchDate)?);
        Ok(())
    }

    fn take_text(&self, parts: &mut Parts, token: &Token, cursor: &mut Cursor) -> Option<()> {
        match *token {
            Token::Literal(ref text) => text.bytes().try_for_each(|byte| cursor.byte(byte))?,
            Token::MonthName { .. } => parts.set(Part::Month, cursor.name(self.names.months.as_flattened())? % 12 + 1),
            Token::WeekdayName { .. } => {
                parts.set(Part::Weekday, (cursor.name(self.names.weekdays.as_flattened())? + 6) % 7 + 1);
            }
            Token::HalfDay => parts.afternoon = Some(cursor.name(&HALF_DAYS)? == 1),
            Token::Era => parts.before_christ = cursor.name(&ERAS)? == 0,
            Token::ZoneName | Token::Offset => parts.offset = Some(cursor.zone()? * MILLIS_PER_MINUTE),
            Token::IsoOffset(letters) => parts.offset = Some(cursor.iso_offset(letters)? * MILLIS_PER_MINUTE),
            Token::Number(..) => return None,
        }
        Some(())
    }

    /// `yyyy-MM-dd HH:mm:ss`, with or without a fraction, and nothing after it.
    pub(super) fn read_sql(&self, text: &[u8]) -> Option<(i64, u32)> {
        const FORM: [(u8, Part); 5] = [
            (b'-', Part::Month),
            (b'-', Part::Day),
            (b' ', Part::Hour0To23),
            (b':', Part::Minute),
            (b':', Part::Second),
        ];
        let (mut cursor, mut parts) = (Cursor(text.trim_ascii()), Parts::default());
        parts.set(Part::Year, cursor.exactly(4)? as i32);
        for (separator, part) in FORM {
            cursor.byte(separator)?;
            parts.set(part, cursor.digits(2)?.0 as i32);
        }
        if cursor.byte(b'.').is_some() {
            let (value, digits) = cursor.digits(9)?;
            parts.set(Part::Fraction, nanos(value, digits)? as i32);
        }
        cursor.0.is_empty().then(|| parts.instant(self, Leniency::None).ok())?
    }
}

/// The nanoseconds of a fraction that was written with this many digits.
fn nanos(value: i64, digits: usize) -> Option<i64> {
    (digits <= 9 && value >= 0).then(|| value * 10_i64.pow(9 - digits as u32))
}

impl Cursor<'_> {
    #[inline]
    fn byte(&mut self, expected: u8) -> Option<()> {
        let (_, rest) = self.0.split_first().filter(|(first, _)| **first == expected)?;
        self.0 = rest;
        Some(())
    }

    #[inline]
    fn skip_spaces(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    /// One to `most` digits, and their count.
    #[inline]
    fn digits(&mut self, most: usize) -> Option<(i64, usize)> {
        let (mut value, mut count) = (0_i64, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0
            && count < most
        {
            (value, count, self.0) = ((value * 10 + i64::from(digit - b'0')).min(1 << 40), count + 1, rest);
        }
        (count > 0).then_some((value, count))
    }

    fn exactly(&mut self, count: usize) -> Option<i64> {
        self.digits(count).filter(|(_, found)| *found == count).map(|(value, _)| value)
    }

    /// A number after any spaces, and its count of digits. With a `width` it lies within that many bytes.
    #[inline]
    fn number(&mut self, width: Option<usize>) -> Option<(i64, usize)> {
        let beyond = width.map_or(Some(0), |width| self.0.len().checked_sub(width))?;
        self.skip_spaces();
        let sign = if self.byte(b'-').is_some() { -1 } else { 1 };
        self.digits(self.0.len().checked_sub(beyond)?).map(|(value, digits)| (sign * value, digits))
    }

    /// The position of the longest of `names` that comes next, in any letter case.
    fn name<'n>(&mut self, names: impl IntoIterator<Item = &'n &'n str>) -> Option<i32> {
        let first = self.0.first()?.to_ascii_lowercase();
        let (mut position, mut longest) = (None, 0);
        for (index, name) in names.into_iter().enumerate() {
            if name.len() > longest && name.as_bytes()[0] | 0x20 == first && starts_with_ignoring_case(self.0, name) {
                (position, longest) = (Some(index as i32), name.len());
            }
        }
        self.0 = &self.0[longest..];
        position
    }

    /// The minutes of `-0700`, `GMT+02:00` or an abbreviation.
    fn zone(&mut self) -> Option<i64> {
        self.skip_spaces();
        if let Some(sign) = self.sign() {
            return Some(sign * minutes(self.exactly(2)?, self.exactly(2)?)?);
        }
        let (name, offset) = ZONES[self.name(ZONES.iter().map(|(name, _)| name))? as usize];
        let Some(sign) = (name == "GMT").then(|| self.sign()).flatten() else { return Some(offset) };
        let (hours, _) = self.digits(2)?;
        self.byte(b':')?;
        Some(sign * minutes(hours, self.exactly(2)?)?)
    }

    /// The minutes of `Z`, or of `+05`, `+0530` or `+05:30` by the count of `X`.
    fn iso_offset(&mut self, letters: usize) -> Option<i64> {
        self.skip_spaces();
        if self.byte(b'Z').is_some() {
            return Some(0);
        }
        let (sign, hours) = (self.sign()?, self.exactly(2)?);
        if letters == 3 {
            self.byte(b':')?;
        }
        Some(sign * minutes(hours, if letters == 1 { 0 } else { self.exactly(2)? })?)
    }

    fn sign(&mut self) -> Option<i64> {
        self.byte(b'+').map(|()| 1).or_else(|| self.byte(b'-').map(|()| -1))
    }
}

fn minutes(hours: i64, minutes: i64) -> Option<i64> {
    (hours < 24 && minutes < 60).then_some(hours * 60 + minutes)
}

fn starts_with_ignoring_case(text: &[u8], name: &str) -> bool {
    let Some(head) = text.get(..name.len()) else { return false };
    let same_letters =
        |head: &str| head.chars().flat_map(char::to_lowercase).eq(name.chars().flat_map(char::to_lowercase));
    head.eq_ignore_ascii_case(name.as_bytes()) || (!name.is_ascii() && str::from_utf8(head).is_ok_and(same_letters))
}
