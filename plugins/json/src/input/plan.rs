//! Turns the options of `json-input` into a reader, and proposes them for a file.

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::{Error, Plan, Planner, Result, Template};
use samovar_reading::inference::{after_declared, config_with, from_format, subject};
use samovar_reading::{Conversions, Gathering, InputField, Inputs, ReadField};
use samovar_toolkit::encoding::Encoding;

use super::reader::{Reader, Syntax};
use super::selection::{Rows, Selection};
use super::spelling::Spelling;
use super::survey::{self, LEVELS, Shape, Survey};
use super::{JsonField, JsonInput};
use crate::path::{Path, Segment, spell};
use crate::tape::Grammar;
use crate::{iso_mask, names_lines};

/// The rows whose keys are the fields of a step that lists none.
const FIRST_ROWS: u64 = 10_000;
/// Offsets have 31 bits, and unescaped texts need room too.
const MAX_MIB: u32 = 1536;

/// Fills in variables, but takes no `$[..]` for character codes.
fn filled(planner: &Planner, path: &Template) -> Result<String> {
    let parts: Result<Vec<_>> = path.0.split("$[").map(|part| planner.text(&part.into())).collect();
    Ok(parts?.join("$["))
}

/// The field for a chain of keys, and its path unless the name tells it.
fn field_for(keys: &[String]) -> (String, Option<String>) {
    match keys {
        [key] if !key.is_empty() => (key.clone(), None),
        [] | [_] => ("value".into(), Some(spell(keys))),
        _ => (keys.join("_"), Some(spell(keys).trim_start_matches("$.").to_owned())),
    }
}

impl JsonInput {
    fn syntax(&self, planner: &Planner) -> Result<Syntax> {
        if !(1..=MAX_MIB).contains(&self.max_document_mib) {
            return Err(Error::new(format!("it must be from 1 to {MAX_MIB}")).with_key("max-document-mib"));
        }
        let choices = self.files.files.iter().map(|choice| choice.pattern.as_ref().unwrap_or(&choice.path));
        let first = self.files.path.iter().chain(choices).next().map(|path| planner.text(path)).transpose()?;
        let encoding = self.encoding.as_ref().map(|name| planner.text(name)).transpose()?;
        Ok(Syntax {
            lines: self.lines.unwrap_or_else(|| first.is_some_and(|path| names_lines(&path))),
            encoding: Encoding::named_or_utf8(encoding.as_deref()).map_err(|error| error.with_key("encoding"))?,
            encoding_check: self.encoding_check,
            grammar: Grammar { max_depth: self.max_depth as usize, is_lenient: self.lenient },
            max_mib: self.max_document_mib as usize,
        })
    }

    fn rows(&self, planner: &Planner, syntax: &Syntax) -> Result<Rows> {
        let rows = match (&self.rows, self.paired) {
            (None, true) => Ok(Rows::Paired { pads: self.pad_lists }),
            (None, false) => Ok(if syntax.lines { Rows::At(Vec::new()) } else { Rows::Evident }),
            (Some(_), true) => Err(Error::new("`rows` and `paired` exclude each other")),
            (Some(path), false) => Path::parse(&filled(planner, path)?).and_then(|path| match path {
                Path { ups: 0, counts: false, segments } => Ok(Rows::At(segments)),
                _ => Err(Error::new("`^` and `length()` are for the paths of fields")),
            }),
        };
        rows.map_err(|error| error.with_key("rows"))
    }

    fn reader(&self, planner: &Planner) -> Result<Reader> {
        let (syntax, rules) = (self.syntax(planner)?, self.conversions.rules());
        let path_of = |(index, JsonField { field, path }): (usize, &JsonField)| {
            let name = &field.declared.name;
            let Some(path) = path else {
                return Ok((name.clone(), Path { segments: vec![Segment::Key(name.clone())], ..Path::default() }));
            };
            let written = filled(planner, path)?;
            let path = Path::parse(&written).and_then(|path| match self.paired && path.ups > 0 {
                true => Err(Error::new("`^` has no meaning with `paired`")),
                false => Ok(path),
            });
            Ok((written, path.map_err(|error| error.with_key(format!("fields[{index}].path")))?))
        };
        let paths: Result<(Vec<_>, Vec<_>)> = self.fields.iter().enumerate().map(path_of).collect();
        let mut fields: Vec<InputField> = self.fields.iter().map(|field| field.field.clone()).collect();
        for InputField { declared, .. } in fields.iter_mut().filter(|_| self.conversions == Conversions::Exact) {
            declared.format.mask = declared.format.mask.take().or(iso_mask(declared.kind).map(str::to_owned));
        }
        let fields = ReadField::plan_all(&fields, rules);
        let (rows, ((written, paths), fields)) = Error::both(self.rows(planner, &syntax), Error::both(paths, fields))?;
        let spelling = if self.conversions == Conversions::Kettle { Spelling::Kettle } else { Spelling::AsWritten };
        let (selection, gathering) = (Selection::new(rows, paths, spelling), Gathering::new(fields, rules)?);
        Ok(Reader { syntax, selection, gathering, written })
    }

