//! Saves a document, which for one of Kettle's means converting it.

use indexmap::IndexSet;
use samovar_designer_api::{Choices, Document, Save, Saved};
use samovar_engine::model::NOT_CONVERTED;
use samovar_engine::save::{self, Revision};
use samovar_engine::schema::Schema;
use samovar_engine::{Registry, parse_toml};
use samovar_plugin_api::Error;
use serde_json::Value;

use super::place::Place;
use super::{document_of, load, parts, to_toml};
use crate::Workspace;
use crate::failure::Result;

/// How schemas mark the options that hold the path of a file or a folder.
const PATH_FORMATS: [&str; 4] = ["path", "output-path", "folder-path", "pipeline"];
/// How many paths a remark names.
const SHOWN_PATHS: usize = 5;

pub fn save(workspace: &Workspace, Save { document, target, revision }: Save) -> Result<Saved> {
    let (from, to) = (Place::of(workspace, &document.path)?, Place::of(workspace, &target)?);
    if to.is_kettle()? || to.behind_links().is_kettle()? {
        let error = Error::new(format!("{target} cannot be written: pipelines are saved as TOML"));
        return Err(error.with_help("give it a name that ends in .toml").into());
    }
    let is_kettle = from.is_kettle().unwrap_or(false);
    let (text, mut remarks) = match is_kettle {
        true => convert(workspace, &document, &to)?,
        false => (to_toml(workspace, &document)?, Vec::new()),
    };
    // What cannot be opened again is not written.
    let saved = document_of(target, text, &workspace.registry)?;
    if from.path().parent() != to.path().parent() {
        remarks.extend(moved_paths(&document, &saved, &workspace.registry));
    }
    let revision = to.write(workspace, &saved.base, revision.as_deref())?;
    Ok(Saved { revision, document: is_kettle.then_some(saved), remarks })
}

/// The TOML for `target`, and what the user should know of it.
fn convert(workspace: &Workspace, document: &Document, target: &Place) -> Result<(String, Vec<String>)> {
    let (model, registry) = (load(workspace, document, &Choices::default())?, &workspace.registry);
    let converted = model.file.convert_alone(&target.path(), registry, &model.settings)?;
    let heading = model.file.heading().document;
    let refused = document.drawing.nodes.iter().filter_map(|node| {
        let cause = node.options.get(NOT_CONVERTED)?.as_str()?;
        let effect = if model.broken.contains(&node.name) { ", so the file does not run" } else { "" };
        Some(format!("the {} `{}` was not converted{effect}: {cause}", heading.part(), node.name))
    });
    let remarks = refused.chain(converted.withheld).chain(converted.calls.unconverted).collect();
    if model.problems.is_empty() {
        return Ok((converted.toml, remarks));
    }
    // The model lacks what it cannot hold, so only its changes are taken.
    let changes = Revision::new(parse_toml(&save::to_toml(&model.file, registry)?)?, parse_toml(&converted.toml)?);
    Ok((changes.apply(heading.toml.as_deref().unwrap_or_default(), registry)?, remarks))
}

/// A remark on the paths that start at the file's folder, and that a conversion has not seen to.
fn moved_paths(old: &Document, new: &Document, registry: &Registry) -> Option<String> {
    let before = paths_from_the_folder(old, registry);
    let paths: Vec<String> =
        paths_from_the_folder(new, registry).intersection(&before).map(|path| format!("`{path}`")).collect();
    let more = paths.len().checked_sub(SHOWN_PATHS).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    let shown = paths[..paths.len().min(SHOWN_PATHS)].join(", ") + more.as_deref().unwrap_or_default();
    (!paths.is_empty()).then(|| format!("the file is in another folder now, and these paths start there: {shown}"))
}

fn paths_from_the_folder(Document { drawing, .. }: &Document, registry: &Registry) -> IndexSet<String> {
    let mut paths = Vec::new();
    for node in &drawing.nodes {
        let mut table = Value::Object(node.options.clone());
        table["type"] = node.r#type.as_str().into();
        let schema = Schema::of_part(parts(drawing.kind), &table, registry);
        schema.visit_texts(&PATH_FORMATS, &mut table, &mut |path| paths.push(path.clone()));
    }
    let connections = drawing.properties.get("connections").and_then(Value::as_object).into_iter().flatten();
    let databases = connections.filter_map(|(_, connection)| connection["url"].as_str()?.strip_prefix("sqlite:"));
    paths.extend(databases.map(|path| path.split('?').take(1).collect()));

    let start_here = drawing.properties.get("paths-from").is_none_or(|start| start == "pipeline");
    // A path that starts with a variable of the user's may well be relative.
    let is_fixed = |path: &str| {
        ["", "-"].contains(&path) || path.starts_with(['/', '\\']) || path.contains(':') || path.starts_with("${user.")
    };
    let is_moved =
        |path: &String| path.contains("Internal.") && path.contains(".Directory") || start_here && !is_fixed(path);
    paths.into_iter().filter(is_moved).collect()
}
