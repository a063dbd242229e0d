//! For drivers: the fields of a result, and its rows as batches.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::builder::{
    BinaryViewBuilder, BooleanBuilder, Decimal128Builder, Float64Builder, Int64Builder, TimestampMillisecondBuilder,
};
use samovar_plugin_api::database::{Binding, Statement};
use samovar_plugin_api::{Batch, Field, Fields, Format, Split, Type};
use samovar_toolkit::columns::{self, TextBuilder};

/// A batch ends once its rows take this many bytes.
const BATCH_BYTES: usize = 1 << 20;

/// The field for a column of the type `decimal(digits, scale)`.
pub fn decimal_field(name: &str, digits: u32, scale: u32) -> Field {
    let kind = match (digits, scale) {
        (..=18, 0) => Type::Integer,
        (..=15, _) => Type::Number,
        _ => Type::BigNumber,
    };
    Field::new(name, kind).with_format(Format { length: Some(digits), precision: Some(scale), ..Format::default() })
}

/// A column that is being filled. A BigNumber is `Text`, as [`Type::storage`] spells it.
pub enum Building {
    Text(TextBuilder),
    Integer(Int64Builder),
    Number(Float64Builder),
    Boolean(BooleanBuilder),
    Date(TimestampMillisecondBuilder),
    Timestamp(Decimal128Builder),
    Binary(BinaryViewBuilder),
}

impl Building {
    pub fn new(kind: Type) -> Self {
        match kind {
            Type::String | Type::BigNumber => Self::Text(TextBuilder::default()),
            Type::Integer => Self::Integer(Int64Builder::with_capacity(0)),
            Type::Number => Self::Number(Float64Builder::with_capacity(0)),
            Type::Boolean => Self::Boolean(BooleanBuilder::with_capacity(0)),
            Type::Date => Self::Date(TimestampMillisecondBuilder::with_capacity(0)),
            Type::Timestamp => Self::Timestamp(Decimal128Builder::with_capacity(0)),
            Type::Binary => Self::Binary(BinaryViewBuilder::with_capacity(0)),
        }
    }

    #[inline]
    pub fn push_null(&mut self) {
        match self {
            Self::Text(values) => values.push_null(),
            Self::Integer(values) => values.append_null(),
            Self::Number(values) => values.append_null(),
            Self::Boolean(values) => values.append_null(),
            Self::Date(values) => values.append_null(),
            Self::Timestamp(values) => values.append_null(),
            Self::Binary(values) => values.append_null(),
        }
    }

    /// The values so far, after which it is empty.
    pub fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Text(values) => std::mem::take(values).finish(),
            Self::Integer(values) => Arc::new(values.finish()),
            Self::Number(values) => Arc::new(values.finish()),
            Self::Boolean(values) => Arc::new(values.finish()),
            Self::Date(values) => columns::dates(values.finish()),
            Self::Timestamp(values) => columns::timestamps(values.finish()),
            Self::Binary(values) => Arc::new(values.finish()),
        }
    }
}

/// Cuts the rows of a result into batches. A driver pushes a value to each column, and then ends the row.
pub struct Gathering {
    pub columns: Vec<Building>,
    /// For each row, the given row that it answers.
    given: Option<Int64Builder>,
    len: usize,
    bytes: usize,
    batches: u64,
}

impl Gathering {
    pub fn new(fields: &Fields) -> Self {
        let columns = fields.iter().map(|field| Building::new(field.kind)).collect();
        Self { columns, given: None, len: 0, bytes: 0, batches: 0 }
    }

    /// For the result of a query, with the further column that [`Binding::EachRow`] asks for.
    pub fn of(statement: &Statement) -> Self {
        Self { given: (statement.binding == Binding::EachRow).then(Int64Builder::new), ..Self::new(&statement.results) }
    }

    /// Ends a row of about `bytes` that answers the row `given`, and returns a batch if one is full.
    #[inline]
    pub fn end_row(&mut self, given: usize, bytes: usize) -> Option<Batch> {
        if let Some(rows) = &mut self.given {
            rows.append_value(given as i64);
        }
        (self.len, self.bytes) = (self.len + 1, self.bytes + bytes);
        if self.len as u64 >= Split::ROWS || self.bytes >= BATCH_BYTES { self.rest() } else { None }
    }

    /// The rows that are in no batch yet, if there are any.
    pub fn rest(&mut self) -> Option<Batch> {
        let len = Some(std::mem::take(&mut self.len)).filter(|len| *len > 0)?;
        let given = self.given.as_mut().map(|rows| Arc::new(rows.finish()) as ArrayRef);
        let columns = self.columns.iter_mut().map(Building::finish).chain(given).map(Some).collect();
        (self.bytes, self.batches) = (0, self.batches + 1);
        Some(Batch { len, number: self.batches - 1, columns })
    }
}
