//! Exact work on the digits of numbers.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Signed, Zero};
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::rounding::Mode;

use super::rounding::{big, check_places, named};
use crate::library::{Library, MAX_DIGITS, Text};

pub(super) fn declare(library: &mut Library) {
    let about = "`divide(a, b, places[, mode])`: the exact quotient, rounded once as by `round`. Division by zero is \
        an error.";
    library
        .function("divide", about)
        .example("divide(2, 3, 20) => 0.66666666666666666667")
        .example(r#"divide(1, 8, 2, "half-even") => 0.12"#)
        .java(r#"x.divide(y, n, RoundingMode.DOWN) => divide(x, y, n, "down")"#)
        .with(|a: &BigDecimal, b: &BigDecimal, places: i64| divide(a, b, places, Mode::HalfUp))
        .prepared(&[Type::String], |call| {
            named(call).map(|mode| move |a: &BigDecimal, b: &BigDecimal, places: i64| divide(a, b, places, mode))
        });
    library
        .function("scale", "The count of digits that a BigNumber has after its point.")
        .example(r#"to_big_number("12.50").scale() => 2"#)
        .with(|x: &BigDecimal| x.fractional_digit_count().max(0));
    library
        .function("precision", "The count of digits in a BigNumber, from the first that is not zero.")
        .example(r#"to_big_number("12.50").precision() => 4"#)
        .with(|x: &BigDecimal| (x.digits() as i64).saturating_sub(x.fractional_digit_count().min(0)));
    library
        .function("trim_scale", "The BigNumber without zeros at the end of its fraction.")
        .example(r#"to_big_number("120.500").trim_scale() => 120.5"#)
        .known_as("stripTrailingZeros")
        .with(|x: &BigDecimal| {
            let shortest = x.normalized();
            shortest.with_scale(shortest.fractional_digit_count().max(x.fractional_digit_count().min(0)))
        });
    library
        .function("to_radix", "`n.to_radix(base)`: the digits of an Integer in a base from 2 to 36.")
        .example(r#"to_radix(-255, 16) => "-ff""#)
        .known_as("to_octal to_base")
        .with(to_radix);
    library
        .function("parse_radix", "`text.parse_radix(base)`: the opposite of `to_radix`. Blank text gives null.")
        .example(r#"parse_radix("1010", 2) => 10"#)
        .java("parseInt(s, 16) => s.parse_radix(16)")
        .with(parse_radix);
}

pub(super) fn divide(a: &BigDecimal, b: &BigDecimal, places: i64, mode: Mode) -> Result<BigDecimal> {
    check_places(places)?;
    if b.is_zero() {
        return Err(Error::new("division by zero").with_value(0));
    }
    let ((a, a_scale), (b, b_scale)) = (a.as_bigint_and_scale(), b.as_bigint_and_scale());
    let shift = (places + 1).saturating_add(b_scale).saturating_sub(a_scale);
    if shift.unsigned_abs() > 2 * MAX_DIGITS {
        return Err(Error::new(format!("the quotient takes more than {MAX_DIGITS} digits")));
    }
    let power = |exponent: i64| BigInt::from(10).pow(exponent.max(0) as u32);
    let (a, b) = (a.as_ref() * power(shift), b.as_ref() * power(-shift));
    // One more digit decides the rounding, and another stands for all that follow it.
    let rest = (&a % &b).signum() * b.signum();
    big(&BigDecimal::new(a / b * 10 + rest, places + 2), places, mode)
}

fn base_of(base: i64) -> Result<u32> {
    if (2..=36).contains(&base) { Ok(base as u32) } else { Err(Error::new("a base is from 2 to 36").with_value(base)) }
}

fn to_radix(number: i64, base: i64, out: &mut Text) -> Result<()> {
    let (base, size) = (base_of(base)?, number.unsigned_abs());
    let digit = |place| char::from_digit((size / u64::from(base).pow(place) % u64::from(base)) as u32, base);
    out.extend((number < 0).then_some('-'));
    out.extend((0..=size.checked_ilog(base.into()).unwrap_or(0)).rev().filter_map(digit));
    Ok(())
}

fn parse_radix(text: &str, base: i64) -> Result<Option<i64>> {
    let (radix, digits) = (base_of(base)?, Some(text.trim_ascii()).filter(|digits| !digits.is_empty()));
    let parsed = digits.map(|digits| i64::from_str_radix(digits, radix)).transpose();
    parsed.map_err(|_| Error::new(format!("the text is no Integer in base {base}")).with_value(text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, written};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_quotient_rounds_as_a_far_longer_one_does(
            a in -2000i64..2000, b in -50i64..50, scales in (-2i64..4, -2i64..4), places in -3i64..6,
            mode in prop::sample::select(vec![Mode::Up, Mode::Floor, Mode::HalfEven, Mode::HalfDown, Mode::HalfUp]),
        ) {
            let (a, b) = (BigDecimal::new(a.into(), scales.0), BigDecimal::new(b.into(), scales.1));
            let expected = (!b.is_zero()).then(|| big(&(&a / &b), places, mode).unwrap());
            prop_assert_eq!(divide(&a, &b, places, mode).ok(), expected);
        }

        #[test]
        fn digits_in_any_base_read_back(number in prop_oneof![any::<i64>(), -40i64..40, Just(i64::MIN)], base in 2i64..=36) {
            prop_assert_eq!(parse_radix(&written(|out| to_radix(number, base, out).unwrap()), base), Ok(Some(number)));
        }
    }
}
