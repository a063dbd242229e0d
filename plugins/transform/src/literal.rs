//! Values that are written in a pipeline: the cells of a grid, and constants.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Field, Result, Type};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::{Conversions, Parser, Rules, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value: text, which is read under the field's format, or a TOML number or boolean.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, a number or a boolean")]
pub enum Literal {
    Text(String),
    Integer(i64),
    Number(f64),
    Boolean(bool),
}

/// Reads the literals of one field.
pub struct LiteralReader {
    text: Parser,
    /// For TOML's own numbers, which no mask or symbol applies to.
    bare: Parser,
}

impl LiteralReader {
    pub fn new(field: &Field, conversions: Conversions) -> Result<Self> {
        let text = Parser::new(field, conversions.rules())?;
        let unformatted = || Parser::new(&Field::new(&field.name, field.kind), Rules::TextFile);
        Ok(Self { bare: if field.kind.is_numeric() { unformatted()? } else { text.clone() }, text })
    }

    pub fn value(&self, literal: &Literal) -> Result<Value> {
        match literal {
            Literal::Text(text) => self.text.value(text),
            Literal::Number(number) if self.text.kind() == Type::Number => Ok(Value::Number(*number)),
            Literal::Number(number) => self.bare.value(&number.to_string()),
            Literal::Integer(integer) => self.bare.value(&integer.to_string()),
            Literal::Boolean(flag) => self.bare.value(&flag.to_string()),
        }
    }
}

/// A field that has the same value in every row.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Constant {
    #[serde(flatten)]
    pub field: DeclaredField,
    /// The value, in which variables are not filled in. Without one the field is null.
    #[serde(default)]
    pub value: Option<Literal>,
}

impl Constant {
    /// The constants of a Kettle step, which keeps each value in `nullif`.
    pub fn all_from_kettle(step: &Element) -> Result<Vec<Self>> {
        let constant = |field: &Element| {
            let value = if field.flag("set_empty_string") { Some(String::new()) } else { field.optional("nullif") };
            Ok(Self { field: untrimmed_field(field)?, value: value.map(Literal::Text) })
        };
        step.all("fields/field").filter(|field| field.text("name").is_some()).map(constant).collect()
    }

    pub fn value(&self, conversions: Conversions) -> Result<Value> {
        match &self.value {
            None => Ok(Value::Null),
            Some(Literal::Text(text)) if text.is_empty() && self.field.kind == Type::String => {
                Ok(Value::String(String::new()))
            }
            Some(literal) => LiteralReader::new(&self.field.field(), conversions)?.value(literal),
        }
    }
}

/// A field of one of the Kettle steps that pass over a `trim_type`.
pub fn untrimmed_field(field: &Element) -> Result<DeclaredField> {
    let mut declared = DeclaredField::from_kettle(field)?;
    declared.format.trim = Default::default();
    Ok(declared)
}
