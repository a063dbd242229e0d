//! The Set field value to a constant step.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::{self, Change, Constant};

/// Gives fields the same value in every row. They keep their types and formats.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SetConstant {
    /// The fields and their values.
    fields: Vec<Assignment>,
    /// Take the values as they are written, and fill in no variables.
    #[serde(default)]
    literal: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Assignment {
    /// The field to set.
    #[schemars(extend("format" = "field"))]
    field: String,
    #[serde(flatten)]
    constant: Constant,
}

impl Step for SetConstant {
    const TYPE: &'static str = "set-value-constant";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SetValueConstant"];
    const HARMLESS: Harmless = &[("fields/field/value", "it counts only without `set_empty_string`")];

    fn examples() -> Vec<Example> {
        let config = r#"fields = [{ field = "card" }, { field = "score", value = "0" }]"#;
        vec![
            Example::new("Blank one field, and reset another.", config)
                .given("name|card|score: Integer\nAda|4711|12")
                .gives("name|card|score\nAda||0"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let fields = step.each("fields/field", |field| {
            let constant = Constant::from_kettle(field, ["value", "mask", "set_empty_string"]);
            Ok(Assignment { field: field.required("name")?, constant })
        })?;
        let mut values = fields.iter().filter_map(|field| field.constant.value.as_ref());
        let literal = !step.flag("usevar") && values.any(|value| value.0.contains(['$', '%']));
        Ok(Self { fields, literal })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let constants = changes::each(planner, "fields", &self.fields, |planner, Assignment { field, constant }| {
            let index = planner.fields().find(field)?;
            let field = planner.fields()[index].clone();
            let value =
                if self.literal { constant.read_as(&field) } else { constant.resolved(planner)?.read_as(&field) }?;
            Ok(Change::new(index, move |batch, _| Ok(value.repeat(field.kind, batch.len))))
        })?;
        Ok(changes::plan(planner, constants))
    }
}
