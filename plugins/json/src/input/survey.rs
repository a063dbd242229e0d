//! Looks at a file to tell where its rows are, and which keys they have.

use std::collections::HashMap;

use samovar_plugin_api::{Result, Type};
use samovar_reading::{Decoded, Listed};

use super::parts::Holds;
use super::reader::Syntax;
use super::selection::{Rows, Selection};
use super::spelling::Spelling;
use crate::document::{Document, Node, ROOT};
use crate::tape::{Cause, Kind, tokenize};

/// How much of a file's start tells its shape.
const START_BYTES: usize = 1 << 20;
/// How many levels of objects become fields, or are searched for the rows.
pub const LEVELS: usize = 6;
/// An object with more keys is a table by itself, and stays one field.
const MAX_NESTED_KEYS: usize = 200;
const MAX_COLUMNS: usize = 16_384;
/// A float holds any number of this many digits.
const FLOAT_DIGITS: usize = 15;

pub enum Shape {
    Lines,
    Array,
    /// With the keys of its largest array of objects, if it has one.
    Object(Option<Vec<String>>),
}

pub fn shape(file: &Listed, syntax: &Syntax) -> Result<Shape> {
    let (mut start, mut tokens) = (Vec::new(), Vec::new());
    if let Some(opened) = file.open_texts().next() {
        Decoded::new(opened?, &syntax.encoding).append(&mut start, START_BYTES)?;
    }
    let text = &*String::from_utf8_lossy(&start);
    let has_second = tokenize(text, syntax.grammar, &mut tokens).is_err_and(|fault| fault.cause == Cause::SecondValue);
    let first_line = text.trim_ascii_start().lines().next().unwrap_or_default();
    if has_second && tokenize(first_line, syntax.grammar, &mut Vec::new()).is_ok() {
        return Ok(Shape::Lines);
    }
    Ok(match tokens.first().map(|root| root.kind) {
        Some(Kind::Object) => {
            Shape::Object(largest_array(Document { text, tokens: &tokens }, ROOT, LEVELS).map(|(_, keys)| keys))
        }
        _ => Shape::Array,
    })
}

fn largest_array(document: Document, object: Node, levels: usize) -> Option<(usize, Vec<String>)> {
    let arrays = document.members(object).filter(|_| levels > 0).filter_map(|(key, value)| {
        let has_objects = || document.children(value).any(|item| document.kind(item) == Kind::Object);
        let (size, mut keys) = match document.kind(value) {
            Kind::Array if has_objects() => (document.span(value).len(), Vec::new()),
            _ => largest_array(document, value, levels - 1)?,
        };
        keys.insert(0, document.key(key).into_owned());
        Some((size, keys))
    });
    arrays.max_by_key(|(size, _)| *size)
}

/// What the rows hold under one chain of keys.
#[derive(Default)]
pub struct Survey {
    /// The type of its numbers, Booleans and arrays.
    kind: Option<Type>,
    has_strings: bool,
    below: Vec<(String, Survey)>,
    positions: HashMap<String, usize>,
}

/// A chain of keys, and its type unless it has only strings.
pub type Column = (Vec<String>, Option<Type>);

impl Survey {
    /// Looks at up to `most` rows of `files`, and that many `levels` into each. Bad lines are left to the reader.
    pub fn of(files: &[Listed], syntax: &Syntax, rows: &Rows, most: Option<u64>, levels: usize) -> Result<Vec<Column>> {
        let keys = Selection::new(rows.clone(), Vec::new(), Spelling::AsWritten).streamed_keys();
        let (mut survey, mut left, mut nodes) = (Self::default(), most.unwrap_or(u64::MAX) as usize, Vec::new());
        'files: for opened in files.iter().flat_map(Listed::open_texts) {
            let opened = opened?;
            let name = opened.name.clone();
            for part in syntax.parts(opened, keys.clone()) {
                let part = part?;
                let skipped = keys.as_ref().filter(|_| part.holds == Holds::Items).map_or(0, Vec::len);
                syntax.each_document((&part, &name), &String::from_utf8_lossy(&part.text), |_, document| {
                    let Ok(document) = document else { return Ok(()) };
                    rows.select(document, skipped, &mut nodes);
                    nodes.iter().take(left).for_each(|row| survey.note(document, *row, levels));
                    left = left.saturating_sub(nodes.len());
                    Ok(())
                })?;
                if left == 0 {
                    break 'files;
                }
            }
        }
        let mut columns = Vec::new();
        match survey.below.is_empty() {
            true if survey.has_values() => survey.list(Vec::new(), &mut columns),
            _ => survey.below.into_iter().for_each(|(key, below)| below.list(vec![key], &mut columns)),
        }
        Ok(columns)
    }

    fn has_values(&self) -> bool {
        self.kind.is_some() || self.has_strings
    }

    fn note(&mut self, document: Document, value: Node, levels: usize) {
        let kind = match document.kind(value) {
            Kind::Null => return,
            Kind::Plain | Kind::Escaped | Kind::Bare => return self.has_strings |= !document.quoted(value).is_empty(),
            Kind::Object if levels > 0 => return self.note_members(document, value, levels),
            Kind::Object | Kind::Array => Type::String,
            Kind::Boolean => Type::Boolean,
            Kind::Number => type_of_number(document.source(value)),
        };
        self.kind = Some(match (self.kind.unwrap_or(kind), kind) {
            (before, now) if before == now => now,
            (before, now) if !before.is_numeric() || !now.is_numeric() => Type::String,
            (Type::BigNumber, _) | (_, Type::BigNumber) => Type::BigNumber,
            _ => Type::Number,
        });
    }

    fn note_members(&mut self, document: Document, object: Node, levels: usize) {
        for (key, value) in document.members(object) {
            let key = document.key(key);
            if !self.positions.contains_key(&*key) && self.below.len() < MAX_COLUMNS {
                self.positions.insert(key.to_string(), self.below.len());
                self.below.push((key.to_string(), Self::default()));
            }
            if let Some(&position) = self.positions.get(&*key) {
                self.below[position].1.note(document, value, levels - 1);
            }
        }
    }

    fn list(self, keys: Vec<String>, columns: &mut Vec<Column>) {
        match self.below.len() {
            0 => columns.push((keys, self.kind.map(|kind| if self.has_strings { Type::String } else { kind }))),
            1..=MAX_NESTED_KEYS if !self.has_values() => {
                self.below.into_iter().for_each(|(key, below)| below.list([&keys[..], &[key]].concat(), columns));
            }
            _ => columns.push((keys, Some(Type::String))),
        }
    }
}

fn type_of_number(number: &str) -> Type {
    let digits = number.split(['e', 'E']).next().unwrap_or(number).trim_matches(['-', '0', '.']);
    let is_float = |float: f64| digits.len() <= FLOAT_DIGITS || format!("{float:?}") == number;
    match number.parse::<f64>() {
        _ if number.parse::<i64>().is_ok() => Type::Integer,
        Ok(float) if float.is_finite() && is_float(float) => Type::Number,
        _ => Type::BigNumber,
    }
}
