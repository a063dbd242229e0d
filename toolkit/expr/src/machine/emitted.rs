//! The rows that `emit()` has sent for a chunk. They come in the order of the code, and leave in that of the rows.

use samovar_plugin_api::Error;

use super::Overrun;
use crate::columns::OutputColumn;
use crate::interpreter::MAX_EMITS;
use crate::program::Made;
use crate::register::{LANES, Lane, Register};

#[derive(Default)]
pub(crate) struct Emitted {
    /// The row that each came from.
    pub lanes: Vec<Lane>,
    /// By made field, once anything has been emitted.
    pub columns: Vec<OutputColumn>,
}

impl Emitted {
    pub(super) fn clear(&mut self) {
        self.lanes.clear();
        self.columns.iter_mut().for_each(OutputColumn::clear);
    }

    pub(super) fn add(&mut self, made: &[Made], registers: &[Register], rows: &[Lane]) -> Result<(), Overrun> {
        if self.lanes.len() + rows.len() > MAX_EMITS {
            return Err(Overrun);
        }
        if self.columns.is_empty() {
            self.columns = made.iter().map(|made| OutputColumn::new(made.delivery.field.kind, LANES)).collect();
        }
        if !rows.is_empty() {
            self.lanes.extend_from_slice(rows);
            self.columns.iter_mut().zip(made).for_each(|(column, made)| column.extend(&registers[made.slot], rows));
        }
        Ok(())
    }

    /// Their positions, by the row that they came from and then as they were emitted. Rows that failed have none.
    pub fn order(&self, failures: &[(Lane, Error)]) -> Vec<u32> {
        let (mut next, mut failed) = ([0; LANES], [false; LANES]);
        failures.iter().for_each(|(lane, _)| failed[usize::from(*lane)] = true);
        let passed = || (0..).zip(self.lanes.iter().map(|lane| usize::from(*lane))).filter(|(_, lane)| !failed[*lane]);
        passed().for_each(|(_, lane)| next[lane] += 1);
        let total = next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
        let mut order = vec![0; total];
        for (position, lane) in passed() {
            order[next[lane]] = position;
            next[lane] += 1;
        }
        order
    }
}
