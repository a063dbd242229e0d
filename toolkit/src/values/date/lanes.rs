//! Columns of dates with no time, such as `yyyy-MM-dd`. A text is two words here, and nothing branches on it, so vector
//! instructions read or write many at once.

use super::kernel::{FOUR_DIGIT_YEARS, common_length};
use crate::calendar::{DAYS_TO_1970, MILLIS_PER_DAY, civil_from_day_number, day_number};
use crate::columns::{Spelling, TextBuilder};
use crate::values::Cell;
use crate::values::words::HIGH_BITS;

/// The fields are those of [`Template`](super::kernel::Template), as words.
#[derive(Clone, Copy)]
pub(in crate::values) struct DayTemplate {
    pub(super) text: [u64; 2],
    pub(super) room: [u64; 2],
    pub(super) used: [u64; 2],
    pub(super) width: usize,
    /// The bits before the year, the month and the day.
    pub(super) shifts: [u32; 3],
}

impl DayTemplate {
    /// What a view holds in itself.
    pub const MAX_WIDTH: usize = 12;

    /// The two words that [`read`](Self::read) takes: the text, with its length in the half of the second that is free.
    #[inline(always)]
    pub fn words(cell: Cell) -> [u64; 2] {
        let head = u128::from_le_bytes(cell.head());
        [head as u64, u64::from((head >> 64) as u32) | (cell.len().min(u32::MAX as usize) as u64) << 32]
    }

    /// The local milliseconds, and whether the text was such a date. The 29th of February is left to the general path.
    #[inline(always)]
    pub fn read(&self, words: [u64; 2]) -> (i64, bool) {
        let (low, high) = ((words[0] ^ self.text[0]) & self.used[0], (words[1] ^ self.text[1]) & self.used[1]);
        let strangers = (low.wrapping_add(self.room[0]) | low | high.wrapping_add(self.room[1]) | high) & HIGH_BITS;
        let digits = |shift: u32| {
            let from_high = high.unbounded_shl(64_u32.wrapping_sub(shift)) | high.unbounded_shr(shift.wrapping_sub(64));
            (low.unbounded_shr(shift) | from_high) as u32
        };
        let pair = |digits: u32| 10 * (digits & 0xF) + (digits >> 8 & 0xF);
        let year = 100 * pair(digits(self.shifts[0])) + pair(digits(self.shifts[0]) >> 16);
        let (month, day) = (pair(digits(self.shifts[1])), pair(digits(self.shifts[2])));
        let exists = (year > 0) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < common_length(month));
        let local = (i64::from(day_number(year, month, day)) - DAYS_TO_1970) * MILLIS_PER_DAY;
        (local, exists & (strangers == 0) & (words[1] >> 32 == self.width as u64))
    }

    /// The texts of these local times, if all their years have four digits.
    pub fn column(&self, locals: impl Iterator<Item = i64>) -> Option<TextBuilder> {
        let mut in_range = true;
        let number = |local: i64| {
            in_range &= FOUR_DIGIT_YEARS.contains(&local);
            (local.wrapping_add(DAYS_TO_1970 * MILLIS_PER_DAY) as u64 / MILLIS_PER_DAY as u64) as u32
        };
        let numbers: Vec<u32> = locals.map(number).collect();
        let template = *self;
        in_range.then(|| {
            TextBuilder::spelling(
                &numbers,
                #[inline(always)]
                |number| template.write(number),
                |_, _| (),
            )
        })
    }

    #[inline(always)]
    fn write(&self, number: u32) -> Spelling {
        let (year, month, day) = civil_from_day_number(number);
        let pair = |number: u32| {
            let tens = (number * 103) >> 10;
            tens | number.wrapping_sub(10 * tens) << 8
        };
        let mut text = self.text;
        let mut put = |digits: u32, shift: u32| {
            let digits = u64::from(digits);
            text[0] |= digits.unbounded_shl(shift);
            text[1] |= digits.unbounded_shr(64_u32.wrapping_sub(shift)) | digits.unbounded_shl(shift.wrapping_sub(64));
        };
        put(pair(year / 100) | pair(year % 100) << 16, self.shifts[0]);
        put(pair(month), self.shifts[1]);
        put(pair(day), self.shifts[2]);
        Spelling { low: text[0], high: text[1], len: self.width as u64 }
    }
}
