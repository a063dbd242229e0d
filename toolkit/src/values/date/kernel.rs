//! Masks in which every part is a number at a fixed place, such as `dd.MM.yyyy HH:mm` or `yyyyMMdd`.

use super::Tail;
use super::lanes::DayTemplate;
use super::pattern::{Part, Token};
use crate::calendar::{MILLIS_PER_DAY, NANOS_PER_MILLI, civil_from_days, days_from_civil, days_in_month, split_day};
use crate::values::Cell;
use crate::values::words::{DIGIT_ROOM, HIGH_BITS, append};

/// The bytes that are worked on. The text is shorter by two, so that absent parts can be read and written there.
const ROOM: usize = 32;
const ABSENT: u8 = ROOM as u8 - 2;

/// The milliseconds of the years 1 to 9999.
pub(super) const FOUR_DIGIT_YEARS: std::ops::Range<i64> = -62_135_596_800_000..253_402_300_800_000;

static PAIRS: [[u8; 2]; 128] = {
    let mut pairs = [[0; 2]; 128];
    let mut number = 0;
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

#[derive(Clone, Debug)]
pub(super) struct Template {
    /// The literals, with `0` where a digit goes.
    text: [u8; ROOM],
    /// What may be added to each byte's difference from `text` without reaching the high bit.
    room: [u8; ROOM],
    /// All bits within the width.
    used: [u8; ROOM],
    width: usize,
    /// Where year, month, day, hour, minute, second and the fraction start.
    places: [u8; 7],
    fraction_digits: usize,
    has_time: bool,
}

impl Template {
    pub fn of(tokens: &[Token]) -> Option<Self> {
        let (mut text, mut room, mut places, mut fraction_digits) = (Vec::new(), Vec::new(), [ABSENT; 7], 0);
        for token in tokens {
            let (index, width) = match *token {
                // A digit in a literal would be read as part of the number before it.
                Token::Literal(ref literal) if !literal.contains(|c: char| c.is_ascii_digit()) => {
                    text.extend(literal.bytes());
                    room.resize(text.len(), 0x7F);
                    continue;
                }
                Token::Number(Part::Year, 4) => (0, 4),
                Token::Number(Part::Milli, width @ 3) | Token::Number(Part::Fraction, width) => {
                    fraction_digits = width;
                    (6, width)
                }
                Token::Number(part, 2) if part != Part::Year => (slot_of(part)?, 2),
                _ => return None,
            };
            if std::mem::replace(&mut places[index], u8::try_from(text.len()).ok()?) != ABSENT {
                return None;
            }
            text.resize(text.len() + width, b'0');
            room.resize(text.len(), DIGIT_ROOM);
        }
        // Whitespace at an end is left to the general path, which sees the text after it is trimmed.
        let width = text.len();
        let fits = width <= ABSENT.into() && !places[..3].contains(&ABSENT) && text.trim_ascii().len() == width;
        let filled = |bytes: &[u8]| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
        fits.then(|| Self {
            text: filled(&text),
            room: filled(&room),
            used: filled(&vec![0xFF; width]),
            width,
            places,
            fraction_digits,
            has_time: places[3..] != [ABSENT; 4],
        })
    }

    /// The same mask for whole columns, if it is a date alone and short enough.
    pub fn for_days(&self) -> Option<DayTemplate> {
        let words = |bytes: &[u8; ROOM]| [word(bytes, 0), word(bytes, 8)];
        let [year, month, day, ..] = self.places.map(|place| 8 * u32::from(place));
        (!self.has_time && self.width <= DayTemplate::MAX_WIDTH && self.text.is_ascii()).then(|| DayTemplate {
            text: words(&self.text),
            room: words(&self.room),
            used: words(&self.used),
            width: self.width,
            shifts: [year, month, day],
        })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The local milliseconds and the nanoseconds past them, if every part has all its digits and is in range.
    #[inline(always)]
    pub fn read(&self, cell: Cell, tail: Tail) -> Option<(i64, u32)> {
        if cell.len() != self.width {
            cell.bytes().get(self.width..).filter(|rest| !rest[0].is_ascii_digit() && tail.allows(rest))?;
        }
        let head = cell.head::<ROOM>();
        let (mut values, mut strangers) = ([0; ROOM], 0);
        for at in [0, 8, 16, 24] {
            if at < 16 || self.width > 16 {
                let differences = (word(&head, at) ^ word(&self.text, at)) & word(&self.used, at);
                strangers |= differences.wrapping_add(word(&self.room, at)) | differences;
                values[at..at + 8].copy_from_slice(&differences.to_le_bytes());
            }
        }
        if strangers & HIGH_BITS != 0 {
            return None;
        }
        let digit = |at: u8| u32::from(values[usize::from(at) % ROOM]);
        let pair = |at: u8| 10 * digit(at) + digit(at + 1);
        let [year, month, day, hour, minute, second, fraction] = self.places;
        let (year, month, day) = (100 * pair(year) + pair(year + 2), pair(month), pair(day));
        if !self.has_time {
            return Some((local_millis([year, month, day, 0, 0, 0])?, 0));
        }
        let local = local_millis([year, month, day, pair(hour), pair(minute), pair(second)])?;
        if self.fraction_digits == 0 {
            return Some((local, 0));
        }
        let mut nanos = 0;
        if self.fraction_digits > 3 {
            for place in 3..9 {
                nanos = 10 * nanos + if place < self.fraction_digits { digit(fraction + place as u8) } else { 0 };
            }
        }
        Some((local + i64::from(10 * pair(fraction) + digit(fraction + 2)), nanos))
    }

    /// Returns `false`, having written nothing, for a year that has not four digits.
    #[inline(always)]
    pub fn write(&self, local: i64, nanos: u32, out: &mut Vec<u8>) -> bool {
        if !FOUR_DIGIT_YEARS.contains(&local) {
            return false;
        }
        let (days, millis) = split_day(local);
        let (year, month, day) = civil_from_days(days);
        append(
            out,
            #[inline(always)]
            |room: &mut [u8; ROOM + 1]| {
                room[..ROOM].copy_from_slice(&self.text);
                let mut put = |at: u8, number: u32| {
                    room[usize::from(at) % ROOM..][..2].copy_from_slice(&PAIRS[number as usize % PAIRS.len()]);
                };
                let places = self.places;
                put(places[0], year as u32 / 100);
                put(places[0] + 2, year as u32 % 100);
                put(places[1], month);
                put(places[2], day);
                if self.has_time {
                    put(places[3], millis / 3_600_000);
                    put(places[4], millis / 60_000 % 60);
                    put(places[5], millis / 1000 % 60);
                    let mut rest = u64::from(millis % 1000 * NANOS_PER_MILLI as u32 + nanos);
                    for digit in &mut room[places[6].into()..][..self.fraction_digits] {
                        (*digit, rest) = (b'0' + (rest / 100_000_000) as u8, rest % 100_000_000 * 10);
                    }
                }
                self.width
            },
        );
        true
    }
}

#[inline(always)]
fn word(bytes: &[u8; ROOM], at: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[at / 8])
}

/// The position of a part among those of [`local_millis`].
pub(super) fn slot_of(part: Part) -> Option<usize> {
    [Part::Year, Part::Month, Part::Day, Part::Hour0To23, Part::Minute, Part::Second]
        .iter()
        .position(|known| *known == part)
}

/// The length of a month in a common year, with no branch on the month.
#[inline(always)]
pub(super) fn common_length(month: u32) -> u32 {
    30 + ((month ^ (month >> 3)) & 1) - 2 * u32::from(month == 2)
}

/// The local milliseconds, if every part is in range.
#[inline(always)]
pub(super) fn local_millis([year, month, day, hour, minute, second]: [u32; 6]) -> Option<i64> {
    let in_range = (year > 0) & (month.wrapping_sub(1) < 12) & (hour < 24) & (minute < 60) & (second < 60);
    if !in_range || (day.wrapping_sub(1) >= common_length(month) && day != days_in_month(year as i32, month)) {
        return None;
    }
    Some(
        days_from_civil(year as i32, month, day) * MILLIS_PER_DAY
            + i64::from(((hour * 60 + minute) * 60 + second) * 1000),
    )
}
