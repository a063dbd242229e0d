//! Makes a drawing of the keys of a file, which may be wrong in any way.
//!
//! A name that leads to no node cannot be drawn as a hop, so it stays among the options under the key of its list.

use samovar_designer_api::{Drawing, Hop, Kind, Node, Note, Options};
use samovar_engine::Registry;
use samovar_engine::model::output_named;
use samovar_engine::schema::Schema;
use samovar_plugin_api::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::parts;

pub const DISABLED_FROM: &str = "disabled-from";
pub const DISABLED_HOPS: &str = "disabled-hops";
pub const OUTCOMES: [&str; 3] = ["on-success", "on-failure", "always"];
/// JavaScript would round a whole number beyond this.
const MAX_EXACT: u64 = (1 << 53) - 1;

pub fn drawing(keys: &Options, registry: &Registry) -> Result<Drawing> {
    let kind = if keys.contains_key("entries") { Kind::Job } else { Kind::Transformation };
    let mut properties = keys.clone();
    properties.values_mut().for_each(spell_long_numbers);
    let tables = match properties.shift_remove(parts(kind)).unwrap_or_else(|| json!({})) {
        Value::Object(tables) => tables,
        _ => {
            let error = Error::new(format!("`{}` must hold a table for each name", parts(kind))).with_key(parts(kind));
            return Err(error.with_help(format!("start each with a line such as `[{}.read]`", parts(kind))));
        }
    };
    let [canvas, notes] = ["canvas", "notes"].map(|key| properties.shift_remove(key).unwrap_or_default());
    let connections = properties.get_mut("connections").and_then(Value::as_object_mut);
    for url in connections.into_iter().flat_map(Options::values_mut).filter(|connection| connection.is_string()) {
        *url = json!({ "url": url.take() });
    }

    let (mut nodes, mut hops) = (Vec::new(), Vec::new());
    for (name, table) in &tables {
        let mut table = table.clone();
        Schema::of_part(parts(kind), &table, registry).spell_out(&mut table);
        let mut options = if let Value::Object(options) = table { options } else { Options::new() };
        let r#type = options.get("type").and_then(Value::as_str).map(str::to_owned);
        if r#type.is_some() {
            options.shift_remove("type");
        }
        let (r#type, at) = (r#type.unwrap_or_default(), parsed(&canvas[name]));
        let mut node = Node { id: name.clone(), name: name.clone(), r#type, at, options };
        hops.extend(match kind {
            Kind::Transformation => take_inputs(&mut node, &tables, registry),
            Kind::Job => take_outcomes(&mut node, &tables),
        });
        nodes.push(node);
    }
    hops.iter_mut().enumerate().for_each(|(index, hop)| hop.id = format!("hop-{index}"));
    if let Some(first) = nodes.first().filter(|_| kind == Kind::Job) {
        properties.entry("start").or_insert_with(|| first.id.as_str().into());
    }
    let notes = notes.as_array().into_iter().flatten().enumerate().map(|(index, table)| note(index, table)).collect();
    Ok(Drawing { kind, properties, nodes, hops, notes })
}

/// Takes the hops into a step out of its options.
fn take_inputs(step: &mut Node, steps: &Options, registry: &Registry) -> Vec<Hop> {
    let named = registry.step(&step.r#type).into_iter().flat_map(|known| &known.descriptor().inputs);
    let inputs: Vec<&str> = named.map(String::as_str).chain(["after"]).collect();
    let hop = |input: Option<&str>, disabled, text: &str| {
        let (from, output) = output_named(text, |name| steps.contains_key(name).then(|| name.to_owned()))?;
        let (output, to) = (output.map(str::to_owned), step.id.clone());
        let hop = Hop { id: String::new(), from, output, to, input: input.map(str::to_owned), disabled };
        (input != Some("after") || hop.output.is_none()).then_some(hop)
    };
    let mut hops = take(&mut step.options, "from", |text| hop(None, false, text));
    hops.extend(take(&mut step.options, DISABLED_FROM, |text| hop(None, true, text)));
    hops.extend(take_each(&mut step.options, &inputs, |input, disabled, text| hop(Some(input), disabled, text)));
    hops
}

/// Takes the hops out of an entry out of its options.
fn take_outcomes(entry: &mut Node, entries: &Options) -> Vec<Hop> {
    take_each(&mut entry.options, &OUTCOMES, |outcome, disabled, to| {
        let (from, output) = (entry.id.clone(), Some(outcome.to_owned()));
        entries.contains_key(to).then(|| Hop { from, output, to: to.to_owned(), disabled, ..Hop::default() })
    })
}

/// Takes the hops under `keys`, and the disabled ones of those keys.
fn take_each(options: &mut Options, keys: &[&str], hop: impl Fn(&str, bool, &str) -> Option<Hop>) -> Vec<Hop> {
    let mut hops: Vec<Hop> = keys.iter().flat_map(|key| take(options, key, |text| hop(key, false, text))).collect();
    if let Some(Value::Object(disabled)) = options.get_mut(DISABLED_HOPS) {
        hops.extend(keys.iter().flat_map(|key| take(disabled, key, |text| hop(key, true, text))));
        if disabled.is_empty() {
            options.shift_remove(DISABLED_HOPS);
        }
    }
    hops
}

/// Takes the names under `key` that stand for hops.
fn take(table: &mut Options, key: &str, hop: impl Fn(&str) -> Option<Hop>) -> Vec<Hop> {
    let mut hops = Vec::new();
    let mut stays = |name: &Value| name.as_str().and_then(&hop).map(|hop| hops.push(hop)).is_none();
    let is_used_up = match table.get_mut(key) {
        Some(Value::Array(names)) => {
            names.retain(stays);
            names.is_empty()
        }
        name => name.is_some_and(|name| !stays(name)),
    };
    if is_used_up {
        table.shift_remove(key);
    }
    hops
}

fn note(index: usize, table: &Value) -> Note {
    Note {
        id: format!("note-{index}"),
        text: parsed(&table["text"]).unwrap_or_default(),
        at: parsed(&table["at"]).unwrap_or_default(),
        size: parsed(&table["size"]),
        bold: table["bold"] == true,
        italic: table["italic"] == true,
        color: parsed(&table["color"]),
        background: parsed(&table["background"]),
    }
}

fn parsed<T: DeserializeOwned>(value: &Value) -> Option<T> {
    T::deserialize(value).ok()
}

fn spell_long_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(spell_long_numbers),
        Value::Object(table) => table.values_mut().for_each(spell_long_numbers),
        _ if value.as_i64().is_some_and(|number| number.unsigned_abs() > MAX_EXACT) => {
            *value = value.to_string().into()
        }
        _ => {}
    }
}
