//! Works out what a document's own entities would expand to, before any is expanded.

use std::collections::HashMap;
use std::ops::Range;

use samovar_plugin_api::Error;

use super::scanner::token_len;
use super::{Fault, Limits, past_limit};

/// The parser refuses references that nest deeper.
const NESTING: usize = 10;

/// Fails if the entities grow past a sixteenth of what may be held and past four times the text.
pub fn check(text: &str, doctype: Range<usize>, limits: &Limits) -> Result<(), Fault> {
    let entities = declared(&text[doctype.clone()]);
    if entities.is_empty() {
        return Ok(());
    }
    if entities.len() > limits.max_attributes as usize {
        let what = format!("the document declares more than {} entities", limits.max_attributes);
        return Err(Fault(past_limit(what, "max-attributes"), doctype.start));
    }
    // Elements from an entity would escape the scanner's limits. Such an entity has no size.
    let mut sizes: HashMap<&str, Option<usize>> = HashMap::new();
    for _ in 0..=NESTING {
        let size = |value: &str| {
            let mut inner = references(value).map(|(_, name)| sizes.get(name).copied().unwrap_or(Some(0)));
            inner.try_fold(value.len(), |sum, size| Some(sum.saturating_add(size?))).filter(|_| !value.contains('<'))
        };
        // Of several declarations the first counts.
        sizes = entities.iter().rev().map(|(name, value)| (*name, size(value))).collect();
    }
    let (most, mut total) = ((limits.bytes() / 16).max(text.len() * 4), 0usize);
    for (at, name) in references(&text[doctype.end..]) {
        let error = match sizes.get(name).map(|size| size.map(|size| total.saturating_add(size))) {
            None => continue,
            Some(None) => Error::new(format!("the entity `&{name};` holds elements, which is not supported")),
            Some(Some(sum)) if sum <= most => {
                total = sum;
                continue;
            }
            Some(_) => past_limit(format!("entities expand to more than {} KiB", most >> 10), "max-document-mib"),
        };
        return Err(Fault(error, doctype.end + at));
    }
    Ok(())
}

/// The names and the texts of the internal entities.
fn declared(doctype: &str) -> Vec<(&str, &str)> {
    let (mut entities, mut at) = (Vec::new(), 0);
    while let Some(len) = token_len(&doctype.as_bytes()[at..]) {
        let declaration = doctype.get(at..).and_then(|rest| rest.strip_prefix("<!ENTITY"));
        let words = declaration.map(|rest| rest.trim_start_matches([' ', '\t', '\r', '\n', '%']));
        if let Some((name, rest)) = words.and_then(|words| words.split_once([' ', '\t', '\r', '\n'])) {
            let rest = rest.trim_ascii_start();
            entities.extend(token_len(rest.as_bytes()).filter(|len| *len > 1).map(|len| (name, &rest[1..len - 1])));
        }
        at += len;
    }
    entities
}

fn references(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices('&').filter_map(|(at, _)| Some((at, &text[at + 1..][..text[at + 1..].find([';', '&'])?])))
}
