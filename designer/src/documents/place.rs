//! Where a document is kept: in the designer's folder, or in the repository.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_designer_api::Choices;
use samovar_engine::repository::{Draft, Fate, PREFIX, RepoPath, Repository, Saving, Signature, Snapshot};
use samovar_engine::{AnyFile, PROJECT_FILE, Settings};
use samovar_plugin_api::Error;

use super::disk;
use crate::Workspace;
use crate::failure::{Failure, Result};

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

    pub fn behind_links(&self) -> Self {
        match self {
            Self::Disk(path) => Self::Disk(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Self::Stored(_) => self.clone(),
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
                let revision = disk::revision_of(text.as_bytes());
                Ok((text, revision))
            }
            Self::Stored(path) => {
                let store = workspace.store()?;
                let ledger = store.ledger()?;
                let file = ledger.file(path)?;
                let text = String::from_utf8(store.content(file)?);
                Ok((text.map_err(|_| Error::new(format!("{path} is not valid UTF-8")))?, file.version.to_string()))
            }
        }
    }

    /// Nothing if there is no such file.
    pub fn revision(&self, workspace: &Workspace) -> Result<Option<String>> {
        match self {
            Self::Disk(path) => disk::revision(path),
            Self::Stored(path) => {
                let ledger = workspace.store()?.ledger_for_writing()?;
                Ok(ledger.current(path).map(|file| file.version.to_string()))
            }
        }
    }

    /// Writes `text` if the file is at `revision`, and gives its new one.
    pub fn write(&self, workspace: &Workspace, text: &str, revision: Option<&str>) -> Result<String> {
        let accept = |present: Option<&str>| self.expect(workspace, revision, present);
        let path = match self {
            Self::Disk(path) => return disk::replace(path, text.as_bytes(), accept),
            Self::Stored(path) => path,
        };
        let store = workspace.store()?;
        let base = store.ledger_for_writing()?.current(path).map(|file| (file.version, file.digest.clone()));
        accept(base.as_ref().map(|(version, _)| version.to_string()).as_deref())?;
        let signature = Signature::new(None, "Save in the designer".to_owned());
        let draft = Draft { path: path.clone(), content: text.into(), base };
        match store.save(&[draft], &Saving { signature, over: None, with_passwords: false }) {
            Ok((ledger, fates)) if fates != [Fate::Behind] => Ok(ledger.file(path)?.version.to_string()),
            outcome => {
                // Someone may have been quicker.
                accept(self.revision(workspace)?.as_deref())?;
                let mut error = outcome.err().unwrap_or_else(|| Error::new(format!("{path} has a newer version")));
                if error.help.as_ref().is_some_and(|help| help.contains("--with-passwords")) {
                    error.help = Some("take it from a variable or the environment".to_owned());
                }
                Err(error.into())
            }
        }
    }

    /// Fails with a conflict unless the file's `present` revision is the one that the user has `seen`.
    pub fn expect(&self, workspace: &Workspace, seen: Option<&str>, present: Option<&str>) -> Result<()> {
        let what = match (seen, present) {
            _ if seen == present => return Ok(()),
            (None, _) => "exists already",
            (_, None) => "has been deleted or moved since it was opened",
            _ => "has been changed since it was opened",
        };
        let path = self.path();
        let name = path.strip_prefix(&workspace.folder).unwrap_or(&path).display();
        Err(Failure::conflict(Error::new(format!("{name} {what}"))))
    }

    /// What a run of the file starts with.
    pub fn settings(&self, workspace: &Workspace, choices: &Choices) -> Result<Settings> {
        let mut settings = self.project(workspace, choices)?;
        if let Self::Stored(path) = self {
            let store = workspace.store()?;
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
