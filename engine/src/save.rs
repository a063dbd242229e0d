//! Writes a transformation or a job as the TOML that a person would: defaults left out, and a line for each item of a list.

mod lists;
mod merge;
mod revision;
pub(crate) mod text;

use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table};

pub use self::revision::Revision;
use crate::job::model::Job;
use crate::model::FORMAT;
use crate::schema::Schema;
use crate::{AnyFile, LoadedJob, Registry};

/// A list that would make a longer line than this gets a line for each item.
const LINE_WIDTH: usize = 100;

pub fn to_toml(file: &AnyFile, registry: &Registry) -> Result<String> {
    let root = match file {
        AnyFile::Transformation(loaded) => shortened(&loaded.pipeline, "steps", registry)?,
        AnyFile::Job(LoadedJob { job, .. }) => {
            let job = Job { start: job.start.clone().filter(|_| job.first() != Some(0)), ..job.clone() };
            shortened(&job, "entries", registry)?
        }
    };
    let mut document = DocumentMut::new();
    for (key, value) in root.as_object().into_iter().flatten() {
        document[key] = Level::Root.item(key, value)?;
    }
    Ok(document.to_string())
}

/// `model` without its defaults. Its steps or entries are under `parts`.
fn shortened<T: Serialize + JsonSchema + 'static>(model: &T, parts: &str, registry: &Registry) -> Result<Value> {
    let mut root = serde_json::to_value(model).map_err(Error::new)?;
    root["format"] = FORMAT.into();
    for table in root[parts].as_object_mut().into_iter().flat_map(Map::values_mut) {
        Schema::of_part(parts, table, registry).shorten(table);
    }
    Schema::kept::<T>().shorten(&mut root);
    root.as_object_mut().into_iter().for_each(|root| move_to_end(root, &["canvas", "notes"]));
    Ok(root)
}

fn move_to_end(table: &mut Map<String, Value>, keys: &[&str]) {
    for key in keys {
        let moved = table.shift_remove_entry(*key);
        table.extend(moved);
    }
}

/// How a table writes its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Root,
    /// Each has a heading, as steps do.
    Sections,
    /// Each has a line.
    Lines,
    /// All stand between one pair of braces.
    Inline,
}

impl Level {
    /// That of a table with a heading, under `key`.
    fn below(self, key: &str) -> Self {
        if self == Self::Root && ["steps", "entries", "connections", "log-tables"].contains(&key) {
            Self::Sections
        } else {
            Self::Lines
        }
    }

    fn item(self, key: &str, value: &Value) -> Result<Item> {
        Ok(match (self, value) {
            (Self::Inline, _) => Item::Value(inline(value)?),
            (Self::Root, _) if key == "schedule" => Item::Value(inline(value)?),
            (Self::Root | Self::Sections, Value::Object(entries)) => Item::Table(self.below(key).table(entries)?),
            (Self::Root, Value::Array(items)) if are_tables(items) => {
                let tables = items.iter().filter_map(Value::as_object).map(|entries| Self::Lines.table(entries));
                Item::ArrayOfTables(tables.collect::<Result<ArrayOfTables>>()?)
            }
            _ => {
                let mut value = inline(value)?;
                value.as_array_mut().into_iter().for_each(|items| wrap(key, items));
                Item::Value(value)
            }
        })
    }

    fn table(self, entries: &Map<String, Value>) -> Result<Table> {
        let mut table = Table::new();
        table.set_implicit(self == Self::Sections && !entries.is_empty());
        for (key, value) in entries {
            table[key] = self.item(key, value)?;
        }
        Ok(table)
    }
}

fn are_tables(items: &[Value]) -> bool {
    !items.is_empty() && items.iter().all(Value::is_object)
}

fn wrap(key: &str, items: &mut Array) {
    if key.len() + items.to_string().len() > LINE_WIDTH && !items.is_empty() {
        items.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
        items.set_trailing_comma(true);
        items.set_trailing("\n");
    }
}

fn inline(value: &Value) -> Result<toml_edit::Value> {
    let unwritable = || Error::new(format!("TOML cannot hold the value {value}"));
    Ok(match value {
        Value::Null => return Err(unwritable()),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => quoted(text),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().ok_or_else(unwritable)?.into(),
        },
        Value::Array(items) => items.iter().map(inline).collect::<Result<Array>>()?.into(),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| Ok((key.as_str(), inline(value)?)));
            entries.collect::<Result<toml_edit::InlineTable>>()?.into()
        }
    })
}

/// Text of several lines, such as a script, stands as it is. A line break that is itself the value is spelt out.
fn quoted(text: &str) -> toml_edit::Value {
    let spelling = match text.contains('\n') {
        false => None,
        true if text.contains('\r') || text.trim().is_empty() => serde_json::to_string(text).ok(),
        true => Some(format!("'''\n{text}'''")),
    };
    let spelt = spelling.and_then(|spelling| spelling.parse::<toml_edit::Value>().ok());
    spelt.filter(|value| value.as_str() == Some(text)).unwrap_or_else(|| text.into())
}
