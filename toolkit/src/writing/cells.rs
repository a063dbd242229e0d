//! The text of the fields that a step writes.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Float64Type;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, StringViewArray};
use samovar_plugin_api::{Batch, Field, Format, Reject, Result, Trim, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::columns::{Appender, Pieces, TextBuilder, cells};
use crate::values::{Conversion, java_double, trimmed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Formatting {
    /// A listed field keeps the settings that it does not give anew, and a number with no mask has all its digits.
    #[default]
    Exact,
    /// A listed field has only the settings that it gives, and a number with no mask gets Kettle's default one.
    Kettle,
    /// Masks and lengths are ignored, and values are written as Java prints them.
    Java,
}

impl Formatting {
    /// The field with the format under which it is written, given what the step's list says of it.
    pub fn apply(self, field: &Field, listed: Option<&Format>) -> Field {
        let own = field.format.clone();
        let mut format = match listed.cloned() {
            None => own,
            Some(listed) => {
                let (locale, time_zone) = (own.locale.clone(), own.time_zone.clone());
                let kept = Format { locale, time_zone, encoding: own.encoding.clone(), ..Format::default() };
                overlay(listed, if self == Self::Exact { own } else { kept })
            }
        };
        let sized = listed.is_some_and(|listed| listed.zero_pad);
        if self == Self::Exact && field.kind.is_numeric() && format.mask.is_none() && !sized {
            format.zero_pad = false;
            /// No float has more decimals in its shortest form.
            const ALL_DECIMALS: usize = 340;
            format.mask = (field.kind == Type::Number).then(|| format!("0.0{}", "#".repeat(ALL_DECIMALS)));
        }
        field.clone().with_format(format)
    }
}

fn overlay(over: Format, under: Format) -> Format {
    Format {
        mask: over.mask.or(under.mask),
        decimal: over.decimal.or(under.decimal),
        grouping: over.grouping.or(under.grouping),
        currency: over.currency.or(under.currency),
        length: over.length.or(under.length),
        precision: over.precision.or(under.precision),
        trim: if over.trim == Trim::None { under.trim } else { over.trim },
        locale: over.locale.or(under.locale),
        time_zone: over.time_zone.or(under.time_zone),
        encoding: over.encoding.or(under.encoding),
        ..over
    }
}

type ToText = Box<dyn Fn(&ArrayRef, &mut Vec<Reject>) -> ArrayRef + Send + Sync>;

/// Gives one input column as text.
pub struct Cells {
    index: usize,
    to_text: ToText,
}

impl Cells {
    /// The column at `index` of a batch, written as `field`.
    pub fn new(index: usize, field: &Field, formatting: Formatting) -> Result<Self> {
        let with = |format: Format| Self::formatted(index, &field.clone().with_format(format));
        let masked = |mask: &str| with(Format { mask: Some(mask.into()), ..Format::default() });
        match (formatting, field.kind) {
            (Formatting::Exact, Type::BigNumber) if field.format.mask.is_none() && !field.format.zero_pad => {
                let point = field.format.decimal.as_deref().and_then(|symbol| symbol.chars().next());
                Ok(point.filter(|point| *point != '.').into_iter().fold(Self::verbatim(index), |cells, point| {
                    cells.map(move |cell, out| cell.chars().for_each(|c| out.push(if c == '.' { point } else { c })))
                }))
            }
            (Formatting::Exact | Formatting::Kettle, _) => Self::formatted(index, field),
            (Formatting::Java, Type::String | Type::BigNumber) => Ok(Self::verbatim(index)),
            (Formatting::Java, Type::Integer | Type::Binary) => with(Format::default()),
            (Formatting::Java, Type::Boolean) => with(Format { length: Some(5), ..Format::default() }),
            (Formatting::Java, Type::Number) => Ok(Self { index, to_text: Box::new(|column, _| java_numbers(column)) }),
            (Formatting::Java, Type::Date) => masked("EEE MMM dd HH:mm:ss z yyyy"),
            (Formatting::Java, Type::Timestamp) => Ok(masked("yyyy-MM-dd HH:mm:ss.SSSSSSSSS")?.map(|cell, out| {
                let short = cell.trim_end_matches('0');
                out.push_str(if short.ends_with('.') { &cell[..=short.len()] } else { short });
            })),
        }
    }

    /// A column that is text already.
    pub fn verbatim(index: usize) -> Self {
        Self { index, to_text: Box::new(|column, _| column.clone()) }
    }

    pub(super) fn formatted(index: usize, field: &Field) -> Result<Self> {
        if field.kind == Type::String {
            return Ok(Self::verbatim(index));
        }
        let conversion = Conversion::new(field, Type::String)?;
        Ok(Self { index, to_text: Box::new(move |column, rejects| conversion.column(column, rejects)) })
    }

    /// Takes white space off the `sides` of each cell.
    pub fn trimmed(self, sides: Trim) -> Self {
        if sides == Trim::None {
            return self;
        }
        let to_text = move |column: &ArrayRef, rejects: &mut Vec<Reject>| {
            let column = (self.to_text)(column, rejects);
            let texts = column.as_string_view();
            if cells(texts).all(|cell| trimmed(cell.bytes(), sides).len() == cell.len()) {
                return column;
            }
            let mut pieces = Pieces::new(texts);
            for (row, cell) in cells(texts).enumerate() {
                pieces.push(row, trimmed(cell.bytes(), sides));
            }
            pieces.into_builder().finish()
        };
        Self { index: self.index, to_text: Box::new(to_text) }
    }

    /// Rewrites each cell that is not empty.
    pub fn map(self, rewrite: impl Fn(&str, &mut Appender) + Send + Sync + 'static) -> Self {
        self.map_values(move |cell, out| {
            if !cell.is_empty() {
                rewrite(cell, out);
            }
        })
    }

    /// Rewrites each cell that is not null.
    pub fn map_values(self, rewrite: impl Fn(&str, &mut Appender) + Send + Sync + 'static) -> Self {
        let to_text = move |column: &ArrayRef, rejects: &mut Vec<Reject>| {
            let column = (self.to_text)(column, rejects);
            let mut texts = TextBuilder::with_capacity(column.len());
            for cell in column.as_string_view() {
                match cell {
                    None => texts.push(""),
                    Some(cell) => texts.push_with(|out| rewrite(cell, out)),
                }
            }
            texts.finish()
        };
        Self { index: self.index, to_text: Box::new(to_text) }
    }

    /// A value that cannot be written is added to `rejects`.
    pub fn text(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<StringViewArray> {
        Ok((self.to_text)(batch.column(self.index)?, rejects).as_string_view().clone())
    }
}

fn java_numbers(column: &ArrayRef) -> ArrayRef {
    let (mut texts, mut text) = (TextBuilder::with_capacity(column.len()), Vec::new());
    for number in column.as_primitive::<Float64Type>() {
        text.clear();
        number.inspect(|number| java_double(*number, &mut text));
        texts.push(&String::from_utf8_lossy(&text));
    }
    texts.finish()
}
