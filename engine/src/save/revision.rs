//! Changes a file that a person has written, and only where its keys have changed.

use std::collections::HashMap;

use samovar_plugin_api::{Error, Result};
use serde_json::{Map, Value, json};
use toml_edit::Item;

use super::merge::{Merge, alike};
use super::text::Text;
use super::{Level, move_to_end};
use crate::Registry;
use crate::job::model::Job;
use crate::model::Pipeline;
use crate::schema::Schema;

/// The keys of a file before and after an edit. They may have defaults and long forms, in any order. What the file
/// holds and both lack stays in it.
pub struct Revision {
    pub before: Map<String, Value>,
    pub after: Map<String, Value>,
    /// For each step or entry that is not new, its name before.
    pub origins: HashMap<String, String>,
}

impl Revision {
    /// One in which no step or entry changes its name.
    pub fn new(before: Map<String, Value>, after: Map<String, Value>) -> Self {
        let names = before.get(parts_of(&before)).and_then(Value::as_object).into_iter().flat_map(Map::keys);
        Self { origins: names.map(|name| (name.clone(), name.clone())).collect(), before, after }
    }

    /// `toml` with the edit made. All else, comments and spellings too, stays as it is.
    pub fn apply(self, toml: &str, registry: &Registry) -> Result<String> {
        let Self { mut before, mut after, origins } = self;
        let parts = parts_of(&after);
        let names = |root: &Map<String, Value>| -> Vec<String> {
            root.get(parts).and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned().collect()
        };
        let (old, new) = (names(&before), names(&after));
        let keeps_its_names = old == new && new.iter().all(|name| origins.get(name) == Some(name));
        let mut text = Text::parse(toml)?;
        let tables = after.get_mut(parts).and_then(Value::as_object_mut);
        for (name, table) in tables.into_iter().flatten() {
            let origin = origins.get(name);
            let earlier = origin.and_then(|name| before.get_mut(parts)?.get_mut(name));
            // Most are untouched, and the schemas are what takes the time.
            if earlier.as_ref().is_none_or(|earlier| !alike(earlier, table)) {
                let written = origin.and_then(|name| text.document.get(parts)?.get(name));
                earlier.into_iter().chain([table]).for_each(|table| tidy_part(parts, table, written, registry));
            }
        }
        let [before, after] = [before, after].map(|root| tidy_root(root, parts));
        if keeps_its_names && alike(&before, &after) {
            return Ok(toml.to_owned());
        }
        let after = after.as_object().ok_or_else(|| Error::new("a file is a table"))?;
        Merge { parts, origins: &origins }.table(
            text.document.as_item_mut(),
            Level::Root,
            Some(&before),
            after,
            None,
        )?;
        Ok(text.print())
    }
}

fn parts_of(root: &Map<String, Value>) -> &'static str {
    if root.contains_key("entries") { "entries" } else { "steps" }
}

/// Gives a step or an entry its short form, with its type and its inputs before its options.
fn tidy_part(parts: &str, table: &mut Value, written: Option<&Item>, registry: &Registry) {
    let schema = Schema::of_part(parts, table, registry);
    drop_gaps(table);
    schema.arrange(table);
    schema.shorten(table);
    // The items of a list that is `written` as `[[headings]]` have no short form.
    let keys = written.and_then(Item::as_table).into_iter().flatten();
    for (key, _) in keys.filter(|(_, item)| item.is_array_of_tables()) {
        if let Some(list) = table.get_mut(key) {
            let mut alone = json!({ key: list.take() });
            schema.spell_out(&mut alone);
            *list = alone[key].take();
        }
    }
    let step = table["type"].as_str().filter(|_| parts == "steps").and_then(|name| registry.step(name).ok());
    let inputs = step.iter().flat_map(|step| &step.descriptor().inputs).map(String::as_str);
    let first = ["type", "description", "from"].into_iter().chain(inputs).chain(["after"]);
    if let Value::Object(table) = table {
        let leading: Vec<_> = first.filter_map(|key| table.shift_remove_entry(key)).collect();
        *table = leading.into_iter().chain(std::mem::take(table)).collect();
    }
}

fn tidy_root(mut root: Map<String, Value>, parts: &str) -> Value {
    let tables = root.shift_remove_entry(parts);
    let schema = if parts == "entries" { Schema::kept::<Job>() } else { Schema::kept::<Pipeline>() };
    let mut root = root.into();
    drop_gaps(&mut root);
    schema.arrange(&mut root);
    schema.shorten(&mut root);
    if let Value::Object(root) = &mut root {
        move_to_end(root, &["params", "connections"]);
        root.extend(tables);
        move_to_end(root, &["canvas", "notes"]);
    }
    root
}

/// Takes the nulls out of lists, where an item was added and not yet filled in.
fn drop_gaps(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_gaps);
        }
        Value::Object(table) => table.values_mut().for_each(drop_gaps),
        _ => {}
    }
}
