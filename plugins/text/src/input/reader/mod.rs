//! The one reader behind the text inputs.
//!
//! A file is cut into [`blocks`], one for each split. The thread that takes a split finds its rows ([`frame`]), picks
//! out the text of each field ([`cells`]) and builds the [`columns`]. What a split must know of those before it comes
//! down a [`Relay`], as early as it is known.

mod blocks;
mod cells;
mod columns;
mod frame;
mod heading;
mod seams;
mod table;
pub mod top;
mod unfolding;
mod utf8;
mod views;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Field, Output, Result, Source, Split};
use samovar_reading::header::Matcher;
use samovar_reading::{BadValues, Counts, Listed, NoteFiles, Records, Relay, Shape};
use samovar_toolkit::encoding::{Encoding, EncodingCheck};
use samovar_toolkit::values::Parser;

use super::filter::Filters;
use super::options::{Lines, SkippedLines};
use crate::scan::{self, Dialect};
use blocks::Block;
pub use cells::Cleaning;
use heading::Heading;
pub use heading::announced_separator;
pub use seams::cut;
pub use unfolding::Unfolding;

/// How a step reads its files.
pub struct Spec {
    pub dialect: Dialect,
    pub encoding: Encoding,
    pub encoding_check: EncodingCheck,
    /// Its `header_lines` is 0 if there is no header.
    pub lines: Lines,
    pub filters: Filters,
    pub unfolding: Option<Arc<Unfolding>>,
    pub matcher: Matcher,
    pub skip_lines: SkippedLines,
    pub drop_extra_values: bool,
    pub bare_line_breaks: bool,
    /// In bytes.
    pub max_row: usize,
    pub max_columns: usize,
    /// In place of the size that suits the file.
    pub block_size: Option<usize>,
    /// How many times that size the run wants.
    pub block_scale: usize,
    pub shape: Shape,
    pub fields: Vec<ReadField>,
}

pub struct ReadField {
    pub field: Field,
    /// Absent if the column is text.
    pub parser: Option<Parser>,
    pub cleaning: Cleaning,
    /// Its place in a line of fixed width.
    pub place: Range<usize>,
}

/// A file, or an entry of a zip file.
struct OpenFile {
    listed: Arc<Listed>,
    /// For messages.
    name: String,
    /// About its encoding. It is logged with those of the heading, so that a mere look at the file logs nothing.
    warning: Option<String>,
    /// Set by the split in which the heading ends.
    heading: OnceLock<Arc<Heading>>,
}

impl OpenFile {
    fn new(listed: &Arc<Listed>, name: String, warning: Option<String>) -> Arc<Self> {
        Arc::new(Self { listed: Arc::clone(listed), name, warning, heading: OnceLock::new() })
    }

    /// Names the file in an error, and in those found with it.
    fn blame(&self, error: Error) -> Error {
        let line = error.line.unwrap_or(1);
        let placed = error.clone().split().into_iter().map(|error| error.with_place(&self.name, line));
        Error::all(placed).unwrap_or(error)
    }
}

pub struct Reader {
    spec: Arc<Spec>,
    /// By output field.
    wanted: Vec<bool>,
    /// Opens each file when it is reached.
    blocks: Mutex<Box<dyn Iterator<Item = Block> + Send>>,
    /// The blocks of the splits that are handed out and not yet being read.
    handed_out: Mutex<HashMap<u64, Block>>,
    rests: Relay<frame::Handover>,
    /// The last value of each field, if any repeats.
    repeats: Option<Relay<Vec<Vec<u8>>>>,
    /// The count of rows so far, if they are numbered.
    counts: Option<Relay<Counts>>,
    bad_lines: Option<Relay<NoteFiles>>,
}

impl Reader {
    pub fn new(spec: Spec, files: Vec<Listed>, wanted: Vec<bool>) -> Self {
        let spec = Arc::new(spec);
        let blocks = files.into_iter().zip(std::iter::repeat(Arc::clone(&spec)));
        let repeats = spec.fields.iter().any(|field| field.cleaning.repeat);
        Self {
            blocks: Mutex::new(Box::new(blocks.flat_map(|(file, spec)| blocks::of(spec, file)))),
            handed_out: Mutex::default(),
            rests: Relay::new(frame::Handover::default()),
            repeats: repeats.then(|| Relay::new(vec![Vec::new(); spec.fields.len()])),
            counts: spec.shape.numbers_rows().then(|| Relay::new(Counts::default())),
            bad_lines: None,
            spec,
            wanted,
        }
    }

    pub fn listing(self, bad_lines: Option<NoteFiles>) -> Self {
        Self { bad_lines: bad_lines.map(Relay::new), ..self }
    }
}

impl Source for Reader {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        if self.rests.has_ended() {
            return Ok(None);
        }
        Ok(self.blocks.lock().next().map(|block| {
            self.handed_out.lock().insert(number, block);
            Split { number, ..Split::default() }
        }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let rests = self.rests.baton(split.number);
        let repeats = self.repeats.as_ref().map(|relay| relay.baton(split.number));
        let counts = self.counts.as_ref().map(|relay| relay.baton(split.number));
        let bad_lines = self.bad_lines.as_ref().map(|relay| relay.baton(split.number));
        let block = self.handed_out.lock().remove(&split.number);
        let block = block.ok_or_else(|| Error::new("a split was read that was not handed out"))?;
        let (file, is_first) = (Arc::clone(&block.file), block.first_after.is_some());
        let records = match frame::frame(&self.spec, block, rests)? {
            Some(frame) => columns::build(&self.spec, &self.wanted, file.clone(), frame, repeats)?,
            None => repeats.and_then(|repeats| repeats.update(|_| ())).and(None),
        };
        let mut records: Records = records.unwrap_or_default();
        bad_lines.and_then(|baton| baton.update(|files| files.list(&file.listed, &records))).transpose()?;
        if self.spec.shape.bad_values == BadValues::Skip {
            records.skip_bad_rows()?;
        }
        let before = counts
            .map_or(Some(Counts::default()), |baton| baton.update(|counts| counts.advance(is_first, records.len)));
        before.map_or(Ok(()), |before| self.spec.shape.emit(records, &file.listed, before, &self.wanted, out))
    }
}

/// The names in the header of a file, for a `spec` with no fields.
pub fn column_names(spec: &Spec, listed: Listed) -> Result<Vec<String>> {
    Ok(heading_of(spec, listed)?.map(|heading| heading.names).unwrap_or_default())
}

fn heading_of(spec: &Spec, listed: Listed) -> Result<Option<Heading>> {
    let (mut top, mut retry_at) = (Vec::new(), 0);
    for block in blocks::of(spec, listed) {
        let file = Arc::clone(&block.file);
        let loaded = block.load()?;
        top.extend_from_slice(&loaded.text[loaded.lead..]);
        if top.len() < retry_at && !loaded.is_last && loaded.fault.is_none() {
            continue;
        }
        let whole = if loaded.is_last { top.len() } else { scan::whole_lines(&top) };
        if let Some(heading) = Heading::read(spec, &top[..whole], loaded.is_last).map_err(|error| file.blame(error))? {
            return Ok(Some(heading));
        }
        if let Some(error) = loaded.fault.or_else(|| (top.len() > spec.max_row).then(|| frame::too_long(spec.max_row)))
        {
            return Err(error.with_place(&file.name, 1 + scan::count_lines(&top[..whole])));
        }
        retry_at = top.len() * 2;
    }
    Ok(None)
}
