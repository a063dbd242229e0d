//! Walks the parts of a document in order, and makes a row of each event.

use std::ops::Range;
use std::sync::Arc;

use roxmltree::{Document, Node};
use samovar_plugin_api::{Result, Trim};
use samovar_reading::{Documents, Format, Gathered, Gathering, Listed, Pieces, ReadField, piece};
use samovar_toolkit::values::trimmed;

use super::Detail;
use crate::document::{Cutting, Edge, attribute_name, declared, edges, element_name};

/// Its number in StAX, and its name.
type Kind = (u64, &'static str);

const START_ELEMENT: Kind = (1, "START_ELEMENT");
const END_ELEMENT: Kind = (2, "END_ELEMENT");
const CHARACTERS: Kind = (4, "CHARACTERS");
const START_DOCUMENT: Kind = (7, "START_DOCUMENT");
const END_DOCUMENT: Kind = (8, "END_DOCUMENT");
const ATTRIBUTE: Kind = (10, "ATTRIBUTE");
const NAMESPACE: Kind = (13, "NAMESPACE");

pub struct Events {
    pub details: Vec<Detail>,
    pub trims: bool,
    pub has_namespaces: bool,
    pub skip: u64,
    pub last: u64,
    pub cutting: Cutting,
    pub gathering: Gathering,
}

/// How far a document has been walked.
#[derive(Default)]
struct Walk {
    file: String,
    events: u64,
    elements: u64,
    path: String,
    /// The number of each open element, and the length of the path before its name.
    open: Vec<(u64, usize)>,
    /// An offset in the current part, and the lines and the characters of its own line that lie before it.
    at: usize,
    line: u64,
    column: u64,
}

impl Walk {
    fn move_to(&mut self, text: &str, at: usize) {
        for byte in text.as_bytes().get(self.at..at).unwrap_or_default() {
            let starts_character = byte & 0xC0 != 0x80;
            self.line += u64::from(*byte == b'\n');
            self.column = if *byte == b'\n' { 0 } else { self.column + u64::from(starts_character) };
        }
        self.at = self.at.max(at);
    }
}

impl Events {
    fn name<'a>(&self, element: Node<'a, 'a>) -> &'a str {
        if self.has_namespaces { element_name(element) } else { element.tag_name().name() }
    }

    /// Adds the events whose markup lies in `run`.
    fn walk(
        &self,
        walk: &mut Walk,
        document: &Document,
        run: Range<usize>,
        is_last: bool,
        rows: &mut Gathered,
    ) -> Result<()> {
        let text = document.input_text();
        let mut emit = |walk: &mut Walk, kind, name, value| self.row(walk, kind, name, value, rows);
        walk.at = run.start;
        if walk.events == 0 {
            emit(walk, START_DOCUMENT, "", "")?;
        }
        for edge in edges(document.root_element()) {
            match edge {
                Edge::Open(node) if node.is_element() && node.range().start >= run.start => {
                    walk.move_to(text, node.range().start);
                    walk.elements += 1;
                    walk.open.push((walk.elements, walk.path.len()));
                    walk.path.extend(["/", self.name(node)]);
                    emit(walk, START_ELEMENT, self.name(node), "")?;
                    for namespace in self.has_namespaces.then(|| declared(node)).into_iter().flatten() {
                        emit(walk, NAMESPACE, namespace.name().unwrap_or_default(), namespace.uri())?;
                    }
                    for attribute in node.attributes() {
                        let name =
                            if self.has_namespaces { attribute_name(node, &attribute) } else { attribute.name() };
                        emit(walk, ATTRIBUTE, name, attribute.value())?;
                    }
                }
                Edge::Open(node) if node.is_text() => {
                    let value = node.text().unwrap_or_default();
                    let value = &value[trimmed(value.as_bytes(), if self.trims { Trim::Both } else { Trim::None })];
                    if !value.is_empty() {
                        walk.move_to(text, node.range().start);
                        emit(walk, CHARACTERS, node.parent().map_or("", |parent| self.name(parent)), value)?;
                    }
                }
                Edge::Close(node) if node.is_element() && node.range().end <= run.end => {
                    walk.move_to(text, text[..node.range().end].rfind('<').unwrap_or_default());
                    emit(walk, END_ELEMENT, self.name(node), "")?;
                    walk.path.truncate(walk.open.pop().unwrap_or_default().1);
                }
                _ => {}
            }
        }
        walk.move_to(text, run.end);
        if is_last { emit(walk, END_DOCUMENT, "", "") } else { Ok(()) }
    }

    fn row(&self, walk: &mut Walk, kind: Kind, name: &str, value: &str, rows: &mut Gathered) -> Result<()> {
        walk.events += 1;
        if walk.events <= self.skip || walk.events > self.last {
            return Ok(());
        }
        let (mut digits, mut open) = (itoa::Buffer::new(), walk.open.iter().rev());
        let ((id, parent_len), parent) = (open.next().copied().unwrap_or_default(), open.next());
        for (field, detail) in self.details.iter().enumerate() {
            let text = match detail {
                Detail::File => &walk.file,
                Detail::Number => digits.format(walk.events),
                Detail::Code => digits.format(kind.0),
                Detail::Kind => kind.1,
                Detail::Line => digits.format(walk.line + 1),
                Detail::Column => digits.format(walk.column + 1),
                Detail::Id => digits.format(id),
                Detail::ParentId if id == 0 => "",
                Detail::ParentId => digits.format(parent.map_or(0, |(id, _)| *id)),
                Detail::Level => digits.format(walk.open.len()),
                Detail::Path => &walk.path,
                Detail::ParentPath => &walk.path[..parent_len],
                Detail::Name => name,
                Detail::Value => value,
            };
            rows.set(field, text);
        }
        rows.end_row(walk.at..walk.at)
    }
}

impl Format for Events {
    /// Each part needs the numbers of the one before, so they are walked in turn.
    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces> {
        let (mut walk, wanted, given) = (Walk::default(), wanted.clone(), file.given.clone());
        Ok(Box::new(self.cutting.parts(file).map(move |part| {
            let part = part?;
            if part.run.start == 0 {
                walk = Walk { file: given.clone(), ..Walk::default() };
            }
            let mut records = part.records(&self.gathering, &wanted, |document, part, rows| {
                self.walk(&mut walk, document, part.run.clone(), part.is_last && part.fault.is_none(), rows)
            })?;
            if walk.events >= self.last {
                (records.is_final, records.fault) = (true, None);
            }
            Ok(piece(move || Ok(records)))
        })))
    }

    fn fields(&self) -> &[ReadField] {
        &self.gathering.fields
    }

    fn needs_turns(&self) -> bool {
        self.last != u64::MAX
    }
}

impl Documents for Events {
    fn gathering(&self) -> &Gathering {
        &self.gathering
    }

    fn gather(&self, text: &str, rows: &mut Gathered) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.walk(&mut Walk::default(), &self.cutting.limits.parse(text)?, 0..text.len(), true, rows)
    }
}
