//! Writes a transformation or a job as the TOML that a person would: defaults left out, and a line for each item of a list.

use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table};

use crate::job::model::{Entry, Job};
use crate::model::{FORMAT, Step};
use crate::schema::Schema;
use crate::{AnyFile, LoadedJob, Registry};

/// A list that would make a longer line than this gets a line for each item.
const LINE_WIDTH: usize = 100;

pub fn to_toml(file: &AnyFile, registry: &Registry) -> Result<String> {
    let mut root = match file {
        AnyFile::Transformation(loaded) => {
            let shared = Schema::of::<Step>();
            let schema = |step: &Step| Schema::of_step(registry.step(&step.step_type)?.as_ref(), &shared);
            shortened(&loaded.pipeline, "steps", loaded.pipeline.steps.values().map(schema))?
        }
        AnyFile::Job(LoadedJob { job, .. }) => {
            let shared = Schema::of::<Entry>();
            let schema = |entry: &Entry| Schema::of_entry(registry.entry(&entry.entry_type)?.as_ref(), &shared);
            let job = Job { start: job.start.clone().filter(|_| job.first() != Some(0)), ..job.clone() };
            shortened(&job, "entries", job.entries.values().map(schema))?
        }
    };
    if let Value::Object(keys) = &mut root {
        // What is only drawn comes last.
        for key in ["canvas", "notes"] {
            let moved = keys.shift_remove_entry(key);
            keys.extend(moved);
        }
    }

    let mut document = DocumentMut::new();
    for (key, value) in root.as_object().into_iter().flatten() {
        document[key] = match (key.as_str(), value) {
            ("steps" | "entries" | "connections", Value::Object(tables)) => {
                let mut parent = Table::new();
                parent.set_implicit(true);
                for (name, entries) in tables {
                    parent[name] = Item::Table(table(entries.as_object())?);
                }
                Item::Table(parent)
            }
            ("schedule", _) => Item::Value(inline(value)?),
            (_, Value::Object(entries)) => Item::Table(table(Some(entries))?),
            (_, Value::Array(items)) => Item::ArrayOfTables(
                items.iter().map(|item| table(item.as_object())).collect::<Result<ArrayOfTables>>()?,
            ),
            _ => Item::Value(inline(value)?),
        };
    }
    Ok(document.to_string())
}

/// `model` without its defaults. `schemas` are those of the tables under `key`.
fn shortened<T: Serialize + JsonSchema>(
    model: &T,
    key: &str,
    schemas: impl Iterator<Item = Result<Schema>>,
) -> Result<Value> {
    let mut root = serde_json::to_value(model).map_err(Error::new)?;
    root["format"] = FORMAT.into();
    for (table, schema) in root[key].as_object_mut().into_iter().flat_map(Map::values_mut).zip(schemas) {
        schema?.shorten(table);
    }
    Schema::of::<T>().shorten(&mut root);
    Ok(root)
}

fn table(entries: Option<&Map<String, Value>>) -> Result<Table> {
    let mut table = Table::new();
    for (key, value) in entries.into_iter().flatten() {
        let mut value = inline(value)?;
        if key.len() + value.to_string().len() > LINE_WIDTH
            && let Some(items) = value.as_array_mut()
        {
            items.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
            items.set_trailing_comma(true);
            items.set_trailing("\n");
        }
        table[key] = Item::Value(value);
    }
    Ok(table)
}

fn inline(value: &Value) -> Result<toml_edit::Value> {
    let unwritable = || Error::new(format!("TOML cannot hold the value {value}"));
    Ok(match value {
        Value::Null => return Err(unwritable()),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Number(number) if number.is_f64() => number.as_f64().ok_or_else(unwritable)?.into(),
        Value::Number(number) => number.as_i64().ok_or_else(unwritable)?.into(),
        Value::Array(items) => items.iter().map(inline).collect::<Result<Array>>()?.into(),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| Ok((key.as_str(), inline(value)?)));
            entries.collect::<Result<toml_edit::InlineTable>>()?.into()
        }
    })
}
