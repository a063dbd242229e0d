//! Tries the connections that a pipeline uses, and has each that fails reported once.

use std::collections::HashSet;

use samovar_plugin_api::database::TableName;

use super::inlining::File;
use crate::Problem;
use crate::host::Resources;

/// Adds a problem for each used connection that does not work, also where no step has needed it yet.
pub fn test(file: &File, problems: &mut Vec<Problem>) {
    let (pipeline, resources) = (&file.loaded.pipeline, &file.resources);
    let connections = &resources.connections;
    // A step after one with a problem has not been planned, and so has not asked for its connection.
    let steps = pipeline.steps.values().filter(|step| !step.disabled);
    let named = steps.filter_map(|step| step.config.get("connection")?.as_str());
    try_each(connections.used().chain(named), resources);
    let problem = |error| Problem { inside: file.caller.map(|_| file.inside(None)), ..Problem::new(None, error) };
    problems.extend(connections.failures().into_iter().map(problem));
}

/// Has each connection that does not work note its failure.
pub fn try_each<'a>(names: impl Iterator<Item = &'a str>, resources: &Resources) {
    let mut seen = HashSet::new();
    for name in names {
        if let Ok(resolved) = resources.connections.resolve(name, &resources.variables)
            && seen.insert(name)
            && let Ok(mut session) = resources.inspections.lend(&resolved, &Default::default())
            // A driver may put off opening its database until it is asked something.
            && let Err(error) = session.describe(&TableName::new("samovar"))
        {
            resolved.failed(error);
        }
    }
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
