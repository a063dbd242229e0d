use std::io::{Write, stdout};
use std::path::PathBuf;
use std::sync::Arc;

use samovar_engine::{Goal, Loaded, Planned, Registry, TableChange, printable};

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
    // A line break in a name would end the comment, so it is escaped.
    let comment = |text: &str| format!("-- {}", printable(text));
    for TableChange { steps, connection, table, changes } in changes {
        let state = if changes.statements.is_empty() && changes.notes.is_empty() { " needs no change" } else { "" };
        let heading = format!("{}: the table {table} of the connection {connection}{state}", steps.join(", "));
        [heading].iter().chain(&changes.notes).try_for_each(|text| writeln!(out, "{}", comment(text)))?;
        changes.statements.iter().try_for_each(|statement| writeln!(out, "{statement};"))?;
    }
    Ok(())
}
