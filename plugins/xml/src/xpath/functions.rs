//! The functions of XPath 1.0, and the three more that Kettle's paths often use.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use roxmltree::NS_XML_URI;

use super::evaluate::Context;
use super::{Item, Kind, Value, to_number};

/// They are in order of their results: nodes, numbers, texts, Booleans.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Function {
    Id,
    Last,
    Position,
    Count,
    StringLength,
    Number,
    Sum,
    Floor,
    Ceiling,
    Round,
    LocalName,
    NamespaceUri,
    Name,
    String,
    Concat,
    SubstringBefore,
    SubstringAfter,
    Substring,
    NormalizeSpace,
    Translate,
    LowerCase,
    UpperCase,
    StartsWith,
    EndsWith,
    Contains,
    Boolean,
    Not,
    True,
    False,
    Lang,
}

impl Function {
    /// With how many arguments it takes. One that takes none or one takes the context node by default.
    pub fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        Some(match name {
            "id" => (Self::Id, 1..=1),
            "last" => (Self::Last, 0..=0),
            "position" => (Self::Position, 0..=0),
            "count" => (Self::Count, 1..=1),
            "string-length" => (Self::StringLength, 0..=1),
            "number" => (Self::Number, 0..=1),
            "sum" => (Self::Sum, 1..=1),
            "floor" => (Self::Floor, 1..=1),
            "ceiling" => (Self::Ceiling, 1..=1),
            "round" => (Self::Round, 1..=1),
            "local-name" => (Self::LocalName, 0..=1),
            "namespace-uri" => (Self::NamespaceUri, 0..=1),
            "name" => (Self::Name, 0..=1),
            "string" => (Self::String, 0..=1),
            "concat" => (Self::Concat, 2..=usize::MAX),
            "substring-before" => (Self::SubstringBefore, 2..=2),
            "substring-after" => (Self::SubstringAfter, 2..=2),
            "substring" => (Self::Substring, 2..=3),
            "normalize-space" => (Self::NormalizeSpace, 0..=1),
            "translate" => (Self::Translate, 3..=3),
            "lower-case" => (Self::LowerCase, 1..=1),
            "upper-case" => (Self::UpperCase, 1..=1),
            "starts-with" => (Self::StartsWith, 2..=2),
            "ends-with" => (Self::EndsWith, 2..=2),
            "contains" => (Self::Contains, 2..=2),
            "boolean" => (Self::Boolean, 1..=1),
            "not" => (Self::Not, 1..=1),
            "true" => (Self::True, 0..=0),
            "false" => (Self::False, 0..=0),
            "lang" => (Self::Lang, 1..=1),
            _ => return None,
        })
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Id => Kind::Nodes,
            _ if self < Self::LocalName => Kind::Number,
            _ if self < Self::StartsWith => Kind::Text,
            _ => Kind::Boolean,
        }
    }

    pub fn takes_nodes(self) -> bool {
        self == Self::Sum || self.ignores_content()
    }

    /// Whether it never looks into the nodes that it is given.
    pub fn ignores_content(self) -> bool {
        matches!(self, Self::Count | Self::LocalName | Self::NamespaceUri | Self::Name)
    }

    pub fn call<'a>(self, arguments: &[Value<'a>], context: Context<'a>) -> Value<'a> {
        let (text, number) = (|index: usize| arguments[index].text(), |index: usize| arguments[index].number());
        let made = |text: String| Value::Text(text.into());
        let name =
            |of: fn(Item<'a>) -> &'a str| Value::Text(arguments[0].items().first().map_or("", |it| of(*it)).into());
        match self {
            Self::Id => by_id(&arguments[0], context.item),
            Self::Last => Value::Number(context.size as f64),
            Self::Position => Value::Number(context.position as f64),
            Self::Count => Value::Number(arguments[0].items().len() as f64),
            Self::StringLength => Value::Number(text(0).chars().count() as f64),
            Self::Number => Value::Number(number(0)),
            Self::Sum => Value::Number(arguments[0].texts().fold(0.0, |sum, text| sum + to_number(&text))),
            Self::Floor => Value::Number(number(0).floor()),
            Self::Ceiling => Value::Number(number(0).ceil()),
            Self::Round => Value::Number(round(number(0))),
            Self::LocalName => name(Item::local_name),
            Self::NamespaceUri => name(Item::uri),
            Self::Name => name(Item::name),
            Self::String => Value::Text(text(0)),
            Self::Concat => made(arguments.iter().map(Value::text).collect()),
            Self::SubstringBefore => made(text(0).split_once(&*text(1)).unwrap_or_default().0.into()),
            Self::SubstringAfter => made(text(0).split_once(&*text(1)).unwrap_or_default().1.into()),
            Self::Substring => {
                let start = round(number(1));
                let places = start..arguments.get(2).map_or(f64::INFINITY, |len| start + round(len.number()));
                made(
                    text(0)
                        .chars()
                        .zip(1..)
                        .filter(|(_, at)| places.contains(&f64::from(*at)))
                        .map(|it| it.0)
                        .collect(),
                )
            }
            Self::NormalizeSpace => made(text(0).split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
            Self::Translate => {
                let (from, to) = (text(1), text(2));
                let translated = |c| from.chars().position(|own| own == c).map_or(Some(c), |at| to.chars().nth(at));
                made(text(0).chars().filter_map(translated).collect())
            }
            Self::LowerCase => made(text(0).to_lowercase()),
            Self::UpperCase => made(text(0).to_uppercase()),
            Self::StartsWith => Value::Boolean(text(0).starts_with(&*text(1))),
            Self::EndsWith => Value::Boolean(text(0).ends_with(&*text(1))),
            Self::Contains => Value::Boolean(text(0).contains(&*text(1))),
            Self::Boolean => Value::Boolean(arguments[0].is_true()),
            Self::Not => Value::Boolean(!arguments[0].is_true()),
            Self::True | Self::False => Value::Boolean(self == Self::True),
            Self::Lang => {
                let own = context.item.node.ancestors().find_map(|node| node.attribute((NS_XML_URI, "lang")));
                let tag = |text: &str| text.to_lowercase() + "-";
                Value::Boolean(own.is_some_and(|own| tag(own).starts_with(&tag(&text(0)))))
            }
        }
    }
}

/// Halves go up.
fn round(number: f64) -> f64 {
    if number - number.floor() == 0.5 { number.ceil() } else { number.round() }
}

/// With no DTD to say which attribute is the id, it is `xml:id`, or `ID` as in Kettle.
fn by_id<'a>(ids: &Value<'a>, context: Item<'a>) -> Value<'a> {
    let texts: Vec<Cow<str>> = ids.texts().collect();
    let ids: HashSet<&str> = texts.iter().flat_map(|text| text.split_ascii_whitespace()).collect();
    let nodes = context.node.document().descendants();
    let found =
        nodes.filter(|it| it.attribute((NS_XML_URI, "id")).or(it.attribute("ID")).is_some_and(|id| ids.contains(id)));
    Value::of(found.map(Item::from).collect())
}
