//! Whom the server must prove to be. Nothing is sent to one that cannot, not even the user's name.

use std::path::{Path, PathBuf};

use russh::keys::known_hosts::known_host_keys_path;
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate};
use samovar_plugin_api::{Error, Result};

use crate::waiting::failure;

pub struct Trust {
    host: String,
    port: u16,
    expected: Expected,
}

enum Expected {
    Fingerprint(String),
    Listed(PathBuf, Vec<PublicKey>),
}

pub enum Fault {
    Ssh(russh::Error),
    Stranger(Error),
}

impl std::fmt::Debug for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Ssh(cause) => cause.fmt(f),
            Self::Stranger(error) => error.fmt(f),
        }
    }
}

impl From<russh::Error> for Fault {
    fn from(cause: russh::Error) -> Self {
        Self::Ssh(cause)
    }
}

impl Trust {
    pub fn new(host: &str, port: u16, fingerprint: Option<String>, known_hosts: &Path) -> Result<Self> {
        let listed = || {
            let keys = known_host_keys_path(host, port, known_hosts);
            let keys = keys.map_err(|cause| failure(format!("cannot read {}", known_hosts.display()), &cause))?;
            Ok::<_, Error>(Expected::Listed(known_hosts.to_owned(), keys.into_iter().map(|(_, key)| key).collect()))
        };
        let expected = fingerprint.map_or_else(listed, |text| Ok(Expected::Fingerprint(text)))?;
        Ok(Self { host: host.to_owned(), port, expected })
    }

    /// A server has keys of several kinds, and must be asked for one that is listed.
    pub fn put_listed_first(&self, algorithms: &mut [Algorithm]) {
        if let Expected::Listed(_, keys) = &self.expected {
            let is_listed = |algorithm: &Algorithm| {
                keys.iter()
                    .any(|key| key.algorithm() == *algorithm || key.algorithm().is_rsa() && algorithm.clone().is_rsa())
            };
            algorithms.sort_by_key(|algorithm| !is_listed(algorithm));
        }
    }

    fn check(&self, key: &PublicKey) -> Result<()> {
        let Self { host, port, expected } = self;
        let shown = key.fingerprint(HashAlg::Sha256).to_string();
        let changed = |source: &dyn std::fmt::Display| {
            Error::new(format!("the host key of {host} is {shown}, and not the one in {source}"))
                .with_help("ask its owners whether they have changed it; somebody else may be answering")
        };
        match expected {
            Expected::Fingerprint(text) if text.trim() == shown => Ok(()),
            Expected::Fingerprint(_) => Err(changed(&"`host-key`")),
            Expected::Listed(_, keys) if keys.iter().any(|known| known.key_data() == key.key_data()) => Ok(()),
            Expected::Listed(path, keys) if !keys.is_empty() => Err(changed(&path.display())),
            Expected::Listed(path, _) => {
                let path = path.display();
                Err(Error::new(format!("the host key of {host}, {shown}, is not in {path}"))
                    .with_help(format!("if it is the right one, add it: ssh-keyscan -p {port} {host} >> {path}")))
            }
        }
    }
}

impl russh::client::Handler for Trust {
    type Error = Fault;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Fault> {
        let key = match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } => key.clone(),
            PublicKeyOrCertificate::Certificate(certificate) => certificate.public_key().clone().into(),
        };
        self.check(&key).map(|()| true).map_err(Fault::Stranger)
    }
}
