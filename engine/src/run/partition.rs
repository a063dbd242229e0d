//! Shares rows among a step's copies by the value of a field. A value goes to the same copy as in Kettle.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef};
use samovar_plugin_api::{Result, Type};

use super::chunk::Chunk;
use super::lazy::LazyColumn;
use crate::stream::Stream;

pub struct Partition {
    pub field: usize,
    kind: Type,
    parses: Vec<LazyColumn>,
}

impl Partition {
    pub fn new(stream: &Stream, field: usize) -> Result<Self> {
        Ok(Self { field, kind: stream.0[field].field.kind, parses: LazyColumn::among(stream, [field])? })
    }

    /// The rows for each of `count` copies. A bad lazy value goes where nulls go, and fails in the step that reads it.
    pub(super) fn split(&self, chunk: &Chunk, count: usize) -> Result<Vec<Chunk>> {
        let (parsed, _) = LazyColumn::parse(&self.parses, chunk.clone())?;
        let column = parsed.columns[self.field].as_ref().expect("pruning keeps the field of a partition").array()?;
        let mut shares = vec![Vec::new(); count];
        for row in 0..chunk.len {
            shares[(code(&column, self.kind, row).unsigned_abs() % count as u64) as usize].push(row as u32);
        }
        Ok(shares.into_iter().map(|rows| chunk.pick(&rows.into())).collect())
    }
}

/// An Integer itself, and otherwise Kettle's hash code, which puts all Timestamps and Binaries together. A BigNumber's
/// is our own, since Kettle's tells 1.5 from 1.50.
fn code(column: &ArrayRef, kind: Type, row: usize) -> i64 {
    let folded = |bits: u64| i64::from((bits ^ bits >> 32) as i32);
    let of_text =
        |text: &str| text.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let is_null = column.is_null(row) || kind == Type::String && column.as_string_view().value(row).is_empty();
    match kind {
        Type::Boolean if is_null => 1,
        Type::Date if is_null => 2,
        Type::Number if is_null => 4,
        Type::String if is_null => 8,
        Type::Integer if is_null => 16,
        Type::BigNumber if is_null => 32,
        Type::Timestamp | Type::Binary => 0,
        Type::Boolean if column.as_boolean().value(row) => 1231,
        Type::Boolean => 1237,
        Type::Date => folded(column.as_primitive::<TimestampMillisecondType>().value(row) as u64),
        Type::Number => folded(column.as_primitive::<Float64Type>().value(row).to_bits()),
        Type::Integer => column.as_primitive::<Int64Type>().value(row),
        Type::String => of_text(column.as_string_view().value(row)).into(),
        Type::BigNumber => of_text(column.as_string_view().value(row).trim_end_matches(['0', '.'])).into(),
    }
}
