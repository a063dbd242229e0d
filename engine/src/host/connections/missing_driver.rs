//! What to tell the user when no driver takes a URL.

use std::sync::Arc;

use samovar_plugin_api::database::Driver;
use samovar_plugin_api::{Error, closest};

const ONLY_JAVA: &str = "only Java programs can open a database of";
const JAVA_ONLY: [(&str, &str); 4] =
    [("hypersonic", "Hypersonic"), ("hsqldb", "Hypersonic"), ("h2", "H2"), ("derby", "Derby")];

/// Whether `error` is about a database for which there is not even an ODBC driver.
pub fn is_java_only(error: &Error) -> bool {
    error.message.contains(ONLY_JAVA)
}

pub fn error(connection: &str, scheme: &str, drivers: &[Arc<dyn Driver>]) -> Error {
    let overriding = |url: &str| {
        let key = toml_edit::Key::new(connection);
        format!("in a samovar.toml in the pipeline's folder or above it:\n\n[connections.{key}]\nurl = \"{url}\"")
    };
    if let Some((_, name)) = JAVA_ONLY.iter().find(|(known, _)| *known == scheme) {
        let help = format!("use another database in its place, {}", overriding("sqlite:data.db"));
        return Error::new(format!("{ONLY_JAVA} {name}")).with_help(help);
    }
    let known: Vec<String> = drivers.iter().flat_map(|driver| driver.schemes()).collect();
    let error = Error::new(format!("no driver takes `{scheme}:`"));
    // It is one letter from `mysql`, and no misspelling.
    let close = closest(scheme, known.iter().map(String::as_str)).filter(|_| scheme != "mssql");
    error.with_help(match close {
        Some(close) => format!("did you mean `{close}:`?"),
        None if known.iter().any(|known| known == "odbc") => {
            format!("reach it through an ODBC data source, {}", overriding("odbc:DATA_SOURCE"))
        }
        None => format!(
            "all but `{}` need the ODBC plugin, which is not installed: add its library, libsamovar_odbc, with \
             `samovar plugin install`",
            known.join("`, `")
        ),
    })
}
