//! The groups of one thread, or of some partitions: a table, and the earlier tables that went to a file.

use std::ops::Range;

use samovar_plugin_api::Result;
use samovar_toolkit::keys::KeyTable;

use super::Grouping;
use super::piece::Piece;
use super::table::GroupTable;
use crate::budget::{Overflow, Reservation};

/// A table of this size needs no share of the budget.
const SMALL_TABLE: usize = 128 << 10;
const WRITE_SIZE: usize = 256 << 10;

pub struct Share {
    /// The partitions that it may have groups of.
    range: Range<usize>,
    table: GroupTable,
    groups_spilled: usize,
    /// The table's groups by partition, once the input has ended.
    partitions: Vec<Vec<u32>>,
    memory: Reservation,
    file: Overflow,
    /// For each table in the file, where each partition starts and the last ends.
    spilled: Vec<Vec<u64>>,
}

impl Share {
    pub(super) fn new(grouping: &Grouping, range: Range<usize>) -> Self {
        let (memory, file) = (Reservation::new(&grouping.host), Overflow::new(&grouping.host));
        Self {
            range,
            groups_spilled: 0,
            table: GroupTable::new(grouping),
            partitions: Vec::new(),
            memory,
            file,
            spilled: Vec::new(),
        }
    }

    pub fn groups_added(&self) -> usize {
        self.groups_spilled + self.table.len()
    }

    pub(super) fn absorb(&mut self, grouping: &Grouping, piece: &Piece) -> Result<()> {
        self.table.absorb(grouping, piece)?;
        // Half as much again, for the room that lists keep in order to grow.
        let bytes = self.table.bytes();
        if bytes > SMALL_TABLE && (bytes > KeyTable::MAX_BYTES || !self.memory.cover(bytes + bytes / 2)) {
            self.spill(grouping)?;
        }
        Ok(())
    }

    fn spill(&mut self, grouping: &Grouping) -> Result<()> {
        self.groups_spilled += self.table.len();
        let (mut bounds, mut bytes) = (vec![self.file.len()], Vec::new());
        for groups in self.table.partitions(self.range.clone()) {
            self.table.save(grouping, &groups, &mut bytes);
            bounds.push(self.file.len() + bytes.len() as u64);
            if bytes.len() >= WRITE_SIZE {
                self.file.append(&bytes)?;
                bytes.clear();
            }
        }
        self.file.append(&bytes)?;
        self.spilled.push(bounds);
        self.table.clear();
        // The emptied table keeps its slots, unless they alone take most of its share.
        if 2 * self.table.bytes() > self.memory.bytes().max(SMALL_TABLE) {
            self.table.seal();
        }
        Ok(())
    }

    /// Gets ready for merging, once the input has ended.
    pub fn seal(&mut self) {
        self.table.seal();
        self.partitions = self.table.partitions(self.range.clone());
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
        if !self.range.contains(&partition) {
            return Ok(());
        }
        let partition = partition - self.range.start;
        for bounds in &self.spilled {
            buffer.clear();
            self.file.read(bounds[partition]..bounds[partition + 1], buffer)?;
            table.merge(grouping, buffer)?;
        }
        buffer.clear();
        self.table.save(grouping, &self.partitions[partition], buffer);
        table.merge(grouping, buffer)
    }
}
