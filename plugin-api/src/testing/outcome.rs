//! What a tested step did, and the assertions on it.

use std::fmt::Write;
use std::sync::Arc;

use super::driver::Ran;
use super::host::TestHost;
use crate::step::dedent;
use crate::{Error, Example, Reject, Result, TextRows};

/// What came of a [`StepTest`](super::StepTest). Each assertion panics with what differs, and they can be chained.
#[must_use = "an outcome checks nothing by itself"]
pub struct Outcome {
    ran: Result<Ran>,
    /// It keeps the folder, and has the log.
    host: Arc<TestHost>,
}

/// What is wrong, if anything, as a message for the test's author.
type Verdict = Result<(), String>;

impl Outcome {
    pub(super) fn new(ran: Result<Ran>, host: Arc<TestHost>) -> Self {
        Self { ran, host }
    }

    /// Asserts the rows of the main output, under a line of their field names.
    #[track_caller]
    pub fn gives(&self, rows: &str) -> &Self {
        self.assert(self.has_rows(None, rows))
    }

    /// Asserts the rows of a named output.
    #[track_caller]
    pub fn gives_to(&self, output: &str, rows: &str) -> &Self {
        self.assert(self.has_rows(Some(output), rows))
    }

    /// Asserts all rejects, each as the number of its row, from 1, and some words of its error.
    #[track_caller]
    pub fn rejects(&self, rejects: &[(usize, &str)]) -> &Self {
        self.assert(self.has_rejects(rejects))
    }

    /// Asserts that the run succeeded, and that a file holds exactly `content`.
    #[track_caller]
    pub fn writes(&self, name: &str, content: &str) -> &Self {
        self.assert(self.has_file(name, content))
    }

    /// Asserts that the step logged a message with these words.
    #[track_caller]
    pub fn logs(&self, words: &str) -> &Self {
        let log = self.host.log.lock().join("\n");
        assert!(log.contains(words), "{words:?} is not in the log:\n{log}");
        self
    }

    /// Asserts that planning or the run failed, with these words in an error or in its help.
    #[track_caller]
    pub fn fails_with(&self, words: &str) -> &Self {
        let Err(error) = &self.ran else { panic!("the step succeeded, and was to fail with {words:?}") };
        let told = told(error);
        assert!(told.contains(words), "the step failed, but not with {words:?}: {told}");
        self
    }

    /// The bytes of a file in the test's folder, if there is one. It also works after a failure.
    pub fn file(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.host.folder.path().join(name)).ok()
    }

    /// Whether the step did as the example shows. An example has no error output, so it may reject no row.
    pub(super) fn shows(&self, example: &Example) -> Verdict {
        if example.output.is_none() && example.writes.is_empty() {
            return Err("it shows no result, so add `gives` or `writes`".to_owned());
        }
        self.has_rejects(&[])?;
        example.output.iter().try_for_each(|rows| self.has_rows(None, rows))?;
        example.writes.iter().try_for_each(|(name, content)| self.has_file(name, content))
    }

    #[track_caller]
    fn assert(&self, verdict: Verdict) -> &Self {
        if let Err(fault) = verdict {
            panic!("{fault}");
        }
        self
    }

    fn ran(&self) -> Result<&Ran, String> {
        self.ran.as_ref().map_err(|error| format!("the step failed: {}", told(error)))
    }

    fn has_rows(&self, output: Option<&str>, expected: &str) -> Verdict {
        let Ran { outputs, rejects } = self.ran()?;
        let rows = outputs.iter().find(|(name, _)| output.is_none_or(|output| output == name));
        let (_, rows) = rows.ok_or_else(|| format!("the step has no output `{}`", output.unwrap_or_default()))?;
        let actual: Vec<String> = rows.iter().map(|row| row.join("|")).collect();
        let expected = dedent(expected);
        // Nulls at the end of a line need not be spelt.
        let tidy = |line: &str| {
            let cells: Vec<&str> = TextRows::cells(line).collect();
            cells.join(" | ").trim_end_matches([' ', '|']).to_owned() + "\n"
        };
        let (expected, actual): (String, String) =
            (expected.lines().map(tidy).collect(), actual.iter().map(|line| tidy(line)).collect());
        match difference(&expected, &actual) {
            Some(difference) => Err(format!("the rows differ {difference}{}", listed(rejects))),
            None => Ok(()),
        }
    }

    fn has_rejects(&self, expected: &[(usize, &str)]) -> Verdict {
        let rejects = &self.ran()?.rejects;
        let fits = |(reject, (row, words)): (&Reject, &(usize, &str))| {
            reject.row + 1 == *row && told(&reject.error).contains(words)
        };
        if rejects.len() == expected.len() && rejects.iter().zip(expected).all(fits) {
            return Ok(());
        }
        Err(format!("expected the rejects {expected:?}, and got {}\n{}", rejects.len(), listed(rejects)))
    }

    fn has_file(&self, name: &str, expected: &str) -> Verdict {
        self.ran()?;
        let actual = self.file(name).ok_or_else(|| format!("the step wrote no file `{name}`"))?;
        let difference = difference(expected, &String::from_utf8_lossy(&actual));
        difference.map_or(Ok(()), |difference| Err(format!("`{name}` differs {difference}")))
    }
}

/// Every error, with its option and its help.
fn told(error: &Error) -> String {
    let tell = |error: Error| {
        let key = error.key.as_ref().map(|key| format!(" (at `{key}`)")).unwrap_or_default();
        let help = error.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        format!("{error}{key}{help}")
    };
    error.clone().split().into_iter().map(tell).collect::<Vec<_>>().join("\n")
}

fn listed(rejects: &[Reject]) -> String {
    rejects.iter().map(|reject| format!("row {} was rejected: {}\n", reject.row + 1, told(&reject.error))).collect()
}

/// How two texts differ, if they do: a legend, and then the lines from the first to the last that differ, with a few
/// around them. Differences at the end of a line are made visible.
pub(super) fn difference(expected: &str, actual: &str) -> Option<String> {
    const CONTEXT: usize = 3;
    const MOST: usize = 20;
    if expected == actual {
        return None;
    }
    let [expected, actual] = [expected, actual].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let before = expected.iter().zip(&actual).take_while(|(one, other)| one == other).count();
    let (rest, actual_rest) = (&expected[before..], &actual[before..]);
    let after = rest.iter().rev().zip(actual_rest.iter().rev()).take_while(|(one, other)| one == other).count();
    let (missing, same) = rest.split_at(rest.len() - after);

    let mut text = format!("from line {} (- expected, + actual):\n", before + 1);
    let blocks = [
        (' ', &expected[before.saturating_sub(CONTEXT)..before]),
        ('-', missing),
        ('+', &actual_rest[..actual_rest.len() - after]),
        (' ', &same[..after.min(CONTEXT)]),
    ];
    for (sign, lines) in blocks {
        for line in lines.iter().take(MOST) {
            let _ = match line.strip_suffix('\n') {
                Some(line) if line.ends_with(char::is_whitespace) => writeln!(text, "{sign} {line:?}"),
                Some(line) => writeln!(text, "{sign} {line}"),
                None => writeln!(text, "{sign} {line} (with no line end)"),
            };
        }
        if lines.len() > MOST {
            let _ = writeln!(text, "{sign} ... and {} more", lines.len() - MOST);
        }
    }
    Some(text)
}
