//! A run's variables: those that are always set, the parameters' defaults, and the values given for the run.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};

use crate::Loaded;
use crate::model::UnknownVariables;

pub struct Variables {
    values: HashMap<String, String>,
    pub unknown: UnknownVariables,
    declared: Vec<String>,
    /// Given for the run, not declared, and not asked for so far.
    unused: Mutex<HashSet<String>>,
}

impl Variables {
    pub fn new(loaded: &Loaded, given: &[(String, String)]) -> Result<Self> {
        let params = &loaded.pipeline.params;
        let mut values = built_in(loaded)?;
        values.extend(params.iter().filter_map(|(name, param)| Some((name.clone(), param.default_text()?))));
        for (name, value) in given {
            // An empty value leaves a parameter its default, as scripts that pass on an unset variable expect.
            if !(value.is_empty() && params.contains_key(name) && values.contains_key(name)) {
                values.insert(name.clone(), value.clone());
            }
        }
        let unused = given.iter().map(|(name, _)| name).filter(|name| !params.contains_key(*name)).cloned().collect();
        let declared = params.keys().cloned().collect();
        Ok(Self { values, unknown: loaded.pipeline.unknown_variables, declared, unused: Mutex::new(unused) })
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.unused.lock().remove(name);
        self.values.get(name).cloned()
    }

    pub fn missing(&self, name: &str) -> Error {
        let error = Error::new(format!("the variable `{name}` has no value"));
        let others = self.declared.iter().map(String::as_str).filter(|known| *known != name);
        match samovar_plugin_api::closest(name, others) {
            Some(close) => error.with_help(format!("did you mean `{close}`?")),
            None => error.with_help(format!("give it with `-p {name}=...`, or a default under `[params]`")),
        }
    }

    /// An error for each value that was given and that no step has asked for, which is most likely misspelt.
    pub fn unused(&self) -> Vec<Error> {
        let mut unused: Vec<String> = self.unused.lock().iter().cloned().collect();
        unused.retain(|_| self.unknown == UnknownVariables::Refuse);
        unused.sort();
        let error = |name: &String| {
            Error::new(format!("the pipeline has no parameter `{name}`")).suggesting(
                name,
                "parameters",
                self.declared.iter().map(String::as_str),
            )
        };
        unused.iter().map(error).collect()
    }
}

fn built_in(loaded: &Loaded) -> Result<HashMap<String, String>> {
    let path = &loaded.document.path;
    let path = std::path::absolute(path).map_err(|cause| Error::io("find", path, &cause))?;
    let folder = path.parent().unwrap_or(&path).to_string_lossy();
    // Paths undo this escape, and no other is needed for that.
    let folder_url = format!("file://{}", folder.trim_end_matches('/').replace('%', "%25"));
    let text = |path: Option<std::path::PathBuf>| path.unwrap_or_default().to_string_lossy().into_owned();
    let start = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let variables = [
        ("Internal.Transformation.Name", loaded.name()),
        ("Internal.Transformation.Filename.Name", text(path.file_name().map(Into::into))),
        ("Internal.Transformation.Filename.Directory", folder_url.clone()),
        ("Internal.Entry.Current.Directory", folder_url),
        ("Internal.Run.Start", start.to_string()),
        ("java.io.tmpdir", text(Some(std::env::temp_dir()))),
        ("user.home", text(std::env::home_dir())),
        ("user.dir", text(std::env::current_dir().ok())),
        ("line.separator", if cfg!(windows) { "\r\n" } else { "\n" }.to_owned()),
        ("file.separator", std::path::MAIN_SEPARATOR.to_string()),
    ];
    Ok(variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
