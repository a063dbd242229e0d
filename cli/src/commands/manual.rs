//! What is written from the declarations of the commands: their reference, their man pages and the shells' completions.

use std::io::{Write, stdout};
use std::path::PathBuf;

use clap::Command;
use clap_complete::Shell;
use samovar_plugin_api::Error;

use crate::fault::Fault;

#[derive(clap::Args)]
pub struct Args {
    /// Write man pages into this folder, in place of Markdown to standard output
    #[arg(long, value_name = "DIR")]
    man: Option<PathBuf>,
}

pub fn execute(args: &Args, program: Command) -> Result<(), Fault> {
    let Some(folder) = &args.man else { return Ok(stdout().write_all(reference(program).as_bytes())?) };
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(program, folder));
    Ok(written.map_err(|cause| Error::io("write in", folder, &cause))?)
}

pub fn complete(shell: Shell, mut program: Command) -> Result<(), Fault> {
    // The generator panics if it cannot write.
    let (name, mut script) = (program.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut program, name, &mut script);
    Ok(stdout().write_all(&script)?)
}

/// The help of each command. The flags that all of them take stand once, at the top.
fn reference(program: Command) -> String {
    fn add(command: &Command, is_top: bool, pages: &mut Vec<String>) {
        let mut shown = command.clone().mut_args(|flag| {
            let is_told_above = !is_top && (flag.is_global_set() || flag.get_id() == "help");
            let is_hidden = is_told_above || flag.is_hide_set();
            flag.hide(is_hidden).hide_env_values(true)
        });
        let name = command.get_bin_name().unwrap_or(command.get_name());
        pages.push(format!("## {name}\n\n```text\n{}\n```\n", shown.render_help().to_string().trim_end()));
        let below = command.get_subcommands().filter(|below| !below.is_hide_set() && below.get_name() != "help");
        below.for_each(|below| add(below, false, pages));
    }
    let (mut program, mut pages) = (program.bin_name("samovar"), Vec::new());
    program.build();
    add(&program, true, &mut pages);
    pages.join("\n")
}
