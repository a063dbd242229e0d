//! The errors that the server reports, and which of them are the fault of a row.

use samovar_plugin_api::{Error, Result};

use crate::message::Body;

#[derive(Debug, Default)]
pub struct Report {
    /// The SQLSTATE.
    pub code: String,
    pub message: String,
    /// The server ends the connection.
    pub fatal: bool,
    detail: Option<String>,
    hint: Option<String>,
    /// The character of the statement at fault, from 1.
    position: Option<usize>,
    context: String,
    routine: String,
}

impl Report {
    pub fn parse(mut body: Body) -> Result<Box<Self>> {
        let mut report = Box::<Self>::default();
        while let [kind @ 1..=u8::MAX] = body.array()? {
            let text = body.text()?;
            match kind {
                b'S' | b'V' => report.fatal |= text == "FATAL" || text == "PANIC",
                b'C' => report.code = text,
                b'M' => report.message = text,
                b'D' => report.detail = Some(text),
                b'H' => report.hint = Some(text),
                b'P' => report.position = text.parse().ok(),
                b'W' => report.context = text,
                b'R' => report.routine = text,
                _ => {}
            }
        }
        Ok(report)
    }

    /// Bad data, a constraint, a view's check option, a value too large for an index, a policy, or a `RAISE`.
    fn is_refusal(&self) -> bool {
        matches!(self.code.get(..2), Some("22" | "23" | "44" | "P0"))
            || self.code == "54000"
            || matches!(self.routine.as_str(), "exec_stmt_raise" | "ExecWithCheckOptions")
    }

    /// The message with its detail.
    pub fn text(&self) -> String {
        match &self.detail {
            Some(detail) => format!("{} ({})", self.message, detail.trim_end_matches('.')),
            None => self.message.clone(),
        }
    }

    fn with_hint(&self, mut error: Error) -> Error {
        error.help = self.hint.clone();
        error
    }

    /// As the fault of the statement or the server.
    pub fn error(&self) -> Error {
        self.with_hint(Error::new(format!("the database reports: {}", self.text())))
    }

    /// The byte of `sql` at which the server found fault.
    pub fn offset_in(&self, sql: &str) -> Option<usize> {
        sql.char_indices().nth(self.position?.checked_sub(1)?).map(|(offset, _)| offset)
    }

    /// As [`error`](Self::error), with the word at fault marked in `sql`.
    pub fn error_in(&self, sql: &str) -> Error {
        let Some(start) = self.offset_in(sql) else { return self.error() };
        let word = sql[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(sql.len() - start);
        self.error().with_excerpt(sql, start..sql.ceil_char_boundary(start + word.max(1)))
    }

    /// As the fault of values that were sent, if it can be.
    pub fn error_at(&self, row: Option<usize>) -> Error {
        if !self.is_refusal() {
            return self.error();
        }
        let mut error = self.with_hint(Error::refusal(format!("the database refuses the row: {}", self.text())));
        error.row = row;
        error
    }

    /// For a statement whose values, if it has any, stand in its text.
    pub fn error_of_script(&self, sql: &str) -> Error {
        let mut error = self.error_in(sql);
        error.refusal = self.is_refusal();
        error
    }

    /// The row and the column in a context such as `COPY t, line 3, column a`. Only English names the column.
    pub fn place_in_copy(&self, table: &str) -> (Option<usize>, Option<&str>) {
        let Some((_, place)) = self.context.rsplit_once(&format!("COPY {table}, ")) else { return (None, None) };
        let line = place.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty());
        let row = line.and_then(|line| line.parse::<usize>().ok()?.checked_sub(1));
        (row, place.split_once(", column ").map(|(_, column)| column))
    }
}
