//! Groups in memory: their keys, where each first came, and their aggregates' states.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{Batch, Reject, Result};
use samovar_toolkit::keys::{HashKeys, KeyTable, prefetch};

use super::Grouping;
use crate::aggregate::{Accumulator, Groups, Position, Positions};
use crate::rows::{Packer, append_prefix, read_cell, read_integer, unpack, write_integer};

pub const PARTITIONS: usize = 512;

pub struct GroupTable {
    keys: KeyTable,
    heads: Vec<Head>,
    /// The key fields of the heads.
    packed: Vec<u8>,
    accumulators: Vec<Box<dyn Accumulator>>,
    latest_batch: u64,
}

/// A group's first row. Keys that are equal may be written differently, as `1.5` and `1.50` are, and the first counts.
#[derive(Clone, Copy)]
struct Head {
    batch: u64,
    row: u32,
    size: u32,
    /// Where in `packed` its key fields start, above its partition in the low 16 bits.
    place: u64,
}

impl Head {
    fn position(self) -> Position {
        Position { batch: self.batch, row: self.row }
    }

    fn start(self) -> usize {
        (self.place >> 16) as usize
    }
}

impl GroupTable {
    pub fn new(grouping: &Grouping) -> Self {
        let accumulators = grouping.aggregates.iter().map(|aggregate| aggregate.start()).collect();
        Self { keys: KeyTable::default(), heads: Vec::new(), packed: Vec::new(), accumulators, latest_batch: 0 }
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn bytes(&self) -> usize {
        let states: usize = self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum();
        self.keys.bytes() + size_of_val(&self.heads[..]) + self.packed.len() + states
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.heads.clear();
        self.packed.clear();
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.clear());
    }

    /// Frees what only adding needs.
    pub fn seal(&mut self) {
        self.keys = KeyTable::default();
    }

    pub fn absorb(&mut self, grouping: &Grouping, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<()> {
        let (arrays, positions) = (grouping.key.arrays(batch)?, Positions(batch.number));
        let is_late = batch.number < self.latest_batch;
        self.latest_batch = self.latest_batch.max(batch.number);
        let rows = if arrays.is_empty() { 1 } else { batch.len };
        let keys = grouping.key.format.hash_keys(&arrays, rows)?;
        let packer = Packer::new(&arrays)?;
        let numbers = self.number(&keys, is_late, |row, out| packer.write(row, out), |row| positions.of(row));

        let all = [0, batch.len as u32];
        let groups = if arrays.is_empty() { Groups::Runs(&all) } else { Groups::Scattered(&numbers, self.len()) };
        for (accumulator, aggregate) in self.accumulators.iter_mut().zip(&grouping.aggregates) {
            accumulator.add(&aggregate.values(batch, rejects)?, groups, positions)?;
        }
        Ok(())
    }

    /// The group of each row. With `is_late`, a row may stand before the head of a group that is there already.
    fn number(
        &mut self,
        keys: &HashKeys,
        is_late: bool,
        pack: impl Fn(usize, &mut Vec<u8>),
        position: impl Fn(usize) -> Position,
    ) -> Vec<u32> {
        let mut head = |row: usize| {
            let (start, Position { batch, row: place_in_batch }) = (self.packed.len(), position(row));
            pack(row, &mut self.packed);
            let place = (start as u64) << 16 | (keys.stable_hash(row) % PARTITIONS as u64);
            Head { batch, row: place_in_batch, size: (self.packed.len() - start) as u32, place }
        };
        let mut added = Vec::new();
        let numbers = self.keys.insert(keys, |row| added.push(row));
        self.heads.extend(added.into_iter().map(&mut head));
        if is_late {
            for (row, number) in numbers.iter().enumerate() {
                if position(row) < self.heads[*number as usize].position() {
                    self.heads[*number as usize] = head(row);
                }
            }
        }
        numbers
    }

    /// The groups of each partition.
    pub fn partitions(&self) -> Vec<Vec<u32>> {
        let expected = self.len() / PARTITIONS * 9 / 8;
        let mut partitions: Vec<_> = (0..PARTITIONS).map(|_| Vec::with_capacity(expected)).collect();
        self.heads.iter().zip(0..).for_each(|(head, group)| partitions[head.place as u16 as usize].push(group));
        partitions
    }

    /// Appends `groups` in the form that [`merge`](Self::merge) reads, which for none is nothing.
    pub fn save(&self, groups: &[u32], out: &mut Vec<u8>) {
        if groups.is_empty() {
            return;
        }
        write_integer(groups.len() as i64, out);
        let head = |index: usize| groups.get(index).map(|group| &self.heads[*group as usize]);
        for (index, group) in groups.iter().enumerate() {
            prefetch(head(index + 32));
            prefetch(head(index + 16).and_then(|ahead| self.packed.get(ahead.start())));
            let head = self.heads[*group as usize];
            write_integer(head.batch as i64, out);
            write_integer(head.row.into(), out);
            append_prefix(&self.packed[head.start()..], head.size as usize, out);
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
            let fields = saved;
            grouping.key.columns.iter().for_each(|_| _ = read_cell(&mut saved));
            (position, fields, fields.len() - saved.len())
        };
        let heads: Vec<_> = (0..count).map(head).collect();
        let arrays = unpack(&grouping.key.types(), heads.iter().map(|head| head.1));
        let keys = grouping.key.format.hash_keys(&arrays, heads.len())?;
        let pack = |row: usize, out: &mut _| append_prefix(heads[row].1, heads[row].2, out);
        let groups = self.number(&keys, self.len() > 0, pack, |row| heads[row].0);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.merge(&mut saved, &groups, self.heads.len()));
        Ok(())
    }

    /// Where each group first came, and the columns of the output. The table is then empty.
    pub fn finish(&mut self, grouping: &Grouping) -> Result<(Vec<Position>, Vec<ArrayRef>)> {
        let mut columns = unpack(&grouping.key.types(), self.heads.iter().map(|head| &self.packed[head.start()..]));
        for accumulator in &mut self.accumulators {
            columns.push(accumulator.finish(self.heads.len())?);
        }
        let positions = self.heads.iter().map(|head| head.position()).collect();
        self.clear();
        Ok((positions, columns))
    }
}
