//! Pan and Kitchen: Kettle's command lines, log and exit codes around an ordinary run.

mod flags;
mod log;
mod running;
mod source;

use std::ffi::OsString;
use std::fmt;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Arg, ArgAction, Args as _, Command, FromArgMatches};
use samovar_engine::{keep_if_secret, printable};
use samovar_plugin_api::job::ChildKind;

use self::flags::{Flags, java_properties, usage};
use self::log::{KettleLog, Level, VERSION};
use self::running::Running;
use self::source::Source;
use crate::fault::Fault;
use crate::options::{Chosen, Resources, path_map, path_map_flags, reason};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// Kettle's flags, such as -file=load.ktr; with none, they are listed
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "FLAGS")]
    words: Vec<String>,
    #[arg(from_global)]
    env: Option<String>,
    #[arg(from_global)]
    map_path: Vec<(String, PathBuf)>,
    #[arg(from_global)]
    plugins: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Pan,
    Kitchen,
}

/// How a call has ended. [`Tool::code`] has the numbers.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Success,
    Errors,
    /// The one that a transformation has asked for.
    Chosen(u8),
    Unexpected,
    StepNotStarted,
    Version,
    Unreadable,
    NothingRun,
    RepositoryListed,
    Plugin,
    Usage,
}

impl Tool {
    fn kind(self) -> ChildKind {
        if self == Self::Pan { ChildKind::Transformation } else { ChildKind::Job }
    }

    fn code(self, exit: Exit) -> u8 {
        match (exit, self) {
            (Exit::Success, _) | (Exit::RepositoryListed, Self::Pan) => 0,
            (Exit::Errors, _) | (Exit::Unreadable, Self::Pan) => 1,
            (Exit::Unexpected, _) => 2,
            (Exit::StepNotStarted, _) => 3,
            (Exit::Version, _) => 6,
            (Exit::NothingRun, _) | (Exit::Unreadable | Exit::RepositoryListed, Self::Kitchen) => 7,
            (Exit::Plugin, _) => 8,
            (Exit::Usage, _) => 9,
            (Exit::Chosen(code), _) => code,
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// The words of the process. If it was called through a link such as `pan.sh`, they are those of `samovar pan`.
pub fn command_line() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let name = words.first().and_then(|first| Path::new(first).file_name()?.to_str()).unwrap_or_default();
    let name = name.strip_suffix(".sh").or(name.strip_suffix(".exe")).unwrap_or(name).to_owned();
    if name == "pan" || name == "kitchen" {
        words.splice(..1, ["samovar", &name, "--"].map(OsString::from));
    }
    words
}

pub fn execute(tool: Tool, args: &Args) -> Result<(), Fault> {
    let exit = catch_unwind(AssertUnwindSafe(|| call(tool, args))).unwrap_or(Exit::Unexpected);
    if exit == Exit::Success { Ok(()) } else { Err(Fault::Told(tool.code(exit))) }
}

fn call(tool: Tool, args: &Args) -> Exit {
    let mut log = KettleLog::new(tool);
    if args.words.iter().all(|word| ["-h", "-help", "--help", "-?", "/?"].contains(&word.as_str())) {
        usage(tool).lines().for_each(print);
        return Exit::Usage;
    }
    let flags = match Flags::parse(tool, &args.words) {
        Ok(flags) => flags,
        Err(error) => return log.fail(error, Exit::Usage),
    };
    let options = ["OPT", "PENTAHO_DI_JAVA_OPTIONS"].map(|name| std::env::var(name).unwrap_or_default());
    let properties: Vec<_> = java_properties(&options.join(" ")).collect();
    let passwords = flags.value("pass").map(str::to_owned).into_iter().chain(std::env::var("KETTLE_PASSWORD"));
    passwords.for_each(|password| keep_if_secret("password", &password));
    flags.params.iter().chain(&properties).for_each(|(name, value)| keep_if_secret(name, value));

    // Nothing is logged before this, since a change of time zone starts the command again.
    let found = source::find(tool, &flags, |path| choose(args, path, &properties));
    let of_project = if let Ok(Source::File(.., chosen)) = &found { Some(chosen.log_level.into()) } else { None };
    let level = flags.value("level").map(Level::named);
    log.level = level.flatten().or(of_project).unwrap_or_default();
    if let Some(Err(error)) = flags.value("logfile").or(flags.value("log")).map(|path| log.keep_in(path)) {
        return log.fail(error, Exit::Unexpected);
    }
    if flags.is_on("version") {
        log.own(Level::Basic, &format!("Samovar version {VERSION}, in place of Kettle"));
        if args.words.len() == 1 {
            return Exit::Version;
        }
    }
    log.own(Level::Minimal, "Start of run.");
    flags.remarks.iter().for_each(|remark| log.own(Level::Minimal, remark));
    if level == Some(None) {
        log.own(Level::Minimal, &format!("-level names no level, so it is {:?}", log.level));
    }
    let (chosen, path, repository) = match found {
        Ok(Source::File(path, repository, chosen)) => (chosen, path, repository),
        Ok(Source::Listing(lines)) => {
            lines.iter().for_each(|line| print(line));
            return Exit::RepositoryListed;
        }
        Ok(Source::Missing(error)) => return log.fail(error, Exit::NothingRun),
        Err(fault) => return log.fail(fault, Exit::Unreadable),
    };
    let log = Arc::new(log);
    let mut settings = log.settings(*chosen);
    Arc::make_mut(&mut settings.environment).properties = properties;
    (settings.repository, settings.arguments) = (repository, flags.arguments.clone());
    match crate::plugins::registry(&args.plugins) {
        Ok(registry) => Running { tool, path, registry, settings, log }.go(&flags),
        Err(error) => log.fail(error, Exit::Plugin),
    }
}

/// What `samovar run` would choose with no flags, but for the environment and Java's time zone.
fn choose(args: &Args, path: &Path, properties: &[(String, String)]) -> Result<Chosen, Fault> {
    let zone = properties.iter().rfind(|(name, _)| name == "user.timezone").map(|(_, zone)| zone_of_java(zone));
    let given = [args.env.as_ref().map(|env| format!("--env={env}")), zone.map(|zone| format!("--time-zone={zone}"))];
    let globals = [
        Arg::new("env").long("env"),
        Arg::new("map_path").long("map-path").action(ArgAction::Append).value_parser(path_map),
    ];
    let command = Resources::augment_args(Command::new("samovar").no_binary_name(true).args(globals));
    let matches = command.try_get_matches_from(given.into_iter().flatten().chain(path_map_flags(&args.map_path)));
    let resources = matches.and_then(|matches| Resources::from_arg_matches(&matches));
    resources.map_err(|refusal| reason(&refusal))?.for_pipeline(path)
}

/// Java's `GMT+8` is `Etc/GMT-8` in the time zone database, which counts westwards.
fn zone_of_java(name: &str) -> String {
    let hours = name.strip_prefix("GMT").and_then(|offset| offset.trim_end_matches(":00").parse::<i8>().ok());
    hours.map_or_else(|| name.to_owned(), |hours| format!("Etc/GMT{:+}", -i16::from(hours)))
}

/// A line of a listing, which has no time in front and is not logged.
fn print(line: &str) {
    let _ = writeln!(io::stdout(), "{}", printable(line));
}
