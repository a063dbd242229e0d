//! The groups of one thread: a table, and the earlier tables that went to a file.

use samovar_plugin_api::{Batch, Reject, Result};
use samovar_toolkit::keys::KeyTable;

use super::Grouping;
use super::table::GroupTable;
use crate::budget::{Overflow, Reservation};

/// A table of this size needs no share of the budget.
const SMALL_TABLE: usize = 1 << 20;
const WRITE_SIZE: usize = 256 << 10;

pub struct Share {
    table: GroupTable,
    /// The table's groups by partition, once the input has ended.
    partitions: Vec<Vec<u32>>,
    memory: Reservation,
    file: Overflow,
    /// For each table in the file, where each partition starts and the last ends.
    spilled: Vec<Vec<u64>>,
}

impl Share {
    pub(super) fn new(grouping: &Grouping) -> Self {
        let (memory, file) = (Reservation::new(&grouping.host), Overflow::new(&grouping.host));
        Self { table: GroupTable::new(grouping), partitions: Vec::new(), memory, file, spilled: Vec::new() }
    }

    pub(super) fn absorb(&mut self, grouping: &Grouping, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<()> {
        self.table.absorb(grouping, batch, rejects)?;
        // Twice the size, since the next batch may make the table grow.
        let bytes = self.table.bytes();
        if bytes > SMALL_TABLE && (bytes as u64 > KeyTable::MAX_BYTES || !self.memory.cover(2 * bytes)) {
            self.spill()?;
        }
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        let (mut bounds, mut bytes) = (vec![self.file.len()], Vec::new());
        for groups in self.table.partitions() {
            self.table.save(&groups, &mut bytes);
            bounds.push(self.file.len() + bytes.len() as u64);
            if bytes.len() >= WRITE_SIZE {
                self.file.append(&bytes)?;
                bytes.clear();
            }
        }
        self.file.append(&bytes)?;
        self.spilled.push(bounds);
        self.table.clear();
        // The emptied table keeps its slots, unless they alone are more than the budget allows.
        if 4 * self.table.bytes() > self.memory.bytes() {
            self.table.seal();
        }
        Ok(())
    }

    pub fn seal(&mut self) {
        self.table.seal();
        self.partitions = self.table.partitions();
        self.memory.shrink(self.table.bytes() + self.table.len() * size_of::<u32>());
    }

    /// Merges all groups of a partition into `table`.
    pub(super) fn merge_into(
        &self,
        table: &mut GroupTable,
        grouping: &Grouping,
        partition: usize,
        buffer: &mut Vec<u8>,
    ) -> Result<()> {
        for bounds in &self.spilled {
            buffer.clear();
            self.file.read(bounds[partition]..bounds[partition + 1], buffer)?;
            table.merge(grouping, buffer)?;
        }
        buffer.clear();
        self.table.save(&self.partitions[partition], buffer);
        table.merge(grouping, buffer)
    }
}
