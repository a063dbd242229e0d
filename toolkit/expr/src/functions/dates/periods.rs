//! The present, the periods that a date lies in, working days and time zones.

use samovar_plugin_api::{Result, Type};
use samovar_toolkit::calendar::{
    MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND, Weeks, Zone, civil_from_days,
    days_from_civil, days_in_month, is_leap_year, nanos_of, run_start, split_day, split_nanos, weekday,
};

use super::parts::part;
use super::shifts::{add_days, out_of_range, shift};
use super::{local, millis};
use crate::library::{Call, Date, Declaration, Library, Timestamp};

pub(super) fn declare(library: &mut Library) {
    library
        .function("now", "The moment at which the run started, which is the same in all rows and steps.")
        .example("now() <= clock() => true")
        .formula("NOW() => now()")
        .known_as("current_timestamp sysdate")
        .prepared(&[], |call| {
            let start = run_start(&*call.host());
            Ok(move || Date(start))
        });
    library
        .function("today", "The start of the day of `now`.")
        .example("today() == now().start_of_day() => true")
        .formula("TODAY() => today()")
        .known_as("current_date")
        .prepared(&[], |call| {
            let today = start_of_day(&Zone::process(), run_start(&*call.host()));
            Ok(move || Date(today))
        });
    library
        .function("clock", "The present moment, which may differ from row to row.")
        .example("clock() > date(2020, 1, 1) => true")
        .java("new Date() => clock()")
        .volatile()
        .with(|| Date(present()));
    declare_starts(library);
    declare_calendar(library);
    declare_zones(library);
}

fn declare_starts(library: &mut Library) {
    let year = library
        .function("start_of_year", "The Date at which the year of a date starts.")
        .example("date(2024, 8, 15).start_of_year() => 2024-01-01 00:00:00")
        .kettle("truncDate(d, 5) => d.start_of_year()");
    bound(year, start_of_months::<12>);
    let quarter = library
        .function("start_of_quarter", "As `start_of_year`, for the quarter.")
        .example("date(2024, 8, 15).start_of_quarter() => 2024-07-01 00:00:00");
    bound(quarter, start_of_months::<3>);
    let month = library
        .function("start_of_month", "As `start_of_year`, for the month.")
        .example("date(2024, 8, 15).start_of_month() => 2024-08-01 00:00:00")
        .kettle("truncDate(d, 4) => d.start_of_month()")
        .known_as("date_trunc");
    bound(month, start_of_months::<1>);
    let week = library
        .function("start_of_week", "As `start_of_year`, for the week from Monday.")
        .example("date(2024, 8, 15).start_of_week() => 2024-08-12 00:00:00");
    bound(week, |zone, instant| on_day(zone, instant, |day| day - Weeks::ISO.position(weekday(day))));
    let day = library
        .function("start_of_day", "The Date without its time of day.")
        .example("date(2024, 8, 15, 13, 5, 9).start_of_day() => 2024-08-15 00:00:00")
        .kettle("truncDate(d, 3) => d.start_of_day()")
        .known_as("date_trunc");
    bound(day, start_of_day);
    let hour = library
        .function("start_of_hour", "As `start_of_year`, for the hour.")
        .example("date(2024, 8, 15, 13, 5, 9).start_of_hour() => 2024-08-15 13:00:00")
        .kettle("truncDate(d, 2) => d.start_of_hour()");
    bound(hour, start_of::<MILLIS_PER_HOUR>);
    let minute = library
        .function("start_of_minute", "As `start_of_year`, for the minute.")
        .example("date(2024, 8, 15, 13, 5, 9).start_of_minute() => 2024-08-15 13:05:00")
        .kettle("truncDate(d, 1) => d.start_of_minute()");
    bound(minute, start_of::<MILLIS_PER_MINUTE>);
    let second = library
        .function("start_of_second", "As `start_of_year`, for the second.")
        .example("to_date(1250).start_of_second().to_integer() => 1000")
        .kettle("truncDate(d, 0) => d.start_of_second()");
    bound(second, start_of::<MILLIS_PER_SECOND>);
    let end = library
        .function("end_of_month", "The start of the last day of the month.")
        .example("date(2024, 2, 10).end_of_month() => 2024-02-29 00:00:00")
        .known_as("last_day eomonth");
    bound(end, |zone, instant| {
        on_day(zone, instant, |day| day + month_length(day) - i64::from(civil_from_days(day).2))
    });
}

