//! Finds the matches of a join's rows, and gives the joined rows.

use samovar_plugin_api::arrow::array::{ArrayRef, new_null_array};
use samovar_plugin_api::{Batch, Column, Error, MAIN, Merging, Need, Output, Result, Rows, Split, Start, Type};

use super::{Join, RIGHT};
use crate::batches::Picks;
use crate::key::Key;
use crate::rows::new_rows;
use crate::table::{Contents, Holding, KeyPairs, LargeTable, Loader, Table};

const ROWS: usize = Split::ROWS as usize;

pub struct RightField {
    pub column: Column,
    /// Its position in the output. If that is a left key's, it only fills in for right rows without a match.
    pub output: usize,
}

pub(super) struct Matcher {
    pub keys: KeyPairs,
    pub join: Join,
    pub at_most_one: bool,
    /// The types of the main input's fields.
    pub left: Vec<Type>,
    pub fields: Vec<RightField>,
}

impl Matcher {
    pub fn start(&mut self, holding: Holding, start: &Start) -> Loader {
        self.fields.retain(|field| start.wants(field.output));
        let held =
            |RightField { column, .. }: &RightField| (column.index, new_null_array(&column.field.kind.storage(), 1));
        let (fields, defaults) = self.fields.iter().map(held).unzip();
        Loader::new(Contents { key: self.keys.known.clone(), fields, defaults, holding }, &start.host)
    }

    fn keeps(&self, has_match: bool) -> bool {
        if has_match { self.join != Join::Anti } else { matches!(self.join, Join::Left | Join::Full | Join::Anti) }
    }

    /// For rows that have one match at most: those that are kept, and their right fields.
    fn match_once(&self, table: &Table, batch: &Batch, out: &mut Output) -> Result<(Vec<u32>, Vec<ArrayRef>)> {
        let mut entries = vec![0; batch.len];
        let columns = table.fetch(&self.keys.probe(batch, &mut out.rejects)?, |row, entry| entries[row] = entry)?;
        if let Some(table) = table.with_repeats() {
            self.reject_repeats(table, &entries, batch, out)?;
        }
        let (mut kept, mut len, keeps) = (vec![0; batch.len], 0, [self.keeps(false), self.keeps(true)]);
        for (row, entry) in (0..).zip(entries) {
            kept[len] = row;
            len += usize::from(keeps[usize::from(entry != 0)]);
        }
        kept.truncate(len);
        let picks = Picks::new(kept.clone());
        Ok((kept, columns.iter().map(|column| picks.of(column)).collect::<Result<_>>()?))
    }

    fn reject_repeats(&self, table: &LargeTable, entries: &[u64], batch: &Batch, out: &mut Output) -> Result<()> {
        let key = Key::new(self.keys.sought.iter().map(|sought| sought.column.clone()).collect());
        let arrays = key.arrays(batch)?;
        for (row, entry) in entries.iter().enumerate() {
            if let count @ 2.. = table.repeats.rows_of(entry).len() {
                let error = Error::new(format!("{count} right rows have the key, and `at-most-one` is set"));
                out.reject(row, key.blame(error, &arrays, row).with_help("put a `distinct` before the right input"));
            }
        }
        Ok(())
    }

    fn add(&self, columns: Vec<ArrayRef>, mut rows: Rows) -> Rows {
        for (field, column) in self.fields.iter().zip(columns).filter(|(field, _)| field.output >= self.left.len()) {
            rows.set(field.output, column);
        }
        rows
    }

    /// The work of a join that repeats no row and adds none.
    pub fn filter_and_add(&self, table: &Table, batch: &Batch, out: &mut Output) -> Result<()> {
        let (kept, columns) = self.match_once(table, batch, out)?;
        out.emit(self.add(columns, if kept.len() == batch.len { Rows::same() } else { Rows::picked(kept) }));
        Ok(())
    }

    fn joined(&self, batch: &Batch, kept: Vec<u32>, columns: Vec<ArrayRef>) -> Result<Option<Rows>> {
        let len = kept.len();
        let rows = Rows { columns: Picks::new(kept).of_all(&batch.columns)?, ..Rows::new(len) };
        Ok((len > 0).then(|| self.add(columns, rows)))
    }

    fn without_left(&self, table: &LargeTable, entries: &[u64]) -> Result<Rows> {
        let nulls = self.left.iter().map(|kind| new_null_array(&kind.storage(), entries.len())).enumerate();
        let outputs = self.fields.iter().map(|field| field.output);
        Ok(new_rows(entries.len(), nulls.chain(outputs.zip(table.gather(entries)?))))
    }
}

/// A join that may give any number of rows for one, and so gives them a batch at a time.
pub(super) struct Expanding {
    matcher: Matcher,
    loader: Loader,
    table: Option<Table>,
    batch: Batch,
    /// The entry that each row of `batch` has found, or 0; and after the last batch, those that no row has found.
    entries: Vec<u64>,
    /// The position in `entries`, and how many of its matches have left.
    next: (usize, usize),
    ended: bool,
}

impl Expanding {
    pub fn new(loader: Loader, matcher: Matcher) -> Self {
        Self { matcher, loader, table: None, batch: Batch::default(), entries: Vec::new(), next: (0, 0), ended: false }
    }
}

impl Merging for Expanding {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        let Some(table) = &self.table else { return Ok(Need::Input(RIGHT)) };
        let (matcher, (row, gone)) = (&self.matcher, &mut self.next);
        if self.ended {
            let (Table::Large(table), Some(some)) = (table, self.entries[*row..].chunks(ROWS).next()) else {
                return Ok(Need::Done);
            };
            *row += some.len();
            out.emit(matcher.without_left(table, some)?);
            return Ok(Need::Call);
        }
        if *row == self.batch.len {
            return Ok(Need::Input(MAIN));
        }
        let mut faults = Output::default();
        let (kept, columns) = match table.with_repeats().filter(|_| !matcher.at_most_one) {
            None => {
                *row = self.batch.len;
                matcher.match_once(table, &self.batch, &mut faults)?
            }
            Some(table) => {
                if self.entries.is_empty() {
                    self.entries.resize(self.batch.len, 0);
                    let probe = matcher.keys.probe(&self.batch, &mut faults.rejects)?;
                    table.find(&probe, |row, entry| self.entries[row] = entry)?;
                }
                let (mut kept, mut entries) = (Vec::new(), Vec::new());
                while let Some(entry) = self.entries.get(*row).filter(|_| kept.len() < ROWS) {
                    let all = if matcher.keeps(*entry != 0) { table.repeats.rows_of(entry) } else { &[] };
                    let end = all.len().min(*gone + ROWS - kept.len());
                    entries.extend_from_slice(&all[*gone..end]);
                    kept.resize(entries.len(), *row as u32);
                    (*row, *gone) = if end == all.len() { (*row + 1, 0) } else { (*row, end) };
                }
                (kept, table.gather(&entries)?)
            }
        };
        crate::fail_on(faults.rejects)?;
        out.rows.extend(matcher.joined(&self.batch, kept, columns)?);
        Ok(Need::Call)
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        self.next = (0, 0);
        self.entries.clear();
        match (input, batch) {
            (RIGHT, Some(batch)) => self.loader.push(batch)?,
            (RIGHT, None) => self.table = Some(self.loader.finish()?),
            (_, Some(batch)) => self.batch = batch,
            (_, None) => {
                self.ended = true;
                if let Some(Table::Large(table)) = &self.table {
                    self.entries = table.unsought();
                }
            }
        }
        Ok(())
    }
}
