//! From columns to packed rows.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef, BooleanArray};
use samovar_plugin_api::arrow::buffer::{Buffer, NullBuffer};
use samovar_plugin_api::arrow::schema::{DataType, TimeUnit};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::keys::INLINE;

use super::{write_cell, write_inline_cell, write_integer, write_number, write_word};

/// Packs the rows of some columns.
pub struct Packer<'a>(Vec<(Cells<'a>, Option<&'a NullBuffer>)>);

enum Cells<'a> {
    Integers(&'a [i64]),
    Numbers(&'a [f64]),
    Views(&'a [u128], &'a [Buffer]),
    Booleans(&'a BooleanArray),
    Wide(&'a [i128]),
}

impl<'a> Packer<'a> {
    pub fn new(columns: &'a [ArrayRef]) -> Result<Self> {
        let bind = |column: &'a ArrayRef| {
            let cells = match column.data_type() {
                DataType::Int64 => Cells::Integers(column.as_primitive::<Int64Type>().values()),
                DataType::Timestamp(TimeUnit::Millisecond, _) => {
                    Cells::Integers(column.as_primitive::<TimestampMillisecondType>().values())
                }
                DataType::Float64 => Cells::Numbers(column.as_primitive::<Float64Type>().values()),
                DataType::Utf8View => {
                    Cells::Views(column.as_string_view().views(), column.as_string_view().data_buffers())
                }
                DataType::BinaryView => {
                    Cells::Views(column.as_binary_view().views(), column.as_binary_view().data_buffers())
                }
                DataType::Boolean => Cells::Booleans(column.as_boolean()),
                DataType::Decimal128(..) => Cells::Wide(column.as_primitive::<Decimal128Type>().values()),
                other => return Err(Error::new(format!("no field type is stored as {other}"))),
            };
            Ok((cells, column.nulls().filter(|nulls| nulls.null_count() > 0)))
        };
        columns.iter().map(bind).collect::<Result<_>>().map(Self)
    }

    /// Appends `row`.
    #[inline]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        for (cells, nulls) in &self.0 {
            match *cells {
                _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => out.push(0),
                Cells::Integers(values) => write_integer(values[row], out),
                Cells::Numbers(values) => write_number(values[row], out),
                Cells::Views(views, buffers) => match views[row] {
                    view if view as u32 as usize <= INLINE => write_inline_cell(view, out),
                    view => {
                        let buffer = &buffers[(view >> 64) as u32 as usize];
                        write_cell(&buffer[(view >> 96) as usize..][..view as u32 as usize], out);
                    }
                },
                Cells::Booleans(flags) => write_word(0, usize::from(flags.value(row)), out),
                Cells::Wide(values) => write_cell(&values[row].to_le_bytes(), out),
            }
        }
    }
}
