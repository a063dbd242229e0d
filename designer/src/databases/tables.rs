//! What `samovar sql` prints, for each connection.

use std::collections::HashSet;

use indexmap::IndexMap;
use samovar_designer_api::{Choices, Document, Drawing, GetTableSql, TableSql};
use samovar_engine::{Goal, Planned, Report, TableChange};
use samovar_plugin_api::Error;

use crate::failure::Result;
use crate::{Workspace, documents};

pub fn sql(workspace: &Workspace, GetTableSql { mut document, choices, node }: GetTableSql) -> Result<Vec<TableSql>> {
    let mut found = changes(workspace, &document, &choices);
    if let Some(id) = node {
        let step = document.drawing.nodes.iter().find(|node| node.id == id);
        let name = step.ok_or_else(|| Error::new("there is no such step"))?.name.clone();
        // Other steps may write the same table, so the whole is asked first. But it may be unfinished elsewhere.
        if found.is_err() {
            keep_upstream(&mut document.drawing, &id);
            found = changes(workspace, &document, &choices);
        }
        let inside_mapping = format!("{name}/");
        let is_own = |step: &String| *step == name || step.starts_with(&inside_mapping);
        found = found.map(|all| all.into_iter().filter(|change| change.steps.iter().any(is_own)).collect());
    }
    let mut scripts: IndexMap<String, Vec<TableChange>> = IndexMap::new();
    for change in found? {
        scripts.entry(change.connection.clone()).or_default().push(change);
    }
    let script = |(connection, changes): (String, Vec<TableChange>)| TableSql {
        connection,
        sql: changes.iter().map(ToString::to_string).collect(),
        is_settled: changes.iter().all(TableChange::is_settled),
    };
    Ok(scripts.into_iter().map(script).collect())
}

fn changes(workspace: &Workspace, document: &Document, choices: &Choices) -> Result<Vec<TableChange>> {
    let documents::Model { file, settings, problems, .. } = documents::load(workspace, document, choices)?;
    let loaded = file.into_transformation().map_err(briefly)?;
    if !problems.is_empty() {
        return Err(briefly(Report { document: loaded.document, problems }).into());
    }
    let planned = Planned::new(&loaded, &workspace.registry, settings, &Goal::Tables);
    Ok(planned.and_then(|planned| planned.table_changes(false)).map_err(briefly)?)
}

/// A line for each problem. The lines of the file, which a report shows, are not what the user has before them.
fn briefly(report: Report) -> Error {
    let lines = report.problems.iter().map(|problem| match &problem.step {
        Some(step) => format!("step `{step}`: {}", problem.error),
        None => problem.error.to_string(),
    });
    let mut error = Error::new(lines.collect::<Vec<_>>().join("\n"));
    error.help = report.problems.iter().find_map(|problem| problem.error.help.clone());
    error
}

/// Leaves only the node `last`, and those that lead to it.
fn keep_upstream(drawing: &mut Drawing, last: &str) {
    let (mut kept, mut waiting) = (HashSet::new(), vec![last.to_owned()]);
    while let Some(id) = waiting.pop() {
        if kept.insert(id.clone()) {
            waiting.extend(drawing.hops.iter().filter(|hop| hop.to == id && !hop.disabled).map(|hop| hop.from.clone()));
        }
    }
    drawing.nodes.retain(|node| kept.contains(&node.id));
    drawing.hops.retain(|hop| kept.contains(&hop.from) && kept.contains(&hop.to));
    for node in &mut drawing.nodes {
        // It may list steps that are gone, and changes no field.
        node.options.shift_remove("distribute");
    }
}
