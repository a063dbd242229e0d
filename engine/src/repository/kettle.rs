//! Kettle's file repositories, read in place: a base folder with `.ktr`, `.kjb` and `.kdb` files.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result, substitute};

use super::path::parts_of;
use super::{kettle_extension, spellings};
use crate::load::kettle::connections::connection;
use crate::load::{properties, read_bytes, utf8_or_latin1, xml};
use crate::model::Connection;

const LIST: &str = "repositories.xml";
const OF_FILES: &str = "KettleFileRepository";

/// A repository as `repositories.xml` lists it.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub description: String,
    /// Kettle's name for its type, such as `KettleFileRepository`.
    pub id: String,
    pub is_default: bool,
    base: Option<String>,
}

#[derive(Debug)]
pub struct KettleRepository {
    pub(crate) name: String,
    /// Absolute.
    base: PathBuf,
    /// Those of its `.kdb` files.
    connections: IndexMap<String, Connection>,
}

impl KettleRepository {
    /// Those of the `repositories.xml` in the working directory, or else in the Kettle folder.
    pub fn list() -> Result<Vec<Listed>> {
        let places = [PathBuf::from(LIST), properties::kettle_folder().join(LIST)];
        let Some(path) = places.iter().find(|path| path.is_file()) else { return Ok(Vec::new()) };
        let listed = |element: &Element| Listed {
            name: element.optional("name").unwrap_or_default(),
            description: element.optional("description").unwrap_or_default(),
            // Before Kettle had other types, it wrote none.
            id: element.text("id").unwrap_or("KettleDatabaseRepository").to_owned(),
            is_default: element.flag("is_default") || element.text("is_default") == Some("true"),
            base: element.optional("base_directory"),
        };
        Ok(parse(path)?.all("repository").map(listed).collect())
    }

    /// The listed one of this name, in any letter case.
    pub fn open(name: &str) -> Result<Self> {
        let all = Self::list()?;
        let Some(listed) = all.iter().find(|listed| listed.name.to_lowercase() == name.to_lowercase()) else {
            let error = Error::new(format!("there is no repository `{name}`"));
            let folder = properties::kettle_folder();
            return Err(match all.is_empty() {
                true => error.with_help(format!("list it in a {LIST} in this folder or in {}", folder.display())),
                false => error.suggesting(name, "repositories", all.iter().map(|listed| listed.name.as_str())),
            });
        };
        if listed.id != OF_FILES {
            let place =
                if listed.id == "PentahoEnterpriseRepository" { "on a Pentaho server" } else { "in a database" };
            let error =
                Error::new(format!("the repository `{name}` is {place}, and only file repositories can be read"));
            return Err(error.with_help("export it from Spoon, and import that into a file repository"));
        }
        let base = listed.base.as_deref();
        let base = base.ok_or_else(|| Error::new(format!("the repository `{name}` has no `base_directory`")))?;
        let variables = properties::of_kettle()?;
        let base = samovar_toolkit::paths::local(&substitute(base, &|name| variables.get(name).cloned())?)?;
        let base = base.canonicalize().map_err(|cause| Error::io("open the repository in", &base, &cause))?;
        let mut connections = IndexMap::new();
        for stem in names_in(&base, Some("kdb"))? {
            let element = parse(&base.join(format!("{stem}.kdb")))?;
            connections.insert(element.optional("name").unwrap_or(stem), connection(&element));
        }
        Ok(Self { name: listed.name.clone(), base, connections })
    }

    /// The names of the folders in `folder`, sorted.
    pub fn folders(&self, folder: &str) -> Result<Vec<String>> {
        names_in(&self.existing(folder)?, None)
    }

    /// The names of the transformations or the jobs in `folder`, sorted.
    pub fn names(&self, folder: &str, kind: ChildKind) -> Result<Vec<String>> {
        names_in(&self.existing(folder)?, Some(kettle_extension(kind)))
    }

    /// The file of the transformation or job `name` in `folder`.
    pub fn file(&self, folder: &str, name: &str, kind: ChildKind) -> Result<PathBuf> {
        let names = self.names(folder, kind)?;
        self.find(Path::new(&format!("{folder}/{name}")), kind).ok_or_else(|| {
            let what = if kind == ChildKind::Job { "job" } else { "transformation" };
            let error = Error::new(format!("the repository `{}` has no {what} `{name}` in {folder}", self.name));
            error.suggesting(name, &format!("{what}s"), names.iter().map(String::as_str))
        })
    }

    /// The file that a path from the base stands for.
    pub(super) fn find(&self, reference: &Path, kind: ChildKind) -> Option<PathBuf> {
        let parts = parts_of(reference.to_str()?)?;
        let (name, folders) = parts.split_last()?;
        spellings(&self.folder(folders)?.join(name), kind).find(|file| file.is_file())
    }

    /// The folder of `file` as a path from the base, such as `/etl`, if it is in the repository.
    pub(super) fn directory_of(&self, file: &Path) -> Option<String> {
        let folder = file.strip_prefix(&self.base).ok()?.parent()?;
        Some(format!("/{}", folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")))
    }

    /// Every file sees the repository's connections, which win over its own.
    pub(super) fn connections_over(&self, own: &IndexMap<String, Connection>) -> IndexMap<String, Connection> {
        let is_shared = |name: &str| self.connections.keys().any(|shared| shared.to_lowercase() == name.to_lowercase());
        let kept = own.iter().filter(|(name, _)| !is_shared(name));
        kept.chain(&self.connections).map(|(name, connection)| (name.clone(), connection.clone())).collect()
    }

    fn existing(&self, folder: &str) -> Result<PathBuf> {
        let found = parts_of(folder).and_then(|parts| self.folder(&parts));
        found.ok_or_else(|| Error::new(format!("the repository `{}` has no folder {folder}", self.name)))
    }

    /// As in Kettle, other letter case will do where no folder has the exact name.
    fn folder(&self, parts: &[&str]) -> Option<PathBuf> {
        parts.iter().try_fold(self.base.clone(), |above, part| {
            let is_like = |name: &String| name.to_lowercase() == part.to_lowercase();
            let loosely = || Some(above.join(names_in(&above, None).ok()?.into_iter().find(is_like)?));
            Some(above.join(part)).filter(|exact| exact.is_dir()).or_else(loosely)
        })
    }
}

/// The folder that a Kettle file says it has in its repository.
pub(super) fn stated_directory(file: &Path) -> Option<String> {
    let root = parse(file).ok()?;
    root.optional("info/directory").or_else(|| root.optional("directory"))
}

fn parse(path: &Path) -> Result<Element> {
    let parsed = xml::parse(&utf8_or_latin1(read_bytes(path)?));
    parsed.map_err(|cause| Error::new(format!("{}: {cause}", path.display())))
}

/// The stems of the files with this `extension`, or without one the folders that are not hidden.
fn names_in(folder: &Path, extension: Option<&str>) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::io("list", folder, &cause))?;
    let name = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        match extension {
            Some(end) => Some(name.strip_suffix(end)?.strip_suffix('.')?.to_owned()).filter(|_| entry.path().is_file()),
            None => (!name.starts_with('.') && entry.path().is_dir()).then_some(name),
        }
    };
    let mut names: Vec<String> = entries.flatten().filter_map(name).collect();
    names.sort();
    Ok(names)
}
