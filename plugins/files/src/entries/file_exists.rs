//! The `file-exists` entry.

use super::prelude::*;

/// Asks whether a file, or each of several, is there. A folder counts too.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileExists {
    /// The file.
    #[schemars(extend("format" = "path"))]
    path: Option<Template>,
    /// Several files, all of which must be there.
    #[schemars(extend("format" = "path", "x-everyday" = false))]
    paths: Option<Vec<Template>>,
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
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        if entry.child("fields").is_none() {
            return Ok(Self { path: Some(entry.optional("filename").unwrap_or_default()), paths: None });
        }
        let paths = entry.all("fields/field").filter_map(|field| field.optional("name")).collect();
        Ok(Self { path: None, paths: Some(paths) })
    }

    fn check(&self) -> Result<()> {
        match (&self.path, &self.paths) {
            (None, None) => Err(Error::new("the entry names no file").with_help("give `path` or `paths`")),
            _ => Ok(()),
        }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        for path in self.path.iter().chain(self.paths.iter().flatten()) {
            let path = turn.path(path)?;
            if !path.exists() {
                turn.host().log(LogLevel::Detail, &format!("{} is not there", path.display()));
                return Ok(false);
            }
        }
        Ok(true)
    }
}
