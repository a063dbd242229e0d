//! Group by.

mod all_rows;

use samovar_plugin_api::arrow::array::new_null_array;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Batch, Category, Error, Example, Ordered, Output, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aggregate::{Aggregate, Function, RowOrder, Summary};
use crate::key::Key;
use crate::runs::{Kept, OpenRun, RunFolder, Share};

/// Makes one row of each run of rows with equal keys: the keys, then the aggregates.
///
/// Rows with the same key must be next to each other, and the run fails if a key comes back. For rows in any order, use
/// `memory-group-by`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct GroupBy {
    #[serde(flatten)]
    summary: Summary,
    /// Pass every row on, with the aggregates of its group after its own fields.
    #[serde(default)]
    all_rows: bool,
    /// With `all-rows`, the name of a new field that numbers the rows of each group from 1.
    #[serde(default)]
    row_number: Option<String>,
    /// Take a key that comes back for a new run, in place of failing.
    #[serde(default)]
    keys_may_return: bool,
}

impl Step for GroupBy {
    const TYPE: &'static str = "group-by";
    const CATEGORY: Category = Category::Statistics;
    const KETTLE: &'static [&'static str] = &["GroupBy"];
    const HARMLESS: Harmless = &[
        ("directory prefix", "Samovar spills by its own memory budget"),
        ("ignore_aggregate field_ignore", "Kettle does not use them"),
        ("add_linenr", "it counts only with `all_rows` and a name"),
        ("fields/field/subject fields/field/valuefield", "not every kind of aggregate has them"),
    ];

    fn examples() -> Vec<Example> {
        let rows = "shop|sold: Integer\nLeeds|1\nLeeds|2\nYork|4";
        let totals = r#"
            by = ["shop"]
            aggregates = [{ name = "total", function = "sum", field = "sold" }, { name = "sales", function = "count" }]
        "#;
        let running = r#"
            by = ["shop"]
            all-rows = true
            aggregates = [{ name = "so far", function = "running-sum", field = "sold" }]
        "#;
        vec![
            Example::new("Add up the sales of each shop.", totals)
                .given(rows)
                .gives("shop|total|sales\nLeeds|3|2\nYork|4|1"),
            Example::new("Give each row the total up to it.", running)
                .given(rows)
                .gives("shop|sold|so far\nLeeds|1|1\nLeeds|2|3\nYork|4|4"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let all_rows = step.flag("all_rows");
        Ok(Self {
            summary: Summary::from_kettle(step, Function::CountDistinctOrNull)?,
            all_rows,
            keys_may_return: false,
            row_number: step.optional("linenr_fieldname").filter(|_| all_rows && step.flag("add_linenr")),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let key = Key::plan(planner, &self.summary.by);
        let key = planner.note(key).unwrap_or_default();
        let planned = planner.each(&self.summary.aggregates, |planner, aggregate| {
            if !self.all_rows {
                aggregate.refuse_running()?;
            }
            aggregate.plan(planner, RowOrder::Input)
        })?;
        if self.all_rows {
            let running = self.summary.aggregates.iter().map(Aggregate::is_running);
            return Ok(all_rows::plan(
                planner,
                key,
                self.keys_may_return,
                planned.into_iter().zip(running),
                self.row_number,
            ));
        }
        if self.row_number.is_some() {
            return Err(Error::new("`row-number` needs `all-rows = true`").with_key("row-number"));
        }
        let mut layout = key.layout();
        let aggregates =
            planned.into_iter().map(|aggregate| (layout.make(aggregate.field.clone()), aggregate)).collect();
        let kept = Kept::FromLastRow(key.columns.iter().map(|column| column.index).zip(0..).collect());
        let grouping = Grouping {
            folder: RunFolder { key, keys_may_return: self.keys_may_return, kept, aggregates },
            row_if_empty: self.summary.row_if_empty,
        };
        let spread = if grouping.row_if_empty { Spread::ByKind } else { grouping.folder.key.runs() };
        let plan = Plan::ordered(layout, |start| {
            let open = grouping.folder.open(&start.host);
            Ok((grouping, open))
        });
        Ok(plan.spreading(spread))
    }
}

struct Grouping {
    folder: RunFolder,
    row_if_empty: bool,
}

impl Ordered for Grouping {
    type State = OpenRun;
    type Prepared = Share;

    fn prepare(&self, batch: &Batch) -> Result<Share> {
        self.folder.prepare(batch)
    }

    fn process(&self, open: &mut OpenRun, batch: &Batch, share: Share, out: &mut Output) -> Result<()> {
        self.folder.process(open, batch, share, out)
    }

    fn finish(&self, open: &mut OpenRun, out: &mut Output) -> Result<()> {
        if !self.folder.finish(open, out)? && self.row_if_empty {
            let keys = self.folder.key.types().into_iter().enumerate();
            out.emit(
                keys.fold(self.folder.of_nothing()?, |rows, (index, kind)| rows.with(index, new_null_array(&kind, 1))),
            );
        }
        Ok(())
    }
}
