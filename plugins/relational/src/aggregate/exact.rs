//! Sums of Numbers with no rounding until the end, so that the order of adding cannot change them.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, ToPrimitive, Zero};

use crate::rows::{read_array, read_integer, write_integer};

/// Everyday values, from about a millionth to 10^15, are whole multiples of two to this power that fit 128 bits.
const UNIT: i32 = -72;
/// The powers of two that one term of the rest covers. It leaves 42 bits for carries.
const SPAN: i32 = 32;

#[derive(Clone, Default)]
pub struct ExactSum {
    /// In multiples of the unit.
    fixed: i128,
    rest: Option<Box<Rest>>,
}

#[derive(Clone, Default)]
struct Rest {
    /// Multiples of powers of two, by exponent.
    terms: Vec<(i32, i128)>,
    /// The sum of the infinities and NaNs.
    special: f64,
}

/// A finite value as a whole number and an exponent of two.
#[inline]
fn parts(value: f64) -> (i64, i32) {
    let bits = value.to_bits();
    let exponent = (bits >> 52 & 0x7FF) as i32;
    let size = (bits & ((1 << 52) - 1) | u64::from(exponent != 0) << 52) as i64;
    (if value.is_sign_negative() { -size } else { size }, exponent.max(1) - 1075)
}

impl ExactSum {
    /// Gives the count of bytes that this put on the heap.
    #[inline]
    pub fn push(&mut self, value: f64) -> usize {
        let (whole, exponent) = parts(value);
        if (UNIT..UNIT + 70).contains(&exponent)
            && let Some(sum) = self.fixed.checked_add(i128::from(whole) << (exponent - UNIT))
        {
            self.fixed = sum;
            return 0;
        }
        match value {
            0.0 => 0,
            _ if value.is_finite() => self.push_rest(whole, exponent),
            _ => self.push_special(value),
        }
    }

    pub fn push_square(&mut self, value: f64) -> usize {
        if !value.is_finite() {
            return self.push_special(value);
        }
        let (whole, exponent) = parts(value);
        let square = i128::from(whole).pow(2);
        self.push_rest((square >> 53) as i64, 2 * exponent + 53)
            + self.push_rest(square as i64 & ((1 << 53) - 1), 2 * exponent)
    }

    fn push_special(&mut self, value: f64) -> usize {
        self.rest.get_or_insert_default().special += value;
        0
    }

    fn push_rest(&mut self, whole: i64, exponent: i32) -> usize {
        let shift = exponent.rem_euclid(SPAN);
        if whole == 0 { 0 } else { self.push_term(exponent - shift, i128::from(whole) << shift) }
    }

    fn push_term(&mut self, exponent: i32, multiple: i128) -> usize {
        let terms = &mut self.rest.get_or_insert_default().terms;
        for term in terms.iter_mut().filter(|term| term.0 == exponent) {
            if let Some(sum) = term.1.checked_add(multiple) {
                term.1 = sum;
                return 0;
            }
        }
        terms.push((exponent, multiple));
        size_of::<Rest>() + size_of::<(i32, i128)>()
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.fixed.to_le_bytes());
        write_integer(self.rest.as_ref().map_or(-1, |rest| rest.terms.len() as i64), out);
        if let Some(rest) = &self.rest {
            out.extend_from_slice(&rest.special.to_le_bytes());
            for (exponent, multiple) in &rest.terms {
                out.extend_from_slice(&exponent.to_le_bytes());
                out.extend_from_slice(&multiple.to_le_bytes());
            }
        }
    }

    /// Moves past a written sum and adds it.
    pub fn absorb(&mut self, saved: &mut &[u8]) {
        let fixed = i128::from_le_bytes(read_array(saved));
        match self.fixed.checked_add(fixed) {
            Some(sum) => self.fixed = sum,
            None => _ = self.push_term(UNIT, fixed),
        }
        let Ok(terms) = usize::try_from(read_integer(saved)) else { return };
        self.push_special(f64::from_le_bytes(read_array(saved)));
        for _ in 0..terms {
            self.push_term(i32::from_le_bytes(read_array(saved)), i128::from_le_bytes(read_array(saved)));
        }
    }

    /// The nearest Number.
    pub fn rounded(&self) -> f64 {
        match &self.rest {
            None => scaled(self.fixed as f64, UNIT),
            Some(rest) if rest.special != 0.0 => rest.special,
            Some(_) => {
                let (whole, exponent) = self.exact();
                let (value, shift) = narrowed(&whole);
                scaled(value, exponent + shift)
            }
        }
    }

    /// The standard deviation of `count` values.
    pub fn deviation(sum: &Self, squares: &Self, count: i64) -> f64 {
        if sum.rest.as_ref().is_some_and(|rest| rest.special != 0.0) {
            return f64::NAN;
        }
        let ((sum, sum_exponent), (squares, exponent)) = (sum.exact(), squares.exact());
        let least = exponent.min(2 * sum_exponent);
        let spread = ((squares * count) << (exponent - least)) - (sum.pow(2) << (2 * sum_exponent - least));
        let (value, shift) = narrowed(&spread);
        let exponent = least + shift;
        scaled(scaled(value, exponent.rem_euclid(2)).sqrt() / count as f64, exponent.div_euclid(2))
    }

    /// The finite part, as a whole number and an exponent of two.
    fn exact(&self) -> (BigInt, i32) {
        let terms = self.rest.iter().flat_map(|rest| rest.terms.iter().copied()).chain([(UNIT, self.fixed)]);
        let least = terms.clone().map(|(exponent, _)| exponent).min().unwrap_or(UNIT);
        (terms.map(|(exponent, multiple)| BigInt::from(multiple) << (exponent - least)).sum(), least)
    }
}

