//! The step `javascript`: Kettle's Modified JavaScript Value.

mod comments;
mod expressions;
mod kettle;
mod kind;
mod loops;
mod operators;
mod review;
mod running;
mod standard;
mod statements;
mod translator;
mod value;
mod variables;

use std::collections::BTreeMap;
use std::time::Duration;

use samovar_plugin_api::kettle::{Element, Harmless, Review, Wiring};
use samovar_plugin_api::{Category, Error, Example, Field, Plan, Planner, Result, Step, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::running::Scripts;
use self::translator::{Request, Wanted, translate};
use crate::outputs::{Outputs, Size};
use crate::quickjs::{Limits, Script};

/// If this is set, no script is rewritten, which lets tests hold the two ways against each other.
const FORCE_QUICKJS: &str = "SAMOVAR_FORCE_QUICKJS";
/// Enough for some ten thousand calls within each other.
const STACK: usize = 8 << 20;

/// Runs JavaScript for each row, with Kettle's functions. A script is rewritten to Rhai where that is sure to give the
/// same, and otherwise runs on QuickJS; `samovar check` says which. New pipelines should use `script`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct JavaScript {
    /// The script. Each field is a variable of just its name. Setting `trans_Status` to `SKIP_TRANSFORMATION` drops
    /// the row.
    #[schemars(extend("format" = "javascript"))]
    script: String,
    /// A script that runs once before the first row, and shares its variables with `script`.
    #[serde(default)]
    #[schemars(extend("format" = "javascript"))]
    start: Option<String>,
    /// A script that runs once after the last row, if there was one.
    #[serde(default)]
    #[schemars(extend("format" = "javascript"))]
    end: Option<String>,
    /// Scripts by name, for `LoadScriptFromTab`.
    #[serde(default)]
    tabs: BTreeMap<String, String>,
    /// The variables that become fields. Changes to other variables and fields are not kept.
    #[serde(default)]
    outputs: Vec<Exported>,
    /// Kettle's compatibility mode, in which a field is read through a getter such as `getNumber()`.
    #[serde(default)]
    compatible: bool,
    /// The run fails if QuickJS takes more seconds than this for one row, or for `start` or `end`.
    #[serde(default = "max_seconds")]
    max_seconds: u64,
    /// The run fails if the script's values on QuickJS take more MiB than this, or the rows that it puts for one row.
    #[serde(default = "max_mebibytes")]
    max_mebibytes: usize,
}

fn max_seconds() -> u64 {
    60
}

fn max_mebibytes() -> usize {
    128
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
    const HARMLESS: Harmless = &[("optimizationLevel", "it only tunes speed")];

    fn examples() -> Vec<Example> {
        let config = r#"
            script = "var initial = name ? name.charAt(0).toUpperCase() + '.' : '?';"
            outputs = [{ name = "initial" }]
        "#;
        let counting = r#"
            start = "var seen = {};"
            script = "var nth = seen[tea] = (seen[tea] || 0) + 1;"
            outputs = [{ name = "nth", type = "integer" }]
        "#;
        vec![
            Example::new("Shortens a name.", config)
                .given("id|name\n1|ada\n2|")
                .gives("id|name|initial\n1|ada|A.\n2||?"),
            Example::new("Keeps a count for each key.", counting)
                .given("tea\nAssam\nSencha\nAssam")
                .gives("tea|nth\nAssam|1\nSencha|1\nAssam|2"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let (mut by_type, mut tabs) = ([None, None, None], BTreeMap::new());
        for tab in step.all("jsScripts/jsScript") {
            let text = tab.optional::<String>("jsScript_script");
            tabs.extend(tab.optional("jsScript_name").zip(text.clone()));
            if let Some(kind @ 0..=2) = tab.number::<i32>("jsScript_type")? {
                by_type[kind as usize] = text.filter(|text| kind == 0 || !is_blank(text));
            }
        }
        // Other tabs are often notes, and no JavaScript.
        let texts: Vec<String> = tabs.values().cloned().collect();
        tabs.retain(|name: &String, _| {
            texts.iter().any(|text| text.contains("LoadScriptFromTab") && text.contains(name))
        });
        let [script, start, end] = by_type;
        // The oldest files have one script, with no list around it.
        let script = step.optional("script").or(script).unwrap_or_default();
        let named = step.all("fields/field").filter(|field| field.text("name").is_some());
        let outputs = named.map(Exported::from_kettle).collect::<Result<_>>()?;
        let (compatible, max_seconds, max_mebibytes) =
            (step.flag_or("compatible", true), max_seconds(), max_mebibytes());
        Ok(Self { script, start, end, tabs, outputs, compatible, max_seconds, max_mebibytes })
    }

    fn review(&self, _: &Element) -> Review {
        match self.scripts() {
            Err(error) => Review { refusals: vec![error], ..Review::default() },
            Ok(scripts) => {
                Review { differences: review::differences(&scripts.main), refusals: running::refusals(&scripts) }
            }
        }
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
        let layout = outputs.0.clone();
        // A script that is refused half way must leave no reads or errors behind.
        let mut trial = Planner::new(planner.inputs().to_vec(), planner.host().clone());
        let reason = match self.rewrite(&wanted, planner) {
            Ok(lines) => match Outputs(layout.clone()).plan(&lines, &mut trial) {
                Ok(_) => return outputs.plan(&lines, planner),
                Err(error) => error,
            },
            Err(error) => error,
        };
        let limits =
            Limits { time: Duration::from_secs(self.max_seconds), mebibytes: self.max_mebibytes, stack: STACK };
        let request = running::Request {
            scripts: self.scripts()?,
            limits,
            is_compatible: self.compatible,
            wanted: &wanted,
            layout,
        };
        running::plan(request, &self.worded(&reason), planner)
    }
}

impl JavaScript {
    fn rewrite(&self, wanted: &[Wanted], planner: &Planner) -> Result<Vec<String>> {
        if std::env::var_os(FORCE_QUICKJS).is_some() {
            return Err(Error::new(format!("{FORCE_QUICKJS} is set")));
        } else if self.start.is_some() || self.end.is_some() {
            return Err(Error::new("it has more than one script"));
        }
        translate(&Request { script: &self.script, fields: planner.fields(), wanted, is_compatible: self.compatible })
    }

    /// What stands in the way of rewriting, for a remark: it is no fault.
    fn worded(&self, obstacle: &Error) -> String {
        let what = obstacle.message.trim_end_matches(" is not supported");
        match obstacle.excerpt.as_ref().filter(|excerpt| excerpt.source == self.script) {
            Some(at) => format!("{what}, in line {}", self.script[..at.span.start].matches('\n').count() + 1),
            None => what.to_owned(),
        }
    }

    fn scripts(&self) -> Result<Scripts> {
        let optional = |key, text: &Option<String>| text.as_ref().map(|text| Script::new(key, text)).transpose();
        let tabs = self.tabs.iter().map(|(name, text)| Ok((name.clone(), Script::new(&format!("tabs.{name}"), text)?)));
        Ok(Scripts {
            main: Script::new("script", &self.script)?,
            start: optional("start", &self.start)?,
            end: optional("end", &self.end)?,
            tabs: tabs.collect::<Result<_>>()?,
        })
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
