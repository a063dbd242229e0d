//! A connection's conventions for the values that go to a database and those that come back.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray, StringViewArray};
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::database::TableColumn;
use samovar_plugin_api::{Field, Fields, Result, Type};
use samovar_toolkit::columns;
use samovar_toolkit::rounding::{self, Mode};

use crate::Database;

/// How the values of one field are sent.
#[derive(Clone, Debug)]
pub struct Sending {
    /// What the driver is given, under the column's name if that is known.
    pub field: Field,
    change: Change,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    None,
    EmptyToNull,
    Round(u32),
    Letters,
}

/// How the fields of a result are read.
#[derive(Clone, Debug)]
pub struct Receiving {
    /// What the driver gives: the `results` of the statement.
    pub described: Fields,
    /// What the step gives.
    pub fields: Fields,
}

impl Database {
    /// `column` is where the values go or what they are compared with, if that is known.
    pub fn sending(&self, field: &Field, column: Option<&TableColumn>) -> Sending {
        let conventions = &self.profile.conventions;
        let takes_booleans = column.is_some_and(|column| column.field.kind == Type::Boolean);
        let (kind, change) = match (field.kind, field.format.precision) {
            (Type::String, _) if conventions.empty_as_null || self.dialect().empty_is_null => {
                (Type::String, Change::EmptyToNull)
            }
            (Type::Number, Some(decimals)) if conventions.round_to_precision => (Type::Number, Change::Round(decimals)),
            (Type::Boolean, _) if conventions.booleans_as_letters && !takes_booleans => (Type::String, Change::Letters),
            (kind, _) => (kind, Change::None),
        };
        let name = column.map_or(&field.name, |column| &column.field.name).clone();
        Sending { field: Field { name, kind, ..field.clone() }, change }
    }

    pub fn receiving(&self, described: Fields) -> Receiving {
        let read = |field: &Field| match field.kind {
            Type::Timestamp if self.profile.conventions.timestamps_as_dates => Field::new(&field.name, Type::Date),
            _ => field.clone(),
        };
        Receiving { fields: described.iter().map(read).collect(), described }
    }
}

impl Sending {
    pub fn column(&self, column: &ArrayRef) -> Result<ArrayRef> {
        Ok(match self.change {
            Change::None => column.clone(),
            Change::EmptyToNull => {
                let views = column.as_string_view().views();
                let empty = BooleanBuffer::collect_bool(views.len(), |row| views[row] as u32 == 0);
                match empty.count_set_bits() {
                    0 => column.clone(),
                    _ => arrow_select::nullif::nullif(column, &BooleanArray::new(empty, None))?,
                }
            }
            Change::Round(decimals) => {
                let round = |value| rounding::number(value, decimals.into(), Mode::HalfEven);
                Arc::new(column.as_primitive::<Float64Type>().unary::<_, Float64Type>(round))
            }
            Change::Letters => {
                let letters = column.as_boolean().iter().map(|on| on.map(|on| if on { "Y" } else { "N" }));
                Arc::new(letters.collect::<StringViewArray>())
            }
        })
    }
}

impl Receiving {
    /// The result's column at `index`, as the step gives it.
    pub fn column(&self, index: usize, column: &ArrayRef) -> ArrayRef {
        if self.fields[index].kind == self.described[index].kind {
            return column.clone();
        }
        let milliseconds = |nanoseconds: i128| nanoseconds.div_euclid(1_000_000) as i64;
        columns::dates(column.as_primitive::<Decimal128Type>().unary::<_, TimestampMillisecondType>(milliseconds))
    }
}
