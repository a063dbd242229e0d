//! What went wrong, in a call or in a pipeline.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Why a call has no reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// What was asked for cannot be done as it stands.
    Invalid,
    /// The token, the host, the origin or the path is not allowed.
    Forbidden,
    /// Someone else has changed the file.
    Conflict,
}

/// A fault that loading, planning or a row has met.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    /// The id of the node at fault.
    pub node: Option<String>,
    pub message: String,
    pub help: Option<String>,
    /// The option at fault, as a path such as `fields[2].mask`.
    pub key: Option<String>,
    /// The place in that option's text, in UTF-16 units.
    pub span: Option<[usize; 2]>,
    pub field: Option<String>,
    pub value: Option<String>,
    /// Where the row at fault was read.
    pub file: Option<String>,
    pub line: Option<u64>,
    /// Names and values of the row at fault.
    pub row: Vec<(String, Option<String>)>,
}
