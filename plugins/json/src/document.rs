//! The values of a JSON text that has been tokenized.

use std::borrow::Cow;
use std::ops::Range;

use samovar_plugin_api::Result;

use crate::strings::unescape;
use crate::tape::{Kind, Token};

/// A value or a key, as the position of its token.
pub type Node = u32;

pub const ROOT: Node = 0;

#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
}

impl<'a> Document<'a> {
    #[inline]
    pub fn kind(self, node: Node) -> Kind {
        self.tokens[node as usize].kind
    }

    pub fn is_container(self, node: Node) -> bool {
        matches!(self.kind(node), Kind::Array | Kind::Object)
    }

    #[inline]
    pub fn span(self, node: Node) -> Range<usize> {
        let token = self.tokens[node as usize];
        token.start as usize..token.end as usize
    }

    /// The value as it is written.
    #[inline]
    pub fn source(self, node: Node) -> &'a str {
        &self.text[self.span(node)]
    }

    /// What stands between the quotes of a string.
    #[inline(always)]
    pub fn quoted(self, node: Node) -> &'a str {
        let span = self.span(node);
        &self.text[span.start + 1..span.end - 1]
    }

    pub fn string(self, node: Node) -> Result<Cow<'a, str>> {
        if self.kind(node) == Kind::Plain {
            return Ok(self.quoted(node).into());
        }
        let mut text = String::new();
        unescape(self.quoted(node), &mut text).map(|()| text.into())
    }

    /// A key that stands for no text is taken as it is written.
    pub fn key(self, node: Node) -> Cow<'a, str> {
        match self.kind(node) {
            Kind::Plain => self.quoted(node).into(),
            Kind::Bare => self.source(node).into(),
            _ => self.string(node).unwrap_or(self.quoted(node).into()),
        }
    }

    #[inline(always)]
    pub fn is_key(self, node: Node, name: &str) -> bool {
        if self.kind(node) != Kind::Plain {
            return self.key(node) == name;
        }
        let span = self.span(node);
        let (key, name) = (&self.text.as_bytes()[span.start + 1..span.end - 1], name.as_bytes());
        // Two words that overlap cover most keys, and cost less than a call.
        key.len() == name.len()
            && match key.len() {
                4..8 => key.first_chunk::<4>() == name.first_chunk() && key.last_chunk::<4>() == name.last_chunk(),
                8..=16 => key.first_chunk::<8>() == name.first_chunk() && key.last_chunk::<8>() == name.last_chunk(),
                _ => key == name,
            }
    }

    /// The value and all that it holds, in the order of the text.
    #[inline]
    pub fn within(self, node: Node) -> Range<Node> {
        node..self.tokens[node as usize].next
    }

    /// The items of an array, or the values of an object.
    #[inline]
    pub fn children(self, node: Node) -> impl Iterator<Item = Node> {
        let (keys, mut rest) = (Node::from(self.kind(node) == Kind::Object), node + 1..self.within(node).end);
        std::iter::from_fn(move || {
            let child = Some(rest.start + keys).filter(|child| *child < rest.end)?;
            rest.start = self.within(child).end;
            Some(child)
        })
    }

    /// The keys and values of an object. Other values have none.
    #[inline]
    pub fn members(self, node: Node) -> impl Iterator<Item = (Node, Node)> {
        let is_object = self.kind(node) == Kind::Object;
        self.children(node).take_while(move |_| is_object).map(|value| (value - 1, value))
    }

    /// Of a key that is repeated, the last counts.
    pub fn member(self, node: Node, name: &str) -> Option<Node> {
        self.members(node).filter(|(key, _)| self.is_key(*key, name)).last().map(|(_, value)| value)
    }

    /// The count of an array's items or an object's keys.
    pub fn length(self, node: Node) -> Option<usize> {
        self.is_container(node).then(|| self.children(node).count())
    }

    /// For each node, the nearest object around it.
    pub fn holders(self) -> Vec<Option<Node>> {
        let mut holders = vec![None; self.tokens.len()];
        for node in self.within(ROOT) {
            let holder = if self.kind(node) == Kind::Object { Some(node) } else { holders[node as usize] };
            self.children(node).for_each(|child| holders[child as usize] = holder);
        }
        holders
    }

    /// Appends the value with no white space. `scalar` appends each key, string, number and word.
    pub fn compact(self, node: Node, out: &mut String, mut scalar: impl FnMut(Node, &mut String)) {
        let (mut open, end) = (Vec::<(Node, usize)>::new(), self.within(node).end);
        for inner in node..end {
            if let Some((around, count)) = open.last_mut() {
                let follows_key = self.kind(*around) == Kind::Object && *count % 2 == 1;
                out.extend((*count > 0).then_some(if follows_key { ':' } else { ',' }));
                *count += 1;
            }
            if self.is_container(inner) {
                out.push_str(&self.source(inner)[..1]);
                open.push((inner, 0));
            } else {
                scalar(inner, out);
            }
            while let Some((ended, _)) = open.pop_if(|(around, _)| self.within(*around).end == inner + 1) {
                out.push(if self.kind(ended) == Kind::Object { '}' } else { ']' });
            }
        }
    }
}
