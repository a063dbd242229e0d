//! Reads the file of a transformation or a job, TOML or Kettle's XML, into its model.

mod injection;
pub(crate) mod kettle;
pub(crate) mod parts;
pub(crate) mod properties;
pub(crate) mod spans;
pub(crate) mod toml;
pub(crate) mod xml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use indexmap::IndexSet;
use samovar_plugin_api::job::{ChildKind, Injection};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};

use self::kettle::Refused;
use crate::job::load::{self as job, LoadedJob};
use crate::model::{Header, Pipeline};
use crate::report::{Document, Problem, Report};
use crate::repository::Repository;
use crate::{PROJECT_FILE, Registry};

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_PARTS: usize = 10_000;

/// A transformation or a job, whichever a file turns out to hold.
#[derive(Clone, Debug)]
pub enum AnyFile {
    Transformation(Loaded),
    Job(LoadedJob),
}

impl AnyFile {
    pub fn open(path: &Path, registry: &Registry) -> Result<Self, Report> {
        let fault = |error| Document::at(path).fault(error);
        if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(PROJECT_FILE)) {
            let error = Error::new("this is the project's file, and no pipeline");
            return Err(fault(error.with_help("it applies by itself to the pipelines in its folder and below")));
        }
        if crate::testing::is_suite(path) {
            return Err(fault(Error::new("these are tests, and no pipeline").with_help("`samovar test` runs them")));
        }
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "toml" => Self::from_toml(path, read(path).map_err(fault)?, registry),
            "ktr" | "kjb" | "xml" => Self::from_xml(path, &read(path).map_err(fault)?, registry),
            _ => Err(fault(Error::new("this is no pipeline: its name must end in .toml, .ktr or .kjb"))),
        }
    }

    /// The text of a pipeline's file, within the limit on its size.
    pub fn read(path: &Path) -> Result<String> {
        read(path)
    }

    /// Reads `text`, which is TOML or Kettle's XML, as if it were the file `path`, whatever that is called.
    pub fn from_text(path: &Path, text: String, registry: &Registry) -> Result<Self, Report> {
        match text.trim_start_matches('\u{feff}').trim_start().starts_with('<') {
            true => Self::from_xml(path, &text, registry),
            false => Self::from_toml(path, text, registry),
        }
    }

    fn from_toml(path: &Path, text: String, registry: &Registry) -> Result<Self, Report> {
        let (file, problems) = Self::from_unfinished_toml(path, text, registry)?;
        if problems.is_empty() { Ok(file) } else { Err(Report { document: file.heading().document.clone(), problems }) }
    }

    /// Reads TOML that may be wrong in any way but its syntax. What is refused stays in the model as far as that can
    /// hold it, so a file that comes with problems must not be run.
    pub fn from_unfinished_toml(
        path: &Path,
        text: String,
        registry: &Registry,
    ) -> Result<(Self, Vec<Problem>), Report> {
        let root = toml::parse(&text);
        let (mut document, left_out) = (Document { toml: Some(text), ..Document::at(path) }, Vec::new());
        let root = root.map_err(|error| document.fault(error))?;
        if root.contains_key("entries") {
            document.kind = ChildKind::Job;
            let (job, problems) = job::toml::load(root, registry);
            let problems = document.report(problems).problems;
            return Ok((Self::Job(LoadedJob { job, document, left_out }), problems));
        }
        let (pipeline, problems) = toml::load(root, registry);
        let problems = document.report(problems).problems;
        Ok((Self::Transformation(Loaded { pipeline, document, left_out }), problems))
    }

    /// Reads Kettle's XML. A step or an entry that is refused stays, with the cause under
    /// [`NOT_CONVERTED`](crate::model::NOT_CONVERTED), so the file is to be shown or written and not run.
    pub fn from_xml_with_gaps(path: &Path, text: &str, registry: &Registry) -> Result<Self, Report> {
        let root = xml::parse(text).map_err(|error| Document::at(path).fault(error))?;
        Self::from_kettle(path, &root, Refused::Marked, registry)
    }

    fn from_xml(path: &Path, text: &str, registry: &Registry) -> Result<Self, Report> {
        let root = xml::parse(text).map_err(|error| Document::at(path).fault(error))?;
        Self::from_kettle(path, &root, Refused::Fails, registry)
    }

    /// The Kettle transformation `path` with the changes made, unless it is only to be saved.
    pub(crate) fn injected(
        path: &Path,
        injection: &Injection,
        repository: &Repository,
        registry: &Registry,
    ) -> Result<Option<Self>, Report> {
        let changed = repository.text(path).and_then(|text| {
            if path.extension().is_some_and(|extension| extension == "toml") {
                return Err(Error::new("only a Kettle transformation takes an injection")
                    .with_help("give a TOML file parameters"));
            }
            let mut root = xml::parse(&text)?;
            injection::apply(injection, &mut root)?;
            if let Some(copy) = &injection.save_as {
                std::fs::write(copy, injection::to_xml(&root)).map_err(|cause| Error::io("write", copy, &cause))?;
            }
            Ok(root)
        });
        let root = changed.map_err(|error| Document::at(path).fault(error))?;
        (!injection.only_save).then(|| Self::from_kettle(path, &root, Refused::Fails, registry)).transpose()
    }

    /// Reads Kettle's `<transformation>` or `<job>` as if it were the file `path`.
    pub(crate) fn from_kettle(
        path: &Path,
        root: &Element,
        refused: Refused,
        registry: &Registry,
    ) -> Result<Self, Report> {
        let mut document = Document::at(path);
        limit_parts(root.all("step").count() + root.all("entries/entry").count())
            .map_err(|error| document.fault(error))?;
        if root.tag == "job" {
            document.kind = ChildKind::Job;
            let loaded = job::kettle::load(root, path, refused, registry);
            let (job, left_out) = loaded.map_err(|problems| document.report(problems))?;
            return Ok(Self::Job(LoadedJob { job, document, left_out }));
        }
        let loaded = kettle::load(root, path, refused, registry);
        let (pipeline, left_out) = loaded.map_err(|problems| document.report(problems))?;
        Ok(Self::Transformation(Loaded { pipeline, document, left_out }))
    }

    pub fn heading(&self) -> Heading<'_> {
        match self {
            Self::Transformation(loaded) => loaded.heading(),
            Self::Job(loaded) => loaded.heading(),
        }
    }

    pub fn name(&self) -> String {
        self.heading().name()
    }

    pub(crate) fn header_mut(&mut self) -> &mut Header {
        match self {
            Self::Transformation(loaded) => &mut loaded.pipeline.header,
            Self::Job(loaded) => &mut loaded.job.header,
        }
    }

    /// What the file holds that the model does not.
    pub fn left_out(&self) -> &[String] {
        match self {
            Self::Transformation(loaded) => &loaded.left_out,
            Self::Job(loaded) => &loaded.left_out,
        }
    }

    /// For what a job cannot stand in for.
    pub fn into_transformation(self) -> Result<Loaded, Report> {
        let LoadedJob { job, document, .. } = match self {
            Self::Transformation(loaded) => return Ok(loaded),
            Self::Job(loaded) => loaded,
        };
        let called: IndexSet<_> = job.entries.values().filter_map(|entry| entry.config.get("file")?.as_str()).collect();
        let help = match called.is_empty() {
            true => "`samovar check` checks a job, and `samovar run` runs it".to_owned(),
            false => format!("try a file that it names: {}", Vec::from_iter(called).join(", ")),
        };
        Err(document.fault(Error::new("this is a job, and no transformation").with_help(help)))
    }
}

