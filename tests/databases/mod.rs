//! Database steps and drivers. All but the tests on SQLite need `scripts/with-databases`.

pub mod servers;
