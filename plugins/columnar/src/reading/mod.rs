//! What the readers share: their options, and the matching of fields to the columns of each file.

mod columns;
mod damage;
mod fitting;
pub mod ipc;
mod pages;
pub mod parquet;
mod stored;
mod text;
mod thrift;

use std::collections::HashSet;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, new_null_array};
use samovar_plugin_api::arrow::schema::SchemaRef;
use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::{Error, Field, Format, Plan, Planner, Result, Type, parse_config};
use samovar_reading::header::{Matcher, Matching};
use samovar_reading::{
    Cut, Files, InputField, Listed, Numbered, Pieces, ReadField, Records, Taking, UniqueNames, Within,
};
use samovar_reading::{inference, piece};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::guessing::Subject;
use samovar_toolkit::values::Rules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::fitting::Fitting;
use self::stored::Stored;

/// What to read. A step flattens it into its config.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Reading {
    #[serde(flatten)]
    files: Files,
    /// The columns to read, by name. Without it they are those of the first file.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<ColumnField>,
    /// The time zone of the fields that name none, if it is not that of the process. Days, and timestamps that the file
    /// keeps without a zone, are read as its clocks show them.
    #[schemars(extend("format" = "time-zone"))]
    time_zone: Option<String>,
    #[serde(flatten)]
    taking: Taking,
}

/// A column that is read.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct ColumnField {
    /// The name of the column, and of the field.
    name: String,
    /// The type to convert it to. Without it, the column's own in the first file.
    #[serde(default, rename = "type")]
    kind: Option<Type>,
    #[serde(flatten)]
    format: Format,
    /// A file may lack it, and then it is null.
    #[serde(default)]
    optional: bool,
}

/// A way in which Arrow columns are kept in a file.
pub trait Container: Send + Sync + 'static {
    type Table: Table;

    /// Whether its tables can [`keep`](Table::keep) some of their rows.
    const CUT: Cut = Cut::Never;

    fn open(&self, file: &Listed) -> Result<Self::Table>;
}

/// An open file, of which no row has been read.
pub trait Table {
    fn schema(&self) -> SchemaRef;

    /// Leaves out the rows that other parts of the file stand for, and gives the count of those before.
    fn keep(&mut self, _within: &Within) -> u64 {
        0
    }

    /// The rows of the `columns`, whose positions rise.
    fn slices(self, columns: Vec<usize>) -> impl Iterator<Item = Result<Slice>> + Send + 'static;
}

/// Some rows of a file. As a piece, it may wait for those before it.
pub struct Slice {
    len: usize,
    read: Box<dyn FnOnce() -> Result<Vec<ArrayRef>> + Send>,
}

/// How many rows of so many columns stay in a core's cache, without a column's share getting too small to be quick.
fn rows_per_slice(columns: usize) -> usize {
    ((64 << 10) / columns.max(1)).clamp(256, 8192)
}

fn slices_or_error(slices: Result<impl Iterator<Item = Result<Slice>>>) -> impl Iterator<Item = Result<Slice>> {
    let error = slices.as_ref().err().cloned();
    slices.into_iter().flatten().chain(error.map(Err))
}

impl Reading {
    pub fn plan(self, container: impl Container, planner: &mut Planner) -> Result<Plan> {
        let inputs = self.files.plan(planner)?;
        let mut found = Vec::new();
        if self.fields.is_empty() || self.fields.iter().any(|field| field.kind.is_none()) {
            let help = "give each of `fields` a `type`; `samovar infer` writes them from a file like those to be read";
            let first = inputs.first(planner.host()).map_err(|error| error.with_help(help))?;
            found = own_fields(&container.open(&first)?.schema());
        }
        let (format, taking) = (self.format(container, &found)?, self.taking);
        Ok(inputs.read_as(format, taking))
    }

    pub fn infer(mut self, container: impl Container, probe: &Probe, planner: &Planner) -> Result<Inference> {
        let files = self.files.to_sample(planner)?;
        let found = own_fields(&container.open(&files[0])?.schema());
        let mut inference = Inference::default();
        let mut subjects = Vec::new();
        for (name, field) in &found {
            match field {
                Ok(field) => subjects.push(subject(field)),
                Err(error) => inference.remarks.push(format!("`{name}` is left out: {}", error.message)),
            }
        }
        let subjects = inference::after_declared(probe, "name", subjects);
        self.fields = parse_config(&subjects.iter().map(|subject| subject.field.clone()).collect())?;
        inference::from_format((probe, planner), &files, self.format(container, &found)?, subjects, inference)
    }

    /// `found` has the columns of the first file, if it was needed.
    fn format<C: Container>(&self, container: C, found: &[(String, Result<Field>)]) -> Result<Columnar<C>> {
        let names: Vec<String> = found.iter().map(|(name, _)| name.clone()).collect();
        let all = || names.iter().map(|name| ColumnField { name: name.clone(), ..ColumnField::default() }).collect();
        let chosen = if self.fields.is_empty() { all() } else { self.fields.clone() };
        let declare = |column: &ColumnField| {
            let ColumnField { name, kind, mut format, optional } = column.clone();
            format.time_zone = format.time_zone.or(self.time_zone.clone());
            InputField { optional, ..DeclaredField { name, kind: kind.unwrap_or_default(), format }.into() }
        };
        let mut fields: Vec<InputField> = chosen.iter().map(declare).collect();
        let as_text: Vec<InputField> = chosen.iter().map(|column| InputField::named(&column.name)).collect();
        let positions = Matcher::of(&ReadField::plan_all(&as_text, Rules::TextFile)?, Matching::Name).by_name(&names);
        for (index, position) in positions.into_iter().enumerate().filter(|(index, _)| chosen[*index].kind.is_none()) {
            let InputField { declared, optional, .. } = &mut fields[index];
            let own = match position {
                Some(position) => found[position].1.clone()?,
                None if *optional => continue,
                None => {
                    return Err(
                        no_column(&declared.name, "the first file", &names).with_key(format!("fields[{index}]"))
                    );
                }
            };
            let format = &mut declared.format;
            declared.kind = own.kind;
            format.mask = format.mask.take().or(own.format.mask);
            format.length = format.length.or(own.format.length);
            format.precision = format.precision.or(own.format.precision);
        }
        if fields.is_empty() {
            return Err(Error::new("the file has no columns").with_key("path"));
        }
        Ok(Columnar {
            container,
            fields: ReadField::plan_all(&fields, Rules::TextFile)?,
            takes_all: self.fields.is_empty(),
        })
    }
}

