//! Days, months and time zones.
//!
//! The calendar is the Gregorian one for all years, and the year before 1 is 0. Days and milliseconds count from
//! 1970-01-01. *Local* milliseconds are what a zone's clock shows, counted as if that were UTC.

mod zone;

#[cfg(test)]
mod tests;

use std::time::SystemTime;

use samovar_plugin_api::{Date, Host};

pub use zone::{Resolved, Zone};

/// Kettle's earliest date in milliseconds, which is the start of 1900 in Central Europe.
pub const EARLIEST: i64 = -2_208_992_400_000;

pub const MILLIS_PER_SECOND: i64 = 1000;
pub const MILLIS_PER_MINUTE: i64 = 60 * MILLIS_PER_SECOND;
pub const MILLIS_PER_HOUR: i64 = 60 * MILLIS_PER_MINUTE;
pub const MILLIS_PER_DAY: i64 = 24 * MILLIS_PER_HOUR;
pub const NANOS_PER_MILLI: i64 = 1_000_000;

/// The calendar repeats after 400 years, which are this many days.
const DAYS_PER_CYCLE: u64 = 146_097;
/// Years are shifted by this many cycles, so that every `i32` year is positive and division is unsigned.
const SHIFT_CYCLES: u64 = 6_000_000;
const SHIFT_YEARS: i64 = 400 * SHIFT_CYCLES as i64;
/// From March 1 of the shifted year 0 to 1970. Years start in March so that the leap day comes last.
const SHIFT_DAYS: i64 = (SHIFT_CYCLES * DAYS_PER_CYCLE) as i64 + DAYS_TO_1970;

/// In milliseconds. It stands for the present in all rows and steps, so that results do not depend on how fast they flow.
pub fn run_start(host: &dyn Host) -> i64 {
    let start = host.variable("Internal.Run.Start").and_then(|start| start.parse().ok());
    start.unwrap_or_else(|| Date::from(SystemTime::now()).millis)
}

/// The day of a date. `month` is 1 to 12; a `day` past the month's end runs on into the next.
#[inline(always)]
pub fn days_from_civil(year: i32, month: u32, day: u32) -> i64 {
    let early = month <= 2;
    let year = (i64::from(year) + SHIFT_YEARS - i64::from(early)) as u64;
    let month = u64::from(month) + if early { 12 } else { 0 };
    let century = year / 100;
    let days = 1461 * year / 4 - century + century / 4 + (979 * month - 2919) / 32 + u64::from(day);
    days as i64 - 1 - SHIFT_DAYS
}

/// The year, month (1 to 12) and day of the month. It holds for every day that milliseconds in an `i64` can reach.
#[inline(always)]
pub fn civil_from_days(days: i64) -> (i32, u32, u32) {
    let quarters = (days.wrapping_add(SHIFT_DAYS) as u64).wrapping_mul(4) | 3;
    let (century, of_century) = (quarters / DAYS_PER_CYCLE, (quarters % DAYS_PER_CYCLE) as u32 | 3);
    let (year, month, day) = civil_in_century(of_century);
    (((100 * century + u64::from(year)) as i64 - SHIFT_YEARS) as i32, month, day)
}

/// The date at four times the days, plus three, since the 1st of March on which a century starts. Its year is 0 to 100.
#[inline(always)]
fn civil_in_century(quarters: u32) -> (u32, u32, u32) {
    let (year, of_year) = (quarters / 1461, quarters % 1461 / 4);
    let scaled = 2141 * of_year + 197_913;
    let (month, day) = (scaled >> 16, (scaled & 0xFFFF) / 2141 + 1);
    let early = month > 12;
    (year + u32::from(early), if early { month - 12 } else { month }, day)
}

/// The days from the 1st of March of the year 0 to 1970.
pub(crate) const DAYS_TO_1970: i64 = 719_468;

/// As [`civil_from_days`], for days since the 1st of March of the year 0. It needs only 32 bits, so that vector
/// instructions can do many at once.
#[inline(always)]
pub(crate) fn civil_from_day_number(number: u32) -> (u32, u32, u32) {
    let (quarters, cycle) = (number << 2 | 3, DAYS_PER_CYCLE as u32);
    let (year, month, day) = civil_in_century((quarters % cycle) | 3);
    (100 * (quarters / cycle) + year, month, day)
}

/// Undoes [`civil_from_day_number`]. Parts that are out of range give a number that means nothing.
#[inline(always)]
pub(crate) fn day_number(year: u32, month: u32, day: u32) -> u32 {
    let (year, month) = if month < 3 { (year.wrapping_sub(1) & 0xFFFF, month + 12) } else { (year & 0xFFFF, month) };
    (1461 * year / 4 - year / 100 + year / 400 + (979 * month - 2919) / 32 + day).wrapping_sub(1)
}

#[inline]
pub fn is_leap_year(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

/// `month` is 1 to 12.
#[inline]
pub fn days_in_month(year: i32, month: u32) -> u32 {
    if month == 2 { 28 + u32::from(is_leap_year(year)) } else { 30 + ((month ^ (month >> 3)) & 1) }
}

/// Sunday is 0 and Saturday 6.
#[inline]
pub fn weekday(days: i64) -> u32 {
    (days + 4).rem_euclid(7) as u32
}

/// The day, and the milliseconds since its start.
#[inline(always)]
pub fn split_day(local: i64) -> (i64, u32) {
    (local.div_euclid(MILLIS_PER_DAY), local.rem_euclid(MILLIS_PER_DAY) as u32)
}

/// A Timestamp as milliseconds, and the nanoseconds past them.
#[inline]
pub fn split_nanos(nanos: i128) -> (i64, u32) {
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(NANOS_PER_MILLI), nanos.rem_euclid(NANOS_PER_MILLI) as u32),
        Err(_) => (nanos.div_euclid(NANOS_PER_MILLI.into()) as i64, nanos.rem_euclid(NANOS_PER_MILLI.into()) as u32),
    }
}

/// A Date as a Timestamp.
#[inline]
pub fn nanos_of(millis: i64) -> i128 {
    i128::from(millis) * i128::from(NANOS_PER_MILLI)
}

/// How weeks are numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weeks {
    /// The [`weekday`] on which a week starts.
    first_day: u32,
    /// How many of its days the first week must have in the year or month.
    least_days: i64,
}

impl Weeks {
    /// Weeks start on Sunday, and week 1 holds the first day.
    pub const US: Self = Self { first_day: 0, least_days: 1 };
    /// Weeks start on Monday, and week 1 holds the first Thursday.
    pub const ISO: Self = Self { first_day: 1, least_days: 4 };

    /// How many days after the start of a week its `weekday` comes.
    pub fn position(self, weekday: u32) -> i64 {
        i64::from((weekday + 7 - self.first_day) % 7)
    }

    /// The first day of week 1 of the year or month that starts on the day `first`.
    pub fn start(self, first: i64) -> i64 {
        let inside = first + self.least_days - 1;
        inside - self.position(weekday(inside))
    }

    /// The year that a day's week belongs to, and the week's number in it.
    pub fn of_year(self, days: i64) -> (i32, u32) {
        let deciding = days - self.position(weekday(days)) + 7 - self.least_days;
        let year = civil_from_days(deciding).0;
        (year, ((deciding - days_from_civil(year, 1, 1)) / 7 + 1) as u32)
    }

    /// The number of a day's week in its month. Days before week 1 are in week 0.
    pub fn of_month(self, days: i64) -> u32 {
        let first = days + 1 - i64::from(civil_from_days(days).2);
        ((days - self.start(first)).div_euclid(7) + 1) as u32
    }
}
