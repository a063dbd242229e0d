//! What to tell the user when no driver takes a URL.

use std::sync::Arc;

use samovar_plugin_api::Error;
use samovar_plugin_api::database::Driver;

const JAVA_ONLY: [(&str, &str); 4] =
    [("hypersonic", "Hypersonic"), ("hsqldb", "Hypersonic"), ("h2", "H2"), ("derby", "Derby")];
const THROUGH_ODBC: [&str; 6] = ["odbc", "db2", "oracle", "mssql", "mssqlnative", "sqlserver"];

pub fn error(connection: &str, scheme: &str, drivers: &[Arc<dyn Driver>]) -> Error {
    let overriding = |url: &str| {
        let key = toml_edit::Key::new(connection);
        format!("in a samovar.toml in the pipeline's folder or above it:\n\n[connections.{key}]\nurl = \"{url}\"")
    };
    if let Some((_, name)) = JAVA_ONLY.iter().find(|(known, _)| *known == scheme) {
        let help = format!("use another database in its place, {}", overriding("sqlite:data.db"));
        return Error::new(format!("only Java programs can open a database of {name}")).with_help(help);
    }
    if THROUGH_ODBC.contains(&scheme) {
        return Error::new(format!("`{scheme}:` needs the ODBC plugin, which is not installed"))
            .with_help("add its library, libsamovar_odbc, with `samovar plugin install`");
    }
    let known: Vec<String> = drivers.iter().flat_map(|driver| driver.schemes()).collect();
    let help = match samovar_plugin_api::closest(scheme, known.iter().map(String::as_str)) {
        Some(close) => format!("did you mean `{close}:`?"),
        None => format!(
            "there are drivers for `{}`; the ODBC plugin reaches other databases, {}",
            known.join("`, `"),
            overriding("odbc:DATA_SOURCE")
        ),
    };
    Error::new(format!("no driver takes `{scheme}:`")).with_help(help)
}
