//! The `write-file` entry.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use samovar_plugin_api::{StagedFile, Staging};
use samovar_toolkit::encoding::Encoding;

use super::prelude::*;

/// Writes a text to a file.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct WriteFile {
    /// The file.
    #[schemars(extend("format" = "output-path"))]
    path: Template,
    /// What to write. No line end is added.
    #[serde(default)]
    #[schemars(extend("format" = "text"))]
    text: Template,
    /// Add to what the file holds, in place of replacing it.
    #[serde(default)]
    append: bool,
    /// The encoding, such as `windows-1252`, if it is not the run's.
    #[serde(default)]
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    /// Create the missing folders of the path.
    #[serde(default = "yes")]
    create_folders: bool,
}

impl Entry for WriteFile {
    const TYPE: &'static str = "write-file";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["WRITE_TO_FILE"];

    fn examples() -> Vec<EntryExample> {
        let config = r#"
            path = "loads.log"
            text = "${DAY} is loaded\n"
            append = true"#;
        vec![
            EntryExample::new("One more line in a log.", config)
                .given_file("loads.log", "Monday is loaded\n")
                .given_variable("DAY", "Tuesday")
                .leaves("loads.log", "Monday is loaded\nTuesday is loaded\n"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Ok(Self {
            path: entry.optional("filename").unwrap_or_default(),
            text: entry.optional("content").unwrap_or_default(),
            append: entry.flag("appendFile"),
            encoding: entry.optional("encoding"),
            create_folders: entry.flag("createParentFolder"),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let path = turn.path(&self.path)?;
        let encoding = Encoding::of_step(turn.host().as_ref(), self.encoding.as_ref())?;
        let continues = self.append && path.metadata().is_ok_and(|file| file.len() > 0);
        let mut bytes = if continues { Vec::new() } else { encoding.bom().to_vec() };
        encoding.encode(&turn.text(&self.text)?, &mut bytes).map_err(|cause| cause.error(&encoding))?;
        if self.append && &path != "-" {
            self.add(&path, &bytes).map_err(|cause| Error::io("write", &path, &cause))?;
        } else {
            let staging = Staging { append: false, create_folders: self.create_folders };
            StagedFile::open(&**turn.host(), &path, staging)?.write(bytes)?;
        }
        Ok(true)
    }
}

impl WriteFile {
    /// In place and in one call, so that branches and other jobs can add to the same file.
    fn add(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        path.parent().filter(|_| self.create_folders).map_or(Ok(()), fs::create_dir_all)?;
        File::options().append(true).create(true).open(path)?.write_all(bytes)
    }
}
