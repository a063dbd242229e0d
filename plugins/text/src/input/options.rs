//! The options from which the text inputs are made up.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Result, Template};
use samovar_toolkit::declared::DeclaredField;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::added::AddedField;
use super::filter::LineFilter;

/// The options that both steps have.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Reading {
    /// The file, or `-` for standard input. `*` and `?` in its name match several files, which are read in order of
    /// name. A gzip file is unpacked.
    #[schemars(extend("format" = "path"))]
    pub path: Option<Template>,
    /// A field of the incoming rows that names the files, in place of `path`.
    #[schemars(extend("format" = "field"))]
    pub path_field: Option<String>,
    /// The text between values.
    #[schemars(extend("format" = "separator", "x-everyday" = true))]
    pub separator: Template,
    /// The text around a value that holds separators or line breaks. Inside, it is written twice. It may be empty.
    #[schemars(extend("x-everyday" = true))]
    pub enclosure: Template,
    /// Text that makes a following enclosure or escape data inside an enclosure, and a following separator outside.
    pub escape: Option<Template>,
    /// The encoding, such as `windows-1252`, if it is not UTF-8. A byte order mark overrides it.
    #[schemars(extend("format" = "encoding", "x-everyday" = true))]
    pub encoding: Option<Template>,
    /// Whether each file starts with a line of column names.
    #[schemars(extend("x-everyday" = true))]
    pub header: bool,
    /// How fields find their columns under a header. With no header they go by position.
    #[serde(rename = "match")]
    pub matching: Matching,
    /// Which lines are passed over for holding nothing.
    pub skip_lines: SkippedLines,
    /// Drop values that lie past the last column, in place of rejecting their rows.
    pub drop_extra_values: bool,
    /// Leave values as text until a step needs them. A bad one then fails that step, and is no error if none reads it.
    pub lazy: bool,
    /// The length of the longest row, in MiB, up to 256. An enclosure that is not closed is reported after this much.
    pub max_row_mib: u32,
    /// Facts about each row and its file, as further fields.
    pub add: Vec<AddedField>,
    /// Add the files to the result, for the job that runs this pipeline.
    pub add_to_result: bool,
}

impl Default for Reading {
    fn default() -> Self {
        Self {
            path: None,
            path_field: None,
            separator: ",".into(),
            enclosure: "\"".into(),
            escape: None,
            encoding: None,
            header: true,
            matching: Matching::Name,
            skip_lines: SkippedLines::Blank,
            drop_extra_values: false,
            lazy: false,
            max_row_mib: 16,
            add: Vec::new(),
            add_to_result: false,
        }
    }
}

impl Reading {
    /// The tags that Kettle's two steps spell alike.
    pub fn from_kettle(step: &Element, matching: Matching) -> Self {
        Self {
            separator: step.optional("separator").unwrap_or_default(),
            enclosure: step.optional("enclosure").unwrap_or_default(),
            encoding: step.optional("encoding"),
            header: step.flag("header"),
            matching,
            skip_lines: if step.flag_or("noempty", true) { SkippedLines::Empty } else { SkippedLines::None },
            drop_extra_values: !step.flag("header"),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Matching {
    /// By name, ignoring letter case and surrounding spaces. A missing column is an error unless its field is optional.
    #[default]
    Name,
    /// In order, whatever the header says.
    Position,
    /// By name if the header names every field or holds only names of fields, and otherwise in order.
    NameOrPosition,
    /// As `name-or-position`, but any column of exactly a field's name goes to that field, and the rest go in order.
    NameThenPosition,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SkippedLines {
    /// Those that are empty or hold only spaces.
    Blank,
    /// Only those that are empty.
    Empty,
    /// None: an empty line is a row of nulls, or a line of the header or footer.
    None,
}

impl SkippedLines {
    pub fn include(self, line: &[u8]) -> bool {
        match self {
            Self::Blank => line.iter().all(|&byte| byte == b' '),
            Self::Empty => line.is_empty(),
            Self::None => false,
        }
    }
}

/// A field that is read from a column.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct InputField {
    #[serde(flatten)]
    pub declared: DeclaredField,
    /// The header may lack it, and then it is null.
    #[serde(default)]
    pub optional: bool,
    /// Text that stands for null, in any letter case.
    #[serde(default)]
    pub null_if: Option<String>,
    /// The text to read in place of an empty value.
    #[serde(default)]
    pub if_empty: Option<String>,
    /// Put the value of the row before in place of a null.
    #[serde(default)]
    pub repeat: bool,
}

impl From<DeclaredField> for InputField {
    fn from(declared: DeclaredField) -> Self {
        Self { declared, optional: false, null_if: None, if_empty: None, repeat: false }
    }
}

impl InputField {
    pub fn from_kettle(field: &Element) -> Result<Self> {
        Ok(Self {
            null_if: field.optional("nullif"),
            if_empty: field.optional("ifnull"),
            repeat: field.flag("repeat"),
            ..DeclaredField::from_kettle(field)?.into()
        })
    }
}

/// The options that only `text-input` has: which lines are rows, and how they are read.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Lines {
    /// How a line is cut into values.
    pub layout: LineLayout,
    /// How many lines the header has. The last holds the names.
    pub header_lines: usize,
    /// How many lines to leave out at the end of each file.
    pub footer_lines: usize,
    /// Which lines below the header to leave out.
    pub filters: Vec<LineFilter>,
    /// The most rows to read, from all files together.
    pub limit: Option<u64>,
    /// Count header lines towards `limit`.
    pub limit_counts_header: bool,
    /// Take a value of only spaces for null, even if it is not trimmed, unless its field has `null-if`.
    pub blank_is_null: bool,
    /// What becomes of a row with a value that cannot be read.
    pub bad_values: BadValues,
}

impl Default for Lines {
    fn default() -> Self {
        Self {
            layout: LineLayout::Delimited,
            header_lines: 1,
            footer_lines: 0,
            filters: Vec::new(),
            limit: None,
            limit_counts_header: false,
            blank_is_null: false,
            bad_values: BadValues::Reject,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LineLayout {
    /// At separators. An enclosed value may span lines.
    Delimited,
    /// At separators, but each line is a row whatever enclosures it holds, and values with no field are dropped. With
    /// an empty separator and enclosure, a field is the whole line.
    Lines,
    /// At each field's `position` and `length`, which count characters.
    Fixed,
    /// As `fixed`, counting bytes.
    FixedBytes,
}

impl LineLayout {
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Fixed | Self::FixedBytes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BadValues {
    /// It goes to the error output, or fails the run if nothing takes that.
    Reject,
    /// It goes on, with null for the value.
    Null,
    /// It is left out.
    Skip,
}
