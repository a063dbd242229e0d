//! Turns a loaded transformation or job into TOML, with each step in the form that reads best.

mod places;
mod project;
mod sharing;

use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use serde_json::Value;

pub use self::project::{ConvertedProject, convert_project};
use crate::load::read;
use crate::model::{Param, Scalar};
use crate::references::{Calls, keep_calls, point_at_twins};
use crate::secrets::withholding::{Withheld, without_passwords};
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
    finish(file, calls, registry)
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
        finish(file, calls, registry)
    }
}

fn finish(mut file: AnyFile, calls: Calls, registry: &Registry) -> Result<Converted> {
    let mut withheld = Withheld::default();
    without_passwords(&mut file, &mut withheld, registry);
    keep_file_name(&mut file, calls.twins.iter().map(|(called, _)| called.as_path()), registry)?;
    Ok(Converted { toml: save::to_toml(&file, registry)?, withheld: withheld.notes().collect(), calls })
}

/// The new file has another name, which must not change the results. A transformation also sees that of its job.
fn keep_file_name<'a>(
    file: &mut AnyFile,
    mut called: impl Iterator<Item = &'a Path>,
    registry: &Registry,
) -> Result<()> {
    let is_job = matches!(file, AnyFile::Job(_));
    let variable = if is_job { "Internal.Job.Filename.Name" } else { "Internal.Transformation.Filename.Name" };
    let is_seen_by = |called| read(called).is_ok_and(|text| text.contains(variable));
    if save::to_toml(file, registry)?.contains(variable) || is_job && called.any(is_seen_by) {
        let old_name = file.heading().document.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        file.header_mut().params.entry(variable.to_owned()).or_insert(Param::Default(Scalar::Text(old_name)));
    }
    Ok(())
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