fn no_column(name: &str, file: &str, names: &[String]) -> Error {
    let error = Error::new(format!("{file} has no such column")).with_field(name);
    error.suggesting(name, "columns", names.iter().map(String::as_str))
}

/// The names of a file's columns, made so that each can be told from the others.
fn names(schema: &SchemaRef) -> Vec<String> {
    let mut unique = UniqueNames::default();
    let named = schema.fields().iter().enumerate().map(|(position, column)| match column.name().as_str() {
        "" => unique.of(&format!("column_{}", position + 1)),
        name => unique.of(name),
    });
    named.collect()
}

/// The name of each column, and the field that loses nothing of it.
fn own_fields(schema: &SchemaRef) -> Vec<(String, Result<Field>)> {
    let listed = schema.metadata().get(crate::BIG_NUMBERS).and_then(|names| serde_json::from_str(names).ok());
    let big_numbers: HashSet<String> = listed.unwrap_or_default();
    let own = names(schema).into_iter().zip(schema.fields()).map(|(name, column)| {
        let field = Stored::of(column).map(|stored| match stored {
            Stored::Text if big_numbers.contains(&name) => Field::new(&name, Type::BigNumber),
            _ => stored.field(&name),
        });
        (name, field)
    });
    own.collect()
}

/// It says its type even if that is String, so that the step can be planned without a file.
fn subject(field: &Field) -> Subject {
    let Format { mask, length, precision, .. } = &field.format;
    let entry = serde_json::json!({ "type": field.kind, "mask": mask, "length": length, "precision": precision });
    let mut field = inference::named(&field.name);
    entry.as_object().into_iter().for_each(|entry| samovar_plugin_api::inference::change(&mut field, entry));
    Subject { field, is_declared: true }
}

struct Columnar<C> {
    container: C,
    fields: Vec<ReadField>,
    /// The user has asked for every column, so one that only a later file has must not be dropped in silence.
    takes_all: bool,
}

impl<C: Container> Columnar<C> {
    /// For each field, its column in this file and how that is converted.
    fn fit(&self, file: &str, schema: &SchemaRef) -> Result<Vec<Option<(usize, Fitting)>>> {
        let names = names(schema);
        let positions = Matcher::of(&self.fields, Matching::Name).by_name(&names);
        if self.takes_all && names.len() > self.fields.len() {
            let taken: HashSet<usize> = positions.iter().flatten().copied().collect();
            let extra = (0..names.len()).find(|position| !taken.contains(position)).unwrap_or_default();
            let error = Error::new(format!("{file} has the column `{}`, which the first file lacks", names[extra]));
            return Err(
                error.with_help("list the `fields` to read, with `optional = true` for those that some files lack")
            );
        }
        let fit = |(read, position): (&ReadField, Option<usize>)| match position {
            None if read.optional => Ok(None),
            None => Err(no_column(&read.field.name, file, &names)),
            Some(position) => {
                let fitting = Fitting::new(schema.field(position), read).map_err(|mut error| {
                    error.message = format!("in {file}, {}", error.message);
                    error
                });
                Ok(Some((position, fitting?)))
            }
        };
        self.fields.iter().zip(positions).map(fit).collect()
    }
}

impl<C: Container> samovar_reading::Format for Columnar<C> {
    fn fields(&self) -> &[ReadField] {
        &self.fields
    }

    fn cut(&self) -> Cut {
        C::CUT
    }

    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces> {
        let (mut table, name) = (self.container.open(file)?, file.name());
        let mut rows = file.within.as_ref().map_or(0, |within| table.keep(within));
        let mut fitted = self.fit(&name, &table.schema())?;
        for (column, wanted) in fitted.iter_mut().zip(wanted.iter()) {
            column.take_if(|(_, fitting)| !wanted && !fitting.can_reject());
        }
        let mut positions: Vec<usize> = fitted.iter().flatten().map(|(position, _)| *position).collect();
        positions.sort_unstable();
        for (position, _) in fitted.iter_mut().flatten() {
            *position = positions.partition_point(|other| other < position);
        }
        let shared = Arc::new((self, fitted, wanted.clone(), name));
        Ok(Box::new(table.slices(positions).map(move |slice| {
            let (Slice { len, read }, shared, before) = (slice?, shared.clone(), rows);
            rows += len as u64;
            Ok(piece(move || {
                let (arrays, (format, fitted, wanted, name)) = (read()?, &*shared);
                let mut records = Records { len, places: Numbered::after(name, before, len), ..Records::default() };
                for ((column, read), wanted) in fitted.iter().zip(&format.fields).zip(wanted.iter()) {
                    records.columns.push(match column {
                        Some((at, fitting)) => Some(fitting.column(&arrays[*at], &mut records.rejects)?),
                        None => wanted.then(|| new_null_array(&read.field.kind.storage(), len)),
                    });
                }
                Ok(records)
            }))
        })))
    }
}
