//! The parts of dates, and arithmetic on them, on the clock of the process's time zone.
//!
//! Each function takes a Date or a Timestamp. The logic is in milliseconds, and a Timestamp keeps its nanoseconds.

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::calendar::{
    MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND, Weeks, Zone, civil_from_days,
    days_from_civil, days_in_month, nanos_of, split_day, split_nanos, weekday,
};

use crate::library::{Date, Declaration, Library, Timestamp};

pub(super) fn declare(library: &mut Library) {
    declare_parts(library);
    declare_shifts(library);
    declare_spans(library);
    library
        .function("date", "`date(year, month, day)`: the start of that day. A day that does not exist is an error.")
        .prepared(&[], |_| local(|zone| move |year: i64, month: i64, day: i64| date(&zone, year, month, day)));
    library
        .function("start_of_day", "The Date without its time of day.")
        .prepared(&[], |_| local(|zone| move |date: Date| Date(start_of_day(&zone, date.0))))
        .prepared(&[], |_| local(|zone| move |stamp: Timestamp| Date(start_of_day(&zone, millis(stamp)))));
    library.function("now", "The present moment, which may differ from row to row.").volatile().with(now);
}

fn declare_parts(library: &mut Library) {
    part(library.function("year", "The year of a date."), |day, _| civil_from_days(day).0.into());
    part(library.function("quarter", "The quarter, 1 to 4."), |day, _| civil_from_days(day).1.div_ceil(3).into());
    part(library.function("month", "The month, 1 to 12."), |day, _| civil_from_days(day).1.into());
    part(library.function("day", "The day of the month, from 1."), |day, _| civil_from_days(day).2.into());
    part(library.function("day_of_year", "The day of the year, from 1."), |day, _| day_of_year(day));
    part(library.function("day_of_week", "The weekday, from Sunday as 1."), |day, _| i64::from(weekday(day)) + 1);
    part(library.function("iso_day_of_week", "The weekday, from Monday as 1."), |day, _| {
        Weeks::ISO.position(weekday(day)) + 1
    });
    part(library.function("week", "The week of the year. Weeks start on Sunday; week 1 holds 1 January."), |day, _| {
        Weeks::US.of_year(day).1.into()
    });
    part(library.function("iso_week", "The week of the year by ISO 8601."), |day, _| Weeks::ISO.of_year(day).1.into());
    part(library.function("iso_year", "The year that `iso_week` is in."), |day, _| Weeks::ISO.of_year(day).0.into());
    part(library.function("hour", "The hour, 0 to 23."), |_, time| time / MILLIS_PER_HOUR);
    part(library.function("minute", "The minute, 0 to 59."), |_, time| time / MILLIS_PER_MINUTE % 60);
    part(library.function("second", "The second, 0 to 59."), |_, time| time / MILLIS_PER_SECOND % 60);
    part(library.function("millisecond", "The millisecond, 0 to 999."), |_, time| time % MILLIS_PER_SECOND);
}

fn declare_shifts(library: &mut Library) {
    shift(library.function("add_days", "`date.add_days(count)`: the same time on the clock, days later."), add_days);
    shift(library.function("add_months", "As `add_days`. A day past the month's end becomes its last."), add_months);
    shift(library.function("add_years", "As `add_months`, in years."), |zone, date, years| {
        add_months(zone, date, years.checked_mul(12)?)
    });
    shift(library.function("add_hours", "The date after so many hours have passed."), add::<MILLIS_PER_HOUR>);
    shift(library.function("add_minutes", "The date after so many minutes have passed."), add::<MILLIS_PER_MINUTE>);
    shift(library.function("add_seconds", "The date after so many seconds have passed."), add::<MILLIS_PER_SECOND>);
    shift(library.function("add_milliseconds", "The date after so many milliseconds have passed."), add::<1>);
}

