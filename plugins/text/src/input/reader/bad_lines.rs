//! Lists the numbers of the lines that have bad values, in a file for each file that has some.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use samovar_plugin_api::{Host, Planner, Result, StagedFile, Staging};
use samovar_reading::{Listed, Records};
use samovar_toolkit::paths::date_suffix;

use crate::input::options::BadLines;

pub struct BadLineFiles {
    host: Arc<dyn Host>,
    folder: PathBuf,
    suffix: String,
}

impl BadLineFiles {
    /// There are none in a preview.
    pub fn plan(options: &BadLines, planner: &Planner) -> Result<Option<Self>> {
        let (host, folder) = (planner.host().clone(), planner.path(&options.folder)?);
        let suffix =
            format!("{}.{}", date_suffix(".ddMMyyyy-HHmmss", SystemTime::now())?, planner.text(&options.extension)?);
        Ok((host.variable("Internal.Preview").as_deref() != Some("Y")).then_some(Self { host, folder, suffix }))
    }

    pub fn list(&self, file: &Listed, records: &Records) -> Result<()> {
        let mut rows: Vec<u32> = records.rejects.iter().map(|reject| reject.row as u32).collect();
        rows.sort_unstable();
        rows.dedup();
        let Some(places) = records.places.as_ref().filter(|_| !rows.is_empty()) else { return Ok(()) };
        let name = format!("{}{}", file.path.file_name().unwrap_or_default().display(), self.suffix);
        let staging = Staging { append: true, create_folders: true };
        let numbers: String = places.locate(&rows).iter().map(|place| format!("{}\n", place.line)).collect();
        StagedFile::open(self.host.as_ref(), &self.folder.join(name), staging)?.write(numbers)
    }
}
