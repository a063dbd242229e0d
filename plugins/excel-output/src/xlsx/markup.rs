//! XML that is parsed only as deep as it is edited. The rest is written back as it was read.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::Event;
use samovar_plugin_api::Result;

use crate::workbook::damaged;

pub const DECLARATION: &[u8] = b"<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

/// An element. Its content is `children` followed by the unparsed `rest`.
#[derive(Clone, Default)]
pub struct Node {
    name: String,
    /// The values are escaped.
    attributes: Vec<(String, String)>,
    children: Vec<Node>,
    source: Arc<String>,
    rest: Range<usize>,
}

impl Node {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// The root of a document. Its namespace becomes the default one, so that new elements need no prefix.
    pub fn parse(text: String) -> Result<Self> {
        let rest = text.len() - text.trim_start_matches('\u{FEFF}').len()..text.len();
        let mut document = Self { source: Arc::new(text), rest, ..Self::default() };
        let mut root = document.take_child()?.ok_or_else(|| damaged("a part is empty"))?;
        if let Some((prefix, _)) = root.name.split_once(':') {
            let namespace = root.get(prefix).unwrap_or_default().into_owned();
            if root.get("xmlns").is_some_and(|default| default != namespace) {
                return Err(damaged("a part has a foreign default namespace"));
            }
            root.set("xmlns", namespace);
        }
        Ok(root)
    }

    pub fn name(&self) -> &str {
        local(&self.name)
    }

    /// The attribute with this name, under any prefix.
    pub fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        let (_, value) = self.attributes.iter().find(|(key, _)| local(key) == name)?;
        Some(unescape(value).unwrap_or(Cow::Borrowed(value)))
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.trim().parse().ok()
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        let value = escape(value.to_string()).into_owned();
        match self.attributes.iter_mut().find(|(key, _)| key == name) {
            Some((_, present)) => *present = value,
            None => self.attributes.push((name.to_owned(), value)),
        }
        self
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.set(name, value);
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.attributes.retain(|(key, _)| local(key) != name);
        self
    }

    /// Whether `rest` could hold an element of this name. It saves parsing what does not.
    pub fn may_hold(&self, name: char) -> bool {
        let rest = &self.source[self.rest.clone()];
        let is_tag = |at: usize| rest[..at].ends_with(['<', ':']) && !rest[at + 1..].starts_with(char::is_alphabetic);
        !self.children.is_empty() || rest.match_indices(name).any(|(at, _)| is_tag(at))
    }

    /// Parses the next element of `rest`, and takes it out.
    pub fn take_child(&mut self) -> Result<Option<Node>> {
        let start = self.rest.start;
        let mut reader = Reader::from_str(&self.source[self.rest.clone()]);
        let (tag, inner) = loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(tag) => {
                    let inner = reader.read_to_end(tag.name()).map_err(damaged)?;
                    break (tag, start + inner.start as usize..start + inner.end as usize);
                }
                Event::Empty(tag) => break (tag, 0..0),
                Event::DocType(_) => return Err(damaged("a part has a document type")),
                Event::Eof => {
                    self.rest = 0..0;
                    return Ok(None);
                }
                _ => {}
            }
        };
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(damaged)?;
            attributes.push((attribute.key.0.to_owned(), attribute.value.replace('"', "&quot;")));
        }
        self.rest.start += reader.buffer_position() as usize;
        if self.source.get(inner.clone()).and(self.source.get(self.rest.clone())).is_none() {
            return Err(damaged("a part has a stray byte order mark"));
        }
        let (name, source) = (tag.name().0.to_owned(), self.source.clone());
        Ok(Some(Self { name, attributes, children: Vec::new(), source, rest: inner }))
    }

    /// Text between the elements is dropped.
    pub fn children(&mut self) -> Result<&mut Vec<Node>> {
        while let Some(child) = self.take_child()? {
            self.children.push(child);
        }
        Ok(&mut self.children)
    }

    pub fn find(&mut self, name: &str) -> Result<Option<&mut Node>> {
        Ok(self.children()?.iter_mut().find(|child| child.name() == name))
    }

    /// The child of this name. If there is none, it is added where `order`, the schema's sequence, puts it.
    pub fn ensure(&mut self, name: &str, order: &[&str]) -> Result<&mut Node> {
        let children = self.children()?;
        let index = children.iter().position(|child| child.name() == name).unwrap_or_else(|| {
            let precedes = |child: &Node| order.iter().take_while(|other| **other != name).any(|o| *o == child.name());
            let index = children.iter().rposition(precedes).map_or(0, |last| last + 1);
            children.insert(index, Self::new(name));
            index
        });
        Ok(&mut children[index])
    }

    pub fn write_start(&self, out: &mut Vec<u8>) {
        push(out, &["<", &self.name]);
        self.attributes.iter().for_each(|(key, value)| push(out, &[" ", key, "=\"", value, "\""]));
        out.push(b'>');
    }

    pub fn write_end(&self, out: &mut Vec<u8>) {
        push(out, &["</", &self.name, ">"]);
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        self.write_start(out);
        if self.children.is_empty() && self.rest.is_empty() {
            return out.insert(out.len() - 1, b'/');
        }
        self.children.iter().for_each(|child| child.write(out));
        push(out, &[&self.source[self.rest.clone()]]);
        self.write_end(out);
    }

    /// The same element, with all of its content in `rest`.
    pub fn unparsed(&self) -> Result<Self> {
        let mut content = Vec::new();
        self.children.iter().for_each(|child| child.write(&mut content));
        push(&mut content, &[&self.source[self.rest.clone()]]);
        let source = Arc::new(String::from_utf8(content).map_err(damaged)?);
        let (name, attributes) = (self.name.clone(), self.attributes.clone());
        Ok(Self { name, attributes, children: Vec::new(), rest: 0..source.len(), source })
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }
}

fn local(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

#[inline(always)]
pub fn push(out: &mut Vec<u8>, texts: &[&str]) {
    texts.iter().for_each(|text| out.extend_from_slice(text.as_bytes()));
}

/// Excel spells what XML cannot hold as `_x001B_`, so the underscore of text that looks like that is spelt so too.
pub fn push_text(out: &mut Vec<u8>, text: &str) {
    if !text.bytes().fold(false, |found, byte| found | matches!(byte, ..b' ' | b'&' | b'<' | b'>' | b'_' | 0xEF)) {
        return push(out, &[text]);
    }
    let looks_spelt = |at: usize| match text.as_bytes()[at..] {
        // What follows may itself be spelt, and would then supply the closing underscore.
        [_, b'x' | b'X', a, b, c, d, _, ..] => [a, b, c, d].iter().all(u8::is_ascii_hexdigit),
        _ => false,
    };
    for (at, character) in text.char_indices() {
        match character {
            '&' => push(out, &["&amp;"]),
            '<' => push(out, &["&lt;"]),
            '>' => push(out, &["&gt;"]),
            '\r' => push(out, &["&#13;"]),
            '_' if looks_spelt(at) => push(out, &["_x005F_"]),
            '\0'..='\x08' | '\x0B'..='\x1F' | '\u{FFFE}' | '\u{FFFF}' => {
                push(out, &[&format!("_x{:04X}_", u32::from(character))]);
            }
            _ => push(out, &[character.encode_utf8(&mut [0; 4])]),
        }
    }
}
