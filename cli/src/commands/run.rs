use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use samovar_engine::{Collected, Goal, Loaded, Planned, Registry, Settings, printable};
use samovar_plugin_api::{Error, LogLevel};

use crate::capture;
use crate::fault::{Fault, say};
use crate::options::Resources;
use crate::progress::{Progress, metrics_table};
use crate::table::grouped;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline: a .toml or .ktr file
    file: PathBuf,
    #[command(flatten)]
    resources: Resources,
    /// Write the rows that leave each step with no outgoing hop to this file, as JSON
    #[arg(long, value_name = "OUT.json")]
    capture: Option<PathBuf>,
    /// Commit each database after this many rows, so that a run which fails leaves them [default: only at the end]
    #[arg(long, value_name = "ROWS")]
    commit_every: Option<NonZero<u64>>,
    /// Show the table of step metrics even if standard error is no terminal
    #[arg(long)]
    metrics: bool,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let start = Instant::now();
    let chosen = args.resources.for_pipeline(&args.file)?;
    let chatty = chosen.log_level >= LogLevel::Info;
    let progress = Progress::new(chatty);
    let log = progress.clone();
    let settings = chosen.settings(move |line| log.say(line));

    let loaded = Loaded::open(&args.file, registry)?;
    let goal = if args.capture.is_some() { Goal::Capture } else { Goal::Run };
    let commit_every = args.commit_every.or(settings.commit_every);
    let planned = Planned::new(&loaded, registry, Settings { commit_every, ..settings }, &goal)?;
    if let Some(path) = args.capture.as_deref().filter(|path| *path != "-") {
        probe(path).map_err(|cause| Error::io("write", path, &cause))?;
    }
    let (name, metrics) = (printable(&loaded.name()), planned.metrics());
    let outcome = progress.run(&name, planned);

    let figures = metrics.figures();
    if args.metrics || progress.is_shown() {
        say(&metrics_table(&figures));
    }
    let collected = outcome?;
    if let Some(path) = &args.capture {
        write_capture(path, &collected)?;
    }
    if chatty {
        let rejected = match figures.iter().map(|step| step.rejected).sum() {
            0 => String::new(),
            1 => ", with 1 row rejected".to_owned(),
            rows => format!(", with {} rows rejected", grouped(rows)),
        };
        say(&format!("{name}: done in {:.3} s{rejected}", start.elapsed().as_secs_f64()));
    }
    Ok(())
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
