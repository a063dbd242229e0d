//! The step `java-expression`: Kettle's User Defined Java Expression.

use samovar_plugin_api::kettle::{Element, Review, Wiring};
use samovar_plugin_api::{Category, Error, Example, Fields, Plan, Planner, Result, Step, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::translator::translate;
use super::value::Class;
use crate::computed::{self, Computed, Target};
use crate::rhai::Code;

/// Computes fields with Java expressions, each of which sees the results before it. They are rewritten to Rhai, so no
/// Java is needed, and only the common methods of text, numbers and dates are there. An overflow, a call on null and
/// a bad number reject the row. `==` compares values. New pipelines should use `script`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct JavaExpression {
    /// The fields to compute, in order.
    fields: Vec<JavaField>,
}

/// A field and its expression.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct JavaField {
    #[serde(flatten)]
    target: Target,
    /// One Java expression. Fields are `String`, `Long`, `Double`, `BigDecimal`, `Boolean` and `java.util.Date`.
    #[schemars(extend("format" = "java"))]
    expression: String,
    /// The type of the expression, which is not converted.
    #[serde(default, rename = "type")]
    kind: Type,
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
            Ok(JavaField {
                target: Target::from_kettle(formula)?,
                expression: formula.required("formula_string")?,
                kind: formula.field_type("value_type")?.unwrap_or_default(),
            })
        })?;
        Ok(Self { fields })
    }

    fn review(&self, _: &Element) -> Review {
        super::review(self.fields.iter().map(|field| field.expression.as_str()), computed::refusals(&self.fields))
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        computed::plan(&self.fields, planner)
    }
}

impl Computed for JavaField {
    const KEY: &'static str = "expression";

    fn target(&self) -> &Target {
        &self.target
    }

    fn kind(&self) -> Option<Type> {
        Some(self.kind)
    }

    fn translate(&self, fields: &Fields, present: &[String]) -> Result<(Code, Type)> {
        let value = translate(&self.expression, fields, present)?;
        match value.class {
            class if class == Class::Null || class.field_type() == Some(self.kind) => Ok((value.code, self.kind)),
            Class::Timestamp if self.kind == Type::Date => Ok((value.code.through("to_date"), self.kind)),
            class => {
                let error =
                    Error::new(format!("the expression is of type {class}, and the field of type {}", self.kind));
                Err(error.with_field(&self.target.name).with_excerpt(&self.expression, 0..self.expression.len()))
            }
        }
    }
}
