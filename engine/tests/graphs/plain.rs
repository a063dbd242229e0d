//! What a graph gives, worked out on one thread with whole lists.

use crate::Step;
use crate::steps::Does;

#[derive(Clone, Debug, Default)]
pub struct Values {
    pub values: Vec<i64>,
    /// Streams have met, in an order that hangs on the size of morsels.
    is_mixed: bool,
}

impl Values {
    pub fn is_met_by(&self, given: &[i64]) -> bool {
        let (mut own, mut given) = (self.values.clone(), given.to_vec());
        if self.is_mixed {
            own.sort_unstable();
            given.sort_unstable();
        }
        own == given
    }
}

/// Both outputs of each step. A `Head` of mixed rows becomes a step that passes all.
pub fn evaluate(steps: &mut [Step]) -> Vec<[Values; 2]> {
    let mut outputs: Vec<[Values; 2]> = Vec::new();
    for step in steps {
        let of = |(from, second): &(usize, bool)| &outputs[*from][usize::from(*second)];
        let is_mixed =
            step.from.len() > 1 || step.from.iter().any(|hop| of(hop).is_mixed) || step.does == Does::Alternate;
        if is_mixed && step.does == Does::Head {
            step.does = Does::Number;
        }
        let (input, side) = (step.from.iter().flat_map(|hop| of(hop).values.clone()), || of(&step.side).values.iter());
        let (main, second): (Vec<i64>, Vec<i64>) = match step.does {
            Does::Make => ((1..=step.n).collect(), Vec::new()),
            Does::Split | Does::Reject => input.partition(|value| value % step.n != 0),
            Does::AddSide => (input.map(|value| value + side().sum::<i64>() % 7).collect(), Vec::new()),
            Does::Alternate => (input.chain(side().copied()).collect(), Vec::new()),
            Does::Number | Does::Stall => (input.collect(), Vec::new()),
            Does::Reverse => (input.rev().collect(), Vec::new()),
            Does::Head => (input.take(step.n as usize).collect(), Vec::new()),
        };
        outputs.push([main, second].map(|values| Values { values, is_mixed }));
    }
    outputs
}
