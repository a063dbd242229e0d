//! Reads the TOML spelling of a pipeline. A key that nothing would read is an error.

use samovar_plugin_api::toml::table_to_json;
use samovar_plugin_api::{Error, MainInput, Result, parse_config};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Registry;
use crate::model::{FORMAT, Header, Pipeline, Step};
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
pub fn checked_file<T: DeserializeOwned + JsonSchema>(root: Map<String, Value>) -> Result<T> {
    let root = root.into();
    Error::all(Schema::of::<T>().faults(&root)).map_or(Ok(()), Err)?;
    // Serde knows the key of a fault only outside a flattened struct.
    parse_config(&root).map_err(|error| parse_config::<Header>(&root).err().unwrap_or(error))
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

pub fn load(mut root: Map<String, Value>, registry: &Registry) -> Result<Pipeline, Vec<Problem>> {
    let whole = |error| Problem::each(None, error).collect::<Vec<_>>();
    let steps = take_tables(&mut root, "steps", "step").map_err(whole)?;
    let (mut pipeline, mut problems) = match checked_file(root) {
        Ok(pipeline) => (pipeline, Vec::new()),
        Err(error) => (Pipeline::default(), whole(error)),
    };
    let shared = Schema::of::<Step>();
    for (name, step) in steps {
        match load_step(step, &shared, registry) {
            Ok(step) => drop(pipeline.steps.insert(name, step)),
            Err(error) => problems.extend(Problem::each(Some(&name), error)),
        }
    }
    if problems.is_empty() { Ok(pipeline) } else { Err(problems) }
}

fn load_step(mut table: Value, shared: &Schema, registry: &Registry) -> Result<Step> {
    if table.is_object() && table.get("type").is_none() {
        return Err(Error::new("the step has no `type`").with_help("`samovar steps` lists the types"));
    }
    let step: Step = parse_config(&table)?;
    if step.disabled {
        return Ok(step);
    }
    let step_type = registry.step(&step.step_type)?;
    let descriptor = step_type.descriptor();
    let schema = Schema::of_step(step_type.as_ref(), shared)?;
    schema.spell_out(&mut table);
    let mut errors = schema.faults(&table);
    if step.from.is_none() && matches!(descriptor.main_input, MainInput::Required | MainInput::Separate) {
        errors.push(Error::new("the step has no input").with_help("name the step before it: `from = \"...\"`"));
    }
    Error::all(errors).map_or_else(|| parse_config(&table), Err)
}
