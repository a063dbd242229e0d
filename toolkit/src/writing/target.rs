//! The options that say which files a step writes, and the names that follow from them.

use std::path::PathBuf;
use std::time::SystemTime;

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Host, Planner, Result, Setting, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::encoding::Encoding;
use crate::paths::date_suffix;

/// Where rows are written. A step flattens it into its config.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Target {
    /// The file to write, or `-` for standard output.
    #[schemars(extend("format" = "output-path"))]
    pub path: Option<Template>,
    /// In place of `path`, the field that names each row's file.
    #[schemars(extend("format" = "field"))]
    pub path_field: Option<String>,
    /// An extension to add after the suffixes. Without it, suffixes go before the path's own extension.
    pub extension: Option<Template>,
    /// A date mask such as `_yyyyMMdd`, to add the time of the run to the name.
    pub date_suffix: Option<String>,
    /// Add `_` and the number of the step's copy to the name.
    pub copy_suffix: bool,
    /// Begin a new file after this many rows, and add `_` and the file's number to each name.
    pub rows_per_file: Option<Setting<u64>>,
    /// The number of the first such file. Leading zeros give the width of all numbers.
    pub first_file_number: String,
    /// Create the missing folders of the path.
    pub create_folders: bool,
    /// What to leave when no row comes.
    pub without_rows: WithoutRows,
    /// The character encoding, such as `windows-1252`, if it is not the run's.
    #[schemars(extend("format" = "encoding"))]
    pub encoding: Option<Template>,
    /// How to compress the file. Without it, a name that ends in `.gz` means gzip.
    pub compression: Option<Compression>,
    /// Add the files to the result, for the job that runs this pipeline.
    pub add_to_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WithoutRows {
    /// A file with all that would surround the rows, such as its header.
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
}

impl Default for Target {
    fn default() -> Self {
        Self {
            path: None,
            path_field: None,
            extension: None,
            date_suffix: None,
            copy_suffix: false,
            rows_per_file: None,
            first_file_number: "0".into(),
            create_folders: true,
            without_rows: WithoutRows::Header,
            encoding: None,
            compression: None,
            add_to_result: false,
        }
    }
}

impl Target {
    /// Reads the settings that Kettle's file outputs have in common.
    pub fn from_kettle(step: &Element) -> Result<Self> {
        step.refuse(&["file/is_command", "file/servlet_output", "file/haspartno"])?;
        if step.text("compression").is_none() {
            step.refuse(&["file/zipped"])?;
        }
        let gzip = step.choice("compression", &[("None", false), ("GZip", true)])?.unwrap_or(false);
        let extension: Vec<&str> = step.text("file/extention").into_iter().chain(gzip.then_some("gz")).collect();
        let masks = [("file/add_date", "_yyyyMMdd"), ("file/add_time", "_HHmmss")];
        let masks: String = masks.into_iter().filter(|(flag, _)| step.flag(flag)).map(|(_, mask)| mask).collect();
        let own_mask = step.optional("file/date_time_format").filter(|_| step.flag("file/SpecifyFormat"));
        let by_field = step.flag("fileNameInField");
        let mut target = Self {
            path: if by_field { None } else { Some(step.required("file/name")?) },
            path_field: if by_field { Some(step.required("fileNameField")?) } else { None },
            extension: Some(extension.join(".").into()),
            date_suffix: own_mask.or(Some(masks)).filter(|mask| !mask.is_empty()),
            copy_suffix: step.flag("file/split"),
            rows_per_file: step
                .size("file/splitevery")
                .filter(|rows| *rows > 0)
                .map(|rows| Setting::Value(rows.into())),
            encoding: step.optional("encoding"),
            compression: Some(if gzip { Compression::Gzip } else { Compression::None }),
            add_to_result: step.flag("file/add_to_result_filenames"),
            ..Self::default()
        };
        target.simplify();
        Ok(target)
    }

    /// Says the same with `path` alone where it can, which reads better.
    fn simplify(&mut self) {
        if let (Some(Template(path)), Some(Template(extension))) = (&self.path, &self.extension)
            && !extension.is_empty()
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && extension != "gz"
        {
            self.path = Some(format!("{path}.{extension}").into());
            self.extension = None;
            self.compression = None;
        }
    }

    pub fn encoding(&self, planner: &Planner) -> Result<Encoding> {
        Encoding::of_step(planner.host().as_ref(), self.encoding.as_ref())
    }

    pub(super) fn names(&self, planner: &Planner) -> Result<Names> {
        let mut suffix =
            self.date_suffix.as_deref().map_or(Ok(String::new()), |mask| date_suffix(mask, SystemTime::now()))?;
        if self.copy_suffix {
            suffix += &format!("_{}", planner.host().copy().0);
        }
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
        })
    }
}

/// Makes the names of files from a path as the user gave it.
pub(super) struct Names {
    extension: Option<String>,
    suffix: String,
    pub rows_per_file: Option<u64>,
    first_number: u32,
    width: usize,
}

impl Names {
    /// The file at `position`, from 0, among those that `path` is split into.
    pub fn file(&self, host: &dyn Host, path: &str, position: u64) -> Result<PathBuf> {
        if path == "-" {
            return Ok(path.into());
        }
        host.path(&self.name(path, position))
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

/// Takes `csv.gz` for one extension.
fn split_extension(path: &str) -> (&str, &str) {
    let start = path.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let last_dot = |path: &str| path[start..].rfind('.').map(|dot| start + dot);
    let dot = path.strip_suffix(".gz").and_then(last_dot).or_else(|| last_dot(path));
    dot.filter(|dot| dot + 1 < path.len()).map_or((path, ""), |dot| (&path[..dot], &path[dot + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_go_before_the_extension() {
        let mut names =
            Names { extension: None, suffix: "_x".into(), rows_per_file: Some(9), first_number: 1, width: 3 };
        let named = ["a.b.csv", "a.csv.gz", "a.gz", "v1.2/a"].map(|path| names.name(path, 1));
        assert_eq!(named, ["a.b_x_002.csv", "a_x_002.csv.gz", "a_x_002.gz", "v1.2/a_x_002"]);

        names.extension = Some(String::new());
        assert_eq!(names.name("a.csv", 0), "a.csv_x_001");
    }
}
