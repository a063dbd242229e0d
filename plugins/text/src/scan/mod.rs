//! Finds the cells of delimited text.
//!
//! [`machine`] defines what each [`Dialect`] means. [`vector`] gives the same [`Tape`] 64 bytes at a time, and hands
//! the machine every record that is not plain. Neither looks at encodings: they work on any bytes.

pub mod machine;

mod lanes;
mod vector;

#[cfg(test)]
pub mod tests;

use std::io::{self, BufRead};

/// Old programs end a file with this.
pub const DOS_END: u8 = 0x1A;

/// How a text is cut into cells. LF, CRLF and CR all end a line, and none of the marks may hold one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    /// Stands between cells. If it is empty, each line is one cell.
    pub separator: Vec<u8>,
    /// Stands around a cell that holds separators or line breaks. It may be empty.
    pub quote: Vec<u8>,
    /// Makes the quote or itself data inside a quote, and the separator outside. It may be empty.
    pub escape: Vec<u8>,
    /// A line break is data, not the end of the record, until the record has this many cells.
    pub least_cells: usize,
}

/// Where the cells of some whole records end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tape {
    /// A spare entry, and then for each cell the offset of the separator or line end that follows it.
    pub ends: Vec<u32>,
    /// The entries of `ends`, rising, whose cells need [`machine::decode`]. The value of any other cell is its text,
    /// less one byte at each end if it starts with the quote.
    pub odd: Vec<u32>,
    /// The count of records. An empty line is a record of one empty cell.
    pub records: usize,
    /// The offset at which the first record that is not whole starts.
    pub stop: usize,
    /// Whether a cell may hold a line break. If not, there are as many lines as records.
    pub inner_breaks: bool,
}

impl Tape {
    fn starting_at(start: usize, capacity: usize) -> Self {
        let mut ends = Vec::with_capacity(capacity + 1);
        ends.push(0);
        Self { ends, stop: start, ..Self::default() }
    }

    /// Forgets the cells that follow the last whole record.
    fn rewind(&mut self) {
        let kept = self.ends[1..].iter().rposition(|&end| (end as usize) < self.stop).map_or(1, |last| last + 2);
        self.ends.truncate(kept);
        self.odd.truncate(self.odd.partition_point(|&entry| (entry as usize) < kept));
    }

    /// Whether a line end cuts off a record with fewer than `least` cells. Empty lines are among them.
    fn has_short_record(&self, least: usize, text: &[u8]) -> bool {
        if least < 2 || self.grid(text).is_some_and(|grid| grid.width >= least) {
            return false;
        }
        self.ends[1..].split_inclusive(|&end| is_break(text[end as usize])).any(|record| record.len() < least)
    }

    /// The shape of the records, if there are some and all have the same.
    pub fn grid(&self, text: &[u8]) -> Option<Grid> {
        let cells = &self.ends[1..];
        let width = cells.len().checked_div(self.records).filter(|width| width * self.records == cells.len())?;
        let mut last_ends = cells.chunks_exact(width).map(|record| record[width - 1] as usize);
        let first = cells[width - 1] as usize;
        let line_end = past_break(text, first) - first;
        let is_even = match text[first] {
            b'\n' => last_ends.all(|end| text[end] == b'\n'),
            _ => last_ends.all(|end| text[end] == b'\r' && past_break(text, end) - end == line_end),
        };
        is_even.then_some(Grid { width, line_end })
    }
}

/// The shape that all records of a tape share.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The count of cells in a record.
    pub width: usize,
    /// The length of a line end.
    pub line_end: usize,
}

/// Scans the records from `start`. The text must end with a line end, and be shorter than 4 GiB. If it `is_last` of
/// its file, a record that lacks cells ends with it.
pub fn scan(dialect: &Dialect, text: &[u8], start: usize, is_last: bool) -> Tape {
    if let Some(tape) = vector::scan(dialect, text, start, lanes::Kind::best())
        && !tape.has_short_record(dialect.least_cells, text)
    {
        return tape;
    }
    machine::scan(dialect, text, start, is_last)
}

pub fn is_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The offset that follows the line end at `at`.
pub fn past_break(text: &[u8], at: usize) -> usize {
    at + 1 + usize::from(text[at] == b'\r' && text.get(at + 1) == Some(&b'\n'))
}

/// The length of the whole lines in a piece of a file. A CR at its very end may be half of a CRLF, so it ends none.
pub fn whole_lines(text: &[u8]) -> usize {
    let certain = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', certain).map_or(0, |at| at + 1)
}

/// The count of line ends.
pub fn count_lines(text: &[u8]) -> u64 {
    let ends_line = |byte: u8, next: u8| u8::from((byte == b'\n') | ((byte == b'\r') & (next != b'\n')));
    // Counting in bytes, a piece at a time, lets the compiler use vectors.
    let pieces = text.chunks(192).zip(text.get(1..).unwrap_or_default().chunks(192));
    let count = |(bytes, nexts): (&[u8], &[u8])| {
        bytes.iter().zip(nexts).fold(0u8, |sum, (&byte, &next)| sum.wrapping_add(ends_line(byte, next)))
    };
    pieces.map(count).map(u64::from).sum::<u64>() + u64::from(text.last().is_some_and(|&last| is_break(last)))
}

/// Guesses where the last record starts in `text`, of whose beginning nothing is known.
///
/// The last line end is taken to end a record, unless the nearest quote before it looks like one that opens a cell.
pub fn guess_last_record(dialect: &Dialect, text: &[u8]) -> Option<usize> {
    let is_edge = |byte: &u8| is_break(*byte) || dialect.separator.contains(byte);
    let mut start = whole_lines(text);
    let &[quote] = dialect.quote.as_slice() else { return (start > 0).then_some(start) };
    let mut unseen = start;
    while let Some(last) = memchr::memrchr(quote, &text[..unseen]) {
        unseen = text[..last].iter().rposition(|&byte| byte != quote).map_or(0, |before| before + 1);
        let is_doubled = (last - unseen) % 2 == 1;
        if is_doubled {
            continue;
        }
        if !text[..unseen].last().is_some_and(is_edge) || is_edge(&text[last + 1]) {
            break;
        }
        start = whole_lines(&text[..=unseen]);
        unseen = start;
    }
    (start > 0).then_some(start)
}

/// Appends at most `most` bytes of a line. It gives the whole length, and whether a line end followed.
pub fn take_line(from: &mut impl BufRead, most: usize, out: &mut Vec<u8>) -> io::Result<(usize, bool)> {
    let mut len = 0;
    loop {
        let buffer = from.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', buffer);
        let (part, line_end) = (end.unwrap_or(buffer.len()), end.map(|end| buffer[end]));
        out.extend_from_slice(&buffer[..part.min(most.saturating_sub(len))]);
        len += part;
        from.consume(part + usize::from(end.is_some()));
        if line_end == Some(b'\r') && from.fill_buf()?.starts_with(b"\n") {
            from.consume(1);
        }
        if line_end.is_some() || part == 0 {
            return Ok((len, line_end.is_some()));
        }
    }
}
