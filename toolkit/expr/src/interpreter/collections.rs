//! Our functions that take or give arrays and maps, which only the interpreter has. They are described with the rest
//! of the library. Rhai's own `sort` and `to_json` are replaced, since they know no dates or BigNumbers.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rhai::{Array, Dynamic, EvalAltResult, FuncRegistration, ImmutableString, Map, Module, Position};
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::values::Value;

use super::MAX_ITEMS;
use super::dynamic::{describe, dynamic_of, text_of, value_of};
use super::meter::Outcome;
use crate::functions::Pattern;
use crate::functions::json::{Json, Kind, MAX_DEPTH, big_number, write_json, write_string};
use crate::heap::Text;
use crate::operators::{widen, widening_cost};

/// How many regular expressions each thread keeps compiled.
const KEPT_PATTERNS: usize = 64;

/// Gives pieces of a text, by a separator or a regular expression.
type Cut = fn(&str, &str) -> Result<Array>;

pub fn module() -> Arc<Module> {
    let mut module = Module::new();
    let named = FuncRegistration::new;
    let cuts: [(&str, Cut); 4] =
        [("split", split), ("split_matches", split_matches), ("find_all", find_all), ("captures", captures)];
    for (name, cut) in cuts {
        named(name).set_into_module(&mut module, move |text: Dynamic, by: Dynamic| {
            raised(|| text_in(text, name)?.zip(text_in(by, name)?).map_or(Ok(Array::new()), |(a, b)| cut(&a, &b)))
        });
    }
    for (sort, order, extreme, descending) in
        [("sort", "order", "min", false), ("sort_desc", "order_desc", "max", true)]
    {
        named(order).set_into_module(&mut module, move |items: &mut Array| raised(|| sorted(items, descending)));
        named(sort).with_purity(false).set_into_module(&mut module, move |items: &mut Array| {
            raised(|| sorted(items, descending)).map(|sorted| *items = sorted)
        });
        named(extreme).set_into_module(&mut module, move |items: &mut Array| {
            raised(|| Ok(sorted(items, descending)?.into_iter().find(|item| !item.is_unit()).unwrap_or_default()))
        });
    }
    named("sum").set_into_module(&mut module, |items: &mut Array| raised(|| sum(items)));
    named("join").set_into_module(&mut module, |items: &mut Array, by: &str| raised(|| join(items, by)));
    named("join").set_into_module(&mut module, |(): (), _: &str| ());
    named("parse_json").set_into_module(&mut module, |text: Dynamic| {
        raised(|| {
            let text = text_in(text, "parse_json")?.unwrap_or_default();
            Json::parse(&text)?.map_or(Ok(Dynamic::UNIT), |json| built(json, 0, &mut 0))
        })
    });
    named("to_json").set_into_module(&mut module, |items: Array| raised(|| json_of(&items.into())));
    named("to_json").set_into_module(&mut module, |entries: Map| raised(|| json_of(&entries.into())));
    module.into()
}

/// An error fails the row as a `throw` would.
fn raised<T>(compute: impl FnOnce() -> Result<T>) -> Outcome<T> {
    compute().map_err(|error| EvalAltResult::ErrorRuntime(error.to_string().into(), Position::NONE).into())
}

fn text_in(argument: Dynamic, function: &str) -> Result<Option<ImmutableString>> {
    let text = (!argument.is_unit()).then(|| argument.into_immutable_string()).transpose();
    text.map_err(|_| Error::new(format!("`{function}` takes only text")))
}

fn too_many() -> Error {
    Error::new(format!("the result has more than {MAX_ITEMS} items"))
}

fn array<'a>(texts: impl Iterator<Item = Result<Option<&'a str>>>) -> Result<Array> {
    let items = texts.take(MAX_ITEMS + 1).map(|text| Ok(text?.map_or(Dynamic::UNIT, |text| text.into())));
    Some(items.collect::<Result<Array>>()?).filter(|items| items.len() <= MAX_ITEMS).ok_or_else(too_many)
}

fn split(text: &str, separator: &str) -> Result<Array> {
    let parts = text.split(separator).filter(|part| !(text.is_empty() || separator.is_empty() && part.is_empty()));
    array(parts.map(|part| Ok(Some(part))))
}

fn with_pattern(source: &str, search: impl FnOnce(&Pattern) -> Result<Array>) -> Result<Array> {
    thread_local!(static PATTERNS: RefCell<HashMap<String, Pattern>> = RefCell::default());
    PATTERNS.with_borrow_mut(|patterns| {
        if !patterns.contains_key(source) {
            if patterns.len() == KEPT_PATTERNS {
                patterns.clear();
            }
            patterns.insert(source.to_owned(), Pattern::new(source)?);
        }
        search(&patterns[source])
    })
}

fn split_matches(text: &str, source: &str) -> Result<Array> {
    with_pattern(source, |pattern| {
        let is_edge = |gap: &Range<usize>| gap.end == 0 || gap.start == text.len();
        let gaps = pattern.matches(text).filter(|gap| !gap.as_ref().is_ok_and(is_edge));
        let (end, mut start) = ((!text.is_empty()).then_some(Ok(text.len()..text.len())), 0);
        array(gaps.chain(end).map(|gap| gap.map(|gap| Some(&text[std::mem::replace(&mut start, gap.end)..gap.start]))))
    })
}

fn find_all(text: &str, source: &str) -> Result<Array> {
    with_pattern(source, |pattern| array(pattern.matches(text).map(|found| Ok(Some(&text[found?])))))
}

