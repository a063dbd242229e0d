//! What passes between a file and the files that it runs: rows, file names, variables, and how a run ended.
//!
//! A step or a job entry describes a [`Child`], and [`Host::run_child`](crate::Host::run_child) gives its [`Outcome`].
//! The child's steps find what it was [`Handed`], and hand rows and files on for that outcome.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kettle::Element;
use crate::{Batch, Error, Fields, LogLevel, Template};

/// How a transformation, a job or a job entry ended, and what it hands on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Outcome {
    /// A condition that does not hold is no success, and yet has no errors.
    pub success: bool,
    pub errors: u64,
    /// That of the last program that was run.
    pub exit_status: i32,
    pub lines: LineCounts,
    /// The rows that it handed on, or else those that it was handed.
    pub rows: ResultRows,
    /// The files that it was handed, and then those that it added.
    pub files: Vec<ResultFile>,
    /// Why it failed.
    pub failure: Option<Error>,
    /// What it logged, if [`Child::keep_log`] asks for that.
    pub log: Option<String>,
}

impl Outcome {
    pub fn failed(failure: Error) -> Self {
        Self { errors: 1, failure: Some(failure), ..Self::default() }
    }
}

/// How many rows a run moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LineCounts {
    /// From other steps.
    pub read: u64,
    /// To other steps.
    pub written: u64,
    /// From files and databases.
    pub input: u64,
    /// To files and databases.
    pub output: u64,
    pub rejected: u64,
    pub updated: u64,
    pub deleted: u64,
}

impl std::ops::AddAssign for LineCounts {
    fn add_assign(&mut self, more: Self) {
        self.read += more.read;
        self.written += more.written;
        self.input += more.input;
        self.output += more.output;
        self.rejected += more.rejected;
        self.updated += more.updated;
        self.deleted += more.deleted;
    }
}

/// Rows that go from one run to another, with their own fields. They are held in memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ResultRows {
    pub fields: Fields,
    /// It has a column for each field, unless it has no rows.
    #[serde(skip)]
    pub batch: Batch,
}

/// The name of a file that goes from one run to another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResultFile {
    /// Absolute. A result holds each path once.
    pub path: PathBuf,
    pub role: FileRole,
    /// The step or entry that named it. The host fills in this and the two below.
    pub origin: String,
    /// The name of the transformation or job that holds the origin.
    pub parent: String,
    /// When it was named, in milliseconds since 1970.
    pub time: i64,
    pub comment: Option<String>,
}

/// What a file in a result is for. Entries that send or move files can choose by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileRole {
    #[default]
    General,
    Log,
    ErrorLine,
    Error,
    Warning,
}

impl FileRole {
    /// As Kettle spells them.
    pub const KETTLE: [(&'static str, Self); 5] = [
        ("GENERAL", Self::General),
        ("LOG", Self::Log),
        ("ERRORLINE", Self::ErrorLine),
        ("ERROR", Self::Error),
        ("WARNING", Self::Warning),
    ];
}

/// What a run is given by its caller.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Handed {
    pub rows: ResultRows,
    pub files: Vec<ResultFile>,
    /// Positional arguments, as on a command line.
    pub arguments: Vec<String>,
    pub previous: Previous,
}

/// How the job entry ended that came before the one that runs a file. See [`Outcome`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Previous {
    pub success: bool,
    pub errors: u64,
    pub exit_status: i32,
    pub lines: LineCounts,
    /// What it logged if that was kept, and otherwise why it failed.
    pub log: Option<String>,
}

impl From<&Outcome> for Previous {
    fn from(outcome: &Outcome) -> Self {
        let Outcome { success, errors, exit_status, lines, .. } = *outcome;
        let log = outcome.log.clone().or_else(|| outcome.failure.as_ref().map(Error::to_string));
        Self { success, errors, exit_status, lines, log }
    }
}

/// How far up the chain of callers a variable is set. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// The job that holds the entry, or the transformation that holds the step.
    Current,
    /// Up to the job that runs this file. It is an error if there is none.
    Parent,
    /// Up to the job that runs that job. It is an error if there is none.
    Grandparent,
    /// Up to the file that was started first.
    #[default]
    Root,
    /// Also the files that start later and take no variables from their callers.
    Process,
}

/// An option that names a transformation or a job to run. `samovar convert` knows it by its `format` in the schema,
/// converts that file too, and points the option at the twin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(extend("format" = "pipeline"))]
pub struct Reference(pub Template);

/// Which of the two sorts of file a child is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChildKind {
    #[default]
    Transformation,
    Job,
}

/// Where a child's parameter gets its value if none is listed, before it falls back on its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unlisted {
    #[default]
    Nowhere,
    /// The caller's variable of that name, whatever set it.
    Variable,
    /// The value that the caller was given for its own parameter of that name.
    Given,
}

/// One run of another file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Child {
    /// A path, or a folder and a name in the run's repository, with its variables filled in. It may lack its extension.
    pub file: String,
    pub kind: ChildKind,
    /// Values of parameters. An empty one leaves the parameter its default, and other names become variables.
    pub params: Vec<(String, String)>,
    /// Drop the names in `params` that the child does not declare.
    pub only_declared: bool,
    pub unlisted: Unlisted,
    /// Give the child a copy of the caller's variables.
    pub pass_variables: bool,
    pub handed: Handed,
    /// The least that a message must matter to reach `log_file` and [`Outcome::log`]. By default, as for the caller.
    pub log_level: Option<LogLevel>,
    /// A file that also takes the child's messages, whether it succeeds or not.
    pub log_file: Option<PathBuf>,
    /// Add to the log file, in place of starting it anew.
    pub append_log: bool,
    /// Return the child's messages in [`Outcome::log`].
    pub keep_log: bool,
    pub injection: Option<Injection>,
    /// The project's run configuration to run it with, in place of the caller's.
    pub run_configuration: Option<String>,
}

/// Changes to the XML of a Kettle transformation, which hold for one run of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Injection {
    /// Elements to add, each with the path of its parent. That of the root is empty.
    pub added: Vec<(String, Element)>,
    pub settings: Vec<Injected>,
    /// A file that takes the changed XML.
    pub save_as: Option<PathBuf>,
    /// Do not run it.
    pub only_save: bool,
}

/// The values for one setting of one step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Injected {
    pub step: String,
    /// What messages call the setting.
    pub key: String,
    /// For each Kettle step id that has the setting, or `*` for any, its path. One tag of that may be followed by `[]`:
    /// it is then repeated, once for each value. With `[!]`, the list that the file has is first emptied.
    pub paths: Vec<(String, String)>,
    /// A null leaves the tag as it is.
    pub values: Vec<Option<String>>,
    /// The one value is for all items that the list has.
    pub is_constant: bool,
}
