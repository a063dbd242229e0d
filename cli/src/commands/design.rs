use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_designer::{Designer, Workspace};
use samovar_engine::Registry;
use samovar_plugin_api::{Error, Result};

use crate::fault::{Fault, say};

#[derive(clap::Args)]
pub struct Args {
    /// The folder whose pipelines are edited
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Also let the designer show the files of this folder
    #[arg(long, value_name = "FOLDER")]
    data: Vec<PathBuf>,
    /// The port on loopback, where 0 is any free one [default: 7420, or the next that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address, and start no browser
    #[arg(long)]
    no_open: bool,
    #[arg(from_global)]
    env: Option<String>,
    #[arg(from_global)]
    repo: Option<String>,
    #[arg(from_global)]
    plugins: Vec<PathBuf>,
}

pub fn execute(args: Args, registry: Arc<Registry>) -> Result<(), Fault> {
    let workspace = Workspace {
        registry,
        folder: folder(&args.dir)?,
        data_folders: args.data.iter().map(|path| folder(path)).collect::<Result<_>>()?,
        environment: args.env.filter(|name| !name.is_empty()),
        repository: args.repo,
        plugins: args.plugins,
    };
    let designer = Designer::bind(workspace, args.port)?;
    println!("{}", designer.url());
    say("The designer is at that address. Ctrl-C stops it.");
    Ok(designer.serve()?)
}

fn folder(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().map_err(|cause| Error::io("open", path, &cause))?;
    real.is_dir().then_some(real).ok_or_else(|| Error::new(format!("{} is no folder", path.display())))
}
