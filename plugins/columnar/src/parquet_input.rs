use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::prelude::*;

use crate::reading::Reading;
use crate::reading::parquet::Parquet;

/// Reads Parquet files.
///
/// Fields and their types come from the first file, unless `fields` lists them. Columns are matched by name in each file,
/// and those that no step uses are not read. Lists, maps and structs become JSON text.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ParquetInput {
    #[serde(flatten)]
    reading: Reading,
    /// The most that one page of a column, or the footer, may unpack to, in MiB.
    max_page_mib: u32,
}

impl Default for ParquetInput {
    fn default() -> Self {
        Self { reading: Reading::default(), max_page_mib: 256 }
    }
}

impl Step for ParquetInput {
    const TYPE: &'static str = "parquet-input";
    const CATEGORY: Category = Category::Input;
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["parquet", "parq", "pq"];

    fn examples() -> Vec<Example> {
        let config = r#"
            files = [{ path = "orders", pattern = '.*\.parquet', subfolders = true, optional = true }]
            fields = [{ name = "id", type = "integer" }, { name = "coupon", type = "string", optional = true }]
        "#;
        let about =
            "Reads two columns from the files below a folder. As their types are given, there need be no file yet.";
        vec![Example::new(about, config).gives("id|coupon")]
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        let Self { reading, max_page_mib } = probe.config()?;
        reading.infer(Parquet { max_page_mib }, probe, planner)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        self.reading.plan(Parquet { max_page_mib: self.max_page_mib }, planner)
    }
}
