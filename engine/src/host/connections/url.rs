//! Takes a connection's URL apart: `scheme://user:password@host:port/database?name=value`, or `scheme:database?name=value`.
//!
//! No error here quotes the URL or a part of it: in one that is malformed, any part may be a piece of the password.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use samovar_plugin_api::database::{Address, Secret};
use samovar_plugin_api::{Error, Result, substitute};

use super::{Lookup, jdbc};
use crate::template::{Piece, pieces, sole_variable};

/// How many variables may stand for one another before one holds the URL.
const MAX_INDIRECTION: usize = 16;

/// Follows a variable that is the whole URL to the URL that it holds.
pub fn whole(template: &str, variable: Lookup) -> String {
    let inner = |template: &String| variable(sole_variable(template.trim())?);
    std::iter::successors(Some(template.to_owned()), inner).take(MAX_INDIRECTION).last().unwrap_or_default()
}

/// Fills in variables with their values escaped, so that each stays within the part where it stands.
pub fn fill(template: &str, variable: Lookup) -> Result<String> {
    let filled = |piece| match piece {
        Piece::Literal(text) => Ok(text.to_owned()),
        Piece::Variable(text) => Ok(utf8_percent_encode(&substitute(text, variable)?, NON_ALPHANUMERIC).to_string()),
    };
    pieces(template).into_iter().map(filled).collect()
}

pub fn parse(url: &str) -> Result<Address> {
    let (scheme, rest) = split_scheme(url.trim())?;
    let mut address = if scheme == "jdbc" { jdbc::parse(rest)? } else { after_scheme(scheme, rest)? };
    for (name, value) in std::mem::take(&mut address.options) {
        add_option(&mut address, name, value);
    }
    Ok(address)
}

/// The user and the password may come as options, as they do in JDBC.
pub fn add_option(address: &mut Address, name: String, value: String) {
    match name.to_ascii_lowercase().as_str() {
        "user" => address.user = Some(value),
        "password" => address.password = Some(Secret::new(value)),
        _ => address.options.push((name, value)),
    }
}

pub fn split_scheme(url: &str) -> Result<(String, &str)> {
    let is_name = |scheme: &str| {
        !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte))
    };
    let (scheme, rest) = url.split_once(':').unwrap_or_default();
    Some((unescape(scheme)?.to_ascii_lowercase(), rest)).filter(|(scheme, _)| is_name(scheme)).ok_or_else(|| {
        Error::new("the URL does not start with the kind of database")
            .with_help("write it as `postgres://user@host/database` or `sqlite:sales.db`")
    })
}

pub fn after_scheme(scheme: String, rest: &str) -> Result<Address> {
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut address = Address { scheme, ..Address::default() };
    let options = query.split('&').filter(|option| !option.is_empty());
    let options = options.map(|option| option.split_once('=').unwrap_or((option, "")));
    if let Some(place) = place.strip_prefix("//") {
        if address.scheme == "sqlite" {
            // Other programs disagree on whether `sqlite:///a` is an absolute path.
            return Err(Error::new("an SQLite URL has no `//`").with_help("write `sqlite:a.db` or `sqlite:/data/a.db`"));
        }
        let (authority, database) = place.split_once('/').unwrap_or((place, ""));
        let cut_short = !place.contains(['/', '@']) && query.contains('@');
        if cut_short || database.contains('@') || options.clone().any(|(name, _)| name.contains('@')) {
            return Err(needs_escapes("the URL has an `@` after its host"));
        }
        let (login, server) = authority.rsplit_once('@').unwrap_or(("", authority));
        set_login(&mut address, login, ':')?;
        set_server(&mut address, server)?;
        address.database = unescape(database)?;
    } else {
        address.database = unescape(place)?;
    }
    address.options = options.map(|(name, value)| Ok((unescape(name)?, unescape(value)?))).collect::<Result<_>>()?;
    Ok(address)
}

pub fn set_login(address: &mut Address, login: &str, separator: char) -> Result<()> {
    let (user, password) = login.split_once(separator).unwrap_or((login, ""));
    address.user = Some(unescape(user)?).filter(|user| !user.is_empty());
    address.password = Some(unescape(password)?).filter(|password| !password.is_empty()).map(Secret::new);
    Ok(())
}

