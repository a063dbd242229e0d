//! The keywords that are each vendor's own, and the JDBC options that stand for them.

use samovar_plugin_api::database::Address;
use samovar_plugin_api::{Error, Result};
use samovar_sql::tls::Tls;

use super::Options;
use crate::keywords::Keywords;
use crate::product::Product;
use crate::types::UNSIZED_TEXT;

/// Returns the name of the instance, if there is one.
pub fn sql_server(
    address: &Address,
    is_source: bool,
    tls: Option<Tls>,
    options: &mut Options,
    keywords: &mut Keywords,
) -> Result<Option<String>> {
    let instance = options.take(&["instance", "instanceName"]);
    if let Some(host) = &address.host {
        // A port wins over an instance, and Kettle writes the usual one whether or not it is meant.
        let is_named = instance.is_some() || host.contains('\\');
        let port = address.port.filter(|port| !is_named || *port != 1433).map(|port| format!(",{port}"));
        let instance = instance.as_ref().filter(|_| !host.contains('\\')).map(|name| format!("\\{name}"));
        keywords.set("Server", format!("tcp:{host}{}{}", instance.unwrap_or_default(), port.unwrap_or_default()));
    }
    if !is_source {
        keywords.set("Database", &address.database);
    }
    // Outside Windows, a domain account logs in with its Kerberos ticket.
    if options.flag("integratedSecurity")? == Some(true) {
        keywords.set("Trusted_Connection", "yes");
        keywords.remove(&["UID", "PWD"]);
    }
    if options.take(&["domain"]).is_some() {
        let help = "get a Kerberos ticket with `kinit`, and use `integratedSecurity=true` in place of `domain`";
        return Err(Error::new("SQL Server's ODBC driver cannot log in to a domain with a password").with_help(help));
    }
    let renamed: [(&str, &[&str]); 5] = [
        ("APP", &["applicationName", "appName"]),
        ("ApplicationIntent", &["applicationIntent"]),
        ("Authentication", &["authentication"]),
        ("HostnameInCertificate", &["hostNameInCertificate"]),
        ("Failover_Partner", &["failoverPartner"]),
    ];
    renamed.iter().for_each(|(key, names)| keywords.set(key, options.take(names).unwrap_or_default()));
    if options.flag("multiSubnetFailover")? == Some(true) {
        keywords.set("MultiSubnetFailover", "yes");
    }

    let trusting = options.flag("trustServerCertificate")? == Some(true);
    let encrypt = options.take(&["encrypt", "ssl"]).map(|value| value.to_lowercase());
    let tls = match encrypt.as_deref() {
        None => tls,
        Some("true" | "yes" | "mandatory" | "authenticate" | "strict") => Some(Tls::Verify),
        Some("require") => Some(Tls::Encrypt),
        Some("request") => Some(Tls::Try),
        Some("false" | "no" | "optional" | "off") => Some(Tls::Off),
        Some(other) => return Err(Error::new("the option `encrypt` or `ssl` is not valid").with_value(other)),
    };
    // A data source has settings of its own, which only a wish for protection overrides.
    let tls =
        if is_source { tls.filter(|tls| *tls != Tls::Try) } else { tls.or(Some(Tls::default_for(address, false))) };
    if let Some(tls) = tls {
        // Every SQL Server offers encryption, with a certificate of its own making if need be.
        let on = if encrypt.as_deref() == Some("strict") { "strict" } else { "yes" };
        keywords.set("Encrypt", if tls == Tls::Off { "no" } else { on });
        keywords.set("TrustServerCertificate", if tls == Tls::Verify && !trusting { "no" } else { "yes" });
    }
    Ok(instance.map(|name| name.to_lowercase()))
}

/// Returns the name of the service, if an option gives it.
pub fn oracle(
    address: &Address,
    is_source: bool,
    tls: Option<Tls>,
    options: &mut Options,
    keywords: &mut Keywords,
) -> Result<Option<String>> {
    // A point in decimals whatever the locale, and room for many rows in each fetch.
    keywords.set("NUM", "US");
    keywords.set("FBS", 1 << 20);
    let (database, service) = (address.database.trim(), options.take(&["service"]));
    let Some(host) = address.host.as_ref().filter(|_| !database.starts_with('(')) else {
        if !is_source {
            keywords.set("DBQ", database);
        }
        return leave_tls(tls, "its descriptor, alias or data source").map(|()| service);
    };
    let (key, name) = match service.as_deref().or(database.strip_prefix('/')) {
        Some(service) => ("SERVICE_NAME", service),
        None => ("SID", database.trim_start_matches(':')),
    };
    if name.is_empty() || [host, name].iter().any(|part| part.contains(['(', ')', '='])) {
        let help = "write `oracle://user@host/SID`, or `oracle://user@host?service=NAME`";
        return Err(Error::new("the URL has no valid host with a SID or a service").with_help(help));
    }
    // A port speaks either TCP or TCPS, so there is nothing to try.
    let (protocol, security) = match tls.unwrap_or_else(|| Tls::default_for(address, false)) {
        Tls::Verify => ("TCPS", "(SECURITY=(SSL_SERVER_DN_MATCH=yes))"),
        Tls::Encrypt => ("TCPS", "(SECURITY=(SSL_SERVER_DN_MATCH=no))"),
        Tls::Try | Tls::Off => ("TCP", ""),
    };
    let place = format!("(ADDRESS=(PROTOCOL={protocol})(HOST={host})(PORT={}))", address.port.unwrap_or(1521));
    keywords.set("DBQ", format!("(DESCRIPTION={place}(CONNECT_DATA=({key}={name})){security})"));
    Ok(service)
}

pub fn others(
    reader: Product,
    address: &Address,
    tls: Option<Tls>,
    options: &mut Options,
    keywords: &mut Keywords,
) -> Result<()> {
    match reader {
        Product::Postgres => {
            // No savepoints of the driver's own, results in pieces, arrays in one message, and values as they are.
            let fixed = [
                ("Protocol", "7.4-0"),
                ("UseDeclareFetch", "1"),
                ("Fetch", "8192"),
                ("BatchSize", "1000"),
                ("BoolsAsChar", "0"),
                ("LFConversion", "0"),
                ("ByteaAsLongVarBinary", "1"),
            ];
            fixed.iter().for_each(|(key, value)| keywords.set(key, value));
            keywords.set("MaxVarcharSize", UNSIZED_TEXT);
            let mode = tls.or(address.host.as_ref().map(|_| Tls::default_for(address, false))).map(|tls| match tls {
                Tls::Verify => "verify-full",
                Tls::Encrypt => "require",
                Tls::Try => "prefer",
                Tls::Off => "disable",
            });
            keywords.set("SSLmode", mode.unwrap_or_default());
            return Ok(());
        }
        Product::Sqlite => ["BigInt", "StepAPI", "NoCreat"].iter().for_each(|key| keywords.set(key, 1)),
        _ if address.scheme == "informix" => {
            keywords.set("Server", options.take(&["informixserver", "servername"]).unwrap_or_default())
        }
        _ => {}
    }
    leave_tls(tls, "the ODBC driver's own keywords")
}

/// Refuses to promise a protection that cannot be asked for.
fn leave_tls(tls: Option<Tls>, to: &str) -> Result<()> {
    match tls {
        Some(Tls::Verify | Tls::Encrypt) => {
            Err(Error::new("the option `tls` cannot protect this connection").with_help(format!("ask for TLS in {to}")))
        }
        _ => Ok(()),
    }
}
