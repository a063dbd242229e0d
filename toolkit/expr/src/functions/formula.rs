//! The meaning of Kettle's Formula step where it differs from ours, for formulas that are rewritten to Rhai.

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use samovar_plugin_api::{Error, Format, Result, Type};
use samovar_toolkit::calendar::{
    MILLIS_PER_DAY, Zone, civil_from_days, days_from_civil, days_in_month, is_leap_year, split_day,
};
use samovar_toolkit::rounding::Mode;
use samovar_toolkit::values::{DateMask, compare_text, number_of, parse_big_number};

use super::decimals::divide;
use super::java_classes::{decimal_text, is_whitespace};
use super::rounding::big;
use super::text::count;
use crate::library::{Date, Library, Text};

/// The places that a quotient keeps.
const PLACES: i64 = 40;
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
    declare_numbers(library);
    declare_dates(library);
    library
        .function("formula_find", "`formula_find(part, text[, from])`: its position from 1. No such part is an error.")
        .example(r#"formula_find("a", "banana", 3) => 4"#)
        .with(|part: &str, text: &str| find(part, text, 1))
        .with(find);
    library
        .function(
            "formula_search",
            "`formula_search(text, from, part)`: as `formula_find`, in any case, with `?` and `*`.",
        )
        .example(r#"formula_search("banana", 1, "N?N") => 3"#)
        .prepared(&[Type::String], |call| {
            let part = call.text(0).to_owned();
            let wild = regex::escape(&part).replace(r"\?", ".").replace(r"\*", ".*?");
            let pattern = regex::Regex::new(&format!("(?i){wild}")).map_err(Error::new)?;
            Ok(move |text: &str, from: i64| position(&part, text, from, |rest| Some(pattern.find(rest)?.start())))
        });
    library
        .function("formula_substitute", "`formula_substitute(text, part, by, n)`: replaces the nth such part.")
        .example(r#"formula_substitute("banana", "a", "o", 2) => "banona""#)
        .with(substitute);
    library
        .function("splice", "`text.splice(start, length, by)`: the text with that part of it replaced.")
        .example(r#"splice("banana", 1, 3, "o") => "bona""#)
        .with(|text: &str, start: i64, length: i64, by: &str, out: &mut Text| {
            let (before, rest) = split(text, count(start));
            [before, by, split(rest, count(length)).1].iter().for_each(|piece| out.push_str(piece));
        });
    library
        .function(
            "formula_trim",
            "As `collapse_spaces`, but a run keeps its first character, and a no-break space stays.",
        )
        .example(r#"formula_trim(" a\t b ") => "a\tb""#)
        .with(|text: &str, out: &mut Text| {
            let words = text.trim_matches(is_whitespace).split_inclusive(is_whitespace);
            words.filter(|word| !word.starts_with(is_whitespace)).for_each(|word| out.push_str(word));
        });
    library
        .function("formula_proper", "The text with a capital at the start of each run of letters.")
        .example(r#"formula_proper("o'neil McCoy 2nd") => "O'Neil McCoy 2Nd""#)
        .with(|text: &str, out: &mut Text| {
            let mut in_word = false;
            for letter in text.chars() {
                let mut capital = letter.to_uppercase();
                out.push(if in_word || capital.len() > 1 { letter } else { capital.next().unwrap_or(letter) });
                in_word = letter.is_alphabetic();
            }
        });
}

fn declare_numbers(library: &mut Library) {
    library
        .function("at_least", "`at_least(n, least)`: the Integer itself; one below `least` is an error.")
        .example("at_least(3, 0) => 3")
        .with(|n: i64, least: i64| {
            (n >= least).then_some(n).ok_or_else(|| Error::new(format!("it must be {least} or more")).with_value(n))
        });
    library
        .function("finite", "The Number itself; NaN and infinity are errors.")
        .example("finite(sqrt(4.0)) => 2")
        .with(|x: f64| x.is_finite().then_some(x).ok_or_else(|| Error::new("the result is no number").with_value(x)));
    library
        .function("ratio", "`ratio(a, b)`: the Number nearest to the exact quotient. Division by zero is an error.")
        .example("ratio(7, 2) => 3.5")
        .example("ratio(0.3, 0.1) => 3")
        .with(|a: i64, b: i64| small_ratio(a, b).map_or_else(|| ratio(&a.into(), &b.into()), Ok))
        .with(ratio);
    library
        .function("formula_divide", "The quotient to 40 places, without zeros at the end of its fraction.")
        .example("formula_divide(7, 2) => 3.5")
        .with(quotient);
    library
        .function("formula_number", "The number in a text, which may have a `$`, commas or a `%`.")
        .example(r#"formula_number("1,234.50") => 1234.50"#)
        .with(|text: &str| number(text).ok_or_else(|| Error::new("the text is not a number").with_value(text)));
    library
        .function("formula_compare", "`formula_compare(text, x)`: -1, 0 or 1, as numbers if it can, or else as texts.")
        .example(r#"formula_compare("10", 9) => 1"#)
        .with(|text: &str, x: &BigDecimal| {
            number(text).map_or_else(|| compare_text(text, decimal_text(x)), |number| number.cmp(x)) as i64
        });
}

fn declare_dates(library: &mut Library) {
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

/// Both as Integers, in units of the finer one's last digit.
fn aligned(a: &BigDecimal, b: &BigDecimal) -> Option<(i64, i64)> {
    let scale = a.fractional_digit_count().max(b.fractional_digit_count());
    let whole = |x: &BigDecimal| {
        let (digits, own) = x.as_bigint_and_scale();
        digits.to_i64()?.checked_mul(10i64.checked_pow((scale - own).try_into().ok()?)?)
    };
    whole(a).zip(whole(b))
}

/// A division of Numbers rounds once if they hold both sides exactly.
#[inline]
fn small_ratio(a: i64, b: i64) -> Option<f64> {
    (b != 0 && (a.unsigned_abs() | b.unsigned_abs()) < 1 << 53).then(|| a as f64 / b as f64 + 0.0)
}

fn ratio(a: &BigDecimal, b: &BigDecimal) -> Result<f64> {
    let quick = aligned(a, b).and_then(|(a, b)| small_ratio(a, b));
    quick.map_or_else(|| divide(a, b, PLACES, Mode::HalfUp).map(|quotient| number_of(&quotient)), Ok)
}

fn quotient(a: &BigDecimal, b: &BigDecimal) -> Result<BigDecimal> {
    let short = aligned(a, b).and_then(|(a, b)| {
        let scaled = (0..8).map_while(|places| Some((a.checked_mul(10i64.pow(places))?, places)));
        let (a, places) = scaled.into_iter().find(|(a, _)| a.checked_rem(b) == Some(0))?;
        Some(BigDecimal::new((a / b).into(), places.into()))
    });
    if let Some(short) = short {
        return Ok(short);
    }
    let (mut digits, mut places) = divide(a, b, PLACES, Mode::HalfUp)?.into_bigint_and_scale();
    while places > 0 && !digits.bit(0) && (&digits % 10u32).is_zero() {
        (digits, places) = (digits / 10u32, places - 1);
    }
    Ok(BigDecimal::new(digits, places))
}

fn number(text: &str) -> Option<BigDecimal> {
    parse_big_number(text).or_else(|| {
        let (amount, places) = text.strip_suffix('%').map_or((text, 0), |amount| (amount, 2));
        let amount = amount.strip_prefix('$').unwrap_or(amount);
        // A comma that is not before three digits is a decimal comma, and dropping it would change the number.
        let mut groups = amount.split('.').next()?.split(',').skip(1);
        let digits = groups.all(|group| group.len() == 3).then(|| amount.replace(',', ""))?;
        let (digits, scale) = parse_big_number(&digits)?.into_bigint_and_scale();
        Some(BigDecimal::new(digits, scale + places))
    })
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

/// After so many characters, or at the end.
fn split(text: &str, count: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(count).map_or(text.len(), |(at, _)| at))
}

fn find(part: &str, text: &str, from: i64) -> Result<i64> {
    position(part, text, from, |rest| rest.find(part))
}

fn position(part: &str, text: &str, from: i64, find: impl Fn(&str) -> Option<usize>) -> Result<i64> {
    let skipped = usize::try_from(from.saturating_sub(1)).map_err(|_| Error::new("positions count from 1"))?;
    let start = split(text, skipped).0.len();
    let found = find(&text[start..]).ok_or_else(|| Error::new(format!("the text has no {part:?}")).with_value(text))?;
    Ok(text[..start + found].chars().count() as i64 + 1)
}

/// Parts that overlap each count.
fn substitute(text: &str, part: &str, by: &str, n: i64, out: &mut Text) {
    let mut starts = text.char_indices().filter(|(at, _)| !part.is_empty() && text[*at..].starts_with(part));
    match usize::try_from(n.saturating_sub(1)).ok().and_then(|skipped| starts.nth(skipped)) {
        Some((at, _)) => [&text[..at], by, &text[at + part.len()..]].iter().for_each(|piece| out.push_str(piece)),
        None => out.push_str(text),
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use proptest::prelude::*;
    use samovar_toolkit::values::{big_number_of, java_double};

    use super::super::testing::seeded;
    use super::*;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_number_and_its_digits_convert_as_their_texts_do(digits in any::<i64>(), cut in 0u32..18, scale in 0i64..12) {
            let decimal = BigDecimal::new((digits / 10i64.pow(cut)).into(), scale);
            let number: f64 = decimal.to_plain_string().parse().unwrap();
            prop_assert_eq!(number_of(&decimal), number);
            let mut text = Vec::new();
            java_double(number, &mut text);
            let expected = parse_big_number(str::from_utf8(&text).unwrap()).map(BigDecimal::into_bigint_and_scale);
            prop_assert_eq!(big_number_of(number).map(BigDecimal::into_bigint_and_scale), expected);
        }

        #[test]
        fn the_quick_quotients_are_the_long_ones(a in -9999i64..9999, b in -130i64..130, scales in (-3i64..9, -3i64..9)) {
            let (a, b) = (BigDecimal::new(a.into(), scales.0), BigDecimal::new(b.into(), scales.1));
            let long = divide(&a, &b, PLACES, Mode::HalfUp).ok();
            prop_assert_eq!(ratio(&a, &b).ok(), long.as_ref().map(number_of));
            let shortest = long.map(|long| long.normalized().to_plain_string());
            prop_assert_eq!(quotient(&a, &b).ok().map(|quotient| quotient.to_plain_string()), shortest);
        }

        #[test]
        fn steps_agree_with_a_walk(from in 0i64..3000, length in 0i64..2000, months in prop::sample::select(vec![1i64, 12])) {
            let [first, last] = [from, from + length].map(|day| jiff::civil::date(1970, 1, 1) + day.days());
            let walk = std::iter::successors(Some(first), |day| Some(*day + months.months()));
            prop_assert_eq!(steps(from, from + length, months), walk.take_while(|day| *day <= last).count() as i64 - 1);
        }
    }

    #[test]
    fn a_decimal_comma_is_not_taken_for_grouping() {
        let read = ["$1,234.5", "12%", "1,5", ""].map(|text| number(text).map(|number| number.to_plain_string()));
        assert_eq!(read, [Some("1234.5".into()), Some("0.12".into()), None, None]);
    }
}
