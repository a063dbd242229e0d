//! The rows that leave a step.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Choices, Document, Field, Problem};

crate::calls! {
    "preview": GetPreview => Preview,
}

/// It writes nothing. A newer one of the same path stops one that is still going on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetPreview {
    pub document: Document,
    pub choices: Choices,
    pub node: String,
    pub output: Option<String>,
    /// How many at most.
    pub rows: usize,
    /// The user has asked for rows from a database or the network. They serve later calls too.
    pub fetch: bool,
    /// The user has asked for the true rows, however long they take, in place of those of a sample.
    pub whole: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// The step gives no more rows than these.
    pub is_complete: bool,
    /// It comes from only so many rows of each source, so a run would give other rows.
    pub sampled: Option<usize>,
    /// The ids of the steps that wait for `fetch`. There are then no rows.
    pub needs_fetch: Vec<String>,
    /// When the oldest fetched rows that it uses were fetched, in milliseconds since 1970.
    pub fetched_at: Option<i64>,
    /// Why there are no rows, or no more.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Column {
    pub field: Field,
    /// Under the field's format. Long ones are cut, and end in `…`.
    pub values: Vec<Option<String>>,
    pub nulls: usize,
    pub distinct: usize,
    /// Ranges of numbers and dates in their order, and otherwise the commonest values.
    pub histogram: Vec<Bar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Bar {
    pub label: String,
    pub count: usize,
}
