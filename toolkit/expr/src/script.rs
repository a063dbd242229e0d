//! The config of the `script` step. It is here so that steps in other languages can plan as it does.

use samovar_plugin_api::{Error, Field, Format, Planner, Result, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compile::{Compiler, Form, Ty, VariableId};
use crate::delivery::Delivery;
use crate::program::{Made, Program};
use crate::spelling::variable;

/// A Rhai script that runs for each row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Script {
    /// The script. Fields are variables, `row["Order date"]` reaches any field, and `()` is null.
    pub script: String,
    /// The variables that become fields, in order. Without this, each top-level `let` does.
    #[serde(default)]
    pub outputs: Option<Vec<ScriptOutput>>,
}

/// A variable that becomes a field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ScriptOutput {
    /// The name of the variable and the field. An input field of just this name is replaced.
    pub name: String,
    /// The type to convert the value to, under this format. Without it, the field has the value's type.
    #[serde(default, rename = "type")]
    pub kind: Option<Type>,
    #[serde(flatten)]
    pub format: Format,
}

impl ScriptOutput {
    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

impl Script {
    pub fn compile(&self, planner: &mut Planner) -> Result<Program> {
        let mut compiler = Compiler::new(planner.fields(), planner.host());
        let listed = self.outputs.iter().flatten().map(|output| output.name.clone());
        compiler.blanks = listed.filter(|name| compiler.frame.find(name).is_none()).collect();
        compiler.add(&self.script, Form::Script).map_err(|error| keyed(error, "script"))?;

        let mut layout = planner.carried();
        let made = planner.each(self.outputs(&compiler)?, |_, output| {
            let (variable, field) = field_of(&output, &compiler)?;
            let (delivery, variable) = Delivery::compile(&mut compiler, variable, field.clone())?;
            let index = match input_named(&compiler, &output.name) {
                Some(input) => layout.replace(input, field),
                None => layout.make(field),
            };
            Ok(Made { index, slot: compiler.slot_to_read(variable), delivery })
        })?;
        Program::new(compiler, planner, layout, made)
    }

    /// The listed outputs or else the top-level variables, and then the other input fields that are assigned to.
    fn outputs(&self, compiler: &Compiler) -> Result<Vec<ScriptOutput>> {
        let frame = &compiler.frame;
        let mut outputs: Vec<ScriptOutput> = Vec::new();
        let mut add = |output: ScriptOutput| {
            let is_new = outputs.iter().all(|known| known.name != output.name);
            outputs.extend(is_new.then_some(output));
            is_new
        };
        for (index, output) in self.outputs.iter().flatten().enumerate() {
            let is_set = |variable: VariableId| variable < compiler.inputs.len() || frame.variables[variable].assigned;
            let error = if !frame.find(&output.name).is_some_and(is_set) {
                let set = frame.scope.iter().filter(|(_, variable)| frame.variables[*variable].assigned);
                Error::new("the script never sets this output").suggesting(
                    &output.name,
                    "variables",
                    set.map(|(name, _)| &**name),
                )
            } else if !add(output.clone()) {
                Error::new("the output is listed twice")
            } else {
                continue;
            };
            return Err(error.with_field(&output.name).with_key(format!("outputs[{index}].name")));
        }
        for (name, variable) in &frame.scope {
            let state = &frame.variables[*variable];
            let is_output = *variable < compiler.inputs.len() || (self.outputs.is_none() && !state.constant);
            if is_output && state.assigned {
                add(ScriptOutput::named(name));
            }
        }
        Ok(outputs)
    }
}

fn keyed(error: Error, key: &str) -> Error {
    Error::all(error.clone().split().into_iter().map(|error| error.with_key(key))).unwrap_or(error)
}

fn input_named(compiler: &Compiler, name: &str) -> Option<usize> {
    compiler.inputs.iter().position(|field| field.name == name)
}

/// An input field that keeps its type keeps its format too, unless another is given.
fn field_of(output: &ScriptOutput, compiler: &Compiler) -> Result<(VariableId, Field)> {
    let name = &output.name;
    let found = compiler.frame.find(name).ok_or_else(|| Error::new("there is no such variable").with_field(name))?;
    let input = input_named(compiler, name).map(|input| &compiler.inputs[input]);
    let kind = match (output.kind, compiler.type_of(found)) {
        (Some(kind), _) | (_, Ty::Of(kind)) => kind,
        (_, Ty::Null) => input.map_or(Type::String, |input| input.kind),
        (_, Ty::Any) => {
            let help = format!(
                "list the new fields with their types, as in `outputs = [{{ name = {name:?}, type = \"string\" }}]`, \
                 or leave `{}` out of that list if it is no field",
                variable(name)
            );
            return Err(Error::new("the type of this variable cannot be told from the script")
                .with_field(name)
                .with_help(help));
        }
    };
    let kept = input.filter(|input| input.kind == kind && output.format == Format::default());
    let format = kept.map_or(&output.format, |input| &input.format);
    Ok((found, Field::new(name, kind).with_format(format.clone())))
}
