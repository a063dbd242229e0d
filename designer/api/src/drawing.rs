//! A transformation or a job as the page edits it: nodes, and hops that join them by id, so that names can change.
//!
//! Unlike the engine's model it may be unfinished or wrong in any way, and can still be saved and opened.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

/// Keys and values as they are spelt in the TOML file.
pub type Options = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Transformation,
    Job,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Drawing {
    pub kind: Kind,
    /// The file's top-level keys, such as `name`, `params` and `connections`, but for its nodes, `canvas` and `notes`.
    /// A job's `start` holds a node's id. A connection is always a table.
    pub properties: Options,
    /// In the file's order.
    pub nodes: Vec<Node>,
    /// In the order of their lists in the file.
    pub hops: Vec<Hop>,
    pub notes: Vec<Note>,
}

/// A step or a job's entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    /// It never changes. For a node of [`Document::base`], it is the name that the node has there.
    pub id: String,
    pub name: String,
    pub r#type: String,
    /// Its corner on the canvas. The page lays out nodes that have none.
    pub at: Option<[i32; 2]>,
    /// All its keys but `type` and those that are hops. In lists of tables, the short form is spelt out.
    /// A list in `distribute` holds ids. A name that leads to no node stays under the key of its hops, and a whole number
    /// that JavaScript would round is text.
    pub options: Options,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hop {
    pub id: String,
    /// The id of the node that it leaves.
    pub from: String,
    /// In a transformation, a named output such as `false` or `errors`, and null for the main one.
    /// In a job, `on-success`, `on-failure` or `always`.
    pub output: Option<String>,
    /// The id of the node that it reaches.
    pub to: String,
    /// In a transformation, the key that holds it if that is not `from`: a named input such as `lookup`, or `after`.
    pub input: Option<String>,
    pub disabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub id: String,
    pub text: String,
    pub at: [i32; 2],
    pub size: Option<[i32; 2]>,
    pub bold: bool,
    pub italic: bool,
    /// As `#rrggbb`.
    pub color: Option<String>,
    pub background: Option<String>,
}

/// A file with its unsaved edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    /// From the designer's folder, with `/` between the names, or `repo:/PATH`. The file need not exist.
    pub path: String,
    /// The TOML that the drawing began as, which holds the comments and the layout of the text. It is empty for a new
    /// file, and stays the same across saves.
    pub base: String,
    pub drawing: Drawing,
}

/// What the user has chosen for planning, previews and runs of a document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Choices {
    pub params: BTreeMap<String, String>,
    /// An environment of the project's file. Without it, the one that the server was started with.
    pub environment: Option<String>,
}
