//! The two ways in which a row's values reach the marks of a script: bound, or pasted into its text.

use std::ops::Range;

use samovar_plugin_api::database::{Session, Statement};
use samovar_plugin_api::{Batch, Column, Error, Fields, Result, Type};
use samovar_sql::script::{Counts, Script};
use samovar_sql::{Database, text};
use samovar_toolkit::values::Formatter;

use super::each_row::Scripts;
use crate::user_sql::{Marks, wrong_count};

/// A script whose statements each take some of the marks' values.
pub struct BoundScript {
    pub script: Script,
    pub marks: Marks,
    taken: Vec<Range<usize>>,
}

impl BoundScript {
    /// The values go to the marks of the whole script in order. Where every statement with marks has one for each value,
    /// every such statement gets them all.
    pub fn new(database: &Database, mut script: Script, marks: Marks) -> Result<Self> {
        let (parameters, syntax) = (marks.parameters(), database.dialect().syntax);
        let count = |sql| if parameters.is_empty() { 0 } else { text::marks(sql, syntax).len() };
        let counts: Vec<usize> = script.statements.iter().map(|(_, statement)| count(&statement.sql)).collect();
        let total = counts.iter().sum();
        let repeats = total > 0 && counts.iter().all(|count| [0, parameters.len()].contains(count));
        if total != parameters.len() && !repeats {
            return Err(wrong_count(total, parameters.len()));
        }
        let (mut taken, mut start) = (Vec::new(), 0);
        for ((_, statement), count) in script.statements.iter_mut().zip(counts) {
            let range = start..start + count;
            if count > 0 {
                *statement = Statement::for_each_row(&statement.sql, Fields(parameters[range.clone()].to_vec()));
            }
            start = if repeats { 0 } else { range.end };
            taken.push(range);
        }
        Ok(Self { script, marks, taken })
    }

    /// Runs it for one of the rows that [`Marks::of`] gave.
    pub fn run(&self, database: &Database, session: &mut dyn Session, given: &Batch, row: usize) -> Result<Counts> {
        let values = given.slice(row..row + 1).columns;
        let given = |index: usize| Batch { len: 1, number: 0, columns: values[self.taken[index].clone()].to_vec() };
        self.script.run_on(database, session, given)
    }
}

/// Every `?` is a mark here, also in a string.
pub fn pasted(database: &Database, sql: &str, fields: Vec<Column>, quoted: bool, whole: bool) -> Result<Scripts> {
    let places: Vec<usize> = sql.match_indices('?').map(|(at, _)| at).collect();
    if places.len() != fields.len() {
        return Err(wrong_count(places.len(), fields.len()));
    }
    let (profile, sql) = (database.profile.clone(), sql.to_owned());
    let in_the_open = text::marks(&sql, profile.dialect.syntax);
    let paste = |(at, column): (usize, Column)| {
        let quoted = quoted && column.field.kind == Type::String;
        if quoted && in_the_open.binary_search(&at).is_err() {
            let error = Error::new("a text in quotes of its own cannot stand inside other quotes or a comment");
            return Err(error.with_field(column.field.name).with_excerpt(&sql, at..at + 1).with_key("sql"));
        }
        Ok((at, column.index, Formatter::new(&column.field)?, quoted))
    };
    let pastes = places.into_iter().zip(fields).map(paste).collect::<Result<Vec<_>>>()?;
    Ok(Scripts::Own(Box::new(move |batch: &Batch, row| {
        let (mut script, mut done, mut value) = (String::new(), 0, Vec::new());
        for (at, index, formatter, quoted) in &pastes {
            value.clear();
            formatter.at(batch.column(*index)?, row, &mut value);
            let value = String::from_utf8_lossy(&value);
            script += &sql[done..*at];
            // A minus before a negative number would start a comment.
            if script.ends_with('-') && value.starts_with('-') && in_the_open.binary_search(at).is_ok() {
                script.push(' ');
            }
            script += &if *quoted { profile.dialect.literal(&value).into() } else { value };
            done = at + 1;
        }
        Script::new(&(script + &sql[done..]), profile.dialect.syntax, whole)
    })))
}
