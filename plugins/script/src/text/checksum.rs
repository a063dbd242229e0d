//! The Checksum step.

use std::fmt::Write;
use std::sync::Arc;

use md5::{Digest, Md5};
use samovar_plugin_api::arrow::array::builder::BinaryViewBuilder;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, BinaryViewArray, Int64Array};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, Field, MAIN, Output, Plan, Planner, Result, RowWise, Rows, Step, Template, Type,
};
use samovar_toolkit::columns::{Appender, TextBuilder};
use samovar_toolkit::writing::{Cells, Formatting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha1::Sha1;
use sha2::Sha256;

/// Appends a checksum or a digest of some fields, such as for telling which rows have changed.
///
/// It is taken of their texts in UTF-8, as Java prints them and whatever their masks: `12`, `10.0`, `true`, and a Date
/// to the second, as `Mon Feb 03 00:00:00 UTC 2020`. A Binary counts with its bytes.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Checksum {
    /// The fields, in order. Without any, all count.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    fields: Vec<String>,
    /// The name of the new field.
    into: Template,
    /// `crc32` and `adler32` give an Integer, and the others a digest.
    #[serde(default)]
    algorithm: Algorithm,
    /// How a digest is written.
    #[serde(default)]
    spelling: Spelling,
    /// The text between the values. The default is the control character U+001F, so that `ab`, `c` and `a`, `bc` differ.
    #[serde(default = "unit_separator")]
    separator: String,
    /// The text that stands for null.
    #[serde(default)]
    if_null: String,
}

