//! From the trials of a column to its field, or to a question.

use samovar_plugin_api::inference::{Answer, ColumnScan, Options, Question, change};
use samovar_plugin_api::{Format, Trim, Type};
use serde_json::json;

use super::survey::Survey;
use super::trial::{Trial, Trials};
use super::{Subject, quoted, shortened};
use crate::values::{DateMask, Value};

/// A column of digits under one of these words holds codes.
const CODE_NAMES: [&str; 14] = [
    "phone",
    "telephone",
    "tel",
    "mobile",
    "fax",
    "zip",
    "zipcode",
    "postcode",
    "postal",
    "postalcode",
    "plz",
    "isbn",
    "ean",
    "ssn",
];
/// No text means itself by this.
const SURE_MARKER: &str = "\\N";

pub fn of(subject: Subject, survey: &Survey, trials: Trials, position: usize) -> (ColumnScan, Option<Question>) {
    let name = subject.field.get("name").and_then(|name| name.as_str()).unwrap_or_default().to_owned();
    let (marker, markers) = survey.marker.as_ref().map_or((None, 0), |(marker, count)| (Some(&**marker), *count));
    let mut fitting: Vec<&Trial> = trials.guessed.iter().filter(|trial| trial.misses == 0).collect();
    // Of the languages that know all its month names, the first will do.
    fitting.dedup_by_key(|trial| trial.reading.label);
    let is_code = fitting.iter().any(|trial| trial.reading.kind == Type::Integer) && names_a_code(&name);
    let doubt = |trial: &Trial| trial.reading.doubt.or(is_code.then_some("by its name, it holds codes"));
    let rivals: Vec<&Trial> =
        fitting.iter().copied().filter(|trial| doubt(trial).is_none() && !trial.reading.is_aside).collect();
    let chosen = rivals.first().copied().filter(|only| rivals.len() == 1 && !only.reading.has_short_year);

    let typed = |trial: &Trial, kind| changes(kind, &trial.reading.format, marker);
    let text_marker = marker.filter(|marker| *marker == SURE_MARKER);
    let trim = if survey.is_laid_out() { Trim::Both } else { Trim::None };
    let mut types = vec![changes(Type::String, &Format { trim, ..Format::default() }, text_marker)];
    let is_open = chosen.is_none() && !rivals.is_empty();
    for trial in fitting.iter().filter(|_| !is_open) {
        let kinds = [&trial.reading.kind].into_iter().chain(&trial.reading.wider);
        types.extend(kinds.map(|&kind| typed(trial, kind)));
    }

    let mut field = subject.field;
    if !subject.is_declared {
        let mut proposed = chosen.map_or_else(|| types[0].clone(), |trial| typed(trial, trial.reading.kind));
        proposed.retain(|key, value| !value.is_null() && !field.contains_key(key));
        change(&mut field, &proposed);
    }
    let mut offered = vec![field.get("type").filter(|kind| *kind != "string").cloned().unwrap_or_default()];
    types.retain(|changes| {
        let is_new = !offered.contains(&changes["type"]);
        offered.push(changes["type"].clone());
        is_new
    });

    let shown = if subject.is_declared { trials.declared.as_ref() } else { chosen };
    let range = match shown {
        Some(trial) => trial.range.as_ref().map(|[least, most]| (&least.1, &most.1)),
        None => survey.range.as_ref().map(|(least, most)| (least, most)),
    };
    let remark = match shown {
        _ if subject.is_declared => shown.and_then(misfits),
        Some(trial) => trial.reading.remark.map(str::to_owned),
        None if is_open => None,
        None => fitting.iter().find_map(|trial| doubt(trial)).map(str::to_owned).or_else(|| why_text(survey, &trials)),
    };
    let column = ColumnScan {
        other_types: types,
        nulls: survey.empty
            + if field.contains_key("trim") { survey.blank } else { 0 }
            + if field.contains_key("null-if") { markers } else { 0 },
        field,
        min: range.map(|(least, _)| shortened(least)),
        max: range.map(|(_, most)| shortened(most)),
        length: survey.lengths.map_or(0, |(_, most)| most as u64),
        examples: survey.examples.clone(),
        remark,
    };
    let question = (is_open && !subject.is_declared).then(|| question(&name, &rivals, &trials.telling, marker));
    (column, question.map(|question| Question { column: Some(position), ..question }))
}

