//! The general way from an instant to text.

use super::DateMask;
use super::names::{ERAS, HALF_DAYS};
use super::pattern::{Part, Token};
use crate::calendar::{MILLIS_PER_MINUTE, NANOS_PER_MILLI, civil_from_days, days_from_civil, split_day, weekday};
use crate::values::words::append_padded;

impl DateMask {
    pub(super) fn write(&self, instant: i64, nanos: u32, out: &mut Vec<u8>) {
        let offset = self.zone.offset_at(instant);
        let (days, millis) = split_day(instant.saturating_add(offset));
        let (year, month, day) = civil_from_days(days);
        let hour = millis / 3_600_000;
        let number = |part, width: usize| match part {
            Part::Year => written_year(year, width),
            Part::WeekYear => written_year(self.weeks.of_year(days).0, width),
            Part::Month => month,
            Part::Day => day,
            Part::DayOfYear => (days - days_from_civil(year, 1, 1)) as u32 + 1,
            Part::Weekday => (weekday(days) + 6) % 7 + 1,
            Part::WeekOfYear => self.weeks.of_year(days).1,
            Part::WeekOfMonth => self.weeks.of_month(days),
            Part::WeekdayInMonth => (day - 1) / 7 + 1,
            Part::Hour0To23 => hour,
            Part::Hour1To24 => (hour + 23) % 24 + 1,
            Part::Hour0To11 => hour % 12,
            Part::Hour1To12 => (hour + 11) % 12 + 1,
            Part::Minute => millis / 60_000 % 60,
            Part::Second => millis / 1000 % 60,
            Part::Milli => millis % 1000,
            Part::Fraction => (millis % 1000 * NANOS_PER_MILLI as u32 + nanos) / 10_u32.pow(9 - width as u32),
        };
        for token in &self.tokens {
            let mut push = |text: &str| out.extend_from_slice(text.as_bytes());
            match *token {
                Token::Literal(ref text) if text.len() == 1 => out.push(text.as_bytes()[0]),
                Token::Literal(ref text) => push(text),
                Token::Number(part, width) => append_padded(number(part, width).into(), width, out),
                Token::MonthName { full } => push(self.names.months[usize::from(!full)][month as usize - 1]),
                Token::WeekdayName { full } => push(self.names.weekdays[usize::from(!full)][weekday(days) as usize]),
                Token::HalfDay => push(HALF_DAYS[usize::from(hour >= 12)]),
                Token::Era => push(ERAS[usize::from(year > 0)]),
                Token::ZoneName => self.zone.abbreviation(instant, out),
                Token::Offset => write_offset(offset, 2, out),
                Token::IsoOffset(_) if offset == 0 => push("Z"),
                Token::IsoOffset(letters) => write_offset(offset, letters, out),
            }
        }
    }
}

/// Years before 1 count backwards, in their own era.
fn written_year(year: i32, width: usize) -> u32 {
    let of_era = if year > 0 { year.unsigned_abs() } else { year.unsigned_abs() + 1 };
    if width == 2 { of_era % 100 } else { of_era }
}

/// `+05`, `+0530` or `+05:30`, by the count of `X`.
fn write_offset(offset: i64, letters: usize, out: &mut Vec<u8>) {
    let minutes = (offset / MILLIS_PER_MINUTE).unsigned_abs();
    out.push(if offset < 0 { b'-' } else { b'+' });
    append_padded(minutes / 60, 2, out);
    out.extend((letters == 3).then_some(b':'));
    if letters > 1 {
        append_padded(minutes % 60, 2, out);
    }
}
