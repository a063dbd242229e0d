//! Opening and saving files.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Document;

crate::calls! {
    "open": Open => Opened,
    "save": Save => Saved,
    "text": GetText => String,
    "callers": ListCallers => Callers,
    "repoint": Repoint => String,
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

/// The paths of a Kettle file, and of the TOML file that it has become.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Conversion {
    pub old: String,
    pub new: String,
}

/// The files that still run the old one, in the designer's folder or else in the repository that holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ListCallers {
    pub conversion: Conversion,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Callers {
    pub callers: Vec<Caller>,
    /// The files that are too broken to tell.
    pub unread: Vec<String>,
    /// There were too many files to look at all.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Caller {
    pub path: String,
    pub revision: String,
    pub is_kettle: bool,
    pub calls: Vec<CallSite>,
    /// Why none of its calls can be repointed.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallSite {
    /// The name of the step or the entry.
    pub node: String,
    /// How it names the old file.
    pub before: String,
    /// How it would name the new one.
    pub after: Option<String>,
}

/// Changes a caller as [`ListCallers`] has shown, unless it is no longer at `revision`. It answers with the new revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Repoint {
    pub conversion: Conversion,
    pub caller: String,
    pub revision: String,
    /// The user has chosen to change Kettle's XML, which is refused otherwise.
    pub changes_kettle: bool,
}
