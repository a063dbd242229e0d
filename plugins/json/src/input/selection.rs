//! Takes the rows out of one document.

use samovar_plugin_api::{Error, Result};
use samovar_reading::{Gathered, ReadField};

use super::spelling::Spelling;
use crate::document::{Document, Node, ROOT};
use crate::path::{Keys, Path, Segment, select};
use crate::tape::Kind;

/// Stands in a list for a key that an object lacks.
const ABSENT: Node = Node::MAX;

/// Which values of a document are rows.
#[derive(Clone)]
pub enum Rows {
    /// The items of an array, and any other document itself.
    Evident,
    At(Vec<Segment>),
    /// Each path gives a list, and row n has the n-th item of each.
    Paired {
        pads: bool,
    },
}

impl Rows {
    /// Puts the rows in place of `out`. The document is what the first `skipped` keys of the path lead to.
    pub fn select(&self, document: Document, skipped: usize, out: &mut Vec<Node>) {
        let is_array = |node: Node| document.kind(node) == Kind::Array;
        let segments = if let Self::At(segments) = self { &segments[skipped..] } else { &[] };
        select(segments, document, ROOT, out);
        if let [node] = out[..]
            && is_array(node)
            && self.names_array()
        {
            out.splice(.., document.children(node));
        }
    }

    /// `$.orders` means `$.orders[*]`, and `$` is the document itself.
    fn names_array(&self) -> bool {
        match self {
            Self::At(segments) => !segments.is_empty() && segments.iter().all(|segment| segment.key().is_some()),
            _ => true,
        }
    }
}

/// Fields that are found by chains of keys from the same values.
struct Group {
    stem: Vec<Segment>,
    keys: Keys,
    fields: Vec<usize>,
}

pub struct Selection {
    pub rows: Rows,
    /// By field.
    pub paths: Vec<Path>,
    groups: Vec<Group>,
    /// The fields that are in no group.
    others: Vec<usize>,
    /// A row with a key that no field reads is rejected.
    pub is_closed: bool,
    pub spelling: Spelling,
}

/// What the documents of a file have held, and room to work in.
#[derive(Default)]
pub struct Tally {
    pub rows: usize,
    /// Whether the keys with which `rows` starts were there.
    pub has_stem: bool,
    /// By field, whether it was found, and how long its list is.
    pub fields: Vec<(bool, usize)>,
}

#[derive(Default)]
pub struct Scratch {
    rows: Vec<Node>,
    nodes: Vec<Node>,
    lists: Vec<Vec<Node>>,
    text: String,
}

/// Where the rows of a document go.
pub struct Sink<'a, 'b> {
    pub fields: &'a [ReadField],
    pub out: &'a mut Gathered<'b>,
    pub tally: &'a mut Tally,
    /// The place of the document in the text that is gathered from.
    pub offset: usize,
}

impl Selection {
    pub fn new(rows: Rows, paths: Vec<Path>, spelling: Spelling) -> Self {
        let (mut groups, mut others) = (Vec::<Group>::new(), Vec::new());
        for (field, Path { ups, segments, .. }) in paths.iter().enumerate() {
            let keys = segments.iter().rev().map_while(Segment::key).count();
            let chained = match rows {
                Rows::Paired { .. } => keys.min(1),
                _ if keys == segments.len() && *ups == 0 => keys,
                _ => 0,
            };
            if chained == 0 {
                others.push(field);
                continue;
            }
            let (stem, chain) = segments.split_at(segments.len() - chained);
            let position = groups.iter().position(|group| group.stem == stem).unwrap_or_else(|| {
                groups.push(Group { stem: stem.to_vec(), keys: Keys::default(), fields: Vec::new() });
                groups.len() - 1
            });
            groups[position].keys.insert(chain.iter().filter_map(Segment::key), field);
            groups[position].fields.push(field);
        }
        Self { rows, paths, groups, others, is_closed: false, spelling }
    }

