//! The Null if step.

use samovar_plugin_api::arrow::array::BooleanArray;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Column, Example, Plan, Planner, Result, Step, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::{self, Change, Constant};
use super::value_set::ValueSet;

/// Puts null in place of a value that stands for none.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NullIf {
    /// The values. A field may be listed several times.
    fields: Vec<Placeholder>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Placeholder {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The value, which is read in the field's type and format, and compared in that type.
    value: String,
}

impl Step for NullIf {
    const TYPE: &'static str = "null-if";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["NullIf"];

    fn examples() -> Vec<Example> {
        let config = r#"fields = [{ field = "city", value = "N/A" }, { field = "age", value = "-1" }]"#;
        vec![
            Example::new("Two ways of writing that nothing is known.", config)
                .given("city|age: Integer\nN/A|36\nBergen|-1")
                .gives("city|age\n|36\nBergen|"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let placeholder = |field: &Element| {
            Ok(Placeholder { field: field.required("name")?, value: field.optional("value").unwrap_or_default() })
        };
        Ok(Self { fields: step.each("fields/field", placeholder)? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let blanks = changes::each(planner, "fields", &self.fields, |planner, placeholder| {
            let Column { index, field } = planner.read(&placeholder.field)?;
            let value = Constant { value: Some(Template::from(&placeholder.value)), mask: None }.read_as(&field)?;
            let mut sought = ValueSet::new(field.kind, field.marks.ignore_case);
            sought.add(&value.repeat(field.kind, 1))?;
            Ok(Change::new(index, move |batch, _| {
                let column = batch.column(index)?;
                let found = sought.holds(column)?;
                Ok(arrow_select::nullif::nullif(column, &BooleanArray::new(found, None))?)
            }))
        })?;
        Ok(changes::plan(planner, blanks))
    }
}
