//! Finds the whole rows of a block while the blocks before it are still being read.
//!
//! A split owns the rows that *end* in its block. It guesses where the first of them starts, in the few bytes that it
//! read from before the block, and scans from there. Then it receives from the split before the bytes that were
//! really left over. If the guess was wrong, or the row is longer than those few bytes, it scans again.

use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use samovar_reading::Baton;

use super::blocks::{Block, Loaded};
use super::heading::Heading;
use super::table::Table;
use super::{OpenFile, Spec, seams};
use crate::input::filter::Action;
use crate::scan;

/// What a split leaves for the next.
#[derive(Default)]
pub struct Handover {
    /// The start of a row that is not whole, after any rows that may turn out to be the footer.
    rest: Vec<u8>,
    /// The count of the file's lines before `rest`.
    lines: u64,
    /// A row that spans many blocks is scanned again only at this length, so that the time stays linear.
    retry_at: usize,
    /// A filter has ended the file.
    stopped: bool,
    /// What counts towards the limit, through all files.
    taken: u64,
}

/// The rows of a split.
pub struct Frame {
    /// Their lines, after some padding. It is not yet known to be UTF-8.
    pub text: Vec<u8>,
    /// The line of the file on which `text` starts.
    pub line: u64,
    pub table: Table,
    pub heading: Arc<Heading>,
}

/// One scan of a text.
struct Attempt {
    from: usize,
    /// The rows, and the offset of the first. There are none before the heading is whole.
    rows: Option<(Arc<Heading>, Table, usize)>,
    /// The offset of the first record that is not whole.
    whole: usize,
    /// The offset of what is left for the next split.
    rest: usize,
    lines: u64,
    stopped: bool,
}

pub fn unclosed() -> Error {
    Error::new("a quote in the row that starts here is not closed")
        .with_help("close it, and write each quote inside a value twice; or set `quote = \"\"` if the file uses none")
}

/// Gives the rows that end in `block`, if there are any and the run still needs them.
pub fn frame(spec: &Spec, block: Block, baton: Baton<Handover>) -> Result<Option<Frame>> {
    let file = Arc::clone(&block.file);
    let (first_after, seam) = (block.first_after, block.seam.map(|end| (end, block.encoding.clone())));
    let is_first = first_after.is_some();
    let pass = |baton: Baton<Handover>, handover: Handover| {
        seam.iter().for_each(|(end, encoding)| seams::leave_off(&file, encoding, *end, &handover.rest, handover.lines));
        baton.pass(handover);
    };
    let guessed = block.load().map(|loaded| {
        let from = if is_first { Some(0) } else { guess(spec, &file, &loaded) };
        (from.map(|from| Attempt::new(spec, &file, &loaded, from)), loaded)
    });
    // Errors wait for the turn: past the limit or an earlier error, they are none.
    let Some(mut before) = baton.receive() else { return Ok(None) };
    if let Some(lines) = first_after {
        before = Handover { lines, taken: before.taken, ..Handover::default() };
    } else if before.stopped {
        baton.pass(before);
        return Ok(None);
    }
    let (attempt, mut loaded) = guessed?;
    let attempt = match loaded.lead.checked_sub(before.rest.len()) {
        Some(from) => match attempt {
            Some(attempt) if is_first || attempt.as_ref().is_ok_and(|attempt| attempt.from == from) => attempt?,
            _ => Attempt::new(spec, &file, &loaded, from)?,
        },
        None => {
            before.rest.extend_from_slice(&loaded.text[loaded.lead..]);
            if before.rest.len() < before.retry_at && !loaded.is_last && loaded.fault.is_none() {
                pass(baton, before);
                return Ok(None);
            }
            loaded.text = std::mem::take(&mut before.rest);
            Attempt::new(spec, &file, &loaded, 0)?
        }
    };

    let Attempt { from, mut rows, whole, rest, lines, stopped } = attempt;
    let Loaded { mut text, is_last, fault: cut_short, .. } = loaded;
    let line_at = |at: usize| before.lines + 1 + scan::count_lines(&text[from..at]);
    let fault = |at: usize, error: Error| error.with_place(&file.name, line_at(at));
    let (mut taken, mut is_satisfied) = (before.taken, false);
    if let Some((heading, table, _)) = &mut rows {
        if file.heading.set(Arc::clone(heading)).is_ok() {
            file.warning.iter().for_each(|text| file.listed.warn(text));
            heading.warnings.iter().for_each(|text| file.listed.warn(&format!("{}: {text}", file.name)));
            taken += if spec.lines.limit_counts_header { spec.lines.header_lines as u64 } else { 0 };
        }
        let least = u64::from(spec.lines.limit_counts_header);
        if let Some(left) = spec.lines.taking.limit.map(|limit| limit.saturating_sub(taken).max(least)) {
            is_satisfied = table.rows() as u64 >= left;
            table.truncate(left.try_into().unwrap_or(usize::MAX));
        }
        taken += table.rows() as u64;
    }
    if !is_satisfied && !stopped {
        if let Some(error) = cut_short {
            return Err(fault(text.len(), error));
        }
        let unread = text.len() - whole;
        if unread > spec.max_row || (is_last && unread > 0) {
            return Err(fault(whole, if is_last { unclosed() } else { too_long(spec.max_row) }));
        }
    }
    if !is_satisfied {
        let rest = if stopped { &[][..] } else { &text[rest..] };
        let retry_at = (2 * rest.len()).min(rest.len().saturating_sub(text.len() - whole) + spec.max_row + 1);
        pass(baton, Handover { rest: rest.to_vec(), lines: before.lines + lines, retry_at, stopped, taken });
    }

    let Some((heading, table, start)) = rows else { return Ok(None) };
    let Some(last) = table.rows().checked_sub(1) else { return Ok(None) };
    if let Some(at) = table.runaway_cell(&heading.scanned, &text) {
        return Err(fault(at, unclosed()));
    }
    let line = line_at(start);
    // The text around the rows may start or end in the middle of a character.
    text[..start].fill(b' ');
    text.truncate(table.line(last).end + 1);
    Ok(Some(Frame { text, line, table, heading }))
}

