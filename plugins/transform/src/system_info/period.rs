//! The bounds of days, weeks, months, quarters and years.

use samovar_toolkit::calendar::{MILLIS_PER_DAY, Weeks, Zone, civil_from_days, days_from_civil, split_day, weekday};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A stretch of the local calendar.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Period {
    #[default]
    Day,
    /// From Monday to Sunday.
    Week,
    /// From Sunday to Saturday.
    UsWeek,
    /// Monday to Friday of a `us-week`.
    WorkingWeek,
    Month,
    Quarter,
    Year,
}

impl Period {
    /// The first and the last millisecond of the period that is `offset` after the one with `instant`.
    pub fn bounds(self, zone: &Zone, instant: i64, offset: i64) -> (i64, i64) {
        let today = split_day(zone.to_local(instant)).0;
        let week = |weeks: Weeks| today - weeks.position(weekday(today)) + 7 * offset;
        let months = |length: i64| {
            let (year, month, _) = civil_from_days(today);
            let first = ((i64::from(year) * 12 + i64::from(month - 1)).div_euclid(length) + offset) * length;
            [first, first + length].map(|it| days_from_civil(it.div_euclid(12) as i32, it.rem_euclid(12) as u32 + 1, 1))
        };
        let days = match self {
            Self::Day => [today + offset, today + offset + 1],
            Self::Week => [0, 7].map(|days| week(Weeks::ISO) + days),
            Self::UsWeek => [0, 7].map(|days| week(Weeks::US) + days),
            Self::WorkingWeek => [1, 6].map(|days| week(Weeks::US) + days),
            Self::Month => months(1),
            Self::Quarter => months(3),
            Self::Year => months(12),
        };
        let [first, next] = days.map(|day| zone.to_instant(day * MILLIS_PER_DAY));
        (first, next - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_follow_the_local_calendar() {
        let zone = Zone::named("Europe/Berlin").unwrap();
        let midnight = |(year, month, day)| zone.to_instant(days_from_civil(year, month, day) * MILLIS_PER_DAY);
        // A Sunday, on which summer time starts.
        let instant = midnight((2024, 3, 31)) + 1;
        for (period, offset, first, next) in [
            (Period::Day, 0, (2024, 3, 31), (2024, 4, 1)),
            (Period::Week, 0, (2024, 3, 25), (2024, 4, 1)),
            (Period::UsWeek, -1, (2024, 3, 24), (2024, 3, 31)),
            (Period::WorkingWeek, 0, (2024, 4, 1), (2024, 4, 6)),
            (Period::Month, -1, (2024, 2, 1), (2024, 3, 1)),
            (Period::Quarter, -1, (2023, 10, 1), (2024, 1, 1)),
            (Period::Year, 1, (2025, 1, 1), (2026, 1, 1)),
        ] {
            assert_eq!(period.bounds(&zone, instant, offset), (midnight(first), midnight(next) - 1));
        }
    }
}
