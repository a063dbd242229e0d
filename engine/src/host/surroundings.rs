//! What a step needs of its run in order to be planned anew in another process.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use samovar_plugin_api::{Host, Input};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::paths::is_remote;
use serde::{Deserialize, Serialize};

use super::{AWS, StepHost};

/// The variables that have a value for each step, without being listed.
const OF_STEP: [&str; 5] =
    ["Internal.Step.Name", "Internal.Step.CopyNr", "Internal.Batch.Scale", "Internal.Preview", Encoding::VARIABLE];

/// What a step was planned with, and asked for then. It is kept only in a run that has a cluster.
#[derive(Default)]
pub struct Asked {
    pub config: serde_json::Value,
    pub inputs: Vec<Input>,
    pub variables: HashSet<String>,
    pub paths: HashMap<String, PathBuf>,
    /// For each file, where its content is.
    pub files: HashMap<PathBuf, PathBuf>,
    pub what_was_handed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Surroundings {
    pub copy: (usize, usize),
    pub variables: HashMap<String, String>,
    pub names: Vec<String>,
    /// The variables that hold a secret for which the step has not asked.
    pub withheld: Vec<String>,
    /// Where relative paths start.
    pub folder: PathBuf,
    pub paths: HashMap<String, PathBuf>,
    pub remembered: HashMap<String, String>,
}

impl StepHost {
    pub fn surroundings(&self) -> Surroundings {
        let (asked, paths) = self.asked(|asked| (asked.variables.clone(), asked.paths.clone()));
        let (names, uses_s3) = (self.variable_names(), paths.values().any(is_remote));
        let all = names.iter().map(String::as_str).chain(OF_STEP);
        let all = all.filter_map(|name| Some((name.to_owned(), self.variable(name)?)));
        let (variables, withheld): (HashMap<_, _>, HashMap<_, _>) = all.partition(|(name, value)| {
            let is_secret =
                crate::blank_secrets(value) != *value || crate::secrets::spotting::holds_a_secret(name, value);
            !is_secret || asked.contains(name) || uses_s3 && name.starts_with(AWS)
        });
        let (folder, remembered) = (self.resources.folder.clone(), self.resources.remembered.lock().clone());
        Surroundings {
            copy: self.copy(),
            variables,
            names,
            withheld: withheld.into_keys().collect(),
            folder,
            paths,
            remembered,
        }
    }
}
