//! The options that say which files a step writes, and the names that follow from them.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Host, Planner, Result, Setting, Staging, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::paths::{self, date_suffix};

/// How the files of a step are named, whatever they hold. A step flattens it into its config.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Naming {
    /// The file to write, or `-` for standard output.
    #[schemars(extend("format" = "output-path"))]
    pub path: Option<Template>,
    /// An extension to add after the suffixes. Without it, suffixes go before the path's own extension.
    pub extension: Option<Template>,
    /// A date mask such as `_yyyyMMdd`, to add the time of the run to the name.
    pub date_suffix: Option<String>,
    /// Add `_` and the number of the step's copy to the name.
    pub copy_suffix: bool,
    /// Text to add to the name after those suffixes.
    pub suffix: Option<Template>,
    /// Begin a new file after this many rows, and add `_` and the file's number to each name.
    pub rows_per_file: Option<Setting<u64>>,
    /// The number of the first such file. Leading zeros give the width of all numbers.
    pub first_file_number: String,
    /// Create the missing folders of the path.
    pub create_folders: bool,
    /// Add the files to the result, for the job that runs this pipeline.
    pub add_to_result: bool,
}

impl Default for Naming {
    fn default() -> Self {
        Self {
            path: None,
            extension: None,
            date_suffix: None,
            copy_suffix: false,
            suffix: None,
            rows_per_file: None,
            first_file_number: "0".into(),
            create_folders: true,
            add_to_result: false,
        }
    }
}

impl Naming {
    /// Reads the tags under `<file>` that Kettle's file outputs have in common. Steps differ in where they keep
    /// `create_parent_folder` and `add_to_result_filenames`, so the caller may have to set those.
    pub fn from_kettle(step: &Element) -> Result<Self> {
        Ok(Self { path: Some(step.required("file/name")?), ..Self::suffixes_from_kettle(step) }.simplified())
    }

    /// All but the path.
    pub(super) fn suffixes_from_kettle(step: &Element) -> Self {
        let masks = [("file/add_date", "_yyyyMMdd"), ("file/add_time", "_HHmmss")];
        let masks: String = masks.into_iter().filter(|(flag, _)| step.flag(flag)).map(|(_, mask)| mask).collect();
        let own_mask = step.optional("file/date_time_format").filter(|_| step.flag("file/SpecifyFormat"));
        let rows_per_file = step.size("file/splitevery").filter(|rows| *rows > 0);
        Self {
            extension: Some(step.optional("file/extention").unwrap_or_default()),
            date_suffix: own_mask.or(Some(masks)).filter(|mask| !mask.is_empty()),
            copy_suffix: step.flag("file/split"),
            rows_per_file: rows_per_file.map(|rows| Setting::Value(rows.into())),
            add_to_result: step.flag("file/add_to_result_filenames"),
            ..Self::default()
        }
    }

    /// Says the same with `path` alone where it can, which reads better.
    pub(super) fn simplified(mut self) -> Self {
        if let (Some(Template(path)), Some(Template(extension))) = (&self.path, &self.extension)
            && !extension.is_empty()
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && !["gz", "zip"].contains(&extension.as_str())
        {
            self.path = Some(format!("{path}.{extension}").into());
            self.extension = None;
        }
        self
    }

    /// The files that `path` names.
    pub fn plan(&self, planner: &Planner) -> Result<Series> {
        let path = self.path.as_ref().filter(|path| !path.0.is_empty());
        let path = path.ok_or_else(|| Error::new("the step names no file").with_help("give `path`"));
        let (path, names) = Error::both(path.and_then(|path| planner.text(path)), self.names(planner))?;
        Ok(Series { path, names })
    }

