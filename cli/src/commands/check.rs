use std::io::{BufWriter, Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::{
    AnyFile, BadRow, BadRows, Goal, PROJECT_FILE, Planned, Registry, Report, Settings, blank_secrets, job, printable,
};
use samovar_plugin_api::Error;

use crate::commands::repo::Choice;
use crate::fault::Fault;
use crate::options::{EngineChoice, Params};

#[derive(clap::Args)]
pub struct Args {
    /// The transformations and jobs: .toml, .ktr or .kjb files
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    params: Params,
    #[command(flatten)]
    engine: EngineChoice,
    #[command(flatten)]
    repository: Choice,
    /// Test no connection, and do not require that input files exist
    #[arg(long)]
    offline: bool,
    /// Also list the fields that leave each step
    #[arg(long)]
    fields: bool,
    /// Also read all the inputs of a transformation, and list every bad line. Nothing is written
    #[arg(long, conflicts_with = "offline")]
    data: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let (mut reports, mut listing, mut failing) = (Vec::<Report>::new(), String::new(), 0);
    for file in &args.files {
        let bad_rows = args.data.then(Arc::<BadRows>::default);
        let checked = check(file, &args, bad_rows.clone(), registry);
        let rows = bad_rows.map(|rows| rows.take()).unwrap_or_default();
        list(&rows)?;
        let own = rows.iter().filter(|row| !row.is_taken).count();
        failing += own;
        match checked {
            Ok(_) if own > 0 => {}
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
    match failing {
        _ if !reports.is_empty() => Err(Fault::Pipelines(reports)),
        0 => Ok(written?),
        1 => Err(Error::new("one fault in the data would fail a run").into()),
        _ => Err(Error::new(format!("{failing} faults in the data would fail a run")).into()),
    }
}

fn list(rows: &[BadRow]) -> std::io::Result<()> {
    let mut out = BufWriter::new(stdout().lock());
    for BadRow { step, error, is_taken, .. } in rows {
        let place =
            error.file.as_ref().zip(error.line).map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
        let end = if *is_taken { " (a hop takes the row)" } else { "" };
        writeln!(out, "{}", printable(&blank_secrets(&format!("{place}{step}: {error}{end}"))))?;
    }
    out.flush()
}

/// What there is to say of a file without faults.
fn check(
    file: &Path,
    args: &Args,
    bad_rows: Option<Arc<BadRows>>,
    registry: &Arc<Registry>,
) -> Result<Vec<String>, Vec<Report>> {
    let settings = args.params.settings(file).and_then(|settings| args.engine.settle(&args.params, file, settings));
    let settings = settings.map_err(|report| vec![report])?;
    let mut settings = Settings { offline: args.offline, tests_connections: true, ..settings };
    // `samovar check *.toml` names the project's file too, which has now been checked as what it is.
    if file.file_name().is_some_and(|name| name == PROJECT_FILE) && file.is_file() {
        return Ok(Vec::new());
    }
    let file = args.repository.resolve(file, &mut settings, registry).map_err(|report| vec![report])?;
    let loaded = match settings.repository.open(&file, registry).map_err(|report| vec![report])? {
        AnyFile::Job(loaded) => {
            let unread = args.data.then(|| "no data was read; give `--data` the job's transformations".to_owned());
            return job::check(&loaded, registry, settings).map(|lines| lines.into_iter().chain(unread).collect());
        }
        AnyFile::Transformation(loaded) => loaded,
    };
    let mut lines = Vec::new();
    for step in Planned::new(&loaded, registry, settings.clone(), &Goal::Run).map_err(|report| vec![report])?.steps() {
        let fields = step.fields.iter().map(|field| format!("{} ({})", field.name, field.kind));
        let fields = args.fields.then(|| fields.collect::<Vec<_>>().join(", "));
        lines.extend(fields.iter().chain(&step.remarks).map(|line| format!("{}: {line}", step.name)));
    }
    if settings.cluster.is_some() {
        let planned = Planned::new(&loaded, registry, Settings { log: None, ..settings.clone() }, &Goal::Tables);
        lines.extend(planned.and_then(|planned| planned.stages()).map_err(|report| vec![report])?);
    }
    if args.data {
        let planned = Planned::new(&loaded, registry, Settings { bad_rows, ..settings }, &Goal::Rehearsal);
        planned.and_then(Planned::run).map_err(|report| vec![report])?;
    }
    Ok(lines)
}