fn declare_spans(library: &mut Library) {
    let about = "`days_between(from, to)`: the whole days between two dates on the local clock, so that a change to \
        summer time does not show. It is negative if `from` is later.";
    span(library.function("days_between", about), between::<MILLIS_PER_DAY>);
    span(library.function("hours_between", "As `days_between`, in hours."), between::<MILLIS_PER_HOUR>);
    span(library.function("minutes_between", "As `days_between`, in minutes."), between::<MILLIS_PER_MINUTE>);
    span(library.function("seconds_between", "As `days_between`, in seconds."), between::<MILLIS_PER_SECOND>);
    span(library.function("milliseconds_between", "As `days_between`, in milliseconds."), between::<1>);
    span(library.function("months_between", "As `days_between`, in whole months."), months_between);
    span(library.function("years_between", "As `days_between`, in whole years, as for an age."), |from, to| {
        months_between(from, to) / 12
    });
    let about = "As `days_between`, counting Mondays to Fridays, with both ends included.";
    span(library.function("working_days_between", about), working_days_between);
}

/// Looks the zone up once for a call, not for each row.
fn local<F>(function: impl FnOnce(Zone) -> F) -> Result<F> {
    Ok(function(Zone::process()))
}

fn millis(stamp: Timestamp) -> i64 {
    split_nanos(stamp.0).0
}

/// Adds the overloads for what `of` finds from the local day and the milliseconds since its start.
fn part(declaration: Declaration, of: impl Fn(i64, i64) -> i64 + Copy + Send + Sync + 'static) {
    let at = move |zone: &Zone, instant| {
        let (day, time) = split_day(zone.to_local(instant));
        of(day, time.into())
    };
    declaration
        .prepared(&[], move |_| local(|zone| move |date: Date| at(&zone, date.0)))
        .prepared(&[], move |_| local(|zone| move |stamp: Timestamp| at(&zone, millis(stamp))));
}

/// Adds the overloads that move an instant by a count.
fn shift(declaration: Declaration, by: impl Fn(&Zone, i64, i64) -> Option<i64> + Copy + Send + Sync + 'static) {
    let moved = move |zone: &Zone, instant, count| by(zone, instant, count).ok_or_else(|| out_of_range(count));
    declaration
        .prepared(&[], move |_| local(|zone| move |date: Date, count: i64| moved(&zone, date.0, count).map(Date)))
        .prepared(&[], move |_| {
            local(|zone| {
                move |stamp: Timestamp, count: i64| {
                    let (instant, nanos) = split_nanos(stamp.0);
                    moved(&zone, instant, count).map(|instant| Timestamp(nanos_of(instant) + i128::from(nanos)))
                }
            })
        });
}

/// Adds the overloads for what `of` finds from two local times.
fn span(declaration: Declaration, of: impl Fn(i64, i64) -> i64 + Copy + Send + Sync + 'static) {
    let at = move |zone: &Zone, from, to| of(zone.to_local(from), zone.to_local(to));
    declaration
        .prepared(&[], move |_| local(|zone| move |from: Date, to: Date| at(&zone, from.0, to.0)))
        .prepared(&[], move |_| {
            local(|zone| move |from: Timestamp, to: Timestamp| at(&zone, millis(from), millis(to)))
        });
}

#[cold]
fn out_of_range(count: i64) -> Error {
    Error::new("the result is beyond the range of dates").with_value(count)
}

fn now() -> Date {
    Date(jiff::Timestamp::now().as_millisecond())
}

