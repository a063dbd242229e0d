//! Puts together the process of a run.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use samovar_designer_api::StartRun;
use samovar_engine::repository::PREFIX;
use samovar_engine::{PROJECT_FILE, Project, job, keep_if_secret};
use samovar_plugin_api::Error;

use super::messages::Order;
use crate::failure::Result;
use crate::{Workspace, documents};

/// The document's file as a user would name it in the server's working folder.
pub fn file_of(workspace: &Workspace, path: &str) -> Result<PathBuf> {
    if path.starts_with(PREFIX) {
        return Ok(path.into());
    }
    let (file, here) = (workspace.editable(path)?, std::env::current_dir().unwrap_or_default());
    Ok(file.strip_prefix(here).map(PathBuf::from).unwrap_or(file))
}

/// The path from which the document's project is looked for. A stored one has that of the designer's folder.
pub fn anchor_of(workspace: &Workspace, path: &str) -> Result<PathBuf> {
    file_of(workspace, if path.starts_with(PREFIX) { PROJECT_FILE } else { path })
}

pub fn prepare(workspace: &Workspace, request: StartRun) -> Result<(Command, Order)> {
    let StartRun { document, choices, level, configuration } = request;
    choices.params.iter().for_each(|(name, value)| keep_if_secret(name, value));
    let (file, anchor) = (file_of(workspace, &document.path)?, anchor_of(workspace, &document.path)?);
    let environment = choices.environment.as_deref().or(workspace.environment.as_deref());
    // A choice that the project lacks is refused, and makes no run.
    Project::configured(&anchor, environment, configuration.as_deref())?;
    // What steps print is blanked here, with the secrets that are met in reading the variables of the run's files.
    if let Ok(model) = documents::load(workspace, &document, &choices) {
        job::called_files(&model.file, &workspace.registry, &model.settings);
    }

    let program = std::env::current_exe().map_err(|cause| Error::new(format!("cannot find Samovar: {cause}")))?;
    let mut command = Command::new(program);
    command.args(["run", "--for-designer"]).arg(anchor);
    command.args(environment.map(|name| format!("--env={name}")));
    command.args(configuration.map(|name| format!("--run-configuration={name}")));
    command.args(level.map(|level| format!("--log-level={level:?}").to_lowercase()));
    for place in &workspace.plugins {
        command.arg("--plugins").arg(place);
    }
    // A repository's URL may hold a password.
    command.arg("--").arg(file).envs(workspace.repository.iter().map(|place| ("SAMOVAR_REPO", place)));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // Ctrl-C at the server would otherwise count as the second Stop of a run that is stopping.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);

    let toml = documents::to_toml(workspace, &document)?;
    Ok((command, Order { toml, drawing: document.drawing, params: choices.params.into_iter().collect() }))
}
