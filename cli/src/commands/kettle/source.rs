//! What the flags ask for: a file of the disk or of a repository, or a listing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::kettle_properties;
use samovar_engine::repository::{KettleRepository, Listed, Repository};
use samovar_plugin_api::Error;
use samovar_toolkit::paths::local;

use super::Tool;
use super::flags::Flags;
use crate::fault::Fault;
use crate::options::Chosen;

pub enum Source {
    File(PathBuf, Repository, Box<Chosen>),
    Listing(Vec<String>),
    /// The flags name nothing that is there.
    Missing(Error),
}

/// `choose` settles what the project of a file says.
pub fn find(tool: Tool, flags: &Flags, choose: impl Fn(&Path) -> Result<Chosen, Fault>) -> Result<Source, Fault> {
    let file = |path: PathBuf, repository| choose(&path).map(|chosen| Source::File(path, repository, Box::new(chosen)));
    let (object, listing) = if tool == Tool::Pan { ("trans", "listtrans") } else { ("job", "listjobs") };
    if flags.is_on("listrep") {
        let line = |(index, Listed { name, description, id, .. }): (usize, Listed)| {
            format!("#{} : {name} [{description}]  id={id}", index + 1)
        };
        let lines = KettleRepository::list()?.into_iter().enumerate().map(line);
        return Ok(Source::Listing(["List of repositories:".to_owned()].into_iter().chain(lines).collect()));
    }
    let asks_repository = flags.value(object).is_some() || flags.is_on(listing) || flags.is_on("listdir");
    if let Some(name) = repository_name(flags).filter(|_| asks_repository && !flags.is_on("norep")) {
        let (repository, folder) = (Arc::new(KettleRepository::open(&name)?), flags.value("dir").unwrap_or("/"));
        let missing = match flags.value(object).map(|name| repository.file(folder, name, tool.kind())) {
            Some(Ok(path)) => return file(path, Repository::Kettle(repository)),
            Some(Err(missing)) => missing,
            None if flags.is_on(listing) => return Ok(Source::Listing(repository.names(folder, tool.kind())?)),
            None => return Ok(Source::Listing(repository.folders(folder)?)),
        };
        if flags.value("file").is_none() {
            return Ok(Source::Missing(missing));
        }
    }
    let Some(name) = flags.value("file") else {
        let help = format!("name a file with -file, or one of a repository with -rep, -dir and -{object}");
        return Ok(Source::Missing(Error::new("there is nothing to load").with_help(help)));
    };
    let base = flags.value("initialDir").map(local).transpose()?.unwrap_or_default();
    file(base.join(local(name)?), Repository::None)
}

/// As in Kettle, the variable wins over the flag.
fn repository_name(flags: &Flags) -> Option<String> {
    const VARIABLE: &str = "KETTLE_REPOSITORY";
    let named = std::env::var(VARIABLE).ok().filter(|name| !name.is_empty());
    let named = named.or_else(|| flags.value("rep").map(str::to_owned));
    named.or_else(|| kettle_properties().ok()?.swap_remove(VARIABLE)).filter(|name| !name.is_empty())
}
