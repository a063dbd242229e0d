//! What database steps and drivers share. A step starts from a [`Database`], which finds tables by the names that users
//! give and applies a connection's conventions to values. Drivers use the public modules.

pub mod options;
pub mod results;
pub mod script;
pub mod text;
pub mod tls;

mod ddl;
mod names;
mod pieces;
mod sequence;
mod values;

use std::sync::Arc;

use samovar_plugin_api::database::{Dialect, Profile, Session};
use samovar_plugin_api::{Host, Result};

pub use crate::ddl::Changes;
pub use crate::names::KnownTable;
pub use crate::pieces::in_pieces;
pub use crate::values::{Receiving, Sending};

/// A named connection, as one step sees it.
#[derive(Clone)]
pub struct Database {
    pub name: String,
    pub profile: Arc<Profile>,
    pub host: Arc<dyn Host>,
}

impl Database {
    /// It connects to nothing.
    pub fn new(host: &Arc<dyn Host>, name: &str) -> Result<Self> {
        Ok(Self { name: name.to_owned(), profile: Arc::new(host.profile(name)?), host: host.clone() })
    }

    pub fn dialect(&self) -> &Dialect {
        &self.profile.dialect
    }

    /// Borrows the run's session. Other steps wait until it is dropped, so hold it for one batch at most.
    pub fn session(&self) -> Result<Box<dyn Session>> {
        self.host.database(&self.name)
    }
}