/// The nearest Number to `whole` over a power of two, and that power's exponent.
fn narrowed(whole: &BigInt) -> (f64, i32) {
    if whole.is_zero() {
        return (0.0, 0);
    }
    let shift = whole.bits().saturating_sub(64);
    // A last bit of one stands for all that is cut off, so that what is not a tie is not rounded as one.
    let sticky = whole.trailing_zeros().is_some_and(|zeros| zeros < shift);
    let size = ((whole.magnitude() >> shift).to_u64().unwrap_or(u64::MAX) | u64::from(sticky)) as f64;
    (if whole.is_negative() { -size } else { size }, shift as i32)
}

/// `value` times two to the power `exponent`.
fn scaled(mut value: f64, mut exponent: i32) -> f64 {
    while exponent != 0 {
        let step = exponent.clamp(-900, 900);
        value *= f64::from_bits(((1023 + step) as u64) << 52);
        exponent -= step;
    }
    value
}

#[cfg(test)]
mod tests {
    use bigdecimal::BigDecimal;
    use proptest::prelude::*;

    use super::*;

    fn sum_of(values: &[f64], push: fn(&mut ExactSum, f64) -> usize) -> ExactSum {
        let mut sum = ExactSum::default();
        values.iter().for_each(|value| _ = push(&mut sum, *value));
        sum
    }

    fn deviation(values: &[f64]) -> f64 {
        ExactSum::deviation(
            &sum_of(values, ExactSum::push),
            &sum_of(values, ExactSum::push_square),
            values.len() as i64,
        )
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn a_sum_is_the_exact_one_rounded_however_it_is_split(
            values in prop::collection::vec(prop_oneof![-1e4..1e4, 1e14..2e15, -1e-9..1e-9, prop::num::f64::ANY], 0..60),
            cut in 0..60usize,
        ) {
            let values: Vec<f64> = values.into_iter().filter(|value: &f64| value.is_finite()).collect();
            let exact: BigDecimal = values.iter().map(|value| BigDecimal::try_from(*value).unwrap()).sum();
            let (head, tail) = values.split_at(cut.min(values.len()));
            let (mut sum, mut saved) = (sum_of(tail, ExactSum::push), Vec::new());
            sum_of(head, ExactSum::push).write(&mut saved);
            sum.absorb(&mut &saved[..]);
            prop_assert_eq!(sum.rounded(), exact.to_plain_string().parse::<f64>().unwrap());
        }
    }

    #[test]
    fn a_sum_that_outgrows_its_fixed_part_stays_exact() {
        assert_eq!(sum_of(&[1e15; 1000], ExactSum::push).rounded(), 1e18);
    }

    #[test]
    fn infinities_add_as_numbers_do() {
        assert_eq!(sum_of(&[1.0, f64::INFINITY], ExactSum::push).rounded(), f64::INFINITY);
        assert!(sum_of(&[f64::NEG_INFINITY, 1.0, f64::INFINITY], ExactSum::push).rounded().is_nan());
    }

    #[test]
    fn the_deviation_of_large_close_values_keeps_its_digits() {
        assert_eq!(deviation(&[2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0].map(|value| value + 1e15)), 2.0);
        assert_eq!(deviation(&[0.1; 7]), 0.0);
        assert_eq!(deviation(&[-1e200, 1e200]), 1e200);
    }
}
