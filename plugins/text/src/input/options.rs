//! The options from which the text inputs are made up.

use samovar_plugin_api::Template;
use samovar_plugin_api::kettle::Element;
use samovar_reading::header::Matching;
use samovar_reading::{Files, Notes, Taking};
use samovar_toolkit::encoding::EncodingCheck;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filter::LineFilter;

/// The options that both steps have.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Reading {
    #[serde(flatten)]
    pub files: Files,
    /// The text between values.
    #[schemars(extend("format" = "separator", "x-everyday" = true))]
    pub separator: Template,
    /// The text around a value that holds separators or line breaks. Inside, it is written twice. It may be empty.
    #[schemars(extend("x-everyday" = true))]
    pub quote: Template,
    /// Text that makes a following quote or escape data inside a quote, and a following separator outside.
    pub escape: Option<Template>,
    /// The encoding, such as `windows-1252`, if it is not the run's. A byte order mark overrides it.
    #[schemars(extend("format" = "encoding", "x-everyday" = true))]
    pub encoding: Option<Template>,
    #[serde(flatten)]
    pub encoding_check: EncodingCheck,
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
    /// The length of the longest row, in MiB, up to 256. A quote that is not closed is reported after this much.
    pub max_row_mib: u32,
    /// The most columns that a header may have.
    pub max_columns: usize,
}

impl Default for Reading {
    fn default() -> Self {
        Self {
            files: Files::default(),
            separator: ",".into(),
            quote: "\"".into(),
            escape: None,
            encoding: None,
            encoding_check: EncodingCheck::default(),
            header: true,
            matching: Matching::Name,
            skip_lines: SkippedLines::Blank,
            drop_extra_values: false,
            lazy: false,
            max_row_mib: 16,
            max_columns: 65_536,
        }
    }
}

impl Reading {
    /// The tags that Kettle's two steps spell alike.
    pub fn from_kettle(step: &Element, matching: Matching) -> Self {
        Self {
            separator: step.optional("separator").unwrap_or_default(),
            quote: step.optional("enclosure").unwrap_or_default(),
            encoding: step.optional("encoding"),
            encoding_check: EncodingCheck::from_kettle(step),
            header: step.flag("header"),
            matching,
            skip_lines: if step.flag_or("noempty", true) { SkippedLines::Empty } else { SkippedLines::None },
            drop_extra_values: !step.flag("header"),
            ..Self::default()
        }
    }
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
    /// How many further lines each row is wrapped over. They are joined with nothing between them.
    pub wraps: usize,
    /// The pages of a printed report, each of which has the header and the footer.
    pub pages: Option<Pages>,
    #[serde(flatten)]
    pub taking: Taking,
    /// Count header lines towards `limit`.
    pub limit_counts_header: bool,
    /// Take a value of only spaces and tabs for null, even if it is not trimmed, unless its field has `null-if`.
    pub blank_is_null: bool,
    /// Where to list the lines that have bad values, if those do not reject their rows.
    pub bad_lines: Option<Notes>,
    /// Where to leave a note for each of `files` that is optional and not there.
    pub missing_files: Option<Notes>,
    /// Pass over a file that cannot be opened, with a warning. A fault further into a file still fails the step.
    pub skip_bad_files: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Pages {
    /// How many rows a page has.
    pub rows: usize,
    /// How many lines stand before the first page.
    #[serde(default)]
    pub lines_before: usize,
}

impl Default for Lines {
    fn default() -> Self {
        Self {
            layout: LineLayout::Delimited,
            header_lines: 1,
            footer_lines: 0,
            filters: Vec::new(),
            wraps: 0,
            pages: None,
            taking: Taking::default(),
            limit_counts_header: false,
            blank_is_null: false,
            bad_lines: None,
            missing_files: None,
            skip_bad_files: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LineLayout {
    /// At separators. An enclosed value may span lines.
    Delimited,
    /// At separators, but each line is a row whatever quotes it holds, and values with no field are dropped. With
    /// an empty separator and quote, a field is the whole line.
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
