use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::prelude::*;

use crate::reading::Reading;
use crate::reading::ipc::Ipc;

/// Reads Arrow IPC files, which Feather files are too, and Arrow streams.
///
/// Options and types are those of `parquet-input`. A stream on standard input is read as it arrives.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ArrowInput {
    #[serde(flatten)]
    reading: Reading,
    /// The most that one batch of rows may unpack to, in MiB. A batch is held in memory whole.
    max_batch_mib: u32,
}

impl Default for ArrowInput {
    fn default() -> Self {
        Self { reading: Reading::default(), max_batch_mib: 1024 }
    }
}

impl Step for ArrowInput {
    const TYPE: &'static str = "arrow-input";
    const CATEGORY: Category = Category::Input;
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["arrow", "arrows", "feather", "ipc"];

    fn examples() -> Vec<Example> {
        let config = r#"
            files = [{ path = "late-scores.arrow", optional = true }]
            fields = [{ name = "player", type = "string" }, { name = "score", type = "number" }]
        "#;
        vec![
            Example::new("Reads two columns of a file, and gives no rows while it is not there.", config)
                .gives("player|score"),
        ]
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        let Self { reading, max_batch_mib } = probe.config()?;
        reading.infer(Ipc { max_batch_mib }, probe, planner)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        self.reading.plan(Ipc { max_batch_mib: self.max_batch_mib }, planner)
    }
}
