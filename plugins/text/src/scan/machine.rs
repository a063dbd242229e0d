//! The plain state machine that defines the dialects.
//!
//! A quote opens only at the start of a cell. Inside it, a doubled quote is one, and separators and line
//! breaks are data. What follows the closing one, up to the next separator or line end, is still part of the cell.

use std::ops::Range;

use super::{Dialect, Tape, is_break, past_break};

/// One cell of a record.
pub struct Cell {
    /// The offset of the separator or line end that follows it, or the length of the text.
    pub end: usize,
    /// The offset that follows its closing quote, if it has one.
    pub closed: Option<usize>,
    /// It has a doubled quote or an escape.
    escapes: bool,
}

#[inline]
fn starts(text: &[u8], at: usize, mark: &[u8]) -> bool {
    mark.first().is_some_and(|first| text.get(at) == Some(first))
        && (mark.len() == 1 || text[at..].iter().take(mark.len()).eq(mark))
}

/// The offset, from `at`, of the first byte that may start one of `marks` or end a line; or else the text's length.
#[inline]
fn next_mark(text: &[u8], at: usize, marks: [&[u8]; 2]) -> usize {
    let [one, other] = [marks[0].first().unwrap_or(&b'\n'), marks[1].first().unwrap_or(&b'\n')];
    let is_mark = |byte: &u8| byte == one || byte == other || is_break(*byte);
    text[at..].iter().position(is_mark).map_or(text.len(), |len| at + len)
}

/// Reads the cell at `start`, or gives `None` if its quote is still open at the end of the text.
#[inline]
pub fn cell(dialect: &Dialect, text: &[u8], start: usize, breaks_are_data: bool) -> Option<Cell> {
    let Dialect { separator, quote, escape, .. } = dialect;
    let (mut at, mut closed, mut escapes) = (start, None, false);
    if starts(text, at, quote) {
        at += quote.len();
        while closed.is_none() {
            at = next_mark(text, at, [quote, escape]);
            if at == text.len() {
                return None;
            } else if let Some(pair) = escaped_inside(dialect, text, at) {
                (at, escapes) = (pair.end, true);
            } else if starts(text, at, quote) {
                at += quote.len();
                closed = Some(at);
            } else {
                at += 1;
            }
        }
    }
    loop {
        at = next_mark(text, at, [separator, escape]);
        if at == text.len() || starts(text, at, separator) || (is_break(text[at]) && !breaks_are_data) {
            return Some(Cell { end: at, closed, escapes });
        } else if starts(text, at, escape) && starts(text, at + escape.len(), separator) {
            (at, escapes) = (at + escape.len() + separator.len(), true);
        } else {
            at += 1;
        }
    }
}

/// If a doubled quote or an escape stands at `at` inside a quote, the part of it that is data.
#[inline]
fn escaped_inside(dialect: &Dialect, text: &[u8], at: usize) -> Option<Range<usize>> {
    let Dialect { quote, escape, .. } = dialect;
    let pair = |first: &[u8], second: &[u8]| {
        let data = at + first.len();
        (starts(text, at, first) && starts(text, data, second)).then(|| data..data + second.len())
    };
    pair(quote, quote).or_else(|| pair(escape, quote)).or_else(|| pair(escape, escape))
}

/// Adds the record at `tape.stop` to the tape. If it is not whole, it adds nothing and gives `false`.
pub(super) fn record(dialect: &Dialect, text: &[u8], tape: &mut Tape, least_cells: usize, is_last: bool) -> bool {
    let mut start = tape.stop;
    for count in 1.. {
        let is_empty_line = count == 1 && text.get(start).is_none_or(|&byte| is_break(byte));
        let breaks_are_data = count < least_cells && !is_empty_line;
        let Some(mut cell) = cell(dialect, text, start, breaks_are_data) else { break };
        if cell.end == text.len() && is_last && breaks_are_data {
            cell.end -= text[start..].iter().rev().take_while(|&&byte| is_break(byte)).count();
        }
        let Some(&follower) = text.get(cell.end) else { break };
        if cell.escapes || cell.closed.is_some_and(|closed| closed < cell.end || dialect.quote.len() > 1) {
            tape.odd.push(tape.ends.len() as u32);
        }
        tape.ends.push(cell.end as u32);
        tape.inner_breaks |= breaks_are_data || cell.closed.is_some();
        if is_break(follower) {
            tape.records += 1;
            tape.stop = past_break(text, cell.end);
            return true;
        }
        start = cell.end + dialect.separator.len();
    }
    tape.rewind();
    false
}

