//! The scanner that takes 64 bytes at a time, as one bit for each.
//!
//! A running exclusive-or over the quotes tells which bytes are inside one. That is right as long as every
//! quote stands at the edge of a cell or is doubled. A block with any other, or with an escape, goes to the machine.

use super::lanes::{self, Kind, Lanes};
use super::{Dialect, Tape, is_break, machine, past_break};

/// The blocks of 64 bytes that go through each stage together.
const BLOCKS: usize = 32;
const STRETCH: usize = BLOCKS * 64;
/// Two bytes that UTF-8 never has: one stands for a mark that the dialect lacks, and one fills the last stretch.
const ABSENT: u8 = 0xFF;
const PADDING: u8 = 0xFE;

/// The bytes to look for.
#[derive(Clone, Copy)]
pub struct Marks {
    separator: u8,
    quote: u8,
    escape: Option<u8>,
}

/// As [`scan`](super::scan), with every line end outside a quote ending a record. It gives `None` for a dialect
/// whose separator or quote is longer than a byte.
pub fn scan(dialect: &Dialect, text: &[u8], start: usize, kind: Kind) -> Option<Tape> {
    let byte = |mark: &[u8]| match mark {
        [] => memchr::memchr(ABSENT, text).is_none().then_some(ABSENT),
        [byte] => Some(*byte),
        _ => None,
    };
    let (separator, quote) = (byte(&dialect.separator)?, byte(&dialect.quote)?);
    let marks = Marks { separator, quote, escape: dialect.escape.first().copied() };
    let mut tape = Tape::starting_at(start, text.len() / 4 + STRETCH);
    loop {
        let (whole_before, resumed) = (tape.ends.len(), tape.stop);
        let trouble = lanes::plain_records(kind, marks, text, &mut tape);
        if let Some(&end) = tape.ends[whole_before..].iter().rfind(|&&end| is_break(text[end as usize])) {
            tape.stop = past_break(text, end as usize);
        }
        tape.rewind();
        let Some(trouble) = trouble else { return Some(tape) };
        // Where trouble follows trouble, to start on a new stretch for each would cost more than it saves.
        let until = if trouble - resumed < STRETCH / 8 { trouble + STRETCH / 2 } else { trouble };
        while tape.stop <= until {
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
    let (stretches, rest) = text[tape.stop..].as_chunks::<STRETCH>();
    let mut padded = [PADDING; STRETCH];
    padded[..rest.len()].copy_from_slice(rest);
    let mut bits = Bits::at_record_start();
    for (stretch, base) in stretches.iter().chain([&padded]).zip((tape.stop..).step_by(STRETCH)) {
        bits.find(lanes, marks, stretch);
        let meaning = bits.interpret();
        let mut plain = BLOCKS;
        if any(&meaning.unusual) {
            plain = meaning.note_odd_cells(tape);
        }
        lanes.push_offsets(&meaning.cell_ends[..plain], base as u32, &mut tape.ends);
        tape.records += meaning.record_ends[..plain].iter().map(|ends| ends.count_ones() as usize).sum::<usize>();
        tape.inner_breaks |= meaning.inner_breaks;
        if plain < BLOCKS {
            return Some(
                base + plain * 64 + (meaning.unusual[plain] ^ meaning.doubled[plain]).trailing_zeros() as usize,
            );
        }
    }
    None
}

#[inline(always)]
fn any(bits: &[u64; BLOCKS]) -> bool {
    bits.iter().fold(0, |any, bits| any | bits) != 0
}

/// Where the marks are in a stretch. Entry 0 is the last block of the stretch before.
struct Bits {
    separators: [u64; BLOCKS + 1],
    quotes: [u64; BLOCKS + 1],
    escapes: [u64; BLOCKS + 1],
    feeds: [u64; BLOCKS + 1],
    returns: [u64; BLOCKS + 1],
    /// All ones if the block ends inside a quote.
    ends_inside: [u64; BLOCKS + 1],
}

/// What the marks of a stretch mean, as far as it is plain.
struct Meaning {
    cell_ends: [u64; BLOCKS],
    record_ends: [u64; BLOCKS],
    /// Escapes, quotes that open in the middle of a cell, and what follows one that closes there.
    unusual: [u64; BLOCKS],
    /// Those of `unusual` that are only the second of a doubled quote.
    doubled: [u64; BLOCKS],
    inner_breaks: bool,
}

impl Bits {
    #[inline(always)]
    fn at_record_start() -> Self {
        let none = [0; BLOCKS + 1];
        Self {
            separators: none,
            quotes: none,
            escapes: none,
            feeds: [!0; BLOCKS + 1],
            returns: none,
            ends_inside: none,
        }
    }

    /// Moves on to the next stretch.
    #[inline(always)]
    fn find<L: Lanes>(&mut self, lanes: L, marks: Marks, stretch: &[u8; STRETCH]) {
        let Self { separators, quotes, escapes, feeds, returns, ends_inside } = self;
        (separators[0], quotes[0], feeds[0]) = (separators[BLOCKS], quotes[BLOCKS], feeds[BLOCKS]);
        (returns[0], ends_inside[0]) = (returns[BLOCKS], ends_inside[BLOCKS]);
        let (blocks, mut inside) = (stretch.as_chunks().0, ends_inside[0]);
        for (index, block) in blocks.iter().enumerate() {
            let entry = index + 1;
            separators[entry] = lanes.equal(block, marks.separator);
            quotes[entry] = lanes.equal(block, marks.quote);
            feeds[entry] = lanes.equal(block, b'\n');
            returns[entry] = lanes.equal(block, b'\r');
            inside ^= u64::from(quotes[entry].count_ones() & 1).wrapping_neg();
            ends_inside[entry] = inside;
        }
        if let Some(escape) = marks.escape {
            for (escapes, block) in escapes[1..].iter_mut().zip(blocks) {
                *escapes = lanes.equal(block, escape);
            }
        }
    }

    /// No block depends on what is worked out for another, so the compiler takes several at a time.
    #[inline(always)]
    fn interpret(&self) -> Meaning {
        let none = [0; BLOCKS];
        let mut meaning =
            Meaning { cell_ends: none, record_ends: none, unusual: none, doubled: none, inner_breaks: false };
        let mut inner_breaks = 0;
        for before in 0..BLOCKS {
            let block = before + 1;
            let after = |own: u64, earlier: u64| own << 1 | earlier >> 63;
            let edges = |at: usize| self.separators[at] | self.feeds[at] | self.returns[at];
            let (quotes, returns) = (self.quotes[block], self.returns[block]);
            let breaks = returns | (self.feeds[block] & !after(returns, self.returns[before]));
            let inside = running_xor(quotes) ^ self.ends_inside[before];
            let opening = quotes & inside;
            let after_closing = after(quotes & !inside, self.quotes[before] & !self.ends_inside[before]);
            let strays = (opening & !after(edges(block), edges(before))) | (after_closing & !edges(block));
            meaning.unusual[before] = strays | self.escapes[block];
            meaning.doubled[before] = opening & after_closing;
            meaning.cell_ends[before] = (self.separators[block] | breaks) & !inside;
            meaning.record_ends[before] = breaks & !inside;
            inner_breaks |= breaks & inside;
        }
        meaning.inner_breaks = inner_breaks != 0;
        meaning
    }
}

/// Sets each bit to the exclusive-or of itself and all below it.
#[inline(always)]
fn running_xor(mut bits: u64) -> u64 {
    for power in 0..6 {
        bits ^= bits << (1 << power);
    }
    bits
}

impl Meaning {
    /// Notes the cells that hold doubled quotes, and gives the count of blocks before any other unusual byte.
    #[inline(always)]
    fn note_odd_cells(&self, tape: &mut Tape) -> usize {
        let mut first_entry = tape.ends.len() as u32;
        for block in 0..BLOCKS {
            let mut doubled = self.doubled[block];
            if self.unusual[block] != doubled {
                return block;
            }
            while doubled != 0 {
                let entry = first_entry + (self.cell_ends[block] & (doubled - 1) & !doubled).count_ones();
                if tape.odd.last() != Some(&entry) {
                    tape.odd.push(entry);
                }
                doubled &= doubled - 1;
            }
            first_entry += self.cell_ends[block].count_ones();
        }
        BLOCKS
    }
}
