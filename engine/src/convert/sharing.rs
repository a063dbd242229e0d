//! Moves the connections of a project's files into its `samovar.toml`.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use samovar_plugin_api::{Error, Result};
use toml_edit::{DocumentMut, Item, Table};

use super::places;
use crate::model::{Connection, Sensitive};
use crate::{AnyFile, Loaded, Registry, save};

/// Whether it leads to the same database whichever folder relative paths start at.
pub fn is_anchored(connection: &Connection) -> bool {
    let Some(Sensitive::Text(url)) = &connection.url else { return true };
    url.split_once(':').is_some_and(|(scheme, rest)| scheme != "sqlite" || places::is_anchored(rest))
}

/// The text of the project's file, which starts from the old project's `own`. The `files` lose what it takes over.
pub fn project_file(
    own: Option<&str>,
    mut files: Vec<&mut AnyFile>,
    registry: &Registry,
    notes: &mut Vec<String>,
) -> Result<String> {
    let mut document: DocumentMut = own.unwrap_or("format = 1\n").parse().map_err(Error::new)?;
    // The replacements are part of the new files.
    document.remove("replace");
    let mut stay = overridden(&document);
    let mut kinds: IndexMap<String, Vec<(Connection, usize)>> = IndexMap::new();
    for file in &mut files {
        for (name, connection) in &mut file.header_mut().connections {
            anchor(connection);
            let known = kinds.entry(name.to_lowercase()).or_default();
            match known.iter_mut().find(|(known, _)| known == connection) {
                Some((_, count)) => *count += 1,
                None => known.push((connection.clone(), 1)),
            }
            stay.extend((!is_anchored(connection)).then(|| name.to_lowercase()));
        }
    }
    for file in &mut files {
        if names_one_by_variable(file, registry) {
            let names = file.heading().header.connections.keys().map(|name| name.to_lowercase());
            stay.extend(names.filter(|name| kinds[name].len() > 1).collect::<Vec<_>>());
        }
    }
    kinds.values_mut().for_each(|known| known.sort_by_key(|(_, count)| std::cmp::Reverse(*count)));

    let mut shared: IndexMap<String, Connection> = IndexMap::new();
    for file in files {
        for (name, connection) in std::mem::take(&mut file.header_mut().connections) {
            let key = name.to_lowercase();
            if stay.contains(&key) {
                file.header_mut().connections.insert(name, connection);
                continue;
            }
            let rank = kinds[&key].iter().position(|(known, _)| *known == connection).unwrap_or_default();
            let numbered = (2..)
                .map(|number| format!("{name} {number}"))
                .filter(|other| !kinds.contains_key(&other.to_lowercase()));
            let new_name = std::iter::once(name.clone()).chain(numbered).nth(rank).expect("some name is free");
            if rank > 0 {
                rename(file, &key, &new_name, registry);
            }
            if !shared.keys().any(|known| known.to_lowercase() == new_name.to_lowercase()) {
                notes.extend(
                    (rank > 0)
                        .then(|| format!("the connection `{name}` differs between files, so one is now `{new_name}`")),
                );
                shared.insert(new_name, connection);
            }
        }
    }
    add_connections(&mut document, shared, registry)?;
    Ok(document.to_string())
}

/// The names, in lower case, of the connections for which the project's file has settings already.
fn overridden(document: &DocumentMut) -> HashSet<String> {
    let environments =
        document.get("environments").and_then(Item::as_table_like).into_iter().flat_map(|all| all.iter());
    let layers = environments.map(|(_, layer)| layer).chain([document.as_item()]);
    let tables = layers.filter_map(|layer| layer.get("connections")?.as_table_like());
    tables.flat_map(|table| table.iter().map(|(name, _)| name.to_lowercase())).collect()
}

/// A relative path in the project's file would start at that file's folder.
fn anchor(connection: &mut Connection) {
    let is_relative = !is_anchored(connection);
    if let Some(Sensitive::Text(url)) = &mut connection.url
        && let Some((scheme, path)) =
            url.split_once(':').filter(|(_, path)| is_relative && !path.starts_with(['$', '%']))
    {
        *url = format!("{scheme}:${{user.dir}}/{path}");
    }
}

fn each_name(file: &mut AnyFile, registry: &Registry, visit: &mut dyn FnMut(&mut String)) {
    file.parts_mut().into_iter().for_each(|mut part| part.visit_texts(&["connection"], registry, visit));
    let tables = &mut file.header_mut().log_tables;
    tables.runs.iter_mut().chain(&mut tables.parts).for_each(|table| visit(&mut table.connection));
}

fn names_one_by_variable(file: &mut AnyFile, registry: &Registry) -> bool {
    let mut found = false;
    each_name(file, registry, &mut |name| found |= name.contains("${"));
    // A script names it in a text of its own.
    file.parts_mut().into_iter().for_each(|mut part| {
        part.visit_texts(&["javascript"], registry, &mut |text| found |= text.contains("fireToDB"))
    });
    found
}

fn rename(file: &mut AnyFile, old: &str, new: &str, registry: &Registry) {
    each_name(file, registry, &mut |name| {
        if name.to_lowercase() == old {
            new.clone_into(name);
        }
    });
}

fn add_connections(
    document: &mut DocumentMut,
    connections: IndexMap<String, Connection>,
    registry: &Registry,
) -> Result<()> {
    let mut holder =
        Loaded::from_toml(Path::new("shared.toml"), String::new(), registry).map_err(|report| report.into_error())?;
    holder.pipeline.header.connections = connections;
    let written: DocumentMut =
        save::to_toml(&AnyFile::Transformation(holder), registry)?.parse().map_err(Error::new)?;
    for (name, connection) in written.get("connections").and_then(Item::as_table).into_iter().flatten() {
        let mut table = Table::new();
        table.set_implicit(true);
        let mut connection = connection.clone();
        connection.as_table_mut().into_iter().for_each(|table| table.set_position(None));
        document.entry("connections").or_insert(table.into())[name] = connection;
    }
    Ok(())
}
