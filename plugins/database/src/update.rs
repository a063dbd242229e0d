//! Update: changes the rows of a table that match a key.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyed::Search;
use crate::keyed::writing::{Action, Mapping, Missing, Writing, Written};

/// Updates the rows of a table that match each row's key, and passes the row on.
///
/// Each row sees what the rows before it have written. If any match has other values, all matches are updated, and
/// otherwise nothing is written. A row that matches nothing, or that the database refuses, is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Update {
    #[serde(flatten)]
    search: Search,
    /// The columns to set. Without it, every field but those of the keys goes to the column of its name.
    #[serde(default)]
    columns: Option<Vec<Mapping>>,
    /// Pass on a row that matches nothing, in place of rejecting it.
    #[serde(default)]
    ignore_missing: bool,
    /// The name of a new Boolean field that says whether the row had a match. It implies `ignore-missing`.
    #[serde(default)]
    found_field: Option<String>,
    /// Write without reading first. Every match is then written, and a row that matches nothing is passed on.
    #[serde(default)]
    skip_lookup: bool,
}

impl Step for Update {
    const TYPE: &'static str = "update";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["Update"];
    const HARMLESS: Harmless = &[
        ("commit", "the run commits once, at its end"),
        ("lookup/key/name2", "it counts only in a BETWEEN"),
        ("use_batch", "it only tunes speed"),
    ];

    fn examples() -> Vec<Example> {
        let config = r#"
            connection = "db"
            table = "stock"
            keys = [{ column = "item" }]
            columns = [{ name = "amount", field = "counted" }]
            found-field = "known"
        "#;
        vec![
            Example::new("Store what was counted, and tell which items the table has.", config)
                .given_sql("CREATE TABLE stock (item TEXT, amount INTEGER); INSERT INTO stock VALUES ('tea', 12)")
                .given("item|counted: Integer\ntea|11\nrye|3")
                .gives("item|counted|known\ntea|11|Y\nrye|3|N"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let (ignore_missing, skip_lookup) = (step.flag("error_ignored"), step.flag("skip_lookup"));
        Ok(Self {
            search: Search::from_kettle(step, step.required("lookup/table")?)?,
            columns: Some(Mapping::from_kettle(step)?),
            found_field: step.optional("ignore_flag_field").filter(|_| ignore_missing),
            ignore_missing,
            skip_lookup,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let missing = match (self.skip_lookup, self.found_field) {
            (true, Some(_)) => {
                let error = Error::new("a step that skips the lookup cannot tell whether a row was found");
                return Err(error.with_key("found-field").with_help("remove `skip-lookup` or `found-field`"));
            }
            (true, None) => Missing::Unnoticed,
            (false, None) if !self.ignore_missing => Missing::Reject,
            (false, field) => Missing::Pass(field),
        };
        Writing::uniform(self.search, Written::updating(self.columns), Action::Update, missing).plan(planner)
    }
}
