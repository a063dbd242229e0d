//! Holds rows back until other steps are done.

use samovar_plugin_api::prelude::*;

/// Passes its rows on once other steps have finished.
///
/// It does what `after` does on any step. Rows that must wait are queued, in a temporary file if they outgrow `--memory`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BlockUntilStepsFinish {
    /// The steps that it waits for, each with all its copies.
    #[schemars(extend("format" = "step"))]
    steps: Vec<String>,
}

impl Step for BlockUntilStepsFinish {
    const TYPE: &'static str = "block-until-steps-finish";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["BlockUntilStepsFinish"];
    const HARMLESS: Harmless = &[("steps/step/CopyNr", "it waits for all copies of a step")];

    fn examples() -> Vec<Example> {
        let example = Example::new("With no step to wait for, the rows just pass.", "steps = []");
        vec![example.given("tea\nAssam").gives("tea\nAssam")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { steps: step.each("steps/step", |waited| waited.required("name"))? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut plan = Plan::each_batch(planner.carried(), |_, out| {
            out.emit(Rows::same());
            Ok(())
        });
        plan.outline.waits_for = self.steps;
        Ok(plan)
    }
}
