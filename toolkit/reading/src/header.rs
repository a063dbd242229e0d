//! How fields find their columns under a header, in a text file or a sheet.

use std::collections::HashMap;

use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far below a title the header is looked for.
pub const TITLE_LINES: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Matching {
    /// By name, ignoring letter case and surrounding spaces. A missing column is an error unless its field is optional.
    #[default]
    Name,
    /// In order, whatever the header says.
    Position,
    /// By name if the header names every field or holds only names of fields, and otherwise in order.
    NameOrPosition,
    /// As `name-or-position`, but any column of exactly a field's name goes to that field, and the rest go in order.
    NameThenPosition,
}

/// The fields that look for their columns.
#[derive(Clone, Default)]
pub struct Matcher {
    /// The name of each, and whether it is optional.
    pub fields: Vec<(String, bool)>,
    pub matching: Matching,
}

pub struct Matched {
    /// For each field, its column.
    pub columns: Vec<Option<usize>>,
    pub warning: Option<String>,
}

/// A header that is not where it was expected, by its position among the lines below that place.
pub enum Below {
    Title(usize),
    /// With the first line that may be data, counted from the expected one.
    Data {
        header: usize,
        data: usize,
    },
}

/// Drops the empty names at the end of a header, and names the other columns that have none.
pub fn tidy(names: &mut Vec<String>) {
    names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    for (column, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
        *name = format!("column_{}", column + 1);
    }
}

impl Matcher {
    /// Whether a line where the header should be may be a title.
    pub fn doubts(&self, names: &[String]) -> bool {
        self.fields.len() > 1 && self.matching != Matching::Position && self.by_name(names).iter().all(Option::is_none)
    }

    /// Looks for the header in the lines `below` a `title`. Their values are trimmed, and none is empty.
    pub fn below<E>(
        &self,
        title: &[String],
        below: impl Iterator<Item = Result<Vec<String>, E>>,
    ) -> Result<Option<Below>, E> {
        let has_several = |values: &[String]| values.iter().filter(|value| !value.is_empty()).count() > 1;
        let mut data = has_several(title).then_some(0);
        for (header, values) in below.take(TITLE_LINES).enumerate() {
            let values = values?;
            let columns = self.by_name(&values);
            if columns.iter().any(Option::is_some) && self.missing(&columns).next().is_none() {
                return Ok(Some(data.map_or(Below::Title(header), |data| Below::Data { header, data })));
            }
            data = data.or(has_several(&values).then_some(header + 1));
        }
        Ok(None)
    }

    /// `width` counts the header's empty last names too.
    pub fn columns(&self, names: &[String], width: usize) -> Result<Matched> {
        let named = self.by_name(names);
        let found = named.iter().flatten().count();
        let columns = match self.matching {
            Matching::Name => {
                let no_column = |name: &str| {
                    let error = Error::new("the header has no such column").with_field(name);
                    error.suggesting(name, "columns", names.iter().map(String::as_str))
                };
                Error::all(self.missing(&named).map(no_column)).map_or(Ok(()), Err)?;
                return Ok(Matched { columns: named, warning: None });
            }
            Matching::NameOrPosition | Matching::NameThenPosition
                if found > 0 && (found == named.len() || found == names.len()) =>
            {
                named
            }
            Matching::Position | Matching::NameOrPosition => (0..self.fields.len()).map(Some).collect(),
            Matching::NameThenPosition => {
                let (mut columns, mut taken) = (vec![None; named.len()], vec![false; width]);
                self.assign(names, str::to_owned, &mut columns, &mut taken);
                let mut free = (0..width).filter(|&column| !taken[column]);
                columns.iter_mut().filter(|column| column.is_none()).for_each(|column| *column = free.next());
                columns
            }
        };
        let moved = columns.iter().enumerate().find(|(position, column)| **column != Some(*position));
        let warning = moved.map(|(position, column)| {
            let place = column.map_or("has no column".to_owned(), |column| format!("is in column {}", column + 1));
            format!("taking columns by name, since `{}` {place}", self.fields[position].0)
        });
        Ok(Matched { columns, warning })
    }

    /// For each field, the column of its name. The same letter case goes first, and no column is given twice.
    pub fn by_name(&self, names: &[String]) -> Vec<Option<usize>> {
        let (mut columns, mut taken) = (vec![None; self.fields.len()], vec![false; names.len()]);
        self.assign(names, str::to_owned, &mut columns, &mut taken);
        if columns.contains(&None) {
            self.assign(names, |name| name.trim().to_lowercase(), &mut columns, &mut taken);
        }
        columns
    }

    fn assign(&self, names: &[String], key: fn(&str) -> String, columns: &mut [Option<usize>], taken: &mut [bool]) {
        let mut free: HashMap<String, Vec<usize>> = HashMap::new();
        for (column, name) in names.iter().enumerate().rev().filter(|(column, _)| !taken[*column]) {
            free.entry(key(name)).or_default().push(column);
        }
        for ((name, _), column) in self.fields.iter().zip(columns).filter(|(_, column)| column.is_none()) {
            *column = free.get_mut(&key(name)).and_then(Vec::pop).inspect(|&column| taken[column] = true);
        }
    }

    /// The fields that must have a column and have none.
    fn missing<'a>(&'a self, columns: &'a [Option<usize>]) -> impl Iterator<Item = &'a str> {
        let lacking = self.fields.iter().zip(columns).filter(|((_, optional), column)| column.is_none() && !optional);
        lacking.map(|((name, _), _)| name.as_str())
    }

    pub fn of(fields: &[crate::ReadField], matching: Matching) -> Self {
        Self { fields: fields.iter().map(|read| (read.field.name.clone(), read.optional)).collect(), matching }
    }
}
