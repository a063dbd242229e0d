//! Database steps and drivers. All but the tests on SQLite need `scripts/with-databases`.

mod connections;
mod dimensions;
mod drivers;
mod keyed;
mod mysql;
mod odbc;
mod plugin_step;
mod postgres;
mod reading;
pub mod servers;
mod statements;
mod table_output;
mod transactions;
