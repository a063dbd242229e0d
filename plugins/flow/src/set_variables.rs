//! Fields as variables of the callers.

use std::sync::Arc;

use samovar_plugin_api::job::Scope;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, Field, Host};
use samovar_toolkit::values::{Formatter, Value};

/// Sets variables from the fields of one row, for the files that run later, and passes the row on. A second row is an
/// error. Other steps of this file do not see the values.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SetVariables {
    /// What to set.
    variables: Vec<Variable>,
    /// Write values without regard to their fields' formats.
    #[serde(default)]
    ignore_formats: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Variable {
    /// The name of the variable.
    name: String,
    /// The field that holds the value, if it has another name. A null sets the empty text.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    field: Option<String>,
    /// How far up the chain of callers it is set.
    #[serde(default)]
    scope: Scope,
    /// The value if no row arrives.
    #[serde(default)]
    default: Template,
}

impl Step for SetVariables {
    const TYPE: &'static str = "set-variables";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["SetVariable"];

    fn examples() -> Vec<Example> {
        let example =
            Example::new("Sets `TEA` for all that runs later.", "variables = [{ name = 'TEA', field = 'tea' }]");
        vec![example.given("tea\nAssam").gives("tea\nAssam")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        use Scope::*;
        let scopes = [("PARENT_JOB", Parent), ("GP_JOB", Grandparent), ("ROOT_JOB", Root), ("JVM", Process)];
        let variables = step.each("fields/field", |field| {
            Ok(Variable {
                name: field.required("variable_name")?,
                field: Some(field.required("field_name")?),
                scope: field.choice("variable_type", &scopes)?.unwrap_or(Process),
                default: field.optional("default_value").unwrap_or_default(),
            })
        })?;
        Ok(Self { variables, ignore_formats: !step.flag("use_formatting") })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let settings = planner.each(self.variables, |planner, Variable { name, field, scope, default }| {
            let column = planner.read(field.as_ref().unwrap_or(&name))?;
            let plain = Field::new(&name, column.field.kind);
            let formatter = Formatter::new(if self.ignore_formats { &plain } else { &column.field })?;
            Ok(Assignment { name, scope, default: planner.text(&default)?, column, formatter })
        })?;
        let start = |start: Start| Ok((Assigning { settings, host: start.host }, false));
        Ok(Plan::ordered(planner.carried(), start).with_side_effects())
    }
}

struct Assignment {
    name: String,
    scope: Scope,
    default: String,
    column: Column,
    formatter: Formatter,
}

struct Assigning {
    settings: Vec<Assignment>,
    host: Arc<dyn Host>,
}

impl Ordered for Assigning {
    /// Whether it has had its row.
    type State = bool;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, done: &mut bool, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        out.emit(Rows::same());
        if *done || batch.len > 1 {
            let error = Error::new("a second row has arrived, and a variable has one value");
            return Err(error.with_row(usize::from(!*done)).with_help("keep one row, or run a file for each"));
        }
        *done = true;
        self.settings.iter().try_for_each(|Assignment { name, scope, column, formatter, .. }| {
            let value = Value::at(batch.column(column.index)?, column.field.kind, 0);
            self.host.set_variable(name, &formatter.text(&value), *scope)
        })
    }

    fn finish(&self, done: &mut bool, _: &mut Output) -> Result<()> {
        let mut unset = self.settings.iter().filter(|_| !*done);
        unset.try_for_each(|setting| self.host.set_variable(&setting.name, &setting.default, setting.scope))
    }
}
