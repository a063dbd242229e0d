//! An expression that selects rows.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::{Batch, Field, Output, Planner, Result, Start, Type};

use crate::once;
use crate::program::Program;
use crate::running::Running;

/// A planned condition. Null counts as false.
pub struct Condition(Program);

impl Condition {
    pub fn compile(planner: &mut Planner, source: &str) -> Result<Self> {
        once::compile(planner, source, Field::new("condition", Type::Boolean)).map(Self)
    }

    /// Which way it runs, and why.
    pub fn remark(&self) -> String {
        self.0.remark()
    }

    /// The positions of the fields that it reads.
    pub fn fields(&self) -> impl Iterator<Item = usize> {
        self.0.script.reads.iter().map(|read| read.index)
    }

    pub fn start(self, start: &Start) -> Selector {
        Selector(Running::new(vec![0], self.0, start.host.clone()))
    }
}

/// A started condition. A row that fails is rejected, and is among neither the true rows nor the false ones.
pub struct Selector(Running);

impl Selector {
    /// The true rows.
    pub fn select(&self, batch: &Batch, out: &mut Output) -> Result<Vec<u32>> {
        let (kept, truths) = self.test(batch, out)?;
        Ok(rows_of(&truths, kept.as_deref()))
    }

    /// The true rows and the false rows.
    pub fn split(&self, batch: &Batch, out: &mut Output) -> Result<(Vec<u32>, Vec<u32>)> {
        let (kept, truths) = self.test(batch, out)?;
        Ok((rows_of(&truths, kept.as_deref()), rows_of(&!&truths, kept.as_deref())))
    }

    fn test(&self, batch: &Batch, out: &mut Output) -> Result<(Option<Vec<u32>>, BooleanBuffer)> {
        let (kept, columns) = self.0.run(batch, out)?;
        // The null slots of a made column hold false.
        Ok((kept, columns[0].as_boolean().values().clone()))
    }
}

fn rows_of(truths: &BooleanBuffer, kept: Option<&[u32]>) -> Vec<u32> {
    let mut rows = Vec::with_capacity(truths.count_set_bits());
    rows.extend(truths.set_indices().map(|index| kept.map_or(index as u32, |kept| kept[index])));
    rows
}
