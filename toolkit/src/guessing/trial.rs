//! The second look at a column: each reading is held against each value, with the parser that a run would use.

use std::cmp::Ordering;

use samovar_plugin_api::{Field, Format, Result, Trim, Type, parse_config};

use super::dates::Shape;
use super::survey::Survey;
use super::{Subject, numbers};
use crate::declared::DeclaredField;
use crate::values::{Parser, Rules, Value, trim};

/// One way to read a column.
pub struct Reading {
    pub kind: Type,
    pub format: Format,
    pub spelling: Spelling,
    /// What tells it from its rivals.
    pub label: &'static str,
    /// The other types that take the same values under this format.
    pub wider: Vec<Type>,
    /// Why text is the safer type.
    pub doubt: Option<&'static str>,
    /// It is offered, and never proposed.
    pub is_aside: bool,
    pub has_short_year: bool,
    pub remark: Option<&'static str>,
}

/// What a text must look like, since parsers take more than is surely meant.
pub enum Spelling {
    /// With this decimal symbol.
    Number(char),
    /// With this pattern.
    Date(String),
    Boolean([&'static str; 2]),
    /// Whatever the user's own field takes.
    Declared,
}

impl Reading {
    pub fn new(kind: Type, format: Format, spelling: Spelling, label: &'static str) -> Self {
        let (wider, doubt, is_aside, has_short_year, remark) = Default::default();
        Self { kind, format, spelling, label, wider, doubt, is_aside, has_short_year, remark }
    }
}

pub struct Trial {
    pub reading: Reading,
    parser: Parser,
    /// As `null-if` spells it.
    marker: Option<String>,
    pub misses: u64,
    /// The first text that it does not take, and its place.
    pub odd: Option<(String, String)>,
    /// The least and the greatest value, each with its text.
    pub range: Option<[(Value, String); 2]>,
    /// Its value for the text in [`Trials::telling`], and for the text that it is trying.
    pub told: Value,
    last: Value,
}

pub struct Trials {
    pub guessed: Vec<Trial>,
    pub declared: Option<Trial>,
    /// A text that the readings differ on, or else the first.
    pub telling: String,
    readings_differ: bool,
    /// A reading that misses this many values is tried no further.
    hopeless: u64,
}

impl Trials {
    pub fn new((subject, survey): (&Subject, &Survey)) -> Result<Self> {
        let marker = survey.marker.as_ref().map(|(marker, _)| &**marker);
        let guessed =
            survey.readings().into_iter().map(|reading| Trial::new(reading, marker)).collect::<Result<_>>()?;
        let mut declared = None;
        if subject.is_declared {
            let DeclaredField { name, kind, format } = parse_config(&subject.field.clone().into())?;
            let reading = Reading::new(kind, format, Spelling::Declared, "");
            let marker = subject.field.get("null-if").and_then(|marker| marker.as_str());
            let trial = (kind != Type::String).then(|| Trial::new(reading, marker));
            declared = trial.transpose().map_err(|error| error.with_field(name))?;
        }
        let hopeless = survey.filled.div_ceil(2);
        Ok(Self { guessed, declared, telling: String::new(), readings_differ: false, hopeless })
    }

    pub fn is_empty(&self) -> bool {
        self.guessed.is_empty() && self.declared.is_none()
    }

    pub fn see(&mut self, text: &str, place: &dyn Fn() -> String) {
        self.declared.iter_mut().for_each(|trial| trial.see(text, place));
        self.guessed.retain_mut(|trial| {
            trial.see(text, place);
            trial.misses < self.hopeless
        });
        let mut values = self.guessed.iter().filter(|trial| trial.misses == 0).map(|trial| &trial.last);
        let Some(first) = values.next().filter(|value| !self.readings_differ && !value.is_null()) else { return };
        self.readings_differ = values.any(|value| order(value, first) != Some(Ordering::Equal));
        if self.readings_differ || self.telling.is_empty() {
            trim(text, Trim::Both).clone_into(&mut self.telling);
            self.guessed.iter_mut().for_each(|trial| trial.told = trial.last.clone());
        }
    }
}

impl Trial {
    fn new(reading: Reading, marker: Option<&str>) -> Result<Self> {
        let parser = Parser::new(&Field::new("", reading.kind).with_format(reading.format.clone()), Rules::TextFile)?;
        let (misses, odd, range, told, last) = Default::default();
        Ok(Self { reading, parser, marker: marker.map(str::to_owned), misses, odd, range, told, last })
    }

    fn see(&mut self, whole: &str, place: &dyn Fn() -> String) {
        self.last = Value::Null;
        if self.marker.as_ref().is_some_and(|marker| marker.eq_ignore_ascii_case(whole.trim_end_matches(' '))) {
            return;
        }
        let text = trim(whole, Trim::Both);
        match self.parser.value(whole) {
            Ok(Value::Null) => {}
            Ok(value) if self.is_meant(text, &value) => {
                let entry = || (value.clone(), text.to_owned());
                let [least, most] = self.range.get_or_insert_with(|| [entry(), entry()]);
                match (order(&value, &least.0), order(&value, &most.0)) {
                    (Some(Ordering::Less), _) => *least = entry(),
                    (_, Some(Ordering::Greater)) => *most = entry(),
                    _ => {}
                }
                self.last = value;
            }
            _ => {
                self.misses += 1;
                self.odd.get_or_insert_with(|| (whole.to_owned(), place()));
            }
        }
    }

    fn is_meant(&self, text: &str, value: &Value) -> bool {
        match &self.reading.spelling {
            Spelling::Number(decimal) => numbers::means(text, *decimal, value),
            Spelling::Date(pattern) => Shape::of(text).is_some_and(|shape| shape.pattern == *pattern),
            Spelling::Boolean(words) => words.iter().any(|word| word.eq_ignore_ascii_case(text)),
            Spelling::Declared => true,
        }
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) | (Value::Date(left), Value::Date(right)) => {
            Some(left.cmp(right))
        }
        (Value::Number(left), Value::Number(right)) => left.partial_cmp(right),
        (Value::Number(left), Value::Integer(right)) => left.partial_cmp(&(*right as f64)),
        (Value::Integer(left), Value::Number(right)) => (*left as f64).partial_cmp(right),
        (Value::BigNumber(left), Value::BigNumber(right)) => Some(left.cmp(right)),
        (Value::Timestamp(left), Value::Timestamp(right)) => Some(left.cmp(right)),
        (Value::Boolean(left), Value::Boolean(right)) => Some(left.cmp(right)),
        _ => None,
    }
}
