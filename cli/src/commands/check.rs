use std::io::{Write, stdout};
use std::path::PathBuf;
use std::sync::Arc;

use samovar_engine::{Goal, Loaded, Planned, Registry, Settings, printable};

use crate::fault::Fault;
use crate::options::Params;

#[derive(clap::Args)]
pub struct Args {
    /// The pipelines: .toml or .ktr files
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    params: Params,
    /// Ask no database, and do not require that input files exist
    #[arg(long)]
    offline: bool,
    /// Also list the fields that leave each step
    #[arg(long)]
    fields: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let (mut reports, mut listing) = (Vec::new(), String::new());
    for file in &args.files {
        let settings = Settings { offline: args.offline, ..args.params.settings() };
        match Loaded::open(file, registry).and_then(|loaded| Planned::new(&loaded, registry, settings, &Goal::Run)) {
            Ok(planned) => {
                listing += &format!("{}: ok\n", file.display());
                for step in planned.steps() {
                    let fields = step.fields.iter().map(|field| format!("{} ({})", field.name, field.kind));
                    let fields = args.fields.then(|| fields.collect::<Vec<_>>().join(", "));
                    let lines = fields.iter().chain(&step.remarks);
                    listing.extend(lines.map(|line| printable(&format!("  {}: {line}", step.name)) + "\n"));
                }
            }
            Err(report) => reports.push(report),
        }
    }
    let written = stdout().write_all(listing.as_bytes());
    if reports.is_empty() { Ok(written?) } else { Err(Fault::Pipelines(reports)) }
}
