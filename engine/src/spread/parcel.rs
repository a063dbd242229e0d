//! The bytes of a morsel that crosses: Arrow IPC streams, and after them a label in JSON and its length.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray, UInt32Array, UInt64Array};
use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::{Batch, Error, Locate, Place, Result};
use samovar_toolkit::spill;
use serde::{Deserialize, Serialize};

use super::sketch::Places;
use crate::run::{Chunk, Crossing, NO_POSITION, Origin, locate};

/// Each stream starts at a multiple of this, so that its columns can be used where they are.
const ALIGNMENT: usize = 64;

#[derive(Serialize, Deserialize)]
struct Label {
    /// The last column of each has the positions of its rows.
    ports: Vec<Option<Stream>>,
    /// For each position that has a place: the position, the number of its file, its line and its text.
    places: Option<Stream>,
    files: IndexSet<String>,
    rows_before: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Stream {
    bytes: Range<usize>,
    present: Vec<bool>,
}

/// What the tasks before the sender have read, which it could not know.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Before {
    pub rows: u64,
    pub lines: u64,
}

fn append(batch: &Batch, out: &mut Vec<u8>) -> Result<Stream> {
    out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
    let start = out.len();
    spill::encode(batch, out)?;
    Ok(Stream { bytes: start..out.len(), present: batch.columns.iter().map(Option::is_some).collect() })
}

/// `needed` says for each port which columns go.
pub fn encode(crossing: &Crossing, needed: &[Vec<bool>], places: Places) -> Result<Vec<u8>> {
    let (mut out, mut files) = (Vec::new(), IndexSet::new());
    let mut port = |(chunk, needed): (&Option<Chunk>, &Vec<bool>)| {
        let Some(chunk) = chunk else { return Ok(None) };
        let mut batch = chunk.to_batch(0, needed)?;
        batch.columns.resize(needed.len(), None);
        batch.columns.push(chunk.positions.clone().map(|positions| Arc::new(UInt32Array::new(positions, None)) as _));
        append(&batch, &mut out).map(Some)
    };
    let ports = crossing.chunks.iter().zip(needed).map(&mut port).collect::<Result<_>>()?;
    let placed =
        (places > Places::Nothing && crossing.locator.is_some()).then(|| place_rows(crossing, places, &mut files));
    let places = placed.map(|batch| append(&batch, &mut out)).transpose()?;
    let label = serde_json::to_vec(&Label { ports, places, files, rows_before: crossing.origin.rows_before })
        .map_err(Error::new)?;
    out.extend(label.iter().chain(&(label.len() as u64).to_le_bytes()));
    Ok(out)
}

fn place_rows(crossing: &Crossing, wanted: Places, files: &mut IndexSet<String>) -> Batch {
    let chunks = crossing.chunks.iter().flatten();
    let mut positions: Vec<u32> = chunks.flat_map(|chunk| (0..chunk.len).map(|row| chunk.position(row))).collect();
    positions.retain(|position| *position != NO_POSITION);
    positions.sort_unstable();
    positions.dedup();
    let places = locate(&crossing.locator, &positions);
    let number = |place: &Place| {
        files.get_index_of(&place.file).unwrap_or_else(|| files.insert_full(place.file.clone()).0) as u32
    };
    let texts = || Arc::new(StringViewArray::from_iter_values(places.iter().map(|place| &place.text))) as ArrayRef;
    let columns: Vec<Option<ArrayRef>> = vec![
        Some(Arc::new(UInt32Array::from(positions))),
        Some(Arc::new(UInt32Array::from_iter_values(places.iter().map(number)))),
        Some(Arc::new(UInt64Array::from_iter_values(places.iter().map(|place| place.line)))),
        (wanted == Places::Texts).then(texts),
    ];
    Batch { len: places.len(), number: 0, columns }
}

pub fn decode(bytes: Vec<u8>, before: Before) -> Result<Crossing> {
    let damaged = || Error::new("rows have come damaged from the cluster");
    let (body, len) = bytes.split_last_chunk().ok_or_else(damaged)?;
    let start = body.len().checked_sub(u64::from_le_bytes(*len) as usize).ok_or_else(damaged)?;
    let Label { ports, places, files, rows_before } = serde_json::from_slice(&body[start..]).map_err(|_| damaged())?;
    let bytes = Buffer::from(bytes);
    let read = |stream: Stream| {
        spill::decode(bytes.slice_with_length(stream.bytes.start, stream.bytes.len()), &stream.present)
    };
    let chunk = |stream: Stream| {
        let mut batch = read(stream)?;
        let positions =
            batch.typed::<UInt32Array>(batch.columns.len() - 1).ok().map(|positions| positions.values().clone());
        batch.columns.pop();
        Ok(Chunk { positions, ..Chunk::of_batch(batch) })
    };
    let chunks = ports.into_iter().map(|stream| stream.map(chunk).transpose()).collect::<Result<_>>()?;
    let locator =
        places.map(read).transpose()?.map(|batch| Arc::new(Placed { batch, files, lines: before.lines }) as _);
    Ok(Crossing {
        chunks,
        locator,
        origin: Origin { rows_before: rows_before.map(|rows| rows + before.rows), ..<_>::default() },
    })
}

struct Placed {
    batch: Batch,
    files: IndexSet<String>,
    /// What to add to each line.
    lines: u64,
}

impl Placed {
    fn place(&self, position: u32) -> Option<Place> {
        let row = self.batch.typed::<UInt32Array>(0).ok()?.values().binary_search(&position).ok()?;
        let file = self.files.get_index(self.batch.typed::<UInt32Array>(1).ok()?.value(row) as usize)?.clone();
        let line = Some(self.batch.typed::<UInt64Array>(2).ok()?.value(row)).filter(|line| *line > 0)? + self.lines;
        let text = self.batch.typed::<StringViewArray>(3).map(|texts| texts.value(row).to_owned()).unwrap_or_default();
        Some(Place { file, line, text })
    }
}

impl Locate for Placed {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        rows.iter().map(|position| self.place(*position).unwrap_or_default()).collect()
    }
}
