//! The tests by which a row of a table matches a key.

use samovar_plugin_api::Field;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a column, on the left, is compared with a field. A null matches nothing unless it says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Comparator {
    /// They are equal.
    #[default]
    #[serde(rename = "=")]
    Equal,
    /// They are equal, or both are null.
    EqualOrBothNull,
    /// They differ.
    #[serde(rename = "<>")]
    NotEqual,
    /// The column is less.
    #[serde(rename = "<")]
    Less,
    /// The column is less or equal.
    #[serde(rename = "<=")]
    AtMost,
    /// The column is greater.
    #[serde(rename = ">")]
    Greater,
    /// The column is greater or equal.
    #[serde(rename = ">=")]
    AtLeast,
    /// The column fits the field's pattern, as in SQL.
    Like,
    /// The column lies from `field` to `to`, both included.
    Between,
    /// The column is null. It takes no field.
    IsNull,
    /// The column is not null. It takes no field.
    IsNotNull,
}

impl Comparator {
    pub const KETTLE: [(&str, Self); 11] = [
        ("=", Self::Equal),
        ("= ~NULL", Self::EqualOrBothNull),
        ("<>", Self::NotEqual),
        ("<", Self::Less),
        ("<=", Self::AtMost),
        (">", Self::Greater),
        (">=", Self::AtLeast),
        ("LIKE", Self::Like),
        ("BETWEEN", Self::Between),
        ("IS NULL", Self::IsNull),
        ("IS NOT NULL", Self::IsNotNull),
    ];

    /// How many values it takes.
    pub fn arity(self) -> usize {
        match self {
            Self::IsNull | Self::IsNotNull => 0,
            Self::Between => 2,
            _ => 1,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::EqualOrBothNull)
    }

    /// The test of `column`, where `value` spells the next value.
    pub(super) fn sql(self, column: &str, mut value: impl FnMut() -> String) -> String {
        let operator = match self {
            Self::Equal | Self::EqualOrBothNull => "=",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::Like => "LIKE",
            Self::Between => return format!("{column} BETWEEN {} AND {}", value(), value()),
            Self::IsNull => return format!("{column} IS NULL"),
            Self::IsNotNull => return format!("{column} IS NOT NULL"),
        };
        format!("{column} {operator} {}", value())
    }
}

/// One test of a column.
#[derive(Clone, Debug)]
pub struct Condition {
    /// The column's exact name.
    pub column: String,
    pub comparator: Comparator,
    /// The [`arity`](Comparator::arity) values that it takes, as the driver is given them.
    pub values: Vec<Field>,
}

impl Condition {
    /// A test against one value. `sent` is the field of a [`Sending`](samovar_sql::Sending), so it has the column's name.
    pub fn new(sent: &Field, comparator: Comparator) -> Self {
        Self { column: sent.name.clone(), comparator, values: vec![sent.clone(); comparator.arity()] }
    }
}
