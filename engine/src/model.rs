//! A pipeline as it was written. TOML and Kettle files both load into this, and it is the TOML format.

pub(crate) mod connection;
mod header;
mod log_tables;

use std::num::NonZero;

use indexmap::IndexMap;
use samovar_plugin_api::Setting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::connection::{Connection, Outside, Sensitive};
pub use self::header::Header;
pub use self::log_tables::{LogTable, LogTables, Logged};

/// The version of the TOML format that this build reads and writes.
pub const FORMAT: u32 = 1;

/// The output of every step that takes its rejected rows.
pub const ERRORS: &str = "errors";
/// The output of every step that never has a row: a hop that Kettle draws but does not use.
pub const NOTHING: &str = "nothing";
/// The key that says why a step or an entry of Kettle's could not be read. One that has it is refused.
pub const NOT_CONVERTED: &str = "not-converted";

/// A pipeline: steps, and the hops that rows take between them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Pipeline {
    #[serde(flatten)]
    pub header: Header,
    /// When streams that meet with different fields are refused.
    pub layout_check: LayoutCheck,
    /// Commit a database each time that at least this many rows were written to it, so that a run which fails leaves
    /// those rows. Without it, all is committed at the end or not at all.
    pub commit_every: Option<NonZero<u64>>,
    /// The steps, by name.
    pub steps: IndexMap<String, Step>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PathsFrom {
    /// The folder of this file.
    #[default]
    Pipeline,
    /// The working directory, as in Kettle.
    WorkingDirectory,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum UnknownVariables {
    /// It is an error, and so is a `-p` that nothing uses.
    #[default]
    Refuse,
    /// It stays as it is written, as in Kettle.
    Keep,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LayoutCheck {
    /// Before any row flows.
    #[default]
    Planning,
    /// When a row of the other layout arrives. Kettle files often hold such hops that no row takes.
    OnArrival,
}

/// A parameter's default, alone or with a description.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a default value, or a table with `default` and `description`")]
pub enum Param {
    Default(Scalar),
    Described {
        /// The value when the run gives none. Without it, the run must give one.
        default: Option<Scalar>,
        /// What it is for.
        description: Option<String>,
    },
}

impl Param {
    pub fn default(&self) -> Option<&Scalar> {
        match self {
            Self::Default(default) => Some(default),
            Self::Described { default, .. } => default.as_ref(),
        }
    }
}

/// The value of a variable.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a value, `{ env = \"NAME\" }` or `{ file = \"PATH\" }`")]
pub enum Scalar {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
    /// Its text is blanked out wherever it would be shown.
    Secret(Outside),
}

impl Scalar {
    /// Its text, or where that is kept if it is a secret.
    pub(crate) fn text(&self) -> std::result::Result<String, &Outside> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Number(number) => Ok(number.to_string()),
            Self::Flag(flag) => Ok(flag.to_string()),
            Self::Secret(outside) => Err(outside),
        }
    }
}

/// Any variable may turn out to be a password.
impl std::fmt::Debug for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Self::Secret(outside) = self { outside.fmt(f) } else { f.write_str("***") }
    }
}

/// What all steps have. The other keys of a step are the options of its type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Step {
    /// One of those that `samovar steps` lists.
    #[serde(rename = "type")]
    pub step_type: String,
    /// What the step is for.
    #[serde(default)]
    pub description: Option<String>,
    /// The outputs that it reads: `"step"`, `"step.false"`, `"step.errors"`, or a list of them.
    #[serde(default)]
    pub from: Option<Names>,
    /// Hops that are drawn, but carry nothing.
    #[serde(default)]
    pub disabled_from: Vec<String>,
    /// The same for its side inputs and for `after`, by their keys.
    #[serde(default)]
    pub disabled_hops: IndexMap<String, Names>,
    /// Steps that must have finished before it starts.
    #[serde(default)]
    pub after: Option<Names>,
    /// The step is kept in the file, but is neither checked nor run.
    #[serde(default)]
    pub disabled: bool,
    /// Kettle's logical copies of the step, each a receiver of its own. They have no bearing on threads.
    #[serde(default)]
    pub copies: Option<Setting<usize>>,
    /// The field by which rows are shared among its `copies`: those with equal values reach the same copy.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    pub partition_by: Option<String>,
    /// Deal the rows out to the receivers in turn, in place of copying them to each. A list gives the order.
    #[serde(default)]
    pub distribute: Distribute,
    /// Keep what the step wrote when the run fails. A step fed only by error outputs always does.
    #[serde(default)]
    pub keep_on_failure: bool,
    #[serde(flatten)]
    #[schemars(skip)]
    pub config: Map<String, Value>,
    /// What its error output holds, and how many rejected rows are too many.
    #[serde(default)]
    pub errors: Option<ErrorOutput>,
}

/// One name, or a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name, or a list of them")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Names {
    pub fn of(mut names: Vec<String>) -> Self {
        if names.len() == 1 { Self::One(names.remove(0)) } else { Self::Many(names) }
    }

    pub fn list(names: &Option<Self>) -> &[String] {
        match names {
            None => &[],
            Some(Self::One(name)) => std::slice::from_ref(name),
            Some(Self::Many(names)) => names,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a list of steps")]
pub enum Distribute {
    Flag(bool),
    Order(Vec<String>),
}

impl Default for Distribute {
    fn default() -> Self {
        Self::Flag(false)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ErrorOutput {
    /// The fields to add to each rejected row, and their names. Without it, all but `count` and `code` are added, as
    /// `error_message`, `error_field`, `error_file`, `error_line` and `error_text`.
    pub add: Option<ErrorFields>,
    /// The run fails once more rows than this are rejected.
    pub max: Option<Setting<u64>>,
    /// The run fails once the rejected share of the rows read so far, rounded up, is above this.
    pub max_percent: Option<Setting<u64>>,
    /// `max-percent` counts only once this many rows were read. Without it, it counts at the end.
    pub min_rows: Option<Setting<u64>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ErrorFields {
    /// How many errors the row has.
    pub count: Option<String>,
    /// What is wrong.
    pub message: Option<String>,
    /// The fields at fault.
    pub field: Option<String>,
    /// The type of the step that rejected the row.
    pub code: Option<String>,
    /// The file that the row was read from.
    pub file: Option<String>,
    /// The line of that file.
    pub line: Option<String>,
    /// The row as it stands in that file.
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Note {
    /// What it says.
    pub text: String,
    /// Its corner, as `[x, y]`.
    pub at: [i32; 2],
    /// Its width and height.
    pub size: Option<[i32; 2]>,
    /// Whether the text is bold.
    pub bold: bool,
    /// Whether the text is italic.
    pub italic: bool,
    /// The colour of the text, as `#rrggbb`.
    pub color: Option<String>,
    /// The colour behind it.
    pub background: Option<String>,
}

impl Pipeline {
    /// The position of the step, and the output, that a text such as `filter.false` names. A step's name may hold dots.
    pub fn output_named<'a>(&self, text: &'a str) -> Option<(usize, Option<&'a str>)> {
        output_named(text, |name| self.steps.get_index_of(name))
    }
}

/// As [`Pipeline::output_named`], for the steps that `find` knows by their names.
pub fn output_named<T>(text: &str, find: impl Fn(&str) -> Option<T>) -> Option<(T, Option<&str>)> {
    let split = |(dot, _): (usize, &str)| Some((find(&text[..dot])?, Some(&text[dot + 1..])));
    find(text).map(|step| (step, None)).or_else(|| text.rmatch_indices('.').find_map(split))
}
