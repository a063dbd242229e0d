use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::{Goal, Loaded, PROJECT_FILE, Planned, Registry, Report, Settings, printable};

use crate::fault::Fault;
use crate::options::Params;

#[derive(clap::Args)]
pub struct Args {
    /// The pipelines: .toml or .ktr files
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    params: Params,
    /// Test no connection, and do not require that input files exist
    #[arg(long)]
    offline: bool,
    /// Also list the fields that leave each step
    #[arg(long)]
    fields: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let (mut reports, mut listing) = (Vec::new(), String::new());
    // `samovar check *.toml` names the project's file too, which is then checked as what it is.
    let is_project = |file: &Path| file.file_name().is_some_and(|name| name == PROJECT_FILE) && file.is_file();
    for file in &args.files {
        let planned = args.params.settings(file).and_then(|settings| {
            let settings = Settings { offline: args.offline, tests_connections: true, ..settings };
            let plan = || Planned::new(&Loaded::open(file, registry)?, registry, settings, &Goal::Run);
            (!is_project(file)).then(plan).transpose()
        });
        match planned {
            Ok(planned) => {
                listing += &format!("{}: ok\n", file.display());
                for step in planned.iter().flat_map(Planned::steps) {
                    let fields = step.fields.iter().map(|field| format!("{} ({})", field.name, field.kind));
                    let fields = args.fields.then(|| fields.collect::<Vec<_>>().join(", "));
                    let lines = fields.iter().chain(&step.remarks);
                    listing.extend(lines.map(|line| printable(&format!("  {}: {line}", step.name)) + "\n"));
                }
            }
            // A fault in the project's file is one for all its pipelines.
            Err(report) if reports.iter().any(|known: &Report| known.document.path == report.document.path) => {}
            Err(report) => reports.push(report),
        }
    }
    let written = stdout().write_all(listing.as_bytes());
    if reports.is_empty() { Ok(written?) } else { Err(Fault::Pipelines(reports)) }
}
