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
    let about = "`date(year, month, day[, hour, minute, second])`: the start of that day, or that time on the local \
        clock. A day or a time that does not exist is an error.";
    library
        .function("date", about)
        .example("date(2024, 2, 29) => 2024-02-29 00:00:00")
        .example("date(2024, 2, 29, 13, 5, 0) => 2024-02-29 13:05:00")
        .formula("DATE(n; m; 1) => date(n, m, 1)")
        .known_as("make_date datetime")
        .prepared(&[], |_| local(|zone| move |year: i64, month: i64, day: i64| date(&zone, [year, month, day], [0; 3])))
        .prepared(&[], |_| {
            local(|zone| {
                move |year: i64, month: i64, day: i64, hour: i64, minute: i64, second: i64| {
                    date(&zone, [year, month, day], [hour, minute, second])
                }
            })
        });
}

fn declare_parts(library: &mut Library) {
    part(
        library
            .function("year", "The year of a date.")
            .example("year(date(2024, 2, 29)) => 2024")
            .kettle("year(d) => d.year()")
            .formula("YEAR(d) => d.year()")
            .java("d.getYear() => d.year() - 1900")
            .java("d.getFullYear() => d.year()")
            .kettle(r#"dateDiff(d, e, "y") => e.year() - d.year()"#),
        |day, _| civil_from_days(day).0.into(),
    );
    part(
        library
            .function("quarter", "The quarter, 1 to 4.")
            .example("quarter(date(2024, 4, 1)) => 2")
            .kettle("quarter(d) => d.quarter()"),
        |day, _| civil_from_days(day).1.div_ceil(3).into(),
    );
    part(
        library
            .function("month", "The month, 1 to 12.")
            .example("month(date(2024, 2, 29)) => 2")
            .kettle("month(d) => d.month() - 1")
            .formula("MONTH(d) => d.month()")
            .java("d.getMonth() => d.month() - 1")
            .kettle(r#"dateDiff(d, e, "m") => (e.year() - d.year()) * 12 + e.month() - d.month()"#),
        |day, _| civil_from_days(day).1.into(),
    );
    part(
        library
            .function("day", "The day of the month, from 1.")
            .example("day(date(2024, 2, 29)) => 29")
            .kettle(r#"getDayNumber(d, "m") => d.day()"#)
            .formula("DAY(d) => d.day()")
            .java("d.getDate() => d.day()")
            .known_as("day_of_month"),
        |day, _| civil_from_days(day).2.into(),
    );
    part(
        library
            .function("day_of_year", "The day of the year, from 1.")
            .example("day_of_year(date(2024, 2, 29)) => 60")
            .kettle(r#"getDayNumber(d, "y") => d.day_of_year()"#),
        |day, _| day_of_year(day),
    );
    part(
        library
            .function("day_of_week", "The weekday, from Sunday as 1.")
            .example("day_of_week(date(2024, 3, 3)) => 1")
            .kettle(r#"getDayNumber(d, "w") => d.day_of_week()"#)
            .formula("WEEKDAY(d; 1) => d.day_of_week()")
            .java("d.getDay() => d.day_of_week() - 1"),
        |day, _| i64::from(weekday(day)) + 1,
    );
    part(
        library
            .function("iso_day_of_week", "The weekday, from Monday as 1.")
            .example("iso_day_of_week(date(2024, 3, 3)) => 7")
            .formula("WEEKDAY(d; 2) => d.iso_day_of_week()"),
        |day, _| Weeks::ISO.position(weekday(day)) + 1,
    );
    part(
        library
            .function("week", "The week of the year. Weeks start on Sunday; week 1 holds 1 January.")
            .example("week(date(2021, 1, 1)) => 1")
            .kettle("week(d) => d.week()")
            .known_as("week_of_year"),
        |day, _| Weeks::US.of_year(day).1.into(),
    );
    part(
        library.function("iso_week", "The week of the year by ISO 8601.").example("iso_week(date(2021, 1, 1)) => 53"),
        |day, _| Weeks::ISO.of_year(day).1.into(),
    );
    part(
        library.function("iso_year", "The year that `iso_week` is in.").example("iso_year(date(2021, 1, 1)) => 2020"),
        |day, _| Weeks::ISO.of_year(day).0.into(),
    );
    part(
        library
            .function("hour", "The hour, 0 to 23.")
            .example("hour(date(2024, 2, 29, 13, 5, 9)) => 13")
            .java("d.getHours() => d.hour()"),
        |_, time| time / MILLIS_PER_HOUR,
    );
    part(
        library
            .function("minute", "The minute, 0 to 59.")
            .example("minute(date(2024, 2, 29, 13, 5, 9)) => 5")
            .java("d.getMinutes() => d.minute()"),
        |_, time| time / MILLIS_PER_MINUTE % 60,
    );
    part(
        library
            .function("second", "The second, 0 to 59.")
            .example("second(date(2024, 2, 29, 13, 5, 9)) => 9")
            .java("d.getSeconds() => d.second()"),
        |_, time| time / MILLIS_PER_SECOND % 60,
    );
    part(
        library.function("millisecond", "The millisecond, 0 to 999.").example("millisecond(to_date(1250)) => 250"),
        |_, time| time % MILLIS_PER_SECOND,
    );
}

fn declare_shifts(library: &mut Library) {
    shift(library.function("add_days", "`date.add_days(count)`: the same time on the clock, days later.").example("date(2024, 2, 28).add_days(2) => 2024-03-01 00:00:00").kettle(r#"dateAdd(d, "d", n) => d.add_days(n)"#).kettle(r#"getFiscalDate(d, "01.07.") => date(d.year() + 1, 1, 1).add_days(days_between(date(d.year(), 7, 1), d))"#).known_as("date_add"), add_days);
    let weeks = library
        .function("add_weeks", "As `add_days`, in weeks.")
        .example("date(2024, 2, 28).add_weeks(1) => 2024-03-06 00:00:00")
        .kettle(r#"dateAdd(d, "w", n) => d.add_weeks(n)"#);
    shift(weeks, |zone, date, weeks| add_days(zone, date, weeks.checked_mul(7)?));
    shift(
        library
            .function("add_months", "As `add_days`. A day past the month's end becomes its last.")
            .example("date(2024, 1, 31).add_months(1) => 2024-02-29 00:00:00")
            .kettle(r#"dateAdd(d, "m", n) => d.add_months(n)"#),
        add_months,
    );
    shift(
        library
            .function("add_years", "As `add_months`, in years.")
            .example("date(2024, 2, 29).add_years(-1) => 2023-02-28 00:00:00")
            .kettle(r#"dateAdd(d, "y", n) => d.add_years(n)"#),
        |zone, date, years| add_months(zone, date, years.checked_mul(12)?),
    );
    shift(
        library
            .function("add_hours", "The date after so many hours have passed.")
            .example("date(2024, 1, 1).add_hours(25) => 2024-01-02 01:00:00")
            .kettle(r#"dateAdd(d, "hh", n) => d.add_hours(n)"#),
        add::<MILLIS_PER_HOUR>,
    );
    shift(
        library
            .function("add_minutes", "The date after so many minutes have passed.")
            .example("date(2024, 1, 1).add_minutes(90) => 2024-01-01 01:30:00")
            .kettle(r#"dateAdd(d, "mi", n) => d.add_minutes(n)"#),
        add::<MILLIS_PER_MINUTE>,
    );
    shift(
        library
            .function("add_seconds", "The date after so many seconds have passed.")
            .example("date(2024, 1, 1).add_seconds(-1) => 2023-12-31 23:59:59")
            .kettle(r#"dateAdd(d, "ss", n) => d.add_seconds(n)"#),
        add::<MILLIS_PER_SECOND>,
    );
    shift(
        library
            .function("add_milliseconds", "The date after so many milliseconds have passed.")
            .example("date(2024, 1, 1).add_milliseconds(5) => 2024-01-01 00:00:00.005"),
        add::<1>,
    );
}

fn declare_spans(library: &mut Library) {
    let about = "`days_between(from, to)`: the whole days between two dates on the local clock, so that a change to \
        summer time does not show. It is negative if `from` is later.";
    span(
        library
            .function("days_between", about)
            .example("days_between(date(2024, 2, 1), date(2024, 3, 1)) => 29")
            .kettle(r#"dateDiff(d, e, "d") => days_between(d, e)"#)
            .formula(r#"DATEDIF(d; e; "d") => days_between(d, e)"#)
            .known_as("date_diff"),
        between::<MILLIS_PER_DAY>,
    );
    span(
        library
            .function("hours_between", "As `days_between`, in hours.")
            .example("hours_between(date(2024, 1, 2), date(2024, 1, 1)) => -24")
            .kettle(r#"dateDiff(d, e, "hh") => hours_between(d, e)"#),
        between::<MILLIS_PER_HOUR>,
    );
    span(
        library
            .function("minutes_between", "As `days_between`, in minutes.")
            .example("minutes_between(date(2024, 1, 1), date(2024, 1, 2)) => 1440")
            .kettle(r#"dateDiff(d, e, "mi") => minutes_between(d, e)"#),
        between::<MILLIS_PER_MINUTE>,
    );
    span(
        library
            .function("seconds_between", "As `days_between`, in seconds.")
            .example("seconds_between(to_date(0), to_date(1999)) => 1")
            .kettle(r#"dateDiff(d, e, "ss") => seconds_between(d, e)"#),
        between::<MILLIS_PER_SECOND>,
    );
    span(
        library
            .function("milliseconds_between", "As `days_between`, in milliseconds.")
            .example("milliseconds_between(to_date(0), to_date(1999)) => 1999"),
        between::<1>,
    );
    let weeks = library
        .function("weeks_between", "As `days_between`, in whole weeks.")
        .example("weeks_between(date(2024, 1, 1), date(2024, 1, 14)) => 1")
        .kettle(r#"dateDiff(d, e, "w") => weeks_between(d, e)"#);
    span(weeks, between::<{ 7 * MILLIS_PER_DAY }>);
    span(
        library
            .function("months_between", "As `days_between`, in whole months.")
            .example("months_between(date(2024, 1, 15), date(2024, 3, 14)) => 1")
            .formula(r#"DATEDIF(d; e; "m") => months_between(d, e)"#),
        months_between,
    );
    span(
        library
            .function("years_between", "As `days_between`, in whole years, as for an age.")
            .example("years_between(date(2000, 6, 15), date(2020, 6, 14)) => 19")
            .formula(r#"DATEDIF(d; e; "y") => years_between(d, e)"#)
            .known_as("age"),
        |from, to| months_between(from, to) / 12,
    );
    let about = "As `days_between`, counting Mondays to Fridays, with both ends included.";
    span(
        library
            .function("working_days_between", about)
            .example("working_days_between(date(2024, 3, 1), date(2024, 3, 4)) => 2")
            .kettle(r#"dateDiff(d, e, "wd") => working_days_between(d, e)"#)
            .known_as("networkdays"),
        working_days_between,
    );
}

/// Looks the zone up once for a call, not for each row.
pub(super) fn local<F>(function: impl FnOnce(Zone) -> F) -> Result<F> {
    Ok(function(Zone::process()))
}

pub(super) fn millis(stamp: Timestamp) -> i64 {
    split_nanos(stamp.0).0
}

/// Adds the overloads for what `of` finds from the local day and the milliseconds since its start.
pub(super) fn part(declaration: Declaration, of: impl Fn(i64, i64) -> i64 + Copy + Send + Sync + 'static) {
    let at = move |zone: &Zone, instant| {
        let (day, time) = split_day(zone.to_local(instant));
        of(day, time.into())
    };
    declaration
        .prepared(&[], move |_| local(|zone| move |date: Date| at(&zone, date.0)))
        .prepared(&[], move |_| local(|zone| move |stamp: Timestamp| at(&zone, millis(stamp))));
}

/// Adds the overloads that move an instant by a count.
pub(super) fn shift(
    declaration: Declaration,
    by: impl Fn(&Zone, i64, i64) -> Option<i64> + Copy + Send + Sync + 'static,
) {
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
pub(super) fn out_of_range(count: i64) -> Error {
    Error::new("the result is beyond the range of dates").with_value(count)
}

fn date(zone: &Zone, [year, month, day]: [i64; 3], [hour, minute, second]: [i64; 3]) -> Result<Date> {
    let exists = || {
        let (year, month, day) = (year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
        let valid = (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day);
        valid.then(|| days_from_civil(year, month, day))?.checked_mul(MILLIS_PER_DAY)
    };
    let local =
        exists().ok_or_else(|| Error::new("there is no such day").with_value(format!("{year}-{month}-{day}")))?;
    if !((0..24).contains(&hour) && (0..60).contains(&minute) && (0..60).contains(&second)) {
        return Err(Error::new("there is no such time").with_value(format!("{hour}:{minute:02}:{second:02}")));
    }
    Ok(Date(zone.to_instant(local.saturating_add(((hour * 60 + minute) * 60 + second) * MILLIS_PER_SECOND))))
}

fn day_of_year(day: i64) -> i64 {
    day - days_from_civil(civil_from_days(day).0, 1, 1) + 1
}

fn add<const UNIT: i64>(_: &Zone, instant: i64, count: i64) -> Option<i64> {
    instant.checked_add(count.checked_mul(UNIT)?)
}

/// As in Java, a time that occurs twice keeps its offset, and a skipped one moves back unless that changes the day.
pub(super) fn add_days(zone: &Zone, instant: i64, days: i64) -> Option<i64> {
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
        for (day, time) in [([2021, 2, 29], [0; 3]), ([2021, 13, 1], [0; 3]), ([2021, 1, 1], [24, 0, 0])] {
            assert!(date(&Zone::utc(), day, time).is_err());
        }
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
