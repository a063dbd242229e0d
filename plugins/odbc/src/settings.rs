//! From an address to a connection string.

mod vendors;

#[cfg(test)]
mod tests;

use std::hash::{DefaultHasher, Hash, Hasher};

use samovar_plugin_api::database::{Address, Dialect, fill};
use samovar_plugin_api::{Error, Result};
use samovar_sql::tls::Tls;

use crate::keywords::{self, Keywords, is_secret};
use crate::product::Product;
use crate::servers::{self, Server};

/// JDBC options that only tune a Java driver, in lower case.
const TUNING: [&str; 12] = [
    "defaultrowprefetch",
    "defaultfetchsize",
    "logintimeout",
    "oracle.jdbc.readtimeout",
    "oracle.net.connect_timeout",
    "preparesql",
    "responsebuffering",
    "selectmethod",
    "sendstringparametersasunicode",
    "sockettimeout",
    "usecursors",
    "usentlmv2",
];

/// What the driver manager knows of.
#[derive(Default)]
pub struct Installed {
    pub drivers: Vec<String>,
    /// Data sources, each with its driver.
    pub sources: Vec<(String, String)>,
}

impl Installed {
    pub fn here() -> Result<Self> {
        let manager = crate::handles::manager()?;
        let (drivers, sources) = (manager.drivers().map_err(Error::new)?, manager.data_sources().map_err(Error::new)?);
        Ok(Self {
            drivers: drivers.into_iter().map(|driver| driver.description).collect(),
            sources: sources.into_iter().map(|source| (source.server_name, source.driver)).collect(),
        })
    }
}

pub struct Settings {
    pub product: Product,
    pub dialect: Dialect,
    pub identity: String,
    /// The connection string. That a driver is missing shows only here, so a pipeline can be planned without it.
    pub text: Result<String>,
    /// What no message may show.
    pub secrets: Vec<String>,
}

/// The options that nothing has taken yet.
struct Options(Vec<(String, String)>);

impl Options {
    /// The last value under any of `names`, in any case.
    fn take(&mut self, names: &[&str]) -> Option<String> {
        let is_named = |(key, _): &mut (String, String)| names.iter().any(|name| name.eq_ignore_ascii_case(key));
        self.0.extract_if(.., is_named).last().map(|(_, value)| value).filter(|value| !value.is_empty())
    }

    fn flag(&mut self, name: &str) -> Result<Option<bool>> {
        let flag = |value: String| match value.to_lowercase().as_str() {
            "true" | "yes" | "y" => Ok(true),
            "false" | "no" | "n" => Ok(false),
            _ => Err(Error::new(format!("the option `{name}` is `true` or `false`")).with_value(value)),
        };
        self.take(&[name]).map(flag).transpose()
    }
}

impl Settings {
    pub fn of(address: &Address, installed: &Installed) -> Result<Self> {
        let address = &unpacked(address)?;
        let server = servers::ALL.iter().find(|server| server.schemes.contains(&address.scheme.as_str()));
        let server = server.ok_or_else(|| Error::new(format!("ODBC has no scheme `{}`", address.scheme)))?;
        let (mut options, mut keywords) = (Options(address.options.clone()), Keywords::default());
        let (named, dialect) = (options.take(&["driver"]), options.take(&["dialect"]));
        let tls = options.take(&["tls"]).map(|tls| Tls::parse(&tls)).transpose()?;

        // A lone name is a data source, though Oracle also has aliases of its own.
        let source = installed.sources.iter().find(|(name, _)| name.eq_ignore_ascii_case(&address.database));
        let is_source =
            address.host.is_none() && named.is_none() && (source.is_some() || server.product != Product::Oracle);
        let driver = match is_source {
            true => source.map(|(_, driver)| driver),
            false => named.as_ref().or_else(|| server.newest(&installed.drivers)),
        };
        let reader = driver.map_or(server.product, |driver| Product::of_driver(driver));
        let product = match dialect {
            Some(name) => product_named(&name)?,
            None if server.product == Product::Standard => reader,
            None => server.product,
        };

        let mut instance = None;
        if is_source {
            if address.database.is_empty() {
                return Err(Error::new("the URL names no data source and no driver").with_help(FORMS));
            }
            keywords.set("DSN", &address.database);
        } else {
            keywords.set("Driver", driver.map_or("", String::as_str));
        }
        keywords.set("UID", address.user.as_deref().unwrap_or_default());
        keywords.set("PWD", address.password.as_ref().map_or("", |password| password.reveal()));
        match reader {
            Product::SqlServer => instance = vendors::sql_server(address, is_source, tls, &mut options, &mut keywords)?,
            Product::Oracle => instance = vendors::oracle(address, is_source, tls, &mut options, &mut keywords)?,
            _ => {
                if !is_source {
                    locate(server, address, reader, &mut keywords);
                }
                vendors::others(reader, address, tls, &mut options, &mut keywords)?;
            }
        }
        options.take(&TUNING);
        for (key, value) in &options.0 {
            // Drivers ignore what they do not know, which would hide a JDBC option that matters.
            if address.scheme != "odbc" && !key.starts_with(|letter: char| letter.is_ascii_uppercase()) {
                let help = "to pass a keyword to the ODBC driver, start it with a capital letter";
                return Err(Error::new(format!("`{}` has no option `{key}`", address.scheme)).with_help(help));
            }
            keywords.set(key, value);
        }

        let text = keywords.spell(reader)?;
        let is_missing = |driver: &&String| {
            !driver.contains('/') && !installed.drivers.iter().any(|known| known.eq_ignore_ascii_case(driver))
        };
        let text = match (driver, named.as_ref().filter(is_missing)) {
            (_, Some(name)) => Err(Error::new(format!("no ODBC driver `{name}` is installed")).suggesting(
                name,
                "drivers",
                installed.drivers.iter().map(String::as_str),
            )),
            (None, _) if is_source => Err(Error::new(format!("there is no ODBC data source `{}`", address.database))
                .with_help("add it to ~/.odbc.ini; `odbcinst -q -s` lists those that there are")),
            (None, _) if address.scheme == "odbc" => Err(Error::new("the URL names no ODBC driver").with_help(FORMS)),
            (None, _) => Err(Error::new(format!("no ODBC driver for `{}` is installed", address.scheme)).with_help(
                format!("install {}, or name one that `odbcinst -q -d` lists with the option `driver`", server.driver),
            )),
            _ => Ok(text),
        };
        let mut dialect = product.dialect();
        if product == Product::Standard {
            dialect.folds = server.folds;
        }
        let identity = identity(server, address, instance, named, &options);
        Ok(Self { product, dialect, identity, text, secrets: keywords.secrets() })
    }
}

