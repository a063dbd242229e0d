//! Runs the legs of a stage when its root here is first asked for rows, and takes the tasks' accounts into the run.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::spread::{KeyField, Piece, Sizing, Spread, Told};
use samovar_plugin_api::{Error, Host, Result};

use super::account::Account;
use super::briefing::{Packing, Ticket, Writing};
use super::cluster::{Call, Cluster, Launcher, Round};
use super::feeds::{Dealing, Output, bounds};
use super::legs::{Leg, ONWARD, Sharing, Start, tells};
use super::parcel::Before;
use super::parts::Parts;
use super::receiving::{Receiver, Senders};
use super::seating::Site;
use super::sketch::{NodeSketch, OpSketch, Places, Route, Sending, Sketch};
use super::{SPEAKER, pieces};
use crate::host::Resources;
use crate::plan::error_output::Detail;
use crate::plan::graph::{Graph, NodeId};
use crate::run::{Crossing, Inlet};
use crate::{ClusterSettings, Metrics, Problem};

type Outcome<T> = Result<T, Box<Problem>>;

impl From<Error> for Box<Problem> {
    fn from(error: Error) -> Self {
        Box::new(Problem::new(None, error))
    }
}

/// What the stages of one run share.
pub struct Dispatch {
    resources: Arc<Resources>,
    settings: Arc<ClusterSettings>,
    launcher: Arc<dyn Launcher>,
    call: Call,
    /// The rows of each exit, until the stage that takes them has run.
    outputs: Mutex<HashMap<NodeId, Output>>,
    /// They last until their files are joined.
    parts: Mutex<Vec<Parts>>,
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

struct Running<'a> {
    dispatch: &'a Dispatch,
    cluster: &'a dyn Cluster,
    graph: &'a Graph,
    metrics: &'a Metrics,
}

/// The tasks of a leg, and what they take.
#[derive(Default)]
struct Tasks {
    count: u32,
    pieces: Vec<Piece>,
    /// By inlet.
    inputs: Vec<(Output, Dealing)>,
    in_place: bool,
}

impl Tasks {
    fn taking(count: u32, inputs: impl IntoIterator<Item = Output>, dealing: Dealing) -> Self {
        Self { count, inputs: inputs.into_iter().map(|input| (input, dealing)).collect(), ..Self::default() }
    }

