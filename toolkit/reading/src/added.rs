//! Fields that tell of a row's file, its number and its bad values.

use std::ffi::OsStr;
use std::path::Path;

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Date, Error, Field, Format, Result, Type};
use samovar_toolkit::paths;
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Listed;

/// A field that is not read from a column.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct AddedField {
    /// The name of the field.
    pub name: String,
    /// What it holds.
    pub value: Fact,
    /// The length of the field, for writers that pad.
    #[serde(default)]
    pub length: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    /// The number of the row, from 1, through all files.
    RowNumber,
    /// The number of the row in its file, from 1.
    RowNumberInFile,
    /// The line of the file on which the row starts, or its row in the sheet, from 1.
    Line,
    /// The name of the sheet, or of the section of an INI file.
    Part,
    /// The full path of the file.
    Path,
    /// The path as the step or the incoming row gave it.
    GivenPath,
    /// The name of the file, without its folder.
    FileName,
    /// What follows the last dot of the name.
    Extension,
    /// The full path of the folder.
    Folder,
    /// The size of the file in bytes.
    Size,
    /// The size as a String.
    SizeAsText,
    /// Whether the name starts with a dot.
    Hidden,
    /// When the file was last changed.
    Modified,
    /// The path as a `file:` address.
    Uri,
    /// The address of the file system's root.
    RootUri,
    /// `file` or `folder`.
    Kind,
    /// Whether it is there.
    Exists,
    /// Whether it can be opened for reading.
    Readable,
    /// Whether its permissions let anyone write it.
    Writable,
    /// How many of the row's values were bad.
    ErrorCount,
    /// The fields whose values were bad, with tabs between them.
    ErrorFields,
    /// What was wrong with them, a line each.
    ErrorText,
}

impl AddedField {
    pub fn new(name: String, value: Fact) -> Self {
        Self { name, value, length: None }
    }

    /// Reads the path and the row number that most of Kettle's inputs can add.
    pub fn path_and_number(step: &Element, number: Fact) -> Vec<Self> {
        let path = [("include_field", Fact::Path, Some(250))].into_iter().filter(|_| step.flag("include"));
        Self::named_in(step, path.chain([("rownum_field", number, None)].into_iter().filter(|_| step.flag("rownum"))))
    }

    /// Reads the facts about the file with which those end.
    pub fn file_facts(step: &Element, size: Fact) -> Vec<Self> {
        let tags = [
            ("shortFileFieldName", Fact::FileName, Some(100)),
            ("extensionFieldName", Fact::Extension, Some(100)),
            ("pathFieldName", Fact::Folder, Some(100)),
            ("sizeFieldName", size, None),
            ("hiddenFieldName", Fact::Hidden, None),
            ("lastModificationTimeFieldName", Fact::Modified, None),
            ("uriNameFieldName", Fact::Uri, Some(100)),
            ("rootUriNameFieldName", Fact::RootUri, Some(100)),
        ];
        Self::named_in(step, tags)
    }

    /// Both of the above.
    pub fn from_kettle(step: &Element) -> Vec<Self> {
        [Self::path_and_number(step, Fact::RowNumber), Self::file_facts(step, Fact::Size)].concat()
    }

    /// A field for each tag that holds a name, with its length.
    pub fn named_in<'a>(step: &Element, tags: impl IntoIterator<Item = (&'a str, Fact, Option<u32>)>) -> Vec<Self> {
        let field = |(tag, value, length)| Some(Self { name: step.optional(tag)?, value, length });
        tags.into_iter().filter_map(field).collect()
    }

    pub fn field(&self) -> Field {
        let kind = match self.value {
            Fact::RowNumber | Fact::RowNumberInFile | Fact::Line | Fact::Size | Fact::ErrorCount => Type::Integer,
            Fact::Hidden | Fact::Exists | Fact::Readable | Fact::Writable => Type::Boolean,
            Fact::Modified => Type::Date,
            _ => Type::String,
        };
        Field::new(&self.name, kind).with_format(Format { length: self.length, ..Format::default() })
    }
}

impl Fact {
    /// The value for all rows of a file. It is null for facts about single rows.
    pub fn of_file(self, file: &Listed) -> Result<Value> {
        let failed = |cause| Error::io("look at", &file.path, &cause);
        let text = |text: Option<&OsStr>| text.map_or(Value::Null, |text| Value::String(text.to_string_lossy().into()));
        let path = paths::full(&file.path).map_err(failed)?;
        let metadata = || file.readable().metadata().map_err(failed);
        Ok(match self {
            Self::Path => text(Some(path.as_os_str())),
            Self::GivenPath => Value::String(file.given.clone()),
            Self::FileName => text(path.file_name()),
            Self::Extension => text(path.extension()),
            Self::Folder => text(path.parent().map(Path::as_os_str)),
            Self::Size => {
                Some(metadata()?).filter(|it| !it.is_dir()).map_or(Value::Null, |it| Value::Integer(it.len() as i64))
            }
            Self::Kind => Value::String(if metadata()?.is_dir() { "folder" } else { "file" }.into()),
            Self::Exists => Value::Boolean(metadata().is_ok()),
            Self::Readable => Value::Boolean(file.is_pipe() || std::fs::File::open(file.readable()).is_ok()),
            Self::Writable => Value::Boolean(!metadata()?.permissions().readonly()),
            Self::SizeAsText => Value::String(metadata()?.len().to_string()),
            Self::Hidden => {
                Value::Boolean(path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")))
            }
            Self::Modified => Value::Date(Date::from(metadata()?.modified().map_err(failed)?).millis),
            Self::Uri if paths::is_remote(&path) => text(Some(path.as_os_str())),
            Self::RootUri if paths::is_remote(&path) => {
                Value::String(file.name().split_inclusive('/').take(3).collect())
            }
            Self::Uri => Value::String(format!("file://{}", path.display())),
            Self::RootUri => Value::String("file:///".into()),
            _ => Value::Null,
        })
    }
}
