//! What went wrong in a pipeline, and how that is shown: the pipeline, the step, the row, the cause and what to do.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Error, Excerpt};
use serde::{Deserialize, Serialize};

use crate::load::spans;
use crate::secrets::masking::{masked, masked_toml};
use crate::secrets::{blank_error, blank_secrets};

/// How much of a value a message shows.
const VALUE_CHARS: usize = 200;
/// How many problems a report shows.
const SHOWN_PROBLEMS: usize = 100;

/// An error, and the step or job entry that met it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub step: Option<String>,
    pub error: Error,
    /// Which row it was, for one that was read from no file.
    pub row: Option<RowNumber>,
    /// The step rejected a row, and no hop takes its error output.
    pub rejected: bool,
    /// The shared library that the step comes from.
    pub library: Option<PathBuf>,
    /// Where it is, if a mapping has brought its step in.
    #[serde(skip)]
    pub inside: Option<Arc<Inside>>,
}

/// A row among those that a step gave, from 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowNumber {
    pub number: u64,
    pub step: String,
}

impl fmt::Display for RowNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {} of `{}`", self.number, self.step)
    }
}

/// A place in a mapping's file.
#[derive(Debug)]
pub struct Inside {
    pub document: Document,
    /// The step, as that file names it.
    pub step: Option<String>,
}

impl Problem {
    pub(crate) fn new(step: Option<&str>, error: Error) -> Self {
        Self { step: step.map(str::to_owned), error, row: None, rejected: false, library: None, inside: None }
    }

    /// One problem for each of the errors that `error` stands for.
    pub(crate) fn each(step: Option<&str>, error: Error) -> impl Iterator<Item = Self> {
        error.split().into_iter().map(move |error| Self::new(step, error))
    }
}

/// The file that a pipeline came from.
#[derive(Clone, Default)]
pub struct Document {
    /// As the user named it.
    pub path: PathBuf,
    /// Its text, if it is TOML.
    pub toml: Option<String>,
    pub kind: ChildKind,
}

/// All the problems that stopped a pipeline from loading, planning or running.
#[derive(Clone)]
pub struct Report {
    pub document: Document,
    pub problems: Vec<Problem>,
}

impl Document {
    pub fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// What the file's parts are called: `step` or `entry`.
    pub fn part(&self) -> &'static str {
        if self.kind == ChildKind::Job { "entry" } else { "step" }
    }

    pub(crate) fn report(&self, problems: impl IntoIterator<Item = Problem>) -> Report {
        let blanked = |problem: Problem| Problem { error: blank_error(problem.error), ..problem };
        Report { document: self.clone(), problems: problems.into_iter().map(blanked).collect() }
    }

    pub fn fault(&self, error: Error) -> Report {
        self.report(Problem::each(None, error))
    }
}

impl Report {
    pub fn render(&self, colour: bool) -> String {
        self.render_each(colour).join("\n\n")
    }

    fn render_each(&self, colour: bool) -> Vec<String> {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let parsed = self.document.toml.as_deref().and_then(|text| toml_edit::Document::parse(text).ok());
        let shown = self.document.toml.as_deref().map(masked_toml).unwrap_or_default();
        let render = |problem: &Problem| {
            if let Some(inside) = &problem.inside {
                return self.retold(problem, inside).render(colour);
            }
            let span = parsed.as_ref().and_then(|parsed| spans::of(parsed, problem));
            renderer.render(&[self.group(problem, span, &shown)])
        };
        let more = self.problems.len().saturating_sub(SHOWN_PROBLEMS);
        let more = (more > 0).then(|| format!("... and {more} more"));
        self.problems.iter().take(SHOWN_PROBLEMS).map(render).chain(more).collect()
    }

    /// The problem as one of the mapping's file, with a note of the way there.
    fn retold(&self, problem: &Problem, inside: &Inside) -> Self {
        let mut retold = Problem { step: inside.step.clone(), inside: None, ..problem.clone() };
        let way = problem.step.as_ref().map(|step| format!(", as `{step}`")).unwrap_or_default();
        retold.error.trail.push(format!("{}{way}", self.document.path.display()));
        Self { document: inside.document.clone(), problems: vec![retold] }
    }

    /// For a log, which says by itself that it is an error. Problems that differ only in their first line share the rest.
    pub fn as_message(&self) -> String {
        let texts = self.render_each(false);
        let texts = texts.iter().map(|text| text.strip_prefix("error: ").unwrap_or(text));
        let parts: Vec<_> = texts.map(|text| text.split_at(text.find('\n').unwrap_or(text.len()))).collect();
        let together =
            |alike: &[(&str, &str)]| Vec::from_iter(alike.iter().map(|(title, _)| *title)).join("\n") + alike[0].1;
        Vec::from_iter(parts.chunk_by(|one, next| one.1 == next.1).map(together)).join("\n\n")
    }

