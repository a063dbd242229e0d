//! Turns a loaded pipeline into TOML, with each step in the form that reads best.

use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use crate::model::{Param, Scalar};
use crate::references::{Calls, point_at_twins};
use crate::secrets::withholding::withhold;
use crate::{Loaded, Registry, Settings, plan, save};

const FILE_NAME: &str = "Internal.Transformation.Filename.Name";

pub struct Converted {
    pub toml: String,
    /// For each password that was left out, the environment variable that is to hold it.
    pub withheld: Vec<String>,
    pub calls: Calls,
}

/// The TOML spelling of a pipeline. It touches no database, and steps whose fields are unknown stay as they are.
/// If it is for the file `target`, its steps run the twins of the files that they ran.
pub fn convert(loaded: &Loaded, target: Option<&Path>, registry: &Arc<Registry>) -> Result<Converted> {
    let mut pipeline = loaded.pipeline.clone();
    let settings = Settings { offline: true, ..Settings::default() };
    for (name, equivalent) in plan::equivalents(loaded, registry, settings)? {
        let inputs = &registry.step(&equivalent.step_type)?.descriptor().inputs;
        let Value::Object(config) = equivalent.config else {
            return Err(Error::new(format!("the equivalent of the step `{name}` has no options")));
        };
        let step = &mut pipeline.steps[&name];
        step.step_type = equivalent.step_type;
        step.config.retain(|key, _| inputs.contains(key));
        step.config.extend(config);
    }
    let calls = target.map(|to| point_at_twins(&mut pipeline, loaded, to, registry)).transpose()?.unwrap_or_default();
    let withheld = withhold(&mut pipeline.header.connections, &mut pipeline.header.params);
    let toml = save::to_toml(&pipeline, registry)?;
    if !toml.contains(FILE_NAME) || pipeline.header.params.contains_key(FILE_NAME) {
        return Ok(Converted { toml, withheld, calls });
    }
    // The new file has another name, which must not change the results.
    let old_name = loaded.document.path.file_name().unwrap_or_default().to_string_lossy();
    pipeline.header.params.insert(FILE_NAME.to_owned(), Param::Default(Scalar::Text(old_name.into_owned())));
    Ok(Converted { toml: save::to_toml(&pipeline, registry)?, withheld, calls })
}
