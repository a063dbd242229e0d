//! `mysql://USER:PASSWORD@HOST:PORT/DATABASE?option=value&...`, with the options under their JDBC names too.

use std::path::PathBuf;
use std::time::Duration;

use samovar_plugin_api::database::{Address, Secret};
use samovar_plugin_api::{Error, Result};
use samovar_sql::options::Given;
use samovar_sql::tls::Tls;
use samovar_toolkit::calendar::Zone;

const OPTIONS: [&str; 9] = [
    "tls",
    "tls-ca",
    "connect-timeout",
    "keep-alive",
    "socket",
    "zero-dates",
    "tinyint1",
    "time-zone",
    "backslash-escapes",
];

/// JDBC options that change how a driver goes about its work, and no result.
const TUNING: &str = "allowMultiQueries allowPublicKeyRetrieval alwaysSendSetIsolation autoReconnect autoReconnectForPools \
    cacheCallableStmts cachePrepStmts cacheResultSetMetadata cacheServerConfiguration connectionAttributes defaultFetchSize \
    dontTrackOpenResources elideSetAutoCommits failOverReadOnly initialTimeout interactiveClient maintainTimeStats \
    maxAllowedPacket maxReconnects netTimeoutForStreamingResults noAccessToProcedureBodies nullCatalogMeansCurrent \
    nullNamePatternMatchesAll permitMysqlScheme prepStmtCacheSize prepStmtCacheSqlLimit rewriteBatchedStatements \
    socketTimeout tcpNoDelay tcpRcvBuf tcpSndBuf useBulkStmts useCompression useCursorFetch useInformationSchema \
    useJDBCCompliantTimezoneShift useLegacyDatetimeCode useLocalSessionState useLocalTransactionState useReadAheadInput \
    useServerPrepStmts useTimezone useUnbufferedInput useUnicode characterEncoding characterSetResults";

/// What `0000-00-00` is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZeroDates {
    Error,
    Null,
    YearOne,
}

/// What a `tinyint(1)` is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tinyint1 {
    /// It must be 0 or 1.
    Boolean,
    NonZero,
    Integer,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub says_mariadb: bool,
    pub host: String,
    pub port: u16,
    pub socket: Option<PathBuf>,
    pub database: String,
    pub user: String,
    pub password: Option<Secret>,
    pub tls: Tls,
    pub issuers: Option<PathBuf>,
    pub connect_timeout: Duration,
    pub keep_alive: bool,
    pub zero_dates: ZeroDates,
    pub tinyint1: Tinyint1,
    pub years_as_dates: bool,
    /// The zone of the server's wall-clock times with its name, unless it is that of the process.
    pub zone: Option<(String, Zone)>,
    pub backslash_escapes: Option<bool>,
}

/// What the options say of TLS. JDBC spreads that over several, in any order.
#[derive(Default)]
struct Protection {
    tls: Option<Tls>,
    verifies: Option<bool>,
}

impl Settings {
    pub fn of(address: &Address) -> Result<Self> {
        let host = address.host.as_deref().unwrap_or("localhost");
        let mut settings = Self {
            says_mariadb: address.scheme == "mariadb",
            host: host.to_lowercase(),
            port: address.port.unwrap_or(3306),
            socket: host.starts_with('/').then(|| host.into()),
            database: address.database.clone(),
            user: address.user.clone().unwrap_or_default(),
            password: address.password.clone(),
            tls: Tls::Verify,
            issuers: None,
            connect_timeout: Duration::from_secs(10),
            keep_alive: true,
            zero_dates: ZeroDates::Error,
            tinyint1: Tinyint1::Boolean,
            years_as_dates: true,
            zone: None,
            backslash_escapes: None,
        };
        let mut protection = Protection::default();
        for (name, value) in &address.options {
            settings.set(Given { name, value }, &mut protection, address)?;
        }
        settings.tls = match (protection.tls, protection.verifies) {
            (Some(Tls::Off), _) => Tls::Off,
            (Some(Tls::Verify), Some(false)) => Tls::Encrypt,
            (_, Some(true)) => Tls::Verify,
            (Some(tls), _) => tls,
            (None, _) => Tls::default_for(address, settings.issuers.is_some()),
        };
        Ok(settings)
    }

    /// Where the server is, for messages.
    pub fn place(&self) -> String {
        match &self.socket {
            Some(socket) => socket.display().to_string(),
            None if self.host.contains(':') => format!("[{}]:{}", self.host, self.port),
            None => format!("{}:{}", self.host, self.port),
        }
    }

