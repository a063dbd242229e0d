//! An example plugin with a step of each common kind. It is only ever loaded as a shared library. `c/` has one in C.

mod geojson_output;
mod iban;
mod ini_input;
mod row_counts;
mod top_words;

use samovar_plugin_api::{Plugin, export_plugin};

export_plugin!(
    Plugin::new("examples")
        .step::<ini_input::IniInput>()
        .step::<iban::Iban>()
        .step::<top_words::TopWords>()
        .step::<geojson_output::GeojsonOutput>()
        .step::<row_counts::RowCounts>()
);
