//! From the parts that a text gave to an instant: which of them decide, and whether the rest agree.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::pattern::Part;
use super::{DateMask, Fault, Leniency};
use crate::calendar::{
    MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND, NANOS_PER_MILLI, Weeks, civil_from_days,
    days_from_civil, days_in_month, split_day, weekday,
};

/// Milliseconds in an `i64` reach a little further.
const MAX_YEAR: i64 = 200_000_000;

/// The year, month and day of 80 years ago, from which a year of two digits is counted.
static CENTURY_START: LazyLock<(i32, u32, u32)> = LazyLock::new(|| {
    let (year, month, day) = civil_from_days(split_day(jiff::Timestamp::now().as_millisecond()).0);
    (year - 80, month, day)
});

#[derive(Default)]
pub(super) struct Parts {
    numbers: [i32; Part::COUNT],
    /// A bit for each part that the text gave.
    given: u32,
    /// The year has two digits.
    pub century_open: bool,
    /// The year has fewer digits than the mask demands.
    pub short_year: bool,
    pub before_christ: bool,
    pub afternoon: Option<bool>,
    /// In milliseconds ahead of UTC.
    pub offset: Option<i64>,
}

impl Parts {
    #[inline]
    pub fn set(&mut self, part: Part, value: i32) {
        self.numbers[part as usize] = value;
        self.given |= 1 << part as u32;
    }

    #[inline]
    fn get(&self, part: Part) -> Option<i64> {
        (self.given & 1 << part as u32 != 0).then_some(self.numbers[part as usize].into())
    }

    #[inline]
    fn within(&self, part: Part, range: RangeInclusive<i64>) -> bool {
        self.get(part).is_none_or(|value| range.contains(&value))
    }

    /// The milliseconds, and the nanoseconds past them.
    pub fn instant(&self, mask: &DateMask, leniency: Leniency) -> Result<(i64, u32), Fault> {
        if leniency == Leniency::None && !self.is_time_valid() {
            return Err(Fault::NoSuchDate);
        }
        let fraction = self.get(Part::Fraction).unwrap_or(0);
        let local = self.day(mask.weeks, leniency)? * MILLIS_PER_DAY
            + self.hour() * MILLIS_PER_HOUR
            + self.get(Part::Minute).unwrap_or(0) * MILLIS_PER_MINUTE
            + self.get(Part::Second).unwrap_or(0) * MILLIS_PER_SECOND
            + self.get(Part::Milli).unwrap_or(fraction / NANOS_PER_MILLI);
        let instant = match (self.offset, mask.zone.resolve(local)) {
            (Some(offset), _) => local - offset,
            (None, resolved) if resolved.skipped && leniency == Leniency::None => return Err(Fault::SkippedTime),
            (None, resolved) => resolved.instant,
        };
        Ok((instant, (fraction % NANOS_PER_MILLI) as u32))
    }

    fn hour(&self) -> i64 {
        let from_one = |part, last| self.get(part).map(|hour| if hour == last { 0 } else { hour });
        let of_half = || self.get(Part::Hour0To11).or(from_one(Part::Hour1To12, 12)).unwrap_or(0);
        let of_day = self.get(Part::Hour0To23).or(from_one(Part::Hour1To24, 24));
        of_day.unwrap_or_else(|| of_half() + if self.afternoon == Some(true) { 12 } else { 0 })
    }

    fn is_time_valid(&self) -> bool {
        self.within(Part::Hour0To23, 0..=23)
            && self.within(Part::Hour1To24, 1..=24)
            && self.within(Part::Hour0To11, 0..=11)
            && self.within(Part::Hour1To12, 1..=12)
            && self.within(Part::Minute, 0..=59)
            && self.within(Part::Second, 0..=59)
            && self.within(Part::Milli, 0..=999)
            && self.afternoon.is_none_or(|afternoon| afternoon == (self.hour() >= 12))
    }

    fn year(&self) -> i64 {
        let written = self.get(Part::Year).or(self.get(Part::WeekYear)).unwrap_or(1970);
        if !self.century_open {
            return if self.before_christ { 1 - written } else { written };
        }
        let (first, month, day) = *CENTURY_START;
        let year = i64::from(first) + (written - i64::from(first)).rem_euclid(100);
        let date = (year, self.get(Part::Month).unwrap_or(1), self.get(Part::Day).unwrap_or(1));
        if date < (first.into(), month.into(), day.into()) { year + 100 } else { year }
    }

    fn day(&self, weeks: Weeks, leniency: Leniency) -> Result<i64, Fault> {
        let months = self.year() * 12 + self.get(Part::Month).unwrap_or(1) - 1;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) as u32 + 1);
        if year.abs() > MAX_YEAR {
            return Err(Fault::OutOfRange);
        }
        let year = year as i32;
        let first = days_from_civil(year, month, 1);
        let in_month = self.get(Part::Day).map(|day| first + day - 1);
        let days = in_month.unwrap_or_else(|| self.day_by_other_parts(weeks, year, first));
        let exists = || {
            self.within(Part::Month, 1..=12)
                && self.within(Part::Day, 1..=days_in_month(year, month).into())
                && self.within(Part::DayOfYear, 1..=365 + i64::from(days_in_month(year, 2) - 28))
        };
        let has_year = || self.century_open || self.within(Part::Year, 1..=MAX_YEAR);
        match leniency {
            Leniency::All => Ok(days),
            Leniency::Times if exists() => Ok(days),
            Leniency::None if exists() && has_year() && self.agree_with(weeks, days) => Ok(days),
            _ => Err(Fault::NoSuchDate),
        }
    }

    /// `first` is the first day of the month.
    fn day_by_other_parts(&self, weeks: Weeks, year: i32, first: i64) -> i64 {
        let new_year = days_from_civil(year, 1, 1);
        let position = self.get(Part::Weekday).map(|day| weeks.position(day.rem_euclid(7) as u32));
        if let Some(day) = self.get(Part::DayOfYear) {
            new_year + day - 1
        } else if let Some(week) = self.get(Part::WeekOfYear) {
            weeks.start(new_year) + 7 * (week - 1) + position.unwrap_or(0)
        } else if let Some(week) = self.get(Part::WeekOfMonth) {
            weeks.start(first) + 7 * (week - 1) + position.unwrap_or(0)
        } else if position.is_some() || self.get(Part::WeekdayInMonth).is_some() {
            let ahead = (position.unwrap_or(0) - weeks.position(weekday(first))).rem_euclid(7);
            first + ahead + 7 * (self.get(Part::WeekdayInMonth).unwrap_or(1) - 1)
        } else {
            first
        }
    }

    /// Whether the parts that did not decide the day are those of `days`.
    fn agree_with(&self, weeks: Weeks, days: i64) -> bool {
        let is = |part, actual: &dyn Fn() -> u32| self.get(part).is_none_or(|given| given == i64::from(actual()));
        is(Part::Weekday, &|| (weekday(days) + 6) % 7 + 1)
            && (self.get(Part::Day).is_some() || is(Part::Month, &|| civil_from_days(days).1))
            && is(Part::WeekOfYear, &|| weeks.of_year(days).1)
            && is(Part::WeekOfMonth, &|| weeks.of_month(days))
            && is(Part::WeekdayInMonth, &|| (civil_from_days(days).2 - 1) / 7 + 1)
            && is(Part::DayOfYear, &|| (days + 1 - days_from_civil(civil_from_days(days).0, 1, 1)) as u32)
    }
}
