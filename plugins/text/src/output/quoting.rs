//! Separators and quotes: the header, and the slot of each column in a line.

use memchr::memmem::Finder;
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::writing::Slot;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::FileColumn;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AlwaysQuote {
    /// Only what needs it.
    Nothing,
    /// The names of String fields in the header.
    NamesOfStrings,
    /// The names and values of String fields.
    Strings,
    /// All names and values.
    Everything,
}

pub struct Dialect {
    pub separator: String,
    pub quote: String,
    pub line_end: &'static str,
    pub when_needed: bool,
    pub always: AlwaysQuote,
    /// A lone column is lines of text.
    pub as_lines: bool,
}

impl Dialect {
    pub fn header(&self, columns: &[FileColumn]) -> Result<String> {
        let name = |column: &FileColumn| {
            let forced = match self.always {
                AlwaysQuote::Nothing => false,
                AlwaysQuote::NamesOfStrings | AlwaysQuote::Strings => column.kind == Type::String,
                AlwaysQuote::Everything => true,
            };
            written(&self.slot(&column.name, forced, self.triggers(true, false)), &column.name)
        };
        Ok(columns.iter().map(name).collect::<Result<Vec<_>>>()?.join(&self.separator) + self.line_end)
    }

    pub fn slots(&self, columns: &[FileColumn]) -> Result<Vec<Slot>> {
        let lone = columns.len() == 1;
        let slot = |(position, column): (usize, &FileColumn)| {
            let is_string = column.kind == Type::String;
            let forced = self.always == AlwaysQuote::Everything || (self.always == AlwaysQuote::Strings && is_string);
            let mut slot = self.slot(&column.name, forced, self.triggers(is_string, lone && self.as_lines));
            slot.empty = written(&slot, &column.if_null)?;
            if slot.empty.is_empty() && lone && self.when_needed && !self.as_lines {
                // A reader would skip an empty line.
                slot.empty = self.quote.repeat(2);
            }
            slot.end_with(if position + 1 == columns.len() { self.line_end } else { &self.separator });
            Ok(slot)
        };
        columns.iter().enumerate().map(slot).collect()
    }

    /// The texts that make a value need quotes.
    fn triggers(&self, is_string: bool, as_lines: bool) -> Vec<&str> {
        let mut triggers = match (self.when_needed && !self.quote.is_empty(), as_lines, is_string) {
            (false, ..) | (true, true, false) => Vec::new(),
            (true, true, true) => vec![self.separator.as_str(), &self.quote],
            (true, false, _) => vec![self.separator.as_str(), &self.quote, "\n", "\r"],
        };
        triggers.retain(|trigger| !trigger.is_empty());
        triggers
    }

    fn slot(&self, field: &str, forced: bool, triggers: Vec<&str>) -> Slot {
        let forced = forced && !self.quote.is_empty();
        let (around, triggers) = if forced { (self.quote.as_str(), vec![self.quote.as_str()]) } else { ("", triggers) };
        let special = triggers.iter().filter_map(|trigger| trigger.bytes().next()).collect();
        let triggers: Vec<Finder> = triggers.into_iter().map(|trigger| Finder::new(trigger).into_owned()).collect();
        let quote = Finder::new(&self.quote).into_owned();
        let escape = move |cell: &str, out: &mut Vec<u8>| {
            let cell = cell.as_bytes();
            if forced {
                double_quotes(cell, &quote, out);
            } else if triggers.iter().any(|trigger| trigger.find(cell).is_some()) {
                out.extend_from_slice(quote.needle());
                double_quotes(cell, &quote, out);
                out.extend_from_slice(quote.needle());
            } else {
                out.extend_from_slice(cell);
            }
            Ok(())
        };
        let (open, close) = (around.to_owned(), around.to_owned());
        Slot { field: field.to_owned(), open, close, empty: String::new(), special, escape: Box::new(escape) }
    }
}

fn double_quotes(mut cell: &[u8], quote: &Finder, out: &mut Vec<u8>) {
    while let Some(at) = quote.find(cell) {
        let (through, rest) = cell.split_at(at + quote.needle().len());
        out.extend_from_slice(through);
        out.extend_from_slice(quote.needle());
        cell = rest;
    }
    out.extend_from_slice(cell);
}

fn written(slot: &Slot, cell: &str) -> Result<String> {
    let mut text = Vec::new();
    slot.write(cell, &mut text)?;
    String::from_utf8(text).map_err(Error::new)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use samovar_plugin_api::arrow::array::StringViewArray;
    use samovar_toolkit::writing::{Encoded, encode_rows};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn the_csv_crate_reads_back_what_was_written(
            separator in "[,;|\t]",
            quote in "[\"']",
            line_end in prop::sample::select(&["\n", "\r\n"][..]),
            always in prop::sample::select(&[AlwaysQuote::Nothing, AlwaysQuote::Everything][..]),
            width in 1..=3usize,
            rows in prop::collection::vec(prop::array::uniform3("[a-z]{0,40}|[a é,;|\t\"'\r\n]{0,6}|[a-z,\"]{20,70}"), 1..20),
        ) {
            let mut reader = csv::ReaderBuilder::new();
            reader.has_headers(false).delimiter(separator.as_bytes()[0]).quote(quote.as_bytes()[0]);
            let dialect = Dialect { separator, quote, line_end, when_needed: true, always, as_lines: false };
            let column = |_| FileColumn { name: "a".into(), kind: Type::String, if_null: String::new() };
            let slots = dialect.slots(&(0..width).map(column).collect::<Vec<_>>()).unwrap();
            let cells = |index: usize| StringViewArray::from_iter_values(rows.iter().map(|row| &row[index]));
            let mut text = Encoded::default();
            encode_rows(&slots, &(0..width).map(cells).collect::<Vec<_>>(), &mut text, &mut Vec::new());

            let read: Vec<_> = reader.from_reader(&text.bytes[..]).into_records().map(Result::unwrap).collect();
            prop_assert_eq!(read, rows.iter().map(|row| &row[..width]).map(csv::StringRecord::from).collect::<Vec<_>>());
        }
    }
}
