//! Reads the TOML spelling of a job. A key that nothing would read, and a hop to nowhere, are errors.

use samovar_plugin_api::{Error, Result, parse_config};
use serde_json::{Map, Value};

use crate::job::model::{Entry, Job};
use crate::load::toml::{checked_file, converted, salvaged, take_tables};
use crate::model::Names;
use crate::{Problem, Registry, Timetable};

/// The job as far as the model can hold it, and all that is wrong with it.
pub fn load(mut root: Map<String, Value>, registry: &Registry) -> (Job, Vec<Problem>) {
    let mut errors = Vec::new();
    let entries = take_tables(&mut root, "entries", "entry").map_err(|error| errors.push(error)).unwrap_or_default();
    if root.shift_remove("steps").is_some() {
        let error = Error::new("a file has either `entries`, as a job, or `steps`").with_key("steps");
        errors.push(error.with_help("move the steps to a file of their own, and have an entry run that"));
    }
    let start = root.get("start").and_then(Value::as_str);
    errors.extend(start.and_then(|name| missing("start", name, &entries)));
    let root = root.into();
    let mut job: Job = checked_file(&root).map_err(|error| errors.push(error)).unwrap_or_else(|()| salvaged(&root));
    errors.extend(job.schedule.as_ref().and_then(|schedule| Timetable::new(schedule, Some("UTC")).err()));

    let mut problems: Vec<Problem> = errors.into_iter().flat_map(|error| Problem::each(None, error)).collect();
    for (name, table) in &entries {
        let mut errors = Vec::new();
        let entry = load_entry(table.clone(), registry).map_err(|error| errors.push(error));
        errors.extend(hops_to_nowhere(table, &entries));
        problems.extend(errors.into_iter().flat_map(|error| Problem::each(Some(name), error)));
        job.entries.insert(name.clone(), entry.unwrap_or_else(|()| salvaged(table)));
    }
    (job, problems)
}

fn load_entry(mut table: Value, registry: &Registry) -> Result<Entry> {
    let Some(Value::String(name)) = table.get("type") else {
        return Err(Error::new("the entry has no `type`").with_help("`samovar steps` lists the types"));
    };
    if table["disabled"] != true {
        converted(&table)?;
        let schema = registry.entry_schema(name)?;
        schema.spell_out(&mut table);
        let mut errors = schema.faults(&table);
        // A misspelt option is missing too, and one error says enough.
        if errors.is_empty() {
            let required = schema.0["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let missing = required.filter(|key| table.get(key).is_none());
            errors.extend(missing.map(|key| Error::new(format!("missing option `{key}`"))));
        }
        Error::all(errors).map_or(Ok(()), Err)?;
    }
    parse_config(&table)
}

/// It reads the table itself, so that the hops of an entry with other faults are checked too.
fn hops_to_nowhere(table: &Value, entries: &Map<String, Value>) -> Vec<Error> {
    let mut errors = Vec::new();
    for (key, _) in Entry::default().hops() {
        let names = parse_config(key.split('.').fold(table, |table, key| &table[key])).ok();
        let is_list = matches!(names, Some(Names::Many(_)));
        for (index, name) in Names::list(&names).iter().enumerate() {
            errors.extend(missing(&if is_list { format!("{key}[{index}]") } else { key.to_owned() }, name, entries));
        }
    }
    errors
}

fn missing(key: &str, name: &str, entries: &Map<String, Value>) -> Option<Error> {
    (!entries.contains_key(name)).then(|| {
        let error = Error::new(format!("there is no entry `{name}`")).with_key(key);
        error.suggesting(name, "entries", entries.keys().map(String::as_str))
    })
}
