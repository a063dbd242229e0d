//! The groups of one thread, or of some partitions: a table, and the earlier tables that went to a file.

use std::collections::HashMap;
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
    /// For each partition that has any, where its saved groups are in the file.
    spilled: HashMap<usize, Vec<Range<u64>>>,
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
            spilled: HashMap::new(),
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
        let mut bytes = Vec::new();
        for (partition, groups) in self.range.clone().zip(self.table.partitions(self.range.clone())) {
            let start = self.file.len() + bytes.len() as u64;
            self.table.save(grouping, &groups, &mut bytes);
            self.spilled.entry(partition).or_default().push(start..self.file.len() + bytes.len() as u64);
            if bytes.len() >= WRITE_SIZE {
                self.file.append(&bytes)?;
                bytes.clear();
            }
        }
        self.file.append(&bytes)?;
        self.table.clear();
        // The emptied table keeps its slots, unless they alone take most of its share.
        if 2 * self.table.bytes() > self.memory.bytes().max(SMALL_TABLE) {
            self.table.seal();
        }
        Ok(())
    }

    /// Takes groups of one partition that another task has saved.
    pub fn keep(&mut self, partition: usize, saved: &[u8]) -> Result<()> {
        let place = self.file.append(saved)?;
        self.spilled.entry(partition).or_default().push(place);
        Ok(())
    }

    /// Gets ready for merging, once the input has ended.
    pub fn seal(&mut self) {
        self.table.seal();
        self.partitions = self.table.partitions(self.range.clone());
        self.memory.shrink(self.table.bytes() + self.table.len() * size_of::<u32>());
    }

    /// Hands all groups of a partition to `take`, in the form that a table merges.
    pub(super) fn each_saved(
        &self,
        grouping: &Grouping,
        partition: usize,
        buffer: &mut Vec<u8>,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if !self.range.contains(&partition) {
            return Ok(());
        }
        for place in self.spilled.get(&partition).into_iter().flatten() {
            buffer.clear();
            self.file.read(place.clone(), buffer)?;
            take(buffer)?;
        }
        buffer.clear();
        self.table.save(grouping, &self.partitions[partition - self.range.start], buffer);
        take(buffer)
    }
}
