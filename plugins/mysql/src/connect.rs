//! Reaches a server and logs in, or says why that failed.

use std::io::ErrorKind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use mysql::consts::CapabilityFlags;
use mysql::{Conn, DriverError, OptsBuilder, SslOpts};
use samovar_plugin_api::{Error, Result};
use samovar_sql::tls::Tls;

use crate::errors::plain_words;
use crate::settings::Settings;

/// Prepared statements that are kept: a few sizes for each of a dozen steps.
const STATEMENTS: usize = 128;
const KEEP_ALIVE_MILLIS: u32 = 60_000;

pub fn connect(settings: &Settings) -> Result<Conn> {
    if let Some(path) = settings.issuers.as_ref().filter(|_| settings.tls == Tls::Verify) {
        std::fs::File::open(path).map_err(|cause| Error::io("read the certificates in", path, &cause))?;
    }
    // The client's own time-out leaves out the name look-up and the handshake.
    let ((sender, receiver), own) = (mpsc::channel(), settings.clone());
    let attempt = move || drop(sender.send(log_in(&own)));
    thread::Builder::new().name("mysql-connect".into()).spawn(attempt).map_err(Error::new)?;
    let outcome = receiver.recv_timeout(settings.connect_timeout).unwrap_or_else(|cause| match cause {
        RecvTimeoutError::Timeout => Err(DriverError::ConnectTimeout.into()),
        RecvTimeoutError::Disconnected => Err(DriverError::UnexpectedPacket.into()),
    });
    outcome.map_err(|cause| {
        let (cause, help) = explain(&cause, settings);
        Error::new(format!("cannot connect to {}: {cause}", settings.place())).with_help(help)
    })
}

fn log_in(settings: &Settings) -> mysql::Result<Conn> {
    let options = OptsBuilder::new()
        .ip_or_hostname(Some(settings.socket.as_ref().map_or(settings.host.as_str(), |_| "localhost")))
        .tcp_port(settings.port)
        .socket(settings.socket.as_ref().map(|path| path.to_string_lossy()))
        .prefer_socket(false)
        .user(Some(&settings.user))
        .pass(settings.password.as_ref().map(|password| password.reveal()))
        .db_name(Some(&settings.database).filter(|name| !name.is_empty()))
        .tcp_connect_timeout(Some(settings.connect_timeout))
        .tcp_keepalive_time_ms(settings.keep_alive.then_some(KEEP_ALIVE_MILLIS))
        .stmt_cache_size(STATEMENTS)
        .additional_capabilities(CapabilityFlags::CLIENT_FOUND_ROWS);
    let tls = match settings.tls {
        Tls::Off => None,
        Tls::Verify => Some(SslOpts::default().with_root_cert_path(settings.issuers.clone())),
        Tls::Encrypt | Tls::Try => Some(SslOpts::default().with_danger_accept_invalid_certs(true)),
    };
    // An old server may offer only versions of TLS that are no longer spoken.
    let lacks_tls = |cause: &mysql::Error| match cause {
        mysql::Error::DriverError(cause) => *cause == DriverError::TlsNotSupported,
        mysql::Error::MySqlError(_) => false,
        _ => true,
    };
    match Conn::new(options.clone().ssl_opts(tls)) {
        Err(cause) if settings.tls == Tls::Try && lacks_tls(&cause) => Conn::new(options),
        outcome => outcome,
    }
}

/// The cause, and what to do about it.
fn explain(cause: &mysql::Error, settings: &Settings) -> (String, &'static str) {
    const RUNS: &str = "check the host and the port, and that a MySQL or MariaDB server runs there";
    const ISSUER: &str =
        "name the file with its issuer's certificate by `tls-ca=FILE`, or do without the check by `tls=encrypt`";
    let words = plain_words(cause);
    match cause {
        mysql::Error::MySqlError(cause) => match cause.code {
            1045 | 1698 => (words, "check the user and the password, and that the user may connect from this host"),
            1049 => (format!("there is no database `{}`", settings.database), "check its name, or create it"),
            1044 => (words, "check the database's name, and that the user has been granted access to it"),
            3159 => (words, "add `tls=verify` to the URL"),
            _ => (words, "the server turned the connection down; its log may say more"),
        },
        mysql::Error::DriverError(DriverError::ConnectTimeout) => (
            format!("the server did not answer within {:?}", settings.connect_timeout),
            "check the host, the port and any firewall, or wait longer with `connect-timeout=SECONDS`",
        ),
        mysql::Error::DriverError(DriverError::CouldNotConnect(Some((_, words, kind)))) => match kind {
            ErrorKind::ConnectionRefused => ("the connection was refused".into(), RUNS),
            _ if settings.socket.is_some() => (words.clone(), "check the socket's path, and that the server runs"),
            _ if words.contains("lookup address") => ("the host is unknown".into(), "check the spelling of its name"),
            _ => (words.clone(), RUNS),
        },
        mysql::Error::DriverError(DriverError::TlsNotSupported) => (
            "the server offers no TLS".into(),
            "turn it on there, or on a network that you trust add `tls=off` to the URL",
        ),
        mysql::Error::DriverError(DriverError::UnknownAuthPlugin(_) | DriverError::CleartextPluginDisabled) => {
            (words, "give the user a password by `caching_sha2_password` or `mysql_native_password`")
        }
        _ if words.contains("not valid for name") || words.contains("NotValidForName") => (
            format!("the server's certificate does not name the host ({words})"),
            "connect by a name that is in the certificate, or do without the check by `tls=encrypt`",
        ),
        _ if words.contains("UnknownIssuer") || words.contains("BadSignature") => {
            ("the server's certificate has no trusted issuer".into(), ISSUER)
        }
        _ if words.contains("ProtocolVersion") => (
            "the server offers only versions of TLS before 1.2".into(),
            "update it, or on a network that you trust add `tls=off` to the URL",
        ),
        _ if words.contains("certificate") => (words, ISSUER),
        _ => (words, RUNS),
    }
}
