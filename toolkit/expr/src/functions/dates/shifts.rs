//! Moving a date by a count of some unit.

use samovar_plugin_api::Error;
use samovar_toolkit::calendar::{
    MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND, Zone, civil_from_days, days_from_civil,
    days_in_month, nanos_of, split_day, split_nanos,
};

use super::local;
use crate::library::{Date, Declaration, Library, Timestamp};

pub(super) fn declare(library: &mut Library) {
    let fiscal =
        r#"getFiscalDate(d, "01.07.") => date(d.year() + 1, 1, 1).add_days(days_between(date(d.year(), 7, 1), d))"#;
    let days = library
        .function("add_days", "`date.add_days(count)`: the same time on the clock, days later.")
        .example("date(2024, 2, 28).add_days(2) => 2024-03-01 00:00:00")
        .kettle(r#"dateAdd(d, "d", n) => d.add_days(n)"#)
        .kettle(fiscal)
        .known_as("date_add");
    shift(days, add_days);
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

#[cold]
pub(super) fn out_of_range(count: i64) -> Error {
    Error::new("the result is beyond the range of dates").with_value(count)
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

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::tz::TimeZone;
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{instant, seeded};

    #[test]
    fn days_keep_the_clock_across_a_change_to_summer_time() {
        let berlin = Zone::named("Europe/Berlin").unwrap();
        let (before, after) = (instant("2021-03-27T12:00+01"), instant("2021-03-28T12:00+02"));
        assert_eq!(add_days(&berlin, before, 1), Some(after));
        assert_eq!(add_days(&berlin, after, -1), Some(before));
        assert_eq!(berlin.to_local(after) - berlin.to_local(before), MILLIS_PER_DAY);
    }

    #[test]
    fn a_huge_count_gives_no_date() {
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
    }
}
