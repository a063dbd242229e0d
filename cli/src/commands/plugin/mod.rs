//! The commands for those who write or use plugins. None of them needs the other plugins to be sound.

mod check;
mod install;
mod list;
mod new;
mod remove;

use std::path::PathBuf;

use crate::fault::Fault;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a plugin: a folder with a working step, its test and a pipeline that uses it
    New(new::Args),
    /// Run the examples of a library's steps, and try the steps against the contract
    Check(check::Args),
    /// Copy a plugin's library to where every later command finds it
    Install(install::Args),
    /// List the plugins, where they come from and what they offer
    List,
    /// Remove an installed plugin
    #[command(alias = "uninstall")]
    Remove(remove::Args),
}

/// `named` are the paths of `--plugins`.
pub fn execute(command: Command, named: &[PathBuf]) -> Result<(), Fault> {
    match command {
        Command::New(args) => new::execute(args),
        Command::Check(args) => check::execute(args),
        Command::Install(args) => install::execute(args),
        Command::List => list::execute(named),
        Command::Remove(args) => remove::execute(args),
    }
}
