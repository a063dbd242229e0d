//! Memory group by.
//!
//! Each thread groups the rows that it gets in a table of its own. The keys' hashes divide all groups into partitions,
//! and in the end each partition is merged from all tables by the thread that then passes it on. A table that outgrows
//! the budget is written to a file, partition by partition, and starts again empty.

mod merged;
mod share;
mod table;

use std::sync::Arc;

use merged::MergedGroups;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Batch, Category, Example, Global, Host, Output, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use share::Share;

use crate::aggregate::{Aggregate, Function, Planned, RowOrder};
use crate::key::Key;

/// Makes one row for each key, from rows in any order: the keys, then the aggregates.
///
/// Keys mind case. Up to 10,000 groups come in the order of their first rows. More come in an order that is the same in
/// every run, and has no meaning. Groups that do not fit the memory budget wait in temporary files, but the values that
/// `concat`, `count-distinct`, `median` and `percentile` keep of any one group must fit in memory.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MemoryGroupBy {
    /// The key fields. With none, all rows are one group.
    #[serde(default)]
    by: Vec<String>,
    /// What to work out for each group.
    #[serde(default)]
    aggregates: Vec<Aggregate>,
    /// If no row comes, give one with counts of 0 and nulls.
    #[serde(default)]
    row_if_empty: bool,
}

impl Step for MemoryGroupBy {
    const TYPE: &'static str = "memory-group-by";
    const CATEGORY: Category = Category::Statistics;
    const KETTLE: &'static [&'static str] = &["MemoryGroupBy"];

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
        let aggregates = Aggregate::from_kettle(step, Function::CountDistinct)?;
        Ok(Self {
            by: Key::kettle_group(step)?,
            row_if_empty: Aggregate::kettle_row_if_empty(step, &aggregates),
            aggregates,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let key = Key::plan(planner, &self.by);
        let key = planner.note(key).unwrap_or_default().exact();
        let aggregates = planner.each(&self.aggregates, |planner, aggregate| {
            aggregate.refuse_running()?;
            aggregate.plan(planner, RowOrder::Any)
        })?;
        let mut layout = key.layout();
        aggregates.iter().for_each(|aggregate| _ = layout.make(aggregate.field.clone()));
        let row_if_empty = self.row_if_empty;
        Ok(Plan::global(layout, move |start| Ok(Grouping { key, aggregates, row_if_empty, host: start.host })))
    }
}

#[derive(Clone)]
struct Grouping {
    key: Key,
    aggregates: Vec<Planned>,
    row_if_empty: bool,
    host: Arc<dyn Host>,
}

impl Global for Grouping {
    type Partial = Share;
    type Merged = MergedGroups;

    fn partial(&self) -> Share {
        Share::new(self)
    }

    fn absorb(&self, share: &mut Share, batch: &Batch, out: &mut Output) -> Result<()> {
        share.absorb(self, batch, &mut out.rejects)
    }

    fn merge(&self, shares: Vec<Share>) -> Result<MergedGroups> {
        MergedGroups::new(self.clone(), shares)
    }
}
