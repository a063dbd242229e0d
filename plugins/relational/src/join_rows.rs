//! Join rows, which is a join on no key.

use samovar_expr::{Condition, Rule, Selector};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{
    Batch, Category, Error, Example, Input, Layout, MainInput, Merging, Need, Origin, Output, Plan, Planner, Result,
    Rows, Step, Taken,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batches::Picks;
use crate::merging::{Joined, Joining, Side, hops};

/// Gives every combination of one row from each input in `from`, or those for which a condition holds.
///
/// A row has the fields of each input in turn. The first input streams through, and keeps its order; the others are held,
/// in temporary files if they do not fit the memory budget. The condition is tried on every combination, so for equal
/// keys use `join`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct JoinRows {
    /// A Rhai expression, in which the fields of the output are variables. Null counts as false.
    #[serde(default)]
    #[schemars(extend("format" = "condition"))]
    condition: Option<String>,
    /// The condition as a tree of tests, in place of `condition`.
    #[serde(default)]
    #[schemars(extend("format" = "rule", "x-everyday" = false))]
    rule: Option<Rule>,
}

impl Step for JoinRows {
    const TYPE: &'static str = "join-rows";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["JoinRows"];
    const HARMLESS: Harmless = &[("cache_size directory prefix", "Samovar spills by its own memory budget")];
    const MAIN_INPUT: MainInput = MainInput::Separate;

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Offer each size in each colour.", "")
                .given("size\nS\nL")
                .given("colour\nred\nblue")
                .gives("size|colour\nS|red\nS|blue\nL|red\nL|blue"),
            Example::new("Find the rate for each weight.", "condition = 'weight > above && weight <= up_to'")
                .given("weight: Integer\n7\n1")
                .given("above: Integer|up_to: Integer|rate\n0|2|letter\n2|20|parcel")
                .gives("weight|above|up_to|rate\n7|2|20|parcel\n1|0|2|letter"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.input("from", step.text("main"));
        step.pass_over("compare/condition/function");
        let is_set = |test: &&Element| test.text("leftvalue").is_some() || test.child("conditions/condition").is_some();
        Ok(Self {
            condition: None,
            rule: step.child("compare/condition").filter(is_set).map(Rule::from_kettle).transpose()?,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let keys: Vec<_> = hops(planner).map(|input| (input, Vec::new())).collect();
        let spread = Spread::Main { input: hops(planner).start };
        let (sides, mut layout) = (Side::plan(planner, &keys, &[])?, Layout::default());
        let joined: Vec<_> = sides.into_iter().map(|side| Joined::new(planner, side, false, &mut layout)).collect();
        let (source, key) = match (self.condition, self.rule) {
            (None, None) => {
                return Ok(Plan::merging(layout, |start| {
                    Ok(Joining::new(joined, &start.host, |field| start.wants(field)))
                })
                .spreading(spread));
            }
            (Some(source), None) => (Ok(source), "condition"),
            (None, Some(rule)) => (rule.to_rhai(&layout.fields()), "rule"),
            _ => return Err(Error::new("give either a `condition` or a `rule`")),
        };
        let source = source.map_err(|error| error.with_key(key))?;
        let mut pairs =
            Planner::new(vec![Input { fields: layout.fields(), ..Input::default() }], planner.host().clone());
        let condition = Condition::compile(&mut pairs, &source).map_err(|error| error.with_key(key))?;
        let (tested, remark): (Vec<usize>, _) = (condition.fields().collect(), condition.remark());
        for &output in &tested {
            if let Origin::Held { input, field } = layout[output].origin {
                planner.read_at(input, field);
            }
        }
        let plan = Plan::merging(layout, move |start| {
            let product = Joining::new(joined, &start.host, |field| start.wants(field) || tested.contains(&field));
            Ok(Filtered { product, condition: condition.start(&start) })
        });
        let plan = plan.with_remark(remark).spreading(spread);
        if key == "rule" { plan.same_as(Self::TYPE, &Self { condition: Some(source), rule: None }) } else { Ok(plan) }
    }
}

struct Filtered {
    product: Joining,
    condition: Selector,
}

impl Merging for Filtered {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        let mut all = Output::default();
        let need = self.product.advance(&mut all)?;
        if let Some(Rows { taken: Taken::New(len), columns, .. }) = all.rows.pop() {
            let batch = Batch { len, number: 0, columns };
            let kept = self.condition.select(&batch, &mut all)?;
            crate::fail_on(all.rejects)?;
            if let len @ 1.. = kept.len() {
                out.emit(Rows { columns: Picks::new(kept).of_all(&batch.columns)?, ..Rows::new(len) });
            }
        }
        Ok(need)
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        self.product.receive(input, batch)
    }
}
