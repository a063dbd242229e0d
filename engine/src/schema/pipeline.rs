//! The JSON Schema of a whole pipeline file, for editors. It spells out what the loader takes as read: that tables have
//! no other keys, and that a bare text may stand for a table in a list.

use samovar_plugin_api::entry::EntryType;
use samovar_plugin_api::{Error, MainInput, Result, StepType};
use serde_json::{Map, Value, json};

use super::Schema;
use crate::Registry;
use crate::job::model::{Entry, Job};
use crate::model::{Pipeline, Step};

const BRANCHES: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// A type of step or of entry.
struct Kind<'a> {
    name: &'a str,
    /// Of its table, less the keys that all share.
    schema: Result<Schema>,
    /// The hops that it cannot do without.
    wiring: Vec<&'a str>,
}

impl<'a> Kind<'a> {
    fn of_step(step: &'a dyn StepType) -> Self {
        let descriptor = step.descriptor();
        let needs_rows = matches!(descriptor.main_input, MainInput::Required | MainInput::Separate);
        let named = descriptor.inputs.iter().filter(|_| !descriptor.inputs_optional);
        let wiring = needs_rows.then_some("from").into_iter().chain(named.map(|key| &**key));
        Self { name: &descriptor.name, schema: Schema::of_step(step, &Schema(Value::Null)), wiring: wiring.collect() }
    }

    fn of_entry(entry: &'a dyn EntryType) -> Self {
        let schema = Schema::of_entry(entry, &Schema(Value::Null));
        Self { name: &entry.descriptor().name, schema, wiring: Vec::new() }
    }
}

impl Schema {
    /// Takes transformations and jobs, with every type of step and entry in `registry`, told apart by `type`.
    pub fn of_pipeline(registry: &Registry) -> Result<Self> {
        let (mut root, job) = (Self::of::<Pipeline>().for_editors("#"), Self::of::<Job>().for_editors("#"));
        let only_in = |one: &Value, other: &Value| -> Vec<String> {
            let keys = one["properties"].as_object().into_iter().flat_map(Map::keys);
            keys.filter(|key| other["properties"].get(key).is_none()).cloned().collect()
        };
        let (of_transformations, of_jobs) = (only_in(&root, &job), only_in(&job, &root));
        of_jobs.iter().for_each(|key| root["properties"][key] = job["properties"][key].clone());
        let without = |keys: Vec<String>| json!({ "propertyNames": { "not": { "enum": keys } } });
        root["if"] = json!({ "required": ["entries"] });
        (root["then"], root["else"]) = (without(of_transformations), without(of_jobs));
        root["title"] = "Samovar pipeline".into();
        root["description"] = "A transformation, which has `steps`, or a job, which has `entries`.".into();

        let steps = registry.steps().map(|step| Kind::of_step(step.as_ref()));
        add_tables(&mut root, ("steps", "step"), &Self::of::<Step>(), steps)?;
        let entries = registry.entries().map(|entry| Kind::of_entry(entry.as_ref()));
        add_tables(&mut root, ("entries", "entry"), &Self::of::<Entry>(), entries)?;
        Ok(Self(root))
    }

    /// The schema as it is to stand at the pointer `place` of the whole.
    fn for_editors(&self, place: &str) -> Value {
        let mut schema = self.0.clone();
        self.adapt(&mut schema, place, false);
        schema
    }

