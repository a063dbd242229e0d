//! The output of Memory group by: few groups as one batch, and many as a batch for each partition.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_select::concat::concat;
use arrow_select::take::take;
use parking_lot::Mutex;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use samovar_plugin_api::spread::{Task, Told};
use samovar_plugin_api::{Output, PerThread, Result, Rows, Source, Split};

use super::share::Share;
use super::table::GroupTable;
use super::{Grouping, PARTITIONS, halves};
use crate::aggregate::Position;
use crate::rows::new_rows;

/// Up to this many groups are put in the order of their first rows.
const FEW: usize = 10_000;

pub struct MergedGroups {
    grouping: Grouping,
    shares: Vec<Share>,
    scratch: PerThread<(GroupTable, Vec<u8>)>,
    /// All rows, if they are few.
    few: Option<Vec<Rows>>,
}

/// Where each group first came, and the output's columns.
type Finished = (Vec<Position>, Vec<ArrayRef>);

impl MergedGroups {
    pub(super) fn new(grouping: Grouping, shares: Vec<Share>) -> Result<Self> {
        let shares: Vec<_> = shares.into_iter().map(Mutex::new).collect();
        grouping.host.parallel(shares.len(), &|share| {
            shares[share].lock().seal();
            Ok(())
        })?;
        let shares = shares.into_iter().map(Mutex::into_inner).collect();
        let mut merged = Self { grouping, shares, scratch: PerThread::default(), few: None };
        match merged.grouping.task {
            Some(Task::Gather { .. }) if merged.has_few()? => merged.grouping.host.tell(Told::Few),
            Some(Task::Gather { .. } | Task::Merge { alone: false }) => {}
            _ => merged.few = merged.all_if_few()?,
        }
        Ok(merged)
    }

    /// As [`all_if_few`](Self::all_if_few) finds, but with no aggregate finished, which might fail on a part of the rows.
    fn has_few(&self) -> Result<bool> {
        let (mut table, mut buffer) = (GroupTable::new(&self.grouping), Vec::new());
        if self.shares.iter().map(Share::groups_added).sum::<usize>() <= FEW {
            return Ok(true);
        }
        for partition in 0..PARTITIONS {
            self.merge(partition, &mut table, &mut buffer)?;
            if table.len() > FEW {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn merge(&self, partition: usize, table: &mut GroupTable, buffer: &mut Vec<u8>) -> Result<()> {
        let grouping = &self.grouping;
        self.shares
            .iter()
            .try_for_each(|it| it.each_saved(grouping, partition, buffer, |saved| table.merge(grouping, saved)))
    }

    /// The groups of a partition, for another task to merge.
    fn saved(&self, partition: usize) -> Result<Rows> {
        let (mut all, mut buffer) = (Vec::new(), Vec::new());
        for share in &self.shares {
            share.each_saved(&self.grouping, partition, &mut buffer, |saved| {
                all.extend((!saved.is_empty()).then(|| saved.to_vec()));
                Ok(())
            })?;
        }
        Ok(halves::rows(partition, all))
    }

    fn all_if_few(&self) -> Result<Option<Vec<Rows>>> {
        if self.shares.is_empty() {
            return self.grouping.row_if_empty.then(|| self.of_nothing()).into_iter().collect::<Result<_>>().map(Some);
        }
        let (count, finished) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        self.grouping.host.parallel(PARTITIONS, &|partition| {
            if count.load(Relaxed) <= FEW
                && let Some(groups) = self.partition(partition)?
            {
                count.fetch_add(groups.0.len(), Relaxed);
                finished.lock().push(groups);
            }
            Ok(())
        })?;
        if count.into_inner() > FEW {
            return Ok(None);
        }
        let (positions, pieces): (Vec<_>, Vec<_>) = finished.into_inner().into_iter().unzip();
        let column = |index: usize| concat(&pieces.iter().map(|piece| &*piece[index]).collect::<Vec<&dyn Array>>());
        let columns = (0..pieces.first().map_or(0, Vec::len)).map(column).collect::<Result<_, _>>()?;
        Ok(Some(vec![in_order((positions.concat(), columns))?]))
    }

    fn of_nothing(&self) -> Result<Rows> {
        let keys = self.grouping.key.types().into_iter().map(|kind| Ok(new_null_array(&kind, 1)));
        let aggregates = self.grouping.aggregates.iter().map(|aggregate| aggregate.start().finish(1));
        Ok(new_rows(1, keys.chain(aggregates).collect::<Result<Vec<_>>>()?.into_iter().enumerate()))
    }

    fn partition(&self, partition: usize) -> Result<Option<Finished>> {
        let merge = |(table, buffer): &mut (GroupTable, Vec<u8>)| {
            self.merge(partition, table, buffer)?;
            (table.len() > 0).then(|| table.finish(&self.grouping)).transpose()
        };
        self.scratch.with(|| (GroupTable::new(&self.grouping), Vec::new()), merge)
    }
}

fn in_order((positions, columns): Finished) -> Result<Rows> {
    let mut order: Vec<u32> = (0..positions.len() as u32).collect();
    // Each table adds its groups in nearly this order, which a merge sort makes use of.
    order.sort_by_key(|group| positions[*group as usize]);
    let order = UInt32Array::from(order);
    let columns = columns.iter().map(|column| take(column, &order, None)).collect::<Result<Vec<_>, _>>()?;
    Ok(new_rows(order.len(), columns.into_iter().enumerate()))
}

impl Source for MergedGroups {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        let count = self.few.as_ref().map_or(PARTITIONS, Vec::len);
        Ok((number < count as u64).then_some(Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        match &self.few {
            Some(rows) => out.rows.clone_from(rows),
            None if matches!(self.grouping.task, Some(Task::Gather { .. })) => {
                out.emit(self.saved(split.number as usize)?)
            }
            None => out.rows.extend(self.partition(split.number as usize)?.map(in_order).transpose()?),
        }
        Ok(())
    }
}
