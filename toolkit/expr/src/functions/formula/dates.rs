//! The dates of formulas, which are counts of days.

use bigdecimal::{BigDecimal, ToPrimitive};
use samovar_plugin_api::{Error, Format, Result, Type};
use samovar_toolkit::calendar::{
    MILLIS_PER_DAY, Zone, civil_from_days, days_from_civil, days_in_month, is_leap_year, split_day,
};
use samovar_toolkit::rounding::Mode;
use samovar_toolkit::values::{DateMask, parse_big_number};

use super::numbers::quotient;
use crate::functions::rounding::big;
use crate::library::{Date, Library};

/// The days from 1 January 1900, which is day 0 of a formula, to 1970.
const DAYS_BEFORE_1970: i64 = 25_567;

/// The forms of a date that a text may have. A mask may match just the start of a text, so the longer come first.
const DATE_MASKS: [&str; 11] = [
    "yyyy-MM-dd'T'HH:mm:ss.SSSZ",
    "yyyy-MM-dd'T'HH:mm:ss",
    "yyyy-MM-dd HH:mm:ss.SSS",
    "yyyy-MM-dd HH:mm:ss",
    "yyyy-MM-dd",
    "M/d/yy h:mm a",
    "M/d/yy",
    "MMM d, yyyy h:mm:ss a",
    "MMM d, yyyy",
    "HH:mm:ss",
    "HH:mm",
];

pub(super) fn declare(library: &mut Library) {
    library
        .function("rolled_date", "As `date(year, month, day)`, but months and days roll over.")
        .example("rolled_date(2023, 15, 0) => 2024-02-29 00:00:00")
        .prepared(&[], |_| {
            let zone = Zone::process();
            Ok(move |year: i64, month: i64, day: i64| instant(&zone, rolled(year, month, day)))
        });
    library
        .function("formula_serial", "The days from 1 January 1900 to a date, with a fraction for its time.")
        .example("formula_serial(date(1900, 1, 3, 6, 0, 0)) => 2.25")
        .prepared(&[], |_| {
            let zone = Zone::process();
            Ok(move |date: Date| {
                let millis = zone.to_local(date.0).saturating_add(DAYS_BEFORE_1970 * MILLIS_PER_DAY);
                quotient(&millis.into(), &MILLIS_PER_DAY.into())
            })
        });
    library
        .function("formula_date", "The opposite of `formula_serial`, or the date in a text in ISO or US form.")
        .example("formula_date(45349.5) => 2024-02-29 12:00:00")
        .example(r#"formula_date("2/29/2024") => 2024-02-29 00:00:00"#)
        .prepared(&[], |_| {
            let zone = Zone::process();
            Ok(move |serial: &BigDecimal| of_serial(&zone, serial))
        })
        .prepared(&[], |_| {
            let masks = DATE_MASKS.iter().map(|mask| DateMask::new(mask, &Format::default()));
            let (zone, masks) = (Zone::process(), masks.collect::<Result<Vec<_>>>()?);
            Ok(move |text: &str| match parse_big_number(text) {
                Some(serial) => of_serial(&zone, &serial),
                None => masks
                    .iter()
                    .find_map(|mask| mask.parse_date(text).ok().map(Date))
                    .ok_or_else(|| Error::new("the text is no date such as 2024-12-31 or 12/31/2024").with_value(text)),
            })
        });
    library
        .function("formula_date_dif", "`DATEDIF(from; to; unit)`, in `d`, `m`, `y`, `md`, `ym` or `yd`.")
        .example(r#"formula_date_dif(date(2023, 1, 31), date(2023, 2, 28), "m") => 1"#)
        .prepared(&[Type::String], |call| {
            let (zone, count) = (Zone::process(), counter(call.text(0))?);
            Ok(move |from: Date, to: Date| {
                let [from, to] = [from, to].map(|date| split_day(zone.to_local(date.0)).0);
                if from <= to { count(from, to) } else { -count(to, from) }
            })
        });
}

fn rolled(year: i64, month: i64, day: i64) -> Option<i64> {
    let months = year.checked_mul(12)?.checked_add(month.checked_sub(1)?)?;
    let first = days_from_civil(months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as u32 + 1, 1);
    (first - 1).checked_add(day)?.checked_mul(MILLIS_PER_DAY)
}

fn of_serial(zone: &Zone, serial: &BigDecimal) -> Result<Date> {
    let millis = big(&(serial * MILLIS_PER_DAY), 0, Mode::HalfUp)?.to_i64();
    instant(zone, millis.and_then(|millis| millis.checked_sub(DAYS_BEFORE_1970 * MILLIS_PER_DAY)))
}

fn instant(zone: &Zone, local: Option<i64>) -> Result<Date> {
    local.map(|local| Date(zone.to_instant(local))).ok_or_else(|| Error::new("the result is beyond the range of dates"))
}

/// What counts a unit from one day to a later one.
fn counter(unit: &str) -> Result<fn(i64, i64) -> i64> {
    Ok(match unit {
        "d" => |from, to| to - from,
        "m" => |from, to| steps(from, to, 1),
        "y" => |from, to| steps(from, to, 12),
        "ym" => |from, to| steps(from, to, 1) % 12,
        "md" => |from, to| {
            let ((.., first), (year, month, last)) = (civil_from_days(from), civil_from_days(to));
            i64::from(if first <= last { last } else { last + days_in_month(year, month) }) - i64::from(first)
        },
        "yd" => |from, to| {
            let [first, last] = [from, to].map(|day| day - days_from_civil(civil_from_days(day).0, 1, 1));
            last - first + if first <= last { 0 } else { 365 + i64::from(is_leap_year(civil_from_days(from).0)) }
        },
        _ => return Err(Error::new("the unit is none of `d`, `m`, `y`, `md`, `ym` and `yd`").with_value(unit)),
    })
}

/// How many steps of `months` fit. A step into a shorter month ends on its last day, and the next goes on from there.
fn steps(from: i64, to: i64, months: i64) -> i64 {
    let [(first, day), (last, last_day)] = [from, to].map(|day| {
        let (year, month, day) = civil_from_days(day);
        (i64::from(year) * 12 + i64::from(month - 1), day)
    });
    let count = (last - first) / months;
    let length = |month: i64| days_in_month(month.div_euclid(12) as i32, month.rem_euclid(12) as u32 + 1);
    // Within 24 steps it has met the shortest month that it ever will.
    let reached = || (1..=count.min(24)).map(|step| length(first + step * months)).fold(day, u32::min);
    count - i64::from(first + count * months == last && day > last_day && reached() > last_day)
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn steps_agree_with_a_walk(from in 0i64..3000, length in 0i64..2000, months in prop::sample::select(vec![1i64, 12])) {
            let [first, last] = [from, from + length].map(|day| jiff::civil::date(1970, 1, 1) + day.days());
            let walk = std::iter::successors(Some(first), |day| Some(*day + months.months()));
            prop_assert_eq!(steps(from, from + length, months), walk.take_while(|day| *day <= last).count() as i64 - 1);
        }
    }
}
