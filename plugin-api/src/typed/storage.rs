//! Arrow's arrays and builders for the eight types, each behind one enum. A typed handle knows which variant it will
//! find, so its `match` is one comparison that always goes the same way.

use std::sync::Arc;

use arrow_array::builder::{
    BinaryViewBuilder, BooleanBuilder, Decimal128Builder, Float64Builder, Int64Builder, StringViewBuilder,
    TimestampMillisecondBuilder,
};
use arrow_array::{
    ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, StringViewArray,
    TimestampMillisecondArray,
};

use crate::{Batch, Result, Type};

/// A column of a batch as its concrete array.
#[derive(Clone, Copy)]
pub enum View<'a> {
    String(&'a StringViewArray),
    Integer(&'a Int64Array),
    Number(&'a Float64Array),
    BigNumber(&'a StringViewArray),
    Boolean(&'a BooleanArray),
    Date(&'a TimestampMillisecondArray),
    Timestamp(&'a Decimal128Array),
    Binary(&'a BinaryViewArray),
}

impl<'a> View<'a> {
    pub fn of(batch: &'a Batch, index: usize, kind: Type) -> Result<Self> {
        Ok(match kind {
            Type::String => Self::String(batch.typed(index)?),
            Type::Integer => Self::Integer(batch.typed(index)?),
            Type::Number => Self::Number(batch.typed(index)?),
            Type::BigNumber => Self::BigNumber(batch.typed(index)?),
            Type::Boolean => Self::Boolean(batch.typed(index)?),
            Type::Date => Self::Date(batch.typed(index)?),
            Type::Timestamp => Self::Timestamp(batch.typed(index)?),
            Type::Binary => Self::Binary(batch.typed(index)?),
        })
    }
}

/// A column that is being made.
pub enum Builder {
    /// With room in which to format a value.
    String(StringViewBuilder, String),
    Integer(Int64Builder),
    Number(Float64Builder),
    BigNumber(StringViewBuilder),
    Boolean(BooleanBuilder),
    Date(TimestampMillisecondBuilder),
    Timestamp(Decimal128Builder),
    Binary(BinaryViewBuilder),
}

macro_rules! any_builder {
    ($builder:expr, |$inner:ident| $body:expr) => {
        match $builder {
            Builder::String($inner, _) | Builder::BigNumber($inner) => $body,
            Builder::Integer($inner) => $body,
            Builder::Number($inner) => $body,
            Builder::Boolean($inner) => $body,
            Builder::Date($inner) => $body,
            Builder::Timestamp($inner) => $body,
            Builder::Binary($inner) => $body,
        }
    };
}

impl Builder {
    pub fn new(kind: Type, rows: usize) -> Self {
        match kind {
            Type::String => Self::String(StringViewBuilder::with_capacity(rows), String::new()),
            Type::Integer => Self::Integer(Int64Builder::with_capacity(rows)),
            Type::Number => Self::Number(Float64Builder::with_capacity(rows)),
            Type::BigNumber => Self::BigNumber(StringViewBuilder::with_capacity(rows)),
            Type::Boolean => Self::Boolean(BooleanBuilder::with_capacity(rows)),
            Type::Date => Self::Date(TimestampMillisecondBuilder::with_capacity(rows).with_data_type(kind.storage())),
            Type::Timestamp => Self::Timestamp(Decimal128Builder::with_capacity(rows).with_data_type(kind.storage())),
            Type::Binary => Self::Binary(BinaryViewBuilder::with_capacity(rows)),
        }
    }

    pub fn append_null(&mut self) {
        any_builder!(self, |builder| builder.append_null());
    }

    /// The column, without the values at the positions `withdrawn`, which rise. Arrow's builders cannot take a value
    /// back, so if there are any the rest is copied.
    pub fn finish(mut self, withdrawn: &[usize]) -> ArrayRef {
        any_builder!(&mut self, |builder| {
            let all = builder.finish();
            if withdrawn.is_empty() {
                return Arc::new(all);
            }
            let mut withdrawn = withdrawn.iter().peekable();
            let kept = all.iter().enumerate().filter(|(position, _)| withdrawn.next_if_eq(&position).is_none());
            builder.extend(kept.map(|(_, value)| value));
            Arc::new(builder.finish())
        })
    }
}
