//! The names of cells and sheets.

use std::fmt;

use samovar_plugin_api::{Error, Result};

/// A cell, counted from 0.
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
            Some(Self { row: digits.parse::<u32>().ok()?.checked_sub(1)?, column: column.checked_sub(1)? })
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
        write!(out, "{}{}", String::from_utf8_lossy(&letters), self.row + 1)
    }
}

pub fn push_letters(column: u32, out: &mut Vec<u8>) {
    if column >= 26 {
        push_letters(column / 26 - 1, out);
    }
    out.push(b'A' + (column % 26) as u8);
}

/// A cell such as `B3` or `'Style sheet'!B3`.
#[derive(Clone, Debug)]
pub struct Reference {
    pub sheet: Option<String>,
    pub address: Address,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Self> {
        let (sheet, cell) = text.rsplit_once('!').map_or((None, text), |(sheet, cell)| (Some(sheet), cell));
        let sheet = sheet.map(|name| name.trim_matches('\'').replace("''", "'"));
        Ok(Self { sheet, address: Address::parse(cell)? })
    }
}

/// Excel does not open a workbook that breaks these rules.
pub fn check_sheet_name(name: &str) -> Result<()> {
    let fault = if !(1..=31).contains(&name.encode_utf16().count()) {
        "the name of a sheet must have from 1 to 31 characters"
    } else if name.contains(|c: char| c.is_control() || r"\/?*[]:".contains(c)) {
        r"the name of a sheet cannot hold a control character or any of \ / ? * [ ] :"
    } else if name.starts_with('\'') || name.ends_with('\'') {
        "the name of a sheet cannot start or end with an apostrophe"
    } else {
        return Ok(());
    };
    Err(Error::new(fault).with_value(name))
}