fn declare_calendar(library: &mut Library) {
    let length = library
        .function("days_in_month", "The count of days in the month of a date.")
        .example("date(2023, 2, 10).days_in_month() => 28");
    part(length, |day, _| month_length(day));
    let leap = library
        .function("is_leap_year", "Whether the date is in a leap year; false for null.")
        .example("date(1900, 1, 1).is_leap_year() => false");
    test(leap, |day| is_leap_year(civil_from_days(day).0));
    let working = library
        .function("is_working_day", "Whether the date is a Monday to Friday; false for null.")
        .example("date(2024, 3, 2).is_working_day() => false")
        .kettle("isWorkingDay(d) => d.is_working_day()")
        .known_as("is_weekday is_weekend");
    test(working, |day| Weeks::ISO.position(weekday(day)) < 5);
    let later = library
        .function("add_working_days", "As `add_days`, counting Mondays to Fridays.")
        .example("date(2024, 3, 1).add_working_days(1) => 2024-03-04 00:00:00")
        .kettle(r#"dateAdd(d, "wd", n) => d.add_working_days(n)"#)
        .kettle("getNextWorkingDay(d) => d.add_working_days(1)")
        .known_as("workday");
    shift(later, |zone, instant, count| {
        add_days(zone, instant, days_for_working_days(split_day(zone.to_local(instant)).0, count)?)
    });
}

fn declare_zones(library: &mut Library) {
    let about = "`date.to_zone(zone)`: the date for which the local clock shows what the zone's clock shows at `date`, \
        so that `hour` and the like give the zone's. To write a date in a zone, `to_text` takes one.";
    let to = library
        .function("to_zone", about)
        .example(r#"parse_date("2024-07-01T12:00Z").to_zone("Asia/Tokyo").hour() => 21"#)
        .known_as("at_time_zone convert_tz from_utc_timestamp");
    rezone(to, |here, there, instant| here.to_instant(there.to_local(instant)));
    let from = library
        .function("from_zone", "The opposite of `to_zone`: it mends a date that was read in the wrong zone.")
        .example(r#"date(2024, 7, 1).from_zone("Asia/Tokyo").to_json() => "\"2024-06-30T15:00:00Z\"""#)
        .known_as("to_utc_timestamp");
    rezone(from, |here, there, instant| there.to_instant(here.to_local(instant)));
    library
        .function("zone_offset", "`date.zone_offset(zone)`: the seconds by which the zone is ahead of UTC then.")
        .example(r#"date(2024, 7, 1).zone_offset("Europe/Oslo") => 7200"#)
        .prepared(&[Type::String], |call| {
            Zone::named(call.text(0)).map(|zone| move |at: Timestamp| zone.offset_at(millis(at)) / MILLIS_PER_SECOND)
        });
    library
        .function("unix_time", "The whole seconds since 1970 UTC. `to_integer` gives milliseconds.")
        .example(r#"parse_date("2001-09-09T01:46:40Z").unix_time() => 1000000000"#)
        .known_as("epoch unix_timestamp")
        .with(|at: Timestamp| millis(at).div_euclid(MILLIS_PER_SECOND));
    library
        .function("from_unix_time", "The Date so many seconds after the start of 1970 UTC.")
        .example("from_unix_time(1000000000).year() => 2001")
        .known_as("from_unixtime from_epoch")
        .with(|seconds: i64| seconds.checked_mul(MILLIS_PER_SECOND).map(Date).ok_or_else(|| out_of_range(seconds)));
}

fn present() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Adds the overloads that give a Date near an instant.
fn bound(declaration: Declaration, of: fn(&Zone, i64) -> i64) {
    declaration
        .prepared(&[], move |_| local(|zone| move |date: Date| Date(of(&zone, date.0))))
        .prepared(&[], move |_| local(|zone| move |stamp: Timestamp| Date(of(&zone, millis(stamp)))));
}

/// Adds the overloads that test the local day.
fn test(declaration: Declaration, holds: fn(i64) -> bool) {
    let at = move |zone: &Zone, instant| holds(split_day(zone.to_local(instant)).0);
    declaration
        .prepared(&[], move |_| local(|zone| move |date: Option<Date>| date.is_some_and(|date| at(&zone, date.0))))
        .prepared(&[], move |_| {
            local(|zone| move |stamp: Option<Timestamp>| stamp.is_some_and(|stamp| at(&zone, millis(stamp))))
        });
}

/// Adds the overloads that move an instant between the process's zone and a named one.
fn rezone(declaration: Declaration, moved: fn(&Zone, &Zone, i64) -> i64) {
    let prepare = move |call: &Call| -> Result<_> {
        let (here, there) = (Zone::process(), Zone::named(call.text(0))?);
        Ok(move |instant| moved(&here, &there, instant))
    };
    declaration
        .prepared(&[Type::String], move |call| prepare(call).map(|moved| move |date: Date| Date(moved(date.0))))
        .prepared(&[Type::String], move |call| {
            let moved = prepare(call)?;
            Ok(move |stamp: Timestamp| {
                let (instant, nanos) = split_nanos(stamp.0);
                Timestamp(nanos_of(moved(instant)) + i128::from(nanos))
            })
        });
}

/// The start of the day that `pick` gives for the local day of an instant.
fn on_day(zone: &Zone, instant: i64, pick: impl Fn(i64) -> i64) -> i64 {
    zone.to_instant(pick(split_day(zone.to_local(instant)).0).saturating_mul(MILLIS_PER_DAY))
}

fn start_of_day(zone: &Zone, instant: i64) -> i64 {
    on_day(zone, instant, |day| day)
}

fn start_of_months<const MONTHS: u32>(zone: &Zone, instant: i64) -> i64 {
    on_day(zone, instant, |day| {
        let (year, month, _) = civil_from_days(day);
        days_from_civil(year, month - (month - 1) % MONTHS, 1)
    })
}

/// It goes back by elapsed time, so that an hour that the clock shows twice stays two hours.
fn start_of<const UNIT: i64>(zone: &Zone, instant: i64) -> i64 {
    instant.saturating_sub(zone.to_local(instant).rem_euclid(UNIT))
}

fn month_length(day: i64) -> i64 {
    let (year, month, _) = civil_from_days(day);
    days_in_month(year, month).into()
}

/// How many days after `day` the `count`th working day is.
fn days_for_working_days(day: i64, count: i64) -> Option<i64> {
    if count == 0 {
        return Some(0);
    }
    let position = Weeks::ISO.position(weekday(day));
    // A weekend counts as the Friday before it on the way forward, and as the Monday after it on the way back.
    let target = position.min(if count > 0 { 4 } else { 5 }).checked_add(count)?;
    target.div_euclid(5).checked_mul(7)?.checked_add(target.rem_euclid(5) - position)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{instant, seeded};

    #[test]
    fn an_hour_starts_on_the_local_clock() {
        let hour = |zone, at: &str| {
            let at = instant(at);
            (at - start_of::<MILLIS_PER_HOUR>(&Zone::named(zone).unwrap(), at)) / MILLIS_PER_MINUTE
        };
        assert_eq!(hour("Asia/Kolkata", "2024-01-01T10:10+05:30"), 10);
        assert_eq!(["2021-10-31T02:20+02", "2021-10-31T02:20+01"].map(|at| hour("Europe/Berlin", at)), [20, 20]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn working_days_agree_with_a_walk(day in -50i64..50, count in -30i64..30) {
            let walk = (1..).map(|days| days * count.signum()).filter(|days| (1..=5).contains(&weekday(day + days)));
            let expected = walk.take(count.unsigned_abs() as usize).last().unwrap_or(0);
            prop_assert_eq!(days_for_working_days(day, count), Some(expected));
        }
    }
}
