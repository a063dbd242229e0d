//! Counts, sums, averages and the standard deviation.

use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::sync::Arc;

use bigdecimal::{BigDecimal, RoundingMode};
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Float64Type, Int64Type};
use samovar_plugin_api::arrow::array::{ArrayRef, Float64Array, Int64Array, StringViewArray};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::values::Conversion;

use super::exact::ExactSum;
use super::fold::{Fold, Positions};
use crate::rows::{read_array, read_cell, read_integer, write_cell, write_integer};

/// A count, and how to convert it if it is not to be an Integer.
pub struct Count(pub Option<Conversion>);

impl Fold for Count {
    type State = i64;
    type Values<'a> = ();

    fn values(&self, _: &ArrayRef) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn add(&self, count: &mut i64, (): &(), _: usize, _: Positions) -> usize {
        *count += 1;
        0
    }

    #[inline(always)]
    fn save(&self, count: &i64, out: &mut Vec<u8>) {
        write_integer(*count, out);
    }

    #[inline(always)]
    fn merge(&self, count: &mut i64, saved: &mut &[u8]) {
        *count += read_integer(saved);
    }

    fn finish(&self, counts: &mut [i64]) -> Result<ArrayRef> {
        let counts: ArrayRef = Arc::new(Int64Array::from(counts.to_vec()));
        Ok(self.0.as_ref().map_or_else(|| counts.clone(), |conversion| conversion.column(&counts, &mut Vec::new())))
    }
}

/// A running total of one type of value.
pub trait Total: Clone + Default + Send + Sync + 'static {
    type Values<'a>;

    fn values(column: &ArrayRef) -> Self::Values<'_>;

    /// Gives the count of bytes that this put on the heap.
    fn add(&mut self, values: &Self::Values<'_>, row: usize) -> usize;

    fn save(&self, out: &mut Vec<u8>);

    fn merge(&mut self, saved: &mut &[u8]);

    /// The column of each total over its divisor, unless one is too large for the type.
    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> Option<ArrayRef>;
}

/// A sum or an average.
pub struct Sum<T> {
    field: String,
    average: bool,
    total: PhantomData<T>,
}

impl<T> Sum<T> {
    pub fn new(field: String, average: bool) -> Self {
        Self { field, average, total: PhantomData }
    }
}

impl<T: Total> Fold for Sum<T> {
    type State = (T, i64);
    type Values<'a> = T::Values<'a>;

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<T::Values<'a>> {
        Ok(T::values(column))
    }

    #[inline(always)]
    fn add(&self, (total, count): &mut (T, i64), values: &T::Values<'_>, row: usize, _: Positions) -> usize {
        *count += 1;
        total.add(values, row)
    }

    #[inline(always)]
    fn save(&self, (total, count): &(T, i64), out: &mut Vec<u8>) {
        total.save(out);
        write_integer(*count, out);
    }

    #[inline(always)]
    fn merge(&self, (total, count): &mut (T, i64), saved: &mut &[u8]) {
        total.merge(saved);
        *count += read_integer(saved);
    }

    fn finish(&self, states: &mut [(T, i64)]) -> Result<ArrayRef> {
        let totals =
            states.iter().map(|(total, count)| (*count > 0).then_some((total, if self.average { *count } else { 1 })));
        T::quotients(totals).ok_or_else(|| {
            let error = Error::new("the sum does not fit an Integer").with_field(&self.field);
            error.with_help("convert the field to a BigNumber first")
        })
    }
}

/// Wide enough never to overflow, so that only the final sum must fit, whatever the order of the rows.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(8))]
pub struct IntegerSum(i128);

impl Total for IntegerSum {
    type Values<'a> = &'a [i64];

    fn values(column: &ArrayRef) -> &[i64] {
        column.as_primitive::<Int64Type>().values()
    }

    #[inline(always)]
    fn add(&mut self, values: &&[i64], row: usize) -> usize {
        self.0 += i128::from(values[row]);
        0
    }

    #[inline(always)]
    fn save(&self, out: &mut Vec<u8>) {
        write_integer(self.0 as i64, out);
        write_integer((self.0 >> 64) as i64, out);
    }

    #[inline(always)]
    fn merge(&mut self, saved: &mut &[u8]) {
        self.0 += i128::from(read_integer(saved) as u64) | i128::from(read_integer(saved)) << 64;
    }

    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> Option<ArrayRef> {
        let mut fits = true;
        let mut quotient = |(total, divisor): (&Self, i64)| {
            let quotient = if divisor == 1 { total.0 } else { total.0 / i128::from(divisor) };
            fits &= i64::try_from(quotient).is_ok();
            quotient as i64
        };
        let column: Int64Array = totals.map(|total| total.map(&mut quotient)).collect();
        fits.then(|| Arc::new(column) as ArrayRef)
    }
}

