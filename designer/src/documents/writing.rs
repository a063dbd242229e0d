//! Gives the keys that a drawing has in a file. Where they can be spelt in two ways, they follow the base.

use std::collections::HashMap;

use indexmap::IndexMap;
use samovar_designer_api::{Drawing, Hop, Kind, Node, Note, Options};
use samovar_engine::Registry;
use samovar_engine::model::output_named;
use samovar_engine::schema::Schema;
use samovar_plugin_api::{Error, Result};
use serde_json::{Value, json};

use super::parts;
use super::reading::{DISABLED_FROM, DISABLED_HOPS, OUTCOMES};

struct Nodes<'a> {
    kind: Kind,
    by_id: HashMap<&'a str, &'a Node>,
    by_name: HashMap<&'a str, &'a Node>,
}

/// The key of a list of hops, and whether it stands under [`DISABLED_HOPS`].
type List<'a> = (&'a str, bool);

pub fn keys(drawing: &Drawing, base: &Options, registry: &Registry) -> Result<Options> {
    let nodes = Nodes::of(drawing)?;
    let mut lists: HashMap<&str, IndexMap<List, Vec<Value>>> = HashMap::new();
    let mut receivers: HashMap<&str, Vec<&str>> = HashMap::new();
    for hop in &drawing.hops {
        let Some((from, to)) = nodes.by_id.get(&*hop.from).zip(nodes.by_id.get(&*hop.to)) else { continue };
        let (holder, list, name) = nodes.spelt(hop, from, to)?;
        lists.entry(holder).or_default().entry(list).or_default().push(name.into());
        if !hop.disabled && hop.input.as_deref() != Some("after") && to.options.get("disabled") != Some(&json!(true)) {
            receivers.entry(&hop.from).or_default().push(&hop.to);
        }
    }

    let known = base.get(parts(drawing.kind)).unwrap_or(&Value::Null);
    let has_renames = drawing.nodes.iter().any(|node| node.id != node.name);
    let mut tables = Options::new();
    for node in &drawing.nodes {
        let mut table = Value::Object(node.options.clone());
        if !node.r#type.is_empty() {
            table["type"] = node.r#type.as_str().into();
        }
        if has_renames {
            let schema = Schema::of_part(parts(drawing.kind), &table, registry);
            schema.visit_texts(&["step"], &mut table, &mut |text| nodes.follow_rename(text));
        }
        for (list, names) in lists.remove(&*node.id).unwrap_or_default() {
            add_hops(&mut table, list, names, &known[&node.id]);
        }
        if let Some(Value::Array(ids)) = table.get("distribute").filter(|_| drawing.kind == Kind::Transformation) {
            let receives = |id: &&str| receivers.get(&*node.id).is_some_and(|receivers| receivers.contains(id));
            let ids = ids.iter().filter_map(Value::as_str).filter(receives);
            let names: Vec<&str> = ids.map(|id| &*nodes.by_id[id].name).collect();
            table["distribute"] = if names.is_empty() { true.into() } else { names.into() };
        }
        tables.insert(node.name.clone(), table);
    }

    let mut root = drawing.properties.clone();
    shorten_connections(&mut root, base);
    if drawing.kind == Kind::Job {
        name_the_start(&mut root, drawing, base);
    }
    // Its `entries` are what makes a file a job.
    if drawing.kind == Kind::Job || !tables.is_empty() {
        root.insert(parts(drawing.kind).to_owned(), tables.into());
    }
    let canvas = drawing.nodes.iter().filter_map(|node| Some((node.name.clone(), json!(node.at?))));
    root.insert("canvas".to_owned(), Options::from_iter(canvas).into());
    root.insert("notes".to_owned(), drawing.notes.iter().map(note).collect());
    Ok(root)
}

impl<'a> Nodes<'a> {
    fn of(drawing: &'a Drawing) -> Result<Self> {
        let mut nodes = Self { kind: drawing.kind, by_id: HashMap::new(), by_name: HashMap::new() };
        for node in &drawing.nodes {
            if nodes.by_name.insert(&node.name, node).is_some() {
                let error = Error::new(format!("two {} have the name `{}`", parts(drawing.kind), node.name));
                return Err(error.with_help("rename one of them"));
            } else if nodes.by_id.insert(&node.id, node).is_some() {
                return Err(Error::new(format!("two {} have the id `{}`", parts(drawing.kind), node.id)));
            }
        }
        Ok(nodes)
    }

