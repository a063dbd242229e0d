//! Analytic query.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Batch, Category, Example, MAIN, Merging, Need, Output, Plan, Planner, Result, Rows, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batches::{self, NO_ROW, Picks};
use crate::key::Key;
use crate::runs::{Runs, SeenKeys};

/// Adds to each row values from the rows before or after it in its group.
///
/// Rows of the same group must be next to each other, and the run fails if a group comes back. The step holds as many rows
/// as its longest distances span.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct AnalyticQuery {
    /// The fields that make a group. With none, all rows are one group.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    by: Vec<String>,
    /// The new fields. They are null past the ends of the group.
    fields: Vec<Neighbour>,
    /// Take a key that comes back for a new run, in place of failing.
    #[serde(default)]
    keys_may_return: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Neighbour {
    /// The name of the new field.
    name: String,
    /// Which way to look.
    function: Direction,
    /// The field that holds the value.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// How many rows away it is.
    #[serde(default = "adjacent")]
    #[schemars(extend("x-everyday" = true))]
    distance: u32,
}

fn adjacent() -> u32 {
    1
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Direction {
    /// An earlier row.
    Lag,
    /// A later row.
    Lead,
}

impl Step for AnalyticQuery {
    const TYPE: &'static str = "analytic-query";
    const CATEGORY: Category = Category::Statistics;
    const KETTLE: &'static [&'static str] = &["AnalyticQuery"];

    fn examples() -> Vec<Example> {
        let config = r#"
            by = ["meter"]
            fields = [
                { name = "before", function = "lag", field = "kwh" },
                { name = "in two", function = "lead", field = "kwh", distance = 2 },
            ]
        "#;
        vec![
            Example::new("Put other readings of a meter beside each.", config)
                .given("meter|kwh: Integer\nshop|10\nshop|14\nshop|19\nyard|3")
                .gives("meter|kwh|before|in two\nshop|10||19\nshop|14|10|\nshop|19|14|\nyard|3||"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let fields = step.each("fields/field", |field| {
            let function = field.choice("type", &[("LAG", Direction::Lag), ("LEAD", Direction::Lead)])?;
            Ok(Neighbour {
                name: field.required("aggregate")?,
                function: function.unwrap_or(Direction::Lead),
                field: field.required("subject")?,
                distance: field.number("valuefield")?.unwrap_or_else(adjacent),
            })
        })?;
        Ok(Self { by: Key::kettle_group(step)?, fields, keys_may_return: false })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let key = Key::plan(planner, &self.by);
        let (key, mut layout) = (planner.note(key).unwrap_or_default(), planner.held(MAIN));
        let shifts = planner.each(&self.fields, |planner, Neighbour { name, function, field, distance }| {
            let (column, distance) = (planner.read(field)?, *distance as isize);
            let by = if matches!(function, Direction::Lag) { -distance } else { distance };
            Ok(Shift { input: column.index, by, output: layout.make(column.field.renamed(name)) })
        })?;
        let reach = |sign: isize| shifts.iter().fold(0, |reach, shift| reach.max(sign * shift.by)) as usize;
        let (behind, ahead) = (reach(-1), reach(1));
        let spread = key.runs();
        let plan = Plan::merging(layout, move |start| {
            let seen = SeenKeys::new(&key, self.keys_may_return, &start.host);
            let (batches, groups) = (Vec::new(), Vec::new());
            Ok(Window { key, seen, shifts, behind, ahead, batches, groups, kept: 0, gone: 0, ended: false })
        });
        Ok(plan.spreading(spread))
    }
}

struct Shift {
    input: usize,
    by: isize,
    output: usize,
}

/// The rows that have not left, after those that they may look back to.
struct Window {
    key: Key,
    seen: SeenKeys,
    shifts: Vec<Shift>,
    behind: usize,
    ahead: usize,
    batches: Vec<Batch>,
    /// For each row, a number that rises with each group.
    groups: Vec<u64>,
    /// How many of the rows were there when some last left, and how many of those had left then.
    kept: usize,
    gone: usize,
    ended: bool,
}

impl Merging for Window {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        let (groups, len) = (&self.groups, self.groups.len());
        // Waiting for as many new rows as were kept bounds the copying, however long the distances are.
        if !self.ended && len <= 2 * self.kept {
            return Ok(Need::Input(MAIN));
        }
        let open_group = groups.partition_point(|group| Some(group) < groups.last());
        let ready = if self.ended { len } else { len.saturating_sub(self.ahead).max(open_group).max(self.gone) };
        let all = batches::concat(&self.batches)?;
        if ready > self.gone {
            let mut rows = Rows { columns: all.slice(self.gone..ready).columns, ..Rows::new(ready - self.gone) };
            for shift in &self.shifts {
                let other = |row: usize| match row.wrapping_add_signed(shift.by) {
                    other if groups.get(other) == Some(&groups[row]) => other as u32,
                    _ => NO_ROW,
                };
                rows.set(
                    shift.output,
                    Picks::new((self.gone..ready).map(other).collect()).of(all.column(shift.input)?)?,
                );
            }
            out.emit(rows);
        }
        // The last row always stays, for the number of its group.
        let first = ready.saturating_sub(self.behind.max(1)).max(open_group);
        self.groups.drain(..first);
        (self.batches, self.kept, self.gone) = (vec![batches::tail(&all, first)], len - first, ready - first);
        Ok(if self.ended { Need::Done } else { Need::Input(MAIN) })
    }

    fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
        let Some(batch) = batch else {
            self.ended = true;
            return self.seen.finish();
        };
        let runs = Runs::find(&self.key, &batch)?;
        let first = self.groups.last().copied().unwrap_or(0) + u64::from(!self.seen.follow(&runs)?);
        for (group, run) in (first..).zip(runs.bounds.windows(2)) {
            self.groups.extend(std::iter::repeat_n(group, (run[1] - run[0]) as usize));
        }
        self.batches.push(batch);
        Ok(())
    }
}
