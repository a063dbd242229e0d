//! Runs the tasks of one leg, and takes their accounts into the run.

use std::collections::HashMap;
use std::sync::Arc;

use samovar_plugin_api::spread::{Piece, Spread, Told};
use samovar_plugin_api::{Error, Host, Result};

use super::account::Account;
use super::briefing::{Packing, Ticket, Writing};
use super::cluster::{Cluster, Held, Ran, Round};
use super::dispatch::{Dispatch, Outcome};
use super::feeds::{Dealing, Output};
use super::legs::{Leg, ONWARD, Start, tells};
use super::parcel::Before;
use super::parts::Parts;
use super::pieces;
use super::receiving::Senders;
use super::sketch::{NodeSketch, OpSketch, Route, Sending, Sketch};
use crate::plan::error_output::Detail;
use crate::plan::graph::{Graph, Instance};
use crate::{Metrics, Problem};

pub struct Running<'a> {
    pub dispatch: &'a Dispatch,
    pub cluster: &'a dyn Cluster,
    pub graph: &'a Graph,
    pub metrics: &'a Metrics,
}

/// The tasks of a leg, and what they take.
#[derive(Default)]
pub struct Tasks {
    pub count: u32,
    pub pieces: Vec<Piece>,
    /// By inlet.
    pub inputs: Vec<(Output, Dealing)>,
    pub in_place: bool,
}

/// What came of them, up to the first that has failed.
struct Done {
    /// Each with its tasks that a later one has run again.
    rounds: Vec<(Arc<dyn Held>, Vec<u32>)>,
    accounts: Vec<Account>,
    /// The lines before each that it has not counted.
    lines: Vec<u64>,
}

impl Tasks {
    pub fn taking(count: u32, inputs: impl IntoIterator<Item = Output>, dealing: Dealing) -> Self {
        Self { count, inputs: inputs.into_iter().map(|input| (input, dealing)).collect(), ..Self::default() }
    }

    pub fn in_place(input: Output) -> Self {
        Self { in_place: true, ..Self::taking(input.tasks(), [input], Dealing::BY_BUCKET) }
    }
}

pub fn blame(step: &Instance, error: Error) -> Box<Problem> {
    Box::new(Problem::new(Some(step.host.name()), error))
}

