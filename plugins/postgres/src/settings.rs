//! An address and its options, under Samovar's, libpq's and JDBC's names.

use std::path::PathBuf;
use std::time::Duration;

use samovar_plugin_api::database::{Address, Secret};
use samovar_plugin_api::{Error, Result};
use samovar_sql::options::Given;
use samovar_sql::tls::Tls;

const OPTIONS: [&str; 10] = [
    "tls",
    "tls-ca",
    "tls-cert",
    "tls-key",
    "connect-timeout",
    "read-timeout",
    "keep-alive",
    "search-path",
    "application-name",
    "options",
];

/// Options of other clients that change no result here, as [`plain`] spells them.
const WITHOUT_EFFECT: &str = "adaptivefetch assumeminserverversion autosave binarytransfer cancelsignaltimeout \
    cleanupsavepoints databasemetadatacachefields defaultfetchsize defaultrowfetchsize disablecolumnsanitiser \
    fallbackapplicationname hostrecheckseconds keepalivescount keepalivesidle keepalivesinterval loadbalancehosts \
    loggerfile loggerlevel loglevel logunclosedconnections preferquerymode preparedstatementcachequeries \
    preparedstatementcachesizemib preparethreshold protocolversion receivebuffersize rewritebatchedinserts \
    sendbuffersize sslcompression stringtype tcpnodelay usecursorfetch";

#[derive(Clone, Debug)]
pub struct Settings {
    /// A name, an IP address, or the path of a socket.
    pub host: String,
    pub port: u16,
    pub database: String,
    pub user: String,
    pub password: Option<Secret>,
    pub tls: Tls,
    /// With [`Tls::Verify`], the certificate must also name the host.
    pub checks_name: bool,
    pub issuers: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub connect_timeout: Option<Duration>,
    pub read_timeout: Option<Duration>,
    pub keep_alive: bool,
    pub application: String,
    pub search_path: Option<String>,
    /// Settings of the server, such as `-c work_mem=64MB`.
    pub server_options: Option<String>,
}

impl Settings {
    pub fn of(address: &Address) -> Result<Self> {
        if address.scheme == "redshift" {
            return Err(Error::new("Redshift lacks the savepoints, COPY and arrays that the PostgreSQL driver needs")
                .with_help("give the connection an `odbc:` URL with Amazon's ODBC driver"));
        }
        let mut settings = Self {
            host: address.host.clone().filter(|host| !host.is_empty()).unwrap_or_else(|| "localhost".into()),
            port: address.port.unwrap_or(5432),
            database: address.database.clone(),
            user: address.user.clone().unwrap_or_default(),
            password: address.password.clone(),
            tls: Tls::Verify,
            checks_name: true,
            issuers: None,
            certificate: None,
            key: None,
            connect_timeout: Some(Duration::from_secs(15)),
            read_timeout: None,
            keep_alive: true,
            application: "samovar".into(),
            search_path: None,
            server_options: None,
        };
        let mut protection = Protection::default();
        let errors = address.options.iter().filter_map(|(name, value)| {
            let option = Given { name, value };
            settings.take(option, address, &mut protection).err()
        });
        Error::all(errors).map_or(Ok(()), Err)?;
        settings.protect(&protection);
        if settings.user.is_empty() {
            settings.user = std::env::var("USER").or_else(|_| std::env::var("USERNAME")).unwrap_or_default();
        }
        if settings.database.is_empty() {
            settings.database = settings.user.clone();
        }
        if settings.is_socket() && !settings.host.contains("/.s.PGSQL.") {
            settings.host = format!("{}/.s.PGSQL.{}", settings.host.trim_end_matches('/'), settings.port);
        }
        Ok(settings)
    }

