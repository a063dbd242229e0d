//! The SMTP server, and how far the way to it is protected.

use std::time::Duration;

use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Tls, TlsParameters};
use lettre::{Message, SmtpTransport, Transport};
use samovar_plugin_api::Host;
use samovar_plugin_api::prelude::*;

use crate::port::{self, Port};
use crate::waiting::{failure, prepare_tls};

/// How long the server may be silent.
const PATIENCE: Duration = Duration::from_secs(60);

/// `T` is an option, or its text.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Server<T> {
    /// The SMTP server.
    pub host: T,
    /// Its port. By default 587, 465 with `tls`, and 25 with `none`.
    pub port: Option<Port<T>>,
    /// How the connection is protected. The server's certificate is always checked.
    #[serde(default)]
    pub security: Security,
    /// The user to log in as.
    pub user: Option<T>,
    /// The user's password.
    #[schemars(extend("format" = "password"))]
    pub password: Option<T>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Security {
    /// Switch to TLS before anything is sent, and fail if the server cannot.
    #[default]
    Starttls,
    /// TLS from the start.
    Tls,
    /// The password and the message can be read on the way.
    None,
}

impl<T> Server<T> {
    /// `read` gives what a tag says, and `usual_port` is the one that Kettle takes for STARTTLS.
    pub fn from_kettle(element: &Element, read: impl Fn(&str) -> Option<T>, usual_port: T) -> Result<Self> {
        let secure = element.choice("secureconnectiontype", &[("TLS", Security::Starttls), ("SSL", Security::Tls)])?;
        let security = if element.flag("use_secure_auth") { secure.unwrap_or(Security::Tls) } else { Security::None };
        let logs_in = element.flag("use_auth");
        Ok(Self {
            host: read("server").ok_or_else(|| Error::new("the setting <server> is empty"))?,
            port: read("port").or((security == Security::Starttls).then_some(usual_port)).map(Port::Given),
            security,
            user: read("auth_user").filter(|_| logs_in),
            password: read("auth_password").filter(|_| logs_in),
        })
    }

    pub fn map<U>(&self, mut map: impl FnMut(&T) -> Result<U>) -> Result<Server<U>> {
        let host = map(&self.host)?;
        let port = self.port.as_ref().map(|port| port.map(&mut map)).transpose()?;
        let [user, password] = [&self.user, &self.password].map(|option| option.as_ref().map(&mut map).transpose());
        Ok(Server { host, port, security: self.security, user: user?, password: password? })
    }
}

impl Server<String> {
    pub fn send(&self, message: &Message, host: &dyn Host) -> Result<()> {
        prepare_tls();
        let name = self.host.trim();
        let tls = || TlsParameters::new(name.into()).map_err(|cause| failure("cannot prepare TLS", &cause));
        let (tls, usual_port) = match self.security {
            Security::Starttls => (Tls::Required(tls()?), 587),
            Security::Tls => (Tls::Wrapper(tls()?), 465),
            Security::None => (Tls::None, 25),
        };
        let port = port::number(self.port.as_ref(), usual_port)?;
        let mut transport = SmtpTransport::builder_dangerous(name).port(port).tls(tls).timeout(Some(PATIENCE));
        if let Some(user) = self.user.as_ref().filter(|user| !user.is_empty()) {
            let password = host.secret(self.password.as_deref().unwrap_or_default())?;
            transport = transport.credentials(Credentials::new(user.clone(), password));
        }
        let sent = transport.build().send(message);
        sent.map(drop).map_err(|cause| failure(format!("cannot send the mail through {name}:{port}"), &cause))
    }
}
