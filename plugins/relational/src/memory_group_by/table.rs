//! Groups in memory: their keys, where each first came, and their aggregates' states.

use std::ops::Range;

use samovar_plugin_api::Result;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_toolkit::keys::{HashKeys, KeyTable, prefetch};

use super::piece::Piece;
use super::{Grouping, partition_of};
use crate::aggregate::{Accumulator, Groups, Position, Positions};
use crate::paged::{Paged, PagedBytes};
use crate::rows::{Packer, append_prefix, read_integer, row_size, unpack, write_integer};

pub struct GroupTable {
    keys: KeyTable,
    heads: Paged<Head>,
    partitions: Paged<u16>,
    /// The key fields of the heads.
    packed: PagedBytes,
    accumulators: Vec<Box<dyn Accumulator>>,
    /// The batches that were later than all before them, each with the count of groups that it found.
    advances: Vec<(u64, usize)>,
}

/// A group's first row. Keys that are equal may be written differently, as `1.5` and `1.50` are, and the first counts.
#[derive(Clone, Copy)]
struct Head {
    batch: u64,
    row: u32,
    /// Where in `packed` its key fields start.
    start: u32,
}

impl Head {
    fn position(self) -> Position {
        Position { batch: self.batch, row: self.row }
    }
}

impl GroupTable {
    pub fn new(grouping: &Grouping) -> Self {
        Self {
            keys: KeyTable::default(),
            heads: Paged::default(),
            partitions: Paged::default(),
            packed: PagedBytes::default(),
            accumulators: grouping.aggregates.iter().map(|aggregate| aggregate.start()).collect(),
            advances: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn bytes(&self) -> usize {
        let states: usize = self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum();
        self.keys.bytes() + self.len() * (size_of::<Head>() + size_of::<u16>()) + self.packed.len() + states
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.heads.clear();
        self.partitions.clear();
        self.packed.clear();
        self.advances.clear();
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.clear());
    }

    /// Frees what only adding needs.
    pub fn seal(&mut self) {
        self.keys = KeyTable::default();
    }

    pub fn absorb(&mut self, grouping: &Grouping, piece: &Piece) -> Result<()> {
        let keys = grouping.key.format.hash_keys(&piece.keys, if piece.keys.is_empty() { 1 } else { piece.len })?;
        let (packer, known) = (Packer::new(&piece.keys)?, self.len());
        let later = self.advances.iter().rev().take_while(|(batch, _)| *batch > piece.number).last();
        let later = later.map(|(_, groups)| *groups);
        let numbers =
            self.number(&keys, later.unwrap_or(known), |row, out| packer.write(row, out), |row| piece.position(row));
        if later.is_none() && self.len() > known {
            self.advances.push((piece.number, known));
        }

        let all = [0, piece.len as u32];
        let groups = if piece.keys.is_empty() { Groups::Runs(&all) } else { Groups::Scattered(&numbers, self.len()) };
        let mut accumulators = self.accumulators.iter_mut().zip(&piece.values);
        accumulators.try_for_each(|(accumulator, values)| accumulator.add(values, groups, Positions(piece.number)))
    }

    /// The group of each row. The groups from `later` on may have heads that stand after these rows.
    fn number(
        &mut self,
        keys: &HashKeys,
        later: usize,
        pack: impl Fn(usize, &mut Vec<u8>),
        position: impl Fn(usize) -> Position,
    ) -> Vec<u32> {
        let doubtful = later..self.len();
        let mut head = |row: usize| {
            let (start, position) = (self.packed.push_with(|out| pack(row, out)), position(row));
            Head { batch: position.batch, row: position.row, start }
        };
        let numbers = self.keys.insert(keys, |row| {
            self.heads.push(head(row));
            self.partitions.push(partition_of(keys.stable_hash(row)) as u16);
        });
        if !doubtful.is_empty() {
            for (row, group) in numbers.iter().map(|group| *group as usize).enumerate() {
                if doubtful.contains(&group) && position(row) < self.heads[group].position() {
                    self.heads[group] = head(row);
                }
            }
        }
        numbers
    }

    /// The groups of each partition in `range`, which are all that it has.
    pub fn partitions(&self, range: Range<usize>) -> Vec<Vec<u32>> {
        let mut groups: Vec<_> = range.clone().map(|_| Vec::with_capacity(self.len() / range.len() * 9 / 8)).collect();
        self.partitions
            .iter()
            .zip(0..)
            .for_each(|(partition, group)| groups[usize::from(*partition) - range.start].push(group));
        groups
    }

    /// Appends `groups` in the form that [`merge`](Self::merge) reads, which for none is nothing.
    pub fn save(&self, grouping: &Grouping, groups: &[u32], out: &mut Vec<u8>) {
        if groups.is_empty() {
            return;
        }
        write_integer(groups.len() as i64, out);
        let head = |index: usize| groups.get(index).map(|group| &self.heads[*group as usize]);
        for (index, group) in groups.iter().enumerate() {
            prefetch(head(index + 32));
            prefetch(head(index + 16).and_then(|ahead| self.packed.onward(ahead.start).first()));
            let head = self.heads[*group as usize];
            write_integer(head.batch as i64, out);
            write_integer(head.row.into(), out);
            let fields = self.packed.onward(head.start);
            append_prefix(fields, row_size(fields, grouping.key.columns.len()), out);
        }
        self.accumulators.iter().for_each(|accumulator| accumulator.save(groups, out));
    }

    pub fn merge(&mut self, grouping: &Grouping, mut saved: &[u8]) -> Result<()> {
        if saved.is_empty() {
            return Ok(());
        }
        let count = read_integer(&mut saved);
        let head = |_| {
            let position = Position { batch: read_integer(&mut saved) as u64, row: read_integer(&mut saved) as u32 };
            let (fields, size) = (saved, row_size(saved, grouping.key.columns.len()));
            saved = &saved[size..];
            (position, fields, size)
        };
        let heads: Vec<_> = (0..count).map(head).collect();
        let arrays = unpack(&grouping.key.types(), heads.iter().map(|head| head.1));
        let keys = grouping.key.format.hash_keys(&arrays, heads.len())?;
        let pack = |row: usize, out: &mut _| append_prefix(heads[row].1, heads[row].2, out);
        let groups = self.number(&keys, 0, pack, |row| heads[row].0);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.merge(&mut saved, &groups, self.heads.len()));
        Ok(())
    }

    /// Where each group first came, and the columns of the output. The table is then empty.
    pub fn finish(&mut self, grouping: &Grouping) -> Result<(Vec<Position>, Vec<ArrayRef>)> {
        let mut columns = unpack(&grouping.key.types(), self.heads.iter().map(|head| self.packed.onward(head.start)));
        for accumulator in &mut self.accumulators {
            columns.push(accumulator.finish(self.heads.len())?);
        }
        let positions = self.heads.iter().map(|head| head.position()).collect();
        self.clear();
        Ok((positions, columns))
    }
}
