use arrow_ipc::CompressionType;
use samovar_plugin_api::prelude::*;

use crate::writing::Writing;
use crate::writing::ipc::{Ipc, Kind};

/// Writes the rows to an Arrow IPC file, which is also a Feather file, or to an Arrow stream, and passes them on.
///
/// Fields are stored as by `parquet-output`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ArrowOutput {
    #[serde(flatten)]
    writing: Writing,
    /// Without it, standard output and a name that ends in `.arrows` get a stream, and any other name a file.
    format: Option<Kind>,
    /// How the columns are compressed.
    #[schemars(extend("x-everyday" = true))]
    compression: Compression,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Compression {
    /// Readers can map the file into memory.
    #[default]
    None,
    Lz4,
    Zstd,
}

impl Step for ArrowOutput {
    const TYPE: &'static str = "arrow-output";
    const CATEGORY: Category = Category::Output;

    fn examples() -> Vec<Example> {
        let config = r#"
            path = "scores.arrow"
            compression = "lz4"
        "#;
        let example = Example::new("Writes all fields to a compressed file.", config);
        vec![example.given("player|score: Integer\nAda|12\nBo|").gives("player|score\nAda|12\nBo|")]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let codec = match self.compression {
            Compression::None => None,
            Compression::Lz4 => Some(CompressionType::LZ4_FRAME),
            Compression::Zstd => Some(CompressionType::ZSTD),
        };
        self.writing.plan(Ipc { kind: self.format, codec }, planner)
    }
}
