//! The rows in which groups go from the tasks that gather them to those that merge them: a partition, and its saved groups.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{BinaryViewArray, Int64Array};
use samovar_plugin_api::{Batch, Result, Rows};

use super::share::Share;

pub fn rows(partition: usize, saved: Vec<Vec<u8>>) -> Rows {
    let partitions = Int64Array::from(vec![partition as i64; saved.len()]);
    Rows::new(saved.len()).with(0, Arc::new(partitions)).with(1, Arc::new(BinaryViewArray::from_iter_values(saved)))
}

pub fn take_in(share: &mut Share, batch: &Batch) -> Result<()> {
    let (partitions, saved) = (batch.typed::<Int64Array>(0)?, batch.typed::<BinaryViewArray>(1)?);
    (0..batch.len).try_for_each(|row| share.keep(partitions.value(row) as usize, saved.value(row)))
}