fn date(zone: &Zone, year: i64, month: i64, day: i64) -> Result<Date> {
    let exists = || {
        let (year, month, day) = (year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
        let valid = (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day);
        valid.then(|| days_from_civil(year, month, day))?.checked_mul(MILLIS_PER_DAY)
    };
    let local =
        exists().ok_or_else(|| Error::new("there is no such day").with_value(format!("{year}-{month}-{day}")))?;
    Ok(Date(zone.to_instant(local)))
}

fn start_of_day(zone: &Zone, instant: i64) -> i64 {
    zone.to_instant(split_day(zone.to_local(instant)).0.saturating_mul(MILLIS_PER_DAY))
}

fn day_of_year(day: i64) -> i64 {
    day - days_from_civil(civil_from_days(day).0, 1, 1) + 1
}

fn add<const UNIT: i64>(_: &Zone, instant: i64, count: i64) -> Option<i64> {
    instant.checked_add(count.checked_mul(UNIT)?)
}

/// As in Java, a time that occurs twice keeps its offset, and a skipped one moves back unless that changes the day.
fn add_days(zone: &Zone, instant: i64, days: i64) -> Option<i64> {
    let elapsed = add::<MILLIS_PER_DAY>(zone, instant, days)?;
    let adjusted = elapsed.checked_add(zone.offset_at(instant) - zone.offset_at(elapsed))?;
    let day = |instant| split_day(zone.to_local(instant)).0;
    Some(if adjusted == elapsed || day(adjusted) == day(instant) + days { adjusted } else { elapsed })
}

fn add_months(zone: &Zone, instant: i64, months: i64) -> Option<i64> {
    let (day, time) = split_day(zone.to_local(instant));
    let (year, month, day) = civil_from_days(day);
    let months = (i64::from(year) * 12 + i64::from(month - 1)).checked_add(months)?;
    let (year, month) = (months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as u32 + 1);
    let day = days_from_civil(year, month, day.min(days_in_month(year, month)));
    Some(zone.to_instant(day.checked_mul(MILLIS_PER_DAY)?.checked_add(time.into())?))
}

fn between<const UNIT: i64>(from: i64, to: i64) -> i64 {
    to.saturating_sub(from) / UNIT
}

fn months_between(from: i64, to: i64) -> i64 {
    if to < from {
        return -months_between(to, from);
    }
    let [(first, into_first), (last, into_last)] = [from, to].map(|local| {
        let (day, time) = split_day(local);
        let (year, month, day) = civil_from_days(day);
        (i64::from(year) * 12 + i64::from(month), (day, time))
    });
    last - first - i64::from(into_last < into_first)
}

fn working_days_between(from: i64, to: i64) -> i64 {
    if to < from {
        return -working_days_between(to, from);
    }
    // Day -3 is a Monday.
    let before = |day: i64| (day + 3).div_euclid(7) * 5 + (day + 3).rem_euclid(7).min(5);
    let first = split_day(from).0;
    before(first + between::<MILLIS_PER_DAY>(from, to) + 1) - before(first)
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::tz::TimeZone;
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::seeded;

    fn instant(text: &str) -> i64 {
        text.parse::<jiff::Timestamp>().unwrap().as_millisecond()
    }

    #[test]
    fn days_keep_the_clock_across_a_change_to_summer_time() {
        let berlin = Zone::named("Europe/Berlin").unwrap();
        let (before, after) = (instant("2021-03-27T12:00+01"), instant("2021-03-28T12:00+02"));
        assert_eq!(add_days(&berlin, before, 1), Some(after));
        assert_eq!(add_days(&berlin, after, -1), Some(before));
        assert_eq!(between::<MILLIS_PER_HOUR>(berlin.to_local(before), berlin.to_local(after)), 24);
    }

    #[test]
    fn a_year_is_whole_on_the_anniversary() {
        let born = instant("2000-06-15T00:00Z");
        assert_eq!(months_between(born, instant("2020-06-14T23:59Z")), 239);
        assert_eq!(months_between(instant("2020-06-15T00:00Z"), born), -240);
    }

    #[test]
    fn impossible_dates_are_refused() {
        assert!(date(&Zone::utc(), 2021, 2, 29).is_err() && date(&Zone::utc(), 2021, 13, 1).is_err());
        assert_eq!([add_days, add_months].map(|add| add(&Zone::utc(), 0, i64::MAX)), [None, None]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn adding_months_agrees_with_jiff(instant in -(1i64 << 44)..1 << 44, months in -3000i64..3000) {
            let start = jiff::Timestamp::from_millisecond(instant).unwrap().to_zoned_datetime(TimeZone::UTC);
            let expected = start.checked_add(months.months()).unwrap().timestamp().as_millisecond();
            prop_assert_eq!(add_months(&Zone::utc(), instant, months), Some(expected));
        }

        #[test]
        fn working_days_agree_with_a_walk(from in -(1i64 << 40)..1 << 40, length in 0..40 * MILLIS_PER_DAY) {
            let walk = (from..=from + length).step_by(MILLIS_PER_DAY as usize);
            let expected = walk.filter(|&local| (1..=5).contains(&weekday(split_day(local).0))).count();
            prop_assert_eq!(working_days_between(from, from + length), expected as i64);
        }
    }
}
