//! Runs a prepared statement on a batch, with requests sent ahead of their answers.
//!
//! The statement is parsed anew for each batch, in the same round trip. A plan that the server kept would be the one for
//! the table as it was at first, which may have been empty.

use std::ops::Range;
use std::time::{Duration, Instant};

use samovar_plugin_api::database::{Binding, Statement};
use samovar_plugin_api::{Batch, Error, Result};

use crate::decode::{changed, form};
use crate::encode::Encoder;
use crate::message::{Body, sized, tag};
use crate::prepare::Prepared;
use crate::types::Column;
use crate::wire::{SET_SAVEPOINT, Wire};

/// About how much is asked for at once, and so what is still to be read after an early stop.
const AHEAD_BYTES: usize = 2 << 20;
const AHEAD_TIME: Duration = Duration::from_millis(500);
const FIRST_ROWS: usize = 256;
const FIRST_RUNS: usize = 32;

/// Takes a row of the result and the given row that it answers, and says whether it wants more.
pub type Visit<'a> = &'a mut dyn FnMut(usize, Body) -> Result<bool>;

struct Run<'a, 'v> {
    wire: &'a mut Wire,
    statement: &'a Statement,
    prepared: &'a Prepared,
    encoders: Vec<Encoder<'a>>,
    results: Vec<bool>,
    visit: Option<Visit<'v>>,
    /// False once the rest of the answers are only read to get past them.
    outcome: Result<bool>,
    count: u64,
    /// The size of the rows since the last part of the answer ended, and when that was.
    bytes: usize,
    since: Instant,
}

/// Returns how many rows the statement matched or gave.
pub fn run(
    wire: &mut Wire,
    statement: &Statement,
    prepared: &Prepared,
    given: &Batch,
    visit: Option<Visit>,
) -> Result<u64> {
    let runs = if statement.binding == Binding::None { 1 } else { given.len };
    if runs == 0 || visit.is_some() && statement.limit == Some(0) {
        return Ok(0);
    }
    let encoders = Encoder::all(&statement.parameters, given, &prepared.targets)?;
    let results = prepared.columns.iter().map(|column| form(column).is_some()).collect();
    let mut run = Run {
        wire,
        statement,
        prepared,
        encoders,
        results,
        visit,
        outcome: Ok(true),
        count: 0,
        bytes: 0,
        since: Instant::now(),
    };
    if prepared.parallel {
        run.wire.defer(SET_SAVEPOINT);
    }
    run.wire.out.parse(&prepared.sql, &prepared.types);
    if statement.binding == Binding::EachRow && runs > 1 { run.each_row(runs) } else { run.once(runs) }?;
    run.outcome.map(|_| run.count)
}

impl Run<'_, '_> {
    fn goes_on(&self) -> bool {
        matches!(self.outcome, Ok(true))
    }

    fn fail(&mut self, error: Error) {
        if self.outcome.is_ok() {
            self.outcome = Err(error);
        }
    }

    fn bind(&mut self, rows: Range<usize>) -> Result<()> {
        let (encoders, as_table) = (&self.encoders, matches!(self.statement.binding, Binding::Table { .. }));
        self.wire.out.bind(&self.prepared.binary, &self.results, |out| {
            if as_table && encoders.is_empty() {
                sized(out, 0, |out| out.extend((rows.len() as u64).to_be_bytes()));
            }
            encoders.iter().try_for_each(|encoder| match as_table {
                true => encoder.array(rows.clone(), out),
                false => encoder.value(rows.start, out),
            })
        })
    }

