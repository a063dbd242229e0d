//! Runs files at the times of their schedules, for as long as it is left running.

mod agenda;
mod machine;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use clap::value_parser;
use jiff::{Timestamp, ZonedDateTime};
use samovar_engine::history::{self, History};
use samovar_engine::job::model::{Period, Schedule};
use samovar_engine::{AnyFile, Project, Registry, Settings, Timetable, printable, time_zone};
use samovar_plugin_api::{Error, LogLevel};

pub use self::agenda::PAUSE_AFTER_FAILURE;
use self::agenda::{Agenda, Planned};
use self::machine::Run;
use crate::commands::repo::Choice;
use crate::fault::{Fault, say};
use crate::log::label;

#[derive(clap::Args)]
pub struct Args {
    /// Jobs and transformations: .toml, .kjb or .ktr files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Run all the files at these times, whatever their own schedules say: "0 2 * * MON-FRI"
    #[arg(long, value_name = "EXPRESSION", conflicts_with = "every")]
    cron: Option<String>,
    /// Run all the files at this interval, whatever their own schedules say: 15m
    #[arg(long, value_name = "PERIOD")]
    every: Option<Period>,
    /// The zone of the runs, and of schedules that name none [default: the project's, or the machine's]
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    time_zone: Option<String>,
    /// Only list the next times of each file
    #[arg(long)]
    list: bool,
    /// How many times to list
    #[arg(long, value_name = "N", default_value = "5", requires = "list", value_parser = value_parser!(u16).range(1..))]
    count: u16,
    /// How long runs may go on after Ctrl-C or SIGTERM, before they are stopped
    #[arg(long, value_name = "PERIOD", default_value = "5s")]
    grace: Period,
    #[arg(from_global)]
    env: Option<String>,
    #[arg(from_global)]
    map_path: Vec<(String, PathBuf)>,
    #[command(flatten)]
    repository: Choice,
    #[arg(from_global)]
    plugins: Vec<PathBuf>,
    /// Flags of `samovar run`, for each run
    #[arg(last = true, value_name = "RUN FLAGS")]
    run_flags: Vec<OsString>,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    args.check()?;
    let mut files = args.files.iter().map(|path| args.plan(path, registry)).collect::<Result<Vec<_>, _>>()?;
    if args.list {
        return list(&files, args.count.into());
    }
    // A history that cannot be read only leaves earlier misses untold.
    let past = History::of_user().ok().flatten().and_then(|history| history.list(usize::MAX).ok()).unwrap_or_default();
    args.files.iter().zip(&mut files).for_each(|(path, file)| file.last_run = last_run(&past, path));
    let program = std::env::current_exe().map_err(|cause| Error::new(format!("cannot find this program: {cause}")))?;
    let runs = args.files.iter().zip(&files).map(|(path, file)| {
        let (mut command, name) = (Command::new(&program), file.name.clone());
        command.arg("run").args(args.run_words(path)).envs(args.repository.variable());
        // A line of JSON is left whole, for whatever collects it.
        Run::new(
            command,
            move |line| if line.starts_with("{\"") { say(line) } else { log(LogLevel::Info, &name, line) },
        )
    });
    let (mut clock, mut launcher) = machine::take_over(runs.collect())?;
    let failed = Agenda::new(files, &mut clock, &mut launcher, &log).follow(args.grace.0);
    if failed.is_empty() { Ok(()) } else { Err(Error::new(format!("these failed: {}", failed.join(", "))).into()) }
}

impl Args {
    /// Finds a wrong call now, and not in the night.
    fn check(&self) -> Result<(), Fault> {
        let mut seen = HashSet::new();
        let is_known = |path: &&PathBuf| !seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_path_buf()));
        if let Some(twice) = self.files.iter().find(is_known) {
            return Err(Fault::Usage(Error::new(format!("{} is named twice", twice.display()))));
        }
        let words = ["samovar".into(), "run".into()].into_iter().chain(self.run_words(Path::new("FILE")));
        <crate::Call as clap::Parser>::try_parse_from(words).map(drop).map_err(|cause| {
            let cause = crate::options::reason(&cause);
            Fault::Usage(Error::new(format!("`samovar run` refuses the flags after `--`: {cause}")))
        })
    }

    fn plan(&self, path: &Path, registry: &Arc<Registry>) -> Result<Planned, Fault> {
        let project = Project::of(path, self.env.as_deref().filter(|name| !name.is_empty()))?;
        let (name, zone) = (path.display().to_string(), self.time_zone.as_deref().or(project.time_zone.as_deref()));
        let mut settings = Settings { environment: project.environment.clone(), ..Settings::default() };
        let file = self.repository.resolve(path, &mut settings, registry)?;
        let timetable = match settings.repository.open(&file, registry)? {
            _ if self.cron.is_some() || self.every.is_some() => {
                let given = Schedule { cron: self.cron.clone(), every: self.every, ..Schedule::default() };
                Timetable::new(&given, zone).map_err(Fault::Usage)?
            }
            AnyFile::Job(ref loaded) if let Some(own) = &loaded.job.schedule => Timetable::new(own, zone)?,
            _ => {
                let help = "use --cron or --every, or give a job a `[schedule]`";
                return Err(Error::new(format!("{name} has no schedule")).with_help(help).into());
            }
        };
        if timetable.after(Timestamp::now()).is_none() {
            return Err(Error::new(format!("{name} would never run: no time to come fits `{timetable}`")).into());
        }
        Ok(Planned { name, timetable, last_run: None })
    }

    /// What follows `samovar run`.
    fn run_words(&self, path: &Path) -> Vec<OsString> {
        let named = [("--env", &self.env), ("--time-zone", &self.time_zone)].into_iter();
        let named = named.filter_map(|(flag, value)| Some([flag.into(), value.as_ref()?.into()]));
        let plugins = self.plugins.iter().map(|plugin| ["--plugins".into(), plugin.into()]);
        let maps = crate::options::path_map_flags(&self.map_path).map(Into::into);
        named
            .chain(plugins)
            .flatten()
            .chain(maps)
            .chain(self.run_flags.iter().cloned())
            .chain(["--".into(), path.into()])
            .collect()
    }
}

/// `past` has the newest first.
fn last_run(past: &[history::Run], path: &Path) -> Option<Timestamp> {
    let path = path.canonicalize().ok()?;
    let is_its =
        |run: &&history::Run| Path::new(&run.folder).join(&run.file).canonicalize().is_ok_and(|ran| ran == path);
    past.iter().find(is_its)?.started.moment()
}

fn list(files: &[Planned], count: usize) -> Result<(), Fault> {
    let (mut output, now) = (io::stdout().lock(), Timestamp::now());
    for Planned { name, timetable, .. } in files {
        writeln!(output, "{}", printable(&format!("{name}: {timetable}")))?;
        timetable.times(now).take(count).try_for_each(|time| writeln!(output, "  {}", timetable.show(time)))?;
    }
    Ok(())
}

fn log(level: LogLevel, subject: &str, text: &str) {
    let time = ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S");
    say(&printable(&format!("{time} {}{subject}: {text}", label(level))));
}
