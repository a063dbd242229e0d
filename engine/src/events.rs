//! What an [`Observer`] is told of a run and of all that it runs, while it happens.
//!
//! A run is a tree of [`Span`]s: a job holds its entries, an entry the files that it runs, and a transformation its
//! phases. Whoever does a piece of work [begins](Events::begin) a span, hands its [`Events`] to the work within, and
//! [ends](Events::end) it. With no observer this costs nothing.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use samovar_plugin_api::job::{ChildKind, Outcome};

use crate::{Metrics, Report};

/// It is called on the threads that do the work, so it must be quick. Texts may hold secrets.
pub type Observer = Arc<dyn Fn(&Span, &Event) + Send + Sync>;

/// A piece of a run that has a start and an end.
pub struct Span {
    /// No other span of the process has it.
    pub id: u64,
    pub parent: Option<Arc<Span>>,
    pub subject: Subject,
    pub name: String,
    pub start: Instant,
}

/// What a span stands for, which also says what its name is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// One run of a transformation or a job, from planning on, by its name.
    File(ChildKind, PathBuf),
    /// One turn of a job's entry, by its name.
    Entry,
    /// Reading a file, by its path.
    Load,
    Plan,
    /// Opening a session, by the step that needs it.
    Connect,
    /// A query or a write, by the step that makes it.
    Query,
    Commit,
}

pub enum Event<'a> {
    Began,
    /// A transformation is about to move rows. Its metrics can be read from now on, and tell when each step ran.
    Planned {
        metrics: &'a Arc<Metrics>,
        /// Set once a step has begun to write to standard output.
        printing: &'a Arc<AtomicBool>,
    },
    Ended(Ending<'a>),
}

/// How a span ended.
#[derive(Clone, Copy, Default)]
pub struct Ending<'a> {
    pub success: bool,
    /// Of a job or an entry.
    pub outcome: Option<&'a Outcome>,
    /// Of a transformation that got past planning.
    pub metrics: Option<&'a Metrics>,
    /// Of a transformation that failed.
    pub report: Option<&'a Report>,
    /// Gives the last value of a variable of a transformation that got past planning.
    pub variable: Option<Lookup<'a>>,
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

impl<'a> From<&'a Outcome> for Ending<'a> {
    fn from(outcome: &'a Outcome) -> Self {
        Self { success: outcome.success, outcome: Some(outcome), ..Self::default() }
    }
}

/// Where events go, and the span that they happen in. By default they go nowhere.
#[derive(Clone, Default)]
pub struct Events {
    observer: Option<Observer>,
    span: Option<Arc<Span>>,
}

impl Events {
    /// Also tells `observer`, after those that are told already.
    pub fn and(self, observer: impl Fn(&Span, &Event) + Send + Sync + 'static) -> Self {
        let first = self.observer;
        let both = move |span: &Span, event: &Event| {
            first.iter().for_each(|first| first(span, event));
            observer(span, event);
        };
        Self { observer: Some(Arc::new(both)), span: self.span }
    }

    /// Begins a span within this one, and gives the events of the new one.
    #[must_use = "a span must be ended"]
    pub fn begin(&self, subject: Subject, name: &str) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let Some(observer) = self.observer.clone() else { return Self::default() };
        let (id, parent) = (IDS.fetch_add(1, Relaxed), self.span.clone());
        let span = Arc::new(Span { id, parent, subject, name: name.to_owned(), start: Instant::now() });
        observer(&span, &Event::Began);
        Self { observer: Some(observer), span: Some(span) }
    }

    /// Ends the span that [`begin`](Self::begin) gave.
    pub fn end<'a>(&self, ending: impl Into<Ending<'a>>) {
        self.tell(&Event::Ended(ending.into()));
    }

    /// Does `work` as a span within this one.
    pub fn timed<T, E>(&self, subject: Subject, name: &str, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let span = self.begin(subject, name);
        let result = work();
        span.end(Ending { success: result.is_ok(), ..Ending::default() });
        result
    }

    pub(crate) fn tell(&self, event: &Event) {
        if let (Some(observer), Some(span)) = (&self.observer, &self.span) {
            observer(span, event);
        }
    }
}

impl Span {
    /// This span, the one that it is in, and so on.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |span| span.parent.as_deref())
    }

    /// The transformation or job that this is, or is in.
    pub fn file(&self) -> Option<&Self> {
        self.chain().find(|span| matches!(span.subject, Subject::File(..)))
    }
}
