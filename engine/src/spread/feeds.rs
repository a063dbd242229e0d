//! What one outlet of a leg has sent, and how it is shared among the tasks that take it.

use std::sync::Arc;

use samovar_plugin_api::{Error, Result};

use super::account::{Digest, Sent};
use super::cluster::{Feed, Held};
use super::receiving::Senders;
use super::sketch::PortSketch;

#[derive(Clone)]
pub struct Output {
    /// The rounds of the leg, each with its tasks that a later round has run again.
    pub rounds: Vec<(Arc<dyn Held>, Vec<u32>)>,
    pub outlet: u32,
    /// By task, up to the first that has failed.
    pub sent: Vec<Sent>,
    pub senders: Senders,
    /// Those that it has rows of.
    pub ports: Vec<PortSketch>,
    /// All tasks have told that they have gathered little.
    pub is_few: bool,
    /// Whether a task that is run again must send the same bytes.
    pub is_repeatable: bool,
}

/// A parcel goes to the task `first + bucket * times / per`.
#[derive(Clone, Copy)]
pub struct Dealing {
    pub first: u32,
    pub times: u32,
    pub per: u32,
}

impl Dealing {
    pub const ALL_TO_ONE: Self = Self { first: 0, times: 0, per: 1 };
    pub const BY_BUCKET: Self = Self { first: 0, times: 1, per: 1 };
}

impl Output {
    pub fn tasks(&self) -> u32 {
        self.sent.len() as u32
    }

    pub fn bytes(&self) -> u64 {
        self.sent.iter().map(|sent| sent.bytes).sum()
    }

    pub fn feeds(&self, inlet: u32, Dealing { first, times, per }: Dealing) -> impl Iterator<Item = Feed> {
        self.rounds.iter().cloned().map(move |(held, left_out)| Feed {
            held,
            outlet: self.outlet,
            below: self.tasks(),
            left_out,
            inlet,
            first,
            times,
            per,
        })
    }

    /// Fails if other parcels were `received` than were sent. The cluster makes lost ones anew, by running their task again.
    pub fn confirm(&self, received: Option<Digest>) -> Result<()> {
        if !self.is_repeatable
            || received.is_none_or(|received| received == self.sent.iter().map(|sent| sent.digest).sum())
        {
            return Ok(());
        }
        let error = Error::new("the cluster has lost some rows, and their task gave others when it was run again");
        Err(error.with_help("a file has changed, or a step uses random values or the clock; run the pipeline again"))
    }
}

/// The keys at which the rows of `outputs` are cut into at most `count` ranges of about one size.
pub fn bounds<'a>(sent: impl Iterator<Item = &'a Sent>, count: u64) -> Vec<Vec<u8>> {
    let mut keys: Vec<(&Vec<u8>, u64)> =
        sent.flat_map(|sent| sent.sample.iter().map(|key| (key, 1 << sent.halvings))).collect();
    keys.sort_unstable();
    let (total, mut before, mut bounds) = (keys.iter().map(|(_, rows)| rows).sum::<u64>(), 0, Vec::new());
    for equal in keys.chunk_by(|one, other| one.0 == other.0) {
        if before * count >= total * (bounds.len() as u64 + 1) {
            bounds.push(equal[0].0.clone());
        }
        before += equal.iter().map(|(_, rows)| rows).sum::<u64>();
    }
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_go_by_how_many_rows_each_sampled_key_stands_for() {
        let sent = |keys: &[u8], halvings| Sent {
            sample: keys.iter().map(|key| vec![*key]).collect(),
            halvings,
            ..Sent::default()
        };
        assert_eq!(bounds([sent(&[1, 2, 3, 4], 0), sent(&[5, 6], 2)].iter(), 3), [[5], [6]]);
        assert_eq!(bounds([sent(&[7, 7, 7, 7], 0)].iter(), 3), Vec::<Vec<u8>>::new());
    }
}