/// As [`scan`](super::scan), a byte at a time.
pub(super) fn scan(dialect: &Dialect, text: &[u8], start: usize, is_last: bool) -> Tape {
    let mut tape = Tape::starting_at(start, text.len() / 8);
    while record(dialect, text, &mut tape, dialect.least_cells, is_last) {}
    tape
}

/// Appends the value of a cell, given its whole text.
///
/// Spaces after the closing quote are dropped. If other text follows it, the quotes were probably not meant as
/// such: the outer two go if the cell ends in one (`"5" nail"`), and otherwise the text stays as it is.
pub fn decode(dialect: &Dialect, text: &[u8], value: &mut Vec<u8>) {
    let Dialect { separator, quote, escape, .. } = dialect;
    match cell(dialect, text, 0, true).and_then(|cell| cell.closed) {
        Some(closed) if text[closed..].iter().all(|&byte| byte == b' ') => {
            let inside = &text[quote.len()..closed - quote.len()];
            unescape(dialect, inside, value, |at| escaped_inside(dialect, inside, at));
        }
        Some(closed) if text[closed..].ends_with(quote) => {
            value.extend_from_slice(&text[quote.len()..text.len() - quote.len()]);
        }
        _ => unescape(dialect, text, value, |at| {
            let data = at + escape.len();
            (starts(text, at, escape) && starts(text, data, separator)).then(|| data..data + separator.len())
        }),
    }
}

fn unescape(dialect: &Dialect, text: &[u8], value: &mut Vec<u8>, escaped: impl Fn(usize) -> Option<Range<usize>>) {
    let (mut copied, mut at) = (0, 0);
    loop {
        at = next_mark(text, at, [&dialect.quote, &dialect.escape]);
        if at == text.len() {
            break;
        } else if let Some(data) = escaped(at) {
            value.extend_from_slice(&text[copied..at]);
            (copied, at) = (data.start, data.end);
        } else {
            at += 1;
        }
    }
    value.extend_from_slice(&text[copied..]);
}

/// The values of the record at `start` and the offset of its line end, or `None` if a quote is not closed.
/// Values past the first `most` are left out.
pub fn values(dialect: &Dialect, text: &[u8], mut start: usize, most: usize) -> Option<(Vec<String>, usize)> {
    let mut values = Vec::new();
    loop {
        let end = cell(dialect, text, start, false)?.end;
        if values.len() < most {
            let mut value = Vec::new();
            decode(dialect, &text[start..end], &mut value);
            values.push(String::from_utf8_lossy(&value).into_owned());
        }
        if text.get(end).is_none_or(|&byte| is_break(byte)) {
            return Some((values, end));
        }
        start = end + dialect.separator.len();
    }
}

/// Appends the value at `column` of a line of prose, in which a quote need not be closed. What follows a closing
/// quote is dropped; with none, the value is the rest of the line less its last character.
pub fn decode_in_line(dialect: &Dialect, mut line: &[u8], column: usize, value: &mut Vec<u8>) {
    for _ in 0..column {
        let next = cell(dialect, line, 0, false).and_then(|cell| line.get(cell.end + dialect.separator.len()..));
        line = next.unwrap_or_default();
    }
    match cell(dialect, line, 0, false) {
        Some(cell) => decode(dialect, &line[..cell.closed.unwrap_or(cell.end)], value),
        None => {
            let rest = &line[dialect.quote.len()..];
            let rest = &rest[..rest.iter().rposition(|byte| byte & 0xC0 != 0x80).unwrap_or(0)];
            unescape(dialect, rest, value, |at| escaped_inside(dialect, rest, at));
        }
    }
}
