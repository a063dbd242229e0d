//! The step that does nothing.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Batch, Category, Example, Output, Plan, Planner, Result, Rows, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Passes its rows on as they are. It is a place for branches to meet or to end.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Dummy {}

impl Step for Dummy {
    const TYPE: &'static str = "dummy";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["Dummy"];

    fn examples() -> Vec<Example> {
        vec![Example::new("Rows leave as they came.", "").given("tea\nAssam\nSencha").gives("tea\nAssam\nSencha")]
    }

    fn from_kettle(_: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {})
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let pass = |_: &Batch, out: &mut Output| {
            out.emit(Rows::same());
            Ok(())
        };
        Ok(Plan::row_wise(planner.carried(), move |_| Ok(pass)))
    }
}
