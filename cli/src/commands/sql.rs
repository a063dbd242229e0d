use std::io::{Write, stdout};
use std::path::PathBuf;
use std::sync::Arc;

use samovar_engine::{Goal, Loaded, Planned, Registry};

use crate::fault::{Fault, say};
use crate::options::Params;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline: a .toml or .ktr file
    file: PathBuf,
    #[command(flatten)]
    params: Params,
    /// Also run the statements. They create tables, add columns and widen them, and never drop or narrow one
    #[arg(long)]
    execute: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let loaded = Loaded::open(&args.file, registry)?;
    let settings = args.params.settings(&args.file)?;
    let changes = Planned::new(&loaded, registry, settings, &Goal::Tables)?.table_changes(args.execute)?;
    if changes.is_empty() {
        say("the pipeline writes no table");
    }
    let mut out = stdout().lock();
    Ok(changes.iter().try_for_each(|change| write!(out, "{change}"))?)
}
