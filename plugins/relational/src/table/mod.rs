//! The rows of one input, held by key for the rows of another to look up.

mod large;
mod repeats;
mod small;
mod sought;

use std::sync::Arc;

pub use large::LargeTable;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{Batch, Host, Result};
use small::SmallTable;
pub use sought::{KeyPairs, Probe};

use crate::key::Key;

/// What is needed of the input that is held.
pub struct Contents {
    pub key: Key,
    pub fields: Vec<usize>,
    /// A column of one row for each field.
    pub defaults: Vec<ArrayRef>,
    pub holding: Holding,
}

/// Which rows can be had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holding {
    LastOfKey,
    All,
    /// All, and in the end those that nothing has found.
    AllAndUnsought,
}

pub enum Table {
    Small(SmallTable),
    Large(Box<LargeTable>),
}

impl Table {
    /// The fields of the last row of each key, or the defaults. `found` is told of each row that finds one, in order,
    /// with an *entry* that stands for the key and is never 0.
    pub fn fetch(&self, probe: &Probe, found: impl FnMut(usize, u64)) -> Result<Vec<ArrayRef>> {
        match self {
            Self::Small(table) => table.fetch(probe, found),
            Self::Large(table) => table.fetch(probe, found),
        }
    }

    /// The table, if it holds several rows of some key.
    pub fn with_repeats(&self) -> Option<&LargeTable> {
        match self {
            Self::Large(table) if !table.repeats.is_empty() => Some(table),
            _ => None,
        }
    }
}

/// A table that is being filled.
pub struct Loader {
    contents: Contents,
    host: Arc<dyn Host>,
    waiting: Vec<Batch>,
    rows: usize,
    bytes: usize,
    large: Option<LargeTable>,
}

impl Loader {
    pub fn new(contents: Contents, host: &Arc<dyn Host>) -> Self {
        Self { contents, host: host.clone(), waiting: Vec::new(), rows: 0, bytes: 0, large: None }
    }

    /// The table of a side input.
    pub fn read(mut self, input: usize) -> Result<Table> {
        while let Some(batch) = self.host.next_batch(input)? {
            self.push(batch)?;
        }
        self.finish()
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.rows += batch.len;
        self.bytes += batch.columns.iter().flatten().map(|column| column.get_array_memory_size()).sum::<usize>();
        self.waiting.push(batch);
        if self.is_large() && self.waiting.len() >= 4 * self.host.threads() {
            self.large = Some(self.pack()?);
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<Table> {
        if !self.is_large()
            && self.contents.holding != Holding::AllAndUnsought
            && let Some(table) = SmallTable::new(&self.contents, &self.waiting)?
        {
            return Ok(Table::Small(table));
        }
        let mut table = self.pack()?;
        table.finish(self.contents.holding, &*self.host)?;
        Ok(Table::Large(table.into()))
    }

    fn is_large(&self) -> bool {
        self.rows > SmallTable::ROWS || self.bytes > SmallTable::BYTES
    }

    fn pack(&mut self) -> Result<LargeTable> {
        let mut table = self.large.take().map_or_else(|| LargeTable::new(&self.contents, &self.host), Ok)?;
        table.add(&self.contents, &std::mem::take(&mut self.waiting), &*self.host)?;
        Ok(table)
    }
}
