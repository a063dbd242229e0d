//! What a step does to a field, and the way of a field back to its sources.

use std::collections::HashSet;

use indexmap::IndexSet;
use samovar_plugin_api::{Field, Kind, MAIN, Origin};

use super::Survey;
use super::mentions::{Mention, Mentions};
use crate::plan::links::name_of;
use crate::plan::steps::{OutputId, PlannedStep};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Kept,
    /// Its values, type, format or name.
    Changed,
    New,
}

/// A field as it leaves a step.
pub struct Ancestor<'a> {
    pub step: &'a str,
    pub field: &'a Field,
    pub change: Change,
    /// The positions in the trace of the fields that it is, or is made from.
    pub from: Vec<usize>,
}

/// One output of a step.
#[derive(Clone, Copy)]
pub struct Outlet<'a> {
    pub step: &'a PlannedStep,
    pub output: OutputId,
}

/// The number of an input, and the position of a field in it.
type Incoming = (usize, usize);
/// A step's position, one of its outputs, and the position of a field in that.
type Outgoing = (usize, OutputId, usize);

fn is_alike(one: &Field, other: &Field) -> bool {
    (&one.name, one.kind, &one.format) == (&other.name, other.kind, &other.format)
}

impl<'a> Outlet<'a> {
    fn field(self, index: usize) -> &'a Field {
        &self.step.stream(self.output).0[index].field
    }

    fn incoming(self, (input, index): Incoming) -> &'a Field {
        &self.step.inputs[input].0[index].field
    }

    /// The input that the step's rows go on from. The others are looked up or joined.
    fn leading_input(self) -> usize {
        self.step.hops.iter().map(|hop| hop.input).min().unwrap_or(MAIN)
    }

    fn origin(self, index: usize) -> Origin {
        let (outline, rejected) = (self.step.outline(), &self.step.inputs[MAIN]);
        let layout = match self.output {
            OutputId::Rows(number) => &outline.outputs[number].layout,
            OutputId::Errors if !matches!(outline.kind, Kind::Source | Kind::Merging) => {
                return if index < rejected.0.len() { Origin::Carried(index) } else { Origin::Made };
            }
            _ => &outline.outputs[0].layout,
        };
        layout.get(index).map_or(Origin::Made, |output| output.origin)
    }

    /// The incoming field that this one is, or takes the place of.
    fn forerunner(self, index: usize) -> Option<Incoming> {
        match self.origin(index) {
            Origin::Carried(field) => Some((MAIN, field)),
            Origin::Held { input, field } => Some((input, field)),
            Origin::Made | Origin::Lazy => {
                let (input, name) = (self.leading_input(), &self.field(index).name);
                Some((input, self.step.inputs[input].0.iter().position(|column| column.field.is_named(name))?))
            }
        }
    }

    fn reads(self) -> IndexSet<Incoming> {
        self.step.outline().reads.iter().map(|read| (read.input, read.field)).collect()
    }
}

