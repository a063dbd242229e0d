//! What a data file holds.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Choices, Document, Options};

crate::calls! {
    "infer": Infer => Inferred,
}

/// Has a reader of the document look at its file. It changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Infer {
    pub document: Document,
    pub choices: Choices,
    pub r#type: String,
    /// The step's options, which the reader keeps to. That holds for its `fields` too.
    pub options: Options,
    /// How many rows to look at, or null for all.
    pub rows: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Inferred {
    /// It is another than was asked if only that can read the file.
    pub r#type: String,
    /// All options of the step that is proposed, but for `fields`, which the `columns` give.
    pub options: Options,
    #[ts(type = "number")]
    pub rows: u64,
    /// There are no more rows than those.
    pub is_whole: bool,
    /// How the file is written, as a label and a text.
    pub findings: Vec<(String, String)>,
    pub columns: Vec<ScannedColumn>,
    pub questions: Vec<OpenQuestion>,
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ScannedColumn {
    /// Its entry in the step's `fields`.
    pub field: Options,
    /// The other types that take all its values, each as changes to `field`, among which a null takes its key away.
    pub other_types: Vec<Options>,
    #[ts(type = "number")]
    pub nulls: u64,
    pub min: Option<String>,
    pub max: Option<String>,
    #[ts(type = "number")]
    pub length: u64,
    pub examples: Vec<String>,
    pub remark: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenQuestion {
    pub text: String,
    /// The column that it is about, which stays text until it is answered. Without one it is about the file: the
    /// proposal then follows the first answer, and any other needs a new call.
    pub column: Option<usize>,
    pub answers: Vec<OfferedAnswer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OfferedAnswer {
    pub label: String,
    pub example: String,
    /// To the column's field, or else to the step's options.
    pub changes: Options,
}
