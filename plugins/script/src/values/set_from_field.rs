//! The Set field value step.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Column, Error, Example, Plan, Planner, Result, Step, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::{self, Change};

/// Gives fields the values of others of the same type. They keep their own formats.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SetFromField {
    /// The copies, in order. Each sees the results of those before it.
    fields: Vec<Copied>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Copied {
    /// The field to set.
    #[schemars(extend("format" = "field"))]
    field: Template,
    /// The field whose value it gets.
    #[schemars(extend("format" = "field"))]
    value_of: Template,
}

impl Step for SetFromField {
    const TYPE: &'static str = "set-value-field";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SetValueField"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Ship to the billing address.", r#"fields = [{ field = "ship_to", value-of = "bill_to" }]"#)
                .given("bill_to|ship_to\nBergen|Oslo")
                .gives("bill_to|ship_to\nBergen|Bergen"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let copied =
            |field: &Element| Ok(Copied { field: field.required("name")?, value_of: field.required("replaceby")? });
        Ok(Self { fields: step.each("fields/field", copied)? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let copies = changes::each(planner, "fields", &self.fields, |planner, copied| {
            let target = planner.fields().find(&planner.text(&copied.field)?)?;
            let Column { index, field: source } = planner.read(&planner.text(&copied.value_of)?)?;
            let field = &planner.fields()[target];
            if field.kind != source.kind {
                let cause = format!("its type is {}, and that of `{}` is {}", field.kind, source.name, source.kind);
                return Err(Error::new(cause).with_field(&field.name).with_help("convert one, with `select-values`"));
            }
            Ok(Change::new(target, move |batch, _| batch.column(index).cloned()))
        })?;
        Ok(changes::plan(planner, copies))
    }
}
