//! Looks for the file that each row names.

use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::sync::Arc;

use samovar_plugin_api::Host;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::spread::Spread;
use samovar_toolkit::paths;

/// Adds a Boolean field that says whether the file or folder that a row names exists.
///
/// It is false for a null. A row is rejected if there is no telling, as for a folder that may not be read or for a web
/// address. A file that this run writes counts once its step has finished: see `after`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct FileExists {
    /// The String field that holds the path.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The name of the new field.
    into: Template,
    /// The name of a further String field, with `file`, `folder` or null.
    #[serde(default)]
    kind_field: Option<Template>,
    /// Add the files that exist to the run's result, for the job that runs it.
    #[serde(default)]
    add_to_result: bool,
}

impl Step for FileExists {
    const TYPE: &'static str = "file-exists";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["FileExists"];

    fn examples() -> Vec<Example> {
        let example = Example::new("Finds one of two files.", "field = 'path'\ninto = 'found'\nkind-field = 'kind'");
        let example = example.given_file("teas.csv", "tea\n").given("path\nteas.csv\ncoffees.csv");
        vec![example.gives("path|found|kind\nteas.csv|Y|file\ncoffees.csv|N|")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {
            field: step.required("filenamefield")?,
            into: step.required("resultfieldname")?,
            kind_field: step.optional("filetypefieldname").filter(|_| step.flag("includefiletype")),
            add_to_result: step.flag("addresultfilenames"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (path, mut layout) =
            (planner.input(&self.field).map_err(|error| error.with_key("field"))?, planner.carried());
        let exists = layout.output(&planner.text(&self.into)?);
        let kind = self.kind_field.map(|name| planner.text(&name)).transpose()?.map(|name| layout.output(&name));
        let add_to_result = self.add_to_result;
        let plan = Plan::ordered(layout, move |start| {
            Ok((Search { path, exists, kind, add_to_result, host: start.host }, ()))
        });
        Ok(plan.spreading(Spread::Here))
    }
}

const FILE: &str = "file";

/// `file`, `folder`, or nothing.
type Found = Option<&'static str>;

struct Search {
    path: In<str>,
    exists: Out<bool>,
    kind: Option<Out<str>>,
    add_to_result: bool,
    host: Arc<dyn Host>,
}

impl Search {
    fn look_for(&self, text: &str) -> Result<Found> {
        let path = self.host.path(text)?;
        if paths::is_remote(&path) {
            return Err(Error::new("the step looks only for files on this machine"));
        }
        match self.host.readable(&path).metadata() {
            Ok(found) => Ok(Some(if found.is_dir() { "folder" } else { FILE })),
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | InvalidFilename) => Ok(None),
            Err(cause) => Err(Error::io("look for", &path, &cause)),
        }
    }
}

impl Ordered for Search {
    type State = ();
    type Prepared = (Vec<Found>, Vec<Reject>);

    fn prepare(&self, batch: &Batch) -> Result<Self::Prepared> {
        let (mut found, mut rejects) = (vec![None; batch.len], Vec::new());
        for (row, text) in self.path.values(batch)?.iter().enumerate() {
            let Some(text) = text.filter(|text| !text.is_empty()) else { continue };
            match self.look_for(text) {
                Ok(kind) => found[row] = kind,
                Err(error) => {
                    rejects.push(Reject { row, error: error.with_field(&self.path.field().name).with_value(text) })
                }
            }
        }
        Ok((found, rejects))
    }

    fn process(&self, (): &mut (), batch: &Batch, (found, rejects): Self::Prepared, out: &mut Output) -> Result<()> {
        if self.add_to_result {
            let files = self.path.values(batch)?.iter().zip(&found).filter(|(_, kind)| **kind == Some(FILE));
            files
                .filter_map(|(text, _)| text)
                .try_for_each(|text| paths::add_to_result(&*self.host, &self.host.path(text)?))?;
        }
        let rows = Rows::same().with_values(&self.exists, found.iter().map(Option::is_some));
        out.emit(self.kind.iter().fold(rows, |rows, kind| rows.with_values(kind, found.iter().copied())));
        out.rejects = rejects;
        Ok(())
    }
}
