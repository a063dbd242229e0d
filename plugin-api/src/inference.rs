//! How a reader looks at its file and proposes options, for `samovar infer` and the designer's Get Fields.
//!
//! Guessing is an act of design, whose result is written down: a run never guesses. What the sample cannot tell is a
//! [`Question`], and the proposal holds what is safe until it is answered.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Result, parse_config};

/// Keys and values as they are spelt in TOML. Among changes, a null takes its key away.
pub type Options = Map<String, Value>;

/// Stands in [`Step::INFERS`](crate::Step::INFERS) for the files whose extension no step claims.
pub const ANY_EXTENSION: &str = "*";

/// What a reader is asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    /// Those that the user has set, `path` among them. The reader keeps to them.
    pub options: Options,
    /// How many rows to look at, if not all.
    pub rows: Option<u64>,
}

impl Probe {
    /// The step with the user's options, and its defaults for the rest.
    pub fn config<S: DeserializeOwned>(&self) -> Result<S> {
        parse_config(&self.options.clone().into())
    }

    /// Whether the user has chosen the option, be it the default.
    pub fn is_set(&self, key: &str) -> bool {
        self.options.get(key).is_some_and(|value| !value.is_null())
    }
}

/// What a reader has found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Inference {
    /// The changes to the step's options, but for `fields`, which the `columns` give.
    pub options: Options,
    /// How many rows it has looked at.
    pub rows: u64,
    /// There are no more rows than those.
    pub is_whole: bool,
    /// How the file is written, as pairs such as `Separator` and `semicolon`.
    pub findings: Vec<(String, String)>,
    pub columns: Vec<ColumnScan>,
    pub questions: Vec<Question>,
    /// What the user should know of the file.
    pub remarks: Vec<String>,
    /// A type of step that can read the file, if this one cannot.
    pub better_type: Option<String>,
}

/// What the sample holds in one column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct ColumnScan {
    /// Its entry in the step's `fields`, with `name` and, unless it is text, `type`.
    pub field: Options,
    /// The other types that take all its values, each as changes to `field`.
    pub other_types: Vec<Options>,
    pub nulls: u64,
    /// The least and the greatest value under the proposed type, as the file spells them.
    pub min: Option<String>,
    pub max: Option<String>,
    /// That of the longest value, in characters.
    pub length: u64,
    pub examples: Vec<String>,
    /// Such as why it stays text.
    pub remark: Option<String>,
}

/// What only the user can tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub text: String,
    /// The position of the column that it is about, which stays text until it is answered. Without one it is about the
    /// file: the proposal then follows the first answer, and the reader is to be asked again with any other.
    pub column: Option<usize>,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// Such as `day first`.
    pub label: String,
    /// What a value of the file then means.
    pub example: String,
    /// To the column's field, or else to the step's options.
    pub changes: Options,
}

impl Inference {
    /// Makes `options` those of the step that is proposed.
    pub fn apply_to(&self, options: &mut Options) {
        change(options, &self.options);
        if !self.columns.is_empty() {
            options.shift_remove("fields");
            options.insert("fields".into(), self.columns.iter().map(|column| column.field.clone()).collect());
        }
    }
}

/// Sets each of `changes` in `options`.
pub fn change(options: &mut Options, changes: &Options) {
    for (key, value) in changes {
        match value {
            Value::Null => options.shift_remove(key),
            _ => options.insert(key.clone(), value.clone()),
        };
    }
}

/// The error of a step that is asked, and does not look at files.
pub(crate) fn not_offered(step_type: &str) -> Error {
    Error::new(format!("`{step_type}` cannot take its fields from a file"))
}
