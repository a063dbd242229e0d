//! The tables in which a file keeps a record of its runs, as in Kettle.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LogTables {
    /// It gets a row for each run.
    pub runs: Option<LogTable>,
    /// It gets a row for each step of a run, or for each turn of a job's entry.
    pub parts: Option<LogTable>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct LogTable {
    /// The name of one of the file's connections.
    pub connection: String,
    /// The schema that holds the table.
    #[serde(default)]
    pub schema: Option<String>,
    /// The table, which must exist.
    pub table: String,
    /// What each column holds, by the column's name.
    pub columns: IndexMap<String, Logged>,
    /// For a count of rows in the table of a transformation's runs: the step to take it from. Without one it is 0.
    #[serde(default)]
    pub counted_at: IndexMap<Logged, String>,
    /// Rows that are older than so many days are deleted.
    #[serde(default)]
    pub keep_days: Option<String>,
}

/// What a column of a log table can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Logged {
    /// The run's number, which is one more than the greatest in the table of runs.
    Batch,
    /// A text that no other row has.
    Channel,
    /// The name of the transformation or the job.
    Name,
    /// The name of the step or the entry.
    Part,
    /// Always 0.
    Copy,
    /// `start`, and then `end`, or `stop` if the run was stopped or a transformation has failed.
    Status,
    Read,
    Written,
    Updated,
    Input,
    Output,
    Rejected,
    Errors,
    /// The `range-end` of the last run without errors.
    RangeStart,
    /// When the run began.
    RangeEnd,
    /// The same, for Kettle's `REPLAYDATE` and `DEPDATE`.
    Began,
    /// When the row was written.
    Time,
    /// The messages of the run.
    Log,
    Server,
    User,
    /// The word `SAMOVAR`.
    Client,
    /// The entry at which a job starts.
    FirstEntry,
    /// Whether the entry's outcome was true.
    Success,
    ResultRows,
    ResultFiles,
}
