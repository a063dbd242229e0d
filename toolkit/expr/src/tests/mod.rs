//! Scripts run on small tables, always both ways: every test here also holds the compiled code against the interpreter.

mod differential;
mod language;
mod phases;
mod random_script;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::database::{Profile, Session};
use samovar_plugin_api::job;
use samovar_plugin_api::{
    Batch, Error, Field, Host, Input, Kind, LogLevel, Origin, Output, Planner, Result, Staging, Start, Taken, Type,
};
use samovar_toolkit::values::Value;

use crate::operators::shown;
use crate::{Program, Script};

/// A run with the one variable `city`, and nothing else to give.
struct Bare;

fn lacking<T>() -> Result<T> {
    Err(Error::new("the tests' host has no files or databases"))
}

#[rustfmt::skip]
impl Host for Bare {
    fn handed(&self) -> Result<job::Handed> { lacking() }
    fn hand_on_rows(&self, _: &job::ResultRows) -> Result<()> { lacking() }
    fn hand_on_file(&self, _: &job::ResultFile) -> Result<()> { lacking() }
    fn set_variable(&self, _: &str, _: &str, _: job::Scope) -> Result<()> { lacking() }
    fn run_child(&self, _: &job::Child) -> Result<job::Outcome> { lacking() }
    fn log(&self, _: LogLevel, _: &str) {}
    fn variable(&self, name: &str) -> Option<String> { (name == "city").then(|| "Bergen".into()) }
    fn copy(&self) -> (usize, usize) { (0, 1) }
    fn path(&self, _: &str) -> Result<PathBuf> { lacking() }
    fn stage_file(&self, _: &Path, _: Staging) -> Result<PathBuf> { lacking() }
    fn readable(&self, path: &Path) -> PathBuf { path.into() }
    fn temporary_path(&self) -> Result<PathBuf> { lacking() }
    fn reserve(&self, _: usize) -> bool { true }
    fn release(&self, _: usize) {}
    fn threads(&self) -> usize { 1 }
    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> { (0..count).try_for_each(task) }
    fn cancelled(&self) -> bool { false }
    fn next_batch(&self, _: usize) -> Result<Option<Batch>> { Ok(None) }
    fn remember(&self, _: &str, _: &str) {}
    fn recall(&self, _: &str) -> Option<String> { None }
    fn database_awaited(&self, _connection: &str) -> bool { false }

    fn profile(&self, _: &str) -> Result<Profile> { lacking() }
    fn database(&self, _: &str) -> Result<Box<dyn Session>> { lacking() }
}

#[derive(Default)]
struct Table {
    fields: Vec<Field>,
    batch: Batch,
}

/// What became of a row: the made fields as `name=value`, with ` / ` between the rows that it gave; nothing if it was
/// skipped; or its error. The rows of `end` count as those of one more row.
type Fate = Result<Option<String>>;

impl Table {
    /// The column is a slice of a longer one, as the engine's may be.
    fn with(mut self, name: &str, kind: Type, values: impl IntoIterator<Item = Value>) -> Self {
        let column = Value::column(kind, [Value::Null].into_iter().chain(values));
        self.batch.len = column.len() - 1;
        self.batch.columns.push(Some(column.slice(1, self.batch.len)));
        self.fields.push(Field::new(name, kind));
        self
    }

    fn planner(&self) -> Planner {
        let fields = self.fields.iter().cloned().collect();
        Planner::new(vec![Input { fields, ..Input::default() }], Arc::new(Bare))
    }

    fn compile(&self, script: &str) -> Result<Program> {
        Script::new(script).compile(&mut self.planner())
    }

    fn fates(&self, program: Program) -> Result<Vec<Fate>> {
        let layout = program.layout().clone();
        let plan = program.into_plan();
        let work = (plan.start)(Start { host: Arc::new(Bare), wanted: vec![vec![true; layout.len()]] })?;
        let mut out = Output::default();
        if plan.outline.kind == Kind::Ordered {
            work.process_in_order(&self.batch, work.prepare(&self.batch)?, &mut out)?;
            work.finish(&mut out)?;
        } else {
            work.process(&self.batch, &mut out)?;
        }
        let mut given = vec![Vec::new(); self.batch.len + out.rows.len() - 1];
        for rows in out.rows {
            let kept: Vec<usize> = match &rows.taken {
                Taken::Same => (0..self.batch.len).collect(),
                Taken::Picked(kept) => kept.iter().map(|row| *row as usize).collect(),
                Taken::New(len) => vec![self.batch.len; *len],
            };
            assert!(kept.is_sorted());
            for (index, row) in kept.into_iter().enumerate() {
                let made = layout.iter().zip(&rows.columns).filter(|(output, _)| output.origin == Origin::Made);
                let cells = made.map(|(output, column)| {
                    let value = Value::at(column.as_ref().unwrap(), output.field.kind, index);
                    format!("{}={}", output.field.name, shown(&value).unwrap_or("()".into()))
                });
                given[row].push(cells.collect::<Vec<_>>().join(" "));
            }
        }
        assert!(out.rejects.iter().all(|reject| given[reject.row].is_empty()));
        let mut fates: Vec<Fate> = given.iter().map(|rows| Ok((!rows.is_empty()).then(|| rows.join(" / ")))).collect();
        out.rejects.into_iter().for_each(|reject| fates[reject.row] = Err(reject.error));
        Ok(fates)
    }

    /// Runs what `compile` gives as it is and on the interpreter, which must agree.
    #[track_caller]
    fn both_ways(&self, about: &str, compile: impl Fn() -> Result<Program>) -> Result<Vec<Fate>> {
        let mut interpreted = compile()?;
        interpreted.uncovered = Some("the test".into());
        let (fates, expected) = (self.fates(compile()?), self.fates(interpreted));
        if let (Ok(fates), Ok(expected)) = (&fates, &expected) {
            for (row, (fate, expected)) in fates.iter().zip(expected).enumerate() {
                assert_eq!(fate, expected, "row {row}, compiled and interpreted, of\n{about}");
            }
        }
        assert_eq!(fates, expected, "compiled and interpreted, of\n{about}");
        fates
    }

    /// A line for each row.
    #[track_caller]
    fn run(&self, script: &str) -> Vec<String> {
        lines(self.both_ways(script, || self.compile(script)).unwrap())
    }
}

fn lines(fates: Vec<Fate>) -> Vec<String> {
    fates
        .into_iter()
        .map(|fate| fate.map_or_else(|error| line(&error), |made| made.unwrap_or("skipped".into())))
        .collect()
}

/// An error with the text that it marks.
fn line(error: &Error) -> String {
    let marked = error.excerpt.as_ref().map(|excerpt| format!(" at `{}`", &excerpt.source[excerpt.span.clone()]));
    format!("{error}{}", marked.unwrap_or_default())
}
