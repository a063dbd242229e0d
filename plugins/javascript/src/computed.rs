//! What the steps share that compute a list of fields, each with one expression.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Field, Fields, Plan, Planner, Result, Type};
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

/// How many choices of types are tried for the fields of one expression.
const MAX_TRIES: usize = 300;

/// The errors of the expressions that no types of the input fields would mend.
pub fn refusals<C: Computed>(listed: &[C]) -> Vec<Error> {
    listed.iter().filter_map(|computed| refusal(&|fields| computed.translate(fields, &[]).map(drop))).collect()
}

pub fn refusal(translate: &dyn Fn(&Fields) -> Result<()>) -> Option<Error> {
    try_types(translate, Vec::new(), &mut { MAX_TRIES }).err()
}

/// Gives each field that the expression asks for each type in turn. It fails only if it is sure that all do.
fn try_types(translate: &dyn Fn(&Fields) -> Result<()>, fields: Vec<Field>, tries: &mut usize) -> Result<()> {
    let Some(left) = tries.checked_sub(1) else { return Ok(()) };
    *tries = left;
    let Err(error) = translate(&Fields(fields.clone())) else { return Ok(()) };
    let asked = error
        .field
        .clone()
        .filter(|name| error.message.contains("no such field") && fields.iter().all(|field| field.name != *name));
    let Some(name) = asked else { return Err(error) };
    let mut errors: Vec<Error> = Vec::new();
    for kind in [Type::String, Type::Integer, Type::Date, Type::Number, Type::BigNumber, Type::Boolean, Type::Timestamp]
    {
        let Err(error) = try_types(translate, [fields.clone(), vec![Field::new(&name, kind)]].concat(), tries) else {
            return Ok(());
        };
        errors.push(error);
        // What is the same for a text, a number and a date does not hang on this field.
        if errors.len() == 3
            && errors.iter().all(|error| *error == errors[0])
            && errors[0].message.contains("not supported")
        {
            break;
        }
    }
    Err(errors.swap_remove(0))
}
