//! A task's outlet: gives each row a bucket, and sends the rows of one bucket as parcels.

use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array};
use samovar_plugin_api::spread::KeyField;
use samovar_plugin_api::{Place, Result, Split};
use samovar_toolkit::keys::{KeyFormat, KeyPart, Keys};

use super::account::Sent;
use super::cluster::{Order, Parcel};
use super::parcel;
use super::sketch::{Places, PortSketch, Route, Sending};
use crate::run::{Chunk, Crossing, LazyColumn, Listed, Locator, Outlet, locate};
use crate::stream::Stream;

/// Rows are dealt only once there are this many for each bucket, or else this many in all, so that parcels are not tiny.
const ROWS_PER_BUCKET: usize = Split::ROWS as usize;
const MOST_ROWS: usize = 1 << 18;
/// The size of the sample that all tasks keep together, and the least that one does.
const SAMPLE: usize = 20_000;
const LEAST_SAMPLE: usize = 32;
/// A bound between ranges need not be a whole key.
const SAMPLED_BYTES: usize = 64;

pub type Post = Arc<dyn Fn(Parcel) -> Result<()> + Send + Sync>;

pub struct Sender {
    sending: Sending,
    needed: Vec<Vec<bool>>,
    /// The lazy columns of the key. A bad value goes where nulls go, and fails in the step that reads it.
    parses: Vec<LazyColumn>,
    /// The task's number, and the count of tasks.
    task: (u32, u32),
    post: Post,
    pub sent: Mutex<Sent>,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    chunks: Vec<Chunk>,
    places: Vec<Place>,
    rows: usize,
    /// The number of the next parcel, or of those that are dealt at once.
    number: u64,
}

impl Route {
    fn key(&self) -> &[KeyField] {
        match self {
            Self::Sampled(key) | Self::Ranges(key, _) | Self::Hashes(key) => key,
            Self::Onward | Self::Back | Self::Shares => &[],
        }
    }
}

impl Sender {
    pub fn new(sending: Sending, ports: &[&PortSketch], task: (u32, u32), post: Post) -> Result<Self> {
        let stream = Stream(ports.first().map(|port| port.fields[..].into()).unwrap_or_default());
        let parses = LazyColumn::among(&stream, sending.route.key().iter().map(|key| key.field))?;
        let needed = ports.iter().map(|port| port.needed.clone()).collect();
        Ok(Self { sending, needed, parses, task, post, sent: Mutex::default(), waiting: Mutex::default() })
    }

    fn post(&self, bucket: u32, order: Order, crossing: &Crossing) -> Result<()> {
        let bytes = parcel::encode(crossing, &self.needed, self.sending.places)?;
        self.sent.lock().count(&bytes);
        (self.post)(Parcel { channel: self.sending.outlet, bucket, order, bytes })
    }

    fn key_columns(&self, chunk: &Chunk) -> Result<(KeyFormat, Vec<ArrayRef>)> {
        let (key, (parsed, _)) = (self.sending.route.key(), LazyColumn::parse(&self.parses, chunk.clone())?);
        let given: Vec<bool> =
            (0..parsed.columns.len()).map(|field| key.iter().any(|key| key.field == field)).collect();
        let batch = parsed.to_batch(0, &given)?;
        let columns = key.iter().map(|key| batch.column(key.field).cloned()).collect::<Result<_>>()?;
        Ok((key.iter().map(|key| KeyPart { kind: key.kind, marks: key.marks }).collect(), columns))
    }

    fn keys(&self, chunk: &Chunk) -> Result<Keys> {
        self.key_columns(chunk).and_then(|(format, columns)| format.keys(&columns, chunk.len))
    }

