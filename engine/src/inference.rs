//! Has a reader look at its file and propose its options, with no plan and no run.

use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::inference::{ANY_EXTENSION, Inference, Options, Probe};
use samovar_plugin_api::{Error, Result, StepType};
use serde_json::Value;

use crate::host::{Resources, StepHost, Uses};
use crate::run::guarded;
use crate::schema::Schema;
use crate::{AnyFile, Registry, Settings};

/// How many rows are looked at unless the user says otherwise.
pub const SAMPLE_ROWS: u64 = 10_000;

/// A step as its reader proposes it.
pub struct Proposed {
    /// It is another than was asked if only that can read the file.
    pub step_type: String,
    /// The user's, with the proposal.
    pub options: Options,
    pub inference: Inference,
}

impl Registry {
    /// The type of step that reads files of this name. The extension of a packed file is passed over.
    pub fn reader_of(&self, file: &Path) -> Result<&Arc<dyn StepType>> {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension);
        let claiming = |sought: &str| self.steps().find(|step| step.descriptor().infers.iter().any(|to| to == sought));
        let reader = claiming(extension).or_else(|| claiming(ANY_EXTENSION));
        reader.ok_or_else(|| Error::new(format!("no step can look at a file such as {}", file.display())))
    }
}

impl AnyFile {
    /// What a step of this file, of the type `step_type`, finds in its data.
    pub fn infer(
        &self,
        step_type: &str,
        mut probe: Probe,
        registry: &Arc<Registry>,
        settings: Settings,
    ) -> Result<Proposed> {
        let resources = Resources::of(self.heading(), None, registry, settings)?;
        let host = StepHost::new(&resources, step_type, (0, 1));
        let ask = |step: &dyn StepType, probe: &mut Probe| {
            let mut options = Value::Object(std::mem::take(&mut probe.options));
            Schema(step.schema()?).spell_out(&mut options);
            probe.options = serde_json::from_value(options).map_err(Error::new)?;
            host.planning(&mut Uses::default(), || guarded(|| step.infer(probe, host.clone())))
        };
        let mut step = registry.step(step_type)?;
        let mut inference = ask(step.as_ref(), &mut probe)?;
        if let Some(better) = inference.better_type.take() {
            let (before, after) = (step.schema()?, registry.step(&better)?.schema()?);
            probe
                .options
                .retain(|key, _| before["properties"].get(key).is_none() || after["properties"].get(key).is_some());
            step = registry.step(&better)?;
            inference = ask(step.as_ref(), &mut probe)?;
            inference.remarks.push(format!("`{step_type}` cannot read such a file, so the step becomes a `{better}`"));
        }
        let columns = inference.columns.len();
        if inference.questions.iter().any(|to| to.answers.is_empty() || to.column.is_some_and(|at| at >= columns)) {
            return Err(Error::new(format!("`{step_type}` asks a question with no answer, or about no column")));
        }
        inference.apply_to(&mut probe.options);
        Ok(Proposed { step_type: step.descriptor().name.clone(), options: probe.options, inference })
    }
}
