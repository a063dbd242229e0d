//! The option by which an entry keeps a log of its own.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::prelude::*;
use samovar_toolkit::values::DateMask;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct LogFile {
    /// The file.
    #[schemars(extend("format" = "output-path"))]
    path: Template,
    /// A date mask such as `_yyyyMMdd`, by which the present time is added to the name.
    #[serde(default)]
    stamp: Option<String>,
    /// Added last, after a dot.
    #[serde(default)]
    extension: Option<Template>,
    /// Add to the file, in place of starting it anew.
    #[serde(default)]
    pub append: bool,
    /// Make the missing folders.
    #[serde(default)]
    create_folders: bool,
    /// The least that a message must matter.
    #[serde(default)]
    pub level: LogLevel,
}

impl LogFile {
    pub fn from_kettle(entry: &Element) -> Result<Self> {
        use LogLevel::{Debug, Detail, Error, Info, Warning};
        let levels = [
            ("Nothing", Error),
            ("Error", Error),
            ("Minimal", Warning),
            ("Basic", Info),
            ("Detailed", Detail),
            ("Debug", Debug),
            ("Rowlevel", Debug),
        ];
        let stamps = [("add_date", "_yyyyMMdd"), ("add_time", "_HHmmss")];
        let stamp: String = stamps.into_iter().filter(|(tag, _)| entry.flag(tag)).map(|(_, mask)| mask).collect();
        Ok(Self {
            path: entry.required("logfile")?,
            stamp: Some(stamp).filter(|stamp| !stamp.is_empty()),
            extension: entry.optional("logext"),
            append: entry.flag("set_append_logfile"),
            create_folders: entry.flag("create_parent_folder"),
            level: entry.choice("loglevel", &levels)?.unwrap_or_default(),
        })
    }

    pub fn path(&self, turn: &Turn) -> Result<PathBuf> {
        let mut path = turn.path(&self.path)?;
        if let Some(mask) = &self.stamp {
            let (mut stamp, now) = (Vec::new(), Date::from(SystemTime::now()));
            DateMask::new(mask, &Format::default())?.format_date(now.millis, &mut stamp);
            path.as_mut_os_string().push(&*String::from_utf8_lossy(&stamp));
        }
        if let Some(extension) = self.extension.as_ref().map(|extension| turn.text(extension)).transpose()? {
            path.as_mut_os_string().push(format!(".{extension}"));
        }
        if let Some(folder) = path.parent().filter(|_| self.create_folders) {
            fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause))?;
        }
        Ok(path)
    }
}
