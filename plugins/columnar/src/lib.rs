//! Steps that read and write Parquet and Arrow files.
//!
//! The two formats differ only in how they keep Arrow columns. So `reading` and `writing` each have one mapping between
//! Arrow's types and ours, and a small module for either container.

mod arrow_input;
mod arrow_output;
mod parquet_input;
mod parquet_output;
mod reading;
mod writing;

use samovar_plugin_api::Plugin;

/// The key of a file's metadata that lists, as JSON, the columns of text that were BigNumbers.
const BIG_NUMBERS: &str = "samovar.big-numbers";

pub fn plugin() -> Plugin {
    Plugin::new("columnar")
        .step::<parquet_input::ParquetInput>()
        .step::<parquet_output::ParquetOutput>()
        .step::<arrow_input::ArrowInput>()
        .step::<arrow_output::ArrowOutput>()
}
