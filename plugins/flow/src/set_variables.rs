//! Fields as variables of the callers.

use std::sync::Arc;

use samovar_plugin_api::job::Scope;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, Field, Host, MAIN};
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
    /// The value if no row arrives. Without it, the variable then stays as it is.
    #[serde(default)]
    default: Option<Template>,
}

impl Step for SetVariables {
    const TYPE: &'static str = "set-variables";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["SetVariable"];
    const MAIN_INPUT: MainInput = MainInput::Optional;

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
                field: field.optional("field_name"),
                scope: field.choice("variable_type", &scopes)?.unwrap_or(Process),
                default: field.optional("default_value"),
            })
        })?;
        Ok(Self { variables, ignore_formats: !step.flag("use_formatting") })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let defaults = self.variables.iter().filter_map(|it| Some((it, it.default.as_ref()?)));
        let defaults =
            planner.each(defaults, |planner, (it, text)| Ok((it.name.clone(), planner.text(text)?, it.scope)))?;
        if planner.inputs()[MAIN].steps.is_empty() {
            let start = move |start: Start| {
                set_all(&*start.host, &defaults).map(|()| NewRows::new(&Layout::default()).into_source())
            };
            return Ok(Plan::source(Layout::default(), start).with_hosted_effects());
        }
        let settings = planner.each(self.variables, |planner, Variable { name, field, scope, .. }| {
            let column = planner.read(field.as_ref().unwrap_or(&name))?;
            let plain = Field::new(&name, column.field.kind);
            let formatter = Formatter::new(if self.ignore_formats { &plain } else { &column.field })?;
            Ok(Assignment { name, scope, column, formatter })
        })?;
        let start = |start: Start| Ok((Assigning { settings, defaults, host: start.host }, false));
        Ok(Plan::ordered(planner.carried(), start).with_hosted_effects())
    }
}

fn set_all(host: &dyn Host, values: &[(String, String, Scope)]) -> Result<()> {
    values.iter().try_for_each(|(name, value, scope)| host.set_variable(name, value, *scope))
}

struct Assignment {
    name: String,
    scope: Scope,
    column: Column,
    formatter: Formatter,
}

struct Assigning {
    settings: Vec<Assignment>,
    defaults: Vec<(String, String, Scope)>,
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
        self.settings.iter().try_for_each(|Assignment { name, scope, column, formatter }| {
            let value = Value::at(batch.column(column.index)?, column.field.kind, 0);
            self.host.set_variable(name, &formatter.text(&value), *scope)
        })
    }

    fn finish(&self, done: &mut bool, _: &mut Output) -> Result<()> {
        if *done { Ok(()) } else { set_all(&*self.host, &self.defaults) }
    }
}