    fn take(&mut self, option: Given, address: &Address, protection: &mut Protection) -> Result<()> {
        let Given { name, value } = option;
        let seconds = || option.limit("seconds").map(|limit| limit.map(Duration::from_secs));
        let path = || Some(address.folder.join(value));
        match (plain(name).as_str(), value) {
            ("tls", _) => *protection = Protection { tls: Some(Tls::parse(value)?), ..Protection::default() },
            ("sslmode", _) => {
                let modes = [
                    ("disable", Tls::Off),
                    ("allow", Tls::Try),
                    ("prefer", Tls::Try),
                    ("require", Tls::Encrypt),
                    ("verify-ca", Tls::Verify),
                    ("verify-full", Tls::Verify),
                ];
                protection.tls = Some(option.one_of(&modes)?);
                protection.issuer_only = ["require", "verify-ca"].iter().any(|mode| mode.eq_ignore_ascii_case(value));
            }
            ("ssl", _) => {
                protection.tls = Some(if value.is_empty() || option.flag()? { Tls::Verify } else { Tls::Off });
                protection.issuer_only = false;
            }
            ("sslfactory", _) => {
                protection.trusts_all = option.one_of(&[
                    ("org.postgresql.ssl.NonValidatingFactory", true),
                    ("org.postgresql.ssl.DefaultJavaSSLFactory", false),
                    ("org.postgresql.ssl.LibPQFactory", false),
                    ("org.postgresql.ssl.jdbc4.LibPQFactory", false),
                ])?;
            }
            ("sslrootcert", "system") => (self.issuers, protection.tls) = (None, Some(Tls::Verify)),
            ("tlsca" | "sslrootcert", _) => self.issuers = path(),
            ("tlscert" | "sslcert", _) => self.certificate = path(),
            ("tlskey" | "sslkey", _) => self.key = path(),
            ("connecttimeout" | "logintimeout", _) => self.connect_timeout = seconds()?,
            ("readtimeout" | "sockettimeout", _) => self.read_timeout = seconds()?,
            ("keepalive" | "keepalives" | "tcpkeepalive", _) => self.keep_alive = option.flag()?,
            ("searchpath" | "currentschema", _) => self.search_path = Some(value.into()),
            ("applicationname", _) => self.application = value.into(),
            ("options", _) => self.server_options = Some(value.into()),
            ("host", _) => self.host = value.into(),
            ("port", _) => self.port = value.parse().map_err(|_| option.invalid())?,
            ("dbname", _) => self.database = value.into(),
            ("user", _) => self.user = value.into(),
            ("password", _) => self.password = Some(Secret::new(value)),
            ("channelbinding" | "gssencmode", "disable" | "prefer") => {}
            ("targetsessionattrs" | "targetservertype", "any") => {}
            ("clientencoding" | "charset" | "characterencoding", _) if plain(value) == "utf8" => {}
            (known, _) if WITHOUT_EFFECT.split(' ').any(|name| name == known) => {}
            _ => {
                let error = Error::new(format!("the PostgreSQL driver does not support the option `{name}`"));
                return Err(error.suggesting(name, "options", OPTIONS));
            }
        }
        Ok(())
    }

    fn protect(&mut self, protection: &Protection) {
        let names_files = self.issuers.is_some() || self.certificate.is_some();
        let address = Address { host: Some(self.host.clone()), ..Address::default() };
        self.checks_name = !protection.issuer_only;
        self.tls = match protection.tls.unwrap_or_else(|| Tls::default_for(&address, names_files)) {
            // The server offers no TLS on a socket.
            _ if self.is_socket() => Tls::Off,
            Tls::Verify if protection.trusts_all => Tls::Encrypt,
            // As in libpq, `require` checks the issuer once one is named.
            Tls::Encrypt if protection.issuer_only && self.issuers.is_some() => Tls::Verify,
            tls => tls,
        };
    }

    pub fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// The server, for messages.
    pub fn place(&self) -> String {
        match &self.host {
            host if self.is_socket() => host.clone(),
            host if host.contains(':') => format!("[{host}]:{}", self.port),
            host => format!("{host}:{}", self.port),
        }
    }

    pub fn identity(&self) -> String {
        let host = match self.host.as_str() {
            "127.0.0.1" | "::1" => "localhost".to_owned(),
            path if self.is_socket() => path.to_owned(),
            name => name.to_lowercase(),
        };
        let place = Self { host, ..self.clone() }.place();
        // A session has one search path, and names mean other tables under another.
        let path = self.search_path.as_ref().map(|path| format!("?search-path={path}")).unwrap_or_default();
        format!("postgres://{}@{place}/{}{path}", self.user, self.database)
    }
}

/// What the options say of TLS, which is settled once all are read.
#[derive(Default)]
struct Protection {
    tls: Option<Tls>,
    issuer_only: bool,
    trusts_all: bool,
}

/// One spelling for `application-name`, `application_name` and `ApplicationName`.
fn plain(name: &str) -> String {
    name.replace(['-', '_'], "").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(options: &str) -> Result<Settings> {
        let options = options.split('&').filter_map(|option| option.split_once('='));
        let options = options.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Settings::of(&Address { host: Some("db.example".into()), options, ..Address::default() })
    }

    #[test]
    fn a_later_option_decides_the_protection() {
        for (options, expected) in [
            ("", (Tls::Verify, true)),
            ("host=localhost", (Tls::Off, true)),
            ("host=localhost&tls-ca=ca.pem", (Tls::Verify, true)),
            ("tls=try&ssl=true", (Tls::Verify, true)),
            ("tls=try&sslfactory=org.postgresql.ssl.NonValidatingFactory&ssl=true", (Tls::Encrypt, true)),
            ("sslfactory=org.postgresql.ssl.NonValidatingFactory&tls=verify", (Tls::Verify, true)),
            ("sslmode=require", (Tls::Encrypt, false)),
            ("sslmode=require&sslrootcert=ca.pem", (Tls::Verify, false)),
            ("sslmode=verify-ca&sslmode=verify-full", (Tls::Verify, true)),
        ] {
            let settings = settings(options).unwrap();
            assert_eq!((settings.tls, settings.checks_name), expected, "{options}");
        }
    }

    #[test]
    fn only_options_without_effect_are_passed_over() {
        assert!(settings("reWriteBatchedInserts=true&stringtype=unspecified&client_encoding=UTF-8").is_ok());
        assert_eq!(settings("readOnly=true&sslmode=yes&channel_binding=require").unwrap_err().split().len(), 3);
    }
}