    /// Deals with the next message, which answers the given `row`, and returns its tag.
    #[inline]
    fn next(&mut self, row: usize) -> Result<u8> {
        let tag = self.wire.next()?;
        match tag {
            tag::ROW => {
                let body = self.wire.body();
                self.bytes += body.0.len();
                if let (Some(visit), Ok(true)) = (&mut self.visit, &self.outcome) {
                    self.count += 1;
                    self.outcome = visit(row, body);
                }
            }
            tag::COMPLETE if self.visit.is_none() => self.count += self.wire.body().rows_of_command(),
            tag::ROW_DESCRIPTION if self.visit.is_some() => {
                let oid = |column: &Column| column.oid;
                if !Column::all(self.wire.body())?.iter().map(oid).eq(self.prepared.columns.iter().map(oid)) {
                    self.fail(changed());
                }
            }
            tag::ERROR => {
                let report = self.wire.report()?;
                self.fail(match self.statement.binding {
                    Binding::None => report.error_of_script(&self.prepared.sql),
                    Binding::EachRow => report.error_at(Some(row)),
                    Binding::Table { .. } => report.error_at(None),
                });
            }
            // It would take the requests that are on their way for data.
            tag::COPY_IN => return Err(self.wire.lose("a statement wants to copy from standard input")),
            _ => {}
        }
        Ok(tag)
    }

    /// One run. Its result is asked for in parts, one ahead of that being read, so that it can end early.
    fn once(&mut self, rows: usize) -> Result<()> {
        if let Err(error) = self.bind(0..rows) {
            self.fail(error);
        } else if self.prepared.parallel {
            return self.at_once();
        } else if self.visit.is_none() || self.prepared.columns.is_empty() {
            self.wire.out.execute(0);
        } else {
            let (mut left, mut size, mut asked) = (self.statement.limit.unwrap_or(u64::MAX), FIRST_ROWS, 0);
            let mut counted = 0;
            while self.goes_on() && left > 0 {
                if asked < 2 {
                    let rows = left.min(size as u64);
                    self.wire.out.execute(rows as u32);
                    self.wire.out.flush();
                    self.wire.send();
                    (left, asked) = (left - rows, asked + 1);
                    continue;
                }
                match self.next(0)? {
                    tag::SUSPENDED => {
                        size = self.next_size((self.count - counted) as usize);
                        (asked, counted) = (asked - 1, self.count);
                    }
                    tag::COMPLETE | tag::EMPTY => break,
                    _ => {}
                }
            }
        }
        self.wire.out.sync();
        while self.next(0)? != tag::READY {}
        Ok(())
    }

    /// The server runs a query in parallel only if all rows are asked for. So this one ends early by being cancelled,
    /// under a savepoint that has nothing to undo but that error.
    fn at_once(&mut self) -> Result<()> {
        self.wire.out.execute(0);
        self.wire.out.sync();
        let mut ended = false;
        while !ended && self.goes_on() {
            ended = self.next(0)? == tag::READY;
        }
        if !ended {
            self.wire.abandon()?;
        }
        self.wire.undo();
        Ok(())
    }

    /// A run for each row, many to a round trip.
    fn each_row(&mut self, rows: usize) -> Result<()> {
        let limit = self.statement.limit.filter(|_| self.visit.is_some());
        let limit = limit.map_or(0, |limit| limit.min(i32::MAX as u64) as u32);
        let (mut row, mut size) = (0, if self.visit.is_some() { FIRST_RUNS } else { rows });
        while self.goes_on() && row < rows {
            let sent = (row..rows.min(row + size)).try_for_each(|row| {
                self.bind(row..row + 1).map_err(|error| error.with_row(row))?;
                self.wire.out.execute(limit);
                self.wire.send_some();
                Ok(())
            });
            self.wire.out.sync();
            loop {
                match self.next(row)? {
                    tag::COMPLETE | tag::SUSPENDED | tag::EMPTY => row += 1,
                    tag::READY => break,
                    _ => {}
                }
            }
            sent.unwrap_or_else(|error| self.fail(error));
            size = self.next_size(size);
        }
        Ok(())
    }

    /// How many rows or runs to ask for next, after a part of `count` has ended.
    fn next_size(&mut self, count: usize) -> usize {
        let time = std::mem::replace(&mut self.since, Instant::now()).elapsed();
        let by_bytes = AHEAD_BYTES as f64 / std::mem::take(&mut self.bytes) as f64;
        let growth = by_bytes.min(AHEAD_TIME.div_duration_f64(time).max(0.5)).min(16.0);
        // On a slow link all of the time may be the round trip, which smaller parts would only repeat.
        let least = if by_bytes < 1.0 { 1 } else { count.clamp(1, FIRST_ROWS) };
        ((count as f64 * growth) as usize).clamp(least, 1 << 16)
    }
}
