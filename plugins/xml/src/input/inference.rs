//! Finds the element that repeats, and the values in it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use roxmltree::{Document, Node};
use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::{Planner, Result, Template};
use samovar_reading::inference::{after_declared, config_with, from_format, subject};
use samovar_reading::{Listed, UniqueNames};
use samovar_toolkit::guessing::Subject;

use super::XmlInput;
use crate::document::{Cutting, Held, attribute_name, element_name};
use crate::xpath::{self, Evaluator};

/// How much of the file decides which element the rows are.
const START_BYTES: usize = 2 << 20;
/// How far fields are looked for: below a row, among elements of one name, and in all.
const DEPTH: usize = 12;
const REPEATS: usize = 10;
const FIELDS: usize = 2000;

pub fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
    let (mut step, mut inference) = (probe.config::<XmlInput>()?, Inference::default());
    let files = step.files.to_sample(planner)?;
    let cutting = Cutting::plan(planner, Held::NOTHING, step.limits, step.encoding.as_ref(), step.encoding_check)?;
    let mut outer_levels = 0;
    if step.rows.0.is_empty() {
        let start = Cutting { part_bytes: START_BYTES, ..cutting.clone() };
        read_each(&start, &files[..1], |document| {
            (step.rows, outer_levels) = repeating(document);
            false
        })?;
        inference.options.insert("rows".into(), step.rows.0.as_str().into());
    }
    inference.findings.push(("Rows".into(), step.rows.0.clone()));

    let (rows, matching, mut survey) = (step.rows(planner)?, step.matching(), Survey::default());
    let outermost = xpath::parse(&format!(".{}", "/..".repeat(outer_levels)), xpath::Variables::Named(&[]))?;
    read_each(&Cutting { held: xpath::held(&rows, [&outermost]), ..cutting }, &files, |document| {
        let mut parent = None;
        for row in Evaluator::new(&matching).at(&rows, document.root().into()).items() {
            survey.rows += 1;
            survey.element(row.node, "", None);
            if std::mem::replace(&mut parent, row.node.parent()) != row.node.parent() {
                for (above, (inner, outer)) in
                    row.node.ancestors().zip(row.node.ancestors().skip(1)).take(outer_levels).enumerate()
                {
                    survey.element(outer, &"../".repeat(above + 1), Some(element_name(inner)));
                }
            }
        }
        probe.rows.is_none_or(|most| survey.rows <= most) && !planner.host().cancelled()
    })?;
    inference.remarks.extend(std::mem::take(&mut survey.remarks));
    let subjects = after_declared(probe, "path", survey.subjects());
    let mut step: XmlInput = config_with(probe, &inference, &subjects)?;
    step.fields.iter_mut().for_each(|it| it.field.optional = true);
    from_format((probe, planner), &files, step.reader(planner)?, subjects, inference)
}

/// Shows `read` each part while it asks for more.
fn read_each(cutting: &Cutting, files: &[Listed], mut read: impl FnMut(&Document) -> bool) -> Result<()> {
    for part in files.iter().flat_map(|file| cutting.parts(file)) {
        let mut part = part?;
        let wants_more = part.read(|document, _| read(document));
        part.fault.map_or(Ok(()), Err)?;
        if wants_more != Some(true) {
            break;
        }
    }
    Ok(())
}

fn elements<'a>(parent: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(Node::is_element)
}

fn has_text(element: Node) -> bool {
    element.children().any(|child| child.is_text() && child.text().is_some_and(|text| !text.trim_ascii().is_empty()))
}

/// The elements at one path.
struct Group<'a> {
    path: String,
    members: Vec<Node<'a, 'a>>,
    repeats: bool,
    /// How many levels up the outermost ancestor is that repeats.
    outer_levels: usize,
}

