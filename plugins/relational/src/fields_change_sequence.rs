//! Add value fields changing sequence.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::Int64Array;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, Ordered, Output, Plan, Planner, Result, Rows, Setting, Step, Type,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::runs::{Runs, SeenKeys};

/// Numbers the rows, and starts anew whenever one of some fields changes. A value that comes back starts anew too.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct FieldsChangeSequence {
    /// The name of the new Integer field.
    name: String,
    /// The fields to watch. With none, all are.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    by: Vec<String>,
    /// The first number.
    #[serde(default = "one")]
    start: Setting<i64>,
    /// What is added from one row to the next.
    #[serde(default = "one")]
    increment: Setting<i64>,
}

fn one() -> Setting<i64> {
    Setting::Value(1)
}

impl Step for FieldsChangeSequence {
    const TYPE: &'static str = "fields-change-sequence";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["FieldsChangeSequence"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Number the lines of each order.", "name = \"line\"\nby = [\"order\"]")
                .given("order|item\nA-1|fig\nA-1|pear\nA-2|fig")
                .gives("order|item|line\nA-1|fig|1\nA-1|pear|2\nA-2|fig|1"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {
            name: step.required("resultfieldName")?,
            by: step.each("fields/field", |field| field.required("name"))?,
            start: step.setting("start").unwrap_or_else(one),
            increment: step.setting("increment").unwrap_or_else(one),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (start, increment) =
            Error::both(planner.value("start", &self.start), planner.value("increment", &self.increment))?;
        let (key, mut layout) = (Key::plan_or_whole_row(planner, &self.by)?, planner.carried());
        let output = layout.make(Field::new(&self.name, Type::Integer));
        let spread = key.runs();
        let plan = Plan::ordered(layout, move |run| {
            let seen = SeenKeys::new(&key, true, &run.host);
            Ok((Numbering { key, start, increment, name: self.name, output }, (seen, None)))
        });
        Ok(plan.spreading(spread))
    }
}

struct Numbering {
    key: Key,
    start: i64,
    increment: i64,
    name: String,
    output: usize,
}

impl Ordered for Numbering {
    /// With the next number of the open run, if there is one in range.
    type State = (SeenKeys, Option<i64>);
    type Prepared = Runs;

    fn prepare(&self, batch: &Batch) -> Result<Runs> {
        Runs::find(&self.key, batch)
    }

    fn process(&self, (seen, next): &mut Self::State, batch: &Batch, runs: Runs, out: &mut Output) -> Result<()> {
        let (continues, mut numbers) = (seen.follow(&runs)?, Vec::with_capacity(batch.len));
        for run in runs.bounds.windows(2) {
            if run[0] > 0 || !continues {
                *next = Some(self.start);
            }
            for row in run[0]..run[1] {
                if next.is_none() {
                    out.reject(row as usize, Error::new("the number does not fit an Integer").with_field(&self.name));
                }
                numbers.push(next.unwrap_or(0));
                *next = next.and_then(|number| number.checked_add(self.increment));
            }
        }
        out.emit(Rows::same().with(self.output, Arc::new(Int64Array::from(numbers))));
        Ok(())
    }
}