    /// Respells an option that names an output of a step, if it still has the name that the step had in the base.
    fn follow_rename(&self, text: &mut String) {
        let is_a_name = output_named(text, |name| self.by_name.get(name)).is_some();
        if let Some((node, output)) = output_named(text, |id| self.by_id.get(id)).filter(|_| !is_a_name) {
            *text = output.map_or_else(|| node.name.clone(), |output| format!("{}.{output}", node.name));
        }
    }

    /// The id of the node whose table holds the hop, the list that it is in, and its text there.
    fn spelt(&self, hop: &'a Hop, from: &Node, to: &Node) -> Result<(&'a str, List<'a>, String)> {
        if self.kind == Kind::Job {
            return Ok((&hop.from, (hop.output.as_deref().unwrap_or(OUTCOMES[0]), hop.disabled), to.name.clone()));
        }
        let list = match hop.input.as_deref().filter(|input| *input != "from") {
            None => (if hop.disabled { DISABLED_FROM } else { "from" }, false),
            Some(input) => (input, hop.disabled),
        };
        let Some(output) = hop.output.as_deref().filter(|_| list.0 != "after") else {
            return Ok((&hop.to, list, from.name.clone()));
        };
        let text = format!("{}.{output}", from.name);
        match output_named(&text, |name| self.by_name.get(name)) {
            Some((other, _)) if other.id != from.id => {
                let (name, other) = (&from.name, &other.name);
                let error =
                    format!("`{text}` is to mean the output `{output}` of `{name}`, but a step is called `{other}`");
                Err(Error::new(error).with_help("rename one of the two steps"))
            }
            _ => Ok((&hop.to, list, text)),
        }
    }
}

/// Puts `names` before those of the list that lead nowhere.
fn add_hops(table: &mut Value, (key, is_nested): List, mut names: Vec<Value>, base: &Value) {
    let (table, base) = if is_nested { (&mut table[DISABLED_HOPS], &base[DISABLED_HOPS]) } else { (table, base) };
    if !table.is_object() {
        *table = json!({});
    }
    let mut strays = match table[key].take() {
        Value::Null => Vec::new(),
        Value::Array(strays) => strays,
        stray => vec![stray],
    };
    strays.retain(|stray| !names.contains(stray));
    names.extend(strays);
    let stands_alone = names.len() == 1 && key != DISABLED_FROM && !base[key].is_array();
    table[key] = if stands_alone { names.remove(0) } else { names.into() };
}

fn shorten_connections(root: &mut Options, base: &Options) {
    for (name, connection) in root.get_mut("connections").and_then(Value::as_object_mut).into_iter().flatten() {
        let was_short = base.get("connections").is_some_and(|known| known[name].is_string());
        if was_short && connection.as_object().is_some_and(|keys| keys.len() == 1) && connection["url"].is_string() {
            *connection = connection["url"].take();
        }
    }
}

/// Turns the id in `start` into a name, which a file need not state for its first entry.
fn name_the_start(root: &mut Options, drawing: &Drawing, base: &Options) {
    let Some(start) = root.get_mut("start") else { return };
    let was_an_entry = start.as_str().is_some_and(|id| base.get("entries").is_some_and(|all| all.get(id).is_some()));
    match drawing.nodes.iter().position(|node| *start == *node.id) {
        Some(index) if index > 0 || base.contains_key("start") => *start = drawing.nodes[index].name.as_str().into(),
        // The file names an entry that it does not have, which the loader will say.
        None if !was_an_entry && base.get("start") == Some(start) => {}
        _ => drop(root.shift_remove("start")),
    }
}

fn note(Note { id: _, text, at, size, bold, italic, color, background }: &Note) -> Value {
    json!({
        "text": text, "at": at, "size": size, "bold": bold, "italic": italic, "color": color, "background": background,
    })
}