/// The path of the rows, which is that of the most frequent record, and how many of its ancestors are records too.
fn repeating<'a>(document: &'a Document<'a>) -> (Template, usize) {
    let root = document.root_element();
    let mut groups =
        vec![Group { path: format!("/{}", element_name(root)), members: vec![root], repeats: false, outer_levels: 0 }];
    let mut next = 0;
    while let Some(outer) = groups.get(next).filter(|outer| outer.path.matches('/').count() < DEPTH) {
        let outer_levels = if outer.repeats || outer.outer_levels > 0 { outer.outer_levels + 1 } else { 0 };
        let (mut inner, mut positions) = (Vec::<Group>::new(), HashMap::new());
        for child in outer.members.iter().flat_map(|member| elements(*member)) {
            let position = *positions.entry(element_name(child)).or_insert_with_key(|name| {
                inner.push(Group {
                    path: format!("{}/{name}", outer.path),
                    members: Vec::new(),
                    repeats: false,
                    outer_levels,
                });
                inner.len() - 1
            });
            let group = &mut inner[position];
            group.repeats |= group.members.last().is_some_and(|last| last.parent() == child.parent());
            group.members.push(child);
        }
        groups.append(&mut inner);
        next += 1;
    }
    // An element with text of its own is a value of its parent.
    let is_record = |it: &Node| !has_text(*it) && (it.first_element_child().is_some() || it.attributes().len() > 0);
    let rank = |group: &Group| (group.members.iter().filter(|it| is_record(it)).count(), group.members.len());
    let only_record = groups.get(1).filter(|first| elements(root).count() == 1 && is_record(&first.members[0]));
    let repeated = groups.iter().filter(|group| group.repeats).min_by_key(|group| Reverse(rank(group)));
    let rows = repeated.or(only_record).unwrap_or(&groups[0]);
    (Template(rows.path.clone()), rows.outer_levels)
}

#[derive(Default)]
struct Survey {
    rows: u64,
    /// Each path that has led to a value, with its place among them and how often it has.
    paths: HashMap<String, (usize, u64)>,
    remarks: BTreeSet<String>,
}

impl Survey {
    fn note(&mut self, path: &str) {
        let len = self.paths.len();
        match self.paths.get_mut(path) {
            Some((_, count)) => *count += 1,
            None if len < FIELDS => _ = self.paths.insert(path.into(), (len, 1)),
            None => _ = self.remarks.insert(format!("only the first {FIELDS} fields are proposed")),
        }
    }

    /// `path` is empty or ends with a slash.
    fn element<'a>(&mut self, element: Node<'a, 'a>, path: &str, but: Option<&str>) {
        element.attributes().for_each(|it| self.note(&format!("{path}@{}", attribute_name(element, &it))));
        let is_bare = element.first_element_child().is_none() && element.attributes().len() == 0;
        if but.is_none() && (has_text(element) || is_bare || path.matches('/').count() >= DEPTH) {
            return self.note(path.strip_suffix('/').unwrap_or("."));
        }
        let mut counts = HashMap::new();
        for (child, name) in elements(element).map(|it| (it, element_name(it))).filter(|(_, name)| Some(*name) != but) {
            match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
                1 => self.element(child, &format!("{path}{name}/"), None),
                count @ ..=REPEATS => self.element(child, &format!("{path}{name}[{count}]/"), None),
                _ => {
                    _ = self
                        .remarks
                        .insert(format!("only the first {REPEATS} of `{path}{name}` are read; `rows` could name them"))
                }
            }
        }
    }

    fn subjects(self) -> Vec<Subject> {
        let mut paths: Vec<_> = self.paths.iter().collect();
        paths.sort_by_key(|(_, (place, _))| *place);
        let mut names = UniqueNames::default();
        let field = |(path, (_, count)): (&String, &(usize, u64))| {
            let words = path.split(['/', '@', '[', ']']).filter(|word| !word.is_empty());
            let words = words.map(|word| match word {
                "." => "text",
                ".." => "parent",
                _ => word.rsplit(':').next().unwrap_or(word),
            });
            let name = names.of(&words.collect::<Vec<_>>().join("_"));
            let mut subject = subject(&name, None);
            subject.field.extend((name != *path).then(|| ("path".into(), path.as_str().into())));
            subject
                .field
                .extend((*count < self.rows && !path.starts_with("..")).then(|| ("optional".into(), true.into())));
            subject
        };
        paths.into_iter().map(field).collect()
    }
}
