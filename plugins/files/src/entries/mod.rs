//! One file for each entry.

pub mod add_result_files;
pub mod compare_files;
pub mod copy_files;
pub mod create_file;
pub mod create_folder;
pub mod delete_files;
pub mod delete_folders;
pub mod file_exists;
pub mod folder_is_empty;
pub mod forget_result_files;
pub mod move_files;
pub mod process_result_files;
pub mod unzip;
pub mod wait_for_file;
pub mod write_file;
pub mod zip;

/// What every entry's file needs.
mod prelude {
    pub use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
    pub use samovar_plugin_api::kettle::{Element, Harmless};
    pub use samovar_plugin_api::{Error, LogLevel, Result, Template};
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    /// The default of a flag that is on.
    pub fn yes() -> bool {
        true
    }

    /// Says why the outcome is false, where that counts as no error.
    pub fn declined(turn: &Turn, path: &std::path::Path, reason: &str) -> bool {
        turn.host().log(LogLevel::Warning, &format!("{} {reason}", path.display()));
        false
    }
}
