//! The Filter rows step.

use samovar_expr::{Condition, Rule};
use samovar_plugin_api::kettle::{Element, Wiring, unsupported};
use samovar_plugin_api::{Batch, Category, Error, Example, Output, Plan, Planner, Result, Rows, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::retell::retold;

const TRUE: usize = 0;
const FALSE: usize = 1;

/// Passes on the rows for which a condition holds.
///
/// They leave by the main output, which is also called `true`. The other rows leave by the output `false`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Filter {
    /// A Rhai expression, in which the fields are variables. Null counts as false.
    #[serde(default)]
    #[schemars(extend("format" = "condition"))]
    condition: Option<String>,
    /// The condition as a tree of tests, in place of `condition`.
    #[serde(default)]
    #[schemars(extend("format" = "rule", "x-everyday" = false))]
    rule: Option<Rule>,
}

impl Step for Filter {
    const TYPE: &'static str = "filter";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["FilterRows"];
    const OUTPUTS: &'static [&'static str] = &["true", "false"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new(
                "Keep the large orders that have left.",
                r#"condition = 'status == "Shipped" && total > 100'"#,
            )
            .given("status|total: Integer\nShipped|250\nShipped|40\nOn hold|900")
            .gives("status|total\nShipped|250"),
            Example::new("`()` is null.", "condition = 'postcode != ()'")
                .given("city|postcode\nBergen|5003\nOslo|")
                .gives("city|postcode\nBergen|5003"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.target("true", step.text("send_true_to"));
        wiring.target("false", step.text("send_false_to"));
        let condition = step.child("compare/condition").ok_or_else(|| unsupported("compare/key"))?;
        Ok(Self { condition: None, rule: Some(Rule::from_kettle(condition)?) })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        match (self.condition, self.rule) {
            (Some(source), None) => plan(planner, &source).map_err(|error| error.with_key("condition")),
            (None, Some(rule)) => {
                let source = rule.to_rhai(planner.fields()).map_err(|error| error.with_key("rule"))?;
                let plan = retold(plan(planner, &source), |error| error.key = Some("rule".into()))?;
                plan.same_as(Self::TYPE, &Self { condition: Some(source), rule: None })
            }
            _ => Err(Error::new("a filter needs either a `condition` or a `rule`")),
        }
    }
}

fn plan(planner: &mut Planner, source: &str) -> Result<Plan> {
    let condition = Condition::compile(planner, source)?;
    let remark = condition.remark();
    let plan = Plan::row_wise(planner.carried(), move |start| {
        let (condition, wants_false) = (condition.start(&start), start.is_taken(FALSE));
        Ok(move |batch: &Batch, out: &mut Output| {
            let (holding, others) =
                if wants_false { condition.split(batch, out)? } else { (condition.select(batch, out)?, Vec::new()) };
            for (output, rows) in [(TRUE, holding), (FALSE, others)] {
                match rows.len() {
                    0 => {}
                    all if all == batch.len => out.emit(Rows::same().to(output)),
                    _ => out.emit(Rows::picked(rows).to(output)),
                }
            }
            Ok(())
        })
    });
    Ok(plan.main_output_named("true").with_output("false", planner.carried()).with_remark(remark))
}
