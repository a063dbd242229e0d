//! Sums and averages of Numbers and BigNumbers, and the standard deviation.

use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::sync::Arc;

use bigdecimal::{BigDecimal, RoundingMode};
use samovar_plugin_api::Result;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Float64Type;
use samovar_plugin_api::arrow::array::{ArrayRef, Float64Array, StringViewArray};

use super::exact::ExactSum;
use super::fold::{Fold, Positions};
use crate::rows::{read_array, read_cell, read_integer, write_cell, write_integer};

/// A running total of one type of value.
pub trait Total: Clone + Default + Send + Sync + 'static {
    type Values<'a>;

    fn values(column: &ArrayRef) -> Self::Values<'_>;

    /// Gives the count of bytes that this put on the heap.
    fn add(&mut self, values: &Self::Values<'_>, row: usize) -> usize;

    fn save(&self, out: &mut Vec<u8>);

    fn merge(&mut self, saved: &mut &[u8]);

    /// The column of each total over its divisor.
    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> ArrayRef;
}

/// A sum or an average of Numbers or BigNumbers.
pub struct Sum<T> {
    average: bool,
    total: PhantomData<T>,
}

impl<T> Sum<T> {
    pub fn new(average: bool) -> Self {
        Self { average, total: PhantomData }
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
        Ok(T::quotients(totals))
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

    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> ArrayRef {
        number_column(totals.map(|total| total.map(|(total, divisor)| total / divisor as f64)))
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

    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> ArrayRef {
        number_column(totals.map(|total| total.map(|(total, divisor)| total.rounded() / divisor as f64)))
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

    fn quotients<'a>(totals: impl Iterator<Item = Option<(&'a Self, i64)>>) -> ArrayRef {
        let text = |(total, divisor): (&Self, i64)| decimal_quotient(total, divisor).to_plain_string();
        Arc::new(totals.map(|total| total.map(text)).collect::<StringViewArray>())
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
