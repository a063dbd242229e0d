//! The steps that read records of one length in bytes.
//!
//! A file's records are taken in order and put back to back in a [`Batch`], which is cut into columns on any core.

mod dbase;
mod fixed_input;
mod taken;

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::{Error, Locate, Place, Reject, Result};
use samovar_reading::{ReadField, Records};
use samovar_toolkit::columns::{SharedText, TextBuilder};
use samovar_toolkit::encoding::Encoding;

pub use dbase::DbaseInput;
pub use fixed_input::FixedInput;

/// What all records of a file have in common.
struct Form {
    file: String,
    len: usize,
    encoding: Encoding,
}

struct Batch {
    form: Arc<Form>,
    bytes: Buffer,
    /// The line of each record, or its number.
    lines: Vec<u64>,
    /// The bytes, if they need no decoding.
    text: Option<SharedText>,
}

impl Form {
    fn decode(&self, bytes: &[u8], out: &mut String) -> Result<()> {
        if self.encoding.is_ascii_compatible()
            && bytes.is_ascii()
            && let Ok(text) = str::from_utf8(bytes)
        {
            out.push_str(text);
            return Ok(());
        }
        self.encoding.decode_into(bytes, out).map_err(|_| {
            Error::new(format!("the value is not valid {}", self.encoding.name()))
                .with_value(String::from_utf8_lossy(bytes))
                .with_help(
                    "set `encoding` to the one that the file was saved in, and see that no width cuts a character",
                )
        })
    }
}

impl Batch {
    fn new(form: Arc<Form>, bytes: Vec<u8>, lines: Vec<u64>) -> Self {
        let is_plain = form.encoding.is_utf8() || (form.encoding.is_single_byte() && bytes.is_ascii());
        let bytes = Buffer::from_vec(bytes);
        let text = is_plain.then(|| SharedText::validate(bytes.clone()).ok()).flatten();
        Self { form, bytes, lines, text }
    }

    fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.form.len)
    }

    /// The column of a field whose text is at `place` in each record.
    fn cut(&self, read: &ReadField, place: impl Fn(&[u8]) -> Range<usize>, rejects: &mut Vec<Reject>) -> ArrayRef {
        if let Some(text) = self.text.as_ref().filter(|_| !read.cleans()) {
            let starts = (0..).step_by(self.form.len);
            let shifted = |(start, place): (usize, Range<usize>)| start + place.start..start + place.end;
            let ranges: Vec<_> = starts.zip(self.records().map(&place)).map(shifted).collect();
            if ranges.iter().all(|range| text.as_str().get(range.clone()).is_some()) {
                return read.parser.ranges(text, ranges.into_iter(), rejects);
            }
        }
        self.spelt(read, |_, record, out| self.form.decode(&record[place(record)], out), rejects)
    }

    /// The column of a field whose text `spell` writes, given the row and its record.
    fn spelt(
        &self,
        read: &ReadField,
        spell: impl Fn(usize, &[u8], &mut String) -> Result<()>,
        rejects: &mut Vec<Reject>,
    ) -> ArrayRef {
        let (mut texts, mut text) = (TextBuilder::with_capacity(self.lines.len()), String::new());
        for (row, record) in self.records().enumerate() {
            text.clear();
            if let Err(error) = spell(row, record, &mut text) {
                rejects.push(Reject { row, error: error.with_field(&read.field.name) });
                text.clear();
            }
            texts.push(read.cleaned(&text));
        }
        read.parser.strings(&texts.finish_empty_as_null(), rejects)
    }

    fn into_records(self, columns: Vec<Option<ArrayRef>>, rejects: Vec<Reject>) -> Records {
        Records { len: self.lines.len(), columns, rejects, places: Some(Arc::new(self)), ..Records::default() }
    }
}

impl Locate for Batch {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let Form { file, len, encoding } = &*self.form;
        let place = |row: usize| {
            let record = &self.bytes[row * len..][..*len];
            let text = encoding.decode(record).unwrap_or_else(|_| String::from_utf8_lossy(record));
            Place { file: file.clone(), line: self.lines[row], text: text.into_owned() }
        };
        rows.iter().map(|&row| place(row as usize)).collect()
    }
}
