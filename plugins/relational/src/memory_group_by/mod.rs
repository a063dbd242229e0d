//! Memory group by.
//!
//! Each thread starts with a table of its own, which is all that few groups need. Once that outgrows the cache, the
//! thread deals its rows by the hash of their keys to tables that all threads share, each behind its own lock, so that
//! memory does not grow with the count of threads. A table that outgrows the budget goes to a file, and starts again.
//!
//! The same hash divides the groups more finely into partitions. In the end each partition is merged from the tables and
//! files by the thread that then passes it on.

mod halves;
mod merged;
mod piece;
mod share;
mod table;

use std::collections::VecDeque;
use std::sync::Arc;

use merged::MergedGroups;
use parking_lot::Mutex;
use piece::Piece;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::{Spread, Task};
use samovar_plugin_api::{Batch, Category, Example, Global, Host, Output, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use share::Share;

use crate::aggregate::{Function, Planned, RowOrder, Summary};
use crate::key::Key;

/// The most groups that a thread keeps to itself.
const OWN_GROUPS: usize = 20_000;
/// Enough that a thread seldom finds one busy, and no more, since each has lists that grow and a piece of every batch.
const TABLES_PER_THREAD: usize = 2;
const MAX_TABLES: usize = 256;
const PARTITIONS: usize = 512;

/// The partition of a key with this stable hash.
fn partition_of(hash: u64) -> usize {
    hash as usize % PARTITIONS
}

/// Makes one row for each key, from rows in any order: the keys, then the aggregates.
///
/// Keys mind case. Up to 10,000 groups come in the order of their first rows. More come in an order that is the same in
/// every run, and has no meaning. Groups that do not fit the memory budget wait in temporary files, but the values that
/// `concat`, `count-distinct`, `median` and `percentile` keep of any one group must fit in memory.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MemoryGroupBy {
    #[serde(flatten)]
    summary: Summary,
}

impl Step for MemoryGroupBy {
    const TYPE: &'static str = "memory-group-by";
    const CATEGORY: Category = Category::Statistics;
    const KETTLE: &'static [&'static str] = &["MemoryGroupBy"];
    const HARMLESS: Harmless =
        &[("fields/field/subject fields/field/valuefield", "not every kind of aggregate has them")];

    fn examples() -> Vec<Example> {
        let config = r#"
            by = ["shop"]
            aggregates = [
                { name = "most", function = "max", field = "sold" },
                { name = "items", function = "concat", field = "item", separator = "/" },
            ]
        "#;
        vec![
            Example::new("Sum up each shop's sales, which come in any order.", config)
                .given("shop|item|sold: Integer\nYork|tea|4\nLeeds|jam|1\nYork|oats|9")
                .gives("shop|most|items\nYork|9|tea/oats\nLeeds|1|jam"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Summary::from_kettle(step, Function::CountDistinct).map(|summary| Self { summary })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let key = Key::plan(planner, &self.summary.by);
        let key = planner.note(key).unwrap_or_default().exact();
        let aggregates = planner.each(&self.summary.aggregates, |planner, aggregate| {
            aggregate.refuse_running()?;
            aggregate.plan(planner, RowOrder::Any)
        })?;
        let mut layout = key.layout();
        aggregates.iter().for_each(|aggregate| _ = layout.make(aggregate.field.clone()));
        let row_if_empty = self.summary.row_if_empty;
        let plan = Plan::global(layout, move |start| {
            Ok(Absorbing::new(Grouping { key, aggregates, row_if_empty, task: start.host.task(), host: start.host }))
        });
        Ok(plan.spreading(Spread::Halves { shares: PARTITIONS as u32 }))
    }
}

#[derive(Clone)]
struct Grouping {
    key: Key,
    aggregates: Vec<Planned>,
    row_if_empty: bool,
    /// Which half of the work it does, on a cluster.
    task: Option<Task>,
    host: Arc<dyn Host>,
}

struct Absorbing {
    grouping: Grouping,
    shared: Vec<Mutex<Option<Share>>>,
}

impl Absorbing {
    fn new(grouping: Grouping) -> Self {
        let tables = (TABLES_PER_THREAD * grouping.host.threads()).next_power_of_two().clamp(8, MAX_TABLES);
        Self { grouping, shared: (0..tables).map(|_| Mutex::default()).collect() }
    }
}

impl Global for Absorbing {
    type Partial = Share;
    type Merged = MergedGroups;

    fn partial(&self) -> Share {
        Share::new(&self.grouping, 0..PARTITIONS)
    }

    fn absorb(&self, own: &mut Share, batch: &Batch, out: &mut Output) -> Result<()> {
        if matches!(self.grouping.task, Some(Task::Merge { .. })) {
            return halves::take_in(own, batch);
        }
        let whole = Piece::of(&self.grouping, batch, &mut out.rejects)?;
        if own.groups_added() < OWN_GROUPS || whole.keys.is_empty() {
            return own.absorb(&self.grouping, &whole);
        }
        // Threads start at different tables, and come back later to one that is busy.
        let tables = self.shared.len();
        let mut waiting: VecDeque<_> = whole.deal(&self.grouping, tables)?.collect();
        waiting.rotate_left((batch.number as usize).wrapping_mul(37) % waiting.len());
        let mut patience = 2 * tables;
        while let Some((table, piece)) = waiting.pop_front() {
            let Some(mut share) =
                self.shared[table].try_lock().or_else(|| (patience == 0).then(|| self.shared[table].lock()))
            else {
                patience -= 1;
                waiting.push_back((table, piece));
                continue;
            };
            let partitions = table * PARTITIONS / tables..(table + 1) * PARTITIONS / tables;
            share.get_or_insert_with(|| Share::new(&self.grouping, partitions)).absorb(&self.grouping, &piece)?;
        }
        Ok(())
    }

    fn merge(&self, mut shares: Vec<Share>) -> Result<MergedGroups> {
        shares.extend(self.shared.iter().filter_map(|share| share.lock().take()));
        MergedGroups::new(self.grouping.clone(), shares)
    }
}
