//! What the steps share that compute a list of fields, each with one expression.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Field, Fields, Plan, Planner, Result, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::outputs::{Outputs, Size, assignment};
use crate::rhai::Code;

/// Where the value of an expression goes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// The name of the new field.
    pub name: String,
    #[serde(flatten)]
    size: Size,
    /// A field to overwrite, in place of adding one.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    replace: Option<String>,
}

impl Target {
    pub fn from_kettle(formula: &Element) -> Result<Self> {
        Ok(Self {
            name: formula.required("field_name")?,
            size: Size { length: formula.size("value_length"), precision: formula.size("value_precision") },
            replace: formula.optional("replace_field"),
        })
    }
}

pub trait Computed {
    /// The option that holds the expression.
    const KEY: &'static str;

    fn target(&self) -> &Target;

    /// The type that the user gave the field.
    fn kind(&self) -> Option<Type>;

    /// The expression in Rhai, and the type of its field. The fields in `present` are known not to be null.
    fn translate(&self, fields: &Fields, present: &[String]) -> Result<(Code, Type)>;
}

/// Each expression sees the results before it. A field that fails the row if it is null is checked once, on a line of its own.
pub fn plan<C: Computed>(listed: &[C], planner: &mut Planner) -> Result<Plan> {
    let (mut outputs, mut present) = (Outputs(planner.carried()), Vec::new());
    let lines = planner.each(listed.iter().enumerate(), |_, (index, computed)| {
        let (fields, Target { name, size, replace }) = (outputs.0.fields(), computed.target());
        let replaced = replace.as_ref().map(|name| fields.find(name)).transpose();
        let replaced = replaced.map_err(|error| error.with_key(format!("fields[{index}].replace")))?;
        // The field is added even if its expression is faulty, or each later use of it would be an error too.
        let (mut translated, mut checks) = (computed.translate(&fields, &present), String::new());
        if let Ok((code, _)) = &translated {
            for field in fields.iter().filter(|field| code.demands(&field.name)) {
                checks.push_str(&format!("{};\n", Code::field(&field.name).not_null()));
                present.push(field.name.clone());
            }
        }
        if !checks.is_empty() {
            translated = computed.translate(&fields, &present);
        }
        let kind = translated.as_ref().map_or(computed.kind().unwrap_or_default(), |(_, kind)| *kind);
        let name = outputs.add(Field::new(name, kind), *size, replaced);
        let (code, _) = translated.map_err(|error| error.with_key(format!("fields[{index}].{}", C::KEY)))?;
        present.retain(|field| *field != name);
        Ok(format!("{checks}{}", assignment(&name, &code)))
    })?;
    outputs.plan(&lines, planner)
}
