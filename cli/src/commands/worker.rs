use std::num::NonZero;
use std::path::PathBuf;

use crate::fault::Fault;
use crate::plugins;

#[derive(clap::Args)]
pub struct Args {
    briefing: PathBuf,
    input: PathBuf,
    output: PathBuf,
    threads: NonZero<usize>,
}

/// It loads only the plugins that were shipped, whatever the executor's machine has installed.
pub fn execute(args: &Args) -> Result<(), Fault> {
    Ok(samovar_spark::run_task(&args.briefing, &args.input, &args.output, args.threads, plugins::built_in_registry()?)?)
}
