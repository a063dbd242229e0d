//! Reads the TOML spelling of a pipeline. A key that nothing would read is an error.

use samovar_plugin_api::toml::table_to_json;
use samovar_plugin_api::{Error, MainInput, Result, parse_config};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::Registry;
use crate::model::{FORMAT, Header, NOT_CONVERTED, Pipeline, Step};
use crate::report::Problem;
use crate::schema::Schema;

/// The keys of a file, unless it is of a format that this build does not know.
pub fn parse(text: &str) -> Result<Map<String, Value>> {
    let document = toml_edit::Document::parse(text).map_err(|cause| {
        let mut error =
            Error::new(format!("this is not valid TOML: {}", cause.message().trim_end().replace('\n', "; ")));
        if cause.message().contains("escape") || cause.message().contains("unicode") {
            error = error.with_help("put text with backslashes in single quotes");
        }
        error.with_excerpt(text, cause.span().unwrap_or_default())
    })?;
    let count = |key| document.get(key).and_then(|parts| parts.as_table_like()).map_or(0, |parts| parts.len());
    super::limit_parts(count("steps") + count("entries"))?;
    let root = table_to_json(document.as_table());
    if root.get("format").and_then(Value::as_u64).is_some_and(|format| format > FORMAT.into()) {
        let error = Error::new(format!("the file is of a newer format than {FORMAT}, which this Samovar reads"));
        return Err(error.with_key("format").with_help("upgrade Samovar"));
    }
    Ok(root)
}

pub fn checked<T: DeserializeOwned + JsonSchema>(table: &Value) -> Result<T> {
    Error::all(Schema::of::<T>().faults(table)).map_or_else(|| parse_config(table), Err)
}

/// As [`checked`], for a file with a [`Header`].
pub fn checked_file<T: DeserializeOwned + JsonSchema + 'static>(root: &Value) -> Result<T> {
    Error::all(Schema::kept::<T>().faults(root)).map_or(Ok(()), Err)?;
    // Serde knows the key of a fault only outside a flattened struct.
    parse_config(root).map_err(|error| parse_config::<Header>(root).err().unwrap_or(error))
}

/// As much of a refused table as a `T` can hold.
pub fn salvaged<T: DeserializeOwned + Default>(table: &Value) -> T {
    let with_keys_that_fit = |_| {
        let mut kept = json!({ "type": "" });
        for (key, value) in table.as_object().into_iter().flatten() {
            if T::deserialize(&json!({ "type": "", key: value })).is_ok() {
                kept[key] = value.clone();
            }
        }
        T::deserialize(&kept)
    };
    T::deserialize(table).or_else(with_keys_that_fit).unwrap_or_default()
}

/// Refuses a step or an entry that stands for one of Kettle's which could not be read.
pub fn converted(table: &Value) -> Result<()> {
    let Some(cause) = table[NOT_CONVERTED].as_str() else { return Ok(()) };
    Err(Error::new(cause)
        .with_key(NOT_CONVERTED)
        .with_help("it was not converted from Kettle: put another in its place"))
}

/// Takes out `key`, which holds a table for each `part` of the file.
pub fn take_tables(root: &mut Map<String, Value>, key: &str, part: &str) -> Result<Map<String, Value>> {
    match root.shift_remove(key) {
        Some(Value::Object(tables)) => Ok(tables),
        None => Ok(Map::new()),
        Some(_) => {
            let error = Error::new(format!("`{key}` must hold a table for each {part}")).with_key(key);
            Err(error.with_help(format!("start each {part} with a line such as `[{key}.read]`")))
        }
    }
}

/// The pipeline as far as the model can hold it, and all that is wrong with it.
pub fn load(mut root: Map<String, Value>, registry: &Registry) -> (Pipeline, Vec<Problem>) {
    let mut problems = Vec::new();
    let mut refuse = |step: Option<&str>, error| problems.extend(Problem::each(step, error));
    let steps = take_tables(&mut root, "steps", "step").map_err(|error| refuse(None, error)).unwrap_or_default();
    let root = root.into();
    let pipeline = checked_file(&root).map_err(|error| refuse(None, error));
    let mut pipeline: Pipeline = pipeline.unwrap_or_else(|()| salvaged(&root));
    for (name, mut table) in steps {
        let step = load_step(&mut table, registry).map_err(|error| refuse(Some(&name), error));
        pipeline.steps.insert(name, step.unwrap_or_else(|()| salvaged(&table)));
    }
    (pipeline, problems)
}

fn load_step(table: &mut Value, registry: &Registry) -> Result<Step> {
    if table.is_object() && table.get("type").is_none() {
        return Err(Error::new("the step has no `type`").with_help("`samovar steps` lists the types"));
    }
    let step: Step = parse_config(table)?;
    if step.disabled {
        return Ok(step);
    }
    converted(table)?;
    let descriptor = registry.step(&step.step_type)?.descriptor();
    let schema = registry.step_schema(&step.step_type)?;
    schema.spell_out(table);
    let mut errors = schema.faults(table);
    if step.from.is_none() && matches!(descriptor.main_input, MainInput::Required | MainInput::Separate) {
        errors.push(Error::new("the step has no input").with_help("name the step before it: `from = \"...\"`"));
    }
    Error::all(errors).map_or_else(|| parse_config(table), Err)
}
