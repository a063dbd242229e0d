//! Counts, and sums and averages of Integers.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::values::Conversion;

use super::fold::{Fold, Positions};
use crate::rows::{read_integer, write_integer};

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

/// The sum of the field with this name.
///
/// A state is twice the sum, plus one once there is a value. It is too wide to overflow, so only the final sum must
/// fit, whatever the order of the rows; and it never lies across two cache lines.
pub struct IntegerSum(pub String);

impl Fold for IntegerSum {
    type State = i128;
    type Values<'a> = &'a [i64];

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<&'a [i64]> {
        Ok(column.as_primitive::<Int64Type>().values())
    }

    #[inline(always)]
    fn add(&self, state: &mut i128, values: &&[i64], row: usize, _: Positions) -> usize {
        *state = (*state + 2 * i128::from(values[row])) | 1;
        0
    }

    #[inline(always)]
    fn save(&self, state: &i128, out: &mut Vec<u8>) {
        write_integer(*state as i64, out);
        write_integer((*state >> 64) as i64, out);
    }

    #[inline(always)]
    fn merge(&self, state: &mut i128, saved: &mut &[u8]) {
        let other = i128::from(read_integer(saved) as u64) | i128::from(read_integer(saved)) << 64;
        *state = (*state + (other & !1)) | other & 1;
    }

    fn finish(&self, states: &mut [i128]) -> Result<ArrayRef> {
        if states.iter().any(|state| i64::try_from(state >> 1).is_err()) {
            let error = Error::new("the sum does not fit an Integer").with_field(&self.0);
            return Err(error.with_help("convert the field to a BigNumber first"));
        }
        Ok(Arc::new(states.iter().map(|state| (state & 1 == 1).then_some((state >> 1) as i64)).collect::<Int64Array>()))
    }
}

/// It is cut towards zero, and always fits.
pub struct IntegerAverage(pub IntegerSum);

impl Fold for IntegerAverage {
    type State = (i128, i64);
    type Values<'a> = &'a [i64];

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<&'a [i64]> {
        self.0.values(column)
    }

    #[inline(always)]
    fn add(&self, (sum, count): &mut (i128, i64), values: &&[i64], row: usize, positions: Positions) -> usize {
        *count += 1;
        self.0.add(sum, values, row, positions)
    }

    fn save(&self, (sum, count): &(i128, i64), out: &mut Vec<u8>) {
        self.0.save(sum, out);
        write_integer(*count, out);
    }

    fn merge(&self, (sum, count): &mut (i128, i64), saved: &mut &[u8]) {
        self.0.merge(sum, saved);
        *count += read_integer(saved);
    }

    fn finish(&self, states: &mut [(i128, i64)]) -> Result<ArrayRef> {
        let averages =
            states.iter().map(|(sum, count)| (sum >> 1).checked_div((*count).into()).map(|mean| mean as i64));
        Ok(Arc::new(averages.collect::<Int64Array>()))
    }
}