    /// `shares_keys` is whether `schema` states only some of the keys of its table.
    fn adapt(&self, schema: &mut Value, place: &str, shares_keys: bool) {
        let short_key = schema.get("items").and_then(|items| self.short_key(&[items])).map(str::to_owned);
        let Value::Object(keywords) = schema else { return };
        // TOML has no null to offer.
        keywords.retain(|keyword, value| keyword != "default" || !value.is_null());
        let is_table = keywords.contains_key("properties");
        for (keyword, value) in keywords.iter_mut() {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(target)) if target.starts_with('#') => target.replace_range(..1, place),
                ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                    named.values_mut().for_each(|inner| self.adapt(inner, place, false));
                }
                ("items" | "additionalProperties", inner) => self.adapt(inner, place, false),
                (_, Value::Array(branches)) if BRANCHES.contains(&keyword.as_str()) => {
                    let shares_keys = shares_keys || is_table || keyword == "allOf";
                    branches.iter_mut().for_each(|branch| self.adapt(branch, place, shares_keys));
                }
                _ => {}
            }
        }
        if is_table && !shares_keys && !keywords.contains_key("additionalProperties") {
            // The older keyword is known to more editors, but does not see the keys of branches.
            let has_branches = BRANCHES.iter().chain(&["$ref"]).any(|keyword| keywords.contains_key(*keyword));
            let closing = if has_branches { "unevaluatedProperties" } else { "additionalProperties" };
            keywords.insert(closing.to_owned(), false.into());
        }
        if let Some(key) = short_key {
            let short = json!({ "type": "string", "description": format!("Only its `{key}`.") });
            keywords["items"] = json!({ "anyOf": [keywords["items"].take(), short] });
        }
    }
}

fn has(key: &str, value: Value) -> Value {
    json!({ "required": [key], "properties": { key: { "const": value } } })
}

/// Describes the tables under `key`, each of which is one `part` of the file.
fn add_tables<'a>(
    root: &mut Value,
    (key, part): (&str, &str),
    shared: &Schema,
    kinds: impl Iterator<Item = Kind<'a>>,
) -> Result<()> {
    let shared = shared.for_editors("#")["properties"].take();
    let refer = |key: &String| (key.clone(), json!({ "$ref": format!("#/$defs/{part}/properties/{key}") }));
    let references: Map<String, Value> = shared.as_object().into_iter().flat_map(Map::keys).map(refer).collect();
    let (mut names, mut choices, mut rules) = (Vec::new(), Vec::new(), Vec::new());
    for kind in kinds {
        let (name, place) = (kind.name, format!("#/properties/{key}/additionalProperties/anyOf/{}", choices.len()));
        let named = |cause| Error::new(format!("the {part} type `{name}`: {cause}"));
        choices.push(choice(kind, &references, &place).map_err(named)?);
        rules.push(json!({ "if": has("type", name.into()), "then": { "$ref": place } }));
        names.push(name);
    }
    // Editors complete from `anyOf`, but can say of a mistake only that no choice fits. So the last choice takes
    // anything, and the rules find the mistakes.
    choices.push(json!({}));
    root["properties"][key]["additionalProperties"] = json!({
        "type": "object",
        "required": ["type"],
        "anyOf": choices,
        "if": { "not": has("disabled", true.into()) },
        "then": { "properties": { "type": { "enum": names } }, "allOf": rules },
    });
    root["$defs"][part] = json!({ "properties": shared });
    Ok(())
}

/// The table of one type, which is to stand at the pointer `place`.
fn choice(kind: Kind, references: &Map<String, Value>, place: &str) -> Result<Value> {
    // The references are added afterwards, as they do not start at `place`.
    let mut table = kind.schema?.for_editors(place);
    let about = table["description"].as_str().unwrap_or_default().to_owned();
    let Some(properties) = table["properties"].as_object_mut() else {
        return Err(Error::new("the `properties` of its schema are no object"));
    };
    properties.extend(references.clone());
    properties["type"] = json!({ "type": "string", "const": kind.name, "description": about });

    let options = table["required"].as_array().cloned().unwrap_or_default();
    table["required"] = ["type"].into_iter().chain(kind.wiring).map(Value::from).chain(options).collect();
    table["title"] = kind.name.into();
    if let Some(keywords) = table.as_object_mut() {
        keywords.retain(|keyword, _| keyword != "$schema" && keyword != "$id");
    }
    Ok(table)
}
