//! Merges three ways: what differs between the values before and after an edit is changed in the file's tables.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use samovar_plugin_api::{Error, Result};
use serde_json::{Map, Value};
use toml_edit::{Item, Key, RawString, Table};

use super::{Level, are_tables, inline, lists, text};

pub struct Merge<'a> {
    /// The key of the steps or entries.
    pub parts: &'a str,
    /// The names that they had.
    pub origins: &'a HashMap<String, String>,
}

/// Whether an editor would see no difference.
pub fn alike(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| alike(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.keys().filter(|key| has_a_place(key)).eq(other.keys().filter(|key| has_a_place(key)))
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|other| alike(one, other)))
        }
        _ => one == other,
    }
}

/// JavaScript moves the keys that are whole numbers to the front, so their order says nothing.
pub fn has_a_place(key: &str) -> bool {
    !key.parse::<u32>().is_ok_and(|number| number.to_string() == key)
}

impl Merge<'_> {
    /// Changes the `item` under `key` of a table of this `level`.
    pub fn item(&self, item: &mut Item, level: Level, key: &str, before: Option<&Value>, after: &Value) -> Result<()> {
        let names = (level == Level::Root && [self.parts, "canvas"].contains(&key)).then_some(self.origins);
        if names.is_none() && before.is_some_and(|before| alike(before, after)) {
            return Ok(());
        }
        match (&mut *item, after) {
            (Item::Table(table), Value::Object(after)) if !(table.is_dotted() && after.is_empty()) => {
                // A table of dotted keys has its comment above the first of them, whichever that comes to be.
                let has_no_heading = table.is_dotted() && level.below(key) == Level::Lines && names.is_none();
                let comment = has_no_heading.then(|| swap_first_comment(table, "")).flatten();
                self.table(item, level.below(key), before, after, names)?;
                if let Some((table, comment)) = item.as_table_mut().zip(comment) {
                    let own = swap_first_comment(table, "").unwrap_or_default();
                    swap_first_comment(table, &format!("{comment}{own}"));
                }
                Ok(())
            }
            (Item::Value(toml_edit::Value::InlineTable(table)), Value::Object(after))
                if !(table.is_dotted() && after.is_empty()) =>
            {
                self.table(item, Level::Inline, before, after, names)
            }
            (Item::ArrayOfTables(tables), Value::Array(after)) if are_tables(after) => {
                lists::merge_tables(self, tables, before, after)
            }
            (Item::Value(toml_edit::Value::Array(items)), Value::Array(after)) => {
                lists::merge_values(self, items, (level != Level::Inline).then_some(key), before, after)
            }
            (Item::Value(old), _) => {
                let level = if level == Level::Inline { level } else { Level::Lines };
                let mut new = same_kind(old, after).map_or_else(|| level.item(key, after), |new| Ok(new.into()))?;
                new.as_value_mut().into_iter().for_each(|new| *new.decor_mut() = old.decor().clone());
                *item = new;
                Ok(())
            }
            _ => level.item(key, after).map(|new| *item = new),
        }
    }

    /// `names` tells where the keys come from, if they are the names of steps or entries.
    pub fn table(
        &self,
        item: &mut Item,
        level: Level,
        before: Option<&Value>,
        after: &Map<String, Value>,
        names: Option<&HashMap<String, String>>,
    ) -> Result<()> {
        let before = before.and_then(Value::as_object);
        let Some(table) = item.as_table_like_mut() else { return Ok(()) };
        let keys: Vec<Key> = table.iter().filter_map(|(key, _)| table.key(key).cloned()).collect();
        let mut old: IndexMap<String, (Key, Item)> = IndexMap::new();
        for key in keys {
            let item = table.get_mut(key.get()).map(std::mem::take).unwrap_or_default();
            old.insert(key.get().to_owned(), (key, item));
        }
        table.clear();
        let count = old.len();

        let renamed = before.filter(|_| names.is_none()).and_then(|before| renamed_key(before, after));
        let successors: HashMap<&str, &str> = (after.keys().map(String::as_str))
            .filter_map(|key| match (names, renamed) {
                (Some(names), _) => Some((names.get(key)?.as_str(), key)),
                (None, Some((from, to))) if to == key => Some((from, key)),
                (None, _) => Some((key, key)),
            })
            .collect();
        let mut entries: IndexMap<String, (Key, Item)> = IndexMap::new();
        for (name, (key, mut item)) in old {
            let earlier = before.and_then(|before| before.get(&name));
            if let Some(&new) = successors.get(name.as_str()) {
                let was_value = item.is_value();
                self.item(&mut item, level, new, earlier, &after[new])?;
                let key = match (was_value == item.is_value(), new == name) {
                    (true, true) => key,
                    (true, false) => Key::new(new).with_leaf_decor(key.leaf_decor().clone()),
                    (false, _) => Key::new(new),
                };
                entries.insert(new.to_owned(), (key, item));
            } else if earlier.is_none() && !after.contains_key(&name) {
                entries.insert(name, (key, item));
            }
        }

        let is_ordered = |key: &&str| names.is_some() || has_a_place(key);
        let was: Vec<&str> = (before.into_iter().flat_map(Map::keys))
            .filter_map(|name| successors.get(name.as_str()).copied())
            .filter(is_ordered)
            .collect();
        let stayed: HashSet<&str> = was.iter().copied().collect();
        let mut is_moved = !after.keys().map(String::as_str).filter(|key| stayed.contains(key)).eq(was.iter().copied());
        if is_moved {
            let place = |key: &String| after.keys().position(|known| known == key).unwrap_or(usize::MAX);
            entries.sort_by_cached_key(|key, _| place(key));
        }
        let (mut next, kept) = (0, entries.len());
        for (key, value) in after {
            if let Some(index) = entries.get_index_of(key) {
                next = if is_ordered(&key.as_str()) { next.max(index + 1) } else { next };
            } else if names.is_some() || before.and_then(|before| before.get(key)).is_none_or(|was| !alike(was, value))
            {
                let at = if is_ordered(&key.as_str()) { next } else { entries.len() };
                is_moved |= names.is_some() && at < entries.len();
                entries.shift_insert(at, key.clone(), (Key::new(key), level.item(key, value)?));
                next += usize::from(at == next);
            }
        }

        let has_other_keys = kept != count || kept != entries.len() || is_moved;
        let mut is_below_a_heading = false;
        for (mut key, mut entry) in entries.into_values() {
            // Lines stand above all headings, whatever their order here.
            if is_moved && is_below_a_heading && level == Level::Sections {
                give_a_heading(&mut key, &mut entry);
            }
            is_below_a_heading |= entry.as_table().is_some_and(|table| !table.is_dotted());
            // What both kinds of table have in common would drop the spelling of the key.
            match (&mut *item, entry) {
                (Item::Table(table), entry) => drop(table.insert_formatted(&key, entry)),
                (Item::Value(toml_edit::Value::InlineTable(table)), Item::Value(value)) => {
                    table.insert_formatted(&key, value);
                }
                _ => return Err(Error::new(format!("`{key}` cannot be written where it stands"))),
            }
        }
        if is_moved && level != Level::Root {
            text::renumber(item);
        }
        if has_other_keys {
            settle(item, level, count == 0);
        }
        Ok(())
    }
}

