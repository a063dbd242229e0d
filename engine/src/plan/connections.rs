//! Tries the connections that a pipeline uses, and has each that fails reported once.

use std::collections::HashSet;

use samovar_plugin_api::database::TableName;

use crate::Problem;
use crate::host::Resources;
use crate::model::Pipeline;

/// Adds a problem for each used connection that does not work, also where no step has needed it yet.
pub fn test(pipeline: &Pipeline, resources: &Resources, problems: &mut Vec<Problem>) {
    let connections = &resources.connections;
    // A step after one with a problem has not been planned, and so has not asked for its connection.
    let steps = pipeline.steps.values().filter(|step| !step.disabled);
    let named = steps.filter_map(|step| step.config.get("connection")?.as_str());
    let mut seen = HashSet::new();
    for name in connections.used().chain(named) {
        if let Ok(resolved) = connections.resolve(name, &resources.variables)
            && seen.insert(name)
            && let Ok(mut session) = resources.inspections.lend(&resolved, &Default::default())
            // A driver may put off opening its database until it is asked something.
            && let Err(error) = session.describe(&TableName::new("samovar"))
        {
            resolved.failed(error);
        }
    }
    problems.extend(connections.failures().into_iter().map(|error| Problem::new(None, error)));
}

/// Of the problems that tell of one connection's failure, keeps the first.
pub fn report_once(resources: &Resources, problems: &mut Vec<Problem>) {
    for failure in resources.connections.failures() {
        let mut is_first = true;
        problems.retain_mut(|problem| {
            if !problem.error.message.contains(&failure.message)
                && !failure.message.ends_with(&format!(": {}", problem.error.message))
            {
                return true;
            }
            problem.error = failure.clone();
            std::mem::take(&mut is_first)
        });
    }
}
