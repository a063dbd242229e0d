//! The driver for SQL Server, Oracle and whatever else has an ODBC driver. It links the system's driver manager, and so
//! is only ever loaded as a shared library.

mod bind;
mod buffer;
mod connection;
mod diagnostics;
mod handles;
mod keywords;
mod product;
mod read;
mod run;
mod servers;
mod settings;
mod types;

use samovar_plugin_api::database::{Address, Connection, Dialect, Driver};
use samovar_plugin_api::{Plugin, Result, export_plugin};

use self::connection::OdbcConnection;
use self::settings::{Installed, Settings};

export_plugin!(Plugin::new("odbc").driver(Odbc));

struct Odbc;

impl Driver for Odbc {
    fn schemes(&self) -> Vec<String> {
        servers::ALL.iter().flat_map(|server| server.schemes).map(|scheme| (*scheme).to_owned()).collect()
    }

    fn dialect(&self, address: &Address) -> Result<Dialect> {
        Ok(Settings::of(address, &Installed::here()?)?.dialect)
    }

    fn identity(&self, address: &Address) -> Result<String> {
        Ok(Settings::of(address, &Installed::here()?)?.identity)
    }

    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>> {
        Ok(Box::new(OdbcConnection::open(Settings::of(address, &Installed::here()?)?, writable)?))
    }
}