    /// The keys that lead to an array whose items can be read one by one, if there is such an array.
    pub fn streamed_keys(&self) -> Option<Vec<String>> {
        let ups = self.paths.iter().map(|path| path.ups).max().unwrap_or(0);
        let keys_of = |segments: &[Segment]| {
            let keys: Vec<String> = segments.iter().map_while(Segment::key).map(str::to_owned).collect();
            let stays_within = ups <= segments[keys.len()..].iter().filter_map(Segment::key).count();
            let takes_items = match segments.get(keys.len()) {
                Some(segment) => matches!(segment, Segment::All | Segment::Where(_)),
                None => !self.is_paired() && self.rows.names_array(),
            };
            (takes_items && stays_within && !segments.iter().any(Segment::needs_root)).then_some(keys)
        };
        if self.paths.iter().flat_map(|path| &path.segments).any(Segment::needs_root) {
            return None;
        }
        match &self.rows {
            Rows::Evident => keys_of(&[]),
            Rows::At(segments) => keys_of(segments),
            Rows::Paired { .. } => {
                let mut all = self.paths.iter().map(|path| keys_of(&path.segments));
                all.next()?.filter(|first| all.all(|keys| keys.as_ref() == Some(first)))
            }
        }
    }

    pub fn is_paired(&self) -> bool {
        matches!(self.rows, Rows::Paired { .. })
    }

    /// `skipped` is given if the document is only a part of the array to which that many keys lead.
    pub fn gather(&self, document: Document, skipped: Option<usize>, sink: Sink, scratch: &mut Scratch) -> Result<()> {
        match self.rows {
            Rows::Paired { pads } => {
                self.list(document, skipped.unwrap_or(0), pads, scratch);
                self.pair(document, skipped.is_some(), sink, scratch)
            }
            _ => self.gather_rows(document, skipped.unwrap_or(0), sink, scratch),
        }
    }

    fn gather_rows(&self, document: Document, skipped: usize, mut sink: Sink, scratch: &mut Scratch) -> Result<()> {
        let Scratch { rows, nodes, text, .. } = scratch;
        self.rows.select(document, skipped, rows);
        let segments = if let Rows::At(segments) = &self.rows { &segments[skipped..] } else { &[] };
        let mut stem = segments.iter().map_while(Segment::key);
        sink.tally.has_stem = sink.tally.has_stem || stem.try_fold(ROOT, |at, key| document.member(at, key)).is_some();
        sink.tally.rows += rows.len();
        let climbs = self.others.iter().any(|field| self.paths[*field].ups > 0);
        let holders = if climbs { document.holders() } else { Vec::new() };
        for &row in rows.iter() {
            let mut unknown = None;
            for group in &self.groups {
                unknown = group.keys.walk(document, row, &mut |field, value| {
                    sink.tally.fields[field].0 = true;
                    self.set(document, field, value, &mut sink, text);
                });
            }
            if let Some(key) = unknown.filter(|_| self.is_closed) {
                let message = format!("the row has the key `{}`, which the first rows lack", document.key(key));
                sink.out
                    .reject(Error::new(message).with_help("list the `fields` to read; `samovar infer` writes them"));
            }
            if self.others.is_empty() && !matches!(document.kind(row), Kind::Object | Kind::Null) {
                sink.out.reject(Error::new("the row is not an object, so it has none of the fields' keys"));
            }
            for &field in &self.others {
                let path = &self.paths[field];
                let Some(from) = (0..path.ups).try_fold(row, |node, _| holders[node as usize]) else { continue };
                select(&path.segments, document, from, nodes);
                sink.tally.fields[field].0 |= !nodes.is_empty();
                match nodes[..] {
                    [] => {}
                    [value] => self.set(document, field, value, &mut sink, text),
                    _ => sink.out.reject(
                        Error::new(format!("the field's path matches {} values in one row", nodes.len()))
                            .with_field(&sink.fields[field].field.name)
                            .with_help("to have a row for each, lead `rows` to them"),
                    ),
                }
            }
            sink.end_row(document, row)?;
        }
        Ok(())
    }

