//! Columns and batches, which cross through the Arrow C Data Interface without a copy.
//!
//! A type code stands in for the `ArrowSchema`, since there are only eight types and none is nested.

use std::cell::UnsafeCell;
use std::ffi::c_void;

use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use arrow_array::{ArrayRef, make_array};

use super::pointers::{Handle, List, release};
use super::views;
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
    pub array: UnsafeCell<FFI_ArrowArray>,
}

/// The first members of an `ArrowArray`, which Arrow's import takes on trust.
#[repr(C)]
struct ArrayHeader {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const c_void,
}

/// Who made the columns that arrive.
#[derive(Clone, Copy, PartialEq)]
pub enum Maker {
    Host,
    /// A plugin, whose columns are checked.
    Plugin,
}

impl Maker {
    /// Moves the arrays out of `slots`, all of them even if one is malformed.
    pub fn take(self, slots: &[ColumnSlot]) -> Result<Vec<Option<ArrayRef>>> {
        let (mut columns, mut fault) = (vec![None; slots.len()], None);
        for (index, slot) in slots.iter().enumerate() {
            // SAFETY: the header lets the receiver of a column move its array.
            let array = unsafe { FFI_ArrowArray::from_raw(slot.array.get()) };
            match (!array.is_released()).then(|| self.import(slot.kind, array)) {
                Some(Ok(column)) => columns[index] = Some(column),
                Some(Err(cause)) => fault = Some(format!("the plugin's column {index} is malformed: {cause}")),
                None => {}
            }
        }
        fault.map_or(Ok(columns), |fault| Err(Error::new(fault)))
    }

    fn import(self, code: u32, mut array: FFI_ArrowArray) -> Result<ArrayRef> {
        let kind = type_of(code)?;
        if self == Self::Plugin {
            check_header(&array, kind).map_err(Error::new)?;
            // SAFETY: -1 says that the count is unknown, so the nulls are counted here and cannot be wrong.
            unsafe { array.set_null_count(-1) };
        }
        // SAFETY: the shape is checked. That the buffers are as long as stated is the header's rule.
        let column = make_array(unsafe { from_ffi_and_data_type(array, kind.storage()) }?);
        if self == Self::Plugin {
            views::check(&column).map_err(Error::new)?;
        }
        Ok(column)
    }
}

fn check_header(array: &FFI_ArrowArray, kind: Type) -> Result<(), &'static str> {
    // SAFETY: both are `repr(C)`, and the Arrow specification fixes these members.
    let header = unsafe { &*std::ptr::from_ref(array).cast::<ArrayHeader>() };
    let has_views = matches!(kind, Type::String | Type::BigNumber | Type::Binary);
    if u32::try_from(header.length).is_err() || u32::try_from(header.offset).is_err() {
        return Err("its length or offset is out of range");
    }
    let counts = if has_views { 3..=i64::from(i32::MAX) } else { 2..=2 };
    if header.buffers.is_null() || !counts.contains(&header.n_buffers) || header.n_children != 0 {
        return Err("it does not have the buffers of its type");
    }
    let sizes = array.buffer(array.num_buffers() - 1).cast::<i64>();
    // SAFETY: the last buffer of a view array holds the size of each data buffer.
    let is_negative = |index| unsafe { sizes.add(index).read_unaligned() } < 0;
    if header.n_buffers > 3 && (sizes.is_null() || (0..array.num_buffers() - 3).any(is_negative)) {
        return Err("the sizes of its data buffers are missing or negative");
    }
    Ok(())
}

pub fn to_slots(columns: &[Option<ArrayRef>]) -> Result<Vec<ColumnSlot>> {
    let mut slots: Vec<_> =
        columns.iter().map(|_| ColumnSlot { kind: 0, array: FFI_ArrowArray::empty().into() }).collect();
    for (slot, column) in slots.iter_mut().zip(columns) {
        let Some(column) = column else { continue };
        let code = Type::ALL.iter().position(|kind| kind.storage() == *column.data_type());
        let code = code.ok_or_else(|| Error::new(format!("no field type is stored as {}", column.data_type())))?;
        *slot = ColumnSlot { kind: code as u32, array: FFI_ArrowArray::new(&column.to_data()).into() };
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
