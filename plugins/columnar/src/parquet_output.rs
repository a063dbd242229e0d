use parquet::basic::{Compression as Codec, GzipLevel, ZstdLevel};
use samovar_plugin_api::prelude::*;

use crate::writing::Writing;
use crate::writing::parquet::Parquet;

/// Writes the rows to a Parquet file, and passes them on.
///
/// No value is cut or rounded: a row with one that its column cannot hold is rejected.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ParquetOutput {
    #[serde(flatten)]
    writing: Writing,
    /// How the pages are compressed.
    #[schemars(extend("x-everyday" = true))]
    compression: Compression,
    /// The most rows in a row group. One also ends when it takes 64 MiB of memory.
    rows_per_group: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Compression {
    None,
    /// Quick, and known to every reader.
    Snappy,
    /// Smaller files.
    Zstd,
    Gzip,
    Lz4,
}

impl Default for ParquetOutput {
    fn default() -> Self {
        Self { writing: Writing::default(), compression: Compression::Snappy, rows_per_group: 1 << 18 }
    }
}

impl Step for ParquetOutput {
    const TYPE: &'static str = "parquet-output";
    const CATEGORY: Category = Category::Output;

    fn examples() -> Vec<Example> {
        let config = r#"
            path = "orders.parquet"
            fields = ["tea", { name = "price", length = 8, precision = 2 }, { name = "sold", unit = "day" }]
        "#;
        let example = Example::new("Writes a text, a decimal and a day.", config);
        let example = example.given("tea|price: Number|sold: Date yyyy-MM-dd\nAssam|4.5|2024-03-01");
        vec![example.gives("tea|price|sold\nAssam|4.5|2024-03-01")]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        if self.rows_per_group == 0 {
            return Err(Error::new("a row group must hold at least one row").with_key("rows-per-group"));
        }
        let codec = match self.compression {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Zstd => Codec::ZSTD(ZstdLevel::default()),
            Compression::Gzip => Codec::GZIP(GzipLevel::default()),
            Compression::Lz4 => Codec::LZ4_RAW,
        };
        self.writing.plan(Parquet { codec, rows_per_group: self.rows_per_group as usize }, planner)
    }
}
