//! The step `formula`: Kettle's Formula, whose language is Pentaho's dialect of OpenFormula.

mod arguments;
mod blanks;
mod dates;
mod logic;
mod math;
mod operators;
mod syntax;
mod text;
mod translator;
mod value;

use samovar_plugin_api::kettle::{Element, Review, Wiring};
use samovar_plugin_api::{Category, Example, Fields, Plan, Planner, Result, Step, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::computed::{self, Computed, Target};
use crate::rhai::Code;

/// Computes fields with spreadsheet formulas, each of which sees the results before it. Arithmetic is decimal, and a
/// null field makes the result null. A division by zero or a text that is no number rejects the row. New pipelines
/// should use `script`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Formula {
    /// The fields to compute, in order.
    fields: Vec<FormulaField>,
}

/// A field and its formula.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct FormulaField {
    #[serde(flatten)]
    target: Target,
    /// One formula, such as `IF([qty] > 9; [price] * 90%; [price])`.
    #[schemars(extend("format" = "text"))]
    formula: String,
    /// The type that the result is converted to. An Integer is cut towards zero. By default it is the result's own,
    /// and a Number for a decimal.
    #[serde(default, rename = "type")]
    kind: Option<Type>,
}

impl Step for Formula {
    const TYPE: &'static str = "formula";
    const CATEGORY: Category = Category::Scripting;
    const KETTLE: &'static [&'static str] = &["Formula"];

    fn examples() -> Vec<Example> {
        let config = r#"fields = [{ name = "order", formula = 'IF([cups] > 2; "a pot"; "a cup") & " of " & [tea]' }]"#;
        vec![
            Example::new("A null field gives null.", config)
                .given("tea|cups: Integer\nAssam|3\nSencha|1\nOolong|")
                .gives("tea|cups|order\nAssam|3|a pot of Assam\nSencha|1|a cup of Sencha\nOolong||"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let fields = step.each("formula", |field| {
            let (formula, kind) = (field.required("formula_string")?, field.field_type("value_type")?);
            Ok(FormulaField { target: Target::from_kettle(field)?, formula, kind })
        })?;
        Ok(Self { fields })
    }

    fn review(&self, _: &Element) -> Review {
        Review { refusals: computed::refusals(&self.fields), ..Review::default() }
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        computed::plan(&self.fields, planner)
    }
}

impl Computed for FormulaField {
    const KEY: &'static str = "formula";

    fn target(&self) -> &Target {
        &self.target
    }

    fn kind(&self) -> Option<Type> {
        self.kind
    }

    fn translate(&self, fields: &Fields, _: &[String]) -> Result<(Code, Type)> {
        translator::translate(&self.formula, fields, self.kind)
    }
}
