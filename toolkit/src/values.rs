//! Kettle's values: how text becomes a value and back, how one type becomes another, and how values compare.
//!
//! [`Parser`], [`Formatter`] and [`Conversion`] are made once from a field and then take whole columns. The masks
//! under them have a general path, and for the common masks a kernel that works on a word of text at a time. A kernel
//! may decline any value, which then takes the general path, so it changes the speed and never the result.

mod compare;
mod conversion;
mod date;
mod fault;
mod formatter;
mod number;
mod parser;
mod plain;
mod value;
mod words;

#[cfg(test)]
mod tests;

pub use bigdecimal::BigDecimal;

pub use compare::{Comparison, compare_numbers, compare_text, compare_text_ignoring_case, fold_case};
pub use conversion::{Conversion, big_number_of, number_of, round_to_integer};
pub use date::{DateMask, Leniency};
pub use fault::Fault;
pub use formatter::{Formatter, default_mask, java_double};
pub use number::{NumberMask, parse_big_number, short_integer, spell_integers};
pub use parser::{Conversions, Parser, Rules, trim, trimmed};
pub use plain::plain_as;
pub use value::{Value, stored_text};

pub use crate::columns::Cell;
