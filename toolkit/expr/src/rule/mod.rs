//! A condition as a tree of tests, which is how Kettle keeps one.
//!
//! What such a test means depends on the types, masks and sort marks of its fields, so a step keeps the tree in its
//! config and asks for [`Rule::to_rhai`] when it plans.

mod lower;

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_DEPTH: usize = 24;

/// A test of one field, or a group of further rules. Fields are found in any letter case, and text ignores case where
/// a sort of that field did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Rule {
    /// How it is joined to the outcome of all the rules before it in its group. No join binds tighter than another.
    pub join: Join,
    /// Turn the outcome around, also for null.
    pub not: bool,
    /// The rules of a group, which tests no field itself.
    pub group: Vec<Rule>,
    /// The field to test.
    pub field: Option<String>,
    pub test: Test,
    /// The field to test against. It is converted to the type of `field`, but numbers keep their fractions.
    pub other_field: Option<String>,
    /// The constant to test against. With neither this nor `other-field`, it is null.
    pub value: Option<String>,
    /// The type that `value` is read as.
    #[serde(rename = "type")]
    pub kind: Type,
    /// The mask under which `value` becomes a value of the field's type, if that is not its own.
    pub mask: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Join {
    #[default]
    And,
    Or,
    Xor,
}

/// What to ask of the field. An empty text counts as null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    /// Null equals only null.
    #[default]
    Equal,
    /// False for null.
    Less,
    /// False for null.
    LessOrEqual,
    /// Any value is greater than null.
    Greater,
    /// Any value is greater than null, and null equals null.
    GreaterOrEqual,
    /// The field is null.
    Null,
    /// Its text is one of the items between `;`, in which `\;` is a semicolon.
    InList,
    /// Its text holds the other.
    Contains,
    /// Its text starts with the other.
    StartsWith,
    /// Its text ends with the other.
    EndsWith,
    /// Its whole text matches a regular expression.
    Matches,
    /// As `matches`, where `%` is any text and `?` is any one character.
    Like,
    /// It holds for every row, and needs no field.
    Always,
}

/// Each with whether it turns the outcome around.
const KETTLE_FUNCTIONS: &[(&str, (Test, bool))] = &[
    ("=", (Test::Equal, false)),
    ("<>", (Test::Equal, true)),
    ("<", (Test::Less, false)),
    ("<=", (Test::LessOrEqual, false)),
    (">", (Test::Greater, false)),
    (">=", (Test::GreaterOrEqual, false)),
    ("IS NULL", (Test::Null, false)),
    ("IS NOT NULL", (Test::Null, true)),
    ("IN LIST", (Test::InList, false)),
    ("CONTAINS", (Test::Contains, false)),
    ("STARTS WITH", (Test::StartsWith, false)),
    ("ENDS WITH", (Test::EndsWith, false)),
    ("REGEXP", (Test::Matches, false)),
    ("LIKE", (Test::Like, false)),
    ("TRUE", (Test::Always, false)),
];

/// As above. Kettle passes over a condition that has `-` or `NOT` between itself and the one before.
const KETTLE_OPERATORS: &[(&str, Option<(Join, bool)>)] = &[
    ("AND", Some((Join::And, false))),
    ("OR", Some((Join::Or, false))),
    ("AND NOT", Some((Join::And, true))),
    ("OR NOT", Some((Join::Or, true))),
    ("XOR", Some((Join::Xor, false))),
    ("-", None),
    ("NOT", None),
];

impl Rule {
    /// Reads a `<condition>`. One that names no field holds for no row.
    pub fn from_kettle(condition: &Element) -> Result<Self> {
        Self::read(condition, 0)
    }

    fn read(condition: &Element, depth: usize) -> Result<Self> {
        check_depth(depth)?;
        let not = condition.flag("negated");
        // A condition keeps the parts of what it was before it became a group or another test.
        condition.pass_over("operator function leftvalue rightvalue value");
        let mut children = condition.all("conditions/condition");
        let Some(first) = children.next() else { return Self::read_test(condition, not) };
        let mut group = vec![Self::read(first, depth + 1)?];
        for child in children {
            if let Some((join, turns)) = child.choice("operator", KETTLE_OPERATORS)?.flatten() {
                let rule = Self::read(child, depth + 1)?;
                group.push(Self { join, not: rule.not != turns, ..rule });
            }
        }
        Ok(Self { not, group, ..Self::default() })
    }

    fn read_test(condition: &Element, not: bool) -> Result<Self> {
        let (test, turns) = condition.choice("function", KETTLE_FUNCTIONS)?.unwrap_or_default();
        let field = condition.optional("leftvalue");
        if test == Test::Always || field.is_none() {
            return Ok(Self { test: Test::Always, not: not || test != Test::Always, ..Self::default() });
        }
        let rule = Self { not: not != turns, field, test, ..Self::default() };
        if test == Test::Null {
            return Ok(rule);
        }
        Ok(match condition.optional("value/text").filter(|_| !condition.flag("value/isnull")) {
            None => Self { other_field: condition.optional("rightvalue"), ..rule },
            value => {
                let kind = condition.field_type("value/type")?.unwrap_or_default();
                Self { value, kind, mask: condition.optional("value/mask"), ..rule }
            }
        })
    }
}

fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::new(format!("the condition nests more than {MAX_DEPTH} deep")));
    }
    Ok(())
}
