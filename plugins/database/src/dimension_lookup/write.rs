//! Writes the changes of a piece in a few statements, which leave the table as going row by row would.
//!
//! Values that a later row overwrites are written too, since the database may refuse them.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray, Int64Array, TimestampMillisecondArray, UInt32Array};
use samovar_plugin_api::database::Session;
use samovar_plugin_api::{Batch, Field, Result};
use samovar_toolkit::columns;
use samovar_toolkit::values::Value;

use super::history::{History, Origin};
use super::update::{EVERYWHERE, Mark, OVERWRITTEN, Updating, key_of};
use crate::keyed::{Keyed, batch_of, pick};
use crate::warehouse::{Stored, Surrogates, of_any_row};

/// Versions are told by their positions in the [`History`], and rows by theirs in the piece.
#[derive(Default)]
pub struct Changes {
    pub new: Vec<NewVersion>,
    pub ended: Vec<usize>,
    /// Each version with the row that overwrites it, in the order of the rows.
    pub overwritten: Vec<(usize, u32)>,
    /// For each member, the last row that overwrites all its versions, and how many versions the history then had.
    pub last_everywhere: Vec<Option<(u32, usize)>>,
}

pub struct NewVersion {
    pub at: usize,
    pub row: u32,
    pub number: i64,
    pub from: Option<i64>,
}

type Columns = Vec<(Field, ArrayRef)>;

struct Writer<'a> {
    step: &'a Updating,
    session: &'a mut dyn Session,
    rows: &'a Batch,
    history: &'a History,
    new_keys: Vec<i64>,
}

impl Updating {
    /// Returns the keys of the new versions.
    pub fn write(
        &self,
        session: &mut dyn Session,
        surrogates: &mut Surrogates,
        rows: &Batch,
        history: &History,
        changes: &Changes,
    ) -> Result<Vec<i64>> {
        let mut writer = Writer { step: self, session, rows, history, new_keys: Vec::new() };
        let is_new = |at: &usize| matches!(history.versions[*at].origin, Origin::New(_));
        let (new_overwritten, overwritten): (Vec<_>, Vec<_>) =
            changes.overwritten.iter().partition(|(at, _)| is_new(at));
        let (new_ended, ended): (Vec<_>, Vec<_>) = changes.ended.iter().copied().partition(is_new);
        let everywhere = changes.last_everywhere.iter().zip(0..).filter_map(|(last, member)| Some((member, (*last)?)));

        // Versions are ended before the next are inserted, for the sake of constraints that allow only one current.
        writer.overwrite(&overwritten)?;
        writer.overwrite_members(&everywhere.clone().map(|(_, (row, _))| row).collect::<Vec<_>>())?;
        writer.end(&ended)?;
        writer.insert(surrogates, &changes.new, &new_ended)?;
        if self.marks.iter().any(|(mark, _)| *mark == Mark::Updated) {
            writer.end(&new_ended)?;
        }
        writer.overwrite(&new_overwritten)?;
        let reached = everywhere.flat_map(|(member, (row, reach))| {
            history.of(member).filter(move |at| is_new(at) && *at < reach).map(move |at| (at, row))
        });
        writer.set(&reached.collect::<Vec<_>>(), self.classes[EVERYWHERE].clone(), false)?;
        Ok(writer.new_keys)
    }
}

