//! The one reader behind the text inputs.
//!
//! A file is cut into [`blocks`], one for each split. The thread that takes a split finds its rows ([`frame`]), picks
//! out the text of each field ([`cells`]) and builds the [`columns`]. What a split must know of those before it comes
//! down a [`relay`], as early as it is known.

mod archive;
mod blocks;
mod cells;
mod columns;
mod frame;
mod heading;
mod relay;
mod table;
pub mod top;
mod utf8;
mod views;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Field, Output, Result, Source, Split};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::values::Parser;

use super::added::Fact;
use super::files::Listed;
use super::filter::Filters;
use super::options::{Lines, Matching, SkippedLines};
use crate::scan::{self, Dialect};
use blocks::Block;
pub use cells::Cleaning;
use heading::Heading;
pub use heading::announced_separator;
use relay::Relay;

/// How a step reads its files. The output has the `passed` fields, the `fields` and the `added` ones, in that order.
pub struct Spec {
    pub dialect: Dialect,
    pub encoding: Encoding,
    /// Its `header_lines` is 0 if there is no header.
    pub lines: Lines,
    pub filters: Filters,
    pub matching: Matching,
    pub skip_lines: SkippedLines,
    pub drop_extra_values: bool,
    pub bare_line_breaks: bool,
    /// In bytes.
    pub max_row: usize,
    /// In place of the size that suits the file.
    pub block_size: Option<usize>,
    /// How many times that size the run wants.
    pub block_scale: usize,
    pub passed: Vec<Field>,
    pub fields: Vec<ReadField>,
    pub added: Vec<(Field, Fact)>,
}

pub struct ReadField {
    pub field: Field,
    pub optional: bool,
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
    /// Set by the split in which the heading ends.
    heading: OnceLock<Arc<Heading>>,
}

impl OpenFile {
    fn new(listed: &Arc<Listed>, entry: Option<&str>) -> Arc<Self> {
        let path = listed.path.display();
        let name = entry.map_or_else(|| path.to_string(), |entry| format!("{path}!{entry}"));
        Arc::new(Self { listed: Arc::clone(listed), name, heading: OnceLock::new() })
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
    warn: Box<dyn Fn(&str) + Send + Sync>,
    /// Opens each file when it is reached.
    blocks: Mutex<Box<dyn Iterator<Item = Block> + Send>>,
    /// The blocks of the splits that are handed out and not yet being read.
    handed_out: Mutex<HashMap<u64, Block>>,
    rests: Relay<frame::Handover>,
    /// The last value of each field, if any repeats.
    repeats: Option<Relay<Vec<Vec<u8>>>>,
    /// The count of rows so far, if they are numbered.
    counts: Option<Relay<columns::Counts>>,
}

impl Reader {
    pub fn new(spec: Spec, files: Vec<Listed>, wanted: Vec<bool>, warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let spec = Arc::new(spec);
        let blocks = files.into_iter().zip(std::iter::repeat(Arc::clone(&spec)));
        let repeats = spec.fields.iter().any(|field| field.cleaning.repeat);
        let is_numbered = spec.added.iter().any(|(_, fact)| matches!(fact, Fact::RowNumber | Fact::RowNumberInFile));
        Self {
            blocks: Mutex::new(Box::new(blocks.flat_map(|(file, spec)| blocks::of(spec, file)))),
            handed_out: Mutex::default(),
            rests: Relay::new(frame::Handover::default()),
            repeats: repeats.then(|| Relay::new(vec![Vec::new(); spec.fields.len()])),
            counts: is_numbered.then(|| Relay::new(columns::Counts::default())),
            spec,
            wanted,
            warn: Box::new(warn),
        }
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
        let block = self.handed_out.lock().remove(&split.number);
        let block = block.ok_or_else(|| Error::new("a split was read that was not handed out"))?;
        let (file, is_first) = (Arc::clone(&block.file), block.is_first);
        let built = match frame::frame(&self.spec, block, rests, &self.warn)? {
            Some(frame) => columns::Built::new(&self.spec, &self.wanted, file, frame, repeats)?,
            None => {
                if let Some(repeats) = repeats {
                    repeats.update(|_| ());
                }
                None
            }
        };
        let rows = built.as_ref().map_or(0, columns::Built::rows);
        let before = match counts {
            Some(counts) => counts.update(|counts| counts.advance(is_first, rows)),
            None => Some(columns::Counts::default()),
        };
        built.zip(before).map_or(Ok(()), |(built, before)| built.emit(before, out))
    }
}

/// The names in the header of a file, for a `spec` with no fields.
pub fn column_names(spec: &Spec, listed: Listed) -> Result<Vec<String>> {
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
            return Ok(heading.names);
        }
        if let Some(error) = loaded.fault.or_else(|| (top.len() > spec.max_row).then(|| frame::too_long(spec.max_row)))
        {
            return Err(error.with_place(&file.name, 1 + scan::count_lines(&top[..whole])));
        }
        retry_at = top.len() * 2;
    }
    Ok(Vec::new())
}
