//! Database steps and drivers. All but the tests on SQLite need `scripts/with-databases`.

mod connections;
mod dimensions;
mod keyed;
mod mysql;
mod drivers;
mod odbc;
mod plugin_step;
mod reading;
mod postgres;
pub mod servers;
mod statements;
mod table_output;
