//! The syntax in which examples and tests spell rows.

use crate::{Error, Field, Format, Result, Type};

/// Rows as an [`Example`](crate::Example) spells them, with their values still text.
#[derive(Clone, Debug, PartialEq)]
pub struct TextRows<'a> {
    /// What the first line declares.
    pub fields: Vec<Field>,
    /// Each has one value for each field. An empty one is null.
    pub rows: Vec<Vec<&'a str>>,
}

impl<'a> TextRows<'a> {
    /// Reads a line of fields, and then a line for each row. Values that are missing at the end of a line are null.
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut lines = text.lines();
        let fields = Self::cells(lines.next().unwrap_or_default()).map(field).collect::<Result<Vec<_>>>()?;
        let row = |line| {
            let mut cells: Vec<&str> = Self::cells(line).collect();
            if cells.len() > fields.len() {
                return Err(Error::new(format!("the row `{line}` has more values than there are fields")));
            }
            cells.resize(fields.len(), "");
            Ok(cells)
        };
        let rows = lines.map(row).collect::<Result<_>>()?;
        Ok(Self { fields, rows })
    }

    /// The values of one line, without the spaces around them.
    pub fn cells(line: &str) -> impl Iterator<Item = &str> {
        line.split('|').map(str::trim)
    }
}

fn field(heading: &str) -> Result<Field> {
    let (name, declared) = heading.split_once(": ").unwrap_or((heading, "String"));
    let (kind, mask) = declared.split_once(' ').map_or((declared, None), |(kind, mask)| (kind, Some(mask.into())));
    let unknown = || {
        let error = Error::new(format!("there is no type `{kind}`")).with_field(name);
        error.suggesting(kind, "types", Type::ALL.map(Type::name))
    };
    Ok(Field::new(name, Type::named(kind).ok_or_else(unknown)?).with_format(Format { mask, ..Format::default() }))
}
