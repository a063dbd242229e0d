//! The one error type. A step says what is wrong; the engine adds the pipeline, the step and the row's place.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that stops a plan, a run or one row. Its parts are in [`ErrorDetails`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ErrorDetails {
    /// The cause, in lower case and with no full stop. It need not repeat the parts below.
    pub message: String,
    /// The field at fault.
    pub field: Option<String>,
    /// The value at fault, as text.
    pub value: Option<String>,
    /// What the user can do about it.
    pub help: Option<String>,
    /// The option at fault, as a path into the step's config such as `fields[2].mask`.
    pub key: Option<String>,
    /// The data file at fault. The engine fills it in for a rejected row.
    pub file: Option<String>,
    /// The line of `file`, from 1.
    pub line: Option<u64>,
    /// In an error that fails a row-wise or an ordered step, whatever its error hops: the row of the batch at fault.
    pub row: Option<usize>,
    /// Fields of the row at fault, each with its value as text unless that is null.
    pub values: Vec<(String, Option<String>)>,
    /// A database refused the values of a row, and may take those of others.
    pub refusal: bool,
    /// It is no fault: planning is offline, and only a database or a file could tell. Checks that need the answer wait.
    pub unanswered: bool,
    /// The piece of a script at fault.
    pub excerpt: Option<Excerpt>,
    /// The files that were run on the way to it, each with the step at fault. The innermost comes first.
    pub trail: Vec<String>,
    /// In a reject: what its error row says, where the step's user has a say in that.
    pub report: Option<Report>,
    /// Further errors that were found at the same time.
    pub others: Vec<Error>,
}

/// How a reject shows in the error output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// In place of the step's type.
    pub code: String,
    /// In place of the message, with no field and no value before it.
    pub description: Option<String>,
    /// What stands between this and the row's other rejects. Without it, each gives an error row of its own.
    pub separator: Option<String>,
}

/// A marked range of a source text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub source: String,
    /// Byte offsets into `source`.
    pub span: Range<usize>,
    /// The file that `source` is, unless it stands in the pipeline.
    pub file: Option<String>,
}

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(ErrorDetails { message: message.to_string(), ..Default::default() }))
    }

    /// See [`ErrorDetails::refusal`].
    pub fn refusal(message: impl fmt::Display) -> Self {
        Self(Box::new(ErrorDetails { message: message.to_string(), refusal: true, ..Default::default() }))
    }

    /// See [`ErrorDetails::unanswered`].
    pub fn unanswered(message: impl fmt::Display) -> Self {
        Self(Box::new(ErrorDetails { message: message.to_string(), unanswered: true, ..Default::default() }))
    }

    /// A failed file operation, where `action` is a verb such as "read".
    pub fn io(action: &str, path: &Path, cause: &std::io::Error) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// One error that stands for all of `errors`, if there are any.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Option<Self> {
        let mut errors = errors.into_iter().flat_map(Error::split);
        let mut first = errors.next()?;
        first.0.others.extend(errors);
        Some(first)
    }

    /// The values of two results, or the errors of all that failed.
    pub fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
        match (first, second) {
            (Ok(first), Ok(second)) => Ok((first, second)),
            (Err(error), Ok(_)) | (Ok(_), Err(error)) => Err(error),
            (Err(mut first), Err(second)) => {
                first.others.push(second);
                Err(first)
            }
        }
    }

    /// This error and those that were found with it, one by one.
    pub fn split(mut self) -> Vec<Error> {
        let others = std::mem::take(&mut self.0.others);
        std::iter::once(self).chain(others.into_iter().flat_map(Error::split)).collect()
    }

    pub fn with_field(mut self, name: impl Into<String>) -> Self {
        self.0.field = Some(name.into());
        self
    }

    pub fn with_value(mut self, value: impl fmt::Display) -> Self {
        self.0.value = Some(value.to_string());
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.0.key = Some(key.into());
        self
    }

    pub fn with_row(mut self, row: usize) -> Self {
        self.0.row = Some(row);
        self
    }

    pub fn with_place(mut self, file: impl fmt::Display, line: u64) -> Self {
        self.0.file = Some(file.to_string());
        self.0.line = Some(line);
        self
    }

    /// The data file and its line, as messages show them.
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}, line {line}")))
    }

    pub fn with_excerpt(mut self, source: impl Into<String>, span: Range<usize>) -> Self {
        self.0.excerpt = Some(Excerpt { source: source.into(), span, file: None });
        self
    }

    /// Adds a "did you mean" for the misspelt `name`, or else lists the `known` names, which are `what` (a plural).
    pub fn suggesting<'a>(self, name: &str, what: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 30;
        let known: Vec<&str> = known.into_iter().collect();
        match closest(name, known.iter().copied()) {
            Some(close) => self.with_help(format!("did you mean `{close}`?")),
            None if known.is_empty() => self.with_help(format!("there are no {what}")),
            None => {
                let listed: Vec<String> = known.iter().take(LISTED).map(|name| format!("`{name}`")).collect();
                let more = if known.len() > LISTED { ", ..." } else { "" };
                self.with_help(format!("the {what} are {}{more}", listed.join(", ")))
            }
        }
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = (name.chars().count() / 3).max(1);
    let near = |candidate: &'a str| {
        let close_in_length = candidate.len().abs_diff(name.len()) <= 4 * allowed;
        let distance = close_in_length.then(|| strsim::osa_distance(&name, &candidate.to_lowercase()))?;
        (distance <= allowed).then_some((distance, candidate))
    };
    candidates.into_iter().filter_map(near).min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}

impl std::ops::Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorDetails {
        &mut self.0
    }
}

/// One line, with the field and the value. The engine lays out the full report.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.field, &self.value) {
            (Some(field), Some(value)) => write!(f, "field `{field}`, value {value:?}: ")?,
            (Some(field), None) => write!(f, "field `{field}`: ")?,
            (None, Some(value)) => write!(f, "value {value:?}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<arrow_schema::ArrowError> for Error {
    fn from(cause: arrow_schema::ArrowError) -> Self {
        Self::new(cause)
    }
}
