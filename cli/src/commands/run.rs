mod for_designer;
mod output;
mod resume;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::job::cause;
use samovar_engine::{Collected, DryRun, Registry, printable};
use samovar_plugin_api::{Error, LogLevel};

use self::output::{Format, Output};
use self::resume::Resumed;
use crate::commands::repo::Choice;
use crate::fault::Fault;
use crate::options::Resources;
use crate::start::{Ended, Start};
use crate::table::grouped;
use crate::{capture, plugins};

#[derive(clap::Args)]
pub struct Args {
    /// The transformation or job: a .toml, .ktr or .kjb file, or repo:PATH[@VERSION]
    #[arg(required_unless_present = "resume")]
    file: Option<PathBuf>,
    /// Go on with a job from where it failed, by the run's id in the history or as `last`
    #[arg(long, value_name = "RUN", conflicts_with = "capture")]
    resume: Option<String>,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    repository: Choice,
    /// Write the rows that leave each step with no outgoing hop to this file, as JSON
    #[arg(long, value_name = "OUT.json")]
    capture: Option<PathBuf>,
    /// Change and send nothing, and put what a transformation would write to files and tables into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["resume", "capture", "commit_every"])]
    dry_run: Option<PathBuf>,
    /// Commit each database after this many rows, so that a run which fails leaves them [default: only at the end]
    #[arg(long, value_name = "ROWS")]
    commit_every: Option<NonZero<u64>>,
    /// Show the table of step metrics even if standard error is no terminal
    #[arg(long)]
    metrics: bool,
    /// How to write messages
    #[arg(long, value_name = "FORMAT", env = "SAMOVAR_LOG_FORMAT", default_value = "text")]
    log_format: Format,
    /// Take the file's text from the designer's server on standard input, and report to that. The project is this path's
    #[arg(long, hide = true, allow_hyphen_values = true, conflicts_with_all = ["resume", "capture"])]
    for_designer: Option<PathBuf>,
}

pub fn execute(mut args: Args, plugins: &[PathBuf]) -> Result<(), Fault> {
    if let Some(anchor) = args.for_designer.take() {
        return for_designer::execute(args, &anchor, plugins);
    }
    let output = Arc::new(Output::new(args.log_format, args.metrics));
    let registry = plugins::registry_warning(plugins, |warning| output.notice(LogLevel::Warning, warning));
    let registry = &registry.map_err(|error| output.failed(error.into()))?;
    let start = prepare(&mut args, &output, registry).map_err(|fault| output.failed(fault))?;
    let dry_run = start.settings.dry_run.clone();
    let Ended { id, name, result, can_resume } = output.showing_progress(|| start.go(registry));
    let (name, finished) = (name.unwrap_or_default(), result.map_err(|report| output.failed(report.into()))?);
    if !finished.outcome.success {
        let cause = cause(&finished.outcome);
        if finished.outcome.failure.is_none() {
            output.notice(LogLevel::Error, &cause);
        }
        let last = match finished.checkpoint.filter(|_| can_resume) {
            Some(to) => {
                format!("failed at `{}`; to go on from there: samovar run --resume {id}", to.entries().join("/"))
            }
            None => format!("failed after {}", output.age()),
        };
        output.conclude(&name, &last, Some(&cause));
        return Err(Fault::Told(1));
    }
    if let Some(path) = &args.capture {
        write_capture(path, &finished.collected).map_err(|error| output.failed(error.into()))?;
    }
    for file in dry_run
        .map(|dry_run| dry_run.finish())
        .transpose()
        .map_err(|error| output.failed(error.into()))?
        .into_iter()
        .flatten()
    {
        let rows = file.rows.map(|rows| format!(" ({})", grouped(rows))).unwrap_or_default();
        output.notice(LogLevel::Info, &printable(&format!("{}: {}{rows}", file.path.display(), file.about)));
    }
    let rejected = match finished.outcome.lines.rejected {
        0 => String::new(),
        1 => ", with 1 row rejected".to_owned(),
        rows => format!(", with {} rows rejected", grouped(rows)),
    };
    output.conclude(&name, &format!("done in {}{rejected}", output.age()), None);
    Ok(())
}

fn prepare(args: &mut Args, output: &Arc<Output>, registry: &Arc<Registry>) -> Result<Start, Fault> {
    let resumed =
        args.resume.as_deref().map(|id| Resumed::find(id, args.file.as_deref(), &mut args.resources)).transpose()?;
    let file = resumed.as_ref().map(Resumed::file).or(args.file.clone()).unwrap_or_default();
    output.set_run(None, &file);
    // A change of time zone starts the command again, so the working folder must not have changed yet.
    let chosen = args.resources.for_pipeline(&resumed.as_ref().map_or(file.clone(), Resumed::place))?;
    let log_level = chosen.log_level;
    let notices = output.clone();
    let mut settings = chosen.settings(move |line| notices.notice(LogLevel::Info, line));
    settings.commit_every = args.commit_every.or(settings.commit_every);
    settings.dry_run = args.dry_run.as_deref().map(DryRun::new).transpose()?;
    output.listen(&mut settings, log_level);
    if let Some(path) = args.capture.as_deref().filter(|path| *path != "-") {
        probe(path).map_err(|cause| Error::io("write", path, &cause))?;
    }
    let mut start = match resumed {
        Some(resumed) => resumed.start(settings)?,
        None => Start::new(&file, settings),
    };
    args.resources.engine.note_in(&mut start.run);
    // The history would tell of a load that has not happened.
    start.history.take_if(|_| args.dry_run.is_some());
    start.take_from(&args.repository, registry)?;
    (start.log_level, start.launch.capture) = (log_level, args.capture.is_some());
    output.set_run(Some(&start.run.id), &file);
    Ok(start)
}

/// Finds out whether `path` can be written while no output is final yet, and leaves it as it is.
fn probe(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() || found.is_dir() => File::options().append(true).open(path).map(drop),
        // To open a pipe and close it would end its reader. A link to nowhere is left to the write, too.
        found if found.is_ok() || path.is_symlink() => Ok(()),
        _ => File::create_new(path).and_then(|_| fs::remove_file(path)),
    }
}

fn write_capture(path: &Path, collected: &[Collected]) -> Result<(), Error> {
    let json = capture::to_json(collected)?;
    let write = || {
        let target: Box<dyn Write> = if path == "-" { Box::new(io::stdout()) } else { Box::new(File::create(path)?) };
        let mut target = BufWriter::new(target);
        writeln!(target, "{json}")?;
        target.flush()
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}
