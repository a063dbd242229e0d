//! Which server, and as whom.

use std::sync::Arc;
use std::time::Duration;

use russh::client::{Config, Handle, KeyboardInteractiveAuthResponse as Prompted};
use russh::keys::{PrivateKey, PrivateKeyWithHashAlg, load_secret_key};
use samovar_plugin_api::Host;
use samovar_plugin_api::kettle::unsupported;
use samovar_plugin_api::prelude::*;

use super::host_key::{Fault, Trust};
use crate::given::{filled, filled_if_any, kettle_password};
use crate::port::{self, Port};
use crate::waiting::failure;

/// How long a server may be silent.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// Names the file of known hosts for a Kettle file, which has no such setting.
const KNOWN_HOSTS: &str = "SFTP_KNOWN_HOSTS";

pub const HARMLESS: Harmless = &[
    ("compression", "it only tunes speed"),
    ("proxyType proxyPort proxyUsername proxyPassword", "they count only with a proxy's host, which is refused"),
];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Login {
    /// The server.
    host: Template,
    /// Its port, if that is not 22.
    #[serde(default)]
    port: Option<Port<Template>>,
    /// The user to log in as.
    user: Template,
    /// The user's password.
    #[serde(default)]
    #[schemars(extend("format" = "password"))]
    password: Option<Template>,
    /// The file with the user's private key.
    #[serde(default)]
    #[schemars(extend("format" = "path"))]
    key_file: Option<Template>,
    /// What opens that key.
    #[serde(default)]
    #[schemars(extend("format" = "password"))]
    passphrase: Option<Template>,
    /// The file that lists the server's key. By default, that of the variable `SFTP_KNOWN_HOSTS`, or `~/.ssh/known_hosts`.
    #[serde(default)]
    #[schemars(extend("format" = "path"))]
    known_hosts: Option<Template>,
    /// The fingerprint of the server's key, such as `SHA256:...`, in place of `known-hosts`.
    #[serde(default)]
    host_key: Option<Template>,
}

impl Login {
    pub fn from_kettle(element: &Element) -> Result<Self> {
        if element.text("proxyHost").is_some() {
            return Err(unsupported("proxyHost"));
        }
        let has_key = element.flag("usekeyfilename");
        Ok(Self {
            host: element.required("servername")?,
            port: element.optional("serverport").filter(|port: &Template| port.0 != "22").map(Port::Given),
            user: element.required("username")?,
            password: kettle_password(element, "password"),
            key_file: element.optional("keyfilename").filter(|_| has_key),
            passphrase: kettle_password(element, "keyfilepass").filter(|_| has_key),
            known_hosts: None,
            host_key: None,
        })
    }

    /// The connection, and what messages call the server.
    pub async fn connect(&self, host: &dyn Host) -> Result<(Handle<Trust>, String)> {
        let (server, user) = (filled(host, &self.host)?.trim().to_owned(), filled(host, &self.user)?);
        let port = self.port.as_ref().map(|port| port.map(|text| filled(host, text))).transpose()?;
        let port = port::number(port.as_ref(), 22)?;
        let secret = |option| filled_if_any(host, option)?.map(|text| host.secret(&text)).transpose();
        let (password, passphrase) = (secret(&self.password)?, secret(&self.passphrase)?);
        let key = filled_if_any(host, &self.key_file)?.map(|path| {
            let unread = |cause| failure(format!("cannot read the key {path}"), &cause).with_key("key-file");
            load_secret_key(host.path(&path)?, passphrase.as_deref()).map_err(unread)
        });
        let (key, trust) = (key.transpose()?, self.trust(host, &server, port)?);

        let mut config = Config::default();
        (config.keepalive_interval, config.nodelay) = (Some(PATIENCE / 3), true);
        trust.put_listed_first(config.preferred.key.to_mut());
        let log_in = async {
            let mut handle = russh::client::connect(Arc::new(config), (server.as_str(), port), trust).await?;
            let is_in = authenticate(&mut handle, &user, key, password).await?;
            Ok(is_in.then_some(handle))
        };
        match tokio::time::timeout(PATIENCE, log_in).await {
            Ok(Ok(Some(handle))) => Ok((handle, server)),
            Ok(Ok(None)) => Err(Error::new(format!("{server} refuses the login of `{user}`"))),
            Ok(Err(Fault::Stranger(error))) => Err(error),
            Ok(Err(Fault::Ssh(cause))) => Err(failure(format!("cannot connect to {server}:{port}"), &cause)),
            Err(_) => Err(Error::new(format!("{server}:{port} has not answered within {PATIENCE:?}"))),
        }
    }

    fn trust(&self, host: &dyn Host, server: &str, port: u16) -> Result<Trust> {
        let is_set = host.variable_names().iter().any(|name| name == KNOWN_HOSTS);
        let usual = if is_set { format!("${{{KNOWN_HOSTS}}}") } else { "${user.home}/.ssh/known_hosts".to_owned() };
        let known_hosts = host.path(&filled(host, self.known_hosts.as_ref().unwrap_or(&usual.into()))?)?;
        Trust::new(server, port, filled_if_any(host, &self.host_key)?, &known_hosts)
    }
}

/// A server may ask for the key and then the password, and for that as the answer to a prompt.
async fn authenticate(
    handle: &mut Handle<Trust>,
    user: &str,
    key: Option<PrivateKey>,
    password: Option<String>,
) -> Result<bool, russh::Error> {
    if let Some(key) = key {
        let hash = if key.algorithm().is_rsa() { handle.best_supported_rsa_hash().await?.flatten() } else { None };
        if handle.authenticate_publickey(user, PrivateKeyWithHashAlg::new(Arc::new(key), hash)).await?.success() {
            return Ok(true);
        }
    }
    let Some(password) = password else { return Ok(false) };
    let methods = match handle.authenticate_password(user, &password).await? {
        russh::client::AuthResult::Success => return Ok(true),
        russh::client::AuthResult::Failure { remaining_methods, .. } => remaining_methods,
    };
    // A wrong password is sent only once, since servers lock an account after a few.
    if methods.contains(&russh::MethodKind::Password) {
        return Ok(false);
    }
    let (mut answer, mut password) =
        (handle.authenticate_keyboard_interactive_start(user, None).await?, Some(password));
    while let Prompted::InfoRequest { prompts, .. } = &answer {
        let responses = Vec::from_iter(password.take_if(|_| !prompts.is_empty()));
        if responses.len() != prompts.len() {
            return Ok(false);
        }
        answer = handle.authenticate_keyboard_interactive_respond(responses).await?;
    }
    Ok(matches!(answer, Prompted::Success))
}
