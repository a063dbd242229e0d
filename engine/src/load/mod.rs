//! Reads a pipeline's file, TOML or Kettle's XML, into the one model.

mod kettle;
mod kettle_connections;
pub(crate) mod properties;
pub(crate) mod spans;
pub(crate) mod toml;
mod xml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use samovar_plugin_api::{Error, Result};

use crate::model::Pipeline;
use crate::report::{Document, Report};
use crate::{PROJECT_FILE, Registry};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// A pipeline with the file that it came from.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub pipeline: Pipeline,
    pub document: Document,
    /// What the file holds that the model does not, none of which would have run.
    pub left_out: Vec<String>,
}

impl Loaded {
    pub fn open(path: &Path, registry: &Registry) -> Result<Self, Report> {
        let document = Document { path: path.to_owned(), toml: None };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            _ if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(PROJECT_FILE)) => {
                let error = Error::new("this is the project's file, and no pipeline");
                Err(document.fault(error.with_help("it applies by itself to the pipelines in its folder and below")))
            }
            "toml" => Self::from_toml(path, read(path).map_err(|error| document.fault(error))?, registry),
            "ktr" | "xml" => {
                let root = read(path).and_then(|text| xml::parse(&text)).map_err(|error| document.fault(error))?;
                match kettle::load(&root, path, registry) {
                    Ok((pipeline, left_out)) => Ok(Self { pipeline, document, left_out }),
                    Err(problems) => Err(document.report(problems)),
                }
            }
            "kjb" => Err(document.fault(Error::new("Kettle jobs are not supported"))),
            _ => Err(document.fault(Error::new("this is no pipeline: its name must end in .toml or .ktr"))),
        }
    }

    /// Reads `text` as if it were the file `path`.
    pub fn from_toml(path: &Path, text: String, registry: &Registry) -> Result<Self, Report> {
        let loaded = toml::load(&text, registry);
        let document = Document { path: path.to_owned(), toml: Some(text) };
        match loaded {
            Ok(pipeline) => Ok(Self { pipeline, document, left_out: Vec::new() }),
            Err(problems) => Err(document.report(problems)),
        }
    }

    /// The pipeline's own name, or else its file's.
    pub fn name(&self) -> String {
        let stem = || self.document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.pipeline.name.clone().unwrap_or_else(stem)
    }
}

pub(crate) fn read(path: &Path) -> Result<String> {
    String::from_utf8(read_bytes(path)?).map_err(not_utf8)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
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

fn not_utf8(cause: std::string::FromUtf8Error) -> Error {
    let line = line_at(cause.as_bytes(), cause.utf8_error().valid_up_to());
    Error::new(format!("line {line} is not valid UTF-8")).with_help("save the file as UTF-8")
}

fn line_at(text: &[u8], offset: usize) -> usize {
    text[..offset.min(text.len())].split(|byte| *byte == b'\n').count()
}
