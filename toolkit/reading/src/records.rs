//! The rows of one piece of a file, on their way from a format to the step's output.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{Array, ArrayRef, BooleanArray, Int64Array, new_null_array};
use samovar_plugin_api::{Error, Field, Locate, Output, Place, Reject, Result, Rows, Type};
use samovar_toolkit::columns::TextBuilder;
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Fact, Listed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BadValues {
    /// It goes to the error output, or fails the run if nothing takes that.
    #[default]
    Reject,
    /// It goes on, with null for the value.
    Null,
    /// It is left out.
    Skip,
}

impl BadValues {
    pub fn from_kettle(step: &samovar_plugin_api::kettle::Element) -> Self {
        match (step.flag("error_ignored"), step.flag("error_line_skipped")) {
            (false, _) => Self::Reject,
            (true, false) => Self::Null,
            (true, true) => Self::Skip,
        }
    }
}

/// Which of the rows are taken. A step flattens it into its config.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Taking {
    /// The most rows to read, from all files together.
    pub limit: Option<u64>,
    /// What becomes of a row with a value that cannot be read.
    pub bad_values: BadValues,
}

impl Taking {
    pub fn from_kettle(step: &samovar_plugin_api::kettle::Element) -> Result<Self> {
        let limit = step.number("limit")?.filter(|limit: &i64| *limit > 0).map(|limit| limit as u64);
        Ok(Self { limit, bad_values: BadValues::from_kettle(step) })
    }
}

#[derive(Default)]
pub struct Records {
    pub len: usize,
    /// By field. One that is not wanted may be absent. A bad value is null.
    pub columns: Vec<Option<ArrayRef>>,
    pub rejects: Vec<Reject>,
    pub places: Option<Arc<dyn Locate>>,
    /// The sheet or the section that they are in. Values are not repeated from one to the next.
    pub part: Option<Arc<str>>,
    /// The step ends after these.
    pub is_final: bool,
    /// What fails the step after these.
    pub fault: Option<Error>,
    /// Sees to what depends on the pieces before. It is called in order.
    pub in_turn: Option<Box<dyn FnOnce() -> Result<()> + Send>>,
}

impl Records {
    /// Leaves out the rows that have a bad value, and gives for each row whether it is still there.
    pub fn skip_bad_rows(&mut self) -> Result<Vec<bool>> {
        let mut is_good = vec![true; self.len];
        if self.rejects.is_empty() {
            return Ok(is_good);
        }
        self.rejects.drain(..).for_each(|reject| is_good[reject.row] = false);
        let mask = BooleanArray::from(is_good.clone());
        for column in self.columns.iter_mut().flatten() {
            *column = arrow_select::filter::filter(column, &mask)?;
        }
        let rows: Vec<u32> = mask.values().set_indices_u32().collect();
        self.len = rows.len();
        self.places = self.places.take().map(|all| Arc::new(Picked { all, rows }) as _);
        Ok(is_good)
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.rejects.retain(|reject| reject.row < len);
        self.columns.iter_mut().flatten().for_each(|column| *column = column.slice(0, self.len));
    }

    /// The rejects of each row, which must be in order.
    fn errors(&self) -> impl Iterator<Item = &[Reject]> {
        let mut later = &self.rejects[..];
        (0..self.len).map(move |row| {
            let own;
            (own, later) = later.split_at(later.iter().take_while(|reject| reject.row == row).count());
            own
        })
    }

    fn error_texts(&self, between: &str, text: fn(&Error) -> Option<String>) -> ArrayRef {
        let mut column = TextBuilder::with_capacity(self.len);
        for errors in self.errors() {
            column.push(&errors.iter().filter_map(|reject| text(&reject.error)).collect::<Vec<_>>().join(between));
        }
        column.finish_empty_as_null()
    }

    /// The column of an added field.
    pub(crate) fn fact(
        &self,
        (field, fact): &(Field, Fact),
        file: Option<&Listed>,
        before: Counts,
    ) -> Result<ArrayRef> {
        let integers = |values: &mut dyn Iterator<Item = i64>| Arc::new(Int64Array::from_iter_values(values)) as _;
        let numbers = |before: u64| integers(&mut (before as i64 + 1..).take(self.len));
        Ok(match (fact, file, &self.places) {
            (Fact::RowNumber, ..) => numbers(before.in_all),
            (Fact::RowNumberInFile, ..) => numbers(before.in_file),
            (Fact::ErrorCount, ..) => integers(&mut self.errors().map(|errors| errors.len() as i64)),
            (Fact::ErrorFields, ..) => self.error_texts("\t", |error| error.field.clone()),
            (Fact::ErrorText, ..) => self.error_texts("\n", |error| Some(error.to_string())),
            (Fact::Part, ..) => self
                .part
                .as_deref()
                .map_or(Value::Null, |part| Value::String(part.into()))
                .repeat(Type::String, self.len),
            (Fact::Line, _, Some(places)) => {
                let rows: Vec<u32> = (0..self.len as u32).collect();
                integers(&mut places.locate(&rows).iter().map(|place| place.line as i64))
            }
            (_, Some(file), _) => fact.of_file(file)?.repeat(field.kind, self.len),
            _ => new_null_array(&field.kind.storage(), self.len),
        })
    }
}

