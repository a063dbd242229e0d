use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::{AnyFile, Goal, PROJECT_FILE, Planned, Registry, Report, Settings, job, printable};

use crate::commands::repo::Choice;
use crate::fault::Fault;
use crate::options::Params;

#[derive(clap::Args)]
pub struct Args {
    /// The transformations and jobs: .toml, .ktr or .kjb files
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    params: Params,
    #[command(flatten)]
    repository: Choice,
    /// Test no connection, and do not require that input files exist
    #[arg(long)]
    offline: bool,
    /// Also list the fields that leave each step
    #[arg(long)]
    fields: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let (mut reports, mut listing) = (Vec::<Report>::new(), String::new());
    for file in &args.files {
        match check(file, &args, registry) {
            Ok(lines) => {
                listing += &format!("{}: ok\n", file.display());
                listing.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
            }
            Err(mut found) => {
                // A fault in the project's file is one for all its pipelines, and several jobs may run one file.
                found.retain(|report| reports.iter().all(|known| known.document.path != report.document.path));
                reports.extend(found);
            }
        }
    }
    let written = stdout().write_all(listing.as_bytes());
    if reports.is_empty() { Ok(written?) } else { Err(Fault::Pipelines(reports)) }
}

/// What there is to say of a file without faults.
fn check(file: &Path, args: &Args, registry: &Arc<Registry>) -> Result<Vec<String>, Vec<Report>> {
    let settings = args.params.settings(file).map_err(|report| vec![report])?;
    let mut settings = Settings { offline: args.offline, tests_connections: true, ..settings };
    // `samovar check *.toml` names the project's file too, which has now been checked as what it is.
    if file.file_name().is_some_and(|name| name == PROJECT_FILE) && file.is_file() {
        return Ok(Vec::new());
    }
    let file = args.repository.resolve(file, &mut settings, registry).map_err(|report| vec![report])?;
    let planned = match settings.repository.open(&file, registry).map_err(|report| vec![report])? {
        AnyFile::Job(loaded) => return job::check(&loaded, registry, settings),
        AnyFile::Transformation(loaded) => Planned::new(&loaded, registry, settings, &Goal::Run),
    };
    let mut lines = Vec::new();
    for step in planned.map_err(|report| vec![report])?.steps() {
        let fields = step.fields.iter().map(|field| format!("{} ({})", field.name, field.kind));
        let fields = args.fields.then(|| fields.collect::<Vec<_>>().join(", "));
        lines.extend(fields.iter().chain(&step.remarks).map(|line| format!("{}: {line}", step.name)));
    }
    Ok(lines)
}
