//! Finds the piece of a TOML file that a problem is about.

use std::ops::Range;

use toml_edit::{Document, Item, Value};

use crate::report::Problem;

/// The option that the error names, else where the step spells its field or value, else the step's heading.
pub fn of(document: &Document<&str>, problem: &Problem) -> Option<Range<usize>> {
    let error = &problem.error;
    let is_of_connection = error.key.as_ref().is_some_and(|key| key.starts_with("connections."));
    let Some(step) = problem.step.as_ref().filter(|_| !is_of_connection) else {
        return at_path(document.as_item(), error.key.as_deref()?);
    };
    let (key, table) =
        document.get("entries").or_else(|| document.get("steps"))?.as_table_like()?.get_key_value(step)?;
    let named = error.key.as_deref().and_then(|path| at_path(table, path));
    let spelt = || [&error.field, &error.value].into_iter().flatten().find_map(|text| text_in_item(table, text));
    named.or_else(spelt).or_else(|| key.span())
}

/// As far along a path such as `fields[2].mask` as the file goes.
fn at_path(mut item: &Item, path: &str) -> Option<Range<usize>> {
    let mut span = None;
    for part in path.split(['.', '[']).filter(|part| !part.is_empty()) {
        let (key, next) = match part.strip_suffix(']').and_then(|index| index.parse::<usize>().ok()) {
            Some(index) => (None, item.get(index)),
            None => item.as_table_like().and_then(|table| table.get_key_value(part)).unzip(),
        };
        let Some(next) = next else { break };
        let key = key.and_then(toml_edit::Key::span);
        span = match (key, next.span()) {
            (Some(key), Some(value)) if next.is_value() && !next.is_array() => Some(key.start..value.end),
            (key, value) => key.or(value),
        };
        item = next;
    }
    span
}

fn text_in_item(item: &Item, text: &str) -> Option<Range<usize>> {
    match item {
        Item::None => None,
        Item::Value(value) => text_in_value(value, text),
        Item::Table(table) => table.iter().find_map(|(_, item)| text_in_item(item, text)),
        Item::ArrayOfTables(tables) => tables.iter().flatten().find_map(|(_, item)| text_in_item(item, text)),
    }
}

fn text_in_value(value: &Value, text: &str) -> Option<Range<usize>> {
    match value {
        Value::String(string) if string.value() == text => value.span(),
        Value::Array(values) => values.iter().find_map(|value| text_in_value(value, text)),
        Value::InlineTable(table) => table.iter().find_map(|(_, value)| text_in_value(value, text)),
        _ => None,
    }
}
