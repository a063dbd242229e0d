//! Finds the few options that a form shows first: those that the type's examples use, at any depth.

use std::sync::LazyLock;

use samovar_engine::schema::Schema;
use samovar_plugin_api::Format;
use samovar_plugin_api::toml::table_to_json;
use serde_json::Value;
use toml_edit::DocumentMut;

const MARK: &str = "x-everyday";

/// `schema` with a mark on each option that one of `examples` sets. A mark that it has already, true or false, stays.
pub fn marked<'a>(schema: Value, examples: impl Iterator<Item = &'a str>) -> Schema {
    let mut schema = Schema(schema);
    for example in examples.filter_map(|example| example.parse::<DocumentMut>().ok()) {
        let mut options = Value::Object(table_to_json(example.as_table()));
        schema.spell_out(&mut options);
        mark(&mut schema.0, &options);
    }
    // Get fields stands under this list, so a reader shows it even if it can do without.
    let options = schema.0.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for option in options.filter_map(|(_, option)| option.as_object_mut()) {
        if option.get("format").is_some_and(|format| format == "inferred") {
            option.entry(MARK).or_insert(Value::Bool(true));
        }
    }
    schema
}

/// An example may set such an option as `decimal`, which is still no reason to give it a column in every grid.
fn is_finer_format(key: &str) -> bool {
    static FORMAT: LazyLock<Schema> = LazyLock::new(Schema::of::<Format>);
    key != "mask" && FORMAT.0["properties"].get(key).is_some()
}

fn mark(schema: &mut Value, used: &Value) {
    let Value::Object(keywords) = schema else { return };
    for (keyword, inner) in keywords {
        match (keyword.as_str(), inner, used) {
            ("anyOf" | "oneOf" | "allOf", Value::Array(branches), _) => {
                branches.iter_mut().for_each(|branch| mark(branch, used));
            }
            ("items", inner, Value::Array(items)) => items.iter().for_each(|item| mark(inner, item)),
            ("properties", Value::Object(options), Value::Object(table)) => {
                let has_format = options.contains_key("mask");
                for (key, value) in table.iter().filter(|(key, _)| !(has_format && is_finer_format(key))) {
                    let Some(option) = options.get_mut(key) else { continue };
                    mark(option, value);
                    if let Value::Object(option) = option {
                        option.entry(MARK).or_insert(Value::Bool(true));
                    }
                }
            }
            _ => {}
        }
    }
}
