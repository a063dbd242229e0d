//! Runs the legs of a stage when its root here is first asked for rows, and shares the rows of each among its tasks.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::spread::{KeyField, Sizing};
use samovar_plugin_api::{Error, Result};

use super::cluster::{Call, Launcher};
use super::feeds::{Dealing, Output, bounds};
use super::legs::{Leg, ONWARD, Sharing, Start};
use super::parts::Parts;
use super::receiving::Receiver;
use super::rounds::{Running, Tasks, blame};
use super::seating::Site;
use super::sketch::{OpSketch, Places, Route, Sending, Sketch};
use super::{SPEAKER, pieces};
use crate::host::Resources;
use crate::plan::graph::{Graph, NodeId};
use crate::run::{Crossing, Inlet};
use crate::{ClusterSettings, Metrics, Problem};

pub type Outcome<T> = Result<T, Box<Problem>>;

impl From<Error> for Box<Problem> {
    fn from(error: Error) -> Self {
        Box::new(Problem::new(None, error))
    }
}

/// What the stages of one run share.
pub struct Dispatch {
    pub resources: Arc<Resources>,
    pub settings: Arc<ClusterSettings>,
    launcher: Arc<dyn Launcher>,
    pub call: Call,
    /// The rows of each exit, until the stage that takes them has run.
    outputs: Mutex<HashMap<NodeId, Output>>,
    /// They last until their files are joined.
    pub parts: Mutex<Vec<Parts>>,
}

/// The root that a stage with legs has here.
pub struct Returning {
    dispatch: Arc<Dispatch>,
    legs: Mutex<Vec<Leg>>,
    rows: Mutex<Option<(Receiver, Output)>>,
}

impl Dispatch {
    pub fn new(resources: Arc<Resources>, settings: Arc<ClusterSettings>, launcher: Arc<dyn Launcher>) -> Self {
        let (stop, log) = (resources.stop.clone(), resources.settings.log.clone());
        let call = Call {
            gives_up: Arc::new(move || stop.is_due()),
            log: Arc::new(move |level, message| {
                log.iter().for_each(|log| log(level, SPEAKER, &crate::blank_secrets(message)))
            }),
        };
        Self { resources, settings, launcher, call, outputs: Mutex::default(), parts: Mutex::default() }
    }

    pub fn inlet(self: &Arc<Self>, legs: Vec<Leg>) -> Returning {
        Returning { dispatch: self.clone(), legs: Mutex::new(legs), rows: Mutex::default() }
    }
}

impl Inlet for Returning {
    fn next(&self, graph: &Graph, metrics: &Metrics) -> Outcome<Option<Crossing>> {
        let (legs, mut rows) = (std::mem::take(&mut *self.legs.lock()), self.rows.lock());
        if !legs.is_empty() {
            let dispatch = &*self.dispatch;
            let cluster = dispatch.launcher.open(&dispatch.settings, &dispatch.call)?;
            *rows = Running { dispatch, cluster: &*cluster, graph, metrics }.stage(legs)?;
        }
        let Some((receiver, output)) = &mut *rows else { return Ok(None) };
        let next = receiver.next()?;
        if next.is_none() {
            output.confirm(receiver.digest())?;
            *rows = None;
        }
        Ok(next)
    }
}

