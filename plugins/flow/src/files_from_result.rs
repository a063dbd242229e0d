//! Reads the names of the files that the caller handed over.

use samovar_plugin_api::job::FileRole;
use samovar_plugin_api::prelude::*;

use crate::whole_rows::url_of;

/// Gives a row for each file that the job or the executor handed to this run: its `type`, its `filename` without the
/// folder, its `path` as a URL, the file (`parentorigin`) and the step (`origin`) that named it, `comment` and
/// `timestamp`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FilesFromResult {}

impl Step for FilesFromResult {
    const TYPE: &'static str = "files-from-result";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["FilesFromResult"];
    const MAIN_INPUT: MainInput = MainInput::None;

    fn examples() -> Vec<Example> {
        let example = Example::new("A file that is run by itself is handed no files.", "");
        vec![example.gives("type|filename|path|parentorigin|origin|comment|timestamp")]
    }

    fn from_kettle(_: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {})
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = Layout::default();
        let texts =
            ["type", "filename", "path", "parentorigin", "origin", "comment"].map(|name| layout.output::<str>(name));
        let time = layout.output::<Date>("timestamp");
        let mut rows = NewRows::new(&layout);
        for file in planner.host().handed()?.files {
            let role = FileRole::KETTLE.iter().find(|(_, role)| *role == file.role).map(|(code, _)| (*code).to_owned());
            let name = file.path.file_name().map(|name| name.to_string_lossy().into_owned());
            let values = [role, name, Some(url_of(&file)), Some(file.parent), Some(file.origin), file.comment];
            let mut row = rows.push();
            for (field, value) in texts.iter().zip(&values) {
                row.set(field, value.as_deref());
            }
            row.set(&time, Date { millis: file.time });
        }
        let rows = rows.into_source();
        Ok(Plan::source(layout, |_| Ok(rows)))
    }
}