/// All that a run's variables, paths and connections come from, in either kind of file.
#[derive(Clone, Copy)]
pub struct Heading<'a> {
    pub header: &'a Header,
    pub document: &'a Document,
}

impl Heading<'_> {
    /// The name that the file gives itself, or else that of the file.
    pub fn name(&self) -> String {
        let stem = || self.document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.header.name.clone().unwrap_or_else(stem)
    }
}

/// A transformation with the file that it came from.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub pipeline: Pipeline,
    pub document: Document,
    /// What the file holds that the model does not, none of which would have run.
    pub left_out: Vec<String>,
}

impl Loaded {
    pub fn open(path: &Path, registry: &Registry) -> Result<Self, Report> {
        AnyFile::open(path, registry)?.into_transformation()
    }

    /// Reads `text` as if it were the file `path`.
    pub fn from_toml(path: &Path, text: String, registry: &Registry) -> Result<Self, Report> {
        AnyFile::from_toml(path, text, registry)?.into_transformation()
    }

    pub fn heading(&self) -> Heading<'_> {
        Heading { header: &self.pipeline.header, document: &self.document }
    }

    pub fn name(&self) -> String {
        self.heading().name()
    }
}

/// Fails if a file has too many steps or entries.
fn limit_parts(count: usize) -> Result<()> {
    let error = || Error::new(format!("the file has {count} steps or entries, and the limit is {MAX_PARTS}"));
    if count > MAX_PARTS { Err(error().with_help("split it into several, which a job runs")) } else { Ok(()) }
}

pub(crate) fn read(path: &Path) -> Result<String> {
    String::from_utf8(read_bytes(path)?).map_err(not_utf8)
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| Error::io("read", path, &cause))? as u64 > MAX_FILE_BYTES {
        return Err(Error::new(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// What Java wrote without saying in which encoding.
pub(crate) fn utf8_or_latin1(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|latin1| latin1.as_bytes().iter().copied().map(char::from).collect())
}

pub(crate) fn not_utf8(cause: std::string::FromUtf8Error) -> Error {
    let line = line_at(cause.as_bytes(), cause.utf8_error().valid_up_to());
    Error::new(format!("line {line} is not valid UTF-8")).with_help("save the file as UTF-8")
}

fn line_at(text: &[u8], offset: usize) -> usize {
    text[..offset.min(text.len())].split(|byte| *byte == b'\n').count()
}
