//! The steps or entries of a file, for what treats both alike.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::schema::Schema;
use crate::{AnyFile, Registry};

pub(crate) struct PartMut<'a> {
    pub name: &'a str,
    pub type_name: &'a str,
    pub options: &'a mut Map<String, Value>,
    /// It is not disabled, and in a job some hop leads to it.
    pub runs: bool,
    /// `steps` or `entries`.
    table: &'static str,
}

impl AnyFile {
    pub(crate) fn parts_mut(&mut self) -> Vec<PartMut<'_>> {
        match self {
            Self::Transformation(loaded) => (loaded.pipeline.steps.iter_mut())
                .map(|(name, step)| PartMut {
                    name,
                    type_name: &step.step_type,
                    options: &mut step.config,
                    runs: !step.disabled,
                    table: "steps",
                })
                .collect(),
            Self::Job(loaded) => (loaded.job.reached().into_iter().zip(&mut loaded.job.entries))
                .map(|(is_reached, (name, entry))| PartMut {
                    name,
                    type_name: &entry.entry_type,
                    options: &mut entry.config,
                    runs: is_reached && !entry.disabled,
                    table: "entries",
                })
                .collect(),
        }
    }
}

impl PartMut<'_> {
    pub fn schema(&self, registry: &Registry) -> Arc<Schema> {
        Schema::of_part(self.table, &serde_json::json!({ "type": self.type_name }), registry)
    }

    /// Calls `visit` with each text among its options whose `format` is one of `formats`.
    pub fn visit_texts(&mut self, formats: &[&str], registry: &Registry, visit: &mut dyn FnMut(&mut String)) {
        let mut options = Value::Object(std::mem::take(self.options));
        self.schema(registry).visit_texts(formats, &mut options, visit);
        if let Value::Object(options) = options {
            *self.options = options;
        }
    }
}
