//! Finds and loads shared libraries. Loading one runs its code, so its path must come from the user.

use std::env::consts::DLL_EXTENSION;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Plugin, Result, abi};

/// A plugin, and the file that it was loaded from.
#[derive(Clone)]
pub struct Library {
    pub path: PathBuf,
    pub plugin: Plugin,
}

impl Library {
    /// `path` if it is a file, or else the shared libraries in that folder, in the order of their names.
    pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
        if path.is_file() {
            return Ok(vec![path.to_owned()]);
        }
        let listed = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listed.map_err(|cause| Error::io("find plugins at", path, &cause))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == DLL_EXTENSION) && !path.is_dir());
        paths.sort();
        Ok(paths)
    }

    /// Loads the library for good. An error names it.
    pub fn load(path: &Path) -> Result<Self> {
        let plugin = import(path).and_then(described).map_err(|cause| cannot_load(path, cause))?;
        Ok(Self { path: path.to_owned(), plugin })
    }
}

pub(super) fn cannot_load(path: &Path, mut cause: Error) -> Error {
    cause.message = format!("cannot load the plugin {}: {}", path.display(), cause.message);
    cause
}

fn import(path: &Path) -> Result<Plugin> {
    // The system would look for a bare name in its own folders.
    let path = path.canonicalize().map_err(Error::new)?;
    if !path.is_file() {
        return Err(Error::new("it is no file").with_help(format!("name the library, which ends in .{DLL_EXTENSION}")));
    }
    if is_cut_short(&path).unwrap_or(false) {
        return Err(Error::new("the file is cut short").with_help("build or copy it again"));
    }
    let detail = |cause: libloading::Error| {
        let text = std::error::Error::source(&cause).map_or_else(|| cause.to_string(), ToString::to_string);
        Error::new(text.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&text))
    };
    // SAFETY: the user named or installed this library, and so vouches for the code that loading it runs.
    let library = unsafe { libloading::Library::new(&path) }.map_err(detail)?;
    // Never unloaded: steps, threads and Arrow's release callbacks may point into it until the process ends.
    let library: &'static libloading::Library = Box::leak(Box::new(library));
    // SAFETY: the ABI reserves this symbol for a function of this type.
    let entry = unsafe { library.get::<abi::Entry>(abi::ENTRY_SYMBOL) };
    let entry = entry.map_err(|_| Error::new(format!("it is no Samovar plugin: it lacks `{}`", abi::ENTRY_SYMBOL)))?;
    // SAFETY: as above; `import` checks the version and the sizes of what the function fills in.
    unsafe { abi::import(*entry) }
}

/// Refuses a plugin whose steps cannot describe themselves, while the error can still name the library.
fn described(plugin: Plugin) -> Result<Plugin> {
    for step in &plugin.steps {
        let described = step.schema().and_then(|_| step.examples());
        described.map_err(|cause| Error::new(format!("the step `{}`: {cause}", step.descriptor().name)))?;
    }
    Ok(plugin)
}

/// Whether a 64-bit ELF file ends before its table of sections, which linkers put last. The system would map the
/// missing part of a half-copied library, and end the process when it is touched.
fn is_cut_short(path: &Path) -> io::Result<bool> {
    let (mut file, mut header) = (File::open(path)?, [0; 0x30]);
    file.read_exact(&mut header)?;
    let sections_at = header.last_chunk().copied().map_or(0, u64::from_le_bytes);
    Ok(header.starts_with(b"\x7fELF\x02\x01") && sections_at > file.metadata()?.len())
}
