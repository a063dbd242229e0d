//! The fields that a translated step makes, and the Rhai script that it is planned as.

use samovar_expr::{Script, ScriptOutput, is_identifier};
use samovar_plugin_api::{Error, Field, Format, Layout, Origin, Plan, Planner, Result};
use samovar_toolkit::values::Conversions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rhai::Code;

/// How wide a new field is.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    /// The field's count of characters or digits.
    #[serde(default)]
    pub length: Option<u32>,
    /// The field's count of digits after the decimal symbol.
    #[serde(default)]
    pub precision: Option<u32>,
}

pub struct Outputs(pub Layout);

impl Outputs {
    /// Appends `field`, or puts it in place of the one at `replaced`, whose name and masks it takes, as in Kettle. It
    /// returns the name that the field ends up with.
    pub fn add(&mut self, field: Field, Size { length, precision }: Size, replaced: Option<usize>) -> String {
        let index = match replaced {
            Some(index) => {
                let old = self.0[index].field.clone();
                let format = Format { length, precision, ..old.format };
                self.0.replace(index, Field { name: old.name, format, ..field })
            }
            None => self.0.make(field.with_format(Format { length, precision, ..Format::default() })),
        };
        self.0[index].field.name.clone()
    }

    /// Compiles `lines`, which leave each field's value in the variable of its name.
    pub fn plan(self, lines: &[String], planner: &mut Planner) -> Result<Plan> {
        let made = self.0.iter().filter(|output| output.origin == Origin::Made).map(|output| output.field.clone());
        let outputs = made.map(|field| ScriptOutput { name: field.name, kind: Some(field.kind), format: field.format });
        let mut script = Script {
            outputs: Some(outputs.collect()),
            conversions: Conversions::Kettle,
            ..Script::new(lines.join("\n"))
        };
        let program = script.compile(planner).map_err(without_keys)?;
        // `convert` writes the option only where it matters.
        if !program.converts_text() {
            script.conversions = Conversions::default();
        }
        let mut plan = program.into_plan();

        // A script cannot clear the whole format of a field that it replaces, so then no script is quite the same.
        if std::mem::replace(&mut plan.outline.outputs[0].layout, self.0.clone()) != self.0 {
            return Ok(plan);
        }
        plan.same_as("script", &script)
    }
}

/// The keys are those of a `script` step, not of the user's.
fn without_keys(error: Error) -> Error {
    let mut errors = error.clone().split();
    errors.iter_mut().for_each(|error| error.key = None);
    Error::all(errors).unwrap_or(error)
}

/// The statement that gives the field `name` its value.
pub fn assignment(name: &str, value: &Code) -> String {
    if is_identifier(name) { format!("let {name} = {value};") } else { format!("{} = {value};", Code::field(name)) }
}
