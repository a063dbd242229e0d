//! Turns a loaded pipeline into TOML, with each step in the form that reads best.

use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use crate::{Loaded, Registry, Settings, plan, save};

/// The TOML spelling of a pipeline. It touches no database, and steps whose fields are unknown stay as they are.
pub fn convert(loaded: &Loaded, registry: &Arc<Registry>) -> Result<String> {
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
    save::to_toml(&pipeline, registry)
}
