//! Finds the plugins: the built-in ones, and those in libraries.

mod built_in;
pub mod installed;

use std::collections::{HashMap, HashSet};
use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use samovar_engine::{Library, Registry, printable};
use samovar_plugin_api::{Error, Plugin, Result, abi};

pub use self::built_in::built_in;
use crate::fault::say;

pub fn built_in_registry() -> Result<Registry> {
    let through_abi = env::var_os("SAMOVAR_FORCE_ABI").is_some_and(|value| value == "1");
    let mut registry = Registry::default();
    for plugin in built_in() {
        registry.add(if through_abi { abi::round_trip(plugin)? } else { plugin })?;
    }
    Ok(registry)
}

/// The built-in plugins, and those at the `named` paths, at those of `SAMOVAR_PLUGINS`, and installed.
pub fn registry(named: &[PathBuf]) -> Result<Arc<Registry>> {
    registry_warning(named, |warning| say(&printable(&format!("warning: {warning}"))))
}

/// The same, for a command that has its own way to `warn`.
pub fn registry_warning(named: &[PathBuf], warn: impl Fn(&str)) -> Result<Arc<Registry>> {
    let mut registry = built_in_registry()?;
    for found in load(named, &mut registry) {
        match found.state {
            State::Loaded(_) | State::Hidden { .. } => {}
            // Nobody asked for it in this call, so it does not stop the pipelines that do without it.
            State::Broken(error) if found.source == Source::Installed => {
                warn(&format!("{error}; see `samovar plugin list`"));
            }
            State::Broken(error) | State::Clashing(error) => return Err(error),
        }
    }
    Ok(Arc::new(registry))
}

/// What led to a library. A plugin hides those of the same name from the sources after its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Flag,
    Variable,
    Installed,
}

pub struct Found {
    pub path: PathBuf,
    pub source: Source,
    pub state: State,
}

pub enum State {
    Loaded(Plugin),
    /// Another build of the plugin `name` is used in its place.
    Hidden {
        name: String,
        by: PathBuf,
    },
    Broken(Error),
    /// It repeats a name of another plugin.
    Clashing(Error),
}

/// Adds each library that can be used to `registry`, and says what became of all.
pub fn load(named: &[PathBuf], registry: &mut Registry) -> Vec<Found> {
    let (mut all, mut files, mut hiding) = (Vec::new(), HashSet::new(), HashMap::<String, PathBuf>::new());
    for source in [Source::Flag, Source::Variable, Source::Installed] {
        let mut loaded = Vec::new();
        for place in places(source, named) {
            let paths = Library::find(&place).unwrap_or_else(|error| {
                all.push(Found { path: place, source, state: State::Broken(error) });
                Vec::new()
            });
            for path in paths.into_iter().filter(|path| files.insert(path.canonicalize().unwrap_or(path.clone()))) {
                let hidden = |name: String| Some(State::Hidden { by: hiding.get(&name)?.clone(), name });
                // An installed library that is hidden is not even loaded, as it may be the build that is being mended.
                let known_name = (source == Source::Installed).then(|| installed::plugin_name(&path));
                let state = known_name.and_then(hidden).unwrap_or_else(|| match Library::load(&path) {
                    Ok(library) => hidden(library.plugin.name.clone()).unwrap_or_else(|| add(library, registry)),
                    Err(error) => State::Broken(error),
                });
                if let State::Loaded(plugin) = &state {
                    loaded.push((plugin.name.clone(), path.clone()));
                }
                all.push(Found { path, source, state });
            }
        }
        hiding.extend(loaded);
    }
    all
}

fn add(library: Library, registry: &mut Registry) -> State {
    registry.add_library(&library).map_or_else(State::Clashing, |()| State::Loaded(library.plugin))
}

/// The folders and libraries that a source names.
fn places(source: Source, named: &[PathBuf]) -> Vec<PathBuf> {
    match source {
        Source::Flag => named.to_vec(),
        Source::Variable => {
            let listed = env::var_os("SAMOVAR_PLUGINS").unwrap_or_default();
            // An empty entry would mean the working directory, from which nothing is loaded unasked.
            env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty()).collect()
        }
        Source::Installed => installed::folder().into_iter().filter(|folder| folder.exists()).collect(),
    }
}
