//! The ways in which workbooks keep dates and times.

use std::fmt;

use samovar_toolkit::calendar::{self, MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND};

use crate::cells::Content;

/// The day, from 1970, that Excel shows for the number 0: 31 December 1899.
pub const DAY_ZERO: i64 = -25_568;
const DAY_ZERO_1904: i64 = -24_107;
/// 1 January 10000.
const END_DAY: i64 = 2_932_897;

/// A number of days in a cell that is formatted as a date or a time. One that Excel could not show so stays a number.
pub fn of_serial(days: f64, is_duration: bool, is_1904: bool) -> Content<&'static str> {
    let millis = (days * MILLIS_PER_DAY as f64).round() as i64;
    // Excel counts a 29 February 1900, which there never was.
    let zero = if is_1904 { DAY_ZERO_1904 } else { DAY_ZERO - i64::from(millis >= 61 * MILLIS_PER_DAY) };
    match millis {
        _ if !days.is_finite() || days.abs() >= (END_DAY - zero) as f64 => Content::Number(days),
        _ if is_duration => Content::Time(millis),
        ..0 => Content::Number(days),
        0..MILLIS_PER_DAY => Content::Time(millis),
        _ => Content::Date(zero * MILLIS_PER_DAY + millis),
    }
}

/// Such as `2024-03-01`, `2024-03-01T12:30:00.5` or `12:30:00`. Spreadsheets have no zones, and take a `Z` for none.
pub fn of_iso(text: &str) -> Option<Content<&'static str>> {
    let text = text.trim_end_matches('Z');
    let (date, time) = text.split_once('T').unwrap_or(if text.contains(':') { ("", text) } else { (text, "0") });
    let parts = time.splitn(3, ':').zip([MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND]);
    let millis = parts.map(|(count, unit)| millis_of(count, unit)).sum::<Option<i64>>()?;
    if date.is_empty() {
        return Some(Content::Time(millis));
    }
    let (year, (month, day)) = date.split_once('-').and_then(|(year, rest)| Some((year, rest.split_once('-')?)))?;
    let (year, month, day) = (i32::from(year.parse::<u16>().ok()?), month.parse().ok()?, day.parse().ok()?);
    let exists = (1..=12).contains(&month) && (1..=calendar::days_in_month(year, month)).contains(&day);
    exists.then(|| Content::Date(calendar::days_from_civil(year, month, day) * MILLIS_PER_DAY + millis))
}

/// Such as `PT36H00M00S`.
pub fn of_iso_duration(text: &str) -> Option<Content<&'static str>> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (mut rest, mut millis) = (text.strip_prefix('P')?, 0);
    let units = [('D', MILLIS_PER_DAY), ('H', MILLIS_PER_HOUR), ('M', MILLIS_PER_MINUTE), ('S', MILLIS_PER_SECOND)];
    for (letter, unit) in units {
        if let Some((count, after)) = rest.split_once(letter) {
            (millis, rest) = (millis + millis_of(count.trim_start_matches('T'), unit)?, after);
        }
    }
    rest.is_empty().then_some(Content::Time(sign * millis))
}

fn millis_of(count: &str, unit: i64) -> Option<i64> {
    let count = count.parse().ok().filter(|count: &f64| (0.0..1e9).contains(count))?;
    Some((count * unit as f64).round() as i64)
}

/// `2024-03-01`, with the time unless that is midnight.
pub fn write_date(f: &mut fmt::Formatter<'_>, local: i64) -> fmt::Result {
    let (days, millis) = calendar::split_day(local);
    let (year, month, day) = calendar::civil_from_days(days);
    write!(f, "{year:04}-{month:02}-{day:02}")?;
    if millis == 0 { Ok(()) } else { f.write_str(" ").and_then(|()| write_time(f, millis.into())) }
}

/// `36:00:00`, with milliseconds if it has any.
pub fn write_time(f: &mut fmt::Formatter<'_>, millis: i64) -> fmt::Result {
    let (sign, seconds, millis) = (if millis < 0 { "-" } else { "" }, millis.abs() / 1000, millis.abs() % 1000);
    write!(f, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    if millis == 0 { Ok(()) } else { write!(f, ".{millis:03}") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn numbers_of_days_are_what_excel_shows() {
        let shown = |days| of_serial(days, false, false).to_string();
        let days = [0.5, 1.0, 59.0, 61.0, 45_352.999_999_999_9, 2_958_465.0, 2_958_466.0, -1.0];
        let dates = ["12:00:00", "1900-01-01", "1900-02-28", "1900-03-01", "2024-03-02", "9999-12-31", "2958466", "-1"];
        assert_eq!(days.map(shown), dates);
        assert_eq!(of_serial(43_890.25, false, true).to_string(), "2024-03-01 06:00:00");
        assert_eq!(of_serial(-1.5, true, true).to_string(), "-36:00:00");
    }

    #[test]
    fn durations_have_no_months() {
        assert_eq!(of_iso_duration("-P1DT12H00M00.5S"), Some(Content::Time(-129_600_500)));
        assert_eq!(of_iso_duration("P1MT5M"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_date_is_the_same_in_every_format(millis in 61 * MILLIS_PER_DAY..100_000 * MILLIS_PER_DAY) {
            let date = of_serial(millis as f64 / MILLIS_PER_DAY as f64, false, false);
            prop_assert_eq!(date, Content::Date(millis + (DAY_ZERO - 1) * MILLIS_PER_DAY));
            prop_assert_eq!(of_iso(&date.to_string().replace(' ', "T")), Some(date));
        }
    }
}
