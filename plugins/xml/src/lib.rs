//! Steps that read and write XML.

mod add;
mod document;
mod events;
mod input;
mod join;
mod markup;
mod output;
mod xpath;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("xml")
        .step::<input::XmlInput>()
        .step::<events::XmlEvents>()
        .step::<output::XmlOutput>()
        .step::<add::AddXml>()
        .step::<join::XmlJoin>()
}
