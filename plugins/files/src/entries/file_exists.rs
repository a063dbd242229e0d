//! The `file-exists` entry.

use super::prelude::*;
use crate::choice::{Choice, Names, WILDCARDS};

/// Asks whether a file, or each of several, is there. A folder counts too.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileExists {
    /// The file. With `*` or `?` in its last part, any file that matches will do.
    #[schemars(extend("format" = "path"))]
    path: Option<Template>,
    /// Several files, all of which must be there.
    #[schemars(extend("format" = "path", "x-everyday" = false))]
    paths: Option<Vec<Template>>,
    /// Take `*` and `?` for themselves.
    literal: bool,
}

impl Entry for FileExists {
    const TYPE: &'static str = "file-exists";
    const CATEGORY: EntryCategory = EntryCategory::Conditions;
    const KETTLE: &'static [&'static str] = &["FILE_EXISTS", "FILES_EXIST"];
    const HARMLESS: Harmless = &[("filename", "Kettle goes by the list alone")];

    fn examples() -> Vec<EntryExample> {
        vec![
            EntryExample::new("The day's file has come.", "path = 'sales.csv'").given_file("sales.csv", "n\n"),
            EntryExample::new("One of two is missing.", "paths = ['sales.csv', 'stock.csv']")
                .given_file("sales.csv", "n\n")
                .is_false(),
            EntryExample::new("There is something to load.", "path = 'in/*.csv'").given_file("in/sales.csv", "n\n"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let mut config = Self::default();
        match entry.child("fields") {
            None => config.path = Some(entry.optional("filename").unwrap_or_default()),
            Some(_) => {
                config.paths = Some(entry.all("fields/field").filter_map(|field| field.optional("name")).collect())
            }
        }
        let literal = config.all().any(|path| path.0.contains(WILDCARDS));
        Ok(Self { literal, ..config })
    }

    fn check(&self) -> Result<()> {
        match (&self.path, &self.paths) {
            (None, None) => Err(Error::new("the entry names no file").with_help("give `path` or `paths`")),
            _ => Ok(()),
        }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        for path in self.all() {
            let choice = Choice { path: path.clone(), literal: self.literal, names: Names::default() };
            if choice.present(turn)?.is_empty() {
                let path = turn.path(path)?;
                turn.host().log(LogLevel::Detail, &format!("{} is not there", path.display()));
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl FileExists {
    fn all(&self) -> impl Iterator<Item = &Template> {
        self.path.iter().chain(self.paths.iter().flatten())
    }
}
