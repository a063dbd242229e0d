//! Where a document is kept: in the designer's folder, or in the repository.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_designer_api::Choices;
use samovar_engine::repository::{PREFIX, RepoPath, Repository, Snapshot, Store};
use samovar_engine::{AnyFile, PROJECT_FILE, Settings};
use samovar_plugin_api::Error;
use sha2::{Digest, Sha256};

use crate::Workspace;
use crate::failure::Result;

#[derive(Clone, PartialEq)]
pub enum Place {
    Disk(PathBuf),
    Stored(RepoPath),
}

impl Place {
    pub fn of(workspace: &Workspace, path: &str) -> Result<Self> {
        match path.starts_with(PREFIX) {
            true => Ok(Self::Stored(RepoPath::new(path)?)),
            false => workspace.editable(path).map(Self::Disk),
        }
    }

    /// What the engine calls the file.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Disk(path) => path.clone(),
            Self::Stored(path) => format!("{PREFIX}{path}").into(),
        }
    }

    /// It fails for a name that no pipeline has.
    pub fn is_kettle(&self) -> Result<bool> {
        let path = self.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let error = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            _ if name.eq_ignore_ascii_case(PROJECT_FILE) => {
                format!("{PROJECT_FILE} is the project's file, and no pipeline")
            }
            "toml" => return Ok(false),
            "ktr" | "kjb" | "xml" => return Ok(true),
            _ => format!("{name} is no pipeline: its name must end in .toml, .ktr or .kjb"),
        };
        Err(Error::new(error).into())
    }

    /// The file's text and its revision.
    pub fn read(&self, workspace: &Workspace) -> Result<(String, String)> {
        match self {
            Self::Disk(path) if path.exists() && !path.is_file() => {
                Err(Error::new(format!("{} is no file", path.display())).into())
            }
            Self::Disk(path) => {
                let text = AnyFile::read(path)?;
                let revision = revision_of(text.as_bytes());
                Ok((text, revision))
            }
            Self::Stored(path) => {
                let store = store(workspace, &self.project(workspace, &Choices::default())?)?;
                let ledger = store.ledger()?;
                let file = ledger.file(path)?;
                let text = String::from_utf8(store.content(file)?);
                Ok((text.map_err(|_| Error::new(format!("{path} is not valid UTF-8")))?, file.version.to_string()))
            }
        }
    }

    /// What a run of the file starts with.
    pub fn settings(&self, workspace: &Workspace, choices: &Choices) -> Result<Settings> {
        let mut settings = self.project(workspace, choices)?;
        if let Self::Stored(path) = self {
            let store = store(workspace, &self.project(workspace, &Choices::default())?)?;
            settings.repository = Repository::Stored(Arc::new(Snapshot::new(store, path.clone(), None)?));
        }
        Ok(settings)
    }

    /// A file whose folder is yet to be made belongs to the project above that.
    fn project(&self, workspace: &Workspace, choices: &Choices) -> Result<Settings> {
        let near = match self {
            Self::Disk(path) => path.ancestors().find(|path| path.parent().is_some_and(|folder| folder.is_dir())),
            Self::Stored(_) => None,
        };
        workspace.settings(near.unwrap_or(&workspace.folder.join(PROJECT_FILE)), choices)
    }
}

fn store(workspace: &Workspace, Settings { environment, .. }: &Settings) -> Result<Store> {
    let location = workspace.repository.as_ref().or(environment.repository.as_ref()).ok_or_else(|| {
        Error::new("no repository is chosen").with_help("start with --repo, or set `repository` in samovar.toml")
    })?;
    Ok(Store::new(location, environment, &workspace.registry)?)
}

fn revision_of(content: &[u8]) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect()
}
