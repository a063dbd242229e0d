//! Runs a statement for each row, with two round trips for hundreds of rows.
//!
//! The client cannot send a request before it has the last answer, but a script can hold many statements. So one prepared
//! `SET` puts the values in session variables, and a script of `EXECUTE ... USING` follows. No value becomes SQL text, and
//! the server stops at the first statement that fails, which tells the row.

use std::ops::Range;

use mysql::prelude::Queryable;
use samovar_plugin_api::Result;
use samovar_sql::text;

use crate::connection::MysqlConnection;
use crate::describe;
use crate::link::{Event, Rest};
use crate::names::Outline;
use crate::send::Parameters;
use crate::shape::Shape;

const VARIABLES: usize = 1024;

/// Takes an event with the given row that it answers, and says whether it wants more.
pub type VisitRow<'a> = &'a mut dyn FnMut(usize, Event) -> Result<bool>;

/// The variable for the value at `index` of those that were last set.
pub fn variable(index: usize) -> String {
    format!("@samovar_{index}")
}

impl MysqlConnection {
    /// Says whether `visit` took all results.
    pub fn each_row(&mut self, sql: &str, given: &Parameters, rows: Range<usize>, visit: VisitRow) -> Result<bool> {
        let (outline, width) = (Outline::of(sql, self.link.dialect.syntax), given.each.len());
        let rest = if outline.only_reads() { Rest::Abandon } else { Rest::Finish };
        text::check_mark_count(text::marks(sql, self.link.dialect.syntax).len(), width)?;
        let scripted = rows.len() > 1 && outline.is_about_rows() && self.name_statement(sql)?;
        let mut first = rows.start;
        while first < rows.end {
            let mut row = first;
            let more = if scripted {
                let piece = self.set_variables(given, first..rows.end)?;
                let execute = |index: usize| {
                    let using: Vec<String> = (index * width..(index + 1) * width).map(variable).collect();
                    format!("EXECUTE samovar {} {}", if width == 0 { "" } else { "USING" }, using.join(","))
                };
                first = piece.end;
                self.link.script(&(0..piece.len()).map(execute).collect::<Vec<_>>().join(";"), rest, &mut |event| {
                    let answered = row;
                    row += usize::from(matches!(event, Event::Done { .. }));
                    visit(answered, event)
                })
            } else {
                first += given.fitting(row, 1)?;
                let sql = text::replace_marks(sql, self.link.dialect.syntax, |mark| given.each[mark].mark(row));
                self.link.prepared(&sql, given.values(row..first)?, rest, &mut |event| visit(row, event))
            };
            if !more.map_err(|error| if error.refusal { given.blame(error, Some(row)) } else { error })? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Prepares `sql` for `EXECUTE samovar`, unless that would change its result or a proxy before the server lacks it.
    fn name_statement(&mut self, sql: &str) -> Result<bool> {
        if self.named.take().is_none_or(|named| named != sql) {
            // A script's results are text, in which a FLOAT has only six digits.
            if describe::columns(&mut self.link, sql)?.iter().any(|column| Shape::of_result(column) == Shape::Float) {
                return Ok(false);
            }
            let prepare = |conn: &mut mysql::Conn| {
                conn.exec_drop("SET @samovar_sql = ?", (sql,))?;
                conn.query_drop("PREPARE samovar FROM @samovar_sql")
            };
            if self.link.ask_unless(&[1064, 1105, 1235, 1295], prepare)?.is_none() {
                return Ok(false);
            }
        }
        self.named = Some(sql.to_owned());
        Ok(true)
    }

    /// Puts the values of the first few of `rows` in variables, and returns which rows these are.
    pub fn set_variables(&mut self, given: &Parameters, rows: Range<usize>) -> Result<Range<usize>> {
        let most = (VARIABLES / given.each.len().max(2)).min(rows.len());
        let mut count = 1 << given.fitting(rows.start, most)?.ilog2();
        // The rows before one that cannot be sent still run, as they would one by one.
        let values = loop {
            match given.values(rows.start..rows.start + count) {
                Err(_) if count > 1 => count /= 2,
                values => break values?,
            }
        };
        let rows = rows.start..rows.start + count;
        // MySQL would convert the value of a bare mark to the type that its variable had before.
        let marks =
            rows.clone().flat_map(|row| given.each.iter().map(move |parameter| parameter.cast("?", row..row + 1)));
        let assignments: Vec<String> =
            marks.enumerate().map(|(index, mark)| format!("{}={mark}", variable(index))).collect();
        if !assignments.is_empty() {
            self.link.ask(|conn| conn.exec_drop(format!("SET {}", assignments.join(",")), values))?;
        }
        Ok(rows)
    }
}