    pub(super) fn names(&self, planner: &Planner) -> Result<Names> {
        let mut suffix =
            self.date_suffix.as_deref().map_or(Ok(String::new()), |mask| date_suffix(mask, SystemTime::now()))?;
        if self.copy_suffix {
            suffix += &format!("_{}", planner.host().copy().0);
        }
        suffix += &self.suffix.as_ref().map_or(Ok(String::new()), |text| planner.text(text))?;
        let rows_per_file = self.rows_per_file.as_ref().map(|rows| planner.value("rows-per-file", rows)).transpose()?;
        if rows_per_file == Some(0) {
            return Err(Error::new("a file must hold at least one row").with_key("rows-per-file"));
        }
        let first = &self.first_file_number;
        let invalid = |_| Error::new("this is not a whole number").with_value(first).with_key("first-file-number");
        Ok(Names {
            extension: self.extension.as_ref().map(|extension| planner.text(extension)).transpose()?,
            suffix,
            rows_per_file,
            first_number: first.parse().map_err(invalid)?,
            width: first.len().min(u64::MAX.ilog10() as usize),
            create_folders: self.create_folders,
            add_to_result: self.add_to_result,
        })
    }
}

/// A planned [`Naming`]: one file, or the numbered files that rows are split among. Positions count from 0.
#[derive(Clone, Debug)]
pub struct Series {
    path: String,
    names: Names,
}

impl Series {
    pub fn rows_per_file(&self) -> Option<u64> {
        self.names.rows_per_file
    }

    /// The file at `position`.
    pub fn file(&self, host: &dyn Host, position: u64) -> Result<PathBuf> {
        self.names.file(host, &self.path, position)
    }

    /// What to give [`Plan::sharing`](samovar_plugin_api::Plan::sharing), so that writers of one file take turns.
    pub fn turn(&self, host: &dyn Host) -> Result<String> {
        self.names.turn(host, &self.path)
    }

    /// Stages one of the [files](Self::file), adds it to the result if that is wanted, and gives where to write it.
    pub fn stage(&self, host: &dyn Host, file: &Path, append: bool) -> Result<PathBuf> {
        self.names.stage(host, file, append)
    }
}

/// Makes the names of files from a path as the user gave it.
#[derive(Clone, Debug)]
pub(super) struct Names {
    extension: Option<String>,
    suffix: String,
    pub rows_per_file: Option<u64>,
    first_number: u32,
    width: usize,
    create_folders: bool,
    add_to_result: bool,
}

impl Names {
    /// The file at `position`, from 0, among those that `path` is split into.
    pub fn file(&self, host: &dyn Host, path: &str, position: u64) -> Result<PathBuf> {
        if path == "-" {
            return Ok(path.into());
        }
        host.path(&self.name(path, position))
    }

    pub fn turn(&self, host: &dyn Host, path: &str) -> Result<String> {
        Ok(format!("file {}", self.file(host, path, 0)?.display()))
    }

    pub fn stage(&self, host: &dyn Host, file: &Path, append: bool) -> Result<PathBuf> {
        let staged = host.stage_file(file, Staging { append, create_folders: self.create_folders })?;
        if self.add_to_result {
            paths::add_to_result(host, file)?;
        }
        Ok(staged)
    }

    fn name(&self, path: &str, position: u64) -> String {
        let (stem, extension) = match &self.extension {
            Some(extension) => (path, extension.as_str()),
            None => split_extension(path),
        };
        let mut name = format!("{stem}{}", self.suffix);
        if self.rows_per_file.is_some() {
            name += &format!("_{:01$}", u64::from(self.first_number) + position, self.width);
        }
        if extension.is_empty() { name } else { format!("{name}.{extension}") }
    }
}

/// Takes `csv.gz` and `csv.zip` for one extension.
fn split_extension(path: &str) -> (&str, &str) {
    let start = path.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let last_dot = |path: &str| path[start..].rfind('.').map(|dot| start + dot);
    let dot = path.strip_suffix(".gz").or(path.strip_suffix(".zip")).and_then(last_dot).or_else(|| last_dot(path));
    dot.filter(|dot| dot + 1 < path.len()).map_or((path, ""), |dot| (&path[..dot], &path[dot + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_go_before_the_extension() {
        let mut names = Names {
            extension: None,
            suffix: "_x".into(),
            rows_per_file: Some(9),
            first_number: 1,
            width: 3,
            create_folders: true,
            add_to_result: false,
        };
        let named = ["a.b.csv", "a.csv.gz", "a.gz", "v1.2/a"].map(|path| names.name(path, 1));
        assert_eq!(named, ["a.b_x_002.csv", "a_x_002.csv.gz", "a_x_002.gz", "v1.2/a_x_002"]);

        names.extension = Some(String::new());
        assert_eq!(names.name("a.csv", 0), "a.csv_x_001");
    }
}
