//! The places of a spreadsheet's cells.

use std::fmt;

use samovar_plugin_api::{Error, Result};

/// The most that a sheet has.
pub const COLUMNS: u32 = 16_384;

/// A cell, counted from 0. It is written as `B3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub row: u32,
    pub column: u32,
}

impl Address {
    /// Reads `B3` or `$b$3`.
    pub fn parse(text: &str) -> Result<Self> {
        let read = || {
            let (letters, digits) = text.trim().split_at(text.trim().find(|c: char| c.is_ascii_digit())?);
            let letters = letters.trim_matches('$');
            if letters.len() > 3 || !letters.bytes().all(|letter| letter.is_ascii_alphabetic()) {
                return None;
            }
            let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter & 31));
            let column = column.checked_sub(1).filter(|column| *column < COLUMNS)?;
            Some(Self { row: digits.parse::<u32>().ok()?.checked_sub(1)?, column })
        };
        read().ok_or_else(|| Error::new("this is not the name of a cell, such as `B3`").with_value(text))
    }

    /// The corners of `B3:D9`, or of a single cell.
    pub fn parse_range(text: &str) -> Result<(Self, Self)> {
        let (first, last) = text.split_once(':').unwrap_or((text, text));
        Ok((Self::parse(first)?, Self::parse(last)?))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut letters = Vec::new();
        push_letters(self.column, &mut letters);
        write!(out, "{}{}", String::from_utf8_lossy(&letters), u64::from(self.row) + 1)
    }
}

/// Appends the name of a column.
#[inline]
pub fn push_letters(column: u32, out: &mut Vec<u8>) {
    if column >= 26 {
        push_letters(column / 26 - 1, out);
    }
    out.push(b'A' + (column % 26) as u8);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn addresses_are_those_of_a_spreadsheet() {
        assert_eq!(["c7", "$C$7"].map(|text| Address::parse(text).unwrap()), [Address { row: 6, column: 2 }; 2]);
        assert_eq!(Address { row: 1_048_575, column: COLUMNS - 1 }.to_string(), "XFD1048576");
        for wrong in ["", "C", "7", "C0", "XFE1", "C7:D9", "ZZZZZZZZZZ1", "É1"] {
            assert!(Address::parse(wrong).is_err(), "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn an_address_is_read_as_it_is_written(row in 0..u32::MAX, column in 0..COLUMNS) {
            let address = Address { row, column };
            prop_assert_eq!(Address::parse(&address.to_string()).unwrap(), address);
        }
    }
}
