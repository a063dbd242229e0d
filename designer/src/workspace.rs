//! What the designer was started with, and which files it may touch.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use samovar_designer_api::Choices;
use samovar_engine::repository::Store;
use samovar_engine::{PROJECT_FILE, Project, Registry, Settings};
use samovar_plugin_api::Error;

use crate::failure::{Failure, Result};

pub struct Workspace {
    pub registry: Arc<Registry>,
    /// Where files are edited. This and the next have their links followed.
    pub folder: PathBuf,
    /// More places where files can be browsed and read.
    pub data_folders: Vec<PathBuf>,
    /// The environment of a document for which the user has chosen none.
    pub environment: Option<String>,
    /// As `--repo` or else the project's file names it.
    pub repository: Option<String>,
    /// As `--plugins` names them.
    pub plugins: Vec<PathBuf>,
}

impl Workspace {
    /// The file that a path of the page's stands for, if it may be changed. It need not exist.
    pub(crate) fn editable(&self, path: &str) -> Result<PathBuf> {
        let error = || Error::new(format!("{path} is outside the designer's folder, {}", self.folder.display()));
        let file = self.folder.join(path);
        is_within(&file, [&self.folder]).then_some(file).ok_or_else(|| Failure::forbidden(error()))
    }

    /// The file or folder at `path`, which may be absolute, if the page may be shown what it holds.
    pub(crate) fn browsable(&self, path: &Path) -> Result<PathBuf> {
        let file = self.folder.join(path);
        if is_within(&file, self.data_folders.iter().chain([&self.folder])) {
            return Ok(file);
        }
        let error = Error::new(format!("{} is outside the folders that the designer may show", path.display()));
        Err(Failure::forbidden(error.with_help("start it with `--data FOLDER`")))
    }

    pub(crate) fn store(&self) -> Result<Store> {
        let help = "start with --repo, or set `repository` in samovar.toml";
        let location = self.repository.as_ref().ok_or_else(|| Error::new("no repository is chosen").with_help(help))?;
        let settings = self.settings(&self.folder.join(PROJECT_FILE), &Choices::default())?;
        Ok(Store::new(location, &settings.environment, &self.registry)?)
    }

    /// What `samovar run` would take for `file` from the project's file and from flags.
    pub(crate) fn settings(&self, file: &Path, choices: &Choices) -> Result<Settings> {
        let project = Project::of(file, choices.environment.as_deref().or(self.environment.as_deref()))?;
        Ok(Settings {
            params: choices.params.clone().into_iter().collect(),
            environment: project.environment,
            threads: project.threads,
            memory: project.memory,
            ..Settings::default()
        })
    }
}

/// Whether `path` leads into one of `folders` once its links are followed. Its last names need not exist.
fn is_within<'a>(path: &Path, folders: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    let absent = [ErrorKind::NotFound, ErrorKind::NotADirectory];
    let is_missing = |path: &Path| path.symlink_metadata().is_err_and(|cause| absent.contains(&cause.kind()));
    let Some(existing) = path.ancestors().find(|above| !is_missing(above)) else { return false };
    let rest = path.strip_prefix(existing).unwrap_or(path);
    // A link to nowhere cannot be followed, and so is refused.
    rest.components().all(|name| matches!(name, Component::Normal(_)))
        && existing.canonicalize().is_ok_and(|real| folders.into_iter().any(|folder| real.starts_with(folder)))
}
