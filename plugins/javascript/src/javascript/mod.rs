//! The step `javascript`: Kettle's Modified JavaScript Value.

mod expressions;
mod kettle;
mod kind;
mod loops;
mod operators;
mod standard;
mod statements;
mod translator;
mod value;
mod variables;

use samovar_plugin_api::kettle::{Element, Wiring, unsupported};
use samovar_plugin_api::{Category, Error, Example, Field, Plan, Planner, Result, Step, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::translator::{Request, Wanted, translate};
use crate::outputs::{Outputs, Size};

/// Runs JavaScript for each row, by rewriting it to Rhai. That covers variables, `if`, `switch`, loops, operators, the
/// common methods of strings, numbers and dates, and most of Kettle's functions. Arrays, objects, functions, regular
/// expression literals and values that last from row to row are refused before any row flows. New pipelines should use
/// `script`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct JavaScript {
    /// The script. Each field is a variable of just its name. Setting `trans_Status` to `SKIP_TRANSFORMATION` drops
    /// the row.
    #[schemars(extend("format" = "javascript"))]
    script: String,
    /// The variables that become fields. Changes to other variables and fields are not kept.
    #[serde(default)]
    outputs: Vec<Exported>,
    /// Kettle's compatibility mode, in which a field is read through a getter such as `getNumber()`.
    #[serde(default)]
    compatible: bool,
}

/// A variable that becomes a field.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Exported {
    /// The name of the variable.
    name: String,
    /// The name of the field, if it is another.
    #[serde(default)]
    rename: Option<String>,
    /// The type of the field. A number is cut towards zero for an Integer.
    #[serde(default, rename = "type")]
    kind: Type,
    #[serde(flatten)]
    size: Size,
    /// Overwrite the input field `name`, or else `rename`, in place of adding a field.
    #[serde(default)]
    replace: bool,
}

impl Step for JavaScript {
    const TYPE: &'static str = "javascript";
    const CATEGORY: Category = Category::Scripting;
    const KETTLE: &'static [&'static str] = &["ScriptValueMod"];

    fn examples() -> Vec<Example> {
        let config = r#"
            script = "var initial = name ? name.charAt(0).toUpperCase() + '.' : '?';"
            outputs = [{ name = "initial" }]
        "#;
        vec![
            Example::new("Shortens a name.", config)
                .given("id|name\n1|ada\n2|")
                .gives("id|name|initial\n1|ada|A.\n2||?"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        // The oldest files have one script, with no list around it.
        let mut script = step.optional("script");
        for tab in step.all("jsScripts/jsScript") {
            match (tab.number::<i32>("jsScript_type")?, tab.optional::<String>("jsScript_script")) {
                (Some(0), text) => script = text,
                (Some(kind @ (1 | 2)), Some(text)) if !is_blank(&text) => {
                    let help =
                        format!("the step has a script that runs at the {}", if kind == 1 { "start" } else { "end" });
                    return Err(unsupported("jsScript_type").with_help(help));
                }
                _ => {}
            }
        }
        let named = step.all("fields/field").filter(|field| field.text("name").is_some());
        let outputs = named.map(Exported::from_kettle).collect::<Result<_>>()?;
        Ok(Self { script: script.unwrap_or_default(), outputs, compatible: step.flag_or("compatible", true) })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut outputs = Outputs(planner.carried());
        let wanted = planner.each(self.outputs.iter().enumerate(), |planner, (index, output)| {
            let key = format!("outputs[{index}]");
            let new_name = output.rename.as_ref().unwrap_or(&output.name);
            let fields = planner.fields();
            let replaced =
                output.replace.then(|| fields.position(&output.name).map_or_else(|| fields.find(new_name), Ok));
            let replaced = replaced.transpose().map_err(|error| error.with_key(&key))?;
            let field = outputs.add(Field::new(new_name, output.kind), output.size, replaced);
            Ok(Wanted { variable: &output.name, field, kind: output.kind, key })
        })?;
        let request =
            Request { script: &self.script, fields: planner.fields(), wanted: &wanted, is_compatible: self.compatible };
        let lines =
            translate(&request).map_err(|error| if error.key.is_some() { error } else { error.with_key("script") })?;
        outputs.plan(&lines, planner)
    }
}

impl Exported {
    fn from_kettle(field: &Element) -> Result<Self> {
        let name: String = field.required("name")?;
        let untyped = || Error::new("the output has no type").with_field(&name);
        Ok(Self {
            rename: field.optional("rename").filter(|rename| *rename != name),
            kind: field.field_type("type")?.ok_or_else(untyped)?,
            size: Size { length: field.size("length"), precision: field.size("precision") },
            replace: field.flag("replace"),
            name,
        })
    }
}

/// Whether a script is only comment lines, as a tab is that Kettle has just added.
fn is_blank(script: &str) -> bool {
    script.split(['\r', '\n']).map(str::trim).all(|line| line.is_empty() || line.starts_with("//"))
}
