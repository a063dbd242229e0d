//! Which fields the step is to have: the user's own, and after them the file's other columns.

use std::collections::{HashMap, HashSet};

use samovar_reading::header::Matching;
use samovar_reading::inference::{declared, name_of, named};
use samovar_toolkit::guessing::{Subject, quoted};

use super::Proposal;

pub fn subjects(proposal: &mut Proposal, names: Vec<String>) -> Vec<Subject> {
    let key = |name: &str| name.trim().to_lowercase();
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
