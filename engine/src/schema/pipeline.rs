//! The JSON Schema of a whole pipeline file, for editors. It spells out what the loader takes as read: that tables have
//! no other keys, and that a bare text may stand for a table in a list.

use samovar_plugin_api::{Error, MainInput, Result, StepType};
use serde_json::{Map, Value, json};

use super::Schema;
use crate::Registry;
use crate::model::{Pipeline, Step};

const STEP: &str = "#/properties/steps/additionalProperties";
const BRANCHES: [&str; 3] = ["anyOf", "oneOf", "allOf"];

impl Schema {
    /// Has every type of step in `registry`, told apart by `type`.
    pub fn of_pipeline(registry: &Registry) -> Result<Self> {
        let (mut root, mut shared) = (Self::of::<Pipeline>().for_editors("#"), Self::of::<Step>().for_editors("#"));
        let shared = shared["properties"].take();
        let (mut names, mut choices, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        for step in registry.steps() {
            let (name, place) = (&step.descriptor().name, format!("{STEP}/anyOf/{}", choices.len()));
            let named = |cause| Error::new(format!("the step type `{name}`: {cause}"));
            choices.push(choice(step.as_ref(), &shared, &place).map_err(named)?);
            rules.push(json!({ "if": has("type", name.as_str().into()), "then": { "$ref": place } }));
            names.push(name);
        }
        // Editors complete from `anyOf`, but can say of a mistake only that no choice fits. So the last choice takes
        // anything, and the rules find the mistakes.
        choices.push(json!({}));
        root["title"] = "Samovar pipeline".into();
        root["properties"]["steps"]["additionalProperties"] = json!({
            "type": "object",
            "required": ["type"],
            "anyOf": choices,
            "if": { "not": has("disabled", true.into()) },
            "then": { "properties": { "type": { "enum": names } }, "allOf": rules },
        });
        root["$defs"]["step"] = json!({ "properties": shared });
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

/// The table of a step of one type, which is to stand at the pointer `place`.
fn choice(step: &dyn StepType, shared: &Value, place: &str) -> Result<Value> {
    let descriptor = step.descriptor();
    let refer = |key: &String| (key.clone(), json!({ "$ref": format!("#/$defs/step/properties/{key}") }));
    let references: Map<String, Value> = shared.as_object().into_iter().flat_map(Map::keys).map(refer).collect();
    // The references are added afterwards, as they do not start at `place`.
    let mut table = Schema::of_step(step, &Schema(Value::Null))?.for_editors(place);
    let about = table["description"].as_str().unwrap_or_default().to_owned();
    let Some(properties) = table["properties"].as_object_mut() else {
        return Err(Error::new("the `properties` of its schema are no object"));
    };
    properties.extend(references);
    properties["type"] = json!({ "type": "string", "const": descriptor.name, "description": about });

    let needs_rows = matches!(descriptor.main_input, MainInput::Required | MainInput::Separate);
    let wiring =
        ["type"].into_iter().chain(needs_rows.then_some("from")).chain(descriptor.inputs.iter().map(|key| &**key));
    let options = table["required"].as_array().cloned().unwrap_or_default();
    table["required"] = wiring.map(Value::from).chain(options).collect();
    table["title"] = descriptor.name.as_str().into();
    if let Some(keywords) = table.as_object_mut() {
        keywords.retain(|keyword, _| keyword != "$schema" && keyword != "$id");
    }
    Ok(table)
}