impl Running<'_> {
    fn stage(&self, legs: Vec<Leg>) -> Outcome<Option<(Receiver, Output)>> {
        let mut onward: Option<Output> = None;
        for leg in legs {
            // The rows before a failure go on, since they may hold an earlier one, but only in their order.
            if let Some(failure) =
                onward.as_ref().and_then(|to| to.senders.failure.clone()).filter(|_| leg.site == Site::Many)
            {
                return Err(Box::new(failure));
            }
            let (tasks, exits) = (self.tasks(&leg, onward.take())?, leg.exits.clone());
            let mut outputs = self.leg(leg, tasks)?.into_iter();
            onward = outputs.next();
            self.dispatch.outputs.lock().extend(exits.into_iter().zip(outputs));
        }
        let Some(onward) = onward else { return Ok(None) };
        let feeds: Vec<_> = onward.feeds(0, Dealing::ALL_TO_ONE).collect();
        let parcels = match onward.bytes() {
            0 => Box::new(std::iter::empty()),
            bytes => self.cluster.fetch(&feeds, bytes, &self.dispatch.call)?,
        };
        Ok(Some((Receiver::new(parcels, onward.senders.clone()), onward)))
    }

    fn sizing(&self) -> Result<Sizing> {
        Ok(Sizing { slots: self.cluster.slots(&self.dispatch.call)?.into(), bytes: self.dispatch.settings.split_size })
    }

    fn tasks(&self, leg: &Leg, before: Option<Output>) -> Outcome<Tasks> {
        let (exits, sharing) = match (&leg.start, before) {
            (Start::Exits(exits, sharing), _) => (exits, sharing),
            (Start::Pieces(source), _) => {
                let (source, is_one) = (&self.graph.instances[*source], leg.site == Site::One);
                let sizing = if is_one { Sizing { slots: 1, bytes: u64::MAX } } else { self.sizing()? };
                let pieces = pieces::divide(self.graph, source, sizing);
                let pieces = pieces.map_err(|error| blame(source, error))?;
                return Ok(Tasks { count: pieces.len() as u32, pieces, ..Tasks::default() });
            }
            (_, Some(before)) if leg.site == Site::Many => {
                return Ok(Tasks::taking(before.tasks(), [before], Dealing::BY_BUCKET));
            }
            (_, before) => return Ok(Tasks::taking(1, before, Dealing::ALL_TO_ONE)),
        };
        let taken: Option<Vec<Output>> = exits.iter().map(|exit| self.dispatch.outputs.lock().remove(exit)).collect();
        let mut inputs = taken.ok_or_else(|| Error::new("the run had failed before the stage had its rows"))?;
        let count = || Ok::<_, Error>(self.sizing()?.tasks(inputs.iter().map(Output::bytes).sum()));
        Ok(match sharing {
            Sharing::AsTheyAre if inputs.len() == 1 => Tasks::in_place(inputs.swap_remove(0)),
            Sharing::AsTheyAre => {
                let mut tasks = Tasks::default();
                for input in inputs {
                    let first = tasks.count;
                    tasks.count += input.tasks();
                    tasks.inputs.push((input, Dealing { first, ..Dealing::BY_BUCKET }));
                }
                tasks
            }
            Sharing::Shares(shares) if !inputs.iter().all(|input| input.is_few) => {
                // One task would take itself to be alone, and count the groups again.
                let count = count()?.max(2).min(u64::from(*shares)) as u32;
                Tasks::taking(count, inputs, Dealing { first: 0, times: count, per: *shares })
            }
            Sharing::Ranges(keys) => match bounds(inputs.iter().flat_map(|input| &input.sent), count()?) {
                bounds if bounds.is_empty() => Tasks::taking(1, inputs, Dealing::ALL_TO_ONE),
                bounds => {
                    let dealt = inputs.into_iter().zip(keys).map(|(input, key)| self.deal(input, key, &bounds));
                    Tasks::taking(bounds.len() as u32 + 1, dealt.collect::<Outcome<Vec<_>>>()?, Dealing::BY_BUCKET)
                }
            },
            Sharing::AllInOne | Sharing::Shares(_) => Tasks::taking(1, inputs, Dealing::ALL_TO_ONE),
        })
    }

    /// Has the tasks that hold the rows of `input` give each the bucket of its range.
    fn deal(&self, input: Output, key: &[KeyField], bounds: &[Vec<u8>]) -> Outcome<Output> {
        let mut sketch = Sketch::new(self.metrics);
        let (place, ports) = ((sketch.stage(Vec::new()), 0), Vec::from_iter(0..input.ports.len()));
        let sending =
            Sending { outlet: ONWARD, route: Route::Ranges(key.to_vec(), bounds.to_vec()), places: Places::Nothing };
        sketch.ports = input.ports.clone();
        sketch.link(OpSketch::Receive(0), place, Vec::new(), ports.clone());
        sketch.link(OpSketch::Send(sending), place, ports, Vec::new());
        let dealt = self.leg(Leg::of(sketch), Tasks::in_place(input))?.swap_remove(0);
        dealt.senders.failure.clone().map_or(Ok(dealt), |failure| Err(Box::new(failure)))
    }
}
