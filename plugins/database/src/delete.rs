//! Delete: removes the rows of a table that match a key.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyed::Search;
use crate::keyed::writing::{Action, Missing, Writing, Written};

/// Deletes the rows of a table that match each row's key, and passes the row on whether or not any did.
///
/// A row whose deletion the database refuses is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Delete {
    #[serde(flatten)]
    search: Search,
}

impl Step for Delete {
    const TYPE: &'static str = "delete";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["Delete"];
    const HARMLESS: Harmless = &[
        ("commit", "the run commits once, at its end"),
        ("lookup/key/name2", "it counts only in a BETWEEN"),
        ("lookup/key/name", "a test for null needs no field"),
    ];

    fn examples() -> Vec<Example> {
        let config = r#"
            connection = "db"
            table = "visits"
            keys = [{ column = "site" }, { column = "year", test = "<", field = "keep_from" }]
        "#;
        vec![
            Example::new("Delete each site's old visits.", config)
                .given_sql("CREATE TABLE visits (site TEXT, year INTEGER); INSERT INTO visits VALUES ('shop', 2019)")
                .given("site|keep_from: Integer\nshop|2022")
                .gives("site|keep_from\nshop|2022"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        Ok(Self { search: Search::from_kettle(step, step.required("lookup/table")?)? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let written = Written::updating(Some(Vec::new()));
        Writing::uniform(self.search, written, Action::Delete, Missing::Unnoticed).plan(planner)
    }
}
