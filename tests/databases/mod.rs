//! Database steps and drivers. All but the tests on SQLite need `scripts/with-databases`.

mod connections;
mod keyed;
mod mysql;
mod odbc;
mod plugin_step;
pub mod servers;