struct Picked {
    all: Arc<dyn Locate>,
    rows: Vec<u32>,
}

impl Locate for Picked {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        self.all.locate(&rows.iter().map(|&row| self.rows[row as usize]).collect::<Vec<_>>())
    }
}

/// The places of rows in a file that has no lines, where a row's number stands for its line.
pub struct Numbered {
    pub file: String,
    pub numbers: Vec<u64>,
}

impl Numbered {
    /// For `len` rows that follow `before` others.
    pub fn after(file: &str, before: u64, len: usize) -> Option<Arc<dyn Locate>> {
        Some(Arc::new(Self { file: file.to_owned(), numbers: (before + 1..).take(len).collect() }))
    }
}

impl Locate for Numbered {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let place =
            |&row: &u32| Place { file: self.file.clone(), line: self.numbers[row as usize], text: String::new() };
        rows.iter().map(place).collect()
    }
}

/// The rows that have been given so far.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub(crate) in_all: u64,
    in_file: u64,
}

impl Counts {
    /// Counts the rows of a piece, and gives the counts before them.
    pub fn advance(&mut self, starts_file: bool, rows: usize) -> Self {
        let before = Self { in_file: if starts_file { 0 } else { self.in_file }, ..*self };
        *self = Self { in_all: before.in_all + rows as u64, in_file: before.in_file + rows as u64 };
        before
    }
}

/// What an output has around the fields that are read.
#[derive(Clone, Default)]
pub struct Shape {
    pub passed: Vec<Field>,
    pub added: Vec<(Field, Fact)>,
    pub bad_values: BadValues,
}

impl Shape {
    pub fn numbers_rows(&self) -> bool {
        self.added.iter().any(|(_, fact)| matches!(fact, Fact::RowNumber | Fact::RowNumberInFile))
    }

    /// `wanted` goes by output field.
    pub fn emit(
        &self,
        mut records: Records,
        file: &Listed,
        before: Counts,
        wanted: &[bool],
        out: &mut Output,
    ) -> Result<()> {
        if records.len > 0 {
            let mut rows = Rows::new(records.len);
            for ((field, value), wanted) in self.passed.iter().zip(&file.passed).zip(wanted) {
                rows.columns.push(wanted.then(|| value.repeat(field.kind, records.len)));
            }
            let read = records.columns.drain(..).zip(&wanted[self.passed.len()..]);
            rows.columns.extend(read.map(|(column, wanted)| column.filter(|_| *wanted)));
            records.rejects.sort_by_key(|reject| reject.row);
            for added in &self.added {
                let column = wanted[rows.columns.len()].then(|| records.fact(added, Some(file), before));
                rows.columns.push(column.transpose()?);
            }
            out.emit(rows);
            if self.bad_values == BadValues::Reject {
                out.rejects.append(&mut records.rejects);
            }
            out.locator = records.places;
        }
        records.fault.map_or(Ok(()), Err)
    }
}

/// What a step must know of the rows before, to finish the next ones.
#[derive(Default)]
pub(crate) struct Progress {
    counts: Counts,
    /// The last value of each field that repeats, by its position.
    above: Vec<(usize, Option<ArrayRef>)>,
    part: Option<Arc<str>>,
    limit: Option<u64>,
    pub has_ended: bool,
}

impl Progress {
    pub fn new(repeats: impl Iterator<Item = bool>, limit: Option<u64>) -> Self {
        let above = repeats.enumerate().filter(|(_, repeats)| *repeats).map(|(index, _)| (index, None)).collect();
        Self { above, limit, has_ended: limit == Some(0), ..Self::default() }
    }

    /// Applies the limit and repeats values. It gives the counts before the records.
    pub fn advance(&mut self, records: &mut Records, starts_file: bool) -> Result<Counts> {
        let settled = records.in_turn.take().map_or(Ok(()), |settle| settle());
        if let Err(error) = settled {
            *records = Records { fault: Some(error), ..Records::default() };
        }
        if let Some(left) =
            self.limit.map(|limit| limit - self.counts.in_all).filter(|left| *left <= records.len as u64)
        {
            records.truncate(left as usize);
            (records.is_final, records.fault) = (true, None);
        }
        let is_same_part = self.part.as_ref().zip(records.part.as_ref()).is_none_or(|(a, b)| Arc::ptr_eq(a, b));
        self.part = records.part.clone();
        for (index, above) in &mut self.above {
            above.take_if(|_| !is_same_part);
            if let Some(Some(column)) = records.columns.get_mut(*index).filter(|_| records.len > 0) {
                *column = filled(column, above.as_ref())?;
                *above = Some(column.slice(column.len() - 1, 1));
            }
        }
        self.has_ended = records.is_final || records.fault.is_some();
        Ok(self.counts.advance(starts_file, records.len))
    }
}

/// The column with the value above in place of each null. `above` has the one above the first row.
fn filled(column: &ArrayRef, above: Option<&ArrayRef>) -> Result<ArrayRef> {
    if column.null_count() == 0 {
        return Ok(column.clone());
    }
    let mut last = (1, 0);
    let sources = (0..column.len()).map(|row| {
        last = if column.is_valid(row) { (0, row) } else { last };
        last
    });
    Ok(arrow_select::interleave::interleave(&[column, above.unwrap_or(column)], &sources.collect::<Vec<_>>())?)
}
