//! Turns a loaded transformation or job into TOML, with each step in the form that reads best.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use crate::load::read;
use crate::model::{Param, Scalar};
use crate::references::{Calls, keep_calls, point_at_twins};
use crate::secrets::withholding::withhold;
use crate::{AnyFile, Loaded, Registry, Settings, plan, save};

pub struct Converted {
    pub toml: String,
    /// For each password that was left out, the environment variable that is to hold it.
    pub withheld: Vec<String>,
    pub calls: Calls,
}

/// The TOML spelling of a file. It touches no database, and steps whose fields are unknown stay as they are.
/// If it is for the file `target`, it runs the twins of the files that it ran.
pub fn convert(original: &AnyFile, target: Option<&Path>, registry: &Arc<Registry>) -> Result<Converted> {
    let mut file = original.clone();
    if let AnyFile::Transformation(loaded) = &mut file {
        use_equivalents(loaded, registry)?;
    }
    let calls = target.map(|target| point_at_twins(&mut file, target, registry)).transpose()?.unwrap_or_default();
    finish(original, file, calls, registry)
}

impl AnyFile {
    /// As [`convert`], for a file that may be unfinished, and that goes on running the files that it ran.
    pub fn convert_alone(&self, target: &Path, registry: &Arc<Registry>, settings: &Settings) -> Result<Converted> {
        let mut file = self.clone();
        if let Self::Transformation(loaded) = &mut file {
            // Steps that cannot be planned yet are as right in the form that they have.
            drop(use_equivalents(loaded, registry));
        }
        let calls = keep_calls(&mut file, target, registry, settings)?;
        finish(self, file, calls, registry)
    }
}

fn finish(original: &AnyFile, mut file: AnyFile, calls: Calls, registry: &Registry) -> Result<Converted> {
    let (withheld, file_name) = match &mut file {
        AnyFile::Transformation(loaded) => {
            (withhold(&mut loaded.pipeline.header, []), "Internal.Transformation.Filename.Name")
        }
        AnyFile::Job(loaded) => {
            let entries = loaded.job.entries.values_mut().map(|entry| &mut entry.config);
            (withhold(&mut loaded.job.header, entries), "Internal.Job.Filename.Name")
        }
    };
    let mut toml = save::to_toml(&file, registry)?;
    // A transformation also sees the name of its job's file.
    let is_seen_by = |(called, _): &(PathBuf, _)| read(called).is_ok_and(|text| text.contains(file_name));
    if toml.contains(file_name) || matches!(file, AnyFile::Job(_)) && calls.twins.iter().any(is_seen_by) {
        // The new file has another name, which must not change the results.
        let old_name = original.heading().document.path.file_name().unwrap_or_default().to_string_lossy();
        let param = Param::Default(Scalar::Text(old_name.into_owned()));
        file.header_mut().params.entry(file_name.to_owned()).or_insert(param);
        toml = save::to_toml(&file, registry)?;
    }
    Ok(Converted { toml, withheld, calls })
}

fn use_equivalents(loaded: &mut Loaded, registry: &Arc<Registry>) -> Result<()> {
    let settings = Settings { offline: true, ..Settings::default() };
    for (name, equivalent) in plan::equivalents(loaded, registry, settings)? {
        let inputs = &registry.step(&equivalent.step_type)?.descriptor().inputs;
        let Value::Object(config) = equivalent.config else {
            return Err(Error::new(format!("the equivalent of the step `{name}` has no options")));
        };
        let step = &mut loaded.pipeline.steps[&name];
        step.step_type = equivalent.step_type;
        step.config.retain(|key, _| inputs.contains(key));
        step.config.extend(config);
    }
    Ok(())
}
