//! Holds what a user wrote against a schema. Serde would stop at the first fault, and not always know its key.

use samovar_plugin_api::Error;
use serde_json::{Map, Value};

use super::{Schema, of_key, properties, within};

impl Schema {
    /// An error for each key in `value`, at any depth, that the schema lacks or whose value is of the wrong kind.
    pub fn faults(&self, value: &Value) -> Vec<Error> {
        let mut errors = Vec::new();
        self.check(&[&self.0], value, "", &mut errors);
        errors
    }

    fn check(&self, schemas: &[&Value], value: &Value, path: &str, errors: &mut Vec<Error>) {
        let schemas = self.expand(schemas);
        if let Some(error) = misfit(&schemas, value, path) {
            return errors.push(error.with_key(path));
        }
        match value {
            Value::Array(items) => {
                let inner = within(&schemas, "items");
                for (index, item) in items.iter().enumerate() {
                    self.check(&inner, item, &format!("{path}[{index}]"), errors);
                }
            }
            Value::Object(table) => {
                let known: Vec<&str> = properties(&schemas).flat_map(Map::keys).map(String::as_str).collect();
                for (key, item) in table {
                    let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                    let inner = of_key(&schemas, key);
                    if inner.is_empty() && !known.is_empty() {
                        let error = Error::new(format!("there is no option `{key}`")).with_key(path);
                        errors.push(error.suggesting(key, "options", known.iter().copied()));
                    } else {
                        self.check(&inner, item, &path, errors);
                    }
                }
            }
            _ => {}
        }
    }
}

/// Why none of the alternatives `schemas` takes `value`, if none does.
fn misfit(schemas: &[&Value], value: &Value, path: &str) -> Option<Error> {
    let (mut wanted, mut choices) = (Vec::new(), Vec::new());
    let only_refers = |schema: &Value| ["$ref", "anyOf", "oneOf", "allOf"].iter().any(|key| schema.get(key).is_some());
    for schema in schemas.iter().filter(|schema| !only_refers(schema)) {
        let (types, listed) = (texts(&schema["type"]), [texts(&schema["enum"]), texts(&schema["const"])].concat());
        let fits = |kind: &&str| *kind == type_of(value) || *kind == "number" && value.is_number();
        let is_listed = listed.is_empty() || value.as_str().is_some_and(|text| listed.contains(&text));
        if is_listed && (types.is_empty() || types.iter().any(fits)) {
            return None;
        }
        choices.extend(listed);
        wanted.extend(types.into_iter().filter(|kind| *kind != "null").map(in_words));
    }
    wanted.dedup();
    match value.as_str() {
        Some(text) if !choices.is_empty() => {
            Some(Error::new(format!("`{path}` has no choice `{text}`")).suggesting(text, "choices", choices))
        }
        _ if wanted.is_empty() => None,
        _ => Some(Error::new(format!("`{path}` takes {}, not {}", wanted.join(" or "), in_words(type_of(value))))),
    }
}

/// The texts of a keyword that may have one or a list.
fn texts(keyword: &Value) -> Vec<&str> {
    keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn in_words(json_type: &str) -> &str {
    match json_type {
        "boolean" => "a flag (`true` or `false`)",
        "integer" => "a whole number",
        "number" => "a decimal number",
        "string" => "text in quotes",
        "array" => "a list in `[ ]`",
        "object" => "a table in `{ }`",
        other => other,
    }
}
