//! A session that answers from what was fetched. It connects only in a fetch, and passes on nothing but questions.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use arrow_select::take::take;
use samovar_plugin_api::arrow::array::UInt32Array;
use samovar_plugin_api::database::{
    Binding, Description, Load, Procedure, Savepoint, Session, Sink, Statement, TableName,
};
use samovar_plugin_api::{Batch, Error, Fields, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Reach;
use super::answers::{Kept, Question};
use super::recording::{Keys, Playback, bytes_of};
use crate::host::Resources;
use crate::host::connections::Resolved;
use crate::host::sessions::Borrower;

/// How much is fetched for one statement.
const MAX_BYTES: usize = 64 << 20;

pub struct Replay {
    pub(in crate::host) reach: Arc<Reach>,
    pub(in crate::host) resources: Arc<Resources>,
    pub(in crate::host) resolved: Arc<Resolved>,
    pub(in crate::host) borrower: Borrower,
    /// Takes the count of rows of a result that the step has read to its end, though the database had more.
    pub(in crate::host) cut: Arc<OnceLock<usize>>,
    /// Set when a description is an error, or that of a missing table.
    pub(in crate::host) refused: Arc<AtomicBool>,
}

impl Replay {
    fn question(&self, kind: &str, asked: &impl Serialize) -> Question {
        Question { connection: self.resolved.fingerprint(), call: json!([kind, asked]).to_string() }
    }

    fn unanswered(&self) -> Error {
        self.reach.withhold(format!("this has not been fetched from the connection `{}`", self.resolved.name()))
    }

    fn connect(&self) -> Result<Box<dyn Session>> {
        self.resources.lend(&self.resolved, &self.borrower)
    }

    /// An error is an answer too, unless it only comes of the run's end.
    fn is_answer<T>(&self, outcome: &Result<T>) -> bool {
        outcome.is_ok() || !self.resources.stop.is_due()
    }

    fn description<T: Serialize + DeserializeOwned>(
        &self,
        question: &Question,
        ask: impl FnOnce(&mut dyn Session) -> Result<T>,
    ) -> Result<T> {
        let Reach { answers, fetch, .. } = &*self.reach;
        let look = |kept: &Kept| Some((kept.description.clone()?, kept.fetched));
        if let Some((known, fetched)) = answers.read(question, *fetch, look).flatten() {
            self.reach.note_use(fetched);
            return serde_json::from_value(known?).map_err(Error::new);
        }
        let began = fetch.ok_or_else(|| self.unanswered())?;
        let outcome = self.connect().and_then(|mut session| ask(&mut *session));
        if self.is_answer(&outcome) {
            let description = outcome.as_ref().map(|described| json!(described)).map_err(Error::clone);
            answers.write(question, began, |kept| kept.description = Some(description));
            self.reach.note_use(SystemTime::now());
        }
        outcome
    }

    /// Runs a query so that its failure leaves the transaction fit for the next.
    fn ask(&self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        let mut session = self.connect()?;
        session.savepoint(Savepoint::Set)?;
        let outcome = session.query(statement, given, sink);
        outcome.and(session.savepoint(Savepoint::Undo))
    }

    fn query_of<'a>(&self, statement: &'a Statement, given: &'a Batch) -> Query<'a> {
        Query { question: self.question("rows", statement), keys: Keys::new(statement, given), statement, given }
    }

    fn playback(&self, query: &Query, limit: Option<u64>) -> Option<Result<Playback>> {
        let look = |kept: &Kept| Some((kept.recording.playback(&query.keys)?, kept.fetched));
        let (playback, fetched) = self.reach.answers.read(&query.question, self.reach.fetch, look)??;
        self.reach.note_use(fetched);
        Some(playback.map(|playback| playback.up_to(limit)))
    }

    /// Asks for what is not known yet, and keeps up to `most` rows of it. Below its limit, they answer `general`.
    fn fetch(&self, query: &Query, general: Option<&Query>, began: Instant, most: usize) -> Result<()> {
        let (&Query { ref question, statement, given, ref keys }, answers) = (query, &self.reach.answers);
        let mut seen = HashSet::new();
        let mut new: Vec<u32> =
            (0..keys.texts.len() as u32).filter(|row| seen.insert(&keys.texts[*row as usize])).collect();
        let mut bytes = 0;
        answers.read(question, Some(began), |Kept { recording, .. }| {
            new.retain(|row| !recording.has(&keys.texts[*row as usize]));
            bytes = recording.bytes();
        });
        if new.is_empty() {
            return Ok(());
        }
        let given = if keys.by_row { picked(given, &new)? } else { given.clone() };
        let (mut batches, mut rows, mut is_cut) = (Vec::new(), 0, false);
        let outcome = self.ask(statement, &given, &mut |batch| {
            is_cut = rows > most || bytes > MAX_BYTES;
            if !is_cut {
                (rows, bytes) = (rows + batch.len, bytes + bytes_of(&batch));
                batches.push(batch);
            }
            Ok(!is_cut)
        });
        let is_answer = self.is_answer(&outcome);
        let Err(mut error) = outcome else {
            let is_whole = !is_cut && statement.limit.is_some_and(|limit| (rows as u64) < limit);
            let Query { question, statement, .. } = general.filter(|_| is_whole).unwrap_or(query);
            answers.write(question, began, |kept| kept.recording.add(Keys::new(statement, &given), batches, is_cut));
            return Ok(());
        };
        let at_fault = if new.len() == 1 { Some(0) } else { error.row };
        let at_fault = at_fault.and_then(|row| new.get(row)).map(|row| *row as usize);
        if let Some(row) = at_fault.filter(|_| is_answer) {
            answers.write(question, began, |kept| kept.recording.add_error(keys.texts[row].clone(), error.clone()));
        }
        if keys.by_row {
            error.row = at_fault;
        }
        Err(error)
    }
}

struct Query<'a> {
    question: Question,
    statement: &'a Statement,
    given: &'a Batch,
    keys: Keys,
}

