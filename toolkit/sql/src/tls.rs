//! For drivers: how far a connection is to be protected.

use std::net::IpAddr;

use samovar_plugin_api::database::Address;
use samovar_plugin_api::{Error, Result};

/// The choices of the option `tls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tls {
    /// Encrypt, and check that the certificate names the host and has a trusted issuer.
    Verify,
    /// Encrypt, whoever answers.
    Encrypt,
    /// Encrypt if the server offers it, whoever answers.
    Try,
    Off,
}

impl Tls {
    /// Without the option, only a connection that stays on this machine, and names no issuer, goes unprotected.
    pub fn default_for(address: &Address, names_issuer: bool) -> Self {
        let is_local = |host: &str| {
            host == "localhost" || host.starts_with('/') || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        };
        if address.host.as_deref().is_none_or(is_local) && !names_issuer { Self::Off } else { Self::Verify }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let choices = [("verify", Self::Verify), ("encrypt", Self::Encrypt), ("try", Self::Try), ("off", Self::Off)];
        choices.iter().find(|(name, _)| *name == text).map(|(_, tls)| *tls).ok_or_else(|| {
            let error = Error::new("the option `tls` is not valid").with_value(text);
            error.suggesting(text, "choices", choices.map(|(name, _)| name))
        })
    }
}
