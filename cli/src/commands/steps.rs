use std::io::{Write, stdout};
use std::sync::Arc;

use samovar_engine::Registry;
use samovar_engine::schema::Schema;
use samovar_plugin_api::entry::EntryType;
use samovar_plugin_api::{Result, StepType, closest};
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::reference;
use crate::table::aligned;

#[derive(clap::Args)]
pub struct Args {
    /// The type of step or job entry to describe, such as csv-input
    #[arg(value_name = "TYPE")]
    step_type: Option<String>,
    /// Take the entries of jobs in place of steps
    #[arg(long)]
    entries: bool,
    /// Describe every type
    #[arg(long, conflicts_with = "step_type")]
    all: bool,
    /// Give the JSON Schema of the options and the examples, as JSON
    #[arg(long)]
    json: bool,
    /// Give the JSON Schema of whole pipeline files, for editors
    #[arg(long, conflicts_with_all = ["step_type", "all", "json", "entries"])]
    schema: bool,
    /// List the Kettle steps and entries that are supported, each with its type here
    #[arg(long, conflicts_with_all = ["step_type", "all", "json", "entries", "schema"])]
    kettle: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let is_wanted = |name: &String| args.step_type.as_ref().is_none_or(|wanted| wanted == name);
    let mut steps: Vec<&dyn StepType> = registry.steps().map(AsRef::as_ref).collect();
    let mut entries: Vec<&dyn EntryType> = registry.entries().map(AsRef::as_ref).collect();
    steps.retain(|step| is_wanted(&step.descriptor().name) && !args.entries);
    let is_bulk = args.step_type.is_none() && (args.all || args.json);
    entries.retain(|entry| is_wanted(&entry.descriptor().name) && (args.entries || !is_bulk));
    if let Some(name) = args.step_type.as_deref().filter(|_| steps.is_empty() && entries.is_empty()) {
        let names = registry.entries().map(|entry| entry.descriptor().name.as_str());
        let means_entry = args.entries || closest(name, names).is_some() || registry.kettle_entry(name).is_some();
        let unknown = if means_entry { registry.entry(name).map(drop) } else { registry.step(name).map(drop) };
        return unknown.map_err(Fault::Usage);
    }
    let text = if args.schema {
        format!("{:#}", Schema::of_pipeline(registry)?.0)
    } else if args.kettle {
        let steps = kettle_table("step", steps.iter().map(|to| (&to.descriptor().name, &to.descriptor().kettle)));
        let entries =
            kettle_table("job entry", entries.iter().map(|to| (&to.descriptor().name, &to.descriptor().kettle)));
        format!("{steps}\n{entries}")
    } else if args.json {
        let (steps, entries) = (steps.into_iter().map(of_step), entries.into_iter().map(of_entry));
        format!("{:#}", steps.chain(entries).collect::<Result<Value>>()?)
    } else if args.all || args.step_type.is_some() {
        reference::pages(&steps, &entries)?
    } else {
        steps.sort_by_key(|step| step.descriptor().category);
        entries.sort_by_key(|entry| entry.descriptor().category);
        listing(&steps, &entries)?
    };
    Ok(writeln!(stdout(), "{}", text.trim_end())?)
}

fn of_step(step: &dyn StepType) -> Result<Value> {
    let (descriptor, schema, examples) = (step.descriptor(), step.schema()?, step.examples()?);
    Ok(json!({ "kind": "step", "descriptor": descriptor, "schema": schema, "examples": examples }))
}

fn of_entry(entry: &dyn EntryType) -> Result<Value> {
    let (descriptor, schema, examples) = (entry.descriptor(), entry.schema()?, entry.examples()?);
    Ok(json!({ "kind": "entry", "descriptor": descriptor, "schema": schema, "examples": examples }))
}

/// In Markdown, from each type's name and the Kettle ids that it claims.
fn kettle_table<'a>(part: &str, types: impl Iterator<Item = (&'a String, &'a Vec<String>)>) -> String {
    let mut rows: Vec<String> =
        types.flat_map(|(name, ids)| ids.iter().map(move |id| format!("| {id} | `{name}` |\n"))).collect();
    rows.sort_by_key(|row| row.to_lowercase());
    format!("| Kettle {part} | type in Samovar |\n| --- | --- |\n{}", rows.concat())
}

fn listing(steps: &[&dyn StepType], entries: &[&dyn EntryType]) -> Result<String> {
    let steps = steps.iter().map(|to| (format!("{:?}", to.descriptor().category), &to.descriptor().name, to.schema()));
    let entries = entries
        .iter()
        .map(|to| (format!("Job entries: {:?}", to.descriptor().category), &to.descriptor().name, to.schema()));
    let (mut lines, mut last) = (Vec::new(), None);
    for (group, name, schema) in steps.chain(entries) {
        if last.replace(group.clone()).as_ref() != Some(&group) {
            lines.push(vec![group]);
        }
        lines.push(vec![format!("  {name}"), Schema(schema?).summary()]);
    }
    Ok(aligned(&lines, |_| false))
}
