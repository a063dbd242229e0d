//! What a file asks of the machine and of whoever runs it: folders, variables and connections.

use indexmap::IndexMap;
use samovar_plugin_api::{Error, substitute};
use samovar_toolkit::paths::{is_of_windows, plain};
use serde_json::Value;

use super::examine::Part;
use super::{Finding, Weight};
use crate::job::rests_on_a_variable;
use crate::model::Header;
use crate::references::Foresight;
use crate::template::pieces;

/// Each with the first step or entry that uses it.
pub type Variables = IndexMap<String, Option<String>>;

/// In these, `${` is the language's own.
const CODE: [&str; 3] = ["rhai", "javascript", "condition"];

fn texts<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| texts(item, found)),
        Value::Object(table) => table.values().for_each(|item| texts(item, found)),
        _ => {}
    }
}

/// Calls `visit` with each text of the file that may hold variables, once those that have values are filled in.
fn each_text(header: &Header, parts: &[Part], foresight: &Foresight, mut visit: impl FnMut(Option<&str>, &str)) {
    let resources = &foresight.resources;
    let mut connections = header.connections.clone();
    for (name, connection) in &mut connections {
        if let Some(shared) = resources.settings.environment.connections.get(name) {
            *connection = std::mem::take(connection).overridden_by(shared.clone());
        }
    }
    let shared = (None, serde_json::json!([connections, header.log_tables]));
    let own = parts.iter().map(|part| {
        let mut options = part.options.clone();
        part.schema.visit_texts(&CODE, &mut options, &mut String::clear);
        (Some(part.name.as_str()), options)
    });
    for (part, options) in own.chain([shared]) {
        let mut found = Vec::new();
        texts(&options, &mut found);
        for text in found {
            let filled =
                text.contains(['$', '%']).then(|| substitute(text, &|name| resources.variables.get(name)).ok());
            visit(part, filled.flatten().as_deref().unwrap_or(text));
        }
    }
}

pub fn windows_paths(header: &Header, parts: &[Part], foresight: &Foresight) -> Vec<Finding> {
    let mut findings = Vec::new();
    each_text(header, parts, foresight, |part, text| {
        // A connection's URL has its scheme before the path.
        let path = if part.is_none() { text.split_once(':').map_or(text, |(_, path)| path) } else { text };
        if cfg!(windows)
            || path.contains('\n')
            || !is_of_windows(path)
            || foresight.resources.settings.environment.paths.apply(path).is_some()
        {
            return;
        }
        let plain = plain(path);
        let folders: Vec<&str> = plain.split('/').collect();
        let start = folders[..(folders.len() - 1).min(if plain.starts_with("//") { 4 } else { 2 })].join("\\");
        let finding = Finding::new(Weight::Need, part, format!("a Windows path starts with {start}")).with_detail(path);
        findings.push(finding.with_help(format!("say where that is on this machine: --map-path '{start}=FOLDER'")));
    });
    findings.dedup();
    findings
}

/// Those with no value, but for the `declared` parameters and the variables of a calling job.
pub fn variables(header: &Header, parts: &[Part], foresight: &Foresight, declared: &[String]) -> Variables {
    let mut awaited = Variables::new();
    each_text(header, parts, foresight, |part, text| {
        for name in pieces(text).into_iter().filter_map(|piece| piece.name()) {
            let is_name =
                !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_.-".contains(letter));
            if is_name && !name.starts_with("Internal.") && !declared.iter().any(|known| known == name) {
                awaited.entry(name.to_owned()).or_insert(part.map(str::to_owned));
            }
        }
    });
    awaited
}

/// The names under the options `variables` and `params`, which give other files their values.
pub fn set_variables(parts: &[Part]) -> Vec<String> {
    let lists = parts.iter().flat_map(|part| [&part.options["variables"], &part.options["params"]]);
    let names = |list: &Value| match list {
        Value::Object(table) => table.keys().cloned().collect(),
        Value::Array(items) => items.iter().filter_map(|item| Some(item["name"].as_str()?.to_owned())).collect(),
        _ => Vec::new(),
    };
    lists.flat_map(names).collect()
}

/// What is wrong with each connection that is used, short of connecting. A variable or a path is told elsewhere.
pub fn connections(header: &Header, parts: &mut [Part], foresight: &Foresight) -> Vec<(Option<String>, Error)> {
    let logged = header.log_tables.runs.iter().chain(&header.log_tables.parts);
    let mut used: Variables = logged.map(|table| (table.connection.clone(), None)).collect();
    for Part { name, options, schema, .. } in parts {
        schema.visit_texts(&["connection"], options, &mut |connection| {
            _ = used.entry(connection.clone()).or_insert(Some(name.clone()))
        });
    }
    let resources = &foresight.resources;
    let fault = |(name, part): (String, _)| {
        let name = substitute(&name, &|name| resources.variables.get(name)).ok()?;
        let error = resources.connections.resolve(&name, &resources.variables).err()?;
        (!rests_on_a_variable(&error) && !error.value.as_deref().is_some_and(is_of_windows)).then_some((part, error))
    };
    used.into_iter().filter_map(fault).collect()
}

/// The error without the name of its connection, so that it is the same for all.
pub fn without_name(error: &Error) -> Error {
    let cause = error.message.strip_prefix("connection `").and_then(|rest| rest.split_once(": "));
    let help = "give the connection another `url` in samovar.toml";
    Error::new(cause.map_or(&*error.message, |(_, cause)| cause)).with_help(help)
}

pub fn of_connection(part: Option<&str>, error: &Error) -> Finding {
    let cause = without_name(error).message.clone();
    let (cause, help) = match cause.strip_prefix("no driver takes ") {
        Some(scheme) => (
            format!("a connection to {scheme} needs an ODBC driver"),
            "install the ODBC plugin and the database's driver, as docs/databases/odbc.md says",
        ),
        None if cause.contains("jdbc.properties") => (
            "a connection is a JNDI name".to_owned(),
            "name the folder of jdbc.properties in KETTLE_JNDI_ROOT, or give the connection a `url` in samovar.toml",
        ),
        None => (cause, "declare the connection in samovar.toml, or in Kettle's shared.xml"),
    };
    let name = error.key.as_ref().and_then(|key| key.strip_prefix("connections."));
    Finding::new(Weight::Need, part, cause).with_help(help).with_detail(name.unwrap_or_default())
}
