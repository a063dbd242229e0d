//! Steps that sort, group, look up and join.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("relational")
}