pub fn numbers(column: &ArrayRef) -> &[f64] {
    column.as_primitive::<Float64Type>().values()
}

pub fn number_column(values: impl Iterator<Item = Option<f64>>) -> ArrayRef {
    Arc::new(values.collect::<Float64Array>())
}

impl Total for f64 {
    type Values<'a> = &'a [f64];

    fn values(column: &ArrayRef) -> &[f64] {
        numbers(column)
    }

    #[inline(always)]
    fn add(&mut self, values: &&[f64], row: usize) -> usize {
        *self += values[row];
        0
    }

    fn save(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }

    fn merge(&mut self, saved: &mut &[u8]) {
        *self += f64::from_le_bytes(read_array(saved));
    }

    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> Option<ArrayRef> {
        Some(number_column(totals.map(|total| total.map(|(total, divisor)| total / divisor as f64))))
    }
}

impl Total for ExactSum {
    type Values<'a> = &'a [f64];

    fn values(column: &ArrayRef) -> &[f64] {
        numbers(column)
    }

    #[inline(always)]
    fn add(&mut self, values: &&[f64], row: usize) -> usize {
        self.push(values[row])
    }

    fn save(&self, out: &mut Vec<u8>) {
        self.write(out);
    }

    fn merge(&mut self, saved: &mut &[u8]) {
        self.absorb(saved);
    }

    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> Option<ArrayRef> {
        Some(number_column(totals.map(|total| total.map(|(total, divisor)| total.rounded() / divisor as f64))))
    }
}

impl Total for BigDecimal {
    type Values<'a> = &'a StringViewArray;

    fn values(column: &ArrayRef) -> &StringViewArray {
        column.as_string_view()
    }

    fn add(&mut self, values: &&StringViewArray, row: usize) -> usize {
        add_decimal(self, values.value(row).as_bytes());
        0
    }

    fn save(&self, out: &mut Vec<u8>) {
        write_cell(self.to_plain_string().as_bytes(), out);
    }

    fn merge(&mut self, saved: &mut &[u8]) {
        add_decimal(self, read_cell(saved));
    }

    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> Option<ArrayRef> {
        let text = |(total, divisor): (&Self, i64)| decimal_quotient(total, divisor).to_plain_string();
        Some(Arc::new(totals.map(|total| total.map(text)).collect::<StringViewArray>()))
    }
}

/// The sum has as many decimal places as the value that has most, even if that is a zero.
fn add_decimal(total: &mut BigDecimal, text: &[u8]) {
    let value = BigDecimal::parse_bytes(text, 10).unwrap_or_default();
    let places = total.fractional_digit_count().max(value.fractional_digit_count());
    *total += value;
    if total.fractional_digit_count() != places {
        *total = total.with_scale(places);
    }
}

/// Divides as Kettle does: to 16 digits, with no more zeros at the end than the total has decimal places.
fn decimal_quotient(total: &BigDecimal, divisor: i64) -> BigDecimal {
    const DIGITS: NonZeroU64 = NonZeroU64::new(16).unwrap();
    if divisor == 1 {
        return total.clone();
    }
    let quotient =
        (total / BigDecimal::from(divisor)).with_precision_round(DIGITS, RoundingMode::HalfEven).normalized();
    quotient.with_scale(quotient.fractional_digit_count().max(total.fractional_digit_count()))
}

/// From exact sums of the values and of their squares, which lose nothing when one is taken from the other.
pub struct Deviation;

impl Fold for Deviation {
    type State = (ExactSum, ExactSum, i64);
    type Values<'a> = &'a [f64];

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<&'a [f64]> {
        Ok(numbers(column))
    }

    fn add(&self, (sum, squares, count): &mut Self::State, values: &&[f64], row: usize, _: Positions) -> usize {
        *count += 1;
        sum.push(values[row]) + squares.push_square(values[row])
    }

    fn save(&self, (sum, squares, count): &Self::State, out: &mut Vec<u8>) {
        sum.write(out);
        squares.write(out);
        write_integer(*count, out);
    }

    fn merge(&self, (sum, squares, count): &mut Self::State, saved: &mut &[u8]) {
        sum.absorb(saved);
        squares.absorb(saved);
        *count += read_integer(saved);
    }

    fn finish(&self, states: &mut [Self::State]) -> Result<ArrayRef> {
        let deviation =
            |(sum, squares, count): &Self::State| (*count > 0).then(|| ExactSum::deviation(sum, squares, *count));
        Ok(number_column(states.iter().map(deviation)))
    }
}
