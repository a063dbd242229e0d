//! An example plugin, which is only ever loaded as a shared library. `c/` has one in C.

mod iban;

use samovar_plugin_api::{Plugin, export_plugin};

export_plugin!(Plugin::new("examples").step::<iban::Iban>());
