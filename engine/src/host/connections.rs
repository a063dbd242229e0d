//! From the name of a connection to its driver and its address.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::database::{Address, Connection, Conventions, Driver, Profile};
use samovar_plugin_api::{Error, Result, substitute};

use crate::{Registry, model};

pub struct Connections {
    declared: IndexMap<String, model::Connection>,
    registry: Arc<Registry>,
    folder: PathBuf,
    resolved: Mutex<HashMap<String, Arc<Resolved>>>,
}

/// A connection with its variables and secrets filled in.
pub struct Resolved {
    pub profile: Profile,
    driver: Arc<dyn Driver>,
    address: Address,
}

impl Resolved {
    pub fn connect(&self, writable: bool) -> Result<Box<dyn Connection>> {
        self.driver.connect(&self.address, writable)
    }
}

impl Connections {
    pub fn new(declared: IndexMap<String, model::Connection>, registry: Arc<Registry>, folder: PathBuf) -> Self {
        Self { declared, registry, folder, resolved: Mutex::default() }
    }

    pub fn resolve(&self, name: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Arc<Resolved>> {
        if let Some(resolved) = self.resolved.lock().get(name) {
            return Ok(resolved.clone());
        }
        let declared = self.declared.get(name).ok_or_else(|| {
            let error = Error::new(format!("there is no connection `{name}`")).with_key("connection");
            error.suggesting(name, "connections", self.declared.keys().map(String::as_str))
        })?;
        let address = self.address(&substitute(&declared.url, variable)?);
        let drivers = self.registry.drivers();
        let driver = drivers.iter().find(|driver| driver.schemes().contains(&address.scheme)).ok_or_else(|| {
            let known: Vec<String> = drivers.iter().flat_map(|driver| driver.schemes()).collect();
            Error::new(format!("no driver takes the URL of the connection `{name}`"))
                .with_help(format!("a URL starts with `{}:`", known.join(":` or `")))
        })?;
        let conventions = Conventions {
            booleans_as_letters: declared.booleans_as_letters,
            empty_as_null: declared.empty_as_null,
            round_to_precision: declared.round_to_precision,
            ..Conventions::default()
        };
        let profile = Profile { identity: driver.identity(&address)?, dialect: driver.dialect(&address)?, conventions };
        let resolved = Arc::new(Resolved { profile, driver: driver.clone(), address });
        self.resolved.lock().insert(name.to_owned(), resolved.clone());
        Ok(resolved)
    }

    fn address(&self, url: &str) -> Address {
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        let (database, options) = rest.rsplit_once('?').unwrap_or((rest, ""));
        let option = |option: &str| {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            (name.to_owned(), value.to_owned())
        };
        Address {
            scheme: scheme.to_lowercase(),
            database: database.to_owned(),
            options: options.split('&').filter(|option| !option.is_empty()).map(option).collect(),
            folder: self.folder.clone(),
            ..Address::default()
        }
    }
}
