//! The If null step.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, MAIN, Plan, Planner, Reject, Result, Step, Type};
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::{self, Change, Constant};

/// Puts a value in place of null and of empty text.
///
/// A field takes the value that is given for its name, or else that for its type, or else that for `all`. If the value
/// is not of the field's type, the rows that would need it are rejected, and `samovar check` says so.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct IfNull {
    /// The values for single fields.
    #[serde(default)]
    fields: Vec<ForField>,
    /// The values for all fields of a type.
    #[serde(default)]
    types: Vec<ForType>,
    /// The value for any other field. Its mask is only for Dates and Timestamps.
    #[serde(default)]
    all: Option<Constant>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ForField {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    field: String,
    #[serde(flatten)]
    constant: Constant,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ForType {
    /// The type of the fields.
    #[serde(rename = "type")]
    kind: Type,
    #[serde(flatten)]
    constant: Constant,
}

impl Step for IfNull {
    const TYPE: &'static str = "if-null";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["IfNull"];
    const HARMLESS: Harmless = &[(
        "replaceAllByValue replaceAllMask setEmptyStringAll valuetypes fields selectValuesType",
        "only those of the chosen way of replacing count",
    )];

    fn examples() -> Vec<Example> {
        let config = r#"
            fields = [{ field = "city", value = "unknown" }]
            types = [{ type = "integer", value = "0" }]"#;
        vec![
            Example::new("A value for one field, and one for all Integers.", config)
                .given("city|sold: Integer|returned: Integer\n|3|\nBergen||1")
                .gives("city|sold|returned\nunknown|3|0\nBergen|0|1"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let mut mapped = Self { fields: Vec::new(), types: Vec::new(), all: None };
        if step.flag("selectFields") {
            mapped.fields = step.each("fields/field", |field| {
                let constant = Constant::from_kettle(field, ["value", "mask", "set_empty_string"]);
                Ok(ForField { field: field.required("name")?, constant })
            })?;
        } else if step.flag("selectValuesType") {
            for listed in step.all("valuetypes/valuetype") {
                let constant = Constant::from_kettle(listed, ["value", "mask", "set_type_empty_string"]);
                mapped.types.extend(listed.field_type("name")?.map(|kind| ForType { kind, constant }));
            }
        } else {
            mapped.all =
                Some(Constant::from_kettle(step, ["replaceAllByValue", "replaceAllMask", "setEmptyStringAll"]));
        }
        Ok(mapped)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut chosen = planner.each(self.fields.iter().enumerate(), |planner, (number, listed)| {
            let named = |error: Error| error.with_key(format!("fields[{number}]"));
            Ok((planner.fields().find(&listed.field).map_err(named)?, listed.constant.resolved(planner)?))
        })?;
        for (index, field) in planner.fields().iter().enumerate() {
            if self.fields.iter().any(|listed| field.is_named(&listed.field)) {
                continue;
            }
            if let Some(listed) = self.types.iter().rfind(|listed| listed.kind == field.kind) {
                chosen.push((index, listed.constant.resolved(planner)?));
            } else if let Some(all) = &self.all {
                let Constant { value, mask } = all.resolved(planner)?;
                chosen.push((index, Constant { value, mask: mask.filter(|_| field.kind.is_instant()) }));
            }
        }
        let (mut fills, mut remarks) = (Vec::new(), Vec::new());
        for (index, constant) in chosen {
            let field = planner.read_at(MAIN, index).field;
            let value = constant.read_as(&field).map_err(|mut error| {
                error.message = format!("the value for null is not valid: {}", error.message);
                remarks.push(format!("it rejects the rows in which `{}` is null, since {}", field.name, error.message));
                error
            });
            fills.push(fill(index, field.kind, value));
        }
        Ok(remarks.into_iter().fold(changes::plan(planner, fills), Plan::with_remark))
    }
}

fn fill(index: usize, kind: Type, value: Result<Value>) -> Change {
    let value = value.map(|value| value.repeat(kind, 1));
    Change::new(index, move |batch, rejects| {
        let column = batch.column(index)?;
        let empty = !&changes::filled(column);
        match &value {
            Ok(value) if empty.count_set_bits() > 0 => {
                let mut picks: Vec<u32> = (0..batch.len as u32).collect();
                empty.set_indices().for_each(|row| picks[row] = batch.len as u32);
                return changes::pick(column, value, picks);
            }
            Ok(_) => {}
            Err(error) => rejects.extend(empty.set_indices().map(|row| Reject { row, error: error.clone() })),
        }
        Ok(column.clone())
    })
}
