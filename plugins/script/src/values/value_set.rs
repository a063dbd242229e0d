//! Values of one type, among which those of a column are looked up. Null and an empty text are the same value.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::{Result, SortMarks, Type};
use samovar_toolkit::keys::{HashKeys, KeyFormat, KeyPart, KeyTable};

pub struct ValueSet {
    format: KeyFormat,
    table: KeyTable,
}

impl ValueSet {
    pub fn new(kind: Type, ignore_case: bool) -> Self {
        Self { format: rising(kind, ignore_case), table: KeyTable::default() }
    }

    /// Gives the number of each value. They count from 0, in the order in which they first came.
    pub fn add(&mut self, values: &ArrayRef) -> Result<Vec<u32>> {
        let keys = self.keys(values)?;
        Ok(self.table.insert(&keys, |_| {}))
    }

    /// The number of each value, or [`KeyTable::ABSENT`].
    pub fn find(&self, values: &ArrayRef) -> Result<Vec<u32>> {
        Ok(self.table.find(&self.keys(values)?))
    }

    pub fn holds(&self, values: &ArrayRef) -> Result<BooleanBuffer> {
        let found = self.find(values)?;
        Ok(BooleanBuffer::collect_bool(found.len(), |row| found[row] != KeyTable::ABSENT))
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }

    fn keys(&self, values: &ArrayRef) -> Result<HashKeys> {
        self.format.hash_keys(std::slice::from_ref(values), values.len())
    }
}

/// The keys of one field, which are in the order of its values.
pub fn rising(kind: Type, ignore_case: bool) -> KeyFormat {
    KeyFormat::from_iter([KeyPart { kind, marks: SortMarks { ignore_case, descending: false } }])
}
