//! The steps that read and write databases. They work with every driver, through the host's sessions.

pub mod keyed;
mod user_sql;
mod table_input;
mod table_output;
mod writing;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("database")
        .step::<table_input::TableInput>().step::<table_output::TableOutput>()
}
