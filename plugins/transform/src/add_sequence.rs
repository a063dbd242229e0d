//! Numbers the rows.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::Int64Array;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, Host, Ordered, Output, Plan, Planner, Result, Rows, Setting, Step, Type,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Adds an Integer field that counts the rows.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct AddSequence {
    /// The name of the new field.
    field: String,
    /// The first value.
    #[serde(default = "one")]
    start: Setting<i64>,
    /// What is added for each row. It may be negative.
    #[serde(default = "one")]
    increment: Setting<i64>,
    /// The value past which the count begins again at `start`. It has no effect unless it lies ahead of `start`.
    #[serde(default)]
    wrap_after: Option<Setting<i64>>,
    /// Steps that name the same counter never give the same value: each goes on where the one before stopped.
    #[serde(default)]
    counter: Option<String>,
}

fn one() -> Setting<i64> {
    Setting::Value(1)
}

impl Step for AddSequence {
    const TYPE: &'static str = "add-sequence";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Sequence"];
    const HARMLESS: Harmless = &[
        ("use_database use_counter", "they choose between this step and `database-sequence`"),
        ("connection schema seqname", "they count only for a database's sequence"),
    ];

    fn examples() -> Vec<Example> {
        let teas = "tea\nAssam\nSencha\nOolong";
        vec![
            Example::new("Rows are numbered from 1.", r#"field = "id""#)
                .given(teas)
                .gives("tea|id\nAssam|1\nSencha|2\nOolong|3"),
            Example::new("Rows are dealt to two shelves.", "field = \"shelf\"\nwrap-after = 2")
                .given(teas)
                .gives("tea|shelf\nAssam|1\nSencha|2\nOolong|1"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let field: String = step.required("valuename")?;
        Ok(Self {
            start: step.setting("start_at").unwrap_or_else(one),
            increment: step.setting("increment_by").unwrap_or_else(one),
            wrap_after: step.setting("max_value"),
            counter: Some(step.optional("counter_name").unwrap_or_else(|| field.clone())),
            field,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut value = |key, setting| planner.note(planner.value(key, setting));
        let (start, increment) =
            (value("start", &self.start).unwrap_or(1), value("increment", &self.increment).unwrap_or(1));
        let last = self.wrap_after.as_ref().and_then(|setting| value("wrap-after", setting));
        let steps = last.and_then(|last| (i128::from(last) - i128::from(start)).checked_div(increment.into()));
        let ahead = last.is_some_and(|last| last.cmp(&start) == increment.cmp(&0));
        let period = steps.filter(|_| ahead).and_then(|steps| u64::try_from(steps + 1).ok()).unwrap_or(u64::MAX);

        let mut layout = planner.carried();
        let index = layout.make(Field::new(&self.field, Type::Integer));
        // The copies of a step share a counter too, whether or not it has a name.
        let copied = || (planner.host().copy().1 > 1).then(|| self.field.clone());
        let counter = self.counter.or_else(copied).map(|name| format!("counter {name}"));
        let (field, shared) = (self.field, counter.clone());
        let plan = Plan::ordered(layout, move |run| {
            let sequence = Sequence { field, index, start, increment, period, counter, host: run.host };
            sequence.recall().map(|position| (sequence, position))
        });
        Ok(shared.into_iter().fold(plan, Plan::sharing))
    }
}

struct Sequence {
    field: String,
    index: usize,
    start: i64,
    increment: i64,
    /// The count of values before it begins again.
    period: u64,
    counter: Option<String>,
    host: Arc<dyn Host>,
}

impl Sequence {
    /// What all steps on one counter must agree on.
    fn settings(&self) -> String {
        format!("{} {} {} ", self.start, self.increment, self.period)
    }

    fn recall(&self) -> Result<u64> {
        let Some((name, left)) = self.counter.as_ref().and_then(|name| Some((name, self.host.recall(name)?))) else {
            return Ok(0);
        };
        left.strip_prefix(&self.settings()).and_then(|position| position.parse().ok()).ok_or_else(|| {
            Error::new(format!("another step uses the {name} with another start, increment or end"))
                .with_help("give each of the steps its own `counter`")
        })
    }

    fn value_at(&self, position: u64) -> Result<i64> {
        let value = i128::from(self.start) + i128::from(position) * i128::from(self.increment);
        value.try_into().map_err(|_| Error::new("the sequence passes the range of an Integer").with_field(&self.field))
    }
}

impl Ordered for Sequence {
    /// The position of the next value within the period.
    type State = u64;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, position: &mut u64, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let mut values = Vec::with_capacity(batch.len);
        while values.len() < batch.len {
            let run = ((batch.len - values.len()) as u64).min(self.period - *position);
            let first = self.value_at(*position + run - 1).and(self.value_at(*position))?;
            values.extend((0..run as i64).map(|step| first.wrapping_add(step.wrapping_mul(self.increment))));
            *position = (*position + run) % self.period;
        }
        out.emit(Rows::same().with(self.index, Arc::new(Int64Array::from(values))));
        Ok(())
    }

    fn finish(&self, position: &mut u64, _: &mut Output) -> Result<()> {
        if let Some(name) = &self.counter {
            self.host.remember(name, &format!("{}{position}", self.settings()));
        }
        Ok(())
    }
}
