//! Arithmetic and logic. Each gives null for a null.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use samovar_plugin_api::{Error, Result};

use super::dense::{arithmetic, division};
use crate::library::Library;

/// The digits that a BigNumber quotient keeps, as in Kettle.
const QUOTIENT_DIGITS: NonZeroU64 = NonZeroU64::new(16).unwrap();

pub fn declare(library: &mut Library) {
    library
        .function("+", "The sum.")
        .with_shortcut(
            |a: i64, b: i64| fits(a.checked_add(b)),
            |task| arithmetic(task, |a: i64, b| (a.wrapping_add(b), (a ^ a.wrapping_add(b)) & (b ^ a.wrapping_add(b)))),
        )
        .with_shortcut(|a: f64, b: f64| a + b, |task| arithmetic(task, |a: f64, b| (a + b, 0)))
        .with(|a: &BigDecimal, b: &BigDecimal| a + b);
    library
        .function("-", "The difference, or the negative of one number.")
        .with_shortcut(
            |a: i64, b: i64| fits(a.checked_sub(b)),
            |task| arithmetic(task, |a: i64, b| (a.wrapping_sub(b), (a ^ b) & (a ^ a.wrapping_sub(b)))),
        )
        .with_shortcut(|a: f64, b: f64| a - b, |task| arithmetic(task, |a: f64, b| (a - b, 0)))
        .with(|a: &BigDecimal, b: &BigDecimal| a - b)
        .with(|a: i64| fits(a.checked_neg()))
        .with(|a: f64| -a)
        .with(|a: &BigDecimal| -a);
    library
        .function("*", "The product.")
        .with_shortcut(|a: i64, b: i64| fits(a.checked_mul(b)), |task| arithmetic(task, small_product))
        .with_shortcut(|a: f64, b: f64| a * b, |task| arithmetic(task, |a: f64, b| (a * b, 0)))
        .with(decimal_product);
    library
        .function("/", "The quotient. That of Integers is cut towards zero.")
        .with_shortcut(
            |a: i64, b: i64| fits(a.checked_div(*not_zero(&b)?)),
            |task| division(task, |quotient, _| quotient),
        )
        .with_shortcut(|a: f64, b: f64| a / b, |task| arithmetic(task, |a: f64, b| (a / b, 0)))
        .with(decimal_quotient);
    library
        .function("%", "The remainder, which has the sign of the dividend.")
        .with_shortcut(
            |a: i64, b: i64| not_zero(&b).map(|b| a.wrapping_rem(*b)),
            |task| division(task, |_, remainder| remainder),
        )
        .with_shortcut(|a: f64, b: f64| a % b, |task| arithmetic(task, whole_remainder))
        .with(|a: &BigDecimal, b: &BigDecimal| not_zero(b).map(|b| a % b));
    library.function("**", "The power.").with(integer_power).with(f64::powf);
    library.function("!", "The opposite.").with(|a: bool| !a);
    library
        .function("&", "Both, or the bits that both have.")
        .with(|a: bool, b: bool| a & b)
        .with(|a: i64, b: i64| a & b);
    library.function("|", "Either, or the bits of either.").with(|a: bool, b: bool| a | b).with(|a: i64, b: i64| a | b);
    library
        .function("^", "Just one, or the bits of just one.")
        .with(|a: bool, b: bool| a ^ b)
        .with(|a: i64, b: i64| a ^ b);
    library.function("<<", "The bits moved left.").with(|a: i64, by: i64| shift(by).map(|by| a << by));
    library.function(">>", "The bits moved right.").with(|a: i64, by: i64| shift(by).map(|by| a >> by));
}

#[inline(always)]
fn fits(result: Option<i64>) -> Result<i64> {
    #[cold]
    fn overflow() -> Error {
        Error::new("the result overflows an Integer").with_help("compute with BigNumbers, which have no such limit")
    }
    result.ok_or_else(overflow)
}

#[inline(always)]
fn not_zero<T: Zero>(divisor: &T) -> Result<&T> {
    if divisor.is_zero() { Err(Error::new("division by zero").with_value(0)) } else { Ok(divisor) }
}

/// The product of factors within 32 bits, which vector instructions have and which cannot overflow.
#[inline(always)]
fn small_product(a: i64, b: i64) -> (i64, i64) {
    let high_bits = |factor: i64| (factor.wrapping_add(1 << 31) as u64 >> 32) as i64;
    (i64::from(a as i32) * i64::from(b as i32), -(high_bits(a) | high_bits(b)))
}

/// The remainder of whole Numbers, for which every step here is exact. The general one is a long loop.
#[inline(always)]
fn whole_remainder(a: f64, b: f64) -> (f64, i64) {
    const EXACT: f64 = (1u64 << 52) as f64;
    let whole = |number: f64| (number.abs() < EXACT) & (number.trunc() == number);
    ((a - (a / b).trunc() * b).copysign(a), -i64::from(!(whole(a) & whole(b) & (b != 0.0))))
}

/// Keeps all digits after the point, which the crate's own product does not when a factor is one.
fn decimal_product(a: &BigDecimal, b: &BigDecimal) -> BigDecimal {
    let ((a, a_scale), (b, b_scale)) = (a.as_bigint_and_scale(), b.as_bigint_and_scale());
    BigDecimal::new(a.as_ref() * b.as_ref(), a_scale + b_scale)
}

/// An exact quotient keeps as many places as the dividend has more than the divisor, or as many as it needs.
fn decimal_quotient(a: &BigDecimal, b: &BigDecimal) -> Result<BigDecimal> {
    let mut quotient = a / not_zero(b)?;
    if quotient.digits() > QUOTIENT_DIGITS.get() {
        quotient = quotient.with_precision_round(QUOTIENT_DIGITS, RoundingMode::HalfEven);
    }
    if &quotient * b != *a {
        return Ok(quotient);
    }
    let shortest = quotient.normalized();
    Ok(shortest
        .with_scale(shortest.fractional_digit_count().max(a.fractional_digit_count() - b.fractional_digit_count())))
}

fn integer_power(base: i64, exponent: i64) -> Result<i64> {
    if exponent < 0 {
        let error = Error::new("an Integer has no negative powers").with_value(exponent);
        return Err(error.with_help("make the base a Number, as in `2.0 ** n`"));
    }
    // Past 64 only the powers of 0, 1 and -1 fit, and for those it only matters whether the exponent is even.
    fits(base.checked_pow(exponent.min(64 + exponent % 2) as u32))
}

fn shift(by: i64) -> Result<i64> {
    if (0..64).contains(&by) { Ok(by) } else { Err(Error::new("bits move by 0 to 63 places").with_value(by)) }
}
