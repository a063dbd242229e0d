//! Evaluates the paths on each part of a file, or on each text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use roxmltree::{Document, Node};
use samovar_plugin_api::{Error, Host, LogLevel, Result};
use samovar_reading::{Documents, Format, Gathered, Gathering, Listed, Pieces, ReadField, piece};
use samovar_toolkit::encoding::Encoding;

use crate::document::{Cutting, Writer};
use crate::xpath::{Axis, Evaluator, Expr, Item, Matching, Value, number_text};

pub struct FieldPath {
    pub source: String,
    pub expression: Expr,
    pub as_xml: bool,
}

pub struct Reader {
    rows: Expr,
    paths: Vec<FieldPath>,
    children: Children,
    has_variables: bool,
    matching: Matching,
    writer: Writer,
    cutting: Cutting,
    gathering: Gathering,
    host: Arc<dyn Host>,
}

/// The names of the children with which plain paths start, so that one walk of a row finds them all.
#[derive(Default)]
struct Children {
    names: Vec<String>,
    positions: HashMap<String, usize>,
    /// For each field, the position of its name.
    of_fields: Vec<Option<usize>>,
}

impl Children {
    fn new(paths: &[FieldPath]) -> Self {
        let mut children = Self::default();
        for path in paths {
            let first = path.expression.plain_steps().and_then(<[_]>::first).filter(|step| step.axis == Axis::Child);
            let position = first.and_then(|step| step.local_name()).map(|name| {
                *children.positions.entry(name.into()).or_insert_with(|| {
                    children.names.push(name.into());
                    children.names.len() - 1
                })
            });
            children.of_fields.push(position);
        }
        children
    }

    /// Finds the first child of each name.
    fn find<'a>(&self, row: Item<'a>, firsts: &mut [Option<Node<'a, 'a>>]) {
        firsts.fill(None);
        // Children mostly come in the order of the fields, and then none is hashed.
        let (mut next, mut missing) = (0, firsts.len());
        for child in row.itself().into_iter().flat_map(|row| row.children()).filter(Node::is_element) {
            if missing == 0 {
                break;
            }
            let name = child.tag_name().name();
            let expected = self.names.get(next).is_some_and(|own| own == name).then_some(next);
            if let Some(position) = expected.or_else(|| self.positions.get(name).copied()) {
                missing -= usize::from(firsts[position].is_none());
                firsts[position].get_or_insert(child);
                next = position + 1;
            }
        }
    }
}

impl Reader {
    pub fn new(
        rows: Expr,
        paths: Vec<FieldPath>,
        matching: Matching,
        cutting: Cutting,
        gathering: Gathering,
        host: Arc<dyn Host>,
    ) -> Self {
        let (children, has_variables) = (Children::new(&paths), paths.iter().any(|it| it.expression.has_variable()));
        let mut writer = Writer::new(&Encoding::UTF_8);
        (writer.omits_comments, writer.stands_alone) = (matching.ignores_comments, true);
        Self { rows, paths, children, has_variables, matching, writer, cutting, gathering, host }
    }

    /// Adds the rows of a document, and tells for each field whether its path found anything.
    fn gather_rows<'a>(&'a self, document: &'a Document<'a>, rows: &mut Gathered) -> Result<Vec<bool>> {
        let mut evaluator = Evaluator::new(&self.matching);
        let (mut firsts, mut is_found) = (vec![None; self.children.names.len()], vec![false; self.paths.len()]);
        for &row in evaluator.at(&self.rows, document.root().into()).items() {
            self.children.find(row, &mut firsts);
            evaluator.variables.clear();
            for (field, (path, child)) in self.paths.iter().zip(&self.children.of_fields).enumerate() {
                let item = match (path.expression.plain_steps(), child) {
                    (Some([step, rest @ ..]), Some(child)) => firsts[*child].and_then(|first: Node| {
                        first.next_siblings().find_map(|node| self.matching.first_through(step, rest, node.into()))
                    }),
                    (Some(steps), _) => self.matching.first(steps, row),
                    (None, _) => match evaluator.at(&path.expression, row) {
                        Value::Nodes(items) => items.first().copied(),
                        value => {
                            set_value(rows, field, &value);
                            is_found[field] = true;
                            None
                        }
                    },
                };
                if let Some(item) = item {
                    rows.set(field, &if path.as_xml { self.xml_of(item)?.into() } else { item.text() });
                    is_found[field] = true;
                }
                if self.has_variables {
                    evaluator.variables.push(Cow::Owned(rows.get(field).to_owned()));
                }
            }
            rows.end_row(row.node.range())?;
        }
        Ok(is_found)
    }

    fn xml_of(&self, item: Item) -> Result<String> {
        let mut xml = Vec::new();
        match item.itself() {
            Some(node) => self.writer.write(node, &mut xml, &|_, _| ())?,
            None => self.writer.attribute(item.name(), &item.text(), &mut xml)?,
        }
        String::from_utf8(xml).map_err(Error::new)
    }

    /// Fails for the first field that must be in the file and was in none of its rows.
    fn check(&self, file: &str, seen: &Seen) -> Result<()> {
        if !seen.row.load(Relaxed) {
            self.host.log(LogLevel::Warning, &format!("the path in `rows` finds nothing in {file}"));
            return Ok(());
        }
        let mut fields = self.fields().iter().zip(&self.paths).zip(&seen.fields);
        let lacking = fields.find(|((read, _), seen)| !read.optional && !seen.load(Relaxed));
        let Some(((read, path), _)) = lacking else { return Ok(()) };
        let help = "names are matched in their exact letter case; if the file may lack it, set `optional = true`";
        let error = Error::new(format!("the path `{}` finds nothing in any row of {file}", path.source));
        Err(error.with_field(&read.field.name).with_help(help))
    }
}

fn set_value(rows: &mut Gathered, field: usize, value: &Value) {
    match value {
        Value::Number(number) if number.is_finite() => rows.set_number(field, &number_text(*number)),
        _ => rows.set(field, &value.text()),
    }
}

/// What the parts of a file have had so far.
struct Seen {
    row: AtomicBool,
    fields: Vec<AtomicBool>,
}

impl Format for Reader {
    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces> {
        let seen = Arc::new(Seen { row: false.into(), fields: self.paths.iter().map(|_| false.into()).collect() });
        let wanted = wanted.clone();
        Ok(Box::new(self.cutting.parts(file).map(move |part| {
            let (part, reader, wanted, seen) = (part?, self.clone(), wanted.clone(), seen.clone());
            Ok(piece(move || {
                let (file, is_last) = (part.file.clone(), part.is_last);
                let mut records = part.records(&reader.gathering, &wanted, |document, _, rows| {
                    let is_found = reader.gather_rows(document, rows)?;
                    seen.fields.iter().zip(is_found).for_each(|(seen, is)| _ = seen.fetch_or(is, Relaxed));
                    seen.row.fetch_or(!rows.is_empty(), Relaxed);
                    Ok(())
                })?;
                if is_last && records.fault.is_none() && reader.needs_turns() {
                    records.in_turn = Some(Box::new(move || reader.check(&file, &seen)));
                }
                Ok(records)
            }))
        })))
    }

    fn fields(&self) -> &[ReadField] {
        &self.gathering.fields
    }

    fn needs_turns(&self) -> bool {
        self.fields().iter().any(|read| !read.optional)
    }
}

impl Documents for Reader {
    fn gathering(&self) -> &Gathering {
        &self.gathering
    }

    fn gather(&self, text: &str, rows: &mut Gathered) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.gather_rows(&self.cutting.limits.parse(text)?, rows).map(drop)
    }
}
