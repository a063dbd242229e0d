//! Unique rows.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, MAIN, Ordered, Output, Plan, Planner, Result, Rows, Step, Template,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aggregate::Planned;
use crate::key::{Key, read_all};
use crate::runs::{Kept, OpenRun, RunFolder, Share};

/// Keeps the first row of each run of rows with equal keys.
///
/// Rows with the same key must be next to each other, and the run fails if a key comes back. For rows in any order, use
/// `distinct`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Unique {
    /// The key fields. With none, the key is the whole row.
    #[serde(default)]
    by: Vec<UniqueKey>,
    /// The name of a new field that holds the count of rows in the run.
    #[serde(default)]
    count: Option<String>,
    /// Send the other rows of each run to the error output.
    #[serde(default)]
    reject_duplicates: bool,
    /// The description of a rejected row.
    #[serde(default)]
    reject_message: Option<Template>,
    /// Take a key that comes back for a new run, in place of failing.
    #[serde(default)]
    keys_may_return: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct UniqueKey {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// Whether capital and small letters are the same. Without it, they are if a sort on the field ignored case.
    #[serde(default)]
    ignore_case: Option<bool>,
}

impl Step for Unique {
    const TYPE: &'static str = "unique";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Unique"];
    const HARMLESS: Harmless = &[("count_rows", "it counts only with `count_field`")];

    fn examples() -> Vec<Example> {
        let config = "by = [{ field = \"code\", ignore-case = true }]\ncount = \"rows\"";
        vec![
            Example::new("Keep one row for each code, and count them.", config)
                .given("code|note\nK-17|first\nk-17|second\nB-40|third")
                .gives("code|note|rows\nK-17|first|2\nB-40|third|1"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let by = step.each("fields/field", |key| {
            Ok(UniqueKey { field: key.required("name")?, ignore_case: Some(key.flag_or("case_insensitive", true)) })
        })?;
        let reject_duplicates = step.flag("reject_duplicate_row");
        Ok(Self {
            by,
            count: step.optional("count_field").filter(|_| step.flag("count_rows")),
            reject_duplicates,
            keys_may_return: false,
            reject_message: step.optional("error_description").filter(|_| reject_duplicates),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let width = planner.fields().len();
        let mut columns = planner.each(&self.by, |planner, key| {
            let mut column = planner.read(&key.field)?;
            column.field.marks.ignore_case = key.ignore_case.unwrap_or(column.field.marks.ignore_case);
            Ok(column)
        })?;
        if columns.is_empty() {
            columns = read_all(planner, MAIN);
        }
        let message = self.reject_message.map(|message| planner.text(&message)).transpose()?;
        let message =
            self.reject_duplicates.then(|| message.unwrap_or_else(|| "the row has the key of the row before".into()));

        // With a count the first row of a run has to wait for the last, so the step holds it.
        let counts = self.count.is_some();
        let mut layout = if counts { planner.held(MAIN) } else { planner.carried() };
        let kept = Kept::FromFirstRow((0..width).filter(|_| counts).map(|index| (index, index)).collect());
        let count = self.count.map(|name| Planned::row_count(&name));
        let aggregates = count.into_iter().map(|count| (layout.make(count.field.clone()), count)).collect();
        let thinning = Thinning {
            folder: RunFolder { key: Key::new(columns), keys_may_return: self.keys_may_return, kept, aggregates },
            counts,
            message,
        };
        let spread = thinning.folder.key.runs();
        let plan = Plan::ordered(layout, |start| {
            let open = thinning.folder.open(&start.host);
            Ok((thinning, open))
        });
        Ok(plan.spreading(spread))
    }
}

struct Thinning {
    folder: RunFolder,
    counts: bool,
    /// Why duplicates are rejected, if they are.
    message: Option<String>,
}

impl Ordered for Thinning {
    type State = OpenRun;
    type Prepared = Share;

    fn prepare(&self, batch: &Batch) -> Result<Share> {
        self.folder.prepare(batch)
    }

    fn process(&self, open: &mut OpenRun, batch: &Batch, share: Share, out: &mut Output) -> Result<()> {
        let mut firsts = share.runs.starts().to_vec();
        if open.goes_on_in(&share.runs) {
            firsts.remove(0);
        }
        let mut counted = Output::default();
        self.folder.process(open, batch, share, &mut counted)?;
        if let Some(message) = &self.message {
            self.folder.key.reject_all_but(&firsts, batch, message, out)?;
        }
        out.rows = if self.counts { counted.rows } else { vec![Rows::picked(firsts)] };
        Ok(())
    }

    fn finish(&self, open: &mut OpenRun, out: &mut Output) -> Result<()> {
        let mut discarded = Output::default();
        self.folder.finish(open, if self.counts { out } else { &mut discarded }).map(drop)
    }
}
