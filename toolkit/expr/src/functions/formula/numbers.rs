//! The decimals of formulas.

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::rounding::Mode;
use samovar_toolkit::values::{compare_text, number_of, parse_big_number};

use crate::functions::decimals::divide;
use crate::functions::java_classes::decimal_text;
use crate::library::Library;

/// The places that a quotient keeps.
const PLACES: i64 = 40;

pub(super) fn declare(library: &mut Library) {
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

pub(super) fn quotient(a: &BigDecimal, b: &BigDecimal) -> Result<BigDecimal> {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use samovar_toolkit::values::{big_number_of, java_double};

    use super::*;
    use crate::functions::testing::seeded;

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
    }

    #[test]
    fn a_decimal_comma_is_not_taken_for_grouping() {
        let read = ["$1,234.5", "12%", "1,5", ""].map(|text| number(text).map(|number| number.to_plain_string()));
        assert_eq!(read, [Some("1234.5".into()), Some("0.12".into()), None, None]);
    }
}
