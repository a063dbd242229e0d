//! Proposes a step's fields from a sample that its own reader reads.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::inference::{Inference, Options, Probe};
use samovar_plugin_api::{Error, Field, Output, Planner, Result, Source, Type};
use samovar_toolkit::guessing::{Subject, Visit, guess, quoted};
use samovar_toolkit::values::Formatter;
use serde_json::Value;

use crate::source::Reader;
use crate::{Format, Listed, Shape};

pub fn named(name: &str) -> Options {
    Options::from_iter([("name".into(), name.into())])
}

pub fn name_of(field: &Options) -> &str {
    field.get("name").and_then(Value::as_str).unwrap_or_default()
}

/// The entries of `fields` that the user has written.
pub fn declared(probe: &Probe) -> Vec<Options> {
    let entries = probe.options.get("fields").and_then(Value::as_array).into_iter().flatten();
    entries.filter_map(|entry| entry.as_object().cloned().or(entry.as_str().map(named))).collect()
}

/// A column whose type the file tells, or else one whose texts are to be guessed at.
pub fn subject(name: &str, kind: Option<Type>) -> Subject {
    let mut field = named(name);
    let spelt = kind.filter(|kind| *kind != Type::String).and_then(|kind| serde_json::to_value(kind).ok());
    field.extend(spelt.map(|kind| ("type".into(), kind)));
    Subject { field, is_declared: kind.is_some() }
}

/// The user's own fields, and after them those of the `found` that have other names, or other texts under `key`.
pub fn after_declared(probe: &Probe, key: &str, found: Vec<Subject>) -> Vec<Subject> {
    let identity =
        |field: &Options| field.get(key).and_then(Value::as_str).unwrap_or(name_of(field)).trim().to_lowercase();
    let own = declared(probe);
    let taken: HashSet<String> = own.iter().map(identity).collect();
    let new = found.into_iter().filter(|subject| !taken.contains(&identity(&subject.field)));
    own.into_iter().map(|field| Subject { field, is_declared: true }).chain(new).collect()
}

/// The step's config with these fields. Those that are to be guessed at are text.
pub fn config_with<S: serde::de::DeserializeOwned>(
    probe: &Probe,
    inference: &Inference,
    subjects: &[Subject],
) -> Result<S> {
    let mut probe = probe.clone();
    inference.apply_to(&mut probe.options);
    probe.options.insert("fields".into(), subjects.iter().map(|subject| subject.field.clone()).collect());
    probe.config()
}

/// The files that a step looks at, and how far.
pub struct Sample<'a> {
    pub files: &'a [Listed],
    pub rows: Option<u64>,
    pub is_cancelled: &'a dyn Fn() -> bool,
}

/// What one reading of the sample has met.
#[derive(Default)]
struct Reading {
    rows: u64,
    has_more: bool,
    rejected: u64,
    /// Where the first rejected row is, and why.
    first_rejected: Option<String>,
}

/// Completes `inference` from the rows of `format`, which has a field for each of `subjects`.
pub fn from_format(
    (probe, planner): (&Probe, &Planner),
    files: &[Listed],
    format: impl Format,
    subjects: Vec<Subject>,
    mut inference: Inference,
) -> Result<Inference> {
    let (format, wanted) = (Arc::new(format), vec![true; subjects.len()]);
    // A value that has its type already is shown as its field spells it.
    let typed = format.fields().iter().map(|read| Some(read.field.clone()).filter(|field| field.kind != Type::String));
    let typed: HashMap<usize, Field> = typed.enumerate().filter_map(|(at, field)| Some((at, field?))).collect();
    let sample = Sample { files, rows: probe.rows, is_cancelled: &|| planner.host().cancelled() };
    let limit = sample.limit();
    let reader = || Ok(Reader::new(format.clone(), files.to_vec(), Shape::default(), limit, wanted.clone()));
    sample.scan(subjects, &typed, reader, &mut inference)?;
    Ok(inference)
}

