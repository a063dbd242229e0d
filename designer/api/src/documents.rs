//! Opening and saving files.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Document;

crate::calls! {
    "open": Open => Opened,
    "save": Save => Saved,
    "text": GetText => String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Open {
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub document: Document,
    /// Stands for what the file holds now.
    pub revision: String,
    /// It is Kettle's XML, which is never written: saving makes a TOML file.
    pub is_kettle: bool,
    /// What the file holds that the drawing does not.
    pub left_out: Vec<String>,
}

/// It fails with a conflict, and writes nothing, if the target is not at `revision`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Save {
    pub document: Document,
    /// Where to write. The page then keeps this as the document's path.
    pub target: String,
    /// Null if the target must not exist yet.
    pub revision: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    pub revision: String,
    /// What the page is to go on with, if saving has changed more than the path, as a conversion does.
    pub document: Option<Document>,
    /// What the user should know, such as the variables that now stand for passwords.
    pub remarks: Vec<String>,
}

/// The TOML that saving would write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetText {
    pub document: Document,
}
