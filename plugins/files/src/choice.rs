//! Which files an entry works on: a file, or those of a folder whose names match.

use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use samovar_expr::Pattern;
use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result, Template};
use samovar_toolkit::drafts::is_hidden_work;
use samovar_toolkit::paths;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::list::Values;

pub const WILDCARDS: [char; 2] = ['*', '?'];

/// Regular expressions that choose among names.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Names {
    /// A regular expression that the whole name of a file must match.
    pub pattern: Option<Template>,
    /// A regular expression for names to leave out.
    pub exclude: Option<Template>,
}

impl Names {
    pub fn new(pattern: Option<&str>, exclude: Option<&str>) -> Self {
        Self { pattern: pattern.map(Into::into), exclude: exclude.map(Into::into) }
    }

    /// As the Kettle entries for the result's files spell them.
    pub fn of_result_files(entry: &Element) -> Self {
        let text = |tag| entry.text(tag).filter(|_| entry.flag("specify_wildcard"));
        Self::new(text("wildcard"), text("wildcardexclude"))
    }

    pub fn filter(&self, turn: &Turn) -> Result<Filter> {
        let compile = |key: &str, template: &Option<Template>| {
            let text = template.as_ref().map(|template| turn.text(template)).transpose()?;
            let pattern = text.filter(|text| !text.is_empty()).map(|text| Pattern::whole(&text)).transpose();
            pattern.map_err(|error| error.with_key(key).with_help(r"write `.*\.txt` for all names that end in `.txt`"))
        };
        Ok(Filter {
            pattern: compile("pattern", &self.pattern)?,
            exclude: compile("exclude", &self.exclude)?,
            on_paths: false,
        })
    }
}

/// [`Names`] with their variables filled in.
#[derive(Default)]
pub struct Filter {
    pattern: Option<Pattern>,
    exclude: Option<Pattern>,
    /// Try them on a file's whole path, not on its name.
    pub on_paths: bool,
}

impl Filter {
    pub fn has_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    pub fn takes_all(&self) -> bool {
        self.pattern.is_none() && self.exclude.is_none()
    }

    pub fn takes(&self, text: &str) -> Result<bool> {
        let matches = |pattern: &Option<Pattern>, absent| pattern.as_ref().map_or(Ok(absent), |it| it.is_match(text));
        Ok(matches(&self.pattern, true)? && !matches(&self.exclude, false)?)
    }

    pub fn takes_name_of(&self, path: &Path) -> Result<bool> {
        self.takes(&if self.on_paths { path } else { name_of(path) }.to_string_lossy())
    }
}

/// A file, or a folder and the files to take from it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Choice {
    /// A file or a folder. `*` and `?` in its last part match several files, unless they come from a variable.
    #[schemars(extend("format" = "path", "x-everyday" = true))]
    pub path: Template,
    /// Take `*` and `?` in `path` for themselves.
    pub literal: bool,
    #[serde(flatten)]
    pub names: Names,
}

impl Choice {
    /// From a Kettle file or a row, whose paths have no wildcards.
    pub fn literal(path: Option<&str>, names: Names) -> Self {
        let path = path.unwrap_or_default();
        Self { path: path.into(), literal: path.contains(WILDCARDS), names }
    }

    pub fn from_values([path, pattern, ..]: Values) -> Self {
        Self::literal(path, Names::new(pattern, None))
    }

    /// The files that the wildcard matches, or else the file or folder itself if it is there.
    pub fn present(&self, turn: &Turn) -> Result<Vec<PathBuf>> {
        let search = self.may_be_wild().then(|| self.search(turn)).transpose()?;
        let mut paths = match search.filter(|search| search.filter.has_pattern()) {
            Some(search) => search.files(turn, false)?,
            None => vec![turn.path(&self.path)?],
        };
        paths.retain(|path| path.exists());
        Ok(paths)
    }

    fn may_be_wild(&self) -> bool {
        !self.literal && self.path.0.contains(WILDCARDS)
    }

    pub fn search(&self, turn: &Turn) -> Result<Search> {
        let (mut path, mut filter) = (turn.path(&self.path)?, self.names.filter(turn)?);
        let wildcard = paths::wildcard(&path).filter(|_| self.may_be_wild() && filter.pattern.is_none());
        if let Some(wildcard) = &wildcard {
            filter.pattern = Some(Pattern::whole(wildcard)?);
            path.pop();
        }
        let path = std::path::absolute(Path::new(".").join(&path)).map_err(|cause| Error::io("find", &path, &cause))?;
        let kind = match path.metadata() {
            Ok(found) if found.is_dir() => Kind::Folder,
            Ok(_) if wildcard.is_some() => Kind::Missing,
            Ok(_) => Kind::File,
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Kind::Missing,
            Err(cause) => return Err(Error::io("find", &path, &cause)),
        };
        Ok(Search { path, kind, filter })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Missing,
    File,
    Folder,
}

/// A [`Choice`] with its variables filled in.
pub struct Search {
    pub path: PathBuf,
    pub kind: Kind,
    pub filter: Filter,
}

/// What a search finds: a folder's own files by name, then those of each level below.
#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    /// Those below the searched one that were looked in.
    pub folders: Vec<PathBuf>,
}

impl Search {
    pub fn required(self) -> Result<Self> {
        if self.kind == Kind::Missing { Err(missing(&self.path)) } else { Ok(self) }
    }

    pub fn files(&self, turn: &Turn, subfolders: bool) -> Result<Vec<PathBuf>> {
        Ok(self.walk(turn, |_| subfolders)?.files)
    }

    /// A link to a file counts as a file. A link to a folder is passed over: it may lead anywhere, or form a loop.
    pub fn walk(&self, turn: &Turn, enters: impl Fn(&Path) -> bool) -> Result<Found> {
        let mut found = Found::default();
        if self.kind != Kind::Folder {
            found.files.extend((self.kind == Kind::File).then(|| self.path.clone()));
            return Ok(found);
        }
        let (mut next, mut entered) = (Some(self.path.clone()), 0);
        while let Some(folder) = next {
            let unlisted = |cause| Error::io("list", &folder, &cause);
            let mut entries =
                fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unlisted)?;
            entries.retain(|entry| !is_hidden_work(&entry.file_name()));
            entries.sort_by_cached_key(DirEntry::file_name);
            for entry in entries {
                turn.go_on()?;
                let (kind, path) = (entry.file_type().map_err(unlisted)?, entry.path());
                if kind.is_dir() {
                    found.folders.extend(enters(&path).then_some(path));
                } else if self.filter.takes_name_of(&path)? && (kind.is_file() || !path.is_dir()) {
                    found.files.push(path);
                }
            }
            next = found.folders.get(entered).cloned();
            entered += 1;
        }
        Ok(found)
    }

    /// The path of something found, from the searched folder on.
    pub fn within<'a>(&self, found: &'a Path) -> &'a Path {
        found.strip_prefix(&self.path).ok().filter(|_| self.kind == Kind::Folder).unwrap_or(name_of(found))
    }
}

pub fn name_of(path: &Path) -> &Path {
    Path::new(path.file_name().unwrap_or_default())
}

pub fn missing(path: &Path) -> Error {
    Error::new(format!("{} is not there", path.display()))
}