impl Sample<'_> {
    /// How many rows the reader is to give. The one row more tells whether the sample is the whole.
    pub fn limit(&self) -> Option<u64> {
        self.rows.map(|rows| rows.saturating_add(1))
    }

    /// Each `reader` gives a column for each of `subjects`, which is text unless `typed` has its field.
    pub fn scan<S: Source>(
        &self,
        subjects: Vec<Subject>,
        typed: &HashMap<usize, Field>,
        reader: impl Fn() -> Result<S>,
        inference: &mut Inference,
    ) -> Result<()> {
        if subjects.is_empty() {
            return Err(Error::new(format!("{} has no values to take fields from", self.files[0].name())));
        }
        let (mut seen, mut reading) = (HashSet::new(), Reading::default());
        let mut names = subjects.iter().map(|subject| name_of(&subject.field));
        if let Some(name) = names.find(|name| !seen.insert(name.trim().to_lowercase())) {
            let (name, second) = (quoted(name), quoted(&format!("{name}_1")));
            inference.remarks.push(format!("several columns are named {name}; the second becomes {second}"));
        }
        guess(subjects, inference, |visit| {
            reading = self.read(&reader()?, typed, visit)?;
            Ok(())
        })?;
        (inference.rows, inference.is_whole) = (reading.rows, !reading.has_more);
        inference.remarks.extend(reading.first_rejected.map(|first| match reading.rejected {
            1 => format!("a run would reject {first}"),
            count => format!("a run would reject {count} of these rows, first {first}"),
        }));
        if self.files.len() > 1 {
            inference.findings.push(("Files".into(), self.files.len().to_string()));
        }
        Ok(())
    }

    fn read(&self, reader: &impl Source, typed: &HashMap<usize, Field>, visit: Visit) -> Result<Reading> {
        let mut reading = Reading::default();
        for number in 0.. {
            let Some(split) = reader.split(number)? else { break };
            if (self.is_cancelled)() {
                return Err(Error::new("the scan was stopped"));
            }
            let mut out = Output::default();
            reader.read(split, &mut out)?;
            let files = self.files.len();
            let place = |row: usize| match out.locator.as_ref().and_then(|lines| lines.locate(&[row as u32]).pop()) {
                Some(place) if files > 1 => format!("line {} of {}", place.line, place.file),
                Some(place) => format!("line {}", place.line),
                None => "some line".into(),
            };
            let columns: Vec<_> = out.rows.iter().flat_map(|rows| rows.columns.iter().flatten()).collect();
            let given = columns.first().map_or(0, |column| column.len());
            let len = self.rows.map_or(given, |most| (most - reading.rows).min(given as u64) as usize);
            (reading.rows, reading.has_more) = (reading.rows + len as u64, reading.has_more || len < given);

            // The values of a rejected row may stand in the wrong columns.
            let mut is_good = vec![true; len];
            for reject in out.rejects.iter().filter(|reject| reject.row < len) {
                reading.rejected += u64::from(std::mem::take(&mut is_good[reject.row]));
                reading
                    .first_rejected
                    .get_or_insert_with(|| format!("{}: {}", place(reject.row), reject.error.message));
            }
            let look_at = |index: usize| {
                let column = match typed.get(&index) {
                    Some(field) if field.kind == Type::Binary => return Ok(()),
                    Some(field) => Formatter::new(field)?.column(columns[index]),
                    None => columns[index].clone(),
                };
                let texts = column.as_string_view().iter().take(len).map(Option::unwrap_or_default);
                visit(index, &mut texts.enumerate().filter(|(row, _)| is_good[*row]), &place);
                Ok(())
            };
            match &self.files[0].host {
                Some(host) => host.parallel(columns.len(), &look_at)?,
                None => (0..columns.len()).try_for_each(look_at)?,
            }
        }
        Ok(reading)
    }
}
