use std::fs;
use std::io::{self, Write, stdout};
use std::path::{Path, PathBuf};

use samovar_engine::{Library, printable};
use samovar_plugin_api::{Error, Result};
use tempfile::NamedTempFile;

use super::list::offers;
use crate::fault::{Fault, say};
use crate::plugins::{self, installed};

#[derive(clap::Args)]
pub struct Args {
    /// The shared library, such as target/release/libmine.so. It replaces an installed plugin of the same name
    library: PathBuf,
}

pub fn execute(args: Args) -> Result<(), Fault> {
    let folder = installed::folder()?;
    let library = Library::load(&args.library)?;
    let name = &library.plugin.name;
    let refused = |mut error: Error| {
        error.message = format!("cannot install {}: {}", library.path.display(), error.message);
        error
    };
    validate(&library).map_err(refused)?;
    let target = folder.join(installed::file_name(name));
    check_names(&library, &target)?;

    let done = if target.exists() { "replaced" } else { "installed" };
    copy_whole(&library.path, &folder, &target).map_err(|cause| Error::io("write", &target, &cause))?;
    say(&printable(&format!("{done} the plugin `{name}`, with {}", offers(&library.plugin).join("; "))));
    Ok(writeln!(stdout(), "{}", target.display())?)
}

/// Refuses a plugin that offers nothing, or whose name cannot be that of a file.
fn validate(Library { plugin, .. }: &Library) -> Result<()> {
    if plugin.name.is_empty() || !plugin.name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)) {
        let error = Error::new(format!("the plugin's name `{}` cannot be that of a file", plugin.name));
        return Err(error.with_help("name it with letters, digits, `-` and `_`"));
    }
    if offers(plugin).is_empty() {
        return Err(Error::new("it has no step, no job entry and no driver"));
    }
    Ok(())
}

/// Fails if the library repeats a name of a plugin that is built in, or installed anywhere but at `target`.
fn check_names(library: &Library, target: &Path) -> Result<()> {
    let mut registry = plugins::built_in_registry()?;
    for path in installed::libraries()?.iter().filter(|path| *path != target) {
        // One that cannot be used takes no names.
        let _ = Library::load(path).and_then(|other| registry.add_library(&other));
    }
    registry.add_library(library)
}

/// A process that starts meanwhile sees the old library or the new one, and one that is running keeps the old.
fn copy_whole(source: &Path, folder: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let copy = NamedTempFile::new_in(folder)?;
    fs::copy(source, &copy)?;
    copy.as_file().sync_all()?;
    copy.persist(target)?;
    Ok(())
}
