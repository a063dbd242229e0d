use std::fs;
use std::io::{Write, stdout};
use std::path::PathBuf;

use samovar_engine::testing::is_suite;
use samovar_plugin_api::Error;

use super::convert::write_new;
use crate::fault::{Fault, say};

/// The one pipeline that does not run as it is.
const NEEDS_A_PLUGIN: &str = "payments/payments.toml";

#[derive(clap::Args)]
pub struct Args {
    /// Where to put them. No file is overwritten
    #[arg(value_name = "DIR", default_value = "samples")]
    folder: PathBuf,
}

pub fn execute(args: Args) -> Result<(), Fault> {
    let mut pipelines = Vec::new();
    for (name, content) in samovar_samples::FILES {
        let path = args.folder.join(name);
        let folder = path.parent().unwrap_or(&args.folder);
        fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause))?;
        write_new(&path, content)?;
        pipelines.extend((name.ends_with(".toml") && !is_suite(&path) && *name != NEEDS_A_PLUGIN).then_some(path));
    }
    pipelines.iter().try_for_each(|path| writeln!(stdout(), "{}", path.display()))?;
    say("run one with `samovar run FILE`, and its tests with `samovar test FILE`");
    let other = args.folder.join(NEEDS_A_PLUGIN);
    say(&format!("{} first needs a plugin: its opening lines say how to build that", other.display()));
    Ok(())
}
