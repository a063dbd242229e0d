//! Runs a planned graph on a [`Cluster`], which schedules tasks and moves their bytes.
//!
//! `seating` says where each node runs: in many tasks, in one, or here. `legs` cuts each stage where that changes, and
//! draws a `sketch` of each part that leaves. What stays is an ordinary graph, in which such a stage has a new root:
//! that has `dispatch` run the stage's legs, and gives the rows that come back. Each task is a `worker`, which builds a
//! graph from the sketch and runs it with the same scheduler. So no step is written twice, and all that must happen
//! once, a commit above all, happens here.

mod account;
mod briefing;
mod cluster;
mod describe;
mod dispatch;
mod feeds;
mod legs;
mod parcel;
mod parts;
mod pieces;
mod ranges;
mod receiving;
mod rounds;
mod seating;
mod sending;
mod sketch;
mod staying;
mod worker;

use std::sync::Arc;

use samovar_plugin_api::{LogLevel, Result};

pub use self::cluster::{Call, Cluster, Feed, Held, Launcher, Order, Parcel, Parcels, Ran, Round};
pub(crate) use self::describe::describe;
use self::dispatch::Dispatch;
use self::seating::Seating;
pub use self::worker::{Assignment, work};
use crate::Metrics;
use crate::host::Resources;
use crate::plan::graph::Graph;

/// What the log calls the source of messages about the cluster.
const SPEAKER: &str = "spark";

/// Takes out of `graph` what the run's cluster can do, if it has one. Nothing is started yet.
pub(crate) fn spread(graph: &mut Graph, resources: &Arc<Resources>, metrics: &Metrics) -> Result<()> {
    let settings = &resources.settings;
    let Some((cluster, launcher)) = settings.cluster.clone().zip(settings.launcher.clone()) else { return Ok(()) };
    let seating = Seating::of(graph, &cluster);
    let legs = legs::cut(graph, &seating, metrics);
    parts::check_targets(graph, &seating)?;
    if let Some(log) = settings.log.as_ref().filter(|_| legs.iter().all(Vec::is_empty) && !graph.nodes.is_empty()) {
        log(LogLevel::Warning, SPEAKER, "all steps run on this machine; `samovar check --engine spark` says why");
    }
    let dispatch = Arc::new(Dispatch::new(resources.clone(), cluster.clone(), launcher));
    for (stage, legs) in legs.into_iter().enumerate().filter(|(_, legs)| !legs.is_empty()) {
        staying::take_out(graph, &seating, stage, legs, |legs| Box::new(dispatch.inlet(legs)));
    }
    graph.relink();
    Ok(())
}
