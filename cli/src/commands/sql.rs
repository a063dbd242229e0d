use std::io::{Write, stdout};
use std::path::PathBuf;
use std::sync::Arc;

use samovar_engine::{Goal, Loaded, Planned, Registry, printable};

use crate::fault::{Fault, say};
use crate::options::Params;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline: a .toml or .ktr file
    file: PathBuf,
    #[command(flatten)]
    params: Params,
    /// Also run the statements. They create tables and add columns, and never drop or change one
    #[arg(long)]
    execute: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let loaded = Loaded::open(&args.file, registry)?;
    let changes =
        Planned::new(&loaded, registry, args.params.settings(), &Goal::Tables)?.table_changes(args.execute)?;
    if changes.is_empty() {
        say("the pipeline writes no table");
    }
    let mut out = stdout().lock();
    for change in changes {
        let (step, table, connection) = (&change.step, &change.table.name.name, &change.table.connection);
        let state = if change.statements.is_empty() { " needs no change" } else { "" };
        writeln!(out, "-- {}", printable(&format!("{step}: the table {table} of the connection {connection}{state}")))?;
        change.statements.iter().try_for_each(|statement| writeln!(out, "{statement};"))?;
    }
    Ok(())
}