pub fn too_long(max_row: usize) -> Error {
    Error::new(format!("the row that starts here is longer than {} MiB", max_row >> 20))
        .with_help("look for a quote that is not closed, or raise `max-row-mib`")
}

/// Where the split before is likely to leave off.
fn guess(spec: &Spec, file: &OpenFile, loaded: &Loaded) -> Option<usize> {
    let dialect = &file.heading.get()?.scanned;
    let last = scan::guess_last_record(dialect, &loaded.text[..loaded.lead])?;
    (0..spec.lines.footer_lines).try_fold(last, |start, _| scan::guess_last_record(dialect, &loaded.text[..start - 1]))
}

impl Attempt {
    fn new(spec: &Spec, file: &OpenFile, loaded: &Loaded, from: usize) -> Result<Self> {
        let is_last = loaded.is_last;
        let text = if is_last { &loaded.text } else { &loaded.text[..scan::whole_lines(&loaded.text).max(from)] };
        let (heading, start) = match file.heading.get() {
            Some(heading) => (Arc::clone(heading), from),
            None => match Heading::read(spec, &text[from..], is_last).map_err(|error| file.blame(error))? {
                Some(heading) => {
                    let start = from + heading.end;
                    (Arc::new(heading), start)
                }
                None => return Ok(Self { from, rows: None, whole: from, rest: from, lines: 0, stopped: false }),
            },
        };
        let tape = scan::scan(&heading.scanned, text, start, is_last);
        let (whole, records) = (tape.stop, (!tape.inner_breaks).then_some(tape.records as u64));
        let mut table = Table::new(tape, &heading.scanned, text, start);
        table.drop_bare_lines(|line| spec.skip_lines.include(&text[line]));
        let mut stopped = false;
        if !spec.filters.is_empty() {
            table.retain(|line| {
                let action = if stopped { Action::Stop } else { spec.filters.judge(&text[line]) };
                stopped = action == Action::Stop;
                action == Action::Keep
            });
        }
        let kept = table.rows().saturating_sub(spec.lines.footer_lines);
        let rest = if kept < table.rows() { table.line(kept).start } else { whole };
        table.truncate(kept);
        let lines = match records {
            Some(records) => scan::count_lines(&text[from..start]) + records - scan::count_lines(&text[rest..whole]),
            None => scan::count_lines(&text[from..rest]),
        };
        Ok(Self { from, rows: Some((heading, table, start)), whole, rest, lines, stopped })
    }
}
