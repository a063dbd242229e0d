//! XPath's four types, their conversions and their comparisons.

use std::borrow::Cow;
use std::collections::HashSet;
use std::rc::Rc;

use super::{Item, Operator};

#[derive(Clone)]
pub enum Value<'a> {
    /// In the order of the document, each once.
    Nodes(Rc<Vec<Item<'a>>>),
    Text(Cow<'a, str>),
    Number(f64),
    Boolean(bool),
}

pub fn to_number(text: &str) -> f64 {
    let text = text.trim_ascii();
    let is_decimal = text.strip_prefix('-').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_decimal).unwrap_or(f64::NAN)
}

pub fn number_text(number: f64) -> String {
    // The sum has no negative zero.
    (number + 0.0).to_string().replace("inf", "Infinity")
}

impl<'a> Value<'a> {
    pub fn of(mut items: Vec<Item<'a>>) -> Self {
        items.sort();
        items.dedup();
        Self::Nodes(items.into())
    }

    pub fn items(&self) -> &[Item<'a>] {
        if let Self::Nodes(items) = self { items } else { &[] }
    }

    pub fn text(&self) -> Cow<'a, str> {
        match self {
            Self::Nodes(items) => items.first().map(|item| item.text()).unwrap_or_default(),
            Self::Text(text) => text.clone(),
            Self::Number(number) => number_text(*number).into(),
            Self::Boolean(is) => if *is { "true" } else { "false" }.into(),
        }
    }

    /// The text of each node, or else its one text.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let single = (!matches!(self, Self::Nodes(_))).then(|| self.text());
        self.items().iter().map(|item| item.text()).chain(single)
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Boolean(is) => f64::from(*is),
            _ => to_number(&self.text()),
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Nodes(items) => !items.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Boolean(is) => *is,
        }
    }

    /// Nodes compare as true if any one of them does.
    pub fn compare(&self, operator: Operator, other: &Self) -> bool {
        let is_equality = matches!(operator, Operator::Equal | Operator::Unequal);
        let as_text = |item: &Item<'a>| Self::Text(item.text());
        let (a, b) = match (self, other) {
            (Self::Nodes(_), Self::Boolean(_)) | (Self::Boolean(_), Self::Nodes(_)) => {
                (f64::from(self.is_true()), f64::from(other.is_true()))
            }
            (Self::Nodes(own), Self::Nodes(_)) if operator == Operator::Equal && own.len() > 1 => {
                let texts: HashSet<_> = self.texts().collect();
                return other.texts().any(|text| texts.contains(&text));
            }
            (Self::Nodes(items), _) => return items.iter().any(|item| as_text(item).compare(operator, other)),
            (_, Self::Nodes(items)) => return items.iter().any(|item| self.compare(operator, &as_text(item))),
            (Self::Boolean(_), _) | (_, Self::Boolean(_)) if is_equality => {
                (f64::from(self.is_true()), f64::from(other.is_true()))
            }
            (Self::Text(a), Self::Text(b)) if is_equality => return (a == b) == (operator == Operator::Equal),
            _ => (self.number(), other.number()),
        };
        match operator {
            Operator::Equal => a == b,
            Operator::Unequal => a != b,
            Operator::Less => a < b,
            Operator::AtMost => a <= b,
            Operator::Greater => a > b,
            _ => a >= b,
        }
    }
}
