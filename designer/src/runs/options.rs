//! What the user is asked, or told, before a run.

use std::path::PathBuf;

use samovar_designer_api::{GetCalledFiles, GetRunOptions, RunOptions, RunParam};
use samovar_engine::model::{Param, Scalar};
use samovar_engine::{Project, blank_secrets, job, keep_if_secret, names_a_secret};
use serde::Deserialize;
use serde_json::Value;

use super::launch::anchor_of;
use super::shown;
use crate::failure::Result;
use crate::files::slashed;
use crate::{Workspace, documents};

pub fn run_options(workspace: &Workspace, request: GetRunOptions) -> Result<RunOptions> {
    let anchor = anchor_of(workspace, &request.document.path)?;
    let usual = Project::of(&anchor, workspace.environment.as_deref())?;
    // The dialog must open even if its last choice has left the project, so that another can be made.
    let chosen = request.environment.filter(|name| usual.environments.contains(name));
    let project = chosen.map_or_else(|| Ok(usual.clone()), |name| Project::of(&anchor, Some(&name)))?;
    let declared = request.document.drawing.properties.get("params").and_then(Value::as_object).into_iter().flatten();
    let params = declared.filter_map(|(name, param)| Some(asked(name, &Param::deserialize(param).ok()?, &project)));
    Ok(RunOptions {
        params: params.collect(),
        default_environment: usual.environment.name.clone(),
        default_level: shown::level(project.log_level.unwrap_or_default()),
        default_configuration: project.run_configuration,
        environments: project.environments,
        configurations: project.run_configurations,
    })
}

fn asked(name: &str, param: &Param, project: &Project) -> RunParam {
    let default = project.environment.variable(name).or(param.default());
    let is_secret = match default {
        Some(Scalar::Secret(_)) => true,
        Some(Scalar::Flag(_)) => false,
        Some(Scalar::Text(_) | Scalar::Number(_)) | None => names_a_secret(name),
    };
    let shown = |default: &Scalar| match default {
        Scalar::Text(text) if !is_secret || text.is_empty() => {
            keep_if_secret(name, text);
            blank_secrets(text).into_owned()
        }
        Scalar::Number(number) if !is_secret => number.to_string(),
        Scalar::Flag(flag) => flag.to_string(),
        _ => "***".to_owned(),
    };
    let description = if let Param::Described { description, .. } = param { description.clone() } else { None };
    RunParam { name: name.to_owned(), description, default: default.map(shown), is_secret }
}

pub fn called_files(workspace: &Workspace, request: GetCalledFiles) -> Result<Vec<String>> {
    let model = documents::load(workspace, &request.document, &request.choices)?;
    let as_the_page_has_it = |file: PathBuf| {
        let path = file.strip_prefix(&workspace.folder).unwrap_or(&file);
        path.is_relative().then(|| slashed(path))
    };
    let files = job::called_files(&model.file, &workspace.registry, &model.settings);
    Ok(files.into_iter().filter_map(as_the_page_has_it).collect())
}
