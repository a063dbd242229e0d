//! What a transformation's file and a job's have in common.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Connection, LogTables, Note, Param, PathsFrom, UnknownVariables, connection};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Header {
    /// The version of the file format. A file without it is of version 1.
    pub format: Option<u32>,
    /// The name in messages, if it is not the file's.
    pub name: Option<String>,
    /// What the file is for.
    pub description: Option<String>,
    /// All else that there is to say about it.
    pub extended_description: Option<String>,
    /// Where relative paths start.
    pub paths_from: PathsFrom,
    /// What becomes of a `${NAME}` that has no value.
    pub unknown_variables: UnknownVariables,
    /// Also take variables from kettle.properties, as the weakest of all.
    pub kettle_properties: bool,
    /// Variables that `-p NAME=VALUE` sets for one run.
    pub params: IndexMap<String, Param>,
    /// Databases, by the names that steps and entries know them by.
    #[serde(deserialize_with = "connection::either_spelling")]
    #[schemars(with = "IndexMap<String, connection::Spelling>")]
    pub connections: IndexMap<String, Connection>,
    /// Tables that keep a record of the runs.
    pub log_tables: LogTables,
    /// Where each step or entry is drawn, as `[x, y]`.
    pub canvas: IndexMap<String, [i32; 2]>,
    /// Comments on the canvas.
    pub notes: Vec<Note>,
}
