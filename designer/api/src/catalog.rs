//! The types of step and entry that the server knows, those of plugins included.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::Kind;

crate::calls! {
    "catalog": GetCatalog => Catalog,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetCatalog {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    pub types: Vec<NodeType>,
    /// The JSON Schemas of the keys that all steps have, and all entries.
    pub step_schema: Value,
    pub entry_schema: Value,
    /// Those of a file's top-level keys.
    pub transformation_schema: Value,
    pub job_schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NodeType {
    /// The kind of file that it stands in.
    pub kind: Kind,
    pub r#type: String,
    /// Its name for people, such as "CSV input".
    pub title: String,
    pub category: String,
    /// One sentence.
    pub summary: String,
    /// Its ids in Kettle, for searching.
    pub kettle: Vec<String>,
    /// Whether hops may reach its `from`.
    pub takes_rows: bool,
    /// The keys of its named inputs.
    pub inputs: Vec<String>,
    /// The named outputs that it has whatever its options, such as `true` and `false`. `errors` is not listed.
    pub outputs: Vec<String>,
    /// Whether it can look at its file and propose its fields.
    pub infers: bool,
    /// The JSON Schema of its own options.
    pub schema: Value,
    /// The shared library that it comes from.
    pub library: Option<String>,
}
