//! Starts the steps that run first, and finishes the planning that had to wait for them.

use std::collections::HashMap;
use std::sync::Arc;

use samovar_plugin_api::{Error, Start, Starter};

use super::draft::{Context, Draft};
use super::inlining::Inlined;
use super::links::Links;
use super::{Goal, Planned};
use crate::run::guarded;
use crate::{Problem, Registry};

/// A planning that goes on when the run begins.
pub struct Pending {
    pub whole: Inlined,
    pub registry: Arc<Registry>,
    pub goal: Goal,
    pub draft: Draft,
}

impl Planned {
    /// Whatever the outcome, the first steps may have written by then.
    pub(super) fn finish_planning(&mut self, pending: Pending) -> Result<(), Vec<Problem>> {
        let (Pending { whole, registry, goal, mut draft }, resources) = (pending, self.resources.clone());
        let context = Context::new(&whole, &registry);
        resources.begin();
        let mut started = self.start_first_steps(&mut draft, &whole.links)?;
        draft.forget_what_may_change();
        draft.extend(&context);
        for step in draft.planned_mut() {
            let starters = started.remove(&step.index).unwrap_or_default();
            step.copies.iter_mut().zip(starters).for_each(|((plan, _), starter)| plan.start = starter);
        }
        let mut problems = super::faults(&context, &draft, &goal, true);
        if problems.is_empty() {
            problems = super::unused_values(&context, &draft, &goal);
        }
        if problems.is_empty() { self.wire(&context, draft, &goal) } else { Err(problems) }
    }

    /// For each copy of each, what hands its work to the run.
    fn start_first_steps(
        &self,
        draft: &mut Draft,
        links: &Links,
    ) -> Result<HashMap<usize, Vec<Starter>>, Vec<Problem>> {
        let mut steps: Vec<_> = draft.planned_mut().filter(|step| step.outline().runs_first).collect();
        steps.sort_by_key(|step| links.order.iter().position(|index| *index == step.index));
        let mut started = HashMap::<usize, Vec<Starter>>::new();
        for step in steps {
            let metrics = self.metrics.0.iter().find(|metrics| metrics.name == step.name);
            for (plan, host) in &mut step.copies {
                let wanted = plan.outline.outputs.iter().map(|output| vec![true; output.layout.len().max(1)]).collect();
                let starter =
                    std::mem::replace(&mut plan.start, Box::new(|_| Err(Error::new("the step was started twice"))));
                let start = || guarded(|| starter(Start { host: host.clone(), wanted }));
                let work = match metrics {
                    Some(metrics) => metrics.timed(start),
                    None => start(),
                };
                let work = work.map_err(|error| Problem::each(Some(&step.name), error).collect::<Vec<_>>())?;
                started.entry(step.index).or_default().push(Box::new(|_| Ok(work)));
            }
        }
        Ok(started)
    }
}
