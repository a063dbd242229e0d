//! From the name of a connection to its driver and its address. Nothing here knows what kind of file declared it.

mod address;
mod jdbc;
pub mod missing_driver;
mod url;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use samovar_plugin_api::database::{Address, Connection, Conventions, Driver, Profile, Statement};
use samovar_plugin_api::{Batch, Error, Result, substitute};
use sha2::{Digest, Sha256};

use self::address::Filling;
pub use self::jdbc::habit as jdbc_habit;
use super::variables::Variables;
use crate::secrets::blank_error;
use crate::{Environment, PathMaps, Registry, model};

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Connections {
    declared: IndexMap<String, Declared>,
    registry: Arc<Registry>,
    paths: PathMaps,
}

struct Declared {
    connection: model::Connection,
    /// Where its relative paths start.
    folder: PathBuf,
    /// Its URL stands in the project's file.
    overridden: bool,
    resolved: OnceLock<Result<Arc<Resolved>>>,
}

/// A connection with its variables and secrets filled in.
pub struct Resolved {
    pub profile: Profile,
    label: Label,
    driver: Arc<dyn Driver>,
    address: Address,
    on_connect: String,
    /// Why it cannot connect. A server that does not answer is waited for once, and a wrong password is sent once.
    failure: OnceLock<Error>,
}

/// How errors speak of a connection.
struct Label {
    name: String,
    overridden: bool,
    library: Option<PathBuf>,
}

impl Label {
    fn on(&self, error: Error) -> Error {
        let mut error = blank_error(error);
        let from = self.library.as_ref().map(|path| format!(" (driver {})", path.display())).unwrap_or_default();
        let source = if self.overridden { " of samovar.toml" } else { "" };
        error.message = format!("connection `{}`{source}{from}: {}", self.name, error.message);
        error.key = (!self.overridden).then(|| format!("connections.{}", self.name));
        error
    }
}

impl Connections {
    /// Whether any that a step has asked for so far is on a server.
    pub fn use_a_server(&self) -> bool {
        let mut resolved = self.declared.values().filter_map(|declared| declared.resolved.get()?.as_ref().ok());
        resolved.any(|resolved| resolved.is_server())
    }

    /// Those of a file, whose relative paths start at `folder`, under those of the `environment`.
    pub fn new(
        own: &IndexMap<String, model::Connection>,
        folder: &Path,
        environment: &Environment,
        variables: &Variables,
        registry: Arc<Registry>,
    ) -> Self {
        let declare = |connection, folder: &Path, overridden| {
            // A step may log a password before anything connects, so all are learnt now.
            drop(Filling { declared: &connection, folder, variables }.address());
            Declared { connection, folder: folder.to_owned(), overridden, resolved: OnceLock::new() }
        };
        let mut declared: IndexMap<_, _> =
            own.iter().map(|(name, connection)| (name.clone(), declare(connection.clone(), folder, false))).collect();
        for (name, stronger) in &environment.connections {
            let (name, weaker) = find(own, name).map_or((name, None), |(name, own)| (name, Some(own.clone())));
            let overridden = stronger.url.is_some() || weaker.is_none();
            let connection = weaker.unwrap_or_default().overridden_by(stronger.clone());
            let folder = if overridden { &environment.folder } else { folder };
            declared.insert(name.clone(), declare(connection, folder, overridden));
        }
        Self { declared, registry, paths: environment.paths.clone() }
    }

    pub fn resolve(&self, name: &str, variables: &Variables) -> Result<Arc<Resolved>> {
        let (name, declared) = find(&self.declared, name).ok_or_else(|| {
            let error = Error::new(format!("there is no connection `{name}`")).with_key("connection");
            error.suggesting(name, "connections", self.declared.keys().map(String::as_str))
        })?;
        declared.resolved.get_or_init(|| self.settle(name, declared, variables).map(Arc::new)).clone()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.declared.keys()
    }

    /// The names of those that were asked for.
    pub fn used(&self) -> impl Iterator<Item = &str> {
        self.declared.iter().filter(|(_, to)| to.resolved.get().is_some()).map(|(name, _)| name.as_str())
    }

    /// What is wrong with each connection that has failed so far.
    pub fn failures(&self) -> Vec<Error> {
        let failure = |declared: &Declared| match declared.resolved.get()? {
            Ok(resolved) => resolved.failure.get().cloned(),
            Err(error) => Some(error.clone()),
        };
        self.declared.values().filter_map(failure).collect()
    }

