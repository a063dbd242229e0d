//! One file for each entry.

pub mod compare_files;
pub mod create_file;
pub mod create_folder;
pub mod file_exists;
pub mod wait_for_file;
pub mod write_file;

/// What every entry's file needs.
mod prelude {
    pub use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
    pub use samovar_plugin_api::kettle::Element;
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
