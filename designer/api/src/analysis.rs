//! What planning finds out about a document, however unfinished it is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Choices, Document, Options, Problem};

crate::calls! {
    "analyse": Analyse => Analysis,
    "trace": Trace => Vec<Ancestor>,
}

/// It changes nothing, and reaches no database or network unless the user has asked for that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Analyse {
    pub document: Document,
    pub choices: Choices,
    /// The user has asked for what only a database or the network can tell. The answers serve later calls too.
    pub fetch: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    /// By id.
    pub nodes: BTreeMap<String, NodeFacts>,
    pub problems: Vec<Problem>,
    /// The names of the connections that the document can use, the project's included.
    pub connections: Vec<String>,
    /// The names of the variables that have a value.
    pub variables: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NodeFacts {
    /// The fields that come in, by key: `from`, or a named input. They are given for a faulty step too.
    pub inputs: BTreeMap<String, Vec<Field>>,
    /// The main one first. There are none if the step could not be planned.
    pub outputs: Vec<OutputFacts>,
    /// Its fields wait for `fetch`.
    pub needs_fetch: bool,
    /// Such as which way a script runs.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OutputFacts {
    /// Null for a main output that has no name.
    pub name: Option<String>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub name: String,
    /// As in TOML, such as `big-number`.
    pub r#type: String,
    /// Those of its settings that are not the default, such as `mask`.
    pub format: Options,
    pub change: Change,
}

/// What the step that gives a field has done to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Kept,
    New,
    /// Its values, type, format or name.
    Changed,
}

/// Follows a field back through the steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    pub document: Document,
    pub choices: Choices,
    pub node: String,
    pub output: Option<String>,
    pub field: String,
}

/// A field as it leaves a step. The first of a trace is the one that was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Ancestor {
    pub node: String,
    pub field: Field,
    /// The positions in the trace of the fields that it is, or is made from. A source's field has none.
    pub from: Vec<usize>,
}
