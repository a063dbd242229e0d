//! The `samovar` command. Data goes to standard output and messages to standard error.

mod capture;
mod commands;
mod fault;
mod log;
mod options;
mod plugins;
mod progress;
mod reference;
mod signals;
mod start;
mod table;
mod time_zone;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    audit, check, compare, convert, design, functions, history, infer, kettle, manual, plugin, preview, repo, run,
    samples, schedule, sql, steps, test, worker,
};
use crate::fault::Fault;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An ETL engine that runs Kettle transformations unchanged, and its own pipelines in TOML.
#[derive(Parser)]
#[command(name = "samovar", version, after_help = "Start with `samovar samples`.")]
struct Call {
    #[command(subcommand)]
    command: Command,
    /// Load this library as a plugin, or all in this folder, beside the installed ones and those of SAMOVAR_PLUGINS
    #[arg(long, global = true, value_name = "PATH")]
    plugins: Vec<PathBuf>,
    /// The environment of the project's samovar.toml to use
    #[arg(long, global = true, value_name = "NAME", env = "SAMOVAR_ENV")]
    env: Option<String>,
    /// Take paths that start with the folder FROM to be in the folder TO, as in 'C:\etl=/srv/etl'
    #[arg(long, global = true, value_name = "FROM=TO", value_parser = options::path_map)]
    map_path: Vec<(String, PathBuf)>,
    /// The repository of `repo` and of `repo:` files: an SQLite file, a URL, or a connection of samovar.toml
    #[arg(long, global = true, value_name = "PLACE", env = "SAMOVAR_REPO", hide_env_values = true)]
    repo: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a pipeline
    Run(run::Args),
    /// Draw, preview and run pipelines in the browser
    Design(design::Args),
    /// Run jobs at the times of their schedules
    Schedule(schedule::Args),
    /// List past runs, or show one
    History(history::Args),
    /// Find the errors in pipelines without running them
    Check(check::Args),
    /// Run the tests of pipelines, touching no real source or target
    Test(test::Args),
    /// Show the first rows that leave a step, writing nothing
    Preview(preview::Args),
    /// Look at a data file, and write the step that reads it
    Infer(infer::Args),
    /// List the types of step, or describe one
    Steps(steps::Args),
    /// List the functions and operators of scripts
    Functions(functions::Args),
    /// Show or run the SQL that creates a pipeline's target tables
    Sql(sql::Args),
    /// Copy the sample pipelines into a folder
    Samples(samples::Args),
    /// Tell which files of a Kettle project run as they are
    Audit(audit::Args),
    /// Write a Kettle file or a whole project as TOML
    Convert(convert::Args),
    /// Show the differences between two files or tables
    Compare(compare::Args),
    /// Keep pipelines and their versions in a database
    Repo(repo::Args),
    /// Run a transformation with the flags, log and exit codes of Kettle's Pan
    Pan(kettle::Args),
    /// Run a job with the flags, log and exit codes of Kettle's Kitchen
    Kitchen(kettle::Args),
    /// Start, check, install and list plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Print the script with which a shell completes commands and flags
    Completions { shell: clap_complete::Shell },
    /// Print the reference of all commands, or write it as man pages
    Manual(manual::Args),
    /// Run one task of a run on Spark
    #[command(hide = true)]
    Worker(worker::Args),
}

fn main() -> ExitCode {
    execute(Call::parse_from(kettle::command_line())).map_or_else(Fault::show, |()| ExitCode::SUCCESS)
}

fn execute(call: Call) -> Result<(), Fault> {
    let registry = || plugins::registry(&call.plugins);
    match call.command {
        Command::Run(args) => run::execute(args, &call.plugins),
        Command::Design(args) => design::execute(args, registry()?),
        Command::Schedule(args) => schedule::execute(args, &registry()?),
        Command::History(args) => history::execute(args),
        Command::Check(args) => check::execute(args, &registry()?),
        Command::Test(args) => test::execute(args, &registry()?),
        Command::Preview(args) => preview::execute(args, &registry()?),
        Command::Infer(args) => infer::execute(args, &registry()?),
        Command::Steps(args) => steps::execute(args, &registry()?),
        Command::Functions(args) => functions::execute(args),
        Command::Sql(args) => sql::execute(args, &registry()?),
        Command::Samples(args) => samples::execute(args),
        Command::Audit(args) => audit::execute(args, &registry()?),
        Command::Compare(args) => compare::execute(args, &call.plugins),
        Command::Convert(args) => convert::execute(args, &registry()?),
        Command::Repo(args) => repo::execute(args, &registry()?),
        Command::Pan(args) => kettle::execute(kettle::Tool::Pan, &args),
        Command::Kitchen(args) => kettle::execute(kettle::Tool::Kitchen, &args),
        Command::Plugin(command) => plugin::execute(command, &call.plugins),
        Command::Completions { shell } => manual::complete(shell, Call::command()),
        Command::Manual(args) => manual::execute(&args, Call::command()),
        Command::Worker(args) => worker::execute(&args),
    }
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
