//! Puts records in the order of their keys, looking at each record as seldom as it can.
//!
//! An entry is a record's offset under as many bits of its key as fit a word. Only bits in which the records differ are
//! taken, so shared prefixes, the high bits of digits and the like cost nothing. Entries that tie are then sorted by the
//! bits that follow. Keys are distinct and none starts with another, so the bytes past a key's end never decide.

use samovar_toolkit::keys::{first_block, prefetch};

use super::records::Record;

/// Up to this many records are sorted by comparing their keys.
const FEW: usize = 8;
/// From this many entries on, counting is faster than comparing.
const MANY: usize = 1024;
const DIGIT_BITS: u32 = 11;

/// Sorts `offsets`, which are those of records in `buffer` and have at most `offset_bits` bits.
pub fn sort(buffer: &[u8], offsets: &mut [u64], spare: &mut Vec<u64>, offset_bits: u32) {
    let offset_mask = (1 << offset_bits) - 1;
    let key = |offset: u64| Record::at(&buffer[offset as usize..]).placed_key();
    let mut pending = vec![(0..offsets.len(), 0)];
    while let Some((range, depth)) = pending.pop() {
        if let Some((ahead, depth)) = pending.iter().nth_back(3) {
            offsets[ahead.clone()].iter().take(FEW).for_each(|offset| prefetch(buffer.get(*offset as usize + depth)));
        }
        let entries = &mut offsets[range.clone()];
        if entries.len() <= FEW {
            entries.sort_unstable_by_key(|offset| key(*offset));
            continue;
        }
        if depth >= key(entries[0]).len() {
            continue;
        }

        let window =
            |offset: u64| u128::from_le_bytes(first_block(&Record::at(&buffer[offset as usize..]).body()[depth..]));
        let (first, mut varying) = (window(entries[0]), 0);
        for (index, offset) in entries.iter().enumerate() {
            prefetch(entries.get(index + 16).and_then(|ahead| buffer.get(*ahead as usize + depth)));
            varying |= window(*offset) ^ first;
        }
        if varying == 0 {
            pending.push((range, depth + 16));
            continue;
        }
        let chosen = Bits::first_of(varying.swap_bytes(), 64 - offset_bits);
        for entry in entries.iter_mut() {
            *entry |= chosen.of(window(*entry).swap_bytes()) << offset_bits;
        }
        if entries.len() < MANY || entries.is_sorted() {
            entries.sort_unstable();
        } else {
            sort_by_counting(entries, spare, offset_bits, chosen.count);
        }

        let (before, mut start) = (pending.len(), range.start);
        for tie in entries.chunk_by(|left, right| (left ^ right) >> offset_bits == 0) {
            if tie.len() > 1 {
                pending.push((start..start + tie.len(), depth + chosen.whole_bytes));
            }
            start += tie.len();
        }
        pending[before..].reverse();
        entries.iter_mut().for_each(|entry| *entry &= offset_mask);
    }
}

/// Some bits of a window of 16 bytes.
struct Bits {
    /// For the high and the low half, each stretch of chosen bits: its mask, and how far to rotate it to the right.
    stretches: [Vec<(u64, u32)>; 2],
    count: u32,
    /// How many of the window's first bytes are the same wherever these bits are.
    whole_bytes: usize,
}

impl Bits {
    /// The highest bits of `varying`, and no more than `most`.
    fn first_of(varying: u128, most: u32) -> Self {
        let (mut chosen, mut dropped) = (varying, 0);
        while chosen.count_ones() > most {
            dropped = chosen & chosen.wrapping_neg();
            chosen ^= dropped;
        }
        let (mut stretches, mut count) = ([Vec::new(), Vec::new()], 0);
        for (half, mut left) in [(1, chosen as u64), (0, (chosen >> 64) as u64)] {
            while left != 0 {
                let start = left.trailing_zeros();
                let mask = left & !left.wrapping_add(1 << start);
                stretches[half].push((mask, start.wrapping_sub(count) % 64));
                (left, count) = (left ^ mask, count + mask.count_ones());
            }
        }
        Self { stretches, count, whole_bytes: dropped.leading_zeros() as usize / 8 }
    }

    /// The bits side by side, at the low end.
    #[inline(always)]
    fn of(&self, window: u128) -> u64 {
        let mut bits = 0;
        for (stretches, half) in self.stretches.iter().zip([(window >> 64) as u64, window as u64]) {
            for (mask, turn) in stretches {
                bits |= (half & mask).rotate_right(*turn);
            }
        }
        bits
    }
}

/// Sorts by the `count` bits from `lowest` up, a digit at a time from the lowest.
fn sort_by_counting(entries: &mut [u64], spare: &mut Vec<u64>, lowest: u32, count: u32) {
    const DIGITS: usize = 1 << DIGIT_BITS;
    spare.resize(spare.len().max(entries.len()), 0);
    let passes = count.div_ceil(DIGIT_BITS);
    let (mut to, mut from) = (&mut spare[..entries.len()], entries);
    let digit = |entry: u64, pass: usize| (entry >> (lowest + pass as u32 * DIGIT_BITS)) as usize & (DIGITS - 1);
    let mut counts = vec![[0u32; DIGITS]; passes as usize];
    for entry in &*from {
        for (pass, counts) in counts.iter_mut().enumerate() {
            counts[digit(*entry, pass)] += 1;
        }
    }
    for (pass, places) in counts.iter_mut().enumerate() {
        let mut total = 0;
        for place in places.iter_mut() {
            total += std::mem::replace(place, total);
        }
        for entry in &*from {
            let place = &mut places[digit(*entry, pass)];
            let at = std::mem::replace(place, *place + 1);
            to[at as usize] = *entry;
        }
        (to, from) = (from, to);
    }
    if passes % 2 == 1 {
        to.copy_from_slice(from);
    }
}
