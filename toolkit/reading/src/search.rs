//! Which files a step reads: names, wildcards and folders, turned into a list when it starts.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fancy_regex::Regex;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::spread::Told;
use samovar_plugin_api::{Error, Host, LogLevel, Planner, Result, Template};
use samovar_toolkit::drafts::is_hidden_work;
use samovar_toolkit::paths;
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A file, or a folder and the files to take from it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct FileChoice {
    /// The file, or with `pattern` the folder.
    #[schemars(extend("format" = "path"))]
    pub path: Template,
    /// A regular expression that the whole name of a file must match. Matches are read in order of path.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    pub pattern: Option<Template>,
    /// A regular expression for names to leave out.
    #[serde(default)]
    pub exclude: Option<Template>,
    /// Look in the folders below too.
    #[serde(default)]
    pub subfolders: bool,
    /// Pass over it if there is no such file.
    #[serde(default)]
    pub optional: bool,
}

impl FileChoice {
    /// Reads the parallel lists of `<file>`.
    pub fn from_kettle(step: &Element) -> Vec<Self> {
        let list = |tag: &'static str| step.all(tag).map(|item| item.text.as_str()).chain(std::iter::repeat(""));
        let template = |text: &str| (!text.is_empty()).then(|| text.into());
        let masks = list("file/filemask").zip(list("file/exclude_filemask"));
        let flags = list("file/file_required").zip(list("file/include_subfolders"));
        let choices = step.all("file/name").zip(masks.zip(flags)).filter(|(name, _)| !name.text.is_empty());
        choices
            .map(|(name, ((pattern, exclude), (required, subfolders)))| Self {
                path: name.text.as_str().into(),
                pattern: template(pattern),
                exclude: template(exclude),
                subfolders: subfolders.eq_ignore_ascii_case("Y"),
                optional: !required.eq_ignore_ascii_case("Y"),
            })
            .collect()
    }

    pub fn plan(&self, planner: &Planner) -> Result<Search> {
        self.search(planner.host().as_ref(), |template| planner.text(template))
    }

    /// `fill` fills in variables.
    pub fn search(&self, host: &dyn Host, fill: impl Fn(&Template) -> Result<String>) -> Result<Search> {
        let given = fill(&self.path)?;
        let mut path = host.path(&given)?;
        let text = |template: &Option<Template>| template.as_ref().map(&fill).transpose();
        let mut pattern = text(&self.pattern)?.filter(|pattern| !pattern.is_empty());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let written = pattern.clone().unwrap_or_else(|| name.to_string());
        if pattern.is_none()
            && let Some(wildcard) = paths::wildcard(&path)
        {
            pattern = Some(wildcard);
            path.pop();
        }
        let whole_name = |pattern: String| {
            Regex::new(&format!("^(?:{pattern})$")).map_err(|cause| {
                Error::new(format!("the pattern for file names is not a valid regular expression: {cause}"))
                    .with_value(pattern)
                    .with_help(r"write `.*\.txt` for all names that end in `.txt`")
            })
        };
        let (pattern, exclude) =
            (pattern.map(whole_name).transpose()?, text(&self.exclude)?.map(whole_name).transpose()?);
        let (subfolders, optional) = (self.subfolders, self.optional);
        Ok(Search { given, path, written, pattern, exclude, subfolders, optional, sought: Sought::Files })
    }
}

/// A [`FileChoice`] with its variables filled in.
pub struct Search {
    given: String,
    path: PathBuf,
    /// The pattern or the wildcard, as it was written.
    written: String,
    pattern: Option<Regex>,
    exclude: Option<Regex>,
    subfolders: bool,
    optional: bool,
    pub sought: Sought,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sought {
    #[default]
    Files,
    Folders,
    Both,
}

/// A file to read.
#[derive(Clone, Default)]
pub struct Listed {
    pub path: PathBuf,
    /// Without one, the file is read where it is.
    pub(crate) host: Option<Arc<dyn Host>>,
    pub(crate) max_unpacked_mib: Option<u32>,
    /// The text that named it.
    pub given: String,
    /// The values of the incoming row that named it, if they are passed on.
    pub passed: Vec<Value>,
    /// In a task that reads only some of it.
    pub within: Option<crate::Within>,
}

impl From<PathBuf> for Listed {
    fn from(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }
}

impl Listed {
    pub fn new(host: &Arc<dyn Host>, path: PathBuf, given: String) -> Self {
        Self { host: Some(host.clone()), given, ..path.into() }
    }