    /// Keeps the key of every so many rows, and of half as many whenever the sample gets too large.
    fn sample(&self, chunk: &Chunk, rows_before: usize) -> Result<()> {
        let mut sent = self.sent.lock();
        let stride = 1 << sent.halvings;
        let keys = self.keys(
            &chunk.pick(
                &(rows_before.next_multiple_of(stride) - rows_before..chunk.len)
                    .step_by(stride)
                    .map(|row| row as u32)
                    .collect(),
            ),
        )?;
        sent.sample.extend(keys.iter().map(|key| key[..key.len().min(SAMPLED_BYTES)].to_vec()));
        while sent.sample.len() > 2 * LEAST_SAMPLE.max(SAMPLE / self.task.1 as usize) {
            sent.sample = std::mem::take(&mut sent.sample).into_iter().step_by(2).collect();
            sent.halvings += 1;
        }
        Ok(())
    }

    fn buckets(&self) -> usize {
        if let Route::Ranges(_, bounds) = &self.sending.route { bounds.len() + 1 } else { self.task.1 as usize }
    }

    /// Sends the rows that wait, which count as one morsel from now on.
    fn deal(&self, waiting: &mut Waiting) -> Result<()> {
        let Waiting { chunks, places, number, .. } =
            std::mem::replace(waiting, Waiting { number: waiting.number + 1, ..<_>::default() });
        let Some(all) = Chunk::concatenate(chunks)?.map(|all| Chunk { positions: None, ..all }) else { return Ok(()) };
        let mut buckets = vec![Vec::new(); self.buckets()];
        if let Route::Ranges(_, bounds) = &self.sending.route {
            for (key, row) in self.keys(&all)?.iter().zip(0..) {
                buckets[bounds.partition_point(|bound| bound.as_slice() <= key)].push(row);
            }
        } else {
            let ((format, columns), count) = (self.key_columns(&all)?, buckets.len() as u64);
            let keys = format.hash_keys(&columns, all.len)?;
            // The step that gets them uses the low bits for itself.
            (0..all.len).for_each(|row| buckets[((keys.stable_hash(row) >> 32) % count) as usize].push(row as u32));
        }
        let locator: Locator = (!places.is_empty()).then(|| Arc::new(Listed(places)) as _);
        for (rows, bucket) in buckets.into_iter().zip(0..).filter(|(rows, _)| !rows.is_empty()) {
            let crossing =
                Crossing { chunks: vec![Some(all.pick(&rows.into()))], locator: locator.clone(), ..<_>::default() };
            self.post(bucket, Order { task: self.task.0, number }, &crossing)?;
        }
        Ok(())
    }
}

impl Outlet for Arc<Sender> {
    fn send(&self, crossing: Crossing) -> Result<()> {
        let mut waiting = self.waiting.lock();
        let (own, first) = (self.task.0, crossing.chunks.first().and_then(Option::as_ref));
        let bucket = match (&self.sending.route, first) {
            (Route::Back, _) => return self.post(crossing.origin.order.task, crossing.origin.order, &crossing),
            (Route::Ranges(..) | Route::Hashes(_), Some(chunk)) => {
                if self.sending.places > Places::Nothing {
                    waiting.places.extend(locate(
                        &crossing.locator,
                        &(0..chunk.len).map(|row| chunk.position(row)).collect::<Vec<_>>(),
                    ));
                }
                waiting.rows += chunk.len;
                waiting.chunks.push(Chunk::of_batch(chunk.to_batch(0, &self.needed[0])?));
                let is_enough = waiting.rows >= MOST_ROWS.min(ROWS_PER_BUCKET * self.buckets());
                return if is_enough { self.deal(&mut waiting) } else { Ok(()) };
            }
            (Route::Shares, Some(chunk)) => chunk.to_batch(0, &[true])?.typed::<Int64Array>(0)?.value(0) as u32,
            (Route::Sampled(_), Some(chunk)) => {
                self.sample(chunk, waiting.rows)?;
                waiting.rows += chunk.len;
                own
            }
            _ => own,
        };
        waiting.number += 1;
        self.post(bucket, Order { task: own, number: waiting.number }, &crossing)
    }

    fn close(&self) -> Result<()> {
        self.deal(&mut self.waiting.lock())
    }
}
