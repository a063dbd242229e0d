//! Numbers as decimals of a fixed size.

use std::io::Write;

use samovar_plugin_api::Type;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Decimal256Type, Float64Type, Int64Type};
use samovar_plugin_api::arrow::array::{ArrayRef, ArrowNativeTypeOp, ArrowPrimitiveType};
use samovar_plugin_api::arrow::schema::DataType;

use super::columns::{Misfit, fitted};

const TOO_FINE: Misfit = (
    "the number has more decimals than its column",
    "round it first, or give the field a greater `precision` in `fields`",
);
const TOO_LARGE: Misfit =
    ("the number has more digits than its column", "give the field a greater `length` in `fields`");
const NOT_FINITE: Misfit = ("a decimal cannot hold this number", "leave out `length` and `precision`");

/// The most digits that every reader takes, and that any does.
const USUAL_DIGITS: u32 = 38;
const MOST_DIGITS: u32 = 76;

#[derive(Clone, Copy, Debug)]
pub struct Decimal {
    digits: u32,
    scale: u32,
}

impl Decimal {
    pub fn new(digits: Option<u32>, scale: u32) -> Option<Self> {
        let digits = digits.unwrap_or(USUAL_DIGITS);
        ((1..=MOST_DIGITS).contains(&digits) && scale <= digits).then_some(Self { digits, scale })
    }

    pub fn data_type(self) -> DataType {
        let of_size = if self.digits <= USUAL_DIGITS { DataType::Decimal128 } else { DataType::Decimal256 };
        of_size(self.digits as u8, self.scale as i8)
    }

    pub fn column(self, column: &ArrayRef, kind: Type, misfits: &mut Vec<(usize, Misfit)>) -> ArrayRef {
        match self.digits <= USUAL_DIGITS {
            true => self.column_of::<Decimal128Type>(column, kind, misfits),
            false => self.column_of::<Decimal256Type>(column, kind, misfits),
        }
    }

    fn column_of<T>(self, column: &ArrayRef, kind: Type, misfits: &mut Vec<(usize, Misfit)>) -> ArrayRef
    where
        T: ArrowPrimitiveType<Native: From<i64>>,
    {
        let stored = self.data_type();
        match kind {
            Type::Number => {
                let sizes = (10f64.powi(self.scale as i32), 10f64.powi(self.digits.min(15) as i32));
                fitted::<T, _>(column, column.as_primitive::<Float64Type>(), stored, misfits, |it| {
                    self.of_number(it, sizes)
                })
            }
            Type::Integer => fitted::<T, _>(column, column.as_primitive::<Int64Type>(), stored, misfits, |integer| {
                self.of_text(itoa::Buffer::new().format(integer).as_bytes())
            }),
            _ => fitted::<T, _>(column, column.as_string_view(), stored, misfits, |text| self.of_text(text.as_bytes())),
        }
    }

    /// A Number stands for the shortest digits that give it. No two decimals of up to 15 digits give the same Number, so
    /// one that gives it back is the right one. Powers of ten are exact up to the 22nd.
    #[inline]
    fn of_number<N: ArrowNativeTypeOp + From<i64>>(
        self,
        number: f64,
        (factor, bound): (f64, f64),
    ) -> Result<N, Misfit> {
        let scaled = (number * factor + 0.5f64.copysign(number)) as i64;
        if self.scale <= 22 && (scaled as f64).abs() < bound && scaled as f64 / factor == number {
            return Ok(scaled.into());
        }
        self.of_spelt(number)
    }

    #[cold]
    fn of_spelt<N: ArrowNativeTypeOp>(self, number: f64) -> Result<N, Misfit> {
        if !number.is_finite() {
            return Err(NOT_FINITE);
        }
        let mut text = std::io::Cursor::new([0; 2 * MOST_DIGITS as usize]);
        write!(text, "{number}").map_err(|_| if number.abs() < 1.0 { TOO_FINE } else { TOO_LARGE })?;
        self.of_text(&text.get_ref()[..text.position() as usize])
    }

    /// `text` is a BigNumber as its column holds it.
    #[inline]
    fn of_text<N: ArrowNativeTypeOp>(self, text: &[u8]) -> Result<N, Misfit> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let (whole, fraction) = digits.split_at(digits.iter().position(|byte| *byte == b'.').unwrap_or(digits.len()));
        let fraction = fraction.get(1..).unwrap_or_default();
        let (fraction, beyond) = fraction.split_at(fraction.len().min(self.scale as usize));
        if beyond.iter().any(|digit| *digit != b'0') {
            return Err(TOO_FINE);
        }
        if whole.iter().skip_while(|digit| **digit == b'0').count() > (self.digits - self.scale) as usize {
            return Err(TOO_LARGE);
        }
        let all = whole.iter().chain(fraction).chain(std::iter::repeat_n(&b'0', self.scale as usize - fraction.len()));
        let push =
            |value: N, digit: &u8| value.mul_wrapping(N::usize_as(10)).add_wrapping(N::usize_as((digit & 15).into()));
        let value = all.fold(N::ZERO, push);
        Ok(if digits.len() < text.len() { value.neg_wrapping() } else { value })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use samovar_toolkit::values::BigDecimal;

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

        #[test]
        fn a_text_is_stored_exactly_or_not_at_all(text in "-?[0-9]{1,24}(\\.[0-9]{1,5}0{0,3})?", whole in 1..30u32, scale in 0..8u32) {
            let scaled = text.parse::<BigDecimal>().unwrap() * BigDecimal::from(10i64.pow(scale));
            let exact: i128 = scaled.with_scale(0).to_plain_string().parse().unwrap();
            let fits = scaled.is_integer() && exact.abs() < 10i128.pow(whole + scale);
            let stored = Decimal { digits: whole + scale, scale }.of_text::<i128>(text.as_bytes());
            prop_assert_eq!(stored.ok(), fits.then_some(exact));
        }

        #[test]
        fn a_number_is_stored_as_its_shortest_digits(units: i64, cut in 0..64u32, places in 0..6, digits in 6..39u32, scale in 0..6u32) {
            let (number, decimal) = ((units >> cut) as f64 / 10f64.powi(places), Decimal { digits, scale });
            let sizes = (10f64.powi(scale as i32), 10f64.powi(digits.min(15) as i32));
            prop_assert_eq!(decimal.of_number::<i128>(number, sizes), decimal.of_spelt(number));
        }
    }
}