    fn set(&mut self, option: Given, protection: &mut Protection, address: &Address) -> Result<()> {
        let Given { name, value } = option;
        let only = |tls| Protection { tls: Some(tls), verifies: None };
        match name.to_ascii_lowercase().as_str() {
            "tls" => *protection = only(Tls::parse(value)?),
            "sslmode" | "ssl-mode" => *protection = only(option.one_of(&SSL_MODES)?),
            "usessl" | "ssl" => protection.tls = Some(if option.flag()? { Tls::Verify } else { Tls::Off }),
            "requiressl" if option.flag()? => protection.tls = Some(Tls::Verify),
            "requiressl" => {}
            "verifyservercertificate" => protection.verifies = Some(option.flag()?),
            "trustservercertificate" => protection.verifies = Some(!option.flag()?),
            "tls-ca" => self.issuers = Some(address.folder.join(value)),
            "serversslcert" => {
                (self.issuers, protection.verifies) = (Some(address.folder.join(value)), Some(true));
            }
            "socket" | "localsocket" => self.socket = Some(address.folder.join(value)),
            "connect-timeout" => self.connect_timeout = duration(option, "seconds", Duration::from_secs)?,
            "connecttimeout" => self.connect_timeout = duration(option, "milliseconds", Duration::from_millis)?,
            "keep-alive" | "tcpkeepalive" => self.keep_alive = option.flag()?,
            "zero-dates" => {
                self.zero_dates = option.one_of(&[("error", ZeroDates::Error), ("null", ZeroDates::Null)])?
            }
            "zerodatetimebehavior" => self.zero_dates = option.one_of(&ZERO_BEHAVIORS)?,
            "tinyint1" => self.tinyint1 = option.one_of(&TINYINTS)?,
            "tinyint1isbit" => self.tinyint1 = if option.flag()? { Tinyint1::NonZero } else { Tinyint1::Integer },
            "yearisdatetype" => self.years_as_dates = option.flag()?,
            "time-zone" | "servertimezone" | "connectiontimezone" => {
                self.zone = if value == "LOCAL" { None } else { Some((value.to_owned(), Zone::named(value)?)) };
            }
            "backslash-escapes" => self.backslash_escapes = Some(option.flag()?),
            "useaffectedrows" | "allowloadlocalinfile" | "allowlocalinfile" if !option.flag()? => {}
            "jdbccomplianttruncation" if option.flag()? => {}
            "useaffectedrows" | "allowloadlocalinfile" | "allowlocalinfile" | "jdbccomplianttruncation" => {
                let help = "remove it: counts are matched rows, no value is cut to fit, and no local file is sent";
                return Err(Error::new(format!("the MySQL option `{name}={value}` is not supported")).with_help(help));
            }
            _ if TUNING.split_whitespace().any(|known| known.eq_ignore_ascii_case(name)) => {}
            _ => return Err(Error::new(format!("MySQL has no option `{name}`")).suggesting(name, "options", OPTIONS)),
        }
        Ok(())
    }
}

/// Public issuers are always trusted, so checking the issuer without the name would prove nothing.
const SSL_MODES: [(&str, Tls); 9] = [
    ("DISABLED", Tls::Off),
    ("PREFERRED", Tls::Try),
    ("REQUIRED", Tls::Encrypt),
    ("VERIFY_CA", Tls::Verify),
    ("VERIFY_IDENTITY", Tls::Verify),
    ("disable", Tls::Off),
    ("trust", Tls::Encrypt),
    ("verify-ca", Tls::Verify),
    ("verify-full", Tls::Verify),
];

const ZERO_BEHAVIORS: [(&str, ZeroDates); 4] = [
    ("exception", ZeroDates::Error),
    ("convertToNull", ZeroDates::Null),
    ("CONVERT_TO_NULL", ZeroDates::Null),
    ("round", ZeroDates::YearOne),
];

const TINYINTS: [(&str, Tinyint1); 3] =
    [("boolean", Tinyint1::Boolean), ("non-zero", Tinyint1::NonZero), ("integer", Tinyint1::Integer)];

/// The client has no way to say "no limit", so that is a very long one.
fn duration(option: Given, units: &str, of: fn(u64) -> Duration) -> Result<Duration> {
    Ok(of(option.limit(units)?.unwrap_or(u32::MAX.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(options: &str) -> Result<Settings> {
        let options = options.split('&').filter_map(|option| option.split_once('='));
        let options = options.map(|(name, value)| (name.into(), value.into())).collect();
        Settings::of(&Address { host: Some("db.example".into()), options, ..Address::default() })
    }

    #[test]
    fn the_jdbc_options_for_tls_work_together() {
        for (options, tls) in [
            ("", Tls::Verify),
            ("tls=try", Tls::Try),
            ("tls=try&useSSL=false", Tls::Off),
            ("tls=try&useSSL=true", Tls::Verify),
            ("tls=try&verifyServerCertificate=true", Tls::Verify),
            ("tls=try&verifyServerCertificate=false&useSSL=true", Tls::Encrypt),
            ("tls=try&sslMode=required", Tls::Encrypt),
            ("verifyServerCertificate=false&tls=verify", Tls::Verify),
        ] {
            assert_eq!(with(options).unwrap().tls, tls, "{options}");
        }
    }

    #[test]
    fn only_options_that_change_no_result_are_passed_over() {
        assert!(with("defaultFetchSize=500&useCursorFetch=true&characterEncoding=utf8&useAffectedRows=false").is_ok());
        assert!(with("allowLoadLocalInfile=true").unwrap_err().message.contains("not supported"));
        assert_eq!(with("zero-date=null").unwrap_err().help.as_deref(), Some("did you mean `zero-dates`?"));
    }
}
