//! What a job offers one try of an entry. That is a run in small: it has its own files, sessions and time limit, and
//! shares the job's variables.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use samovar_plugin_api::job::{Child, Outcome};
use samovar_plugin_api::{Error, Result};

use super::connections::Connections;
use super::memory::Budget;
use super::scopes::Snapshot;
use super::sessions::{Sessions, Spares, Terms};
use super::stop::Stop;
use super::{Resources, Settings};
use crate::events::Events;
use crate::job::{Checkpoint, Inside};
use crate::repository::Lookup;
use crate::{Heading, Report};

/// The files that an entry runs. It keeps count of them, so that a later try can go on with the one that failed.
pub struct Calls {
    pub(super) spares: Spares,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    made: usize,
    inside: Inside,
    failure: Option<ChildFailure>,
}

/// What there is to tell of a file that has failed.
pub enum ChildFailure {
    Report(Report),
    /// It is this job, whose entries have told.
    Logged(PathBuf),
}

/// What becomes of an entry's call of a file.
pub(super) enum Call {
    /// It has succeeded in an earlier try, and this stands for its outcome.
    Done(Box<Outcome>),
    Run(Option<Box<Checkpoint>>),
}

impl Calls {
    pub fn new(inside: Inside, spares: Spares) -> Self {
        Self { spares, progress: Mutex::new(Progress { inside, ..Progress::default() }) }
    }

    pub(super) fn begin(&self, child: &Child) -> Call {
        let mut progress = self.progress.lock();
        (progress.made, progress.failure) = (progress.made + 1, None);
        if progress.made > progress.inside.done {
            return Call::Run(progress.inside.place.clone().filter(|_| progress.made == progress.inside.done + 1));
        }
        let added = if progress.made == 1 { &progress.inside.files[..] } else { &[] };
        let (rows, files) = (child.handed.rows.clone(), [&child.handed.files[..], added].concat());
        Call::Done(Box::new(Outcome { success: true, rows, files, ..Outcome::default() }))
    }

    pub(super) fn end(
        &self,
        child: &Child,
        outcome: &Outcome,
        place: Option<Checkpoint>,
        failure: Option<ChildFailure>,
    ) {
        let mut progress = self.progress.lock();
        progress.failure = failure;
        let (made, inside) = (progress.made, &mut progress.inside);
        if made != inside.done + 1 {
            return;
        }
        if outcome.success {
            inside.files.extend(outcome.files.iter().skip(child.handed.files.len()).cloned());
            (inside.done, inside.place) = (made, None);
        } else if let Some(place) = place {
            inside.place = Some(Box::new(place));
        }
    }
}

impl Resources {
    /// Those of one try of an entry in this job, which is stopped at `deadline`.
    pub fn for_entry(&self, job: Heading, deadline: Option<Instant>, events: Events, calls: Calls) -> Arc<Self> {
        let settings = Settings { events, ..self.settings.clone() };
        let terms = Terms {
            writable: !settings.read_only,
            commit_every: None,
            stop: Stop::for_entry(&self.stop, deadline),
            memory: Budget::new(None, Some(self.memory.clone())),
            temporary: Arc::default(),
            events: settings.events.clone(),
            caller: settings.caller.as_ref().and_then(|caller| caller.sessions.clone()),
            spares: Some(calls.spares.clone()),
        };
        let variables = self.variables.with(self.frame.all());
        let (own, registry) = (&settings.repository.connections(&job.header.connections), self.family.registry.clone());
        Arc::new(Self {
            threads: self.threads,
            connections: Connections::new(own, &self.folder, &settings.environment, &variables, registry),
            variables,
            lookup: Lookup::new(&settings.repository, &self.path),
            files: Default::default(),
            inspections: Arc::new(Sessions::new(terms.clone())),
            databases: Arc::new(Sessions::new(terms.clone())),
            memory: terms.memory,
            stop: terms.stop,
            handover: self.handover.clone(),
            running: Arc::new(true.into()),
            printing: Arc::default(),
            folder: self.folder.clone(),
            remembered: Default::default(),
            downloads: Arc::default(),
            temporary: terms.temporary,
            path: self.path.clone(),
            name: self.name.clone(),
            frame: self.frame.clone(),
            family: self.family.clone(),
            counter: Arc::default(),
            prefix: String::new(),
            calls: Some(calls),
            settings,
        })
    }

    /// Clears up after an entry. If it `is_well`, its files take their places, unless one of its commits has failed.
    pub fn end_entry(&self, is_well: bool) -> Result<()> {
        let publish = || self.databases.check_alone().and_then(|()| self.prepare_files()?.publish());
        let ended = if is_well { publish() } else { Ok(()) };
        self.clean_up();
        ended
    }

    /// How far an entry's files have come, and what is to be told of the last.
    pub fn calls_made(&self) -> (Inside, Option<ChildFailure>) {
        let Some(calls) = &self.calls else { return Default::default() };
        let Progress { made, inside, failure } = std::mem::take(&mut *calls.progress.lock());
        // If none of them is at fault, the next try needs all their outcomes again.
        (if made > 0 && made == inside.done { Inside::default() } else { inside }, failure)
    }

    /// Why this job may start no further entry.
    pub fn interruption(&self) -> Option<Error> {
        let stopped = || self.stop.is_due().then(|| Error::new("the run was interrupted"));
        self.family.endless.get().cloned().or_else(stopped)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { set: self.frame.all(), process: self.frame.of_process() }
    }

    pub fn restore(&self, snapshot: Snapshot) {
        snapshot.set.iter().chain(&snapshot.process).for_each(super::variables::remember_if_secret);
        self.frame.restore(snapshot);
    }

    /// The values that the user has given to the first file.
    pub fn first_params(&self) -> &[(String, String)] {
        &self.chain().last().unwrap_or(self).settings.params
    }
}
