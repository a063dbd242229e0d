//! Lists the files that a file runs.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::host::real;
use crate::references::{Foresight, keys, keys_of_entry};
use crate::{AnyFile, Registry, Settings};

const MAX_FILES: usize = 1000;

/// Those at any depth. One whose path waits for a variable is left out, and so is all that an unreadable one runs.
pub fn called_files(file: &AnyFile, registry: &Arc<Registry>, settings: &Settings) -> Vec<PathBuf> {
    let settings = Settings { offline: true, ..settings.clone() };
    let mut found: IndexSet<PathBuf> = named_in(file, registry, &settings).into_iter().collect();
    for next in 0..MAX_FILES {
        let Some(path) = found.get_index(next) else { break };
        if let Ok(called) = settings.repository.open(path, registry) {
            found.extend(named_in(&called, registry, &settings));
        }
    }
    found.into_iter().collect()
}

fn named_in(file: &AnyFile, registry: &Arc<Registry>, settings: &Settings) -> Vec<PathBuf> {
    let Ok(foresight) = Foresight::new(file.heading(), registry, settings.clone()) else { return Vec::new() };
    let callers: Vec<_> = match file {
        AnyFile::Transformation(loaded) => {
            let steps = loaded.pipeline.steps.values().filter(|step| !step.disabled);
            steps.map(|step| (keys(step, registry), &step.config)).collect()
        }
        AnyFile::Job(loaded) => {
            let entries = loaded.job.entries.values().filter(|entry| !entry.disabled);
            entries.map(|entry| (keys_of_entry(entry, registry), &entry.config)).collect()
        }
    };
    let texts = callers.iter().flat_map(|(keys, config)| keys.iter().filter_map(|key| config.get(key)?.as_str()));
    let paths = texts.filter(|text| foresight.awaited(text).is_none()).filter_map(|text| foresight.path(text).ok());
    let files = paths.flat_map(|path| {
        let existing = foresight.candidates(&path);
        if existing.is_empty() { vec![path] } else { existing }
    });
    files.map(|file| real(&file)).collect()
}
