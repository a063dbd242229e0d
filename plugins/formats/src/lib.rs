//! Steps that read and write structured files.

mod xml;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("formats").step::<xml::XmlOutput>()
}