    fn list(&self, document: Document, skipped: usize, pads: bool, Scratch { nodes, lists, .. }: &mut Scratch) {
        lists.resize(self.paths.len(), Vec::new());
        for Group { stem, keys, fields } in &self.groups {
            select(&stem[skipped..], document, ROOT, nodes);
            nodes.retain(|node| document.kind(*node) == Kind::Object);
            fields.iter().for_each(|field| _ = lists[*field].splice(.., std::iter::repeat_n(ABSENT, nodes.len())));
            for (row, object) in nodes.iter().enumerate() {
                keys.walk(document, *object, &mut |field, value| lists[field][row] = value);
            }
            fields.iter().filter(|_| !pads).for_each(|field| lists[*field].retain(|value| *value != ABSENT));
        }
        for &field in &self.others {
            select(&self.paths[field].segments[skipped..], document, ROOT, &mut lists[field]);
        }
    }

    fn pair(&self, document: Document, is_part: bool, mut sink: Sink, scratch: &mut Scratch) -> Result<()> {
        let Scratch { lists, text, .. } = scratch;
        let len =
            paired_len(sink.fields, lists.iter().map(Vec::len), if is_part { " in the items from here" } else { "" })?;
        lists.iter().zip(&mut sink.tally.fields).for_each(|(list, (_, len))| *len += list.len());
        sink.tally.rows += len;
        for row in 0..len {
            let mut first = None;
            for (field, list) in lists.iter().enumerate() {
                let is_given = |value: &&Node| **value != ABSENT && document.kind(**value) != Kind::Null;
                if let Some(&value) = list.get(row).filter(is_given) {
                    first = first.or(Some(value));
                    sink.tally.fields[field].0 = true;
                    self.set(document, field, value, &mut sink, text);
                }
            }
            if let Some(value) = first {
                sink.end_row(document, value)?;
            }
        }
        if len <= 1 && !is_part && lists.iter().flatten().all(|at| *at == ABSENT || document.kind(*at) == Kind::Null) {
            sink.end_row(document, ROOT)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn set(&self, document: Document, field: usize, value: Node, sink: &mut Sink, text: &mut String) {
        let (out, read) = (&mut *sink.out, &sink.fields[field].field);
        match document.kind(value) {
            _ if self.paths[field].counts => {
                document.length(value).into_iter().for_each(|length| out.set_number(field, &length.to_string()));
            }
            Kind::Plain => out.set(field, document.quoted(value)),
            Kind::Null => out.set(field, ""),
            Kind::Number if read.kind.is_numeric() => out.set_number(field, document.source(value)),
            _ => match self.spelling.text(document, value, text) {
                Ok(text) => out.set(field, text),
                Err(error) => out.reject(error.with_field(&read.name)),
            },
        }
    }
}

impl Sink<'_, '_> {
    #[inline]
    fn end_row(&mut self, document: Document, node: Node) -> Result<()> {
        let span = document.span(node);
        self.out.end_row(self.offset + span.start..self.offset + span.end)
    }
}

/// The one length that all lists have, unless they are empty.
pub fn paired_len(fields: &[ReadField], lens: impl Iterator<Item = usize>, place: &str) -> Result<usize> {
    let mut lens = fields.iter().map(|read| &read.field.name).zip(lens).filter(|(_, len)| *len > 0);
    let Some((first, len)) = lens.next() else { return Ok(0) };
    let Some((other, other_len)) = lens.find(|(_, other)| *other != len) else { return Ok(len) };
    let counts = format!("`{first}` has {len} values and `{other}` has {other_len}{place}");
    Err(Error::new(format!("the paths cannot be paired into rows: {counts}"))
        .with_help("use `rows` in place of `paired`, or read the inner array with a second step"))
}
