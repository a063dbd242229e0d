//! Where rows leave a mapping's file.

use samovar_plugin_api::mapping::Role;
use samovar_plugin_api::prelude::*;

use super::passing_on;

/// Hands its rows to the `mapping` step that uses this file, as the output of this step's name.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MappingOutput {}

impl Step for MappingOutput {
    const TYPE: &'static str = "mapping-output";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["MappingOutput"];
    const ROLE: Role = Role::OutputPort;

    fn examples() -> Vec<Example> {
        vec![Example::new("Rows leave with all their fields.", "").given("tea\nOolong").gives("tea\nOolong")]
    }

    fn from_kettle(_: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {})
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        Ok(passing_on(planner.carried()))
    }
}
