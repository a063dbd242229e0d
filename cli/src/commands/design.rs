mod browser;

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_designer::{Designer, Workspace};
use samovar_engine::repository::Store;
use samovar_engine::{PROJECT_FILE, Project, Registry, time_zone};
use samovar_plugin_api::{Error, Result};

use crate::fault::{Fault, say};
use crate::signals::on_interrupt;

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
    /// The zone of times that name none, such as Europe/Oslo [default: the project's, or else the machine's]
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    time_zone: Option<String>,
    #[arg(from_global)]
    env: Option<String>,
    #[arg(from_global)]
    map_path: Vec<(String, PathBuf)>,
    #[arg(from_global)]
    repo: Option<String>,
    #[arg(from_global)]
    plugins: Vec<PathBuf>,
}

pub fn execute(args: Args, registry: Arc<Registry>) -> Result<(), Fault> {
    if !args.map_path.is_empty() {
        let error = Error::new("the designer takes no --map-path");
        return Err(Fault::Usage(error.with_help("list the folders under `[paths]` in samovar.toml")));
    }
    let (top, environment) = (folder(&args.dir)?, args.env.filter(|name| !name.is_empty()));
    let project = Project::of(&top.join(PROJECT_FILE), environment.as_deref())?;
    if let Some(zone) = args.time_zone.as_ref().or(project.time_zone.as_ref()) {
        crate::time_zone::switch_to(zone)?;
    }
    let here = folder(Path::new("."))?;
    let repository = args.repo.filter(|place| !place.is_empty()).map(|place| Store::anchored(place, &here));
    let workspace = Workspace {
        registry,
        folder: top,
        data_folders: args.data.iter().map(|path| folder(path)).collect::<Result<_>>()?,
        environment,
        repository: repository.or_else(|| project.environment.repository.clone()),
        plugins: args.plugins.iter().map(|path| here.join(path)).collect(),
    };
    // The relative paths of Kettle's files and of stored ones start at the working directory.
    std::env::set_current_dir(&workspace.folder).map_err(|cause| Error::io("open", &args.dir, &cause))?;
    let stop = on_interrupt(|_| {});
    let designer = Designer::bind(workspace, args.port)?;
    writeln!(stdout(), "{}", designer.url())?;
    say("The designer is at that address. Ctrl-C stops it.");
    let opened = (!args.no_open).then(|| browser::open(&designer.url()));
    if let Some(Err(cause)) = &opened {
        say(&format!("Open it yourself, since no browser can be started: {cause}."));
    }
    Ok(designer.serve(&stop)?)
}

fn folder(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().map_err(|cause| Error::io("open", path, &cause))?;
    real.is_dir().then_some(real).ok_or_else(|| Error::new(format!("{} is no folder", path.display())))
}
