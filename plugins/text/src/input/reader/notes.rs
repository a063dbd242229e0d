//! The files in which a step tells of bad lines and of missing files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use samovar_plugin_api::{Host, Planner, Result, StagedFile, Staging};
use samovar_reading::{Listed, Records};
use samovar_toolkit::paths::date_suffix;

use crate::input::options::Notes;

pub struct NoteFiles {
    host: Arc<dyn Host>,
    folder: PathBuf,
    suffix: String,
}

impl NoteFiles {
    /// There are none in a preview.
    pub fn plan(options: &Notes, planner: &Planner) -> Result<Option<Self>> {
        let (host, folder) = (planner.host().clone(), planner.path(&options.folder)?);
        let (time, extension) =
            (date_suffix(".ddMMyyyy-HHmmss", SystemTime::now())?, planner.text(&options.extension)?);
        let suffix = if extension.is_empty() { time } else { format!("{time}.{extension}") };
        Ok((host.variable("Internal.Preview").as_deref() != Some("Y")).then_some(Self { host, folder, suffix }))
    }

    /// Lists the numbers of the lines that have bad values.
    pub fn list(&self, file: &Listed, records: &Records) -> Result<()> {
        let mut rows: Vec<u32> = records.rejects.iter().map(|reject| reject.row as u32).collect();
        rows.sort_unstable();
        rows.dedup();
        let Some(places) = records.places.as_ref().filter(|_| !rows.is_empty()) else { return Ok(()) };
        let numbers: String = places.locate(&rows).iter().map(|place| format!("{}\n", place.line)).collect();
        self.write(&file.path, &numbers)
    }

    pub fn tell_of_missing(&self, files: &[PathBuf]) -> Result<()> {
        let mut missing = files.iter().filter(|file| !self.host.readable(file).exists());
        missing.try_for_each(|file| self.write(file, "The file is missing.\n"))
    }

    fn write(&self, about: &Path, text: &str) -> Result<()> {
        let name = format!("{}{}", about.file_name().unwrap_or_default().display(), self.suffix);
        let staging = Staging { append: true, create_folders: true };
        StagedFile::open(self.host.as_ref(), &self.folder.join(name), staging)?.write(text)
    }
}