/// From `host`, `host:port` or `[::1]:port`. A port that is empty or -1 is the usual one.
pub fn set_server(address: &mut Address, server: &str) -> Result<()> {
    let (host, port) = split_port(server);
    let (host, port) = (unescape(host)?, unescape(port)?);
    let (host, port) = match (host.trim(), port.trim()) {
        // One variable may hold both.
        (host, "" | "-1") if !host.starts_with('/') => split_port(host),
        both => both,
    };
    let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    address.host = Some(host.to_owned()).filter(|host| !host.is_empty());
    address.port = match port {
        "" | "-1" => None,
        port => Some(port.parse().map_err(|_| needs_escapes("the URL's port is no number up to 65535"))?),
    };
    Ok(())
}

fn split_port(server: &str) -> (&str, &str) {
    server.rsplit_once(':').filter(|(host, _)| host.ends_with(']') || !host.contains(':')).unwrap_or((server, ""))
}

pub fn unescape(part: &str) -> Result<String> {
    let text = percent_decode_str(part).decode_utf8();
    text.map(Into::into).map_err(|_| needs_escapes("the URL has a `%` escape that is not UTF-8"))
}

fn needs_escapes(fault: &str) -> Error {
    Error::new(fault)
        .with_help("within a part, write `@ / ? %` as `%40 %2F %3F %25`; the key `password` needs no escapes")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn hosts_and_ports() {
        let cases = [
            ("pg://[::1]:5/d", Some("::1"), Some(5)),
            ("pg://[::1]/d", Some("::1"), None),
            ("pg://%3A%3A1:5/d", Some("::1"), Some(5)),
            ("pg://h%3A7:/d", Some("h"), Some(7)),
            ("pg://h:-1/d", Some("h"), None),
            ("pg://%2Frun%2Fpg/d", Some("/run/pg"), None),
            ("pg:///d", None, None),
            ("PG:d", None, None),
        ];
        for (url, host, port) in cases {
            let address = parse(url).unwrap();
            assert_eq!((address.host.as_deref(), address.port), (host, port), "{url}");
            assert_eq!((&*address.scheme, &*address.database), ("pg", "d"));
        }
    }

    #[test]
    fn a_variable_that_is_the_whole_url_is_taken_apart() {
        let variable = |name: &str| Some(if name == "URL" { "pg://h/${DB}" } else { "a?b" }.to_owned());
        assert_eq!(parse(&fill(&whole("${URL}", &variable), &variable).unwrap()).unwrap().database, "a?b");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn values_stay_in_their_parts(values in prop::array::uniform4("(%4|[a0@/?:&=#;\\\\ é]){1,8}"), host in "[a@?\\\\]{1,5}") {
            let variable = |name: &str| Some(name.parse().map_or(&host, |index: usize| &values[index]).clone());
            let address = parse(&fill("pg://${0}:%%1%%@${host}:1/${2}?o=${3}", &variable).unwrap()).unwrap();
            let [user, password, database, option] = values.clone();
            let (user, password, options) = (Some(user), Some(Secret::new(password)), vec![("o".into(), option)]);
            let (scheme, host, port) = ("pg".into(), Some(host.clone()), Some(1));
            prop_assert_eq!(address, Address { scheme, host, port, database, user, password, options, folder: "".into() });
        }

        #[test]
        fn a_password_without_escapes_is_understood_or_refused(password in "[1x@/?:#]{0,6}") {
            let password = format!("{password}zq");
            match parse(&format!("pg://ann:{password}@host/db")) {
                Ok(address) => prop_assert_eq!(address.password, Some(Secret::new(password))),
                Err(error) => prop_assert!(!error.to_string().contains("zq")),
            }
        }

        #[test]
        fn no_text_makes_it_panic(start in "(pg|jdbc:(oracle:thin|sqlserver|jtds:sqlserver|mysql)):(//)?", rest in "[a1@/?:;={}%$\\[\\]é(]{0,16}") {
            let url = fill(&(start + &rest), &|_| None).unwrap();
            prop_assert!(crate::secrets::spotting::passwords(&url).into_iter().all(|span| url.get(span).is_some()));
            prop_assert!(parse(&url).map_or(true, |address| !address.scheme.is_empty()));
        }
    }
}
