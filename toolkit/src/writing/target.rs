//! The options that say where and how a step writes text.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Planner, Result, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Naming;
use crate::encoding::Encoding;

/// Where rows are written. A step flattens it into its config.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Target {
    #[serde(flatten)]
    pub naming: Naming,
    /// In place of `path`, the field that names each row's file.
    #[schemars(extend("format" = "field"))]
    pub path_field: Option<String>,
    /// What to leave when no row comes.
    pub without_rows: WithoutRows,
    /// The character encoding, such as `windows-1252`, if it is not the run's.
    #[schemars(extend("format" = "encoding"))]
    pub encoding: Option<Template>,
    /// How to compress the file. Without it, a name that ends in `.gz` or `.zip` tells.
    pub compression: Option<Compression>,
    /// The entry of a zip file is named as the file, less `.zip`. This is an extension to add to that.
    pub entry_extension: Option<Template>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WithoutRows {
    /// A file with all that would surround the rows, such as its header.
    #[default]
    Header,
    /// An empty file.
    Empty,
    /// No file. One that is there already stays as it is.
    NoFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Compression {
    None,
    Gzip,
    /// An archive of one entry.
    Zip,
}

impl Target {
    /// Reads the settings that Kettle's outputs of text have in common.
    pub fn from_kettle(step: &Element) -> Result<Self> {
        step.refuse(&["file/is_command", "file/servlet_output"])?;
        let codes = [("None", Compression::None), ("GZip", Compression::Gzip), ("Zip", Compression::Zip)];
        let early = if step.flag("file/zipped") { Compression::Zip } else { Compression::None };
        let (compression, own) = (step.choice("compression", &codes)?.unwrap_or(early), step.text("file/extention"));
        let extension: Vec<&str> = match compression {
            Compression::None => own.into_iter().collect(),
            Compression::Gzip => own.into_iter().chain(["gz"]).collect(),
            Compression::Zip => vec!["zip"],
        };
        let by_field = step.flag("fileNameInField");
        let naming = Naming {
            path: if by_field { None } else { Some(step.required("file/name")?) },
            extension: Some(extension.join(".").into()),
            ..Naming::suffixes_from_kettle(step)
        };
        let naming = naming.simplified();
        Ok(Self {
            path_field: if by_field { Some(step.required("fileNameField")?) } else { None },
            without_rows: WithoutRows::Header,
            encoding: step.optional("encoding"),
            // A name that was simplified does not suggest compression.
            compression: naming.extension.is_some().then_some(compression),
            entry_extension: own.filter(|_| compression == Compression::Zip).map(Template::from),
            naming,
        })
    }

    pub fn encoding(&self, planner: &Planner) -> Result<Encoding> {
        Encoding::of_step(planner.host().as_ref(), self.encoding.as_ref())
    }
}
