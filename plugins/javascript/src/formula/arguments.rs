//! How a function of formulas is declared, and how it takes its arguments.

use std::ops::RangeInclusive;

use samovar_plugin_api::{Error, Result};

use super::blanks::spreading;
use super::value::{Kind, Value};
use crate::rhai::Code;

/// The most arguments of a function that takes a list. Each is a level of the Rhai.
pub const MANY: usize = 200;

/// A name, the counts of arguments that it takes, and its translation.
pub struct Function(pub &'static str, pub RangeInclusive<usize>, pub fn(&mut Arguments) -> Result<Value>);

/// Those that have not been taken yet.
pub struct Arguments(std::vec::IntoIter<Value>);

impl Arguments {
    pub fn new(values: Vec<Value>) -> Self {
        Self(values.into_iter())
    }

    pub fn check(name: &str, counts: &RangeInclusive<usize>, given: usize) -> Result<()> {
        let taken = match (counts.start(), counts.end()) {
            _ if counts.contains(&given) => return Ok(()),
            (1, 1) => "1 argument".to_owned(),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(Error::new(format!("`{name}` takes {taken}, not {given}")))
    }

    pub fn optional(&mut self) -> Option<Value> {
        self.0.next()
    }

    /// One of those that [`check`](Self::check) has made sure of.
    pub fn any(&mut self) -> Value {
        self.optional().unwrap_or_else(Value::null)
    }

    pub fn or(&mut self, default: i64) -> Value {
        self.optional().unwrap_or_else(|| Value::integer(default))
    }

    pub fn text(&mut self) -> Result<Value> {
        self.any().text()
    }

    pub fn date(&mut self) -> Value {
        self.any().date()
    }

    pub fn rest(&mut self) -> Vec<Value> {
        self.0.by_ref().collect()
    }

    /// An argument that decides what is written, and so must be a literal.
    pub fn constant(&mut self, what: &str) -> Result<Option<i64>> {
        let literal = |value: Value| {
            value.code.as_integer().ok_or_else(|| Error::new(format!("{what} must be written as a whole number")))
        };
        self.optional().map(literal).transpose()
    }
}

/// A call of one of our functions that gives null for a null.
pub fn call<const N: usize>(function: &str, arguments: [Value; N], kind: Kind) -> Result<Value> {
    Ok(spreading(arguments, kind, |arguments| Code::call(function, arguments)))
}

/// `value + count`, worked out if it is a literal.
pub fn plus(value: Value, count: i64) -> Value {
    let sum = value.code.as_integer().and_then(|literal| literal.checked_add(count));
    value.map(Kind::Integer, |code| sum.map_or_else(|| code.plus(count), Code::atom))
}
