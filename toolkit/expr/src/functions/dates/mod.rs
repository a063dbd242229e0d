//! Dates, on the clock of the process's time zone.
//!
//! Each function takes a Date or a Timestamp. The logic is in milliseconds, and a Timestamp keeps its nanoseconds.

mod parts;
mod periods;
mod shifts;
mod spans;

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, MILLIS_PER_SECOND, Zone, days_from_civil, days_in_month, split_nanos};

use crate::library::{Date, Library, Timestamp};

pub(super) fn declare(library: &mut Library) {
    parts::declare(library);
    shifts::declare(library);
    spans::declare(library);
    periods::declare(library);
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

/// Looks the zone up once for a call, not for each row.
fn local<F>(function: impl FnOnce(Zone) -> F) -> Result<F> {
    Ok(function(Zone::process()))
}

fn millis(stamp: Timestamp) -> i64 {
    split_nanos(stamp.0).0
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_dates_are_refused() {
        for (day, time) in [([2021, 2, 29], [0; 3]), ([2021, 13, 1], [0; 3]), ([2021, 1, 1], [24, 0, 0])] {
            assert!(date(&Zone::utc(), day, time).is_err());
        }
    }
}
