//! What the calendar and the clock show at a date.

use samovar_toolkit::calendar::{
    MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND, Weeks, Zone, civil_from_days, days_from_civil, split_day,
    weekday,
};

use super::{local, millis};
use crate::library::{Date, Declaration, Library, Timestamp};

pub(super) fn declare(library: &mut Library) {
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

fn day_of_year(day: i64) -> i64 {
    day - days_from_civil(civil_from_days(day).0, 1, 1) + 1
}