fn captures(text: &str, source: &str) -> Result<Array> {
    with_pattern(source, |pattern| {
        let groups = pattern.groups(text)?.unwrap_or_default();
        // Groups may nest, so that each is a copy of the whole text.
        Text::default().make_room(groups.iter().flatten().map(Range::len).sum())?;
        array(groups.into_iter().map(|group| Ok(group.map(|group| &text[group]))))
    })
}

/// The items, widened to one type.
fn values(items: &Array) -> Result<Vec<Value>> {
    let value = |item| value_of(item).ok_or_else(|| Error::new(format!("an item is {}", describe(item))));
    let values = items.iter().map(value).collect::<Result<Vec<Value>>>()?;
    let wider = |a: Type, b: Type| match (widening_cost(a, b), widening_cost(b, a)) {
        (None, None) => Err(Error::new(format!("the array mixes the types {a} and {b}"))),
        (None, _) => Ok(a),
        _ => Ok(b),
    };
    let mut kinds = values.iter().filter_map(Value::kind);
    let Some(first) = kinds.next() else { return Ok(values) };
    let kind = kinds.try_fold(first, wider)?;
    values.into_iter().map(|value| widen(value, kind)).collect()
}

fn sorted(items: &Array, descending: bool) -> Result<Array> {
    let mut keyed: Vec<(Value, &Dynamic)> = values(items)?.into_iter().zip(items).collect();
    let directed = |order: Ordering| if descending { order.reverse() } else { order };
    keyed.sort_by(|(a, _), (b, _)| directed(a.compare(b, false)));
    Ok(keyed.into_iter().map(|(_, item)| item.clone()).collect())
}

fn sum(items: &Array) -> Result<Dynamic> {
    let mut terms = values(items)?.into_iter().filter(|value| value.kind().is_some());
    let add = |sum, term| match (sum, term) {
        (Value::Null, term @ (Value::Integer(_) | Value::Number(_) | Value::BigNumber(_))) => Ok(term),
        (Value::Integer(a), Value::Integer(b)) => {
            a.checked_add(b).map(Value::Integer).ok_or_else(|| Error::new("the sum overflows an Integer"))
        }
        (Value::Number(a), Value::Number(b)) => Ok(Value::Number(a + b)),
        (Value::BigNumber(a), Value::BigNumber(b)) => Ok(Value::BigNumber(a + b)),
        _ => Err(Error::new("`sum` takes only numbers")),
    };
    terms.try_fold(Value::Null, add).map(dynamic_of)
}

fn join(items: &Array, separator: &str) -> Result<String> {
    let mut out = Text::default();
    for (index, text) in items.iter().filter_map(text_of).enumerate() {
        out.push_str(if index == 0 { "" } else { separator });
        out.push_str(&text);
        out.make_room(0)?;
    }
    Ok(String::from_utf8_lossy(&out.bytes).into_owned())
}

fn within_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH { Err(Error::new(format!("the JSON nests more than {MAX_DEPTH} deep"))) } else { Ok(()) }
}

/// `count` is that of the items so far, at all depths.
fn built(json: Json, depth: usize, count: &mut usize) -> Result<Dynamic> {
    within_depth(depth)?;
    let (mut items, mut entries) = (Array::new(), Map::new());
    json.members(|key, member| {
        *count += 1;
        let member = if *count > MAX_ITEMS { Err(too_many()) } else { built(member, depth + 1, count) }?;
        match key {
            Some(key) => _ = entries.insert(key.text()?.as_ref().into(), member),
            None => items.push(member),
        }
        Ok(())
    })?;
    let written = json.written();
    Ok(match json.kind() {
        Kind::Null => Dynamic::UNIT,
        Kind::Boolean => (written == "true").into(),
        Kind::Number => {
            let number = written.parse().map(Value::Integer).ok().or_else(|| big_number(written).map(Value::BigNumber));
            dynamic_of(number.ok_or_else(|| Error::new("a number in the JSON has too many digits"))?)
        }
        Kind::String => json.text()?.into_owned().into(),
        Kind::Array => items.into(),
        Kind::Object => entries.into(),
    })
}

fn json_of(value: &Dynamic) -> Result<String> {
    let mut out = Text::default();
    write(value, 0, &mut out)?;
    Ok(String::from_utf8_lossy(&out.bytes).into_owned())
}

fn write(value: &Dynamic, depth: usize, out: &mut Text) -> Result<()> {
    within_depth(depth)?;
    if let Some(items) = value.read_lock::<Array>() {
        write_members(['[', ']'], items.iter().map(|item| (None, item)), depth, out)
    } else if let Some(entries) = value.read_lock::<Map>() {
        write_members(['{', '}'], entries.iter().map(|(key, value)| (Some(key.as_str()), value)), depth, out)
    } else {
        let value = value_of(value).ok_or_else(|| Error::new(format!("JSON cannot hold {}", describe(value))))?;
        write_json(&value, &mut out.bytes).and_then(|()| out.make_room(0))
    }
}

fn write_members<'a>(
    [open, close]: [char; 2],
    members: impl Iterator<Item = (Option<&'a str>, &'a Dynamic)>,
    depth: usize,
    out: &mut Text,
) -> Result<()> {
    out.push(open);
    for (index, (key, member)) in members.enumerate() {
        out.push_str(if index == 0 { "" } else { "," });
        if key.is_some() {
            write_string(key, &mut out.bytes);
            out.push(':');
        }
        write(member, depth + 1, out)?;
    }
    out.push(close);
    Ok(())
}
