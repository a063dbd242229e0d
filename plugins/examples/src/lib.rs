//! An example plugin with a step of each common kind, and a job entry. It is only ever loaded as a shared library.
//! `c/` has a step in C.

mod enough_lines;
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
        .entry::<enough_lines::EnoughLines>()
);
