//! The options by which steps and job entries name other files to run. A type marks them in its schema.

mod calls;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Planner, Result, substitute};

pub use self::calls::{from_own_folder, keep_calls};
use crate::host::{Resources, StepHost};
use crate::job::model::Entry;
use crate::model::Step;
use crate::repository::Lookup;
use crate::schema::Schema;
use crate::template::pieces;
use crate::{AnyFile, Document, Heading, Registry, Settings};

pub fn keys(step: &Step, registry: &Registry) -> Vec<String> {
    marked(registry.step_schema(&step.step_type))
}

pub fn keys_of_entry(entry: &Entry, registry: &Registry) -> Vec<String> {
    marked(registry.entry_schema(&entry.entry_type))
}

/// Whether the file that the step runs must stay a Kettle file, since settings are injected into its XML.
pub fn is_template(schema: &Schema) -> bool {
    schema.0["properties"].as_object().into_iter().flatten().any(|(_, option)| option["x-template"] == true)
}

fn marked(schema: Result<Arc<Schema>>) -> Vec<String> {
    let options = schema.iter().filter_map(|schema| schema.0["properties"].as_object()).flatten();
    options.filter(|(_, option)| option["format"] == "pipeline").map(|(key, _)| key.clone()).collect()
}

/// What is known of a file's variables and paths before it runs.
pub struct Foresight {
    pub resources: Arc<Resources>,
    planner: Planner,
    lookup: Lookup,
}

impl Foresight {
    pub fn new(heading: Heading, registry: &Arc<Registry>, settings: Settings) -> Result<Self> {
        let lookup = Lookup::new(&settings.repository, &heading.document.path);
        let resources = Resources::of(heading, None, registry, settings)?;
        Ok(Self { planner: Planner::new(Vec::new(), StepHost::new(&resources, "", (0, 1))), resources, lookup })
    }

    /// Those of a file where it is, and where it would be at `target`. Neither reaches a database.
    pub fn of_move(
        file: Heading,
        target: &Path,
        registry: &Arc<Registry>,
        settings: &Settings,
    ) -> Result<(Self, Self)> {
        let foresee = |heading| Self::new(heading, registry, Settings { offline: true, ..settings.clone() });
        let moved = Document { path: target.to_owned(), ..file.document.clone() };
        Ok((foresee(file)?, foresee(Heading { document: &moved, ..file })?))
    }

    /// A variable in `text` that has no value so far. An empty one is taken to be waiting for its value too.
    pub fn awaited(&self, text: &str) -> Option<String> {
        let filled = substitute(text, &|name| self.resources.variables.get(name).filter(|value| !value.is_empty()));
        pieces(filled.as_deref().unwrap_or(text)).into_iter().find_map(|piece| piece.name()).map(str::to_owned)
    }

    pub fn path(&self, text: &str) -> Result<PathBuf> {
        self.planner.path(&text.into())
    }

    /// The files that `named` may stand for. Without an extension, it can be both a transformation and a job.
    pub fn candidates(&self, named: &Path) -> Vec<PathBuf> {
        let kinds = [ChildKind::Transformation, ChildKind::Job];
        let mut files = kinds.map(|kind| self.lookup.locate(named.to_owned(), kind)).to_vec();
        files.retain(|file| self.resources.settings.repository.has(file));
        files.dedup();
        // A twin that lies beside its original is found for the other kind too.
        if files.len() > 1 {
            files.retain(|file| !is_toml(file));
        }
        files
    }
}

fn is_toml(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// How the name of a Kettle file's twin ends. Jobs often have the name of the transformation that they run.
pub fn twin_extension(file: &Path) -> &'static str {
    let is_job = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("kjb"));
    if is_job && file.with_extension("ktr").is_file() { "job.toml" } else { "toml" }
}

/// What a conversion does about the Kettle files that a file runs.
#[derive(Default)]
pub struct Calls {
    /// Each file, and where the converted one expects its twin.
    pub twins: Vec<(PathBuf, PathBuf)>,
    /// A note on each that is still run as it is.
    pub unconverted: Vec<String>,
}

/// Points the steps or entries of `file`, which is on its way to `target`, at the twins of what they run.
pub fn point_at_twins(file: &mut AnyFile, target: &Path, registry: &Arc<Registry>) -> Result<Calls> {
    let (old, new) = Foresight::of_move(file.heading(), target, registry, &Settings::default())?;
    let (mut calls, kind) = (Calls::default(), file.heading().document.part());
    for mut part in file.parts_mut().into_iter().filter(|part| part.runs) {
        let (name, stays) = (part.name, is_template(&part.schema(registry)));
        part.visit_texts(&["pipeline"], registry, &mut |text| {
            let found = twin(text, &old, registry).filter(|_| !stays);
            match found.and_then(|(file, twin)| Some((file, new.path(&twin).ok()?, twin))) {
                Some((file, ..)) if is_toml(&file) => {}
                Some((file, place, twin)) => {
                    calls.twins.push((file, place));
                    *text = twin;
                }
                None => {
                    calls.unconverted.push(format!("the {kind} `{name}` still runs {text}, which was not converted"));
                }
            }
        });
    }
    Ok(calls)
}

/// The file that `text` names, and the text that names its twin.
fn twin(text: &str, foresight: &Foresight, registry: &Registry) -> Option<(PathBuf, String)> {
    // Other values would name other files, which have no twins.
    let file_name = text.rsplit(['/', '\\']).next()?;
    if foresight.awaited(text).is_some() || pieces(file_name).into_iter().any(|piece| piece.name().is_some()) {
        return None;
    }
    let named = foresight.path(text).ok()?;
    let [file] = <[_; 1]>::try_from(foresight.candidates(&named)).ok()?;
    let kind = AnyFile::open(&file, registry).ok()?.heading().document.kind;
    let stem = match foresight.lookup.respelt(&named, &file, kind) {
        Some(stem) => stem,
        None if file == named => text.strip_suffix(file.extension()?.to_str()?)?.strip_suffix('.')?.to_owned(),
        None => text.to_owned(),
    };
    let twin = format!("{stem}.{}", twin_extension(&file));
    Some((file, twin))
}