impl Writer<'_> {
    fn overwrite(&mut self, writes: &[(usize, u32)]) -> Result<()> {
        let values = self.step.classes[OVERWRITTEN].start..self.step.classes[EVERYWHERE].end;
        let is_last = |(at, row): &&(usize, u32)| self.history.versions[*at].written_by == Some(*row);
        let (last, earlier): (Vec<_>, Vec<_>) = writes.iter().partition(is_last);
        self.set(&earlier, values.clone(), true)?;
        self.set(&last, values, false)
    }

    /// Gives each version some of a row's values.
    fn set(&mut self, writes: &[(usize, u32)], values: Range<usize>, may_repeat: bool) -> Result<()> {
        let (versions, rows): (Vec<usize>, Vec<u32>) = writes.iter().copied().unzip();
        let columns = self.values(values, &rows)?;
        self.update(&self.step.by_key, &self.keys(&versions), columns, may_repeat)
    }

    /// This also reaches the versions that were not fetched.
    fn overwrite_members(&mut self, rows: &[u32]) -> Result<()> {
        let versions = &self.step.versions;
        let keys = pick(&versions.keys_and_dates(self.rows)?.0, rows)?;
        self.update(&versions.by_member, &keys, self.values(self.step.classes[EVERYWHERE].clone(), rows)?, false)
    }

    fn end(&mut self, versions: &[usize]) -> Result<()> {
        let mut columns = vec![self.ends(versions.iter().copied())?];
        columns.extend(self.marks(&[Mark::Current], |stored| stored.repeat(Value::Boolean(false), versions.len()))?);
        self.update(&self.step.by_key, &self.keys(versions), columns, false)
    }

    fn insert(&mut self, surrogates: &mut Surrogates, new: &[NewVersion], ended: &[usize]) -> Result<()> {
        let (step, rows) = (self.step, new.iter().map(|version| version.row).collect::<Vec<_>>());
        let natural = pick(&step.versions.keys_and_dates(self.rows)?.0, &rows)?.columns.into_iter().flatten();
        let mut columns: Columns = step.versions.natural.iter().map(|it| it.sent.clone()).zip(natural).collect();
        columns.extend(self.values(0..step.values.len(), &rows)?);

        let numbers: Int64Array = new.iter().map(|version| version.number).collect();
        let starts: TimestampMillisecondArray = new.iter().map(|version| version.from).collect();
        columns.push((step.version.sent.clone(), step.version.made(Arc::new(numbers))?));
        columns.push((step.versions.from.sent.clone(), step.versions.from.made(columns::dates(starts))?));
        columns.push(self.ends(new.iter().map(|version| version.at))?);

        let mut is_current = vec![true; self.history.versions.len()];
        ended.iter().for_each(|at| is_current[*at] = false);
        let current = || BooleanArray::from(new.iter().map(|version| is_current[version.at]).collect::<Vec<_>>());
        columns.extend(self.marks(&[Mark::Current], |stored| stored.made(Arc::new(current())))?);
        columns.extend(self.stamps(Mark::Inserted, new.len())?);
        self.new_keys = surrogates.insert(self.session, columns, &rows)?;
        Ok(())
    }

    fn update(&mut self, keyed: &Keyed, keys: &Batch, mut columns: Columns, may_repeat: bool) -> Result<()> {
        if keys.len == 0 {
            return Ok(());
        }
        columns.extend(self.stamps(Mark::Updated, keys.len)?);
        let (set, values): (Vec<Field>, Vec<ArrayRef>) = columns.into_iter().unzip();
        let update = if may_repeat { Keyed::update_in_order } else { Keyed::update };
        update(keyed, self.session, &set, keys, &batch_of(keys.len, values)).map(drop).map_err(of_any_row)
    }

    fn keys(&self, versions: &[usize]) -> Batch {
        let keys: Int64Array = versions.iter().map(|at| key_of(&self.history.versions[*at], &self.new_keys)).collect();
        batch_of(versions.len(), [Arc::new(keys) as ArrayRef])
    }

    fn values(&self, values: Range<usize>, rows: &[u32]) -> Result<Columns> {
        let rows = UInt32Array::from(rows.to_vec());
        let column = |index: usize| {
            let column = arrow_select::take::take(self.step.value(self.rows, index)?, &rows, None)?;
            Ok((self.step.values[index].1.sent.clone(), column))
        };
        values.map(column).collect()
    }

    fn ends(&self, versions: impl Iterator<Item = usize>) -> Result<(Field, ArrayRef)> {
        let (to, ends) = (&self.step.versions.to, versions.map(|at| self.history.versions[at].to));
        Ok((to.sent.clone(), to.made(columns::dates(ends.collect::<Vec<_>>()))?))
    }

    fn stamps(&self, mark: Mark, len: usize) -> Result<Columns> {
        self.marks(&[mark, Mark::Written], |stored| stored.repeat(Value::Date(self.step.now), len))
    }

    fn marks(&self, wanted: &[Mark], column: impl Fn(&Stored) -> Result<ArrayRef>) -> Result<Columns> {
        let marks = self.step.marks.iter().filter(|(mark, _)| wanted.contains(mark));
        marks.map(|(_, stored)| Ok((stored.sent.clone(), column(stored)?))).collect()
    }
}
