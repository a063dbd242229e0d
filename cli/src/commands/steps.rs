use std::io::{Write, stdout};
use std::sync::Arc;

use samovar_engine::Registry;
use samovar_engine::schema::Schema;
use samovar_plugin_api::{Result, StepType};
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::reference;
use crate::table::aligned;

#[derive(clap::Args)]
pub struct Args {
    /// The type to describe, such as csv-input
    #[arg(value_name = "TYPE")]
    step_type: Option<String>,
    /// Describe every type
    #[arg(long, conflicts_with = "step_type")]
    all: bool,
    /// Give the JSON Schema of the options and the examples, as JSON
    #[arg(long)]
    json: bool,
    /// Give the JSON Schema of whole pipeline files, for editors
    #[arg(long, conflicts_with_all = ["step_type", "all", "json"])]
    schema: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let mut steps: Vec<&dyn StepType> = match &args.step_type {
        Some(name) => vec![registry.step(name).map_err(Fault::Usage)?.as_ref()],
        None => registry.steps().map(AsRef::as_ref).collect(),
    };
    let text = if args.schema {
        format!("{:#}", Schema::of_pipeline(registry)?.0)
    } else if args.json {
        format!("{:#}", steps.into_iter().map(declaration).collect::<Result<Value>>()?)
    } else if args.all || args.step_type.is_some() {
        reference::pages(&steps)?
    } else {
        steps.sort_by_key(|step| step.descriptor().category);
        listing(&steps)?
    };
    Ok(writeln!(stdout(), "{}", text.trim_end())?)
}

fn declaration(step: &dyn StepType) -> Result<Value> {
    Ok(json!({ "descriptor": step.descriptor(), "schema": step.schema()?, "examples": step.examples()? }))
}

fn listing(steps: &[&dyn StepType]) -> Result<String> {
    let mut lines = Vec::new();
    for group in steps.chunk_by(|one, other| one.descriptor().category == other.descriptor().category) {
        lines.push(vec![format!("{:?}", group[0].descriptor().category)]);
        for step in group {
            lines.push(vec![format!("  {}", step.descriptor().name), reference::summary(*step)?]);
        }
    }
    Ok(aligned(&lines, |_| false))
}