    fn settle(&self, name: &str, declared: &Declared, variables: &Variables) -> Result<Resolved> {
        let connection = &declared.connection;
        let mut label = Label { name: name.to_owned(), overridden: declared.overridden, library: None };
        let filling = Filling { declared: connection, folder: &declared.folder, variables };
        let (mut address, no_password) = filling.address().map_err(|error| label.on(error))?;
        if let Some(mapped) = self.paths.apply(&address.database).filter(|_| address.host.is_none()) {
            address.database = mapped.to_string_lossy().into_owned();
        }
        let drivers = self.registry.drivers();
        let Some(driver) = drivers.iter().find(|driver| driver.schemes().contains(&address.scheme)).cloned() else {
            return Err(label.on(missing_driver::error(name, &address.scheme, drivers)));
        };
        label.library = self.registry.driver_library(&address.scheme).map(Into::into);

        let fill = |text: &Option<String>| {
            let filled = substitute(text.as_deref().unwrap_or_default(), &|name| variables.get(name));
            filled.map_err(|error| label.on(error))
        };
        let on_connect = fill(&connection.on_connect)?;
        let conventions = Conventions {
            schema: Some(fill(&connection.schema)?).filter(|schema| !schema.is_empty()),
            name_case: connection.name_case.unwrap_or_default(),
            exact_names: connection.exact_names.unwrap_or_default(),
            booleans_as_letters: connection.booleans_as_letters.unwrap_or_default(),
            timestamps_as_dates: connection.timestamps_as_dates.unwrap_or_default(),
            empty_as_null: connection.empty_as_null.unwrap_or_default(),
            round_to_precision: connection.round_to_precision.unwrap_or_default(),
        };
        let dialect = driver.dialect(&address).map_err(|error| label.on(error))?;
        let mut identity = driver.identity(&address).map_err(|error| label.on(error))?;
        if !on_connect.trim().is_empty() {
            // A script may change what names mean, so only connections with the same one share a session.
            let mut hasher = DefaultHasher::new();
            on_connect.hash(&mut hasher);
            identity += &format!(" (script {:08x})", hasher.finish() as u32);
        }
        let failure = no_password.map_or_else(OnceLock::new, |error| label.on(error).into());
        Ok(Resolved {
            profile: Profile { identity, dialect, conventions },
            label,
            driver,
            address,
            on_connect,
            failure,
        })
    }
}

/// As in Kettle, other letter case will do where nothing has the exact name.
fn find<'a, T>(named: &'a IndexMap<String, T>, name: &str) -> Option<(&'a String, &'a T)> {
    named.get_key_value(name).or_else(|| named.iter().find(|(known, _)| known.to_lowercase() == name.to_lowercase()))
}

impl Resolved {
    /// Whether a connection that `other` has made is one that this would make.
    pub fn connects_like(&self, other: &Self) -> bool {
        self.address == other.address && self.on_connect == other.on_connect
    }

    /// The same for all that connect alike. It gives no password away.
    pub fn fingerprint(&self) -> [u8; 32] {
        Sha256::digest(serde_json::json!([self.address, self.on_connect]).to_string()).into()
    }

    pub fn is_server(&self) -> bool {
        self.address.host.is_some()
    }

    pub fn name(&self) -> &str {
        &self.label.name
    }

    pub fn connect(&self, writable: bool) -> Result<Box<dyn Connection>> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        let connected = self.driver.connect(&self.address, writable).map_err(|mut error| {
            if !error.message.starts_with("cannot ") {
                error.message.insert_str(0, "cannot connect: ");
            }
            error
        });
        connected.and_then(|connection| self.prepared(connection, writable)).map_err(|error| self.failed(error))
    }

    /// Notes that the connection is of no use, and returns why, with its name.
    pub fn failed(&self, error: Error) -> Error {
        self.failure.get_or_init(|| self.label.on(error)).clone()
    }

    fn prepared(&self, mut connection: Box<dyn Connection>, writable: bool) -> Result<Box<dyn Connection>> {
        for sql in samovar_sql::text::statements(&self.on_connect, self.profile.dialect.syntax) {
            match connection.execute(&Statement::plain(sql), &Batch::default()) {
                // Each is committed, or the rollback of a run would undo a `SET`.
                Ok(_) => connection.commit()?,
                // Planning may change nothing, so it does without the statements that would.
                Err(error) if !writable && blames_read_only(&error) => connection.rollback()?,
                Err(mut error) => {
                    error.message = format!("the script after connecting failed: {}", error.message);
                    error.refusal = false;
                    return Err(error);
                }
            }
        }
        Ok(connection)
    }
}

fn blames_read_only(error: &Error) -> bool {
    error.message.to_lowercase().replace(['-', ' '], "").contains("readonly")
}