    fn in_place(input: Output) -> Self {
        Self { in_place: true, ..Self::taking(input.tasks(), [input], Dealing::BY_BUCKET) }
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
                let pieces = pieces.map_err(|error| Problem::new(Some(source.host.name()), error))?;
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

    /// Gives what each outlet has sent.
    fn leg(&self, leg: Leg, tasks: Tasks) -> Outcome<Vec<Output>> {
        let Dispatch { resources, settings, call, .. } = self.dispatch;
        let steps: Vec<_> = leg.sketch.steps.iter().map(|step| &self.graph.instances[step.instance]).collect();
        let mut parts = HashMap::new();
        for (position, step) in steps.iter().enumerate() {
            self.metrics.0[step.step].timed(|| ());
            if let Spread::File { path, .. } = &step.outline.spread {
                parts.insert(
                    position,
                    Parts::open(path, settings).map_err(|error| Problem::new(Some(step.host.name()), error))?,
                );
            }
        }
        let mut packing = Packing::new(self.cluster.outbox(), leg.sketch, resources, settings.task_memory);
        packing.briefing.senders = tasks.inputs.iter().map(|(input, _)| input.senders.clone()).collect();
        packing.steps(self.graph, resources, |step| parts.get(&step).map(|parts| parts.writing.clone()))?;
        leg.sides.iter().try_for_each(|port| packing.side(self.graph, *port))?;
        let (files, sketch) = packing.finish()?;

        let names: Vec<&str> = steps.iter().map(|step| step.host.name()).collect();
        let title = if names.is_empty() { "deal rows".to_owned() } else { names.join(", ") };
        let feeds =
            tasks.inputs.iter().zip(0..).flat_map(|((input, dealing), inlet)| input.feeds(inlet, *dealing)).collect();
        let mut round = Round { title, files, tickets: Vec::new(), feeds, in_place: tasks.in_place };
        let ticket = |number: u32| {
            let piece = tasks.pieces.get(number as usize).map(|piece| piece.what.clone());
            Ticket { number, count: tasks.count, piece, seam: None }
        };
        let mut tickets: Vec<Ticket> = (0..tasks.count).map(ticket).collect();
        let mut accounts: Vec<Account> = tickets.iter().map(|_| Account::default()).collect();
        let line_tellers: Vec<usize> = leg
            .nodes
            .iter()
            .filter(|node| tells(self.graph, **node, Detail::Line))
            .map(|node| self.graph.nodes[*node].step)
            .collect();
        let shows_lines = |account: &Account| line_tellers.iter().any(|step| account.counts_of(*step).rejected > 0);
        let (mut due, mut rounds) = (Vec::from_iter(0..tasks.count), Vec::<(_, Vec<u32>)>::new());
        let lines = loop {
            let spelt = due
                .iter()
                .map(|task| Ok((*task, serde_json::to_string(&tickets[*task as usize]).map_err(Error::new)?)));
            round.tickets = spelt.collect::<Result<_>>()?;
            let (held, told) = self.cluster.run(&round, call)?;
            if told.len() != due.len() {
                return Err(Error::new(format!("{} of {} tasks have told what they did", told.len(), due.len())).into());
            }
            for (task, account) in told {
                accounts[task as usize] = serde_json::from_slice(&account).map_err(Error::new)?;
            }
            rounds.iter_mut().for_each(|(_, left_out)| left_out.extend(&due));
            rounds.push((held, Vec::new()));
            let seams = pieces::check(&tasks.pieces, &tickets, &accounts, shows_lines);
            if seams.again.is_empty() {
                break seams.lines;
            }
            seams.again.iter().for_each(|(task, seam)| tickets[*task as usize].seam = Some(*seam));
            due = seams.again.into_iter().map(|(task, _)| task).collect();
        };
        accounts.truncate(lines.len());

        let senders = self.take_in(&sketch, &accounts, &lines, matches!(leg.start, Start::Before));
        if senders.failure.is_none() {
            for (inlet, (input, _)) in tasks.inputs.iter().enumerate() {
                input.confirm(accounts.iter().map(|account| *account.received.get(inlet)?).sum())?;
            }
            for (position, parts) in parts {
                let has_rows = |account: &Account| {
                    Some(account.counts_of(steps[position].step)).is_some_and(|to| to.read > to.rejected)
                };
                let own = |account: &Account| {
                    Some((account.written.iter().find(|part| part.step == position)?.clone(), has_rows(account)))
                };
                let adopted = parts.adopt(steps[position], resources, accounts.iter().filter_map(own).collect());
                adopted.map_err(|error| Problem::new(Some(names[position]), error))?;
                self.dispatch.parts.lock().extend(matches!(parts.writing, Writing::Rows(_)).then_some(parts));
            }
        }
        let is_few = accounts.iter().all(|account| account.told.contains(&Told::Few));
        let mut outputs: Vec<Output> = Vec::new();
        for node in &sketch.nodes {
            let OpSketch::Send(Sending { outlet, route, .. }) = &node.op else { continue };
            outputs.push(Output {
                rounds: rounds.clone(),
                outlet: *outlet,
                sent: accounts
                    .iter()
                    .map(|account| account.sent.get(*outlet as usize).cloned().unwrap_or_default())
                    .collect(),
                senders: senders.clone(),
                ports: node.inputs.iter().map(|port| sketch.ports[*port].clone()).collect(),
                is_few,
                // How a step's state is laid out may depend on its threads.
                is_repeatable: !matches!(route, Route::Shares),
            });
        }
        outputs.sort_by_key(|output| output.outlet);
        Ok(outputs)
    }

    /// Adds to the run what the tasks have counted, logged and handed on. Only the last can have failed.
    fn take_in(&self, sketch: &Sketch, accounts: &[Account], lines: &[u64], goes_on: bool) -> Senders {
        let host = |step: &usize| &self.graph.instances[sketch.steps[*step].instance].host;
        let is_main = |node: &&NodeSketch| matches!(&node.op, OpSketch::Send(Sending { outlet: ONWARD, .. }));
        let root = sketch.nodes.iter().find(is_main).map(|node| node.step).filter(|_| !goes_on);
        let (mut senders, mut rows) = (Senders::default(), 0);
        for (account, lines) in accounts.iter().zip(lines) {
            account.counts.iter().for_each(|(step, counts)| self.metrics.0[*step].add(counts));
            account.log.iter().for_each(|(step, level, message)| host(step).log(*level, message));
            account.remembered.iter().for_each(|(step, name, value)| host(step).remember(name, value));
            account.result_files.iter().for_each(|(step, file)| _ = host(step).hand_on_file(file));
            senders.before.push(Before { rows, lines: *lines });
            senders.failure = account.problem.clone();
            senders.failure.iter_mut().flat_map(|failure| &mut failure.row).for_each(|row| row.number += rows);
            rows += root.map(|root| account.counts_of(root)).map_or(0, |counts| counts.written + counts.rejected);
        }
        sketch.steps.iter().for_each(|step| self.metrics.0[step.step].finish());
        senders
    }
}