fn names_a_code(name: &str) -> bool {
    let mut words = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        words.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        words.extend(letter.to_lowercase());
    }
    words.split(|c: char| !c.is_alphabetic()).any(|word| CODE_NAMES.contains(&word))
}

/// It names each key that a guess may set, so that it undoes any other.
fn changes(kind: Type, format: &Format, marker: Option<&str>) -> Options {
    let changes = [
        ("type", json!((kind != Type::String).then_some(kind))),
        ("mask", json!(format.mask)),
        ("decimal", json!(format.decimal)),
        ("grouping", json!(format.grouping)),
        ("locale", json!(format.locale)),
        ("trim", json!((format.trim != Trim::None).then_some(format.trim))),
        ("null-if", json!(marker)),
    ];
    changes.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Where the values that a trial has missed begin.
fn odd_values(trial: &Trial) -> Option<String> {
    let (text, place) = trial.odd.as_ref()?;
    let others = if trial.misses > 1 { format!(" and {} more", trial.misses - 1) } else { String::new() };
    Some(format!("{} on {place}{others}", quoted(text)))
}

fn misfits(trial: &Trial) -> Option<String> {
    Some(format!("its type and mask do not take {}", odd_values(trial)?))
}

fn why_text(survey: &Survey, trials: &Trials) -> Option<String> {
    let near = trials.guessed.iter().filter(|trial| trial.misses > 0 && !trial.reading.is_aside);
    if let Some(trial) = near.min_by_key(|trial| trial.misses) {
        let things = match trial.reading.kind {
            Type::Boolean => "Booleans",
            Type::Date | Type::Timestamp => "dates of one spelling",
            _ => "numbers",
        };
        return Some(format!("it holds {things}, but for {}", odd_values(trial)?));
    }
    match &survey.marker {
        Some((marker, _)) if marker != SURE_MARKER => Some(format!("if {} means null, set `null-if`", quoted(marker))),
        _ if survey.filled == 0 => Some("the sample has no value in it".into()),
        _ if survey.dates.count == survey.filled => Some("it looks like dates, but no one mask takes them all".into()),
        _ if survey.padded > 0 && !survey.is_laid_out() => Some("some values have spaces that `trim` takes off".into()),
        _ => None,
    }
}

fn question(name: &str, rivals: &[&Trial], telling: &str, marker: Option<&str>) -> Question {
    let dates = rivals.iter().filter(|trial| trial.reading.kind.is_instant()).count();
    let (name, is_mixed) = (quoted(name), dates > 0 && dates < rivals.len());
    let text = match dates {
        0 => format!("does the mark in {name} start the decimals, or group thousands?"),
        _ if is_mixed => format!("does {name} hold numbers or dates?"),
        _ if rivals[0].reading.has_short_year => {
            format!("the years in {name} have two digits: which reading is right?")
        }
        _ => format!("does the day or the month come first in {name}?"),
    };
    let answer = |trial: &&Trial| Answer {
        label: if is_mixed && trial.reading.kind.is_numeric() { "number" } else { trial.reading.label }.to_owned(),
        example: format!("{} is {}", quoted(telling), in_words(&trial.told)),
        changes: changes(trial.reading.kind, &trial.reading.format, marker),
    };
    Question { text, column: None, answers: rivals.iter().map(answer).collect() }
}

/// A value as nobody can mistake it.
fn in_words(value: &Value) -> String {
    let day = |millis: i64| {
        let mut text = Vec::new();
        DateMask::new("d MMMM yyyy", &Format::default()).iter().for_each(|mask| mask.format_date(millis, &mut text));
        String::from_utf8_lossy(&text).into_owned()
    };
    match value {
        Value::Date(millis) => day(*millis),
        Value::Timestamp(nanos) => day(nanos.div_euclid(1_000_000) as i64),
        Value::Integer(number) => number.to_string(),
        Value::Number(number) if number.fract() != 0.0 => format!("between {} and {}", number.floor(), number.ceil()),
        Value::Number(number) => number.to_string(),
        Value::BigNumber(number) => number.to_plain_string(),
        _ => String::new(),
    }
}
