//! The one place that lists the built-in plugins.

use samovar_plugin_api::Plugin;

pub fn built_in() -> Vec<Plugin> {
    vec![
        samovar_database::plugin(),
        samovar_files::plugin(),
        samovar_columnar::plugin(),
        samovar_excel_input::plugin(),
        samovar_excel_output::plugin(),
        samovar_json::plugin(),
        samovar_xml::plugin(),
        samovar_javascript::plugin(),
        samovar_mysql::plugin(),
        samovar_network::plugin(),
        samovar_postgres::plugin(),
        samovar_relational::plugin(),
        samovar_script::plugin(),
        samovar_sqlite::plugin(),
        samovar_text::plugin(),
        samovar_transform::plugin(),
        samovar_flow::plugin(),
    ]
}