    /// The problems as one error of the file's caller.
    pub(crate) fn into_error(self) -> Error {
        let (file, part) = (self.document.path.display(), self.document.part());
        let retold = |Problem { step, mut error, row, inside, .. }| {
            if let Some(Inside { document, step }) = inside.as_deref() {
                let (file, step) = (document.path.display(), step.as_ref().map(|step| format!(", step `{step}`")));
                error.trail.push(format!("{file}{}", step.unwrap_or_default()));
                error.excerpt.iter_mut().for_each(|to| _ = to.file.get_or_insert_with(|| format!("{file}, script")));
            }
            let row = row.filter(|_| error.file.is_none()).map(|row| format!(", {row}")).unwrap_or_default();
            error.trail.push(step.map_or_else(|| file.to_string(), |step| format!("{file}, {part} `{step}`{row}")));
            // These would be taken to point into the caller.
            (error.key, error.row, error.refusal) = (None, None, false);
            if let Some(excerpt) = &mut error.excerpt {
                excerpt.file.get_or_insert_with(|| format!("{file}, script"));
            }
            error
        };
        Error::all(self.problems.into_iter().map(retold)).unwrap_or_else(|| Error::new(format!("{file} has failed")))
    }

    /// `shown` is the file's TOML with its secrets masked.
    fn group<'a>(&'a self, problem: &'a Problem, span: Option<Range<usize>>, shown: &'a str) -> Group<'a> {
        let error = &problem.error;
        let path = self.document.path.display().to_string();
        let marked = |source: Cow<'a, str>, span: Range<usize>, path: String| {
            let span = source.floor_char_boundary(span.start)..source.ceil_char_boundary(span.end.max(span.start));
            Snippet::source(source).path(path).annotation(AnnotationKind::Primary.span(span))
        };
        let toml = self.document.toml.as_deref();
        let mut group = Group::with_title(Level::ERROR.primary_title(title(problem, self.document.part())));
        group = match (&error.excerpt, toml.zip(span)) {
            (Some(Excerpt { source, span, file: Some(file) }), _) => {
                group.element(marked(masked(source, Vec::new()).into(), span.clone(), printable(file)))
            }
            (Some(excerpt), located) => {
                // A script that stands in the file as it is gets the file's line numbers.
                let from = located.map_or(0, |(_, span)| span.start);
                match toml.and_then(|toml| Some(from + toml[from..].find(&excerpt.source)?)) {
                    Some(at) => {
                        group.element(marked(shown.into(), at + excerpt.span.start..at + excerpt.span.end, path))
                    }
                    None => group.element(marked(
                        masked(&excerpt.source, Vec::new()).into(),
                        excerpt.span.clone(),
                        format!("{path}, script"),
                    )),
                }
            }
            (None, Some((_, span))) => group.element(marked(shown.into(), span, path)),
            (None, None) => group.element(Origin::path(path)),
        };
        let place = error.place().or_else(|| problem.row.as_ref().map(RowNumber::to_string));
        group = group.elements(place.map(|place| Level::NOTE.with_name("at").message(printable(&place))));
        group = group.elements(values(error).map(|values| Level::NOTE.with_name("row").message(values)));
        group = group.elements(error.trail.iter().map(|file| Level::NOTE.with_name("in").message(printable(file))));
        let library = problem.library.iter().map(|path| printable(&path.display().to_string()));
        group = group.elements(library.map(|path| Level::NOTE.with_name("plugin").message(path)));
        let rejecter = problem.step.as_ref().filter(|_| problem.rejected && toml.is_some());
        let aside = rejecter.map(|step| format!("to set such rows aside, add a step with `from = \"{step}.errors\"`"));
        let in_lines = |help: &String| help.split('\n').map(printable).collect::<Vec<_>>().join("\n");
        group.elements(error.help.iter().chain(&aside).map(|help| Level::HELP.message(in_lines(help))))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Neither this nor a document's shows the file's text, which may hold a password.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

impl std::error::Error for Report {}

fn title(problem: &Problem, part: &str) -> String {
    let mut error = problem.error.clone();
    error.value = error.value.as_deref().map(shortened);
    match &problem.step {
        Some(step) => printable(&format!("{part} `{step}`: {error}")),
        None => printable(&error.to_string()),
    }
}

fn values(error: &Error) -> Option<String> {
    let shown = |(name, value): &(String, Option<String>)| match value {
        Some(value) => format!("{name} = {:?}", shortened(value)),
        None => format!("{name} = null"),
    };
    (!error.values.is_empty()).then(|| printable(&error.values.iter().map(shown).collect::<Vec<_>>().join(", ")))
}

fn shortened(value: &str) -> String {
    value.char_indices().nth(VALUE_CHARS).map_or_else(|| value.to_owned(), |(cut, _)| format!("{}...", &value[..cut]))
}

/// The text with its secrets blanked, and with its control characters spelt out so that users' data cannot steer a
/// terminal or forge a line.
pub fn printable(text: &str) -> String {
    without_controls(&blank_secrets(text))
}

/// As [`printable`], for a text that holds no secret, even if a part of it is spelt like one.
pub fn without_controls(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
