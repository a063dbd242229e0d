//! How a run fails. Of several errors the earliest row's counts, whichever thread met its own first.
//!
//! A failure cuts its morsel at the row and empties the later ones, while all rows before it go on: they may hold an
//! earlier error, or rejects to keep as evidence. It stands once no morsel of its stage is under way.

use std::sync::atomic::Ordering::Relaxed;

use samovar_plugin_api::Error;

use super::Run;
use super::chunk::NO_POSITION;
use super::morsel::Morsel;
use super::places::locate;
use super::values::LINE;
use crate::Problem;
use crate::plan::graph::{NodeId, StageId};
use crate::report::RowNumber;

/// Orders problems: whether it only kept the evidence from being written, whether it only follows from another, and its
/// stage's place in the order.
pub type Rank = (bool, bool, usize);

pub struct Failure {
    pub node: NodeId,
    pub morsel: u64,
    /// As the morsel was told, if it came from another process.
    pub rows_before: Option<u64>,
    /// The row's position in the morsel, if the fault is in a row.
    pub position: Option<u32>,
    pub error: Error,
    /// The whole problem, if another process has met it.
    pub passed: Option<Box<Problem>>,
    /// It only follows from another.
    pub is_hindered: bool,
}

/// Which rows of a morsel a failure leaves.
#[derive(Clone, Copy)]
pub enum Fault {
    /// None: the step itself broke.
    InStep,
    /// Those before this position.
    InRow(u32),
    /// Those up to this position: the row there was rejected, and was one too many.
    AfterRow(u32),
    /// All: the source broke after it had read them.
    AfterRows,
}

impl Run<'_> {
    pub(super) fn fail(&self, morsel: &mut Morsel, node: NodeId, fault: Fault, mut error: Error) {
        // Nothing wants what it gives at its end, and the other steps must still be finished.
        if morsel.closing && self.appetite.is_superfluous(node) {
            return;
        }
        let (position, cut) = match fault {
            Fault::InStep => (None, 0),
            Fault::InRow(position) => (Some(position), position),
            Fault::AfterRow(position) => (Some(position), position.saturating_add(1)),
            Fault::AfterRows => (Some(NO_POSITION), NO_POSITION),
        };
        let shows_row = self.resources.settings.shows_failing_row;
        if let Some(position) = position.filter(|_| error.file.is_none() || shows_row)
            && let Some(place) = locate(&morsel.locator, &[position]).pop().filter(|place| place.line > 0)
        {
            error.values.extend(shows_row.then(|| (LINE.to_owned(), Some(place.text))));
            if error.file.is_none() {
                error = error.with_place(place.file, place.line);
            }
        }
        morsel.cut(cut);
        morsel.after_failure |= morsel.closing;
        if let Some(instance) = self.graph.nodes[node].instance().filter(|_| position.is_none()) {
            self.instances[instance].broken.store(true, Relaxed);
        }
        let rows_before = morsel.origin.rows_before;
        self.record(
            morsel.stage,
            Failure {
                node,
                morsel: morsel.number,
                rows_before,
                position,
                error,
                passed: None,
                is_hindered: self.is_hindered(node),
            },
        );
    }

    pub(super) fn record(&self, stage: StageId, failure: Failure) {
        let stage = &self.stages[stage];
        stage.last_morsel.fetch_min(failure.morsel, Relaxed);
        let mut earliest = stage.failure.lock();
        if !self.appetite.is_superfluous(failure.node) {
            self.resources.stop.expect_failure();
        }
        let rank = |failure: &Failure| (failure.is_hindered, failure.morsel, failure.position);
        if earliest.as_ref().is_none_or(|known| rank(&failure) < rank(known)) {
            *earliest = Some(failure);
        }
    }

    fn is_hindered(&self, node: NodeId) -> bool {
        self.graph.nodes[node].instance().is_some_and(|id| self.graph.instances[id].host.hindered.load(Relaxed))
    }

    /// Forgets the stage's failure if it lies in rows that nothing wants any more.
    pub(super) fn excuse_failure(&self, stage: StageId) {
        let is_needless = |failure: &mut Failure| {
            self.appetite.is_superfluous(failure.node)
                && self.appetite.can_spare(self.graph, failure.node, failure.morsel)
        };
        if self.stages[stage].failure.lock().take_if(is_needless).is_some() {
            self.resources.stop.forget_failure();
        }
    }

    /// Makes the stage's failure the run's. `sizes` has the count of rows in each of the stage's morsels.
    pub(super) fn confirm_failure(&self, stage: StageId, sizes: &[usize]) {
        let Some(failure) = self.stages[stage].failure.lock().take() else { return };
        let Failure { node, morsel, rows_before, position, error, passed, is_hindered } = failure;
        let name = |node: &crate::plan::graph::Node| &self.metrics.0[node.step].name;
        let before = self.rows_before(stage, rows_before, || sizes.iter().take(morsel as usize).sum());
        let row = position.filter(|position| *position != NO_POSITION).zip(before).map(|(position, before)| {
            RowNumber { number: before + u64::from(position) + 1, step: name(self.graph.root(stage)).clone() }
        });
        // An error that names its own row fails the run whatever error hops there are.
        let is_in_row = position.is_some_and(|at| at != NO_POSITION) && error.row.is_none();
        let rejected = is_in_row && self.graph.nodes[node].instance().is_some();
        let problem = Problem { row, rejected, ..Problem::new(Some(name(&self.graph.nodes[node])), error) };
        let rank = (self.graph.nodes[node].evidence && self.has_failed(), is_hindered, self.rank_of(stage));
        self.problems.lock().push((rank, passed.map_or(problem, |passed| *passed)));
        self.failed.store(true, Relaxed);
        self.resources.stop.fail();
    }

    pub(super) fn rank_of(&self, stage: StageId) -> usize {
        self.graph.stage_order.iter().position(|known| *known == stage).unwrap_or_default()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failed.load(Relaxed) || self.resources.cancelled()
    }

    /// What to report: the failure of the earliest stage, and whatever then kept the evidence from being written.
    pub(super) fn take_problems(&self) -> Vec<Problem> {
        if self.resources.cancelled() {
            return Problem::each(None, Error::new("the run was interrupted")).collect();
        }
        let withheld = self.graph.instances.iter().filter_map(|step| Some((step, step.host.withheld.lock().take()?)));
        let withheld: Vec<Problem> = withheld.flat_map(|(step, refusal)| self.blame(step, refusal)).collect();
        if !withheld.is_empty() {
            return withheld;
        }
        let mut problems = std::mem::take(&mut *self.problems.lock());
        problems.sort_by_key(|(rank, _)| *rank);
        let reported = problems.into_iter().enumerate().filter(|(index, ((later, ..), _))| *index == 0 || *later);
        // A step that has run another file may bring several errors.
        let each = |(_, (_, problem)): (_, (_, Problem))| {
            problem.error.clone().split().into_iter().map(move |error| Problem { error, ..problem.clone() })
        };
        reported.flat_map(each).collect()
    }
}
