//! Opens files as drawings, and turns drawings into TOML and into the engine's model.
//!
//! `reading` makes a drawing of a file's keys, and `writing` the keys of a drawing. The text of an edited document is
//! its base with the difference between two such sets of keys merged in, so what a drawing cannot hold is never lost.

mod callers;
mod disk;
mod place;
mod reading;
mod saving;
mod writing;

use std::path::Path;

use samovar_designer_api::{Choices, Document, GetText, Kind, Open, Opened};
use samovar_engine::save::{self, Revision};
use samovar_engine::{AnyFile, Problem, Registry, Settings, parse_toml};
use samovar_plugin_api::Error;
use serde_json::{Map, Value};

use self::place::Place;
use crate::Workspace;
use crate::failure::Result;
use crate::routes::Routes;

/// A document as the engine takes it. It must not be run while it has problems.
pub struct Model {
    /// What the loader refuses stays in it, as far as the model can hold that.
    pub file: AnyFile,
    pub settings: Settings,
    pub problems: Vec<Problem>,
    /// The names of the steps or entries that have some of those problems.
    pub broken: Vec<String>,
}

pub fn serve(routes: &mut Routes) {
    routes.add(|workspace, Open { path }| open(workspace, path));
    routes.add(saving::save);
    routes.add(callers::list);
    routes.add(callers::repoint);
    routes.add(|workspace, GetText { document }| to_toml(workspace, &document));
}

pub fn load(workspace: &Workspace, document: &Document, choices: &Choices) -> Result<Model> {
    let place = Place::of(workspace, &document.path)?;
    let text = to_toml(workspace, document)?;
    let (file, problems) = AnyFile::from_unfinished_toml(&place.path(), text, &workspace.registry)?;
    let mut broken: Vec<String> = problems.iter().filter_map(|problem| problem.step.clone()).collect();
    broken.dedup();
    Ok(Model { file, settings: place.settings(workspace, choices)?, problems, broken })
}

/// That of the file as it is now, if there is one. It need not be a file that can be opened.
pub fn revision(workspace: &Workspace, path: &str) -> Result<Option<String>> {
    Place::of(workspace, path)?.revision(workspace)
}

pub fn to_toml(workspace: &Workspace, document: &Document) -> Result<String> {
    text_of(document, &workspace.registry)
}

fn text_of(Document { path, base, drawing }: &Document, registry: &Registry) -> Result<String> {
    let keys = keys_of(path, base)?;
    let original = reading::drawing(&keys, registry)?;
    let known = keys.get(parts(drawing.kind));
    let kept = drawing.nodes.iter().filter(|node| known.is_some_and(|known| known.get(&node.id).is_some()));
    let revision = Revision {
        before: writing::keys(&original, &keys, registry)?,
        after: writing::keys(drawing, &keys, registry)?,
        origins: kept.map(|node| (node.name.clone(), node.id.clone())).collect(),
    };
    Ok(revision.apply(base, registry)?)
}

fn open(workspace: &Workspace, path: String) -> Result<Opened> {
    let (place, registry) = (Place::of(workspace, &path)?, &workspace.registry);
    let is_kettle = place.is_kettle()?;
    let (text, revision) = place.read(workspace)?;
    let (base, left_out) = match is_kettle {
        true => {
            let file = AnyFile::from_xml_with_gaps(&place.path(), &text, registry)?;
            (save::to_toml(&file, registry)?, file.left_out().to_vec())
        }
        false => (text, Vec::new()),
    };
    Ok(Opened { document: document_of(path, base, registry)?, revision, is_kettle, left_out })
}

fn document_of(path: String, base: String, registry: &Registry) -> Result<Document> {
    let drawing = reading::drawing(&keys_of(&path, &base)?, registry).map_err(|error| fault(&path, &base, error))?;
    Ok(Document { path, base, drawing })
}

fn keys_of(path: &str, toml: &str) -> Result<Map<String, Value>> {
    Ok(parse_toml(toml).map_err(|error| fault(path, toml, error))?)
}

/// The error with the line of the file that it is about.
fn fault(path: &str, toml: &str, error: Error) -> samovar_engine::Report {
    samovar_engine::Document { toml: Some(toml.to_owned()), ..samovar_engine::Document::at(Path::new(path)) }
        .fault(error)
}

/// The key under which a file has its nodes.
fn parts(kind: Kind) -> &'static str {
    if kind == Kind::Job { "entries" } else { "steps" }
}
