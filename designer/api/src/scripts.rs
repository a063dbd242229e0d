//! Scripts and conditions.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Field, Options};

crate::calls! {
    "functions": GetFunctions => Vec<ScriptFunction>,
    "translate": Translate => Vec<Translation>,
    "equivalent": GetEquivalent => EquivalentStep,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetFunctions {}

/// A function or an operator, as `samovar functions` lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ScriptFunction {
    pub name: String,
    pub group: String,
    pub about: String,
    /// Such as `(String, Integer) -> String`.
    pub forms: Vec<String>,
    /// Expressions, each with its result.
    pub examples: Vec<(String, String)>,
    /// Its names in Kettle, SQL and other languages, for searching.
    pub known_as: Vec<String>,
}

/// Reads a text as each language that Kettle is scripted in. There are no readings of a text that is Rhai already.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Translate {
    pub text: String,
    /// The fields that come in.
    pub fields: Vec<Field>,
    /// It is to be one expression that gives true or false.
    pub is_condition: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Translation {
    /// Its name for people.
    pub language: String,
    pub rhai: Option<String>,
    /// Why there is no Rhai.
    pub refusal: Option<String>,
}

/// The step that `samovar convert` would write in place of this one, such as a script for JavaScript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetEquivalent {
    pub r#type: String,
    pub options: Options,
    /// The fields that come in.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EquivalentStep {
    pub r#type: String,
    /// With those that all steps have, such as `description`.
    pub options: Options,
}
