//! The step `java-filter`.

use samovar_expr::Condition;
use samovar_plugin_api::kettle::{Element, Review, Wiring};
use samovar_plugin_api::{Batch, Category, Example, Output, Plan, Planner, Result, Rows, Step, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::translator::translate;
use super::value::Class;

/// Sends each row to the output `true` or `false`, by a condition written as in `java-expression`. New pipelines should
/// use `filter`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct JavaFilter {
    /// One Java expression that gives a boolean. Variables are filled in first.
    #[schemars(extend("format" = "java"))]
    condition: Template,
}

impl Step for JavaFilter {
    const TYPE: &'static str = "java-filter";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["JavaFilter"];
    const OUTPUTS: &'static [&'static str] = &["true", "false"];

    fn examples() -> Vec<Example> {
        let example = Example::new("Keeps the long words.", r#"condition = "word.length() > 3""#);
        vec![example.given("word\ntea\nkettle").gives("word\nkettle")]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.target("true", step.text("send_true_to"));
        wiring.target("false", step.text("send_false_to"));
        Ok(Self { condition: step.required("condition")? })
    }

    fn review(&self, _: &Element) -> Review {
        let source = &self.condition.0;
        let refusal =
            crate::computed::refusal(&|fields| translate(source, fields, &[])?.passed_as(Class::Boolean).map(drop));
        super::review([source.as_str()], refusal.into_iter().collect())
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let source = planner.text(&self.condition)?;
        let test = translate(&source, planner.fields(), &[])
            .and_then(|test| test.passed_as(Class::Boolean))
            .map_err(|error| error.with_key("condition"))?;
        let condition = Condition::compile(planner, &test.to_string())?;
        let remark = condition.remark();
        let plan = Plan::row_wise(planner.carried(), move |start| {
            let condition = condition.start(&start);
            Ok(move |batch: &Batch, out: &mut Output| {
                let (matching, others) = condition.split(batch, out)?;
                out.emit(Rows::picked(matching));
                out.emit(Rows::picked(others).to(1));
                Ok(())
            })
        });
        let plan = plan.main_output_named("true").with_output("false", planner.carried()).with_remark(remark);
        let has_variables = ["${", "%%"].iter().any(|opening| self.condition.0.contains(opening));
        if has_variables { Ok(plan) } else { plan.same_as("filter", &json!({ "condition": test.to_string() })) }
    }
}
