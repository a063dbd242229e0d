//! Unique rows (HashSet).

mod key_set;

use key_set::KeySet;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Batch, Category, Example, Ordered, Output, Plan, Planner, Result, Rows, Step, Template};
use samovar_toolkit::keys::HashKeys;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::key::Key;

/// Keeps the first row of each key. The rows may come in any order, and keep it.
///
/// Keys are compared by value, and text minds case. Keys that do not fit the memory budget go to a temporary file.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Distinct {
    /// The key fields. With none, the key is the whole row.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    by: Vec<String>,
    /// Send the other rows of each key to the error output.
    #[serde(default)]
    reject_duplicates: bool,
    /// The description of a rejected row.
    #[serde(default)]
    reject_message: Option<Template>,
}

impl Step for Distinct {
    const TYPE: &'static str = "distinct";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["UniqueRowsByHashSet"];
    const HARMLESS: Harmless = &[("store_values", "values are always compared")];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Keep each customer's first order.", r#"by = ["customer"]"#)
                .given("order|customer\nA-1|Ito\nA-2|Berg\nA-3|Ito")
                .gives("order|customer\nA-1|Ito\nA-2|Berg"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let reject_duplicates = step.flag("reject_duplicate_row");
        Ok(Self {
            by: step.each("fields/field", |key| key.required("name"))?,
            reject_duplicates,
            reject_message: step.optional("error_description").filter(|_| reject_duplicates),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let key = Key::plan_or_whole_row(planner, &self.by)?.exact();
        let message = self.reject_message.unwrap_or_else(|| "an earlier row has the same key".into());
        let message = self.reject_duplicates.then(|| planner.text(&message)).transpose()?;
        let spread = if message.is_none() { Spread::ByKey { key: key.fields() } } else { Spread::ByKind };
        let plan = Plan::ordered(planner.carried(), |start| Ok((Sifting { key, message }, KeySet::new(&start.host))));
        Ok(plan.spreading(spread))
    }
}

struct Sifting {
    key: Key,
    /// Why duplicates are rejected, if they are.
    message: Option<String>,
}

impl Ordered for Sifting {
    type State = KeySet;
    type Prepared = HashKeys;

    fn prepare(&self, batch: &Batch) -> Result<HashKeys> {
        self.key.hashed(batch)
    }

    fn process(&self, seen: &mut KeySet, batch: &Batch, keys: HashKeys, out: &mut Output) -> Result<()> {
        let firsts = seen.insert(&keys)?;
        if let Some(message) = &self.message {
            self.key.reject_all_but(&firsts, batch, message, out)?;
        }
        out.emit(if firsts.len() == batch.len { Rows::same() } else { Rows::picked(firsts) });
        Ok(())
    }
}
