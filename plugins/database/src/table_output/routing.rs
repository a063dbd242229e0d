//! Sorts the rows of a batch by their tables, where each row names its own.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, ArrayRef};
use samovar_plugin_api::{Batch, Error, Field, Format, Planner, Reject, Result, Type};
use samovar_toolkit::keys::{HashKeys, KeyTable};
use samovar_toolkit::values::Conversion;

use super::{Partition, Period};

pub struct Routing {
    field: String,
    index: usize,
    to_text: Conversion,
    /// The text follows the name of the step's table.
    is_suffix: bool,
}

/// The rows for one table.
pub struct Route {
    pub table: String,
    pub rows: Vec<u32>,
}

impl Routing {
    pub fn by_name(planner: &mut Planner, field: &str) -> Result<Self> {
        let column = planner.read(field)?;
        let to_text = Conversion::new(&column.field, Type::String)?;
        Ok(Self { field: column.field.name, index: column.index, to_text, is_suffix: false })
    }

    pub fn by_date(planner: &mut Planner, partition: &Partition) -> Result<Self> {
        let column = planner.read(&partition.field)?;
        let Field { name, kind, .. } = column.field;
        if !kind.is_instant() {
            return Err(Error::new(format!("tables are partitioned by a Date, not by a {kind}")).with_field(name));
        }
        let mask = match partition.by {
            Period::Month => "yyyyMM",
            Period::Day => "yyyyMMdd",
        };
        let masked = Field::new(&name, kind).with_format(Format { mask: Some(mask.into()), ..Format::default() });
        Ok(Self { field: name, index: column.index, to_text: Conversion::new(&masked, Type::String)?, is_suffix: true })
    }

    /// In the order of their first rows. A row that names no table is rejected.
    pub fn routes(&self, table: &str, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<Vec<Route>> {
        let column: ArrayRef = self.to_text.column(batch.column(self.index)?, rejects);
        let (texts, mut firsts) = (column.as_string_view(), Vec::new());
        let numbers = KeyTable::default().insert(&HashKeys::of_column(&column, Type::String)?, |row| firsts.push(row));
        let route = |row: &usize| {
            let text = column.is_valid(*row).then(|| texts.value(*row)).filter(|text| !text.is_empty())?;
            let table = if self.is_suffix { format!("{table}_{text}") } else { text.to_owned() };
            Some(Route { table, rows: Vec::new() })
        };
        let mut routes: Vec<Option<Route>> = firsts.iter().map(route).collect();
        for (row, number) in numbers.into_iter().enumerate() {
            match &mut routes[number as usize] {
                Some(route) => route.rows.push(row as u32),
                None => {
                    let error = Error::new("the row has no table, since the field is null").with_field(&self.field);
                    rejects.push(Reject { row, error });
                }
            }
        }
        Ok(routes.into_iter().flatten().collect())
    }
}