    /// Another file of the same step.
    pub fn beside(&self, path: PathBuf) -> Self {
        Self { path, within: None, ..self.clone() }
    }

    /// For messages.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Where its content is: see [`Host::readable`].
    pub fn readable(&self) -> PathBuf {
        self.host.as_ref().map_or_else(|| self.path.clone(), |host| host.readable(&self.path))
    }

    pub fn is_pipe(&self) -> bool {
        let is_special = || self.readable().metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        self.path == Path::new("-") || (!paths::is_remote(&self.path) && is_special())
    }

    /// Tells the engine of the task that reads it.
    pub fn tell(&self, told: Told) {
        self.host.iter().for_each(|host| host.tell(told.clone()));
    }

    pub fn warn(&self, message: &str) {
        self.host.iter().for_each(|host| host.log(LogLevel::Warning, message));
    }
}

impl Search {
    /// The file that must exist, if the search is for just that.
    pub fn required_file(&self) -> Option<PathBuf> {
        (self.pattern.is_none() && !self.optional && self.given != "-").then(|| self.path.clone())
    }

    pub(crate) fn is_for_a_pipe(&self) -> bool {
        self.given == "-" || self.path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
    }

    pub fn list(&self, host: &Arc<dyn Host>) -> Result<Vec<Listed>> {
        let listed = |path, given| Listed::new(host, path, given);
        let Some(pattern) = &self.pattern else {
            if self.optional && self.given != "-" && !host.readable(&self.path).exists() {
                host.log(LogLevel::Warning, &format!("there is no file {}; passing over it", self.path.display()));
                return Ok(Vec::new());
            }
            return Ok(vec![listed(self.path.clone(), self.given.clone())]);
        };
        let folder = if self.path.as_os_str().is_empty() { Path::new(".") } else { &self.path };
        let mut paths = self.matches(host.as_ref(), folder, pattern)?;
        if paths.is_empty() {
            let message = format!("no file in {} matches `{}`", folder.display(), self.written);
            if !self.optional {
                return Err(Error::new(message));
            }
            host.log(LogLevel::Warning, &message);
        }
        paths.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        Ok(paths.into_iter().map(|path| listed(path.clone(), path.display().to_string())).collect())
    }

    fn takes(&self, name: &str, pattern: &Regex) -> Result<bool> {
        let matches = |pattern: &Regex| {
            pattern.is_match(name).map_err(|cause| {
                Error::new(format!("the pattern `{pattern}` cannot be tried on a file's name: {cause}"))
                    .with_value(name)
            })
        };
        Ok(matches(pattern)? && !self.exclude.as_ref().map_or(Ok(false), matches)?)
    }

    /// Links to files are followed. Links to folders are not, since they may form a loop.
    fn matches(&self, host: &dyn Host, folder: &Path, pattern: &Regex) -> Result<Vec<PathBuf>> {
        let (mut folders, mut paths) = (vec![folder.to_owned()], Vec::new());
        while let Some(folder) = folders.pop() {
            let unlisted = |cause| Error::io("list", &folder, &cause);
            let entries = match fs::read_dir(host.readable(&folder.join(""))) {
                Err(cause) if self.optional && cause.kind() == std::io::ErrorKind::NotFound => continue,
                entries => entries.map_err(unlisted)?,
            };
            for entry in entries {
                let entry = entry.map_err(unlisted)?;
                let (kind, name) = (entry.file_type().map_err(unlisted)?, entry.file_name());
                if is_hidden_work(&name) {
                    continue;
                }
                let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
                let is_sought = self.sought != if is_folder { Sought::Files } else { Sought::Folders };
                if is_sought && self.takes(&name.to_string_lossy(), pattern)? {
                    paths.push(folder.join(&name));
                }
                folders.extend((self.subfolders && kind.is_dir()).then(|| folder.join(&name)));
            }
        }
        Ok(paths)
    }
}
