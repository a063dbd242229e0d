//! The designer's folders, its repository, and unsaved edits.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Choices, Document, Kind};

crate::calls! {
    "workspace": GetWorkspace => WorkspaceFacts,
    "pipelines": ListPipelines => Pipelines,
    "revision": GetRevision => Option<String>,
    "browse": Browse => Listing,
    "spell": SpellPath => String,
    "content": GetContent => FileContent,
    "session": GetSession => Session,
    "keep": KeepSession => (),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetWorkspace {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceFacts {
    /// This and the next are absolute.
    pub folder: String,
    pub data_folders: Vec<String>,
    pub has_repository: bool,
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ListPipelines {
    /// Those of the repository, and not those of the folder.
    pub stored: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Pipelines {
    pub files: Vec<PipelineFile>,
    /// The folder is too large to be searched to its end. What is left out lies deepest.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PipelineFile {
    /// As a document's.
    pub path: String,
    pub kind: Kind,
}

/// What `open` would give as the revision, even of a file that cannot be opened. Null if there is no such file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetRevision {
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Browse {
    pub folder: BrowsedFolder,
    /// Only names that hold this, in any letter case.
    pub filter: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum BrowsedFolder {
    /// Absolute, or from the designer's folder.
    At(String),
    /// The nearest that can be shown to what an option names.
    Near { document: Box<Document>, choices: Choices, written: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// It is absolute.
    pub folder: String,
    /// Folders come first.
    pub entries: Vec<FolderEntry>,
    /// How many more there are than are listed.
    pub more: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FolderEntry {
    pub name: String,
    pub is_folder: bool,
    /// In bytes. Only ordinary files have one.
    pub size: Option<u64>,
    /// In milliseconds since 1970.
    pub modified: Option<u64>,
}

/// How an option of the document names the absolute `path`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SpellPath {
    pub document: Document,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetContent {
    pub document: Document,
    pub choices: Choices,
    /// As an option spells it. Of the files that a wildcard stands for, the first is read.
    pub written: String,
    pub encoding: Option<String>,
    pub lines: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileContent {
    pub path: String,
    /// In bytes, as it is on the disk.
    pub size: u64,
    /// `gzip` or `zip`.
    pub packing: Option<String>,
    /// The one that was asked for, unless the file starts with the mark of another.
    pub encoding: String,
    /// It is no text, and has no lines.
    pub is_binary: bool,
    /// A very long one ends in `…`.
    pub lines: Vec<String>,
    pub has_more: bool,
    /// The first line with bytes that are no text in the encoding. They are shown as U+FFFD.
    pub undecodable_line: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetSession {}

/// What the user left open in the designer's folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub tabs: OpenTabs,
    pub drafts: Vec<Draft>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenTabs {
    pub paths: Vec<String>,
    pub active: Option<String>,
}

/// A tab's unsaved edits. Only one page ever writes the drafts of an id, so pages cannot replace each other's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub mark: DraftMark,
    /// The drafts of earlier pages that this one has gone on from.
    pub follows: Vec<DraftMark>,
    pub document: Document,
    /// That of the file that the edits were made to.
    pub revision: Option<String>,
    pub is_kettle: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DraftMark {
    /// A UUID.
    pub id: String,
    /// It grows with each edit.
    pub version: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct KeepSession {
    pub tabs: Option<OpenTabs>,
    pub drafts: Vec<Draft>,
    /// Drafts to drop, unless they have gone on to a later version.
    pub forget: Vec<DraftMark>,
}