impl Running<'_> {
    /// Gives what each outlet has sent.
    pub fn leg(&self, leg: Leg, tasks: Tasks) -> Outcome<Vec<Output>> {
        let Dispatch { resources, settings, .. } = self.dispatch;
        let steps: Vec<_> = leg.sketch.steps.iter().map(|step| &self.graph.instances[step.instance]).collect();
        let mut parts = HashMap::new();
        for (position, step) in steps.iter().enumerate() {
            self.metrics.0[step.step].timed(|| ());
            if let Spread::File { path, .. } = &step.outline.spread {
                parts.insert(position, Parts::open(path, settings).map_err(|error| blame(step, error))?);
            }
        }
        let mut packing = Packing::new(self.cluster.outbox(), leg.sketch, resources, settings.task_memory);
        packing.briefing.senders = tasks.inputs.iter().map(|(input, _)| input.senders.clone()).collect();
        packing.steps(self.graph, resources, |step| parts.get(&step).map(|parts| parts.writing.clone()))?;
        leg.sides.iter().try_for_each(|port| packing.side(self.graph, *port))?;
        let (files, sketch) = packing.finish()?;

        let names: Vec<&str> = steps.iter().map(|step| step.host.name()).collect();
        let title = if names.is_empty() { "deal rows".to_owned() } else { names.join(", ") };
        let feeds = tasks.inputs.iter().zip(0..).flat_map(|((input, dealing), inlet)| input.feeds(inlet, *dealing));
        let round = Round { title, files, tickets: Vec::new(), feeds: feeds.collect(), in_place: tasks.in_place };
        let tellers = leg.nodes.iter().filter(|node| tells(self.graph, **node, Detail::Line));
        let done = self.until_seams_meet(
            round,
            &tasks,
            &tellers.map(|node| self.graph.nodes[*node].step).collect::<Vec<_>>(),
        )?;

        let senders = self.take_in(&sketch, &done, matches!(leg.start, Start::Before));
        for (inlet, (input, _)) in tasks.inputs.iter().enumerate().filter(|_| senders.failure.is_none()) {
            input.confirm(done.accounts.iter().map(|account| *account.received.get(inlet)?).sum())?;
        }
        for (position, parts) in parts.into_iter().filter(|_| senders.failure.is_none()) {
            let (writer, own) = (steps[position], |account: &Account| account.part_of(position, steps[position].step));
            let adopted = parts.adopt(writer, resources, done.accounts.iter().filter_map(own).collect());
            adopted.map_err(|error| blame(writer, error))?;
            self.dispatch.parts.lock().extend(matches!(parts.writing, Writing::Rows(_)).then_some(parts));
        }
        let mut outputs: Vec<_> =
            sketch.nodes.iter().filter_map(|node| output(node, &sketch, &done, &senders)).collect();
        outputs.sort_by_key(|output| output.outlet);
        Ok(outputs)
    }

    /// Runs all tasks, and then again those that must. `tellers` are the steps that give rejected rows their lines.
    fn until_seams_meet(&self, mut round: Round, tasks: &Tasks, tellers: &[usize]) -> Result<Done> {
        let ticket = |number: u32| {
            let piece = tasks.pieces.get(number as usize).map(|piece| piece.what.clone());
            Ticket { number, count: tasks.count, piece, seam: None }
        };
        let mut tickets: Vec<Ticket> = (0..tasks.count).map(ticket).collect();
        let mut accounts: Vec<Account> = tickets.iter().map(|_| Account::default()).collect();
        let (mut due, mut rounds) = (Vec::from_iter(0..tasks.count), Vec::<(_, Vec<u32>)>::new());
        loop {
            let spelt = |task: &u32| Ok((*task, serde_json::to_string(&tickets[*task as usize]).map_err(Error::new)?));
            round.tickets = due.iter().map(spelt).collect::<Result<_>>()?;
            let Ran { held, accounts: told } = self.cluster.run(&round, &self.dispatch.call)?;
            if told.len() != due.len() {
                return Err(Error::new(format!("{} of {} tasks have told what they did", told.len(), due.len())));
            }
            for (task, account) in told {
                accounts[task as usize] = serde_json::from_slice(&account).map_err(Error::new)?;
            }
            rounds.iter_mut().for_each(|(_, left_out)| left_out.extend(&due));
            rounds.push((held, Vec::new()));
            let shows_lines = |account: &Account| tellers.iter().any(|step| account.counts_of(*step).rejected > 0);
            let seams = pieces::check(&tasks.pieces, &tickets, &accounts, shows_lines);
            if seams.again.is_empty() {
                accounts.truncate(seams.lines.len());
                return Ok(Done { rounds, accounts, lines: seams.lines });
            }
            seams.again.iter().for_each(|(task, seam)| tickets[*task as usize].seam = Some(*seam));
            due = seams.again.into_iter().map(|(task, _)| task).collect();
        }
    }

    /// Adds to the run what the tasks have counted, logged and handed on. A leg that `goes_on` numbers no rows itself.
    fn take_in(&self, sketch: &Sketch, done: &Done, goes_on: bool) -> Senders {
        let host = |step: &usize| &self.graph.instances[sketch.steps[*step].instance].host;
        let is_main = |node: &&NodeSketch| matches!(&node.op, OpSketch::Send(Sending { outlet: ONWARD, .. }));
        let root = sketch.nodes.iter().find(is_main).map(|node| node.step).filter(|_| !goes_on);
        let (mut senders, mut rows) = (Senders::default(), 0);
        for (account, lines) in done.accounts.iter().zip(&done.lines) {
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

/// What `node` has sent, if it is an outlet.
fn output(node: &NodeSketch, sketch: &Sketch, done: &Done, senders: &Senders) -> Option<Output> {
    let OpSketch::Send(Sending { outlet, route, .. }) = &node.op else { return None };
    let is_few = |(step, told): &(usize, Told)| *told == Told::Few && sketch.steps[*step].outputs == node.inputs;
    let sent = |account: &Account| account.sent.get(*outlet as usize).cloned().unwrap_or_default();
    Some(Output {
        rounds: done.rounds.clone(),
        outlet: *outlet,
        sent: done.accounts.iter().map(sent).collect(),
        senders: senders.clone(),
        ports: node.inputs.iter().map(|port| sketch.ports[*port].clone()).collect(),
        is_few: done.accounts.iter().all(|account| account.told.iter().any(is_few)),
        // How a step's state is laid out may depend on its threads.
        is_repeatable: !matches!(route, Route::Shares),
    })
}
