//! Rounding to decimal places, which are before the point if they are negative. A Number is rounded as the decimal that
//! it is written as, so 1.005 gives 1.01.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, RoundingMode, Signed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// A tie goes towards positive infinity.
    HalfCeiling,
    /// Away from zero.
    Up,
    /// Towards zero.
    Down,
    Ceiling,
    Floor,
    /// A tie goes away from zero.
    HalfUp,
    /// A tie goes towards zero.
    HalfDown,
    HalfEven,
}

impl Mode {
    /// Whether an inexact value goes away from zero. `rest` is how the part that is cut off compares with a half.
    #[inline]
    fn goes_out(self, negative: bool, odd: bool, rest: Ordering) -> bool {
        match self {
            Self::Up => true,
            Self::Down => false,
            Self::Ceiling => !negative,
            Self::Floor => negative,
            _ if rest.is_ne() => rest.is_gt(),
            Self::HalfUp => true,
            Self::HalfDown => false,
            Self::HalfEven => odd,
            Self::HalfCeiling => !negative,
        }
    }
}

/// `None` if the result does not fit.
#[inline]
pub fn integer(x: i64, places: i64, mode: Mode) -> Option<i64> {
    if places >= 0 {
        return Some(x);
    }
    let unit = 10i128.pow(places.unsigned_abs().min(20) as u32);
    let (whole, rest) = (i128::from(x) / unit, i128::from(x) % unit);
    let out = rest != 0 && mode.goes_out(x < 0, whole % 2 != 0, (2 * rest.abs()).cmp(&unit));
    i64::try_from((whole + i128::from(out) * rest.signum()) * unit).ok()
}

/// Writes no digits in the common case. Each decimal of up to 15 digits has a Number of its own, in the same order, so
/// comparing `x` with the Numbers of the decimals around it tells where its own decimal lies.
#[inline]
pub fn number(x: f64, places: i64, mode: Mode) -> f64 {
    let exponent = places.unsigned_abs();
    if exponent > 18 {
        return number_by_digits(x, places, mode);
    }
    // A Number holds these powers exactly.
    let power = 10i64.pow(exponent as u32) as f64;
    let size = x.abs();
    let scaled = if places < 0 { size / power } else { size * power };
    if scaled.is_nan() || scaled >= 1e13 {
        return number_by_digits(x, places, mode);
    }
    let unscale = |units: f64| if places < 0 { units * power } else { units / power };
    let nearest = (scaled + 0.5) as i64;
    let units = if unscale(nearest as f64) == size {
        nearest
    } else {
        let whole = nearest - i64::from(unscale(nearest as f64) > size);
        whole + i64::from(mode.goes_out(x < 0.0, whole % 2 != 0, size.total_cmp(&unscale(whole as f64 + 0.5))))
    };
    // Adding zero turns -0 into 0.
    unscale(units as f64).copysign(x) + 0.0
}

#[cold]
fn number_by_digits(x: f64, places: i64, mode: Mode) -> f64 {
    // No Number has a digit further than this from the point.
    const REACH: i64 = 400;
    let rounded = format!("{x:e}").parse().ok().map(|digits| big(&digits, places.clamp(-REACH, REACH), mode));
    rounded.and_then(|rounded| rounded.to_scientific_notation().parse().ok()).unwrap_or(x)
}

/// The result has just so many places, so the caller bounds them.
pub fn big(x: &BigDecimal, places: i64, mode: Mode) -> BigDecimal {
    let mode = match mode {
        Mode::Up => RoundingMode::Up,
        Mode::Down => RoundingMode::Down,
        Mode::Ceiling => RoundingMode::Ceiling,
        Mode::Floor => RoundingMode::Floor,
        Mode::HalfEven => RoundingMode::HalfEven,
        Mode::HalfDown => RoundingMode::HalfDown,
        Mode::HalfCeiling if x.is_negative() => RoundingMode::HalfDown,
        Mode::HalfUp | Mode::HalfCeiling => RoundingMode::HalfUp,
    };
    x.with_scale_round(places, mode)
}

#[cfg(test)]
mod tests {
    use bigdecimal::ToPrimitive;
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    fn any_mode() -> impl Strategy<Value = Mode> {
        use Mode::*;
        prop::sample::select(vec![HalfCeiling, Up, Down, Ceiling, Floor, HalfUp, HalfDown, HalfEven])
    }

    #[test]
    fn a_number_rounds_as_it_is_written() {
        assert_eq!([1.005, 2.675, -1.125].map(|x| number(x, 2, Mode::HalfUp)), [1.01, 2.68, -1.13]);
        assert_eq!([2.5, -2.5].map(|x| number(x, 0, Mode::HalfCeiling)), [3.0, -2.0]);
        assert_eq!([2.675, 2.665, -0.125].map(|x| number(x, 2, Mode::HalfEven)), [2.68, 2.66, -0.12]);
        assert_eq!(number(1250.0, -2, Mode::HalfEven), 1200.0);
        assert!(number(-0.4, 0, Mode::HalfUp).is_sign_positive());
    }

    #[test]
    fn extremes_stay_or_fail() {
        assert!(number(f64::NAN, 2, Mode::Up).is_nan());
        assert_eq!(number(f64::INFINITY, 2, Mode::Up), f64::INFINITY);
        assert_eq!(number(0.1, i64::MAX, Mode::Up), 0.1);
        assert_eq!(integer(5, i64::MIN, Mode::HalfUp), Some(0));
        assert!(integer(i64::MAX, -1, Mode::Up).is_none());
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn numbers_round_as_their_digits_do(
            digits in any::<i32>(), scale in 0..12, nudge in -1i64..2, places in -4i64..10, mode in any_mode(),
        ) {
            for x in [f64::from(digits), f64::from(digits % 1000 * 5)] {
                let x = f64::from_bits((x / 10f64.powi(scale)).to_bits().saturating_add_signed(nudge));
                prop_assert_eq!(number(x, places, mode), number_by_digits(x, places, mode), "{}", x);
            }
        }

        #[test]
        fn integers_round_as_big_numbers_do(x in any::<i64>(), cut in 0u32..60, places in -21i64..2, mode in any_mode()) {
            let x = x >> cut;
            prop_assert_eq!(integer(x, places, mode), big(&x.into(), places, mode).to_i64());
        }
    }
}