const FORMS: &str = "write it as `odbc:DSN`, or as `odbc://user@host:port/database?driver=NAME`";

/// A whole connection string may stand for a data source's name. Messages show that name, so it is taken apart.
fn unpacked(address: &Address) -> Result<Address> {
    if address.scheme != "odbc" || address.host.is_some() || !address.database.contains('=') {
        return Ok(address.clone());
    }
    let malformed = || Error::new("the ODBC connection string is malformed").with_help(FORMS);
    let mut options = Options(keywords::parse(&address.database).ok_or_else(malformed)?);
    let database = options.take(&["DSN"]).unwrap_or_default();
    Ok(Address { database, options: [options.0, address.options.clone()].concat(), ..address.clone() })
}

fn product_named(name: &str) -> Result<Product> {
    Product::NAMED.iter().find(|(known, _)| *known == name).map(|(_, product)| *product).ok_or_else(|| {
        let error = Error::new("the option `dialect` is not valid").with_value(name);
        error.suggesting(name, "choices", Product::NAMED.map(|(name, _)| name))
    })
}

fn locate(server: &Server, address: &Address, reader: Product, keywords: &mut Keywords) {
    let port = address.port.or(server.port).map(|port| port.to_string()).unwrap_or_default();
    let database = match reader {
        Product::Sqlite if !address.database.is_empty() => address.folder.join(&address.database).display().to_string(),
        _ => address.database.clone(),
    };
    let values = [("host", address.host.as_deref().unwrap_or_default()), ("port", &port), ("database", &database)];
    server.keywords.iter().for_each(|(key, template)| keywords.set(key, fill(template, &values)));
}

fn identity(
    server: &Server,
    address: &Address,
    instance: Option<String>,
    driver: Option<String>,
    rest: &Options,
) -> String {
    let user = address.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
    let host = address.host.as_deref().unwrap_or_default().to_lowercase();
    let usual = match server.product {
        Product::SqlServer => Some(1433),
        Product::Oracle => Some(1521),
        _ => server.port,
    };
    let port = address.port.filter(|port| Some(*port) != usual).map(|port| format!(":{port}")).unwrap_or_default();
    let instance = instance.map(|name| format!("/{name}")).unwrap_or_default();
    let place =
        format!("{}://{user}{host}{port}{instance}/{}", server.schemes[0], address.database.trim_start_matches(':'));
    // Where the URL leaves it open, any keyword may be the one that tells two databases apart.
    let telling: Vec<_> = rest.0.iter().filter(|(key, _)| !is_secret(key)).collect();
    if !host.is_empty() && !address.database.is_empty() || telling.is_empty() && driver.is_none() {
        return place;
    }
    let mut hasher = DefaultHasher::new();
    (telling, driver, &address.folder).hash(&mut hasher);
    format!("{place}#{:08x}", hasher.finish() as u32)
}
