//! The tests of `[?(...)]`.

use std::borrow::Cow;
use std::cmp::Ordering;

use regex::Regex;

use super::{Path, Segment, select};
use crate::document::{Document, Node, ROOT};
use crate::tape::Kind;

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Operand),
    Matches(Operand, Pattern),
    Compare(Operand, Operator, Operand),
}

#[derive(Clone, Debug)]
pub struct Pattern(pub Regex);

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    Unequal,
    /// It holds for these two outcomes of a comparison.
    Ordered(Ordering, Ordering),
    In,
    NotIn,
    Contains,
    Size,
    Empty,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Here(Path),
    Root(Path),
    Literal(Value<'static>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Missing,
    Null,
    Boolean(bool),
    /// With its exact value if it is whole, since identifiers may have more digits than a float.
    Number(f64, Option<i128>),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    /// An object, or an array within an array. It equals nothing.
    Nested,
}

impl<'a> Value<'a> {
    pub fn number(digits: &str) -> Option<Self> {
        Some(Self::Number(digits.parse().ok()?, digits.parse().ok()))
    }

    fn count(count: usize) -> Self {
        Self::Number(count as f64, Some(count as i128))
    }

    fn at(document: Document<'a>, node: Node) -> Self {
        match document.kind(node) {
            Kind::Null => Self::Null,
            Kind::Boolean => Self::Boolean(document.source(node) == "true"),
            Kind::Number => Self::number(document.source(node)).unwrap_or(Self::Missing),
            Kind::Plain | Kind::Escaped | Kind::Bare => Self::Text(document.key(node)),
            Kind::Array | Kind::Object => Self::Nested,
        }
    }

    fn order(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(_, Some(left)), Value::Number(_, Some(right))) => Some(left.cmp(right)),
            (Self::Number(left, _), Value::Number(right, _)) => left.partial_cmp(right),
            (Self::Text(left), Value::Text(right)) => Some(str::cmp(left, right)),
            _ => None,
        }
    }

    /// A number equals a text that spells it.
    fn equals(&self, other: &Value) -> bool {
        let spells = |text: &str, number: &Value| Value::number(text).is_some_and(|spelt| spelt.equals(number));
        match (self, other) {
            (Self::Null, Value::Null) => true,
            (Self::Boolean(left), Value::Boolean(right)) => left == right,
            (Self::Text(text), Value::Number(..)) => spells(text, other),
            (Self::Number(..), Value::Text(text)) => spells(text, self),
            (Self::List(left), Value::List(right)) => {
                left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left.equals(right))
            }
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }

    fn has(&self, item: &Value) -> bool {
        matches!(self, Self::List(items) if items.iter().any(|own| own.equals(item)))
    }

    fn size(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.chars().count()),
            Self::List(items) => Some(items.len()),
            _ => None,
        }
    }
}

impl Operand {
    fn value<'a>(&'a self, document: Document<'a>, here: Node) -> Cow<'a, Value<'a>> {
        let (path, from) = match self {
            Self::Literal(value) => return Cow::Borrowed(value),
            Self::Here(path) => (path, here),
            Self::Root(path) => (path, ROOT),
        };
        let one = |node: Node| match document.kind(node) {
            _ if path.counts => document.length(node).map_or(Value::Missing, Value::count),
            Kind::Array => Value::List(document.children(node).map(|item| Value::at(document, item)).collect()),
            _ => Value::at(document, node),
        };
        if path.segments.iter().all(|segment| segment.key().is_some()) {
            let node = path.segments.iter().try_fold(from, |node, segment| document.member(node, segment.key()?));
            return Cow::Owned(node.map_or(Value::Missing, one));
        }
        let mut nodes = Vec::new();
        select(&path.segments, document, from, &mut nodes);
        let is_single = |segment: &Segment| matches!(segment, Segment::Indexes(indexes) if indexes.len() == 1);
        Cow::Owned(match nodes[..] {
            [] => Value::Missing,
            [node] if path.segments.iter().all(|segment| segment.key().is_some() || is_single(segment)) => one(node),
            _ => Value::List(nodes.into_iter().map(|node| Value::at(document, node)).collect()),
        })
    }

    fn needs_root(&self) -> bool {
        match self {
            Self::Here(path) => path.segments.iter().any(Segment::needs_root),
            Self::Root(_) => true,
            Self::Literal(_) => false,
        }
    }
}

impl Filter {
    pub fn holds(&self, document: Document, node: Node) -> bool {
        match self {
            Self::Any(filters) => filters.iter().any(|filter| filter.holds(document, node)),
            Self::All(filters) => filters.iter().all(|filter| filter.holds(document, node)),
            Self::Not(filter) => !filter.holds(document, node),
            Self::Exists(operand) => !matches!(*operand.value(document, node), Value::Missing),
            Self::Matches(operand, Pattern(pattern)) => match &*operand.value(document, node) {
                Value::Text(text) => pattern.is_match(text),
                Value::Number(_, Some(whole)) => pattern.is_match(&whole.to_string()),
                Value::Number(number, None) => pattern.is_match(&number.to_string()),
                _ => false,
            },
            Self::Compare(left, operator, right) => {
                let (left, right) = (left.value(document, node), right.value(document, node));
                match (operator, &*left, &*right) {
                    (Operator::Equal, ..) => left.equals(&right),
                    (Operator::Unequal, ..) => !left.equals(&right),
                    (Operator::Ordered(a, b), ..) => left.order(&right).is_some_and(|order| [a, b].contains(&&order)),
                    (Operator::In, ..) => right.has(&left),
                    (Operator::NotIn, ..) => !right.has(&left),
                    (Operator::Contains, Value::Text(text), Value::Text(part)) => text.contains(&**part),
                    (Operator::Contains, ..) => left.has(&right),
                    (Operator::Size, ..) => left.size().is_some_and(|size| right.equals(&Value::count(size))),
                    (Operator::Empty, ..) => left.size().is_some_and(|size| right.equals(&Value::Boolean(size == 0))),
                }
            }
        }
    }

    pub fn needs_root(&self) -> bool {
        match self {
            Self::Any(filters) | Self::All(filters) => filters.iter().any(Self::needs_root),
            Self::Not(filter) => filter.needs_root(),
            Self::Exists(operand) | Self::Matches(operand, _) => operand.needs_root(),
            Self::Compare(left, _, right) => left.needs_root() || right.needs_root(),
        }
    }
}
