//! Columns and batches, which cross through the Arrow C Data Interface without a copy.
//!
//! A type code stands in for the `ArrowSchema`, since there are only eight types and none is nested.

use std::cell::Cell;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, TimeUnit};

use super::array::ArrowArray;
use super::pointers::{Handle, List, release};
use crate::{Batch, Error, Result, Type};

/// The type with the header's `SamovarType` code.
pub fn type_of(code: u32) -> Result<Type> {
    let kind = Type::ALL.get(code as usize).copied();
    kind.ok_or_else(|| Error::new(format!("the plugin names the type {code}, which does not exist")))
}

/// `SamovarColumn`. One whose array is released is absent. Dropping it releases an array that nobody took.
#[repr(C)]
pub struct ColumnSlot {
    pub kind: u32,
    pub array: Cell<ArrowArray>,
}

/// Who made the columns that arrive.
#[derive(Clone, Copy, PartialEq)]
pub enum Maker {
    Host,
    /// A plugin, whose views are checked.
    Plugin,
}

impl Maker {
    /// Moves the arrays out of `slots`, all of them even if one is malformed.
    pub fn take(self, slots: &[ColumnSlot]) -> Result<Vec<Option<ArrayRef>>> {
        let (mut columns, mut fault) = (vec![None; slots.len()], None);
        for (index, slot) in slots.iter().enumerate() {
            let array = slot.array.replace(ArrowArray::RELEASED);
            if array.release.is_none() {
                continue;
            }
            match type_of(slot.kind).and_then(|kind| array.import(kind, self).map_err(Error::new)) {
                Ok(column) => columns[index] = Some(column),
                Err(cause) => fault = Some(format!("the plugin's column {index} is malformed: {cause}")),
            }
        }
        fault.map_or(Ok(columns), |fault| Err(Error::new(fault)))
    }
}

/// The type that is stored so. A BigNumber cannot be told from a String.
fn stored_as(storage: &DataType) -> Result<Type> {
    match storage {
        DataType::Utf8View => Ok(Type::String),
        DataType::Int64 => Ok(Type::Integer),
        DataType::Float64 => Ok(Type::Number),
        DataType::Boolean => Ok(Type::Boolean),
        DataType::Timestamp(TimeUnit::Millisecond, Some(zone)) if &**zone == "UTC" => Ok(Type::Date),
        DataType::Decimal128(38, 0) => Ok(Type::Timestamp),
        DataType::BinaryView => Ok(Type::Binary),
        other => Err(Error::new(format!("no field type is stored as {other}"))),
    }
}

pub fn to_slots(columns: &[Option<ArrayRef>]) -> Result<Vec<ColumnSlot>> {
    let mut slots: Vec<_> =
        columns.iter().map(|_| ColumnSlot { kind: 0, array: ArrowArray::RELEASED.into() }).collect();
    for (slot, column) in slots.iter_mut().zip(columns) {
        let Some(column) = column else { continue };
        let kind = stored_as(column.data_type())?;
        *slot = ColumnSlot { kind: kind as u32, array: ArrowArray::export(column, kind).into() };
    }
    Ok(slots)
}

#[repr(C)]
pub struct BatchTable<S = ()> {
    pub size: usize,
    pub len: usize,
    pub number: u64,
    pub columns: List<'static, ColumnSlot>,
    pub release: Option<extern "C" fn(Handle<Self>)>,
    state: S,
}

impl BatchTable<Vec<ColumnSlot>> {
    fn of(batch: &Batch) -> Result<Self> {
        let slots = to_slots(&batch.columns)?;
        // SAFETY: the slots are on the heap, and stay in this struct unchanged for as long as it lasts.
        let columns = List::new(unsafe { std::slice::from_raw_parts(slots.as_ptr(), slots.len()) });
        let (len, number) = (batch.len, batch.number);
        Ok(Self { size: size_of::<BatchTable>(), len, number, columns, release: None, state: slots })
    }
}

/// Shows a batch to the other side for the length of `call`.
pub fn lend_batch<T>(batch: &Batch, call: impl FnOnce(Handle<BatchTable>) -> Result<T>) -> Result<T> {
    call(Handle::lend(&BatchTable::of(batch)?).erased())
}

/// A batch for the other side to release.
pub fn give_batch(batch: &Batch) -> Result<Handle<BatchTable>> {
    Ok(Handle::new(BatchTable { release: Some(release), ..BatchTable::of(batch)? }).erased())
}

pub fn take_batch(table: Handle<BatchTable>, maker: Maker) -> Result<Batch> {
    let table = table.checked("SamovarBatch")?;
    let columns = maker.take(table.columns.items())?;
    if columns.iter().flatten().any(|column| column.len() != table.len) {
        return Err(Error::new("the columns of the plugin's batch are not as long as the batch"));
    }
    Ok(Batch { len: table.len, number: table.number, columns })
}