impl Survey {
    fn mentions(&self, step: &PlannedStep) -> Mentions<'_> {
        Mentions(&self.whole.pipeline.steps[step.index].config)
    }

    /// The incoming field whose values this one has, even if the step builds the column anew, as it does with keys.
    fn passed_on(&self, outlet: Outlet, index: usize) -> Option<Incoming> {
        let forerunner = outlet.forerunner(index)?;
        let is_made = matches!(outlet.origin(index), Origin::Made | Origin::Lazy);
        // A step that carries fields would have carried this one too.
        let outline = outlet.step.outline();
        let carries = || outline.outputs[0].layout.iter().any(|field| matches!(field.origin, Origin::Carried(_)));
        let is_copied = || match self.mentions(outlet.step).of(&outlet.field(index).name) {
            Mention::Listed => outline.kind != Kind::RowWise && !carries(),
            Mention::Defined => false,
            Mention::Neither => !matches!(outline.kind, Kind::RowWise | Kind::Ordered),
        };
        (!is_made || outlet.reads().contains(&forerunner) && is_copied()).then_some(forerunner)
    }

    fn own_change(&self, outlet: Outlet, index: usize) -> Change {
        match outlet.forerunner(index).filter(|(input, _)| *input == outlet.leading_input()) {
            None => Change::New,
            Some(old) if is_alike(outlet.incoming(old), outlet.field(index)) => {
                if self.passed_on(outlet, index).is_some() { Change::Kept } else { Change::Changed }
            }
            Some(_) => Change::Changed,
        }
    }

    fn is_inside_a_mapping(&self, step: usize) -> bool {
        self.whole.files.places[step].file > 0
    }

    /// For a mapping, it is what all its steps have done.
    fn change(&self, outlet: Outlet, index: usize) -> Change {
        let (mut change, mut at) = (self.own_change(outlet, index), (outlet, index));
        while let Some(incoming) = at.0.forerunner(at.1).filter(|_| change != Change::New)
            && let Some(sender) = self.senders(at.0, incoming).next()
        {
            at = (sender, incoming.1);
            if !self.is_inside_a_mapping(sender.step.index) {
                let is_same = is_alike(sender.field(at.1), outlet.field(index));
                let has_passed_a_mapping = self.whole.files.places[outlet.step.index].output.is_some();
                return if is_same || !has_passed_a_mapping { change } else { Change::Changed };
            }
            change = change.max(self.own_change(sender, at.1));
        }
        change
    }

    pub(super) fn changes<'a>(&self, outlet: Outlet<'a>) -> Vec<(&'a Field, Change)> {
        let count = outlet.step.stream(outlet.output).0.len();
        (0..count).map(|index| (outlet.field(index), self.change(outlet, index))).collect()
    }

    /// The outputs whose rows meet in an input. Their fields meet by position.
    fn senders<'a>(&'a self, outlet: Outlet<'a>, (input, _): Incoming) -> impl Iterator<Item = Outlet<'a>> {
        let hops = outlet.step.hops.iter().filter(move |hop| hop.input == input && hop.clash.is_none());
        let hops = hops.filter(|hop| hop.output != OutputId::Nothing);
        hops.filter_map(|hop| Some(Outlet { step: self.fed(hop.from)?, output: hop.output }))
    }

    /// The incoming fields that a field is, or is made from.
    fn parents(&self, outlet: Outlet, index: usize) -> Vec<Incoming> {
        if let Some(same) = self.passed_on(outlet, index) {
            return vec![same];
        }
        let reads = Vec::from_iter(outlet.reads());
        let names: Vec<&str> = reads.iter().map(|read| &*outlet.incoming(*read).name).collect();
        let named = self.mentions(outlet.step).beside(&outlet.field(index).name, &names);
        if named.is_empty() { reads } else { named.into_iter().map(|position| reads[position]).collect() }
    }

    /// The same as they leave steps of the file itself, since those inside a mapping are not drawn.
    fn drawn_parents(&self, field: Outgoing) -> Vec<Outgoing> {
        let (mut open, mut seen, mut found) = (vec![field], HashSet::new(), Vec::new());
        while let Some((step, output, index)) = open.pop() {
            let Some(outlet) = self.planned(step).map(|step| Outlet { step, output }) else { continue };
            for incoming in self.parents(outlet, index) {
                let parents = self.senders(outlet, incoming).map(|from| (from.step.index, from.output, incoming.1));
                for parent in parents.filter(|parent| seen.insert(*parent)) {
                    if self.is_inside_a_mapping(parent.0) { open.push(parent) } else { found.push(parent) }
                }
            }
        }
        found
    }

    /// The field first, and then all that it comes from. There is none if the step cannot be planned, or lacks it.
    pub fn trace(&self, step: &str, output: Option<&str>, field: &str) -> Option<Vec<Ancestor<'_>>> {
        let Self { whole, .. } = self;
        let outlet = self.outlet(whole.pipeline.steps.get_index_of(step)?, output)?;
        let index = outlet.step.stream(outlet.output).fields().position(field)?;
        let (mut found, mut trace) = (IndexSet::from([(outlet.step.index, outlet.output, index)]), Vec::new());
        while let Some(&(step, output, index)) = found.get_index(trace.len()) {
            let outlet = Outlet { step: self.planned(step)?, output };
            let parents = self.drawn_parents((step, output, index));
            trace.push(Ancestor {
                step: name_of(&whole.pipeline, whole.files.as_written(step)),
                field: outlet.field(index),
                change: self.change(outlet, index),
                from: parents.into_iter().map(|parent| found.insert_full(parent).0).collect(),
            });
        }
        Some(trace)
    }
}
