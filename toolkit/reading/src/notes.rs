//! The files in which a step tells of bad lines and of missing files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Host, Planner, Result, StagedFile, Staging, Template};
use samovar_toolkit::paths::date_suffix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Listed, Records};

/// Files that tell of other files, each named after its own and the time of the run.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Notes {
    /// The folder of those files.
    #[schemars(extend("format" = "folder-path"))]
    pub folder: Template,
    /// Their extension.
    #[serde(default)]
    pub extension: Template,
}

impl Notes {
    /// Kettle writes them only in a step that ignores errors.
    pub fn from_kettle(step: &Element, prefix: &str) -> Option<Self> {
        let folder =
            step.optional(&format!("{prefix}_destination_directory")).filter(|_| step.flag("error_ignored"))?;
        Some(Self { folder, extension: step.optional(&format!("{prefix}_extension")).unwrap_or_default() })
    }
}

#[derive(Clone)]
pub struct NoteFiles {
    host: Arc<dyn Host>,
    folder: PathBuf,
    suffix: String,
}

impl NoteFiles {
    /// There are none in a preview.
    pub fn plan(options: Option<&Notes>, planner: &Planner) -> Result<Option<Self>> {
        let Some(options) = options else { return Ok(None) };
        let (host, folder) = (planner.host().clone(), planner.path(&options.folder)?);
        let (time, extension) =
            (date_suffix(".ddMMyyyy-HHmmss", SystemTime::now())?, planner.text(&options.extension)?);
        let suffix = if extension.is_empty() { time } else { format!("{time}.{extension}") };
        Ok((host.variable("Internal.Preview").as_deref() != Some("Y")).then_some(Self { host, folder, suffix }))
    }

    /// Lists the numbers of the lines that have bad values.
    pub fn list(&self, file: &Listed, records: &Records) -> Result<()> {
        self.listing(file, records).map_or(Ok(()), |list| list())
    }

    /// The work of [`Self::list`], to be done when it is the turn of these records. Each sheet has its own file.
    pub fn listing(&self, file: &Listed, records: &Records) -> Option<Box<dyn FnOnce() -> Result<()> + Send>> {
        let mut rows: Vec<u32> = records.rejects.iter().map(|reject| reject.row as u32).collect();
        rows.sort_unstable();
        rows.dedup();
        let places = records.places.as_ref().filter(|_| !rows.is_empty())?;
        let numbers: String = places.locate(&rows).iter().map(|place| format!("{}\n", place.line)).collect();
        // The name of a sheet comes from the file, and must not lead out of the folder.
        let part = records.part.as_ref().map_or(String::new(), |part| format!("_{}", part.replace(['/', '\\'], "_")));
        let (notes, path) = (self.clone(), file.path.clone());
        Some(Box::new(move || notes.write(&path, &part, &numbers)))
    }

    pub(crate) fn tell_of_missing(&self, files: &[PathBuf]) -> Result<()> {
        let mut missing = files.iter().filter(|file| !self.host.readable(file).exists());
        missing.try_for_each(|file| self.write(file, "", "The file is missing.\n"))
    }

    fn write(&self, about: &Path, part: &str, text: &str) -> Result<()> {
        let name = format!("{}{part}{}", about.file_name().unwrap_or_default().display(), self.suffix);
        let staging = Staging { append: true, create_folders: true };
        StagedFile::open(self.host.as_ref(), &self.folder.join(name), staging)?.write(text)
    }
}
