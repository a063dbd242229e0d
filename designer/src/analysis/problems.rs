//! The engine's problems as the page shows them: on a node, at an option, and at a place in that option's text.

use samovar_designer_api::{self as api, Drawing, Node};
use samovar_engine::{Problem, Report, blank_secrets};
use samovar_plugin_api::{Error, Excerpt};
use serde_json::Value;

use crate::preview::shortened;

const MAX_PROBLEMS: usize = 1000;

pub fn problems(report: &Report, drawing: &Drawing) -> Vec<api::Problem> {
    report.problems.iter().take(MAX_PROBLEMS).map(|problem| shown(problem, drawing)).collect()
}

fn shown(problem: &Problem, drawing: &Drawing) -> api::Problem {
    let (error, node) = (&problem.error, node_of(problem, drawing));
    let (key, span) = match node {
        Some(_) if problem.inside.is_some() => (None, None),
        Some(node) => place_in(node, error),
        None => (error.key.clone(), None),
    };
    let blanked = |text: &String| blank_secrets(text).into_owned();
    let value = |text: &String| shortened(&blank_secrets(text));
    api::Problem {
        node: node.map(|node| node.id.clone()),
        message: blanked(&message(problem)),
        help: error.help.as_ref().map(blanked),
        key,
        span,
        field: error.field.as_ref().map(blanked),
        value: error.value.as_ref().map(value),
        file: error.file.as_ref().map(blanked),
        line: error.line,
        row: error.values.iter().map(|(name, text)| (name.clone(), text.as_ref().map(value))).collect(),
    }
}

/// The steps of a mapping are named `mapping/step`, and its further outputs `mapping.port`.
fn node_of<'a>(problem: &Problem, drawing: &'a Drawing) -> Option<&'a Node> {
    let step = problem.step.as_ref()?;
    let holds =
        |node: &&Node| step.strip_prefix(&node.name).is_some_and(|to| to.is_empty() || to.starts_with(['/', '.']));
    drawing.nodes.iter().filter(holds).max_by_key(|node| node.name.len())
}

/// The cause, with its place if that is in another file.
fn message(Problem { error, inside, .. }: &Problem) -> String {
    let inside = inside.iter().map(|inside| {
        let file = inside.document.path.file_name().unwrap_or_default().to_string_lossy();
        let step = inside.step.as_ref().map(|step| format!(", {} `{step}`", inside.document.part()));
        format!("{file}{}", step.unwrap_or_default())
    });
    let script = error.excerpt.iter().filter_map(|Excerpt { source, span, file }| {
        let line = source.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        Some(format!("{}, line {line}", file.as_ref()?))
    });
    let places = inside.chain(error.trail.iter().rev().cloned()).chain(script);
    places.map(|place| format!("in {place}: ")).chain([error.message.clone()]).collect()
}

/// The option that the error names, or else the one that holds its script, its field or its value.
fn place_in(node: &Node, error: &Error) -> (Option<String>, Option<[usize; 2]>) {
    let mut texts = Vec::new();
    node.options.iter().for_each(|(key, value)| gather(key.clone(), value, &mut texts));
    if let Some(key) = &error.key {
        texts.retain(|(path, _)| path.strip_prefix(key).is_some_and(|to| to.is_empty() || to.starts_with(['.', '['])));
    }
    if let Some(Excerpt { source, span, file: None }) = &error.excerpt {
        let whole = texts.iter().find(|(_, text)| text == source);
        if let Some((path, text)) = whole.or_else(|| texts.iter().find(|(_, text)| text.contains(source))) {
            let start = text.find(source).unwrap_or_default();
            return (Some(path.clone()), Some([span.start, span.end].map(|at| utf16_offset(text, start + at))));
        }
    }
    let spelt = |wanted: &String| texts.iter().find(|(_, text)| text == wanted).map(|(path, _)| path.clone());
    (error.key.clone().or_else(|| [&error.field, &error.value].into_iter().flatten().find_map(spelt)), None)
}

/// Each text within `value`, with its path.
fn gather<'a>(path: String, value: &'a Value, texts: &mut Vec<(String, &'a str)>) {
    match value {
        Value::String(text) => texts.push((path, text)),
        Value::Array(items) => items.iter().zip(0..).for_each(|(item, n)| gather(format!("{path}[{n}]"), item, texts)),
        Value::Object(table) => table.iter().for_each(|(key, item)| gather(format!("{path}.{key}"), item, texts)),
        _ => {}
    }
}

fn utf16_offset(text: &str, byte: usize) -> usize {
    text[..text.floor_char_boundary(byte)].encode_utf16().count()
}
