//! Rows as a test writes them: a line of names, and a line for each row, with `|` around the values.

use std::fmt;

use samovar_plugin_api::{Error, Field, Fields, Result, Type};
use samovar_toolkit::values::Value;
use unicode_width::UnicodeWidthStr;

use crate::Collected;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<Heading>,
    /// A null is `None`.
    pub rows: Vec<Vec<Option<String>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub name: String,
    pub kind: Option<Type>,
}

impl Table {
    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        let is_framed = lines.peek().is_some_and(|first| first.starts_with('|'));
        let Some(names) = lines.next() else { return Ok(Self::default()) };
        let columns = cells(names, is_framed)?.into_iter().map(Heading::parse).collect::<Result<Vec<_>>>()?;
        let row = |(line, number): (&str, usize)| {
            let row = cells(line, is_framed).and_then(|cells| match cells.len() == columns.len() {
                true => Ok(cells),
                false => Err(Error::new(format!("there are {} values for {} columns", cells.len(), columns.len()))
                    .with_help("put a value that holds `|` in double quotes")),
            });
            row.map_err(|error| in_row(number, error))
        };
        Ok(Self { rows: lines.zip(1..).map(row).collect::<Result<_>>()?, columns })
    }

    /// The `columns` of the rows, or all if none are named.
    pub fn of(rows: &Collected, columns: &[Heading]) -> Result<Self> {
        let (columns, positions): (Vec<Heading>, Vec<usize>) = match columns {
            [] => rows.fields.iter().map(|field| Heading { name: field.name.clone(), kind: None }).zip(0..).unzip(),
            named => (named.to_vec(), named.iter().map(|to| rows.fields.find(&to.name)).collect::<Result<_>>()?),
        };
        let mut table = Self { columns, rows: Vec::new() };
        for batch in &rows.batches {
            for row in 0..batch.len {
                let cell = |index: &usize| Ok(spelt(Value::at(batch.column(*index)?, rows.fields[*index].kind, row)));
                table.rows.push(positions.iter().map(cell).collect::<Result<_>>()?);
            }
        }
        Ok(table)
    }

    /// The values of one column as those of `field`.
    pub fn values(&self, column: usize, field: &Field) -> Result<Vec<Value>> {
        if let Some(kind) = self.columns[column].kind.filter(|kind| *kind != field.kind) {
            return Err(Error::new(format!("the field is a {}, not a {kind}", field.kind)).with_field(&field.name));
        }
        let value = |(row, number): (&Vec<Option<String>>, usize)| match &row[column] {
            None => Ok(Value::Null),
            Some(text) => Value::from_plain(text, field.kind).ok_or_else(|| {
                let error = Error::new(format!("this is no {}", field.kind)).with_field(&field.name).with_value(text);
                in_row(number, error.with_help("masks do not apply: write 1234.5, 2024-03-05 14:30:00 or true"))
            }),
        };
        self.rows.iter().zip(1..).map(value).collect()
    }

    /// With each value in the one spelling of its field's type.
    pub fn respelt(mut self, fields: &Fields) -> Result<Self> {
        for column in 0..self.columns.len() {
            let values = self.values(column, &fields[fields.find(&self.columns[column].name)?])?;
            self.rows.iter_mut().zip(values).for_each(|(row, value)| row[column] = spelt(value));
        }
        Ok(self)
    }

    /// The line of names and those of the rows, aligned with each other and with those of `beside`.
    pub fn lines(&self, beside: &Self) -> Vec<String> {
        let (own, other) = (self.written(), beside.written());
        let width = |column: usize| own.iter().chain(&other).filter_map(|cells| Some(cells.get(column)?.width())).max();
        let widths: Vec<usize> = (0..self.columns.len()).filter_map(width).collect();
        let padded = |(cell, width): (&String, &usize)| format!(" {cell}{} |", " ".repeat(width - cell.width()));
        own.iter().map(|cells| format!("|{}", cells.iter().zip(&widths).map(padded).collect::<String>())).collect()
    }

    fn written(&self) -> Vec<Vec<String>> {
        let heading = |Heading { name, kind }: &Heading| match kind {
            Some(kind) => written(&format!("{name}: {}", serde_json::json!(kind).as_str().unwrap_or_default())),
            None => written(name),
        };
        let row =
            |row: &Vec<Option<String>>| row.iter().map(|to| to.as_deref().map(written).unwrap_or_default()).collect();
        [self.columns.iter().map(heading).collect()].into_iter().chain(self.rows.iter().map(row)).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lines(&Self::default()).iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}

impl Heading {
    fn parse(cell: Option<String>) -> Result<Self> {
        let text = cell.ok_or_else(|| Error::new("a column has no name"))?;
        let typed = text.rsplit_once(':').and_then(|(name, kind)| {
            let kind = serde_json::from_value(kind.trim().to_lowercase().into()).ok()?;
            Some(Self { name: name.trim_end().to_owned(), kind: Some(kind) })
        });
        Ok(typed.unwrap_or(Self { name: text, kind: None }))
    }
}

fn in_row(number: usize, mut error: Error) -> Error {
    error.message = format!("in row {number}, {}", error.message);
    error
}

fn spelt(value: Value) -> Option<String> {
    (!value.is_null()).then(|| value.plain())
}

fn written(text: &str) -> String {
    let is_bare = !text.is_empty() && text.trim() == text && !text.starts_with('"');
    let is_special = |letter: char| letter == '|' || letter.is_control();
    if is_bare && !text.contains(is_special) { text.to_owned() } else { serde_json::json!(text).to_string() }
}

fn cells(line: &str, is_framed: bool) -> Result<Vec<Option<String>>> {
    let inner = if is_framed { line.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')) } else { Some(line) };
    let mut rest = inner.ok_or_else(|| Error::new("the line must start and end with `|`, as the first one starts"))?;
    let mut cells = Vec::new();
    loop {
        rest = rest.trim_start();
        let (cell, end) = if rest.starts_with('"') {
            let mut texts = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            (texts.next().and_then(|text| text.ok()), texts.byte_offset())
        } else {
            let end = rest.find('|').unwrap_or(rest.len());
            (Some(rest[..end].trim_end()).filter(|text| !text.is_empty()).map(str::to_owned), end)
        };
        cells.push(cell);
        match rest[end..].trim_start() {
            "" => return Ok(cells),
            after => {
                let error = || Error::new("a value that starts with `\"` must be a JSON string").with_value(rest);
                rest = after.strip_prefix('|').ok_or_else(error)?;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_table_reads_back_as_it_was_written(
            rows in (1..4usize).prop_flat_map(|width| {
                prop::collection::vec(prop::collection::vec(prop::option::of("[a |\"\\\\\n\u{a0}é]{0,4}"), width), 1..5)
            })
        ) {
            let heading = |number| Heading { name: format!("c{number}"), kind: (number == 1).then_some(Type::BigNumber) };
            let table = Table { columns: (0..rows[0].len()).map(heading).collect(), rows };
            prop_assert_eq!(Table::parse(&table.to_string()).unwrap(), table);
        }
    }
}