fn picked(batch: &Batch, rows: &[u32]) -> Result<Batch> {
    let indexes = UInt32Array::from(rows.to_vec());
    let columns = batch.columns.iter().map(|column| column.as_ref().map(|all| take(all, &indexes, None)).transpose());
    Ok(Batch { len: rows.len(), number: batch.number, columns: columns.collect::<Result<_, _>>()? })
}

fn no_change<T>() -> Result<T> {
    Err(Error::new("the step tried to change a database, which a preview does not"))
}

impl Session for Replay {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        let described = self.description(&self.question("table", table), |session| session.describe(table));
        self.refused.fetch_or(!matches!(described, Ok(Some(_))), Relaxed);
        described
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        let described = self.description(&self.question("fields", statement), |to| to.describe_query(statement));
        described.inspect_err(|_| self.refused.store(true, Relaxed))
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        let (fetch, sample) = (self.reach.fetch, self.resources.settings.sample);
        // The limit of a bound table grows with the batch. A result below it is the same as with none, for any batch.
        let unlimited = Statement { limit: None, ..statement.clone() };
        let limit = statement.limit.filter(|_| matches!(statement.binding, Binding::Table { .. }));
        let (query, general) = (self.query_of(statement, given), limit.map(|_| self.query_of(&unlimited, given)));
        let known = || general.iter().chain([&query]).find_map(|query| self.playback(query, limit));
        if let Some((began, sample)) = fetch.zip(sample).filter(|_| known().is_none()) {
            self.fetch(&query, general.as_ref(), began, sample.most)?;
        }
        let playback = known().transpose()?;
        // With no sample, all rows count, and they may be too many to keep.
        let is_enough = playback.as_ref().is_some_and(|playback| playback.cut.is_none() || sample.is_some());
        if fetch.is_some() && !is_enough {
            return self.ask(statement, given, sink);
        }
        let playback = playback.ok_or_else(|| self.unanswered())?;
        match (playback.play(sink)?, playback.cut) {
            (true, Some(_)) if sample.is_none() => return Err(self.unanswered()),
            (true, Some(rows)) => _ = self.cut.set(rows),
            _ => {}
        }
        Ok(())
    }

    fn execute(&mut self, _: &Statement, _: &Batch) -> Result<u64> {
        no_change()
    }

    fn load(&mut self, _: &Load, _: &Batch) -> Result<Vec<i64>> {
        no_change()
    }

    fn call(&mut self, _: &Procedure, _: &Batch) -> Result<Batch> {
        no_change()
    }

    fn savepoint(&mut self, _: Savepoint) -> Result<()> {
        Ok(())
    }
}
