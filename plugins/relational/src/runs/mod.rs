//! Runs of rows with equal keys, for the steps that need their input grouped but not sorted.

mod folding;
mod seen;

pub use folding::{Kept, OpenRun, RunFolder, Share, Subject};
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, ArrayRef};
use samovar_plugin_api::arrow::buffer::{BooleanBuffer, ScalarBuffer};
use samovar_plugin_api::arrow::schema::DataType;
use samovar_plugin_api::{Batch, Result};
use samovar_toolkit::keys::{HashKeys, Keys};
pub use seen::SeenKeys;

use crate::key::Key;
use crate::rows::Packer;

/// The runs of one batch. The first may have begun in an earlier batch.
pub struct Runs {
    /// The first row of each run, and then the count of rows.
    pub bounds: Vec<u32>,
    keys: Keys,
    /// The key fields of each run, packed.
    packed: Keys,
    rising: bool,
    falling: bool,
}

impl Runs {
    pub fn find(key: &Key, batch: &Batch) -> Result<Self> {
        let arrays = key.arrays(batch)?;
        let (columns, packer) = (key.format.bind(&arrays)?, Packer::new(&arrays)?);
        let mut runs =
            Self { bounds: Vec::new(), keys: Keys::default(), packed: Keys::default(), rising: true, falling: true };
        // Keys are written only where the columns change, which in long runs is next to nowhere.
        let changes = arrays.iter().map(changes).reduce(|left, right| &left | &right);
        let candidates = changes.iter().flat_map(BooleanBuffer::set_indices).map(|before| before + 1);
        for row in std::iter::once(0).chain(candidates) {
            runs.keys.push_with(|out| columns.write(row, out));
            if let Some(before) = runs.bounds.len().checked_sub(1) {
                let order = runs.keys.get(before).cmp(runs.keys.get(before + 1));
                if order.is_eq() {
                    runs.keys.pop();
                    continue;
                }
                runs.rising &= order.is_lt();
                runs.falling &= order.is_gt();
            }
            runs.bounds.push(row as u32);
            runs.packed.push_with(|out| packer.write(row, out));
        }
        runs.bounds.push(batch.len as u32);
        Ok(runs)
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The first row of each run.
    pub fn starts(&self) -> &[u32] {
        &self.bounds[..self.len()]
    }
}

/// For each row but the last, whether the next one may have another value.
fn changes(column: &ArrayRef) -> BooleanBuffer {
    fn unequal<T: PartialEq + Copy>(values: &[T]) -> BooleanBuffer {
        let (these, next) = (&values[..values.len() - 1], &values[1..]);
        BooleanBuffer::collect_bool(these.len(), |row| these[row] != next[row])
    }
    let (pairs, data) = (column.len() - 1, column.to_data());
    let toggles = |bits: &BooleanBuffer| &bits.slice(0, pairs) ^ &bits.slice(1, pairs);
    let values = match column.data_type() {
        DataType::Boolean => toggles(column.as_boolean().values()),
        DataType::Utf8View => {
            let texts = column.as_string_view();
            let views = &texts.views()[..];
            let differs = |row: usize| match (views[row], views[row + 1]) {
                (this, next) if this == next => false,
                (this, next) if HashKeys::is_long(this) && this as u64 == next as u64 => {
                    texts.is_null(row) || texts.is_null(row + 1) || texts.value(row) != texts.value(row + 1)
                }
                _ => true,
            };
            BooleanBuffer::collect_bool(pairs, differs)
        }
        DataType::BinaryView | DataType::Decimal128(..) => {
            unequal(&ScalarBuffer::<u128>::new(data.buffers()[0].clone(), data.offset(), data.len()))
        }
        _ => unequal(&ScalarBuffer::<u64>::new(data.buffers()[0].clone(), data.offset(), data.len())),
    };
    match column.nulls() {
        Some(nulls) => &values | &toggles(nulls.inner()),
        None => values,
    }
}
