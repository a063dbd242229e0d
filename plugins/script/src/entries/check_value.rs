//! A job's question about one value, with no script.

use std::cmp::Ordering;

use samovar_expr::Pattern;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::kettle::unsupported;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Field, Type};
use samovar_toolkit::result_rows;
use samovar_toolkit::values::{Parser, Rules, Value};

/// Java's short form for the United States.
const KETTLE_MASK: &str = "M/d/yy h:mm a";

/// Tests a variable, or a field of the first result row. A value that cannot be read as its type is an error.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CheckValue {
    /// The name of the variable. One that is not set equals the empty text, and is otherwise the text `${NAME}`.
    #[serde(default)]
    variable: Option<String>,
    /// The field, in place of a variable. It is an error if there is no row.
    #[serde(default)]
    field: Option<Template>,
    /// What the values are compared as.
    #[serde(default, rename = "as")]
    kind: Kind,
    /// The mask of dates, if it is not `yyyy/MM/dd HH:mm:ss.SSS`.
    #[serde(default)]
    #[schemars(extend("format" = "mask"))]
    mask: Option<Template>,
    /// The test.
    test: Test,
    /// What it is compared with. A list has commas between its values.
    #[serde(default)]
    value: Template,
    /// The upper end for `between`, of which `value` is the lower. Both are included.
    #[serde(default)]
    up_to: Template,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    /// Letter case counts.
    #[default]
    Text,
    Number,
    Date,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Test {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Between,
    InList,
    NotInList,
    Contains,
    NotContains,
    StartsWith,
    NotStartsWith,
    EndsWith,
    NotEndsWith,
    /// The regular expression matches the whole value.
    Matches,
    /// The value is `Y`, `yes`, `true` or `1`, in any letter case.
    IsTrue,
    /// It is anything else but empty.
    IsFalse,
    /// The variable has a value, even an empty one.
    IsSet,
}

#[rustfmt::skip]
const TEXT_TESTS: [(&str, Test); 11] = [
    ("equal", Test::Equal), ("different", Test::NotEqual), ("contains", Test::Contains),
    ("notcontains", Test::NotContains), ("startswith", Test::StartsWith), ("notstatwith", Test::NotStartsWith),
    ("endswith", Test::EndsWith), ("notendwith", Test::NotEndsWith), ("regexp", Test::Matches),
    ("inlist", Test::InList), ("notinlist", Test::NotInList),
];

#[rustfmt::skip]
const ORDER_TESTS: [(&str, Test); 9] = [
    ("equal", Test::Equal), ("different", Test::NotEqual), ("smaller", Test::Less), ("smallequal", Test::AtMost),
    ("greater", Test::Greater), ("greaterequal", Test::AtLeast), ("between", Test::Between),
    ("inlist", Test::InList), ("notinlist", Test::NotInList),
];

