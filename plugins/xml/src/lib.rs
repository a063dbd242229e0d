//! Steps that read and write XML.

mod markup;
mod output;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("xml").step::<output::XmlOutput>()
}
