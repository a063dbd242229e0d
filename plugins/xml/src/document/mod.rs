//! Reads documents within limits, whole or in parts. Nothing that a document refers to is ever fetched.
//!
//! The [`scanner`] finds the tags and enforces the limits, the [`cutter`] makes a large file into small documents, and
//! `roxmltree` checks and parses those.

mod cutter;
mod entities;
mod scanner;
mod writer;

use roxmltree::{Document, Namespace, Node, ParsingOptions};
use samovar_plugin_api::{Error, Result};
use samovar_reading::count_lines;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use cutter::Cutting;
pub use scanner::Held;
use scanner::{Outline, Scanner};
pub use writer::Writer;

/// What a document may ask of the machine. A step flattens it into its config.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Limits {
    /// The most that is held at once, in MiB: an element that the paths need whole, or one text.
    max_document_mib: u32,
    /// How deeply elements may nest.
    max_depth: u32,
    /// The most attributes of one element, and the most entities of one document.
    max_attributes: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_document_mib: 128, max_depth: 1000, max_attributes: 4096 }
    }
}

/// An error, and the offset in the text at which it was found.
struct Fault(Error, usize);

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the XML is not well-formed: {cause}"))
}

fn past_limit(what: String, key: &str) -> Error {
    Error::new(what).with_help(format!("if that is right, raise `{key}`"))
}

impl Limits {
    fn bytes(&self) -> usize {
        // Gathered texts have offsets of 31 bits.
        (self.max_document_mib.min(2000) as usize) << 20
    }

    /// Parses a document that stands in a field.
    pub fn parse<'a>(&self, text: &'a str) -> Result<Document<'a>> {
        let mut scanner = Scanner::new(Held::WHOLE, *self);
        let scanned = scanner.scan(text.as_bytes(), usize::MAX).and_then(|_| scanner.end(text.as_bytes()));
        scanned.and_then(|()| self.parse_scanned(text, &scanner.outline)).map_err(|Fault(mut error, at)| {
            error.message += &format!(", on line {} of the text", count_lines(&text.as_bytes()[..at]) + 1);
            error
        })
    }

    fn parse_scanned<'a>(&self, text: &'a str, outline: &Outline) -> Result<Document<'a>, Fault> {
        /// The parser recurses for each level. Past this depth it gets a stack of its own.
        const SHALLOW: usize = 100;
        const STACK_PER_LEVEL: usize = 16 << 10;
        entities::check(text, outline.doctype.clone(), self)?;
        let parse = || Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..<_>::default() });
        let parsed = match outline.deepest {
            ..SHALLOW => parse(),
            depth => std::thread::scope(|scope| {
                let thread = std::thread::Builder::new().stack_size(depth * STACK_PER_LEVEL).spawn_scoped(scope, parse);
                let parsed = thread.ok().and_then(|thread| thread.join().ok());
                parsed.ok_or_else(|| Fault(Error::new(format!("there is no memory for {depth} levels of elements")), 0))
            })?,
        };
        parsed.map_err(|cause| {
            let place = cause.pos();
            let line: usize = text.split_inclusive('\n').take(place.row as usize - 1).map(str::len).sum();
            let column: usize = text[line..].chars().take(place.col as usize - 1).map(char::len_utf8).sum();
            let mut error = malformed(cause.to_string().replace(&format!(" at {place}"), ""));
            if matches!(cause, roxmltree::Error::UnknownEntityReference(..)) {
                error = error.with_help("external entities and DTDs are never read; give its text in the document");
            }
            Fault(error, line + column)
        })
    }
}

fn name_at(text: &str, at: usize) -> &str {
    &text[at..at + scanner::name_len(&text.as_bytes()[at..])]
}

/// An element's name as it is written, with its prefix.
pub fn element_name<'a>(element: Node<'a, 'a>) -> &'a str {
    name_at(element.document().input_text(), element.range().start + 1)
}

pub fn attribute_name<'a>(element: Node<'a, 'a>, attribute: &roxmltree::Attribute) -> &'a str {
    name_at(element.document().input_text(), attribute.range().start)
}

/// The namespaces that an element does not have from its parent.
pub fn declared<'a>(element: Node<'a, 'a>) -> impl Iterator<Item = &'a Namespace<'a>> {
    let outer = element.parent().unwrap_or(element).namespaces();
    let differs = !outer.clone().eq(element.namespaces());
    element.namespaces().filter(move |own| differs && !outer.clone().any(|inherited| inherited == *own))
}

#[derive(Clone, Copy)]
pub enum Edge<'a> {
    Open(Node<'a, 'a>),
    Close(Node<'a, 'a>),
}

/// The start and the end of each node of a subtree, in the order of the text.
pub fn edges<'a>(top: Node<'a, 'a>) -> impl Iterator<Item = Edge<'a>> {
    std::iter::successors(Some(Edge::Open(top)), move |edge| match *edge {
        Edge::Open(node) => Some(node.first_child().map_or(Edge::Close(node), Edge::Open)),
        Edge::Close(node) if node == top => None,
        Edge::Close(node) => node.next_sibling().map(Edge::Open).or(node.parent().map(Edge::Close)),
    })
}
