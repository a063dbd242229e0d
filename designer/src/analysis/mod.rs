//! Tells what planning finds out about a document: its problems, its steps' fields, and where those come from.

mod fields;
mod problems;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
use parking_lot::Mutex;
use samovar_designer_api::{Analyse, Analysis, Ancestor, Choices, Document, Drawing, NodeFacts, OutputFacts, Trace};
use samovar_engine::{Answers, AnyFile, Loaded, LoadedJob, Reach, Survey};
use samovar_plugin_api::{Error, LogLevel};

pub use self::fields::Speller;
pub use self::problems::problems;
use crate::Workspace;
use crate::documents::{self, Model};
use crate::failure::Result;
use crate::routes::Routes;

/// What the user has fetched, for all documents.
pub static ANSWERS: LazyLock<Arc<Answers>> = LazyLock::new(Arc::default);

pub fn serve(routes: &mut Routes) {
    routes.add(analyse);
    routes.add(trace);
}

/// The document, with settings under which it reaches nothing unasked.
pub fn load(workspace: &Workspace, document: &Document, choices: &Choices, fetch: bool) -> Result<Model> {
    let mut model = documents::load(workspace, document, choices)?;
    let folders = workspace.data_folders.iter().chain([&workspace.folder]).cloned().collect();
    model.settings.reach = Some(Reach::new(ANSWERS.clone(), folders, fetch));
    Ok(model)
}

/// The name of the node `id`.
pub fn name_of<'a>(drawing: &'a Drawing, id: &str) -> Result<&'a str> {
    let node = drawing.nodes.iter().find(|node| node.id == id);
    Ok(&node.ok_or_else(|| Error::new(format!("the drawing has no step `{id}`")))?.name)
}

fn ids_by_name(drawing: &Drawing) -> HashMap<&str, &String> {
    drawing.nodes.iter().map(|node| (&*node.name, &node.id)).collect()
}

fn analyse(workspace: &Workspace, Analyse { document, choices, fetch }: Analyse) -> Result<Analysis> {
    let (model, drawing) = (load(workspace, &document, &choices, fetch)?, &document.drawing);
    let mut analysis = match &model.file {
        AnyFile::Transformation(loaded) => of_transformation(workspace, loaded, &model, drawing),
        AnyFile::Job(loaded) => of_job(workspace, loaded, &model, drawing),
    };
    for node in &drawing.nodes {
        analysis.nodes.entry(node.id.clone()).or_default();
    }
    Ok(analysis)
}

fn of_transformation(workspace: &Workspace, loaded: &Loaded, model: &Model, drawing: &Drawing) -> Analysis {
    let warnings = Arc::new(Mutex::new(IndexSet::new()));
    let (mut settings, heard) = (model.settings.clone(), warnings.clone());
    settings.log = Some(Arc::new(move |level, step, message| {
        heard.lock().extend((level <= LogLevel::Warning).then(|| (step.to_owned(), message.to_owned())))
    }));
    let survey = match Survey::new(loaded, &model.problems, None, &workspace.registry, settings) {
        Ok(survey) => survey,
        Err(mut report) => {
            report.problems.extend(model.problems.iter().cloned());
            return Analysis { problems: problems(&report, drawing), ..Analysis::default() };
        }
    };
    let (ids, warnings, mut speller) = (ids_by_name(drawing), warnings.lock().clone(), Speller::default());
    let nodes = survey.steps().filter_map(|step| {
        let inputs = step.inputs.iter().map(|(key, fields)| (key.to_string(), speller.fields(fields))).collect();
        let outputs = step.outputs.iter().map(|(name, fields)| OutputFacts {
            name: Some(name.to_string()).filter(|name| !name.is_empty()),
            fields: speller.fields(fields),
        });
        let warnings = warnings.iter().filter(|(name, _)| name == step.name).map(|(_, text)| text);
        let remarks = step.remarks.iter().chain(warnings).map(|text| samovar_engine::blank_secrets(text).into_owned());
        let (outputs, remarks) = (outputs.collect(), remarks.collect());
        Some((ids.get(step.name)?.to_string(), NodeFacts { inputs, outputs, needs_fetch: step.needs_fetch, remarks }))
    });
    let (connections, variables) = survey.names();
    Analysis { nodes: nodes.collect(), problems: problems(&survey.report(), drawing), connections, variables }
}

fn of_job(workspace: &Workspace, loaded: &LoadedJob, model: &Model, drawing: &Drawing) -> Analysis {
    let survey = loaded.survey(&model.problems, &workspace.registry, model.settings.clone());
    let ((connections, variables), ids) = (survey.names, ids_by_name(drawing));
    let mut analysis =
        Analysis { problems: problems(&survey.report, drawing), connections, variables, ..Analysis::default() };
    for (id, remark) in survey.remarks.into_iter().filter_map(|(entry, remark)| Some((*ids.get(&*entry)?, remark))) {
        analysis.nodes.entry(id.clone()).or_default().remarks.push(remark);
    }
    analysis
}

fn trace(workspace: &Workspace, Trace { document, choices, node, output, field }: Trace) -> Result<Vec<Ancestor>> {
    let (model, drawing) = (load(workspace, &document, &choices, false)?, &document.drawing);
    let (loaded, step) = (model.file.into_transformation()?, name_of(drawing, &node)?);
    let survey = Survey::new(&loaded, &model.problems, None, &workspace.registry, model.settings)?;
    let trace = survey.trace(step, output.as_deref(), &field);
    let trace = trace.ok_or_else(|| Error::new(format!("the step `{step}` is not known to give a field `{field}`")))?;
    let (ids, mut speller) = (ids_by_name(drawing), Speller::default());
    let ancestor = |found: samovar_engine::Ancestor| Ancestor {
        node: ids.get(found.step).map(|id| id.to_string()).unwrap_or_default(),
        field: speller.field(found.field, found.change),
        from: found.from,
    };
    Ok(trace.into_iter().map(ancestor).collect())
}
