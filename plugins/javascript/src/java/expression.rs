//! The step `java-expression`: Kettle's User Defined Java Expression.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Error, Example, Field, Fields, Plan, Planner, Result, Step, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::translator::translate;
use super::value::Class;
use crate::outputs::{Outputs, Size, assignment};
use crate::rhai::Code;

/// Computes fields with Java expressions, each of which sees the results before it. They are rewritten to Rhai, so no
/// Java is needed, and only the common methods of text, numbers and dates are there. An overflow, a call on null and
/// a bad number reject the row. `==` compares values. New pipelines should use `script`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct JavaExpression {
    /// The fields to compute, in order.
    fields: Vec<Computed>,
}

/// A field and its expression.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Computed {
    /// The name of the new field.
    name: String,
    /// One Java expression. Fields are `String`, `Long`, `Double`, `BigDecimal`, `Boolean` and `java.util.Date`.
    #[schemars(extend("format" = "java"))]
    expression: String,
    /// The type of the expression, which is not converted.
    #[serde(default, rename = "type")]
    kind: Type,
    #[serde(flatten)]
    size: Size,
    /// A field to overwrite, in place of adding one.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    replace: Option<String>,
}

impl Step for JavaExpression {
    const TYPE: &'static str = "java-expression";
    const CATEGORY: Category = Category::Scripting;
    const KETTLE: &'static [&'static str] = &["Janino"];

    fn examples() -> Vec<Example> {
        let config = r#"fields = [{ name = "took", expression = 'days == null ? "unknown" : days + " days"' }]"#;
        let example = Example::new("Describes a number that may be null.", config);
        vec![
            example.given("task|days: Integer\nroof|12\nwall|").gives("task|days|took\nroof|12|12 days\nwall||unknown"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let fields = step.each("formula", |formula| {
            Ok(Computed {
                name: formula.required("field_name")?,
                expression: formula.required("formula_string")?,
                kind: formula.field_type("value_type")?.unwrap_or_default(),
                size: Size { length: formula.size("value_length"), precision: formula.size("value_precision") },
                replace: formula.optional("replace_field"),
            })
        })?;
        Ok(Self { fields })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut outputs = Outputs(planner.carried());
        let lines = planner.each(self.fields.iter().enumerate(), |_, (index, computed)| {
            let fields = outputs.0.fields();
            let replaced = computed.replace.as_ref().map(|name| fields.find(name)).transpose();
            let replaced = replaced.map_err(|error| error.with_key(format!("fields[{index}].replace")))?;
            let name = outputs.add(Field::new(&computed.name, computed.kind), computed.size, replaced);
            let code = computed.code(&fields).map_err(|error| error.with_key(format!("fields[{index}].expression")))?;
            Ok(assignment(&name, &code))
        })?;
        outputs.plan(&lines, planner)
    }
}

impl Computed {
    fn code(&self, fields: &Fields) -> Result<Code> {
        let value = translate(&self.expression, fields)?;
        if value.class != Class::Null && value.class.field_type() != Some(self.kind) {
            let error =
                Error::new(format!("the expression is of type {}, and the field of type {}", value.class, self.kind));
            return Err(error.with_field(&self.name).with_excerpt(&self.expression, 0..self.expression.len()));
        }
        Ok(value.code)
    }
}
