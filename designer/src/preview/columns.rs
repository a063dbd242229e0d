//! Collected rows as the columns of a reply.

use std::borrow::Cow;

use samovar_designer_api::{Column, Field};
use samovar_engine::{Collected, blank_secrets};
use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray};
use samovar_plugin_api::{Result, Type};
use samovar_toolkit::values::Value;

use super::histogram::{self, Summary};

/// How much of a value is shown.
const MAX_CHARS: usize = 1000;
/// A reply ends with the row that takes its values past this.
const MAX_BYTES: usize = 64 << 20;

pub fn shortened(text: &str) -> String {
    let cut = (text.len() > MAX_CHARS).then(|| text.char_indices().nth(MAX_CHARS)).flatten();
    cut.map_or_else(|| text.to_owned(), |(cut, _)| format!("{}…", &text[..cut]))
}

/// The columns of up to `rows` rows, and how many that is.
pub fn of(collected: &Collected, fields: Vec<Field>, rows: usize) -> Result<(Vec<Column>, usize)> {
    let texts = (0..collected.fields.len()).map(|index| collected.texts(index)).collect::<Result<Vec<_>>>()?;
    let rows = rows_that_fit(&texts, rows);
    let column = |(index, (field, texts)): (usize, (Field, &Vec<StringViewArray>))| {
        let texts: Vec<Option<Cow<str>>> = texts.iter().flatten().take(rows).map(|to| to.map(blank_secrets)).collect();
        let present = texts.iter().flatten().map(|text| &**text);
        let kind = collected.fields[index].kind;
        let Summary { distinct, bars } = if kind.is_numeric() || kind.is_instant() {
            let arrays = collected.batches.iter().map(|batch| batch.column(index)).collect::<Result<Vec<_>>>()?;
            histogram::of_ranges(arrays.into_iter().flat_map(|array| magnitudes(array, kind)).zip(present).collect())
        } else {
            histogram::of_commonest(present)
        };
        let values: Vec<_> = texts.iter().map(|text| text.as_deref().map(shortened)).collect();
        let nulls = values.iter().filter(|value| value.is_none()).count();
        Ok(Column { field, values, nulls, distinct, histogram: bars })
    };
    Ok((fields.into_iter().zip(&texts).enumerate().map(column).collect::<Result<_>>()?, rows))
}

fn rows_that_fit(texts: &[Vec<StringViewArray>], rows: usize) -> usize {
    let mut sizes = vec![0; rows];
    for column in texts {
        let lengths = column.iter().flatten().map(|text| text.map_or(0, str::len).min(4 * MAX_CHARS));
        sizes.iter_mut().zip(lengths).for_each(|(size, length)| *size += length);
    }
    let before = sizes.into_iter().scan(0, |total, size| Some(std::mem::replace(total, *total + size)));
    before.take_while(|bytes| *bytes < MAX_BYTES).count()
}

/// Where each value that is not null stands on a scale.
fn magnitudes(array: &ArrayRef, kind: Type) -> impl Iterator<Item = f64> {
    // A BigNumber travels as its decimal text.
    let kind = if kind == Type::BigNumber { Type::String } else { kind };
    (0..array.len()).filter_map(move |row| match Value::at(array, kind, row) {
        Value::Integer(whole) | Value::Date(whole) => Some(whole as f64),
        Value::Timestamp(nanoseconds) => Some(nanoseconds as f64),
        Value::Number(number) => Some(number),
        Value::String(decimal) => Some(decimal.parse().unwrap_or(f64::NAN)),
        _ => None,
    })
}
