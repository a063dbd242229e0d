//! A step's options, from the TOML that users write to the JSON that a [`StepType`](crate::StepType) takes.

use serde_json::{Map, Value};
use toml_edit::{Item, TableLike};

/// The keys and values of a table, in their order. A date becomes its text.
pub fn table_to_json(table: &dyn TableLike) -> Map<String, Value> {
    table.iter().map(|(key, item)| (key.to_owned(), item_to_json(item))).collect()
}

fn item_to_json(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(value) => value_to_json(value),
        Item::Table(table) => table_to_json(table).into(),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| table_to_json(table)).collect(),
    }
}

fn value_to_json(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        // JSON has no infinity. As text it is refused where a number is due, and does not vanish as a null would.
        Toml::Float(number) if !number.value().is_finite() => number.value().to_string().into(),
        Toml::Float(number) => (*number.value()).into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Datetime(date) => date.value().to_string().into(),
        Toml::Array(values) => values.iter().map(value_to_json).collect(),
        Toml::InlineTable(table) => table_to_json(table).into(),
    }
}
