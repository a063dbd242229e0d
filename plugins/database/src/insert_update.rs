//! Insert/update: brings a table up to date with the rows that come.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyed::Search;
use crate::keyed::writing::{Action, Missing, Writing, Written};

/// Updates the rows of a table that match each row's key, or inserts the row if none does, and passes it on.
///
/// Each row sees what the rows before it have written. If any match has other values, all matches are updated, and
/// otherwise nothing is written. A row that the database refuses is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct InsertUpdate {
    #[serde(flatten)]
    search: Search,
    #[serde(flatten)]
    written: Written,
    /// Only insert, and leave the rows that match as they are.
    #[serde(default)]
    insert_only: bool,
}

impl Step for InsertUpdate {
    const TYPE: &'static str = "insert-update";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["InsertUpdate"];
    const HARMLESS: Harmless =
        &[("commit", "the run commits once, at its end"), ("lookup/key/name2", "it counts only in a BETWEEN")];

    fn examples() -> Vec<Example> {
        let config = r#"
            connection = "db"
            table = "prices"
            keys = [{ column = "sku" }]
        "#;
        vec![
            Example::new("Change the price of A, and add B.", config)
                .given_sql(
                    "CREATE TABLE prices (sku TEXT PRIMARY KEY, cents INTEGER); INSERT INTO prices VALUES ('A', 90)",
                )
                .given("sku|cents: Integer\nA|95\nB|120")
                .gives("sku|cents\nA|95\nB|120"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let search = Search::from_kettle(step, step.required("lookup/table")?)?;
        Ok(Self { search, written: Written::from_kettle(step)?, insert_only: step.flag("update_bypassed") })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let writing = Writing::uniform(self.search, self.written, Action::Merge, Missing::Reject);
        Writing { updates: !self.insert_only, ..writing }.plan(planner)
    }
}
