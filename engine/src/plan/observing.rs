//! Holds a test's names against the pipeline that it is for.

use samovar_plugin_api::{Error, MAIN, Result};

use super::draft::{Context, Draft, Fate};
use super::links::{Link, link, name_of, no_step};
use crate::model::Pipeline;
use crate::testing::Doubles;

/// The outputs whose rows the test expects, each with its name there as its key.
pub fn outputs(pipeline: &Pipeline, doubles: &Doubles) -> Result<Vec<Link>> {
    if let Some((part, step)) = doubles.steps().find(|(_, step)| !pipeline.steps.contains_key(*step)) {
        return Err(doubles.blame(part, step, no_step(pipeline, "", step)));
    }
    let output = |name: &String| link(pipeline, MAIN, name, name).map_err(|error| doubles.blame("expect", name, error));
    doubles.expected().iter().map(output).collect()
}

/// Fails unless each of those outputs will run.
pub fn confirm(context: &Context, draft: &Draft, doubles: &Doubles) -> Result<()> {
    let confirm = |output: &Link| {
        let cause = if let Some(Fate::Behind(cause)) = draft.fate(output.from) { *cause } else { output.from };
        let mut reason = match draft.fate(cause) {
            Some(Fate::Planned(step)) => return step.output(output).map(drop),
            Some(Fate::Waiting(reason)) => reason.clone(),
            _ => Error::new("no row can reach the step"),
        };
        reason.message = format!("`{}` cannot run: {}", name_of(context.pipeline, cause), reason.message);
        Err(reason)
    };
    let mut outputs = context.links.observed.iter();
    outputs.try_for_each(|output| confirm(output).map_err(|error| doubles.blame("expect", &output.key, error)))
}
