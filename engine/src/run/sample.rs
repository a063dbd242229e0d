//! Cuts each source of a preview to its first rows, and tells whether the rows that come out show that.

use std::time::{Duration, Instant};

use samovar_plugin_api::Kind;

use super::Run;
use super::morsel::Morsel;
use crate::plan::graph::{Instance, InstanceId, StageId};

/// How long the larger sample of one source may be expected to take.
const PATIENCE: Duration = Duration::from_millis(60);

/// How many rows are read of each source: `most` if the first ones have passed quickly, and otherwise `least`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub least: usize,
    pub most: usize,
}

/// How far one source is through its sample.
pub struct Sampling {
    began: Instant,
    rows: usize,
    limit: usize,
    is_cut: bool,
}

impl Run<'_> {
    /// The start of a sample, if the step is to be cut to one.
    pub(super) fn sampling(&self, instance: InstanceId) -> Option<Sampling> {
        let sample = self.resources.settings.sample?;
        let is_source = self.graph.instances[instance].outline.kind == Kind::Source;
        is_source.then(|| Sampling { began: Instant::now(), rows: 0, limit: sample.least, is_cut: false })
    }

    /// Counts the source's next morsel and drops its rows past the sample. It tells whether there were any.
    pub(super) fn cut_to_sample(&self, sampling: &mut Sampling, morsel: &mut Morsel) -> bool {
        let most = self.resources.settings.sample.map_or(0, |sample| sample.most);
        let rows = sampling.rows + morsel.rows;
        if rows > sampling.limit && sampling.limit < most {
            // A database was asked about the rows of a slow fetch, so a quick replay must not bring others.
            let asks =
                |step: &Instance| step.inputs.iter().any(Option::is_some) && !step.host.databases.lock().is_empty();
            let is_quick = sampling.began.elapsed().mul_f64(most as f64 / rows as f64) < PATIENCE;
            if is_quick && !self.graph.instances.iter().any(asks) {
                sampling.limit = most;
            }
        }
        sampling.is_cut = rows > sampling.limit;
        if sampling.is_cut {
            morsel.cut((sampling.limit - sampling.rows) as u32);
        }
        sampling.rows = rows;
        sampling.is_cut
    }

    /// Once all morsels of a stage have passed. A cut that lies past the rows that were wanted has changed nothing.
    pub(super) fn confirm_cut(&self, stage: StageId, sampling: Option<&Sampling>) {
        let nodes = &self.graph.stages[stage].nodes;
        let is_wanted = self.appetite.is_hungry(nodes[0]) && !self.has_failed();
        let own = sampling.filter(|sampling| sampling.is_cut && is_wanted).map(|sampling| sampling.limit);
        let steps = nodes.iter().skip(usize::from(!is_wanted)).filter_map(|node| self.graph.nodes[*node].instance());
        let fetched = steps.filter_map(|step| self.graph.instances[step].host.cut.get().copied());
        let mut sampled = self.sampled.lock();
        *sampled = fetched.chain(own).chain(*sampled).min();
    }
}