fn unit_separator() -> String {
    "\u{1F}".to_owned()
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Algorithm {
    Crc32,
    Adler32,
    Md5,
    Sha1,
    #[default]
    Sha256,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Spelling {
    /// In small hexadecimal digits.
    #[default]
    Hex,
    /// As decimal bytes with `-` between them.
    Decimal,
    /// As a Binary.
    Binary,
    /// As Kettle's compatibility mode does on a UTF-8 system. That loses about half of the bytes, so it is only for
    /// matching values that are stored already.
    LossyHex,
}

impl Step for Checksum {
    const TYPE: &'static str = "checksum";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["CheckSum"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("The MD5 digest of one field.", "fields = [\"word\"]\nalgorithm = \"md5\"\ninto = \"hash\"")
                .given("word\nabc")
                .gives("word|hash\nabc|900150983cd24fb0d6963f7d28e17f72"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        use Algorithm::*;
        let algorithms = [("CRC32", Crc32), ("ADLER32", Adler32), ("MD5", Md5), ("SHA-1", Sha1), ("SHA-256", Sha256)];
        let algorithm = step.choice("checksumtype", &algorithms)?.unwrap_or(Crc32);
        step.choice("evaluationMethod", &[("NATIVE_STRINGS", ())])?;
        let hex = if step.flag_or("compatibilityMode", true) { Spelling::LossyHex } else { Spelling::Hex };
        let spelling = step.choice("resultType", &[("hexadecimal", hex), ("binary", Spelling::Binary)]);
        Ok(Self {
            fields: step.each("fields/field", |field| field.required("name"))?,
            into: step.required("resultfieldName")?,
            algorithm,
            spelling: match algorithm {
                Crc32 | Adler32 => Spelling::default(),
                _ => spelling.ok().flatten().unwrap_or(Spelling::Decimal),
            },
            separator: step.optional("fieldSeparatorString").unwrap_or_default(),
            if_null: if step.flag_or("oldChecksumBehaviour", true) { "null" } else { "" }.to_owned(),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut columns = planner.each(self.fields.iter().enumerate(), |planner, (number, name)| {
            planner.read(name).map_err(|error| error.with_key(format!("fields[{number}]")))
        })?;
        if columns.is_empty() {
            columns.extend((0..planner.fields().len()).map(|index| planner.read_at(MAIN, index)));
        }
        let sources = planner.each(columns, |_, column| match column.field.kind {
            Type::Binary => Ok(Source::Bytes(column.index)),
            _ => Cells::new(column.index, &column.field, Formatting::Java).map(Source::Text),
        })?;
        let kind = match (self.algorithm, self.spelling) {
            (Algorithm::Crc32 | Algorithm::Adler32, _) => Type::Integer,
            (_, Spelling::Binary) => Type::Binary,
            _ => Type::String,
        };
        let mut layout = planner.carried();
        let output = layout.make(Field::new(planner.text(&self.into)?, kind));
        Ok(Plan::row_wise(layout, move |_| Ok(Summer { step: self, sources, output })))
    }
}

enum Source {
    Bytes(usize),
    Text(Cells),
}

struct Summer {
    step: Checksum,
    sources: Vec<Source>,
    output: usize,
}

impl RowWise for Summer {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let columns = self.sources.iter().map(|source| match source {
            Source::Bytes(index) => Ok(batch.column(*index)?.as_binary_view().clone()),
            Source::Text(cells) => Ok(cells.text(batch, &mut out.rejects)?.to_binary_view()),
        });
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let (step, len) = (&self.step, batch.len);
        let column = match step.algorithm {
            Algorithm::Crc32 => integers(step.sums(&columns, len, crc32fast::hash)),
            Algorithm::Adler32 => integers(step.sums(&columns, len, adler2::adler32_slice)),
            Algorithm::Md5 => step.spelt(step.sums(&columns, len, |bytes| Md5::digest(bytes))),
            Algorithm::Sha1 => step.spelt(step.sums(&columns, len, |bytes| Sha1::digest(bytes))),
            Algorithm::Sha256 => step.spelt(step.sums(&columns, len, |bytes| Sha256::digest(bytes))),
        };
        out.emit(Rows::same().with(self.output, column));
        Ok(())
    }
}

impl Checksum {
    fn sums<T>(&self, columns: &[BinaryViewArray], len: usize, sum: impl Fn(&[u8]) -> T) -> impl Iterator<Item = T> {
        let mut message = Vec::new();
        (0..len).map(move |row| {
            message.clear();
            for (number, column) in columns.iter().enumerate() {
                if number > 0 {
                    message.extend(self.separator.bytes());
                }
                message.extend_from_slice(if column.is_null(row) {
                    self.if_null.as_bytes()
                } else {
                    column.value(row)
                });
            }
            sum(&message)
        })
    }

    fn spelt(&self, digests: impl Iterator<Item: AsRef<[u8]>>) -> ArrayRef {
        let spell = match self.spelling {
            Spelling::Hex => |digest: &[u8], out: &mut Appender| hex(digest.iter().copied(), b"0123456789abcdef", out),
            Spelling::Decimal => decimal,
            Spelling::LossyHex => lossy_hex,
            Spelling::Binary => {
                let mut column = BinaryViewBuilder::new();
                digests.for_each(|digest| column.append_value(digest));
                return Arc::new(column.finish());
            }
        };
        let mut column = TextBuilder::with_capacity(digests.size_hint().0);
        digests.for_each(|digest| column.push_with(|out| spell(digest.as_ref(), out)));
        column.finish()
    }
}

fn integers(sums: impl Iterator<Item = u32>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(sums.map(i64::from)))
}

fn hex(bytes: impl Iterator<Item = u8>, digits: &[u8; 16], out: &mut Appender) {
    let digit = |half: u8| char::from(digits[usize::from(half)] & 0x7F);
    bytes.for_each(|byte| [byte >> 4, byte & 15].into_iter().for_each(|half| out.push(digit(half))));
}

fn decimal(digest: &[u8], out: &mut Appender) {
    for (number, byte) in digest.iter().enumerate() {
        _ = write!(out, "{}{byte}", if number > 0 { "-" } else { "" });
    }
}

/// Reads the digest as UTF-8 as Java does, and writes the low byte of each UTF-16 unit.
fn lossy_hex(mut digest: &[u8], out: &mut Appender) {
    const REPLACEMENT: u8 = 0xFD;
    while let Some(chunk) = digest.utf8_chunks().next() {
        digest = &digest[chunk.valid().len()..];
        // To Java the bytes of a surrogate are one fault, and to Rust each is one.
        let faulty = match digest {
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] => 3,
            [0xED, 0xA0..=0xBF, ..] => 2,
            _ => chunk.invalid().len(),
        };
        digest = &digest[faulty..];
        let units = chunk.valid().encode_utf16().map(|unit| unit as u8);
        hex(units.chain((faulty > 0).then_some(REPLACEMENT)), b"0123456789ABCDEF", out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lossy_hex_has_one_replacement_for_each_fault_that_java_sees() {
        let mut column = TextBuilder::default();
        column.push_with(|out| lossy_hex(b"A\xFF\xC3\xA9\xED\xA0\x80\xE2\x82B\xF0\x9F\x98\x80\xED\xB0", out));
        assert_eq!(column.finish().as_string_view().value(0), "41FDE9FDFD423D00FD");
    }
}
