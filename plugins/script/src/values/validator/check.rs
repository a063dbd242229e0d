//! The tests of one field, and how they find the rows that fail.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::{Batch, Column, Error, Host, Output, Reject, Result, Type};
use samovar_toolkit::keys::{KeyFormat, KeyTable};
use samovar_toolkit::values::{Comparison, Conversion};

use crate::values::changes::filled;
use crate::values::value_set::{ValueSet, rising};

type TextTest = Box<dyn Fn(&str) -> Result<bool> + Send + Sync>;

pub enum Test {
    Filled,
    Empty,
    Fails,
    Text(TextTest),
    /// A value fails if its key compares with that of the `limit` as `wrong`.
    Bound {
        to_common: Conversion,
        format: KeyFormat,
        limit: Vec<u8>,
        wrong: Ordering,
    },
    OneOf(Box<Allowed>),
}

impl Test {
    pub fn of_text(holds: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self::Text(Box::new(move |text| Ok(holds(text))))
    }

    /// `limit` is a column of one row.
    pub fn bound(comparison: Comparison, limit: &ArrayRef, wrong: Ordering) -> Result<Self> {
        let format = rising(comparison.left.target(), comparison.ignore_case);
        let limit = format.keys(&[converted(&comparison.right, limit)?], 1)?.get(0).to_vec();
        Ok(Self::Bound { to_common: comparison.left, format, limit, wrong })
    }
}

fn converted(conversion: &Conversion, values: &ArrayRef) -> Result<ArrayRef> {
    let mut faults = Vec::new();
    let values = conversion.column(values, &mut faults);
    faults.into_iter().next().map_or(Ok(values), |fault| Err(fault.error))
}

pub struct Allowed {
    comparison: Comparison,
    values: ValueSet,
    /// The input and the field that the values come from, unless the rule lists them.
    source: Option<(usize, usize)>,
    /// How much of the memory budget they hold, and whose that is.
    reserved: Option<(usize, Arc<dyn Host>)>,
}

impl Allowed {
    pub fn new(comparison: Comparison, source: Option<(usize, usize)>) -> Self {
        let values = ValueSet::new(comparison.left.target(), comparison.ignore_case);
        Self { comparison, values, source, reserved: None }
    }

    pub fn add(&mut self, values: &ArrayRef) -> Result<()> {
        self.values.add(&converted(&self.comparison.right, values)?).map(drop)
    }

    fn reserve(&mut self, host: &Arc<dyn Host>) -> Result<()> {
        let (reserved, _) = self.reserved.get_or_insert_with(|| (0, host.clone()));
        let bytes = self.values.bytes();
        if bytes > KeyTable::MAX_BYTES || (bytes > *reserved && !host.reserve(bytes - *reserved)) {
            let error = Error::new("the allowed values do not fit in memory");
            return Err(
                error.with_help("raise `--memory`, or find them with a `stream-lookup`, which can use the disk")
            );
        }
        *reserved = bytes.max(*reserved);
        Ok(())
    }
}

impl Drop for Allowed {
    fn drop(&mut self) {
        self.reserved.iter().for_each(|(bytes, host)| host.release(*bytes));
    }
}

pub struct Check {
    index: usize,
    to_text: Conversion,
    /// Each with the error of a row that fails it.
    tests: Vec<(Test, Error)>,
}

impl Check {
    pub fn new(column: &Column, tests: Vec<(Test, Error)>) -> Result<Self> {
        Ok(Self { index: column.index, to_text: Conversion::new(&column.field, Type::String)?, tests })
    }

    /// Takes the allowed values that it needs from a batch of a lookup input.
    pub fn allow(&mut self, input: usize, batch: &Batch, host: &Arc<dyn Host>) -> Result<()> {
        for (test, _) in &mut self.tests {
            if let Test::OneOf(allowed) = test
                && let Some((_, index)) = allowed.source.filter(|(from, _)| *from == input)
            {
                allowed.add(batch.column(index)?)?;
                allowed.reserve(host)?;
            }
        }
        Ok(())
    }

    /// Rejects the rows that fail, for each of their faults of which `is_reported` says so.
    pub fn run(&self, batch: &Batch, is_reported: &mut impl FnMut(usize) -> bool, out: &mut Output) -> Result<()> {
        let values = batch.column(self.index)?;
        let filled = filled(values);
        // Only a Binary can fail to become text. It is then null, and fails every test of text.
        let texts = LazyCell::new(|| self.to_text.column(values, &mut Vec::new()));
        for (test, error) in &self.tests {
            let failing = match test {
                Test::Filled => !&filled,
                Test::Empty => filled.clone(),
                Test::Fails => BooleanBuffer::new_set(batch.len),
                Test::Text(holds) => &filled & &failing_texts(&texts, holds, &mut out.rejects),
                Test::Bound { to_common, format, limit, wrong } => {
                    let keys = format.keys(&[to_common.column(values, &mut out.rejects)], batch.len)?;
                    &filled & &BooleanBuffer::collect_bool(batch.len, |row| keys.get(row).cmp(limit) == *wrong)
                }
                Test::OneOf(allowed) => {
                    &filled & &!&allowed.values.holds(&allowed.comparison.left.column(values, &mut out.rejects))?
                }
            };
            for row in failing.set_indices().filter(|row| is_reported(*row)) {
                let mut error = error.clone();
                error.value = filled.value(row).then(|| texts.as_string_view().value(row).to_owned());
                out.reject(row, error);
            }
        }
        Ok(())
    }
}

fn failing_texts(texts: &ArrayRef, holds: &TextTest, rejects: &mut Vec<Reject>) -> BooleanBuffer {
    let mut fails = |(row, text): (usize, Option<&str>)| match text.map(holds) {
        Some(Err(error)) => {
            rejects.push(Reject { row, error });
            false
        }
        outcome => outcome != Some(Ok(true)),
    };
    texts.as_string_view().iter().enumerate().map(&mut fails).collect()
}
