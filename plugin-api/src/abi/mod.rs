//! The C ABI, through which a shared library offers a [`Plugin`]. `include/samovar.h` states it, with the rules on
//! ownership and threads; a plugin in Rust needs only [`export_plugin!`](crate::export_plugin).
//!
//! Each module here holds one table of that header, the code that serves a Rust trait through it, and the code that
//! turns it back into that trait. A table is generic over a trailing `state`, which only the side that made it knows:
//! the other side sees the same table with `()` there, which is the C struct.
//!
//! The function pointers are not marked `unsafe`. That the other side keeps to the header is promised once, by the
//! caller of [`import`], and no table can be reached from outside this module.

mod array;
mod columns;
mod database;
mod entry;
mod export;
mod host;
mod import;
mod output;
mod planner;
mod pointers;
mod reply;
mod results;
mod step;
mod views;

#[cfg(test)]
mod tests;

use std::ffi::c_void;

use self::database::DriverTable;
use self::entry::EntryTable;
use self::pointers::{Handle, List, Text};
use self::step::StepTable;
use crate::{Error, Plugin, Result};

/// Rises whenever a table grows. A host loads plugins of its own version and of earlier ones.
pub const VERSION: u32 = 2;

/// The one symbol that a plugin's library exports.
pub const ENTRY_SYMBOL: &str = "samovar_plugin";

/// The type of [`ENTRY_SYMBOL`]. It is given the host's [`VERSION`], and returns a `SamovarPlugin` or null.
pub type Entry = unsafe extern "C" fn(host_version: u32) -> *const c_void;

#[repr(C)]
struct PluginTable {
    size: usize,
    abi_version: u32,
    name: Text<'static>,
    steps: List<'static, Handle<StepTable>>,
    drivers: List<'static, Handle<DriverTable>>,
    entries: List<'static, Handle<EntryTable>>,
}

/// Turns a library's entry point into a plugin.
///
/// # Safety
///
/// `entry` must keep to `samovar.h`, and its library must stay loaded until the process ends.
pub unsafe fn import(entry: Entry) -> Result<Plugin> {
    // SAFETY: the caller vouches for the function.
    from_table(Handle::from_raw(unsafe { entry(VERSION) }.cast()))
}

/// The same plugin, with every call going through the C tables. The tables last until the process ends.
pub fn round_trip(plugin: Plugin) -> Result<Plugin> {
    from_table(to_table(plugin)?)
}

/// The body of the entry point that [`export_plugin!`](crate::export_plugin) defines.
#[doc(hidden)]
pub fn export(plugin: impl FnOnce() -> Plugin) -> *const c_void {
    reply::guard(|| to_table(plugin())).map_or(std::ptr::null(), |table| table.as_ptr().cast())
}

/// Makes a `cdylib` crate a plugin that Samovar can load.
///
/// ```
/// use samovar_plugin_api::{Plugin, export_plugin};
///
/// export_plugin!(Plugin::new("mine") /* .step::<MyStep>() */);
/// ```
#[macro_export]
macro_rules! export_plugin {
    ($plugin:expr) => {
        /// The entry point of the plugin. A host that is too old for it sees so from the table.
        #[unsafe(no_mangle)]
        pub extern "C" fn samovar_plugin(_host_version: u32) -> *const ::std::ffi::c_void {
            $crate::abi::export(|| $plugin)
        }
    };
}

fn to_table(plugin: Plugin) -> Result<Handle<PluginTable>> {
    let steps = plugin.steps.into_iter().map(export::serve_step).collect::<Result<Vec<_>>>()?;
    let drivers = plugin.drivers.into_iter().map(database::serve_driver).collect::<Result<Vec<_>>>()?;
    let entries = plugin.entries.into_iter().map(entry::serve_entry).collect::<Result<Vec<_>>>()?;
    Ok(Handle::new(PluginTable {
        size: size_of::<PluginTable>(),
        abi_version: VERSION,
        name: Text::of(plugin.name.leak()),
        steps: List::new(steps.leak()),
        drivers: List::new(drivers.leak()),
        entries: List::new(entries.leak()),
    }))
}

fn from_table(table: Handle<PluginTable>) -> Result<Plugin> {
    if table.is_null() {
        return Err(Error::new(format!("the plugin failed to start, or does not work with ABI version {VERSION}")));
    }
    let table = table.checked("SamovarPlugin")?;
    if table.abi_version > VERSION {
        let message = format!("the plugin needs ABI version {}, and this Samovar has {VERSION}", table.abi_version);
        return Err(Error::new(message).with_help("upgrade Samovar, or build the plugin against this version"));
    }
    Ok(Plugin {
        name: table.name.string(),
        steps: table.steps.items().iter().copied().map(import::step_type).collect::<Result<_>>()?,
        entries: table.entries.items().iter().copied().map(entry::entry_type).collect::<Result<_>>()?,
        drivers: table.drivers.items().iter().copied().map(database::driver).collect::<Result<_>>()?,
    })
}