    fn first_keys(&self, planner: &Planner, inputs: &Inputs) -> Result<Vec<JsonField>> {
        let (file, syntax) = (inputs.first(planner.host())?, self.syntax(planner)?);
        let columns = Survey::of(&[file], &syntax, &self.rows(planner, &syntax)?, Some(FIRST_ROWS), 1)?;
        if columns.is_empty() {
            return Err(Inputs::needs_fields("its first file has no rows to take them from"));
        }
        let field = |(name, path): (String, Option<String>)| JsonField {
            field: InputField { optional: true, ..InputField::named(name) },
            path: path.map(Template),
        };
        Ok(columns.iter().map(|(keys, _)| field(field_for(keys))).collect())
    }

    pub(super) fn planned(mut self, planner: &mut Planner) -> Result<Plan> {
        let is_closed = self.fields.is_empty();
        if is_closed && (self.paired || self.text_field.is_some()) {
            return Err(Inputs::needs_fields("it has `paired` or `text-field`"));
        }
        if let Some(field) = &self.text_field {
            let reader = self.reader(planner)?;
            return self.files.read_from_field(planner, (field, self.remove_source), reader, self.taking);
        }
        let mut inputs = self.files.plan(planner)?;
        if self.remove_source {
            inputs.keep_back_path();
        }
        if is_closed {
            self.fields = self.first_keys(planner, &inputs)?;
        }
        let mut reader = self.reader(planner)?;
        reader.selection.is_closed = is_closed;
        Ok(inputs.read_as(reader, self.taking))
    }

    pub(super) fn proposed(mut self, probe: &Probe, planner: &Planner) -> Result<Inference> {
        let (files, mut inference) = (self.files.to_sample(planner)?, Inference::default());
        let syntax = self.syntax(planner)?;
        let shape = survey::shape(&files[0], &syntax)?;
        let root = if matches!(shape, Shape::Array) && !syntax.lines { "$[*]" } else { "$" };
        match shape {
            _ if syntax.lines => {}
            Shape::Lines if self.lines.is_none() => {
                inference.options.insert("lines".into(), true.into());
                self.lines = Some(true);
            }
            Shape::Object(Some(keys)) if self.rows.is_none() && (self.paired || self.fields.is_empty()) => {
                self.rows = Some(format!("{}[*]", spell(&keys)).into());
            }
            _ => {}
        }
        let (syntax, is_paired) = (self.syntax(planner)?, std::mem::take(&mut self.paired));
        let stem = self.rows.as_ref().map(|rows| rows.0.clone());
        inference.findings.push(("Format".into(), if syntax.lines { "JSON Lines" } else { "JSON" }.into()));
        if let Some(stem) = stem.clone().filter(|_| !is_paired && !probe.is_set("rows")) {
            inference.remarks.push(format!("the rows are those at `{stem}`, the largest array of objects"));
            inference.options.insert("rows".into(), stem.into());
        }
        let columns = Survey::of(&files, &syntax, &self.rows(planner, &syntax)?, probe.rows, LEVELS)?;
        let found = columns.into_iter().map(|(keys, kind)| {
            let (name, mut path) = field_for(&keys);
            if is_paired {
                path = Some(format!("{}{}", stem.as_deref().unwrap_or(root), &spell(&keys)[1..]));
            }
            let mut subject = subject(&name, kind);
            subject.field.extend(path.map(|path| ("path".into(), path.into())));
            subject
        });
        let subjects = after_declared(probe, "path", found.collect());
        let mut reader = config_with::<Self>(probe, &inference, &subjects)?.reader(planner)?;
        reader.gathering.fields.iter_mut().for_each(|read| read.optional = true);
        from_format((probe, planner), &files, reader, subjects, inference)
    }
}
