//! Reads JSON Schemas, so that one declaration of an option serves for its check, its default and its reference.

mod check;
mod pipeline;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::entry::EntryType;
use samovar_plugin_api::{Error, Result, StepType};
use schemars::JsonSchema;
use serde_json::{Map, Value, json};

use crate::Registry;
use crate::job::model::Entry;
use crate::model::Step;

/// References and alternatives are followed this deep, which ends a schema that refers only to itself.
const MAX_INDIRECTION: usize = 16;

pub struct Schema(pub Value);

impl Schema {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = schemars::generate::SchemaSettings::draft2020_12().with(|to| to.inline_subschemas = true);
        Self(settings.into_generator().into_root_schema_for::<T>().to_value())
    }

    /// As [`of`](Self::of), but built only once.
    pub(crate) fn kept<T: JsonSchema + 'static>() -> Arc<Self> {
        static KEPT: Mutex<BTreeMap<TypeId, Arc<Schema>>> = Mutex::new(BTreeMap::new());
        KEPT.lock().entry(TypeId::of::<T>()).or_insert_with(|| Self::of::<T>().into()).clone()
    }

    /// The schema of a step's whole table: its options, its named inputs, and the `shared` keys of all steps.
    pub fn of_step(step_type: &dyn StepType, shared: &Schema) -> Result<Self> {
        Self::of_table(step_type.schema()?, &step_type.descriptor().inputs, shared)
    }

    /// The schema of a job entry's whole table: its options, and the `shared` keys of all entries.
    pub fn of_entry(entry_type: &dyn EntryType, shared: &Schema) -> Result<Self> {
        Self::of_table(entry_type.schema()?, &[], shared)
    }

    /// The schema of a `table` under `steps` or `entries`. If its type is unknown, it has only the shared keys.
    pub fn of_part(parts: &str, table: &Value, registry: &Registry) -> Arc<Self> {
        let name = table["type"].as_str().unwrap_or_default();
        match parts {
            "entries" => registry.entry_schema(name).unwrap_or_else(|_| Self::kept::<Entry>()),
            _ => registry.step_schema(name).unwrap_or_else(|_| Self::kept::<Step>()),
        }
    }

    fn of_table(mut schema: Value, inputs: &[String], shared: &Schema) -> Result<Self> {
        let object = schema.as_object_mut().ok_or_else(|| Error::new("the type's schema is no object"))?;
        object.shift_remove("additionalProperties");
        if let Value::Object(properties) = object.entry("properties").or_insert_with(|| json!({})) {
            let inputs = inputs.iter().map(|key| (key.clone(), json!({ "type": ["string", "array"] })));
            properties.extend(inputs.chain(shared.0["properties"].as_object().cloned().unwrap_or_default()));
        }
        Ok(Self(schema))
    }

    /// The first sentence of its description.
    pub fn summary(&self) -> String {
        let paragraph = self.0["description"].as_str().and_then(|text| text.split("\n\n").next()).unwrap_or_default();
        let text = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
        text.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }

    /// `schema` itself, and all that it refers to or offers as alternatives.
    pub fn alternatives<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        let mut found = vec![schema];
        let mut level = 0..1;
        for _ in 0..MAX_INDIRECTION {
            for index in level.clone() {
                let schema = found[index];
                let referred = schema["$ref"].as_str().and_then(|to| self.0.pointer(to.strip_prefix('#')?));
                let offered = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array());
                found.extend(referred.into_iter().chain(offered.flatten()));
            }
            level = level.end..found.len();
        }
        found
    }

    /// The key that a bare text stands for among the items of a list: the only one that its tables require.
    pub fn short_key<'a>(&'a self, items: &[&'a Value]) -> Option<&'a str> {
        let [table] = self.expand(items).into_iter().filter(|to| to.get("type").is_some()).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let [Value::String(key)] = &table["required"].as_array()?[..] else { return None };
        (table["properties"][key]["type"] == "string").then_some(key)
    }

    /// Turns each bare text in a list of tables into its table, such as `"a"` into `{ name = "a" }`, at any depth.
    pub fn spell_out(&self, value: &mut Value) {
        self.for_short_items(&[&self.0], value, &|key, item| {
            if item.is_string() {
                *item = json!({ key: item.take() });
            }
        });
    }

    /// Calls `change` with the short key and each item of the lists that have one, at any depth.
    fn for_short_items(&self, schemas: &[&Value], value: &mut Value, change: &dyn Fn(&str, &mut Value)) {
        let schemas = self.expand(schemas);
        if let Value::Array(items) = value {
            let inner = within(&schemas, "items");
            items.iter_mut().for_each(|item| self.for_short_items(&inner, item, change));
            if let Some(key) = self.short_key(&inner) {
                items.iter_mut().for_each(|item| change(key, item));
            }
        } else if let Value::Object(table) = value {
            table.iter_mut().for_each(|(key, item)| self.for_short_items(&of_key(&schemas, key), item, change));
        }
    }

    /// Takes out of `value`, at any depth, the nulls and the values that equal their defaults, and undoes
    /// [`spell_out`](Self::spell_out).
    pub fn shorten(&self, value: &mut Value) {
        self.prune(&[&self.0], value);
        self.for_short_items(&[&self.0], value, &|key, item| {
            if item.as_object().is_some_and(|table| table.len() == 1) && item.get(key).is_some_and(Value::is_string) {
                *item = item[key].take();
            }
        });
    }

    /// Calls `visit` with each text in `value`, at any depth, whose `format` is one of `formats`.
    pub fn visit_texts(&self, formats: &[&str], value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
        self.for_texts(&[&self.0], false, formats, value, visit);
    }

    /// The format of a list is that of its items.
    fn for_texts(
        &self,
        schemas: &[&Value],
        is_marked: bool,
        formats: &[&str],
        value: &mut Value,
        visit: &mut dyn FnMut(&mut String),
    ) {
        let schemas = self.expand(schemas);
        let is_marked = is_marked || schemas.iter().any(|schema| formats.iter().any(|name| schema["format"] == *name));
        match value {
            Value::String(text) if is_marked => visit(text),
            Value::Array(items) => {
                let inner = within(&schemas, "items");
                items.iter_mut().for_each(|item| self.for_texts(&inner, is_marked, formats, item, visit));
            }
            Value::Object(table) => {
                table
                    .iter_mut()
                    .for_each(|(key, item)| self.for_texts(&of_key(&schemas, key), false, formats, item, visit));
            }
            _ => {}
        }
    }

    /// Puts the keys of `value`, at any depth, in the schema's order. Keys that the user has named keep theirs.
    pub(crate) fn arrange(&self, value: &mut Value) {
        self.sort(&[&self.0], value);
    }

    fn sort(&self, schemas: &[&Value], value: &mut Value) {
        match value {
            Value::Array(items) => {
                let inner = within(&self.expand(schemas), "items");
                items.iter_mut().for_each(|item| self.sort(&inner, item));
            }
            Value::Object(table) => {
                let schemas = self.expand(schemas);
                table.iter_mut().for_each(|(key, item)| self.sort(&of_key(&schemas, key), item));
                let mut entries = Vec::from_iter(std::mem::take(table));
                let place = |key: &String| properties(&schemas).flat_map(Map::keys).position(|known| known == key);
                entries.sort_by_cached_key(|(key, _)| place(key).unwrap_or(usize::MAX));
                table.extend(entries);
            }
            _ => {}
        }
    }

    fn prune(&self, schemas: &[&Value], value: &mut Value) {
        let schemas = self.expand(schemas);
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.prune(&within(&schemas, "items"), item)),
            Value::Object(table) => table.retain(|key, item| {
                let inner = of_key(&schemas, key);
                let is_default = !inner.is_empty() && inner.iter().all(|schema| schema.get("default") == Some(item));
                self.prune(&inner, item);
                !is_default && !item.is_null()
            }),
            _ => {}
        }
    }

    fn expand<'a>(&'a self, schemas: &[&'a Value]) -> Vec<&'a Value> {
        schemas.iter().flat_map(|schema| self.alternatives(schema)).collect()
    }
}

fn properties<'a>(schemas: &[&'a Value]) -> impl Iterator<Item = &'a Map<String, Value>> {
    schemas.iter().filter_map(|schema| schema["properties"].as_object())
}

fn within<'a>(schemas: &[&'a Value], keyword: &str) -> Vec<&'a Value> {
    schemas.iter().filter_map(|schema| schema.get(keyword)).filter(|inner| **inner != Value::Bool(false)).collect()
}

fn of_key<'a>(schemas: &[&'a Value], key: &str) -> Vec<&'a Value> {
    let named: Vec<&Value> = properties(schemas).filter_map(|properties| properties.get(key)).collect();
    if named.is_empty() { within(schemas, "additionalProperties") } else { named }
}
