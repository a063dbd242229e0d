//! Turns a report with pages or wrapped rows into plain lines, before the reader sees it.
//!
//! A line that is taken out leaves an empty one if those are skipped, so that the others keep their numbers.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::iter::repeat_n;
use std::sync::Arc;

use samovar_reading::Decoded;

use super::frame::too_long;
use crate::input::filter::{Action, Filters};
use crate::input::options::{Lines, Pages, SkippedLines};
use crate::scan::{DOS_END, take_line};

pub struct Unfolding {
    header_lines: usize,
    footer_lines: usize,
    wraps: usize,
    pages: Option<Pages>,
    filters: Filters,
    skipped: SkippedLines,
}

impl Unfolding {
    /// Takes over the filters, since a line that they drop does not count, and the footers of pages.
    pub fn take_from(lines: &mut Lines, skipped: SkippedLines) -> Option<Arc<Self>> {
        let Lines { header_lines, wraps, pages, .. } = *lines;
        (wraps > 0 || pages.is_some()).then(|| {
            let (filters, footer_lines) = (Filters::new(&std::mem::take(&mut lines.filters)), lines.footer_lines);
            lines.footer_lines = if pages.is_some() { 0 } else { footer_lines.div_ceil(wraps + 1) };
            Arc::new(Self { header_lines, footer_lines, wraps, pages, filters, skipped })
        })
    }

    pub fn of(self: &Arc<Self>, text: Decoded, max_row: usize) -> impl Read + use<> {
        let lines_before = self.pages.map_or(0, |pages| pages.lines_before);
        let (rules, text) = (self.clone(), BufReader::new(text));
        Unfolded { rules, text, max_row, lines_before, counted: 0, has_stopped: false, ready: Cursor::default() }
    }
}

struct Unfolded {
    rules: Arc<Unfolding>,
    text: BufReader<Decoded>,
    max_row: usize,
    lines_before: usize,
    /// The lines of headers and footers, and the rows, so far.
    counted: usize,
    has_stopped: bool,
    ready: Cursor<Vec<u8>>,
}

impl Unfolded {
    /// Appends the next line that counts, without its line end, and tells how many were taken out before it.
    fn line(&mut self, out: &mut Vec<u8>, is_filtered: bool) -> io::Result<Option<usize>> {
        let start = out.len();
        for dropped in 0.. {
            out.truncate(start);
            let (len, is_ended) =
                if self.has_stopped { (0, false) } else { take_line(&mut self.text, self.max_row, out)? };
            if !is_ended && (len == 0 || out[start..] == [DOS_END]) {
                out.truncate(start);
                break;
            }
            if start + len > self.max_row {
                return Err(io::Error::other(too_long(self.max_row)));
            }
            // A form feed starts a page, and is no part of the line.
            let feeds = out[start..].iter().take_while(|&&byte| byte == 0x0C).count();
            out.drain(start..start + feeds);
            let line = &out[start..];
            match if is_filtered { self.rules.filters.judge(line) } else { Action::Keep } {
                _ if self.lines_before > 0 => self.lines_before -= 1,
                Action::Stop => self.has_stopped = true,
                Action::Keep if !self.rules.skipped.include(line) => return Ok(Some(dropped)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Fills the empty `text` with the next row, or line of a header or footer, and its line ends.
    fn unit(&mut self, text: &mut Vec<u8>) -> io::Result<bool> {
        let Unfolding { header_lines, footer_lines, wraps, pages, skipped, .. } = *self.rules;
        let rows = pages.map_or(usize::MAX, |pages| pages.rows);
        let on_page = self.counted % rows.saturating_add(header_lines + footer_lines);
        let is_row = on_page >= header_lines && on_page - header_lines < rows;
        let is_first_header = self.counted < header_lines;
        let Some(before) = self.line(text, !is_first_header)? else { return Ok(false) };
        let mut after = 0;
        for _ in (0..wraps).filter(|_| is_row) {
            let Some(dropped) = self.line(text, true)? else { break };
            after += dropped + 1;
        }
        self.counted += 1;
        let is_kept = is_row || is_first_header;
        if is_kept {
            text.push(b'\n')
        } else {
            text.clear()
        }
        if skipped != SkippedLines::None {
            text.splice(..0, repeat_n(b'\n', before));
            text.extend(repeat_n(b'\n', after + usize::from(!is_kept)));
        }
        Ok(true)
    }
}

impl Read for Unfolded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() {
            let mut text = std::mem::take(&mut self.ready).into_inner();
            text.clear();
            if !self.unit(&mut text)? {
                break;
            }
            self.ready = Cursor::new(text);
        }
        self.ready.read(buffer)
    }
}
