//! The config of the `script` step. It is here so that steps in other languages can plan as it does.

mod outputs;

use rhai::{ASTFlags, Position, Stmt};
use samovar_plugin_api::{Error, Format, Planner, Result, Template, Type};
use samovar_toolkit::values::Conversions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compile::{Compiler, Phase};
use crate::program::Program;
use crate::source::{Source, Written, with_stack_for};

/// A Rhai script that runs for each row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Script {
    /// The script. Fields are variables, `row["Order date"]` reaches any field, and `()` is null.
    #[serde(default)]
    #[schemars(extend("format" = "rhai"))]
    pub script: Option<String>,
    /// A `.rhai` file that holds the script, in place of `script`.
    #[serde(default)]
    #[schemars(extend("format" = "path"))]
    pub file: Option<Template>,
    /// Shared `.rhai` files, whose functions and constants the script can use.
    #[serde(default)]
    #[schemars(extend("format" = "path"))]
    pub include: Vec<Template>,
    /// Runs before the first row. Its variables last from row to row, and if the script changes one, rows come in order.
    #[serde(default)]
    #[schemars(extend("format" = "rhai", "x-everyday" = false))]
    pub start: Option<String>,
    /// Runs after the last row, also if there was none. It sees the variables of `start`, and can `emit()` and `throw`.
    #[serde(default)]
    #[schemars(extend("format" = "rhai", "x-everyday" = false))]
    pub end: Option<String>,
    /// The variables that become fields, in order. Without this, each top-level `let` does, or each that is in reach
    /// of an `emit()`.
    #[serde(default)]
    pub outputs: Option<Vec<ScriptOutput>>,
    /// How strictly text is converted to another type in `outputs`. It does not bear on the conversions of other types.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    pub conversions: Conversions,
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

impl Script {
    pub fn new(script: impl Into<String>) -> Self {
        Self { script: Some(script.into()), ..Self::default() }
    }

    pub fn compile(&self, planner: &mut Planner) -> Result<Program> {
        let texts = self.texts(planner)?;
        let mut compiler = Compiler::new(planner.fields(), planner.host());
        let end_of_script = with_stack_for(texts.iter().map(|written| written.text.len()).sum(), || {
            let mut sources = Source::parse_together(texts)?;
            Error::all(sources[..self.include.len()].iter().flat_map(stray_statement)).map_or(Ok(()), Err)?;
            let end = sources.pop_if(|_| self.end.is_some());
            let rows = sources.pop().unwrap_or_default();
            compiler.add_start(sources)?;
            let listed = self.outputs.iter().flatten().map(|output| output.name.clone());
            compiler.blanks = listed.filter(|name| compiler.frame.find(name).is_none()).collect();
            compiler.add_rows(rows)?;
            let end_of_script = compiler.frame.exit(Phase::Row, Position::NONE);
            end.map_or(Ok(()), |end| compiler.add_end(end))?;
            Ok(end_of_script)
        })?;
        let mut program = outputs::program(self, compiler, end_of_script, planner)?;
        program.shows_rows = true;
        Ok(program)
    }

    /// The included files, `start`, the script and `end`, as far as there are any.
    fn texts(&self, planner: &mut Planner) -> Result<Vec<Written>> {
        let inline = |key: &str, text: &String| Written { text: text.clone(), key: Some(key.into()), file: None };
        let script = match (&self.script, &self.file) {
            (Some(script), None) => Ok(inline("script", script)),
            (None, Some(file)) => read(planner, file, "file".into()),
            (Some(_), Some(_)) => Err(Error::new("give either `script` or `file`, not both").with_key("file")),
            (None, None) => Err(Error::new("the step has no script").with_help("set `script`, or name a `file`")),
        };
        let files = self.include.iter().enumerate();
        let included = planner.each(files, |planner, (index, file)| read(planner, file, format!("include[{index}]")));
        let (mut texts, script) = Error::both(included, script)?;
        texts.extend(self.start.iter().map(|start| inline("start", start)));
        texts.push(script);
        texts.extend(self.end.iter().map(|end| inline("end", end)));
        Ok(texts)
    }
}

/// A script's file, whatever editor saved it.
fn read(planner: &Planner, file: &Template, key: String) -> Result<Written> {
    let path = planner.path(file).map_err(|error| error.with_key(&key))?;
    let text = std::fs::read_to_string(planner.host().readable(&path));
    let text = text.map_err(|cause| Error::io("read", &path, &cause).with_key(&key))?;
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    Ok(Written { text, key: Some(key), file: Some(path.display().to_string()) })
}

fn stray_statement(included: &Source) -> Option<Error> {
    let belongs = |statement: &&Stmt| statement.is_noop() || statement.options().contains(ASTFlags::CONSTANT);
    let stray = included.tree.statements().iter().find(|statement| !belongs(statement))?;
    let error = Error::new("an included file may hold only functions and constants")
        .with_help("write `const` in place of `let`; to run a file for each row, name it in `file`");
    Some(included.blame(error, stray.position()))
}
