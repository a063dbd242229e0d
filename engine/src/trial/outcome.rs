//! What came of one run, and how it differs from what should have.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Example, Result, TextRows};

use super::bench::STEP;
use super::sink::Line;
use crate::{Problem, printable};

/// The contents of a folder, by relative path.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

pub struct Outcome {
    /// Why the run failed, if it did.
    pub problems: Vec<Problem>,
    /// The names of the fields, and then the rows of the main output.
    pub rows: Vec<Line>,
    pub rejects: Vec<Line>,
    pub before: Files,
    pub after: Files,
}

impl Outcome {
    pub fn succeeded(&self) -> Result<()> {
        self.problems.first().map_or(Ok(()), |problem| Err(failure(problem)))
    }

    /// Whether the step stopped the run at a row or a value that it names, which it may do with rows that it cannot take.
    pub fn failed_in_a_row(&self) -> bool {
        let names_it = |error: &Error| error.row.is_some() || error.field.is_some() && error.value.is_some();
        self.problems.first().is_some_and(|problem| problem.rejected || names_it(&problem.error))
    }

    /// Whether the run gave what the example shows, in which null and empty text look alike.
    pub fn is_shown_by(&self, example: &Example) -> Result<()> {
        self.succeeded()?;
        if example.output.is_none() && example.writes.is_empty() {
            return Err(Error::new("it shows no result: give it output rows, or a file that it writes"));
        }
        if let Some(output) = &example.output {
            let tidy =
                |line: &str| TextRows::cells(line).collect::<Vec<_>>().join("|").trim_end_matches('|').to_owned();
            let rows = self.rows.iter().map(|line| tidy(&spelt(line, "")));
            same_lines(rows, output.lines().map(tidy), row_name)?;
        }
        example.writes.iter().try_for_each(|(name, content)| self.wrote(name, Some(content.as_bytes())))
    }

    pub fn equals(&self, other: &Self, example: &Example) -> Result<()> {
        match (self.succeeded(), other.succeeded()) {
            (Ok(()), Ok(())) => {}
            (ours, theirs) if ours == theirs => return Ok(()),
            (ours, theirs) => return ours.and(theirs.map_err(|usual| Error::new(format!("unlike here, {usual}")))),
        }
        same_lines(exact(&self.rows), exact(&other.rows), row_name)?;
        same_lines(exact(&self.rejects), exact(&other.rejects), |index| format!("rejected row {}", index + 1))?;
        self.wrote_as(other, example)
    }

    pub fn is_start_of(&self, whole: &Self, example: &Example) -> Result<()> {
        // The names, and at least one row if there is any.
        same_lines(exact(&self.rows), exact(&whole.rows).take(self.rows.len().max(2)), row_name)?;
        self.wrote_as(whole, example)
    }

    /// Whether a run that was disturbed ended for that reason alone, and changed no file.
    pub fn left_no_trace(&self) -> Result<()> {
        if let Some(problem) = self.problems.iter().find(|problem| problem.step.as_deref() == Some(STEP)) {
            return Err(failure(problem));
        }
        let mut names = self.after.keys().chain(self.before.keys());
        let Some(name) = names.find(|name| self.before.get(*name) != self.after.get(*name)) else { return Ok(()) };
        let fate = if self.before.contains_key(name) { "is not as it was" } else { "is left behind" };
        Err(Error::new(format!("the file `{}` {fate}: write to the path that `stage_file` gives", name.display())))
    }

    /// Only the files that the example shows count: others may hold the time, say.
    fn wrote_as(&self, other: &Self, example: &Example) -> Result<()> {
        example.writes.iter().try_for_each(|(name, _)| self.wrote(name, other.file(name)))
    }

    fn file(&self, name: &str) -> Option<&[u8]> {
        self.after.get(Path::new(name)).map(Vec::as_slice)
    }

    fn wrote(&self, name: &str, expected: Option<&[u8]>) -> Result<()> {
        same_file(name, self.file(name), expected)
    }
}

pub fn same_file(name: &str, found: Option<&[u8]>, expected: Option<&[u8]>) -> Result<()> {
    let lines = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        text.split_inclusive('\n').map(printable).collect::<Vec<_>>().into_iter()
    };
    match (found, expected) {
        (Some(found), Some(expected)) => {
            same_lines(lines(found), lines(expected), |index| format!("line {} of `{name}`", index + 1))
        }
        (None, None) => Ok(()),
        (None, Some(_)) => Err(Error::new(format!("the file `{name}` is not written"))),
        (Some(_), None) => Err(Error::new(format!("the file `{name}` is written, which it otherwise is not"))),
    }
}

pub fn failure(problem: &Problem) -> Error {
    let help = problem.error.help.iter().map(|help| format!(" ({help})"));
    Error::new(format!("the run fails: {}{}", problem.error, help.collect::<String>()))
}

fn spelt(line: &Line, null: &str) -> String {
    line.iter().map(|cell| printable(cell.as_deref().unwrap_or(null))).collect::<Vec<_>>().join("|")
}

fn exact(lines: &[Line]) -> impl Iterator<Item = String> {
    lines.iter().map(|line| spelt(line, "<null>"))
}

fn row_name(index: usize) -> String {
    if index == 0 { "the line of fields".to_owned() } else { format!("row {index}") }
}

/// Fails at the first line that differs, which `name` names by its index.
fn same_lines(
    mut found: impl Iterator<Item = String>,
    mut expected: impl Iterator<Item = String>,
    name: impl Fn(usize) -> String,
) -> Result<()> {
    let pairs = std::iter::from_fn(|| Some((found.next(), expected.next())).filter(|pair| *pair != (None, None)));
    let Some((index, pair)) = pairs.enumerate().find(|(_, (found, expected))| found != expected) else { return Ok(()) };
    let [found, expected] = <[_; 2]>::from(pair).map(|line| line.map_or("absent".to_owned(), |to| format!("`{to}`")));
    Err(Error::new(format!("{} is {found}, and should be {expected}", name(index))))
}
