//! The scanner that takes 64 bytes at a time, as one bit for each.
//!
//! A running exclusive-or over the enclosures tells which bytes are inside one. That is right as long as every
//! enclosure stands at the edge of a cell or is doubled. A block with any other, or with an escape, goes to the machine.

use super::lanes::{self, Kind, Lanes};
use super::{Dialect, Tape, is_break, machine, past_break};

/// The bytes to look for. Those that a dialect lacks are `None`.
#[derive(Clone, Copy)]
pub struct Marks {
    separator: Option<u8>,
    quote: Option<u8>,
    escape: Option<u8>,
}

/// As [`scan`](super::scan), with every line end outside an enclosure ending a record. It gives `None` for a dialect
/// whose separator or enclosure is longer than a byte.
pub fn scan(dialect: &Dialect, text: &[u8], start: usize, kind: Kind) -> Option<Tape> {
    if dialect.separator.len() > 1 || dialect.enclosure.len() > 1 {
        return None;
    }
    let first = |mark: &[u8]| mark.first().copied();
    let marks = Marks {
        separator: first(&dialect.separator),
        quote: first(&dialect.enclosure),
        escape: first(&dialect.escape),
    };
    let mut tape = Tape::starting_at(start, text.len() / 4 + 128);
    loop {
        let whole_before = tape.ends.len();
        let trouble = lanes::plain_records(kind, marks, text, &mut tape);
        if let Some(&end) = tape.ends[whole_before..].iter().rfind(|&&end| is_break(text[end as usize])) {
            tape.stop = past_break(text, end as usize);
        }
        tape.rewind();
        let Some(trouble) = trouble else { return Some(tape) };
        while tape.stop <= trouble {
            if !machine::record(dialect, text, &mut tape, 0, false) {
                return Some(tape);
            }
        }
    }
}

/// Adds the cells from `tape.stop` on, up to the end of the text or the first byte that the machine must judge, whose
/// offset it returns. It leaves `tape.stop` as it was.
#[inline(always)]
pub fn plain_records<L: Lanes>(lanes: L, marks: Marks, text: &[u8], tape: &mut Tape) -> Option<usize> {
    let (blocks, rest) = text[tape.stop..].as_chunks::<64>();
    let mut padded = [0; 64];
    padded[..rest.len()].copy_from_slice(rest);
    let mut ends = std::mem::take(&mut tape.ends);
    let (mut records, mut inner_breaks, mut trouble) = (0, 0, None);
    // What the last byte of the block before was: all ones if inside an enclosure, and a low bit for the others.
    let (mut was_inside, mut was_edge, mut was_closing, mut was_return) = (0u64, 1u64, 0u64, 0u64);

    for index in 0..=blocks.len() {
        let (block, real) = blocks.get(index).map_or((&padded, !(!0 << rest.len())), |block| (block, !0u64));
        let base = tape.stop + index * 64;
        let separators = find(lanes, block, marks.separator) & real;
        let quotes = find(lanes, block, marks.quote) & real;
        let (feeds, returns) = (lanes.equal(block, b'\n'), lanes.equal(block, b'\r'));
        let edges = separators | feeds | returns;
        let breaks = returns | (feeds & !(returns << 1 | was_return));
        let mut unusual = find(lanes, block, marks.escape) & real;

        let inside = lanes.running_xor(quotes) ^ was_inside;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let after_closing = closing << 1 | was_closing;
        unusual |= opening & !(edges << 1 | was_edge) | after_closing & !edges;
        let cell_ends = (separators | breaks) & !inside;

        if unusual != 0 {
            let doubled = opening & after_closing;
            if unusual != doubled {
                trouble = Some(base + (unusual ^ doubled).trailing_zeros() as usize);
                break;
            }
            note_odd_cells(doubled, cell_ends, ends.len(), &mut tape.odd);
        }
        lanes.push_offsets(cell_ends, base as u32, &mut ends);
        records += (breaks & !inside).count_ones() as usize;
        inner_breaks |= breaks & inside;
        was_inside = (inside as i64 >> 63) as u64;
        (was_edge, was_closing, was_return) = (edges >> 63, closing >> 63, returns >> 63);
    }
    tape.ends = ends;
    tape.records += records;
    tape.inner_breaks |= inner_breaks != 0;
    trouble
}

#[inline(always)]
fn find<L: Lanes>(lanes: L, block: &[u8; 64], mark: Option<u8>) -> u64 {
    match mark {
        Some(byte) => lanes.equal(block, byte),
        None => 0,
    }
}

/// Notes the cells that hold the `doubled` enclosures of a block whose first cell gets the tape's `entry`.
#[inline(always)]
fn note_odd_cells(mut doubled: u64, cell_ends: u64, entry: usize, odd: &mut Vec<u32>) {
    while doubled != 0 {
        let before = (doubled - 1) & !doubled;
        let entry = entry as u32 + (cell_ends & before).count_ones();
        if odd.last() != Some(&entry) {
            odd.push(entry);
        }
        doubled &= doubled - 1;
    }
}
