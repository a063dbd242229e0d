//! What a plugin sees while it plans. It can read the config and inputs as JSON and answer with a whole outline, as
//! plugins in Rust do. A simple step in C calls `option`, `read` and `make` instead, and needs no JSON parser.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::columns::type_of;
use super::host::HostTable;
use super::pointers::{Handle, Text, invalid, json};
use super::reply::{Answer, FAILED, OK, Reply, Status, ask, guard};
use crate::{Error, Field, Host, Input, Kind, Layout, MAIN, Origin, Outline, Planner, Result};

#[repr(C)]
pub struct PlannerTable<'a, S = ()> {
    pub size: usize,
    pub host: Handle<HostTable>,
    pub config: Text<'a>,
    pub inputs: Text<'a>,
    pub option: extern "C" fn(Handle<Self>, Text) -> Text<'a>,
    pub read: extern "C" fn(Handle<Self>, Text, u32, &mut usize) -> Status,
    pub make: extern "C" fn(Handle<Self>, Text, u32, &mut usize) -> Status,
    state: S,
}

struct Planning<'a> {
    config: &'a Value,
    planner: Planner,
    /// The main input's fields, and those that `make` has added.
    layout: Layout,
    /// What `option` has handed out.
    options: Vec<String>,
}

type Served<'a> = Handle<PlannerTable<'a, Mutex<Planning<'a>>>>;

/// Calls a plugin's `plan`, and gives the outline that it stated. `table` is `host` as the plugin sees it.
pub fn outline_of(
    config: &Value,
    inputs: Vec<Input>,
    host: Arc<dyn Host>,
    table: Handle<HostTable>,
    plan: impl FnOnce(Handle<PlannerTable>, Reply) -> Status,
) -> Result<Outline> {
    let planner = Planner::new(inputs, host);
    let (config_text, inputs_text) = (json(config)?, json(&planner.inputs())?);
    let table = PlannerTable {
        size: size_of::<PlannerTable>(),
        host: table,
        config: Text::of(&config_text),
        inputs: Text::of(&inputs_text),
        option,
        read,
        make,
        state: Mutex::new(Planning { config, layout: planner.carried(), planner, options: Vec::new() }),
    };
    let answer = ask(|reply| plan(Handle::lend(&table).erased(), reply));
    let Planning { mut planner, layout, .. } = table.state.into_inner();
    if let Some(error) = Error::all(planner.errors.drain(..)) {
        return Err(error);
    }
    let mut outline = complete(&answer?, &layout)?;
    outline.reads.append(&mut planner.reads);
    check(&outline, planner.inputs())?;
    Ok(outline)
}

/// Fills in what the plugin left out of its answer.
fn complete(answer: &Answer, layout: &Layout) -> Result<Outline> {
    let mut outline: Map<String, Value> = if answer.0.is_some() { answer.parse("outline")? } else { Map::new() };
    outline.entry("kind").or_insert_with(|| json!(Kind::RowWise));
    outline.entry("outputs").or_insert_with(|| json!([{ "layout": layout }]));
    serde_json::from_value(outline.into()).map_err(|cause| invalid("outline", &cause))
}

fn check(outline: &Outline, inputs: &[Input]) -> Result<()> {
    if outline.outputs.is_empty() {
        return Err(Error::new("the plugin's outline has no output"));
    }
    let passed_on = outline.outputs.iter().flat_map(|output| output.layout.iter()).filter_map(|out| match out.origin {
        Origin::Made | Origin::Lazy => None,
        Origin::Carried(field) => Some((MAIN, field)),
        Origin::Held { input, field } => Some((input, field)),
    });
    let mut used = outline.reads.iter().map(|read| (read.input, read.field)).chain(passed_on);
    let missing = used.find(|&(input, field)| inputs.get(input).is_none_or(|input| field >= input.fields.len()));
    missing.map_or(Ok(()), |(input, field)| {
        Err(Error::new(format!("the plugin's outline names field {field} of input {input}, which does not exist")))
    })
}

/// Runs one of the planner's functions. An error is noted, and fails the plan.
fn noting<'a, T>(table: Served<'a>, body: impl FnOnce(&mut Planning<'a>) -> Result<T>) -> Option<T> {
    let mut planning = table.state.lock();
    let result = guard(|| body(&mut planning));
    planning.planner.note(result)
}

extern "C" fn option<'a>(table: Served<'a>, key: Text) -> Text<'a> {
    let found = noting(table, |planning| {
        let text = match planning.config.get(key.string()) {
            None | Some(Value::Null) => return Ok(Text::NONE),
            Some(Value::String(text)) => planning.planner.text(&text.into())?,
            Some(other) => other.to_string(),
        };
        let kept: *const str = planning.options.push_mut(text + "\0").as_str();
        // SAFETY: the bytes are on the heap, and stay there unchanged until planning ends.
        let kept = unsafe { &*kept };
        Ok(Text::of(&kept[..kept.len() - 1]))
    });
    found.unwrap_or(Text::NONE)
}

extern "C" fn read(table: Served, name: Text, kind: u32, index: &mut usize) -> Status {
    let read = noting(table, |planning| {
        let (kind, column) = (type_of(kind)?, planning.planner.read(&name.string())?);
        if column.field.kind != kind {
            let message = format!("the step needs a field of type {kind}, and this one is {}", column.field.kind);
            return Err(Error::new(message).with_field(column.field.name));
        }
        *index = column.index;
        Ok(OK)
    });
    read.unwrap_or(FAILED)
}

extern "C" fn make(table: Served, name: Text, kind: u32, index: &mut usize) -> Status {
    let made = noting(table, |planning| {
        *index = planning.layout.make(Field::new(name.string(), type_of(kind)?));
        Ok(OK)
    });
    made.unwrap_or(FAILED)
}
