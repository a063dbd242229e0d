//! Which fields the step is to have: the user's own, and after them the file's other columns.

use std::collections::{HashMap, HashSet};

use samovar_plugin_api::inference::{Options, Probe};
use samovar_toolkit::guessing::{Subject, quoted};
use serde_json::Value;

use super::Proposal;
use crate::input::options::Matching;

pub fn named(name: &str) -> Options {
    Options::from_iter([("name".into(), name.into())])
}

pub fn name_of(field: &Options) -> &str {
    field.get("name").and_then(Value::as_str).unwrap_or_default()
}

/// The entries of `fields` that the user has written.
pub fn declared(probe: &Probe) -> Vec<Options> {
    let entries = probe.options.get("fields").and_then(Value::as_array).into_iter().flatten();
    entries.filter_map(|entry| entry.as_object().cloned().or(entry.as_str().map(named))).collect()
}

pub fn subjects(proposal: &mut Proposal, names: Vec<String>) -> Vec<Subject> {
    let key = |name: &str| name.trim().to_lowercase();
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|name| !seen.insert(key(name))) {
        let (name, second) = (quoted(name), quoted(&format!("{name}_1")));
        proposal.inference.remarks.push(format!("several columns are named {name}; the second becomes {second}"));
    }

    let own = declared(proposal.probe);
    let mut free: HashMap<String, Vec<usize>> = HashMap::new();
    names.iter().enumerate().rev().for_each(|(column, name)| free.entry(key(name)).or_default().push(column));
    let by_name: Vec<_> = own.iter().map(|field| free.get_mut(&key(name_of(field))).and_then(Vec::pop)).collect();
    let (reading, found) = (&proposal.request.reading, by_name.iter().flatten().count());
    let goes_by_name = reading.header
        && match reading.matching {
            Matching::Name => true,
            Matching::Position => false,
            Matching::NameOrPosition | Matching::NameThenPosition => found == own.len() || found == names.len(),
        };
    let taken: HashSet<usize> =
        if goes_by_name { by_name.iter().flatten().copied().collect() } else { (0..own.len()).collect() };
    for (field, _) in own.iter().zip(&by_name).filter(|(_, column)| goes_by_name && column.is_none()) {
        proposal.inference.remarks.push(format!("the file has no column for the field {}", quoted(name_of(field))));
    }

    let new = names.iter().enumerate().filter(|(column, _)| !taken.contains(column));
    let new = new.map(|(_, name)| Subject { field: named(name), is_declared: false });
    own.into_iter().map(|field| Subject { field, is_declared: true }).chain(new).collect()
}
