//! The driver for MySQL and MariaDB, which is built in.

mod call;
mod catalog;
mod clock;
mod connect;
mod connection;
mod describe;
mod dialect;
mod each_row;
mod errors;
mod link;
mod load;
mod names;
mod read;
mod send;
mod settings;
mod shape;
mod stop;
mod table;
mod transaction;

use samovar_plugin_api::database::{Address, Connection, Dialect, Driver};
use samovar_plugin_api::{Plugin, Result};

use self::connection::MysqlConnection;
use self::settings::Settings;

pub fn plugin() -> Plugin {
    Plugin::new("mysql").driver(Mysql)
}

pub struct Mysql;

impl Driver for Mysql {
    fn schemes(&self) -> Vec<String> {
        vec!["mysql".into(), "mariadb".into()]
    }

    fn dialect(&self, address: &Address) -> Result<Dialect> {
        Ok(dialect::of(&Settings::of(address)?))
    }

    fn identity(&self, address: &Address) -> Result<String> {
        let settings = Settings::of(address)?;
        let place = settings.place();
        let place = place.strip_prefix("127.0.0.1:").map_or(place.clone(), |port| format!("localhost:{port}"));
        Ok(format!("mysql://{}@{place}/{}", settings.user, settings.database))
    }

    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>> {
        Ok(Box::new(MysqlConnection::open(Settings::of(address)?, writable)?))
    }
}
