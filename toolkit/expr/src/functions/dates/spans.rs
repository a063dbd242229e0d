//! How much time lies between two dates.

use samovar_toolkit::calendar::{
    MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND, Zone, civil_from_days, split_day,
};

use super::{local, millis};
use crate::library::{Date, Declaration, Library, Timestamp};

pub(super) fn declare(library: &mut Library) {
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

/// Adds the overloads for what `of` finds from two local times.
fn span(declaration: Declaration, of: impl Fn(i64, i64) -> i64 + Copy + Send + Sync + 'static) {
    let at = move |zone: &Zone, from, to| of(zone.to_local(from), zone.to_local(to));
    declaration
        .prepared(&[], move |_| local(|zone| move |from: Date, to: Date| at(&zone, from.0, to.0)))
        .prepared(&[], move |_| {
            local(|zone| move |from: Timestamp, to: Timestamp| at(&zone, millis(from), millis(to)))
        });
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
    use proptest::prelude::*;
    use samovar_toolkit::calendar::weekday;

    use super::*;
    use crate::functions::testing::{instant, seeded};

    #[test]
    fn a_year_is_whole_on_the_anniversary() {
        let born = instant("2000-06-15T00:00Z");
        assert_eq!(months_between(born, instant("2020-06-14T23:59Z")), 239);
        assert_eq!(months_between(instant("2020-06-15T00:00Z"), born), -240);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn working_days_agree_with_a_walk(from in -(1i64 << 40)..1 << 40, length in 0..40 * MILLIS_PER_DAY) {
            let walk = (from..=from + length).step_by(MILLIS_PER_DAY as usize);
            let expected = walk.filter(|&local| (1..=5).contains(&weekday(split_day(local).0))).count();
            prop_assert_eq!(working_days_between(from, from + length), expected as i64);
        }
    }
}
