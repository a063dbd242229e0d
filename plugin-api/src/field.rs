//! Fields: a name, one of Kettle's eight types, and the settings that shape a value as text.

use std::fmt;

use arrow_schema::{DataType, TimeUnit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The type of a field's values. Every field may also hold null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Type {
    /// Text.
    #[default]
    String,
    /// A whole number of 64 bits.
    Integer,
    /// A floating-point number of 64 bits.
    Number,
    /// An exact decimal of any size.
    BigNumber,
    /// True or false.
    Boolean,
    /// An instant, to the millisecond.
    Date,
    /// An instant, to the nanosecond.
    Timestamp,
    /// Bytes.
    Binary,
}

impl Type {
    pub const ALL: [Type; 8] = [
        Self::String,
        Self::Integer,
        Self::Number,
        Self::BigNumber,
        Self::Boolean,
        Self::Date,
        Self::Timestamp,
        Self::Binary,
    ];

    /// The name in messages and in Kettle's files.
    pub fn name(self) -> &'static str {
        match self {
            Self::String => "String",
            Self::Integer => "Integer",
            Self::Number => "Number",
            Self::BigNumber => "BigNumber",
            Self::Boolean => "Boolean",
            Self::Date => "Date",
            Self::Timestamp => "Timestamp",
            Self::Binary => "Binary",
        }
    }

    /// The type with this [`name`](Self::name), in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// The Arrow type of a column. A BigNumber is its decimal text (`-12.50`, with no exponent), a Date counts
    /// milliseconds since 1970 UTC, and a Timestamp nanoseconds.
    pub fn storage(self) -> DataType {
        match self {
            Self::String | Self::BigNumber => DataType::Utf8View,
            Self::Integer => DataType::Int64,
            Self::Number => DataType::Float64,
            Self::Boolean => DataType::Boolean,
            Self::Date => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
            Self::Timestamp => DataType::Decimal128(38, 0),
            Self::Binary => DataType::BinaryView,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number | Self::BigNumber)
    }

    pub fn is_instant(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The sides of a text from which spaces, tabs and line breaks are taken off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Trim {
    #[default]
    None,
    Left,
    Right,
    Both,
}

/// How a field's values are read from text and written as text. It travels with the field from step to step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Format {
    /// A number mask such as `#,##0.00`, or a date mask such as `yyyy-MM-dd`.
    #[schemars(extend("format" = "mask"))]
    pub mask: Option<String>,
    /// The decimal symbol, if it is not `.`.
    pub decimal: Option<String>,
    /// The symbol between groups of digits, if it is not `,`.
    pub grouping: Option<String>,
    /// The text for `¤` in a mask, if it is not `$`.
    pub currency: Option<String>,
    /// The count of characters or digits. It never cuts a value in a row.
    pub length: Option<u32>,
    /// The count of digits after the decimal symbol. It never rounds a value in a row.
    pub precision: Option<u32>,
    /// With no mask, write a number with zeros up to `length` and `precision`, after a space or a minus sign.
    pub zero_pad: bool,
    /// The sides from which whitespace is taken off.
    pub trim: Trim,
    /// The language of month and weekday names, such as `de` or `fr_FR`.
    pub locale: Option<String>,
    /// The time zone of dates as text, if it is not that of the process.
    #[schemars(extend("format" = "time-zone"))]
    pub time_zone: Option<String>,
    /// Carry over parts of a date that are out of range, in place of refusing them.
    pub lenient_dates: bool,
    /// Ignore text that follows the end of a date mask, such as a time, in place of refusing it.
    pub ignore_after_date: bool,
    /// Ignore text that follows a number, in place of refusing it.
    pub lenient_numbers: bool,
    /// Take `.` for the decimal symbol in a BigNumber that does not fit `decimal`, in place of refusing it.
    pub lenient_point: bool,
    /// Read any text in a file that does not mean true as false, in place of refusing what means neither.
    pub lenient_booleans: bool,
    /// The encoding between a String and a Binary, if it is not UTF-8.
    #[schemars(extend("format" = "encoding"))]
    pub encoding: Option<String>,
}

/// What a sort leaves on each of its key fields, for later comparisons to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct SortMarks {
    pub ignore_case: bool,
    pub descending: bool,
}

/// A named, typed column of a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
    #[serde(default)]
    pub format: Format,
    #[serde(default)]
    pub marks: SortMarks,
}

impl Field {
    pub fn new(name: impl Into<String>, kind: Type) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    pub fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    pub fn renamed(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Whether `name` is this field's, in any letter case.
    pub fn is_named(&self, name: &str) -> bool {
        if self.name.is_ascii() && name.is_ascii() {
            return self.name.eq_ignore_ascii_case(name);
        }
        self.name.to_lowercase() == name.to_lowercase()
    }
}

/// The fields of a stream, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fields(pub Vec<Field>);

impl Fields {
    /// The position of the field `name`, in any letter case.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|field| field.is_named(name))
    }

    /// As [`position`](Self::position), with an error that suggests what was meant.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| {
            let names = self.0.iter().map(|field| field.name.as_str());
            Error::new("the incoming rows have no such field").with_field(name).suggesting(name, "fields", names)
        })
    }
}

impl std::ops::Deref for Fields {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self(fields.into_iter().collect())
    }
}
