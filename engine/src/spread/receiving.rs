//! Turns the parcels of a channel into morsels.

use std::iter::Peekable;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::{Locate, Place, Result};
use serde::{Deserialize, Serialize};

use super::account::Digest;
use super::cluster::{Parcel, Parcels};
use super::parcel::{self, Before};
use crate::plan::graph::Graph;
use crate::run::{Chunk, Crossing, Inlet, Origin};
use crate::{Metrics, Problem};

/// What is known of the tasks that have sent the parcels.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Senders {
    /// By task.
    pub before: Vec<Before>,
    /// The failure with which their rows end.
    pub failure: Option<Problem>,
}

pub struct Receiver {
    parcels: Peekable<Parcels>,
    senders: Senders,
    digest: Digest,
    has_ended: bool,
}

impl Receiver {
    pub fn new(parcels: Parcels, senders: Senders) -> Self {
        Self { parcels: parcels.peekable(), senders, digest: Digest::default(), has_ended: false }
    }

    /// That of all parcels, if all were wanted.
    pub fn digest(&self) -> Option<Digest> {
        self.has_ended.then_some(self.digest)
    }

    pub fn next(&mut self) -> Result<Option<Crossing>, Box<Problem>> {
        match self.morsel()? {
            None => self.senders.failure.take().map_or(Ok(None), |failure| Err(Box::new(failure))),
            morsel => Ok(morsel),
        }
    }

    fn morsel(&mut self) -> Result<Option<Crossing>> {
        let Some(first) = self.parcels.next().transpose()? else {
            self.has_ended = true;
            return Ok(None);
        };
        let (order, mut shares) = (first.order, vec![self.open(first)?]);
        while let Some(parcel) = self.parcels.next_if(|next| next.as_ref().is_ok_and(|next| next.order == order)) {
            shares.push(self.open(parcel?)?);
        }
        let crossing = if shares.len() == 1 { shares.swap_remove(0) } else { rejoin(shares)? };
        Ok(Some(Crossing { origin: Origin { order, ..crossing.origin }, ..crossing }))
    }

    fn open(&mut self, parcel: Parcel) -> Result<Crossing> {
        self.digest.add(&parcel.bytes);
        parcel::decode(parcel.bytes, self.senders.before.get(parcel.order.task as usize).copied().unwrap_or_default())
    }
}

/// The morsel that was dealt into `shares`, with the rows that are left of it.
fn rejoin(shares: Vec<Crossing>) -> Result<Crossing> {
    let locators: Vec<_> = shares.iter().filter_map(|share| share.locator.clone()).collect();
    let all = Chunk::concatenate(shares.into_iter().flat_map(|share| share.chunks).flatten().collect())?;
    let in_order = |all: Chunk| {
        let mut rows: Vec<u32> = (0..all.len as u32).collect();
        rows.sort_by_key(|row| all.position(*row as usize));
        all.pick(&rows.into())
    };
    let locator = (!locators.is_empty()).then(|| Arc::new(Either(locators)) as _);
    Ok(Crossing { chunks: vec![all.map(in_order)], locator, ..Crossing::default() })
}

/// Each row is known to one of them.
struct Either(Vec<Arc<dyn Locate>>);

impl Locate for Either {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let mut places = vec![Place::default(); rows.len()];
        for found in self.0.iter().map(|locator| locator.locate(rows)) {
            places.iter_mut().zip(found).filter(|(_, found)| found.line > 0).for_each(|(place, found)| *place = found);
        }
        places
    }
}

impl Inlet for Arc<Mutex<Receiver>> {
    fn next(&self, _: &Graph, _: &Metrics) -> Result<Option<Crossing>, Box<Problem>> {
        self.lock().next()
    }
}
