//! One task: plans the steps of its sketch anew, and runs them.

mod building;
mod host;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};

use self::building::{Building, Built};
use super::account::Account;
use super::briefing::{Briefing, Ticket};
use super::cluster::Parcels;
use super::sending::Post;
use super::sketch::{Half, OpSketch};
use crate::host::Resources;
use crate::metrics::Counts;
use crate::model::{Header, PathsFrom};
use crate::{Document, Environment, Heading, Library, Metrics, Problem, Registry, Settings};

/// What a cluster gives a task.
pub struct Assignment<'a> {
    /// The other shipped files are in its folder.
    pub briefing: &'a Path,
    pub ticket: &'a [u8],
    pub threads: NonZero<usize>,
    /// The parcels of an inlet.
    pub parcels: &'a dyn Fn(u32) -> Parcels,
    pub post: Post,
}

/// Gives the task's account, also if a step has failed. An error means that another try might do better.
pub fn work(assignment: &Assignment, mut registry: Registry) -> Result<Vec<u8>> {
    let path = assignment.briefing;
    let text = std::fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
    let briefing =
        serde_json::from_slice(&text).ok().filter(|read: &Briefing| read.version == env!("CARGO_PKG_VERSION"));
    let briefing =
        briefing.ok_or_else(|| Error::new("the worker is another version of Samovar than has started the run"))?;
    let ticket: Ticket = serde_json::from_slice(assignment.ticket).map_err(Error::new)?;
    for library in &briefing.libraries {
        registry.add_library(&Library::load(&path.with_file_name(library))?)?;
    }

    let registry = Arc::new(registry);
    let resources = resources(&briefing, assignment.threads, &registry)?;
    let (account, metrics) = (Arc::<Mutex<Account>>::default(), Metrics::new(briefing.sketch.names.clone()));
    let building =
        Building { briefing: &briefing, ticket: &ticket, assignment, resources: &resources, account: &account };
    let problem = match building.build(&registry) {
        Ok(built) => run(&built, &resources, &metrics, &account),
        Err(problem) => Some(*problem),
    };
    resources.clean_up();

    let mut account = std::mem::take(&mut *account.lock());
    account.counts = counts(&briefing, &ticket, &metrics);
    serde_json::to_vec(&Account { problem, ..account }).map_err(Error::new)
}

/// Each row counts once in the run: not as a share between the halves of a step, nor in each task that is shipped it.
fn counts(briefing: &Briefing, ticket: &Ticket, metrics: &Metrics) -> Vec<(usize, Counts)> {
    let (sketch, mut all) = (&briefing.sketch, BTreeMap::new());
    for step in &sketch.steps {
        let counts = all.entry(step.step).or_insert(metrics.0[step.step].counts());
        match step.half {
            Some(Half::Gather) => counts.written = 0,
            Some(Half::Merge) => counts.read = 0,
            None => {}
        }
    }
    let merges =
        |step: usize| sketch.nodes.iter().any(|node| node.step == step && matches!(node.op, OpSketch::Merge(_)));
    for node in sketch.nodes.iter().filter(|node| ticket.number > 0 && merges(node.step)) {
        if let (OpSketch::ReceiveSide(side), Some(counts)) = (&node.op, all.get_mut(&node.step)) {
            counts.read = counts.read.saturating_sub(briefing.sides[*side].1);
        }
    }
    all.into_iter().collect()
}

fn resources(briefing: &Briefing, threads: NonZero<usize>, registry: &Arc<Registry>) -> Result<Arc<Resources>> {
    let header = Header { paths_from: PathsFrom::WorkingDirectory, ..Header::default() };
    // The engine itself reads some variables, such as those that say how to reach S3.
    let params = briefing.steps.iter().flat_map(|step| step.surroundings.variables.clone()).collect();
    let environment = Arc::new(Environment { paths: briefing.paths.clone(), ..Environment::default() });
    let settings =
        Settings { params, environment, threads: Some(threads), memory: Some(briefing.memory), ..<_>::default() };
    Resources::of(Heading { header: &header, document: &Document::at(Path::new("task")) }, None, registry, settings)
}

fn run(built: &Built, resources: &Resources, metrics: &Metrics, account: &Mutex<Account>) -> Option<Problem> {
    let mut problems = crate::run::run(&built.graph, resources, metrics).problems;
    if problems.is_empty() {
        let uploaded =
            built.hosts.iter().try_for_each(|host| host.upload().map_err(|error| Box::new(host.blame(error))));
        problems.extend(uploaded.err().map(|problem| *problem));
    }
    let mut account = account.lock();
    account.sent = built.senders.values().map(|sender| sender.sent.lock().clone()).collect();
    account.received = built.receivers.values().map(|receiver| receiver.lock().digest()).collect();
    let error = Error::all(problems.iter().map(|problem| problem.error.clone()))?;
    Some(Problem { error, ..problems.swap_remove(0) })
}
