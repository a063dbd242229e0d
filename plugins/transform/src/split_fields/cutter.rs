//! Finds the parts of each value.

use std::ops::Range;

use samovar_plugin_api::arrow::array::{Array, ArrayRef, StringViewArray};
use samovar_toolkit::columns::{Pieces, split_at_ascii};

pub struct Cutter {
    pub delimiter: String,
    pub quote: String,
    /// One for each new field, or none if the parts are taken in order.
    pub prefixes: Vec<Prefix>,
}

pub struct Prefix {
    pub text: String,
    pub keep: bool,
}

impl Cutter {
    /// The text of each of `count` new fields, in which an empty or missing part is null.
    pub fn cut(&self, source: &StringViewArray, count: usize) -> Vec<ArrayRef> {
        if let (&[delimiter], "", []) = (self.delimiter.as_bytes(), self.quote.as_str(), &self.prefixes[..]) {
            return split_at_ascii(source, delimiter, count);
        }
        let mut columns: Vec<_> = (0..count).map(|_| Pieces::new(source)).collect();
        let mut parts = Vec::new();
        for row in 0..source.len() {
            let text = if source.is_valid(row) { source.value(row) } else { "" };
            self.find_parts(text, &mut parts);
            for (number, column) in columns.iter_mut().enumerate() {
                let part = match self.prefixes.get(number) {
                    Some(prefix) => prefix.find(text, &parts),
                    None => parts.get(number).cloned(),
                };
                column.push(row, part.unwrap_or_default());
            }
        }
        columns.into_iter().map(|column| column.into_builder().finish_empty_as_null()).collect()
    }

    fn find_parts(&self, text: &str, parts: &mut Vec<Range<usize>>) {
        parts.clear();
        let delimiters = (!self.delimiter.is_empty()).then(|| text.match_indices(&self.delimiter));
        let (mut start, mut piece, mut enclosed) = (0, 0, false);
        for end in delimiters.into_iter().flatten().map(|(at, _)| at).chain([text.len()]) {
            enclosed ^= !self.quote.is_empty() && text[piece..end].matches(&self.quote).count() % 2 == 1;
            piece = end + self.delimiter.len();
            if !enclosed {
                parts.push(start..end);
                start = piece;
            }
        }
    }
}

impl Prefix {
    fn find(&self, text: &str, parts: &[Range<usize>]) -> Option<Range<usize>> {
        let part = parts.iter().find(|part| text[part.start..part.end].starts_with(&self.text))?;
        Some(part.start + if self.keep { 0 } else { self.text.len() }..part.end)
    }
}
