//! Steps that read and write text files and files of fixed records, and that list files.

mod get_file_names;
mod input;
mod output;
mod records;
mod scan;
mod whole;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("text")
        .step::<input::CsvInput>()
        .step::<input::TextInput>()
        .step::<records::FixedInput>()
        .step::<records::DbaseInput>()
        .step::<whole::LoadFile>()
        .step::<whole::PropertyInput>()
        .step::<get_file_names::GetFileNames>()
        .step::<output::TextOutput>()
}
