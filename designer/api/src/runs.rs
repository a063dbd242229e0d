//! Running a document, and the runs that are over.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Choices, Document, Problem};

crate::calls! {
    "run-options": GetRunOptions => RunOptions,
    "called-files": GetCalledFiles => Vec<String>,
    "run": StartRun => String,
    "find-run": FindRun => Option<String>,
    "run-progress": GetRunProgress => RunProgress,
    "stop-run": StopRun => (),
    "history": GetHistory => RunHistory,
    "past-run": GetPastRun => RunProgress,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetRunOptions {
    pub document: Document,
    pub environment: Option<String>,
}

/// What can be chosen for a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunOptions {
    pub params: Vec<RunParam>,
    pub environments: Vec<String>,
    pub configurations: Vec<String>,
    /// This and the next two hold for a run that chooses none.
    pub default_environment: Option<String>,
    pub default_configuration: Option<String>,
    pub default_level: LogLevel,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunParam {
    pub name: String,
    pub description: Option<String>,
    /// The project's value, or else the document's. A secret is `***`.
    pub default: Option<String>,
    pub is_secret: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum LogLevel {
    Error,
    Warning,
    Info,
    Detail,
    Debug,
}

/// The paths of the files that a document runs, at any depth, as far as they are known before it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetCalledFiles {
    pub document: Document,
    pub choices: Choices,
}

/// Runs a document with its unsaved edits, and gives the run's handle. It is a conflict if the file is running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StartRun {
    pub document: Document,
    pub choices: Choices,
    pub level: Option<LogLevel>,
    pub configuration: Option<String>,
}

/// The handle of the file's run, if one is going on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FindRun {
    pub path: String,
}

/// It waits a moment for the run to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetRunProgress {
    pub handle: String,
    /// The number of the last line of the log that the page has.
    pub after: u64,
}

/// The first interrupts the run, which then undoes what it wrote. The second ends its process at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StopRun {
    pub handle: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunProgress {
    pub run: RunSummary,
    /// Each after the one that it is in.
    pub phases: Vec<RunPhase>,
    pub phases_left_out: u64,
    pub log: Vec<LogLine>,
    /// Known once it has ended. A run of the history has only its `error`.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    /// As in `samovar history`. It is empty until the run has begun.
    pub id: String,
    pub status: RunStatus,
    /// In milliseconds since 1970.
    pub started: i64,
    pub seconds: f64,
    pub environment: Option<String>,
    /// Those that it was given. A secret has no value.
    pub params: Vec<(String, Option<String>)>,
    /// As the command line tells it.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum RunStatus {
    Running,
    Stopping,
    Succeeded,
    Failed,
    Stopped,
    Killed,
}

/// A timed piece of a run, or the sum of several that are alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunPhase {
    pub kind: RunPhaseKind,
    pub name: String,
    /// The position of the phase that it is in.
    pub parent: Option<usize>,
    /// In seconds from the start of the run.
    pub start: f64,
    pub seconds: f64,
    /// How many times it began, how many of them ended with no success, and how many have not ended.
    pub count: u64,
    pub failed: u64,
    pub unfinished: u64,
    pub error: Option<String>,
    pub rows: Option<StepRows>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum RunPhaseKind {
    Job,
    Transformation,
    Entry,
    Load,
    Plan,
    Connect,
    Query,
    Step,
    Commit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StepRows {
    pub read: u64,
    pub written: u64,
    pub rejected: u64,
    /// Seconds spent in the step, summed over the threads.
    pub busy: f64,
    /// Seconds into the run, and the greater of the rows read and written by then.
    pub samples: Vec<(f64, u64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LogLine {
    /// From 1. A gap shows where lines were left out.
    pub number: u64,
    /// In milliseconds since 1970.
    pub time: i64,
    pub level: LogLevel,
    /// The step or entry, after the files that it is in.
    pub source: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetHistory {
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunHistory {
    /// The file's newest runs, the newest first.
    pub runs: Vec<RunSummary>,
    pub is_off: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetPastRun {
    pub path: String,
    pub id: String,
}
