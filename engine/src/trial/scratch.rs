//! The temporary folder in which an example runs, with an SQLite connection named `db`.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use samovar_plugin_api::database::{Address, Driver, Statement};
use samovar_plugin_api::{Batch, Error, Result};
use tempfile::TempDir;

use super::outcome::Files;
use crate::Registry;

/// The file of the connection `db`, from the pipeline's folder.
const DATABASE: &str = "../example.db";

pub struct Scratch {
    pub drivers: Vec<Arc<dyn Driver>>,
    pub folder: PathBuf,
    /// Holds `folder`, and beside it the database.
    root: TempDir,
}

impl Scratch {
    pub fn new(registry: &Registry) -> Result<Self> {
        let failed = |cause| Error::io("make a folder in", &std::env::temp_dir(), &cause);
        let root = TempDir::with_prefix("samovar-").map_err(failed)?;
        let folder = root.path().canonicalize().map_err(failed)?.join("pipeline");
        fs::create_dir(&folder).map_err(failed)?;
        Ok(Self { drivers: registry.drivers().to_vec(), folder, root })
    }

    /// The TOML that declares the connection.
    pub fn connection() -> String {
        format!("[connections.db]\nurl = 'sqlite:{DATABASE}'\n")
    }

    /// Leaves in the folder only the files that the run starts with.
    pub fn lay_out<'a>(&self, files: impl Iterator<Item = (&'a str, &'a str)>, sql: Option<&str>) -> Result<Files> {
        // The folder itself stays, since it may be the working directory.
        let empty = |folder: &Path| {
            entries(folder)?
                .iter()
                .filter(|path| path.file_name() != self.folder.file_name())
                .try_for_each(|path| if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
        };
        empty(self.root.path())
            .and_then(|()| empty(&self.folder))
            .map_err(|to| Error::io("empty", &self.folder, &to))?;

        for (name, content) in files {
            if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(Error::new(format!("the file `{name}` is outside the example's folder")));
            }
            let path = self.folder.join(name);
            let written = fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, content));
            written.map_err(|cause| Error::io("write", &path, &cause))?;
        }
        if let Some(script) = sql {
            self.prepare_database(script).map_err(|error| Error::new(format!("the example's SQL fails: {error}")))?;
        }
        self.files()
    }

    fn prepare_database(&self, script: &str) -> Result<()> {
        let driver = self.drivers.iter().find(|driver| driver.schemes().iter().any(|scheme| scheme == "sqlite"));
        let driver = driver.ok_or_else(|| Error::new("there is no driver for SQLite"))?;
        let (scheme, database, folder) = ("sqlite".into(), DATABASE.into(), self.folder.clone());
        let address = Address { scheme, database, folder, ..Address::default() };
        let mut connection = driver.connect(&address, true)?;
        for sql in samovar_sql::text::statements(script, driver.dialect(&address)?.syntax) {
            connection.execute(&Statement::plain(sql), &Batch::default())?;
        }
        connection.commit()
    }

    pub fn files(&self) -> Result<Files> {
        let (mut files, mut paths) = (Files::new(), vec![self.folder.clone()]);
        while let Some(path) = paths.pop() {
            let failed = |cause| Error::io("read", &path, &cause);
            if path.is_dir() && !path.is_symlink() {
                paths.extend(entries(&path).map_err(failed)?);
            } else {
                let name = path.strip_prefix(&self.folder).unwrap_or(&path);
                files.insert(name.to_owned(), fs::read(&path).map_err(failed)?);
            }
        }
        Ok(files)
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}
