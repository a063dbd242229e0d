//! Hands the names of files to the caller.

use std::sync::Arc;

use samovar_plugin_api::Host;
use samovar_plugin_api::job::{FileRole, ResultFile};
use samovar_plugin_api::prelude::*;

/// Adds the file that each row names to the run's result, for the job or the executor that runs this file.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FilesToResult {
    /// The String field that holds the path.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// What the files are for.
    #[serde(default)]
    role: FileRole,
}

impl Step for FilesToResult {
    const TYPE: &'static str = "files-to-result";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["FilesToResult"];

    fn examples() -> Vec<Example> {
        vec![Example::new("The rows also go on.", "field = 'path'").given("path\nteas.csv").gives("path\nteas.csv")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {
            field: step.required("filename_field")?,
            role: step.choice("file_type", &FileRole::KETTLE)?.unwrap_or_default(),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (path, layout, host) = (planner.input(&self.field)?, planner.carried(), planner.host().clone());
        let naming = Naming { path, role: self.role, layout: layout.clone(), host };
        Ok(Plan::ordered(layout, |_| Ok((naming, ()))).with_hosted_effects().sharing("result files"))
    }
}

struct Naming {
    path: In<str>,
    role: FileRole,
    layout: Layout,
    host: Arc<dyn Host>,
}

impl Ordered for Naming {
    type State = ();
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, (): &mut (), batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        batch.map_rows(&self.layout, out, |row| {
            let path = self.host.path(row.require(&self.path)?)?;
            self.host.hand_on_file(&ResultFile { path, role: self.role, ..ResultFile::default() })
        });
        Ok(())
    }
}
