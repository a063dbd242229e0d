//! Tells which rows of a batch are about the same member of a dimension.

use std::collections::HashMap;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::database::Session;
use samovar_plugin_api::{Batch, Field, Result};
use samovar_toolkit::keys::KeyTable;

use super::{cut_before, integers, of_any_row};
use crate::keyed::{Keyed, Query, pick};

/// The distinct natural keys of some rows, numbered in the order in which they first come.
pub struct Members {
    pub of_row: Vec<u32>,
    /// The first row of each.
    pub firsts: Vec<u32>,
    pub keys: Batch,
}

impl Members {
    pub fn of(keyed: &Keyed, keys: &Batch) -> Result<Self> {
        let mut firsts = Vec::new();
        let of_row = KeyTable::default().insert(&keyed.identity().hashed(keys)?, |row| firsts.push(row as u32));
        Ok(Self { of_row, keys: pick(keys, &firsts)?, firsts })
    }
}

/// Cuts the piece if the database takes two members that were just inserted for one, as MySQL does `red` and `Red`.
/// `rows` are their first rows among `keys`, and rise.
pub fn check_apart(keyed: &Keyed, session: &mut dyn Session, key: &Field, keys: &Batch, rows: &[u32]) -> Result<()> {
    let new = pick(keys, rows)?;
    if !may_be_confused(keyed, &new)? {
        return Ok(());
    }
    let (mut finders, mut clash) = (HashMap::new(), None);
    let mut note = |members: &[u32], found: &Batch| {
        for (member, key) in members.iter().zip(&integers(key, found.column(0)?)?) {
            let finder = finders.entry(key).or_insert(*member);
            if finder != member {
                clash = clash.into_iter().chain([*member.max(finder)]).min();
                *finder = *member.min(finder);
            }
        }
        Ok(())
    };
    keyed.find(session, &Query { columns: vec![key.clone()], order: None }, &new, &mut note).map_err(of_any_row)?;
    clash.map_or(Ok(()), |member| Err(cut_before(rows[member as usize])))
}

/// Collations ignore case, accents and trailing spaces.
fn may_be_confused(keyed: &Keyed, keys: &Batch) -> Result<bool> {
    let texts: Vec<_> = keys.columns.iter().flatten().filter_map(|column| column.as_string_view_opt()).collect();
    if keys.len < 2 || texts.is_empty() {
        return Ok(false);
    }
    if texts.iter().flat_map(|column| column.iter().flatten()).any(|text| !text.is_ascii() || text.ends_with(' ')) {
        return Ok(true);
    }
    let mut folded = KeyTable::default();
    folded.insert(&keyed.identity().ignoring_case().hashed(keys)?, |_| {});
    Ok(folded.len() < keys.len)
}
