//! Why a text is no value. It costs nothing to make; the message is put together only for a row that is rejected.

use std::fmt;

/// Why a text could not be parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The text does not have the mask's form.
    Mismatch,
    /// Text follows the number.
    LeftOver,
    /// This many bytes follow the end of a date mask.
    AfterDate(usize),
    /// The number is too large for its type.
    OutOfRange,
    /// The digits after the last grouping symbol are no group, as in `12,34`.
    Grouping,
    /// An Integer has a fraction.
    Fraction,
    /// A part of a date is out of range, or contradicts another.
    NoSuchDate,
    /// The year has fewer digits than the mask asks for.
    ShortYear,
    /// The clocks skipped that time.
    SkippedTime,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mismatch => "it does not fit the mask",
            Self::LeftOver => "other text follows the number",
            Self::AfterDate(_) => "other text follows the date",
            Self::OutOfRange => "it is out of range",
            Self::Grouping => "the digits after the last grouping symbol are not a whole group",
            Self::Fraction => "it has a fraction",
            Self::NoSuchDate => "there is no such date or time",
            Self::ShortYear => "the year has fewer than four digits",
            Self::SkippedTime => "the clocks skipped that time",
        })
    }
}

impl std::error::Error for Fault {}
