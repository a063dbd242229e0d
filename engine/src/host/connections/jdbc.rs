//! JDBC's URLs, which Kettle's generic and JNDI connections hold. Each gets the scheme of the Kettle type that it matches.

use samovar_plugin_api::database::Address;
use samovar_plugin_api::{Error, Result};

use super::url::{after_scheme, set_login, set_server, split_scheme, unescape};
use crate::secrets::spotting::end_of_property;

/// The option that makes a driver behave as its JDBC counterpart does when nothing is said.
pub fn habit(scheme: &str) -> Option<(&'static str, &'static str)> {
    match scheme {
        "sqlite" => Some(("dates", "milliseconds")),
        // A data source says for itself how it is protected.
        "odbc" => None,
        _ => Some(("tls", "try")),
    }
}

/// `url` is what follows `jdbc:`.
pub fn parse(url: &str) -> Result<Address> {
    let (kind, rest) = split_scheme(url)?;
    let mut address = match kind.as_str() {
        "sqlserver" => with_properties("mssqlnative", rest)?,
        "jtds" => {
            let (server, rest) = split_scheme(rest)?;
            with_properties(if server == "sqlserver" { "mssql" } else { &server }, rest)?
        }
        "odbc" | "db2" => with_properties(&kind, rest)?,
        "oracle" => oracle(rest)?,
        // No driver takes these, so only their kind matters.
        "h2" | "hsqldb" | "derby" => Address { scheme: kind, ..Address::default() },
        _ => after_scheme(kind, rest)?,
    };
    address.options.splice(..0, habit(&address.scheme).map(|(name, value)| (name.into(), value.into())));
    Ok(address)
}

/// `//host\instance:port/database;name=value;name={value}`.
fn with_properties(scheme: &str, url: &str) -> Result<Address> {
    let (place, mut rest) = url.split_once(';').unwrap_or((url, ""));
    let mut address = after_scheme(scheme.to_owned(), place)?;
    while let Some((name, after)) = rest.split_once('=') {
        let (value, after) = after.split_at(end_of_property(after).unwrap_or(after.len()));
        let braced = value.strip_prefix('{').and_then(|value| value.strip_suffix('}'));
        let value = unescape(&braced.map_or_else(|| value.to_owned(), |value| value.replace("}}", "}")))?;
        let name = name.trim_start_matches(';').trim();
        match name.to_ascii_lowercase().as_str() {
            "databasename" | "database" => address.database = value,
            "servername" => address.host = Some(value),
            "portnumber" | "port" => {
                address.port = Some(value.parse().map_err(|_| Error::new("the URL's port is no number up to 65535"))?);
            }
            "instancename" => address.options.push(("instance".into(), value)),
            "username" => address.user = Some(value),
            _ => address.options.push((name.to_owned(), value)),
        }
        rest = after;
    }
    match rest.trim_matches([';', ' ']) {
        "" => Ok(address),
        _ => Err(Error::new("the URL ends in a property that has no `=`")),
    }
}

/// `thin:user/password@` and then `host:port:SID`, `//host:port/service`, a descriptor or an alias. As in Kettle's own
/// Oracle connections, the database is `:SID` or `/service` where there is a host.
fn oracle(url: &str) -> Result<Address> {
    let malformed =
        || Error::new("the Oracle URL has no `@`").with_help("write `jdbc:oracle:thin:@//host:1521/service`");
    let (login, target) = split_scheme(url)?.1.rsplit_once('@').ok_or_else(malformed)?;
    let mut address = Address { scheme: "oracle".into(), ..Address::default() };
    set_login(&mut address, login, '/')?;
    let target = target.strip_prefix("//").unwrap_or(target);
    let start = target.find('/').or_else(|| target.rfind(':')).filter(|_| !target.trim_start().starts_with('('));
    let (server, database) = target.split_at(start.unwrap_or(0));
    set_server(&mut address, server)?;
    address.database = unescape(database)?;
    Ok(address)
}

#[cfg(test)]
mod tests {
    use super::super::url::parse;

    #[test]
    fn the_usual_spellings() {
        let cases = [
            ("postgresql://h:5/d?user=u&password=p%26&ssl=true", "postgresql u p& h 5 d tls=try ssl=true"),
            ("postgresql:d", "postgresql - - - - d tls=try"),
            ("mysql://h/d?useSSL=false", "mysql - - h - d tls=try useSSL=false"),
            ("sqlite:/data/a.db", "sqlite - - - - /data/a.db dates=milliseconds"),
            ("sqlserver://h\\i:5;databaseName=d;user=u;password={a;}}b};", "mssqlnative u a;}b h\\i 5 d tls=try"),
            ("jtds:sqlserver://h:5/d;instance=i", "mssql - - h 5 d tls=try instance=i"),
            ("oracle:thin:@h:5:d", "oracle - - h 5 :d tls=try"),
            ("oracle:thin:u/p@//h:5/d", "oracle u p h 5 /d tls=try"),
            ("oracle:thin:@(DESCRIPTION=(A=b:c/d))", "oracle - - - - (DESCRIPTION=(A=b:c/d)) tls=try"),
            ("oracle:oci:@alias", "oracle - - - - alias tls=try"),
            ("odbc:source", "odbc - - - - source"),
        ];
        for (url, expected) in cases {
            let to = parse(&format!("jdbc:{url}")).unwrap();
            let (password, port) = (to.password.map(|it| it.reveal().to_owned()), to.port.map(|it| it.to_string()));
            let parts = [Some(to.scheme), to.user, password, to.host, port, Some(to.database)];
            let parts = parts.into_iter().map(|part| part.unwrap_or("-".into()));
            let options = to.options.iter().map(|(name, value)| format!("{name}={value}"));
            assert_eq!(parts.chain(options).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
