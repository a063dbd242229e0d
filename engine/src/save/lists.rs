//! Merges lists. An item keeps its spelling and its comments wherever it goes.

use std::collections::{HashMap, VecDeque};

use samovar_plugin_api::Result;
use serde_json::Value;
use toml_edit::{Array, ArrayOfTables, Item};

use super::merge::Merge;
use super::{Level, inline, text, wrap};

/// What is written around an item of a list that has several lines.
#[derive(Clone, Default)]
struct Margins {
    /// From the line break before it, if it starts a line.
    above: String,
    /// The rest of its line, after its comma.
    beside: String,
}

pub fn merge_tables(merge: &Merge, tables: &mut ArrayOfTables, before: Option<&Value>, after: &[Value]) -> Result<()> {
    let before = items_of(before, tables.len());
    let mut old: Vec<Item> = std::mem::take(tables).into_iter().map(Item::Table).collect();
    let mut new = ArrayOfTables::new();
    for (source, value) in sources(before, after).into_iter().zip(after) {
        let mut item = source.map_or_else(|| Item::Table(Default::default()), |index| std::mem::take(&mut old[index]));
        merge.item(&mut item, Level::Lines, "", source.map(|index| &before[index]), value)?;
        new.extend(item.into_table());
    }
    let mut new = Item::ArrayOfTables(new);
    text::renumber(&mut new);
    *tables = new.into_array_of_tables().unwrap_or_default();
    Ok(())
}

/// `key` is that of the list's line, if it has one to itself.
pub fn merge_values(
    merge: &Merge,
    items: &mut Array,
    key: Option<&str>,
    before: Option<&Value>,
    after: &[Value],
) -> Result<()> {
    let before = items_of(before, items.len());
    let sources = sources(before, after);
    let mut new = Vec::new();
    for (source, value) in sources.iter().zip(after) {
        let Some((old, earlier)) = source.and_then(|index| items.get(index).zip(before.get(index))) else {
            new.push(inline(value)?);
            continue;
        };
        let mut item = Item::Value(old.clone());
        merge.item(&mut item, Level::Inline, "", Some(earlier), value)?;
        new.extend(item.into_value());
    }
    let is_in_place = sources.iter().copied().eq((0..items.len()).map(Some));
    let lines = margins(items).filter(|_| !is_in_place);
    items.clear();
    new.into_iter().for_each(|item| items.push_formatted(item));
    match lines {
        Some((opening, margins, closing)) => lay_out(items, &sources, opening, &margins, &closing),
        None if is_in_place => {}
        None => {
            items.fmt();
            key.into_iter().for_each(|key| wrap(key, items));
        }
    }
    Ok(())
}

/// The items before the edit, if they are those of the file.
fn items_of(before: Option<&Value>, count: usize) -> &[Value] {
    before.and_then(Value::as_array).filter(|items| items.len() == count).map_or(&[], Vec::as_slice)
}

/// For each item after the edit, the one that it was: an equal one, else one of its name, else that in its place.
fn sources(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    let (mut sources, mut is_taken) = (vec![None; after.len()], vec![false; before.len()]);
    let mut pair = |same_place: bool, mark: fn(&Value) -> String| {
        let place = |index| if same_place { index } else { 0 };
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, item) in before.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            free.entry((place(index), mark(item))).or_default().push_back(index);
        }
        for (index, source) in sources.iter_mut().enumerate().filter(|(_, source)| source.is_none()) {
            *source = free.get_mut(&(place(index), mark(&after[index]))).and_then(VecDeque::pop_front);
            source.iter().for_each(|source| is_taken[*source] = true);
        }
    };
    if before.len() == after.len() {
        pair(true, fingerprint);
    }
    pair(false, fingerprint);
    pair(false, |item| fingerprint(item.as_object().and_then(|table| table.values().next()).unwrap_or(item)));
    let mut next = 0;
    for source in &mut sources {
        if source.is_none() && is_taken.get(next) == Some(&false) {
            (*source, is_taken[next]) = (Some(next), true);
        }
        next = source.map_or(next, |index| index + 1);
    }
    sources
}

/// The same for values that differ only in the order of keys, or as `1` and `1.0` do.
fn fingerprint(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(fingerprint)).join(",")),
        Value::Object(table) => {
            let mut entries = Vec::from_iter(table.iter().map(|(key, item)| format!("{key:?}={}", fingerprint(item))));
            entries.sort_unstable();
            format!("{{{}}}", entries.join(","))
        }
        _ => value.to_string(),
    }
}

/// What follows the opening bracket on its line, the margins of each item, and what precedes the closing bracket.
/// A list of one line has none.
fn margins(items: &Array) -> Option<(String, Vec<Margins>, String)> {
    let mut gaps = vec![String::new()];
    for item in items {
        gaps.last_mut()?.push_str(text::of(item.decor().prefix()));
        gaps.push(text::of(item.decor().suffix()).to_owned());
    }
    gaps.last_mut()?.push_str(text::of(Some(items.trailing())));
    if !gaps.iter().any(|gap| gap.contains('\n')) {
        return None;
    }
    let gaps: Vec<(&str, &str)> = gaps.iter().map(|gap| gap.split_at(gap.find('\n').unwrap_or(0))).collect();
    let around = |pair: &[(&str, &str)]| Margins { above: pair[0].1.to_owned(), beside: pair[1].0.to_owned() };
    Some((gaps.first()?.0.to_owned(), gaps.windows(2).map(around).collect(), gaps.last()?.1.to_owned()))
}

fn lay_out(items: &mut Array, sources: &[Option<usize>], opening: String, margins: &[Margins], closing: &str) {
    let line_start = margins.iter().find_map(|margins| Some(&margins.above[margins.above.rfind('\n')?..]));
    let line_start = line_start.unwrap_or("\n  ");
    let fresh = Margins { above: line_start.to_owned(), beside: String::new() };
    // A comment runs to the end of its line, so what follows must start another.
    let joined = |beside: &str, above: &str, line_start: &str| match beside.contains('#') && !above.starts_with('\n') {
        true => format!("{beside}{line_start}"),
        false => format!("{beside}{above}"),
    };
    let mut beside = opening.as_str();
    for (item, source) in items.iter_mut().zip(sources) {
        let margins = source.map_or(&fresh, |index| &margins[index]);
        item.decor_mut().set_prefix(joined(beside, &margins.above, line_start));
        item.decor_mut().set_suffix("");
        beside = &margins.beside;
    }
    items.set_trailing(joined(beside, closing, "\n"));
    items.set_trailing_comma(items.trailing_comma() || margins.is_empty());
}