/// A decimal number stays one, and so does a date or a long whole number that an editor holds as text.
fn same_kind(old: &toml_edit::Value, new: &Value) -> Option<toml_edit::Value> {
    match (old, new) {
        (toml_edit::Value::Float(_), Value::Number(number)) => {
            let float = number.as_f64().filter(|float| float.abs() < 1e15)?;
            inline(&float.into()).ok()
        }
        (toml_edit::Value::Integer(old), Value::String(text)) if old.value().unsigned_abs() >= 1 << 53 => {
            text.parse::<i64>().ok().map(Into::into)
        }
        (toml_edit::Value::Datetime(_), Value::String(text)) => {
            text.parse::<toml_edit::Datetime>().ok().filter(|date| date.to_string() == *text).map(Into::into)
        }
        _ => None,
    }
}

/// The old and the new name of the one key that has changed its name, and neither its place nor its value.
fn renamed_key<'a>(before: &'a Map<String, Value>, after: &'a Map<String, Value>) -> Option<(&'a str, &'a str)> {
    let mut pairs = before.iter().zip(after).filter(|((old, _), (new, _))| old != new);
    let ((old, was), (new, is)) = pairs.next().filter(|_| before.len() == after.len() && pairs.next().is_none())?;
    alike(was, is).then_some((old, new))
}

/// Puts `comment` above the first line of `table`, and gives what stood there, without the line's indentation.
fn swap_first_comment(table: &mut Table, comment: &str) -> Option<String> {
    table.iter_mut().find_map(|(mut key, item)| match item {
        Item::Table(inner) if inner.is_dotted() => swap_first_comment(inner, comment),
        Item::Value(_) => {
            let prefix = text::of(key.leaf_decor().prefix()).to_owned();
            let (old, indent) = prefix.split_at(prefix.rfind('\n').map_or(0, |end| end + 1));
            key.leaf_decor_mut().set_prefix(format!("{comment}{indent}"));
            Some(old.to_owned())
        }
        _ => None,
    })
}

fn give_a_heading(key: &mut Key, item: &mut Item) {
    if let Item::Value(toml_edit::Value::InlineTable(inline)) = item {
        let suffix = inline.decor().suffix().cloned().unwrap_or_default();
        let mut table = std::mem::take(inline).into_table();
        table.decor_mut().set_prefix(format!("\n{}", text::of(key.leaf_decor().prefix())));
        table.decor_mut().set_suffix(suffix);
        *item = Item::Table(table);
        key.leaf_decor_mut().clear();
    }
    item.as_table_mut().into_iter().for_each(|table| table.set_dotted(false));
}

/// Mends the looks of a table that has gained or lost keys.
fn settle(item: &mut Item, level: Level, was_empty: bool) {
    let is_bare = |table: &Table| {
        ![table.decor().prefix(), table.decor().suffix()].into_iter().any(|part| text::of(part).contains('#'))
    };
    match item {
        Item::Table(table) if table.is_empty() => table.set_implicit(false),
        Item::Table(table) if was_empty && level == Level::Sections && is_bare(table) => table.set_implicit(true),
        Item::Value(toml_edit::Value::InlineTable(table)) => {
            let breaks = |part: Option<&RawString>| text::of(part).contains('\n');
            let has_lines = table.get_values().iter().any(|(keys, value)| {
                breaks(value.decor().suffix()) || keys.iter().any(|key| breaks(key.leaf_decor().prefix()))
            });
            if !has_lines && !breaks(Some(table.trailing())) {
                table.fmt();
                table.set_trailing("");
            }
        }
        _ => {}
    }
}
