//! The options by which steps name other files to run. A step type marks them in its schema.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Planner, Result};
use serde_json::Value;

use crate::host::{Resources, StepHost};
use crate::model::{Pipeline, Step};
use crate::repository::{Lookup, Repository};
use crate::{Loaded, Registry, Settings};

pub fn keys(step: &Step, registry: &Registry) -> Vec<String> {
    let schema = registry.step(&step.step_type).and_then(|step_type| step_type.schema()).unwrap_or_default();
    let options = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    options.filter(|(_, option)| option["format"] == "pipeline").map(|(key, _)| key.clone()).collect()
}

/// What a conversion does about the Kettle files that a file runs.
#[derive(Default)]
pub struct Calls {
    /// Each file, and where the converted one expects its twin.
    pub twins: Vec<(PathBuf, PathBuf)>,
    /// A note on each that is still run as it is.
    pub unconverted: Vec<String>,
}

/// Points the steps of `pipeline`, which is `loaded` on its way to the file `target`, at the twins of what they run.
pub fn point_at_twins(
    pipeline: &mut Pipeline,
    loaded: &Loaded,
    target: &Path,
    registry: &Arc<Registry>,
) -> Result<Calls> {
    let mut moved = loaded.clone();
    moved.document.path = target.to_owned();
    let paths_of = |loaded: &Loaded| -> Result<Planner> {
        let resources = Resources::new(loaded, registry, Settings { offline: true, ..Settings::default() })?;
        Ok(Planner::new(Vec::new(), StepHost::new(&resources, "", (0, 1))))
    };
    let (old, new, mut calls) = (paths_of(loaded)?, paths_of(&moved)?, Calls::default());
    let lookup = Lookup::new(&Repository::None, &loaded.document.path);
    for (name, step) in pipeline.steps.iter_mut().filter(|(_, step)| !step.disabled) {
        for key in keys(step, registry) {
            let Some(Value::String(text)) = step.config.get_mut(&key) else { continue };
            let twin = || {
                let named = old.path(&text.as_str().into()).ok()?;
                let file = lookup.locate(named.clone(), ChildKind::Transformation);
                Loaded::open(&file, registry).ok()?;
                // An extension that stands in a variable cannot be changed here.
                let respelt = lookup.respelt(&named, &file, ChildKind::Transformation);
                let stem = if let Some(stem) = &respelt {
                    stem.as_str()
                } else if file == named {
                    text.strip_suffix(file.extension()?.to_str()?)?.strip_suffix('.')?
                } else {
                    text.as_str()
                };
                let twin = format!("{stem}.toml");
                Some((file, new.path(&twin.as_str().into()).ok()?, twin))
            };
            match twin() {
                Some((file, ..)) if file.extension().is_some_and(|extension| extension == "toml") => {}
                Some((file, place, twin)) => {
                    calls.twins.push((file, place));
                    *text = twin;
                }
                None => calls.unconverted.push(format!("the step `{name}` still runs {text}, which was not converted")),
            }
        }
    }
    Ok(calls)
}