impl Entry for CheckValue {
    const TYPE: &'static str = "check-value";
    const CATEGORY: EntryCategory = EntryCategory::Conditions;
    const KETTLE: &'static [&'static str] = &["SIMPLE_EVAL"];
    const HARMLESS: Harmless = &[(
        "fieldname mask minvalue maxvalue successcondition successnumbercondition successbooleancondition",
        "only those of the chosen value, type and test count",
    )];

    fn examples() -> Vec<EntryExample> {
        let list = "variable = 'DAY'\ntest = 'in-list'\nvalue = 'Sat, Sun'";
        let range = "variable = 'CUPS'\nas = 'number'\ntest = 'between'\nvalue = '2'\nup-to = '10'";
        vec![
            EntryExample::new("Is it the weekend?", list).given_variable("DAY", "Fri").is_false(),
            EntryExample::new("As a text, 9 would come after 10.", range).given_variable("CUPS", "9"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let is_variable = entry.choice("valuetype", &[("field", false), ("variable", true)])?.unwrap_or(false);
        let test = |tag, tests| Ok::<_, Error>(entry.choice(tag, tests)?.unwrap_or(Test::Equal));
        let truths = [("true", Test::IsTrue), ("false", Test::IsFalse)];
        let (kind, test) = match entry.text("fieldtype").unwrap_or("string").to_ascii_lowercase().as_str() {
            _ if is_variable && entry.flag("successwhenvarset") => (Kind::Text, Test::IsSet),
            "string" => (Kind::Text, test("successcondition", &TEXT_TESTS)?),
            "number" => (Kind::Number, test("successnumbercondition", &ORDER_TESTS)?),
            "datetime" => (Kind::Date, test("successnumbercondition", &ORDER_TESTS)?),
            "boolean" => (Kind::Text, entry.choice("successbooleancondition", &truths)?.unwrap_or(Test::IsTrue)),
            other => return Err(unsupported("fieldtype").with_value(other)),
        };
        let variable = is_variable.then(|| entry.required::<String>("variablename")).transpose()?;
        let text = |tag| entry.optional(tag).unwrap_or_default();
        Ok(Self {
            variable: variable.map(|written| bare_name(&written).to_owned()),
            field: (!is_variable).then(|| entry.required("fieldname")).transpose()?,
            kind,
            mask: (kind == Kind::Date).then(|| entry.optional("mask").unwrap_or_else(|| KETTLE_MASK.into())),
            test,
            value: text(if test == Test::Between { "minvalue" } else { "comparevalue" }),
            up_to: if test == Test::Between { text("maxvalue") } else { Template::default() },
        })
    }

    fn check(&self) -> Result<()> {
        match (&self.variable, &self.field) {
            (None, Some(_)) if self.test == Test::IsSet => {
                Err(Error::new("`is-set` needs a `variable`").with_key("test"))
            }
            (Some(_), None) | (None, Some(_)) => Ok(()),
            _ => Err(Error::new("give either `variable` or `field`")),
        }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        use Test::*;
        let other = if matches!(self.test, IsSet | IsTrue | IsFalse) { String::new() } else { turn.text(&self.value)? };
        let (name, text) = match &self.variable {
            Some(name) => {
                let is_set = turn.host().variable(name).is_some();
                match self.test {
                    IsSet => return Ok(is_set),
                    Equal if !is_set && self.kind == Kind::Text && other.is_empty() => return Ok(true),
                    _ => {}
                }
                // Kettle also takes a text of several variables for the name.
                let written =
                    if name.contains("${") || name.contains("%%") { name.clone() } else { format!("${{{name}}}") };
                (name.clone(), turn.text(&written.into())?)
            }
            None => first_value(turn, &self.field.clone().unwrap_or_default())?,
        };
        let format = Format { mask: self.mask.as_ref().map(|mask| turn.text(mask)).transpose()?, ..Format::default() };
        let dates = Field::new(&name, Type::Date).with_format(Format { lenient_dates: true, ..format });
        let order = |key: &str, other: &str| -> Result<Ordering> {
            let own = self.kind.read(&text, &dates)?;
            Ok(own.compare(&self.kind.read(other, &dates).map_err(|error| error.with_key(key))?, false))
        };
        Ok(match self.test {
            Equal => order("value", &other)?.is_eq(),
            NotEqual => order("value", &other)?.is_ne(),
            Less => order("value", &other)?.is_lt(),
            AtMost => order("value", &other)?.is_le(),
            Greater => order("value", &other)?.is_gt(),
            AtLeast => order("value", &other)?.is_ge(),
            Between => order("value", &other)?.is_ge() & order("up-to", &turn.text(&self.up_to)?)?.is_le(),
            InList | NotInList => {
                let orders = other.split(',').map(|listed| order("value", listed.trim()));
                orders.collect::<Result<Vec<_>>>()?.contains(&Ordering::Equal) == (self.test == InList)
            }
            Contains | NotContains => text.contains(&other) == (self.test == Contains),
            StartsWith | NotStartsWith => text.starts_with(&other) == (self.test == StartsWith),
            EndsWith | NotEndsWith => text.ends_with(&other) == (self.test == EndsWith),
            Matches => Pattern::whole(&other).map_err(|error| error.with_key("value"))?.is_match(&text)?,
            IsTrue | IsFalse if text.is_empty() => return Err(Error::new("the value is empty").with_field(name)),
            IsTrue | IsFalse => {
                ["y", "yes", "true", "1"].iter().any(|word| text.eq_ignore_ascii_case(word)) == (self.test == IsTrue)
            }
            IsSet => true,
        })
    }
}

impl Kind {
    /// `dates` has the name of what is tested, and the format of dates.
    fn read(self, text: &str, dates: &Field) -> Result<Value> {
        let value = match self {
            Self::Text => return Ok(Value::String(text.to_owned())),
            // Adding zero makes -0 equal to 0.
            Self::Number => text.trim().parse().map_or(Value::Null, |number: f64| Value::Number(number + 0.0)),
            Self::Date => Parser::new(dates, Rules::Kettle)?.value(text)?,
        };
        let what = if self == Self::Number { "number" } else { "date" };
        let fault = || Error::new(format!("the value is not a {what}")).with_field(&dates.name).with_value(text);
        if value.is_null() { Err(fault()) } else { Ok(value) }
    }
}

/// The name and the text of a field of the first result row.
fn first_value(turn: &Turn, field: &Template) -> Result<(String, String)> {
    let (rows, name) = (&turn.outcome.rows, turn.text(field)?);
    if rows.batch.len == 0 {
        return Err(Error::new("there is no result row to test").with_field(name));
    }
    let index = rows.fields.find(&name).map_err(|error| error.with_key("field"))?;
    Ok((name, result_rows::text(rows, 0, index)?))
}

/// `NAME` for `${NAME}` and `%%NAME%%`.
fn bare_name(written: &str) -> &str {
    let inside = |(open, close)| written.trim().strip_prefix(open)?.strip_suffix(close);
    let name = [("${", "}"), ("%%", "%%")].into_iter().find_map(inside);
    name.filter(|name: &&str| !name.contains(['}', '%'])).unwrap_or(written)
}
