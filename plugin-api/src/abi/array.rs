//! The `ArrowArray` of the C Data Interface, to and from a column of one of the eight types.
//!
//! Arrow's own conversion is for any type, nested ones too, and costs several times as much. That counts here, since
//! each column of each batch crosses at each step.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    BinaryViewType, ByteViewType, Decimal128Type, Float64Type, Int64Type, StringViewType, TimestampMillisecondType,
};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BooleanArray, GenericByteViewArray, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};

use super::columns::Maker;
use super::reply::quietly;
use super::views;
use crate::Type;

/// The cause, if an array is malformed.
pub type Checked<T = ()> = Result<T, &'static str>;

/// Dropping it releases it.
#[repr(C)]
pub struct ArrowArray {
    pub length: i64,
    pub null_count: i64,
    pub offset: i64,
    pub n_buffers: i64,
    pub n_children: i64,
    /// Validity and values. After views come their data buffers, and then one with the sizes of those.
    pub buffers: *const *const u8,
    pub children: *const c_void,
    pub dictionary: *const c_void,
    pub release: Option<extern "C" fn(&mut Self)>,
    pub private_data: *mut c_void,
}

// SAFETY: nobody changes an array that has been passed on, and any thread may release it.
unsafe impl Send for ArrowArray {}
// SAFETY: as above.
unsafe impl Sync for ArrowArray {}

impl Drop for ArrowArray {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            release(self);
        }
    }
}

/// All that an exported array points to.
struct Exported {
    _column: ArrayRef,
    /// Validity and Boolean values, moved to the start of a byte if need be, so that the array needs no offset.
    _bits: [Option<Buffer>; 2],
    _sizes: Vec<i64>,
    buffers: Vec<*const u8>,
}

extern "C" fn release_exported(array: &mut ArrowArray) {
    array.release = None;
    // SAFETY: `export` made it from a box, and an array is released once.
    quietly(|| drop(unsafe { Box::from_raw(array.private_data.cast::<Exported>()) }));
}

impl ArrowArray {
    pub const RELEASED: Self = Self {
        length: 0,
        null_count: 0,
        offset: 0,
        n_buffers: 0,
        n_children: 0,
        buffers: ptr::null(),
        children: ptr::null(),
        dictionary: ptr::null(),
        release: None,
        private_data: ptr::null_mut(),
    };

    /// `column` must be stored as `kind` is.
    pub fn export(column: &ArrayRef, kind: Type) -> Self {
        fn views<T: ByteViewType>(column: &GenericByteViewArray<T>) -> (&Buffer, Option<&[Buffer]>) {
            (column.views().inner(), Some(column.data_buffers()))
        }
        let (validity, mut booleans) = (column.nulls().map(|nulls| nulls.inner().sliced()), None);
        let (values, data) = match kind {
            Type::String | Type::BigNumber => views(column.as_string_view()),
            Type::Binary => views(column.as_binary_view()),
            Type::Boolean => (&*booleans.insert(column.as_boolean().values().sliced()), None),
            Type::Integer => (column.as_primitive::<Int64Type>().values().inner(), None),
            Type::Number => (column.as_primitive::<Float64Type>().values().inner(), None),
            Type::Date => (column.as_primitive::<TimestampMillisecondType>().values().inner(), None),
            Type::Timestamp => (column.as_primitive::<Decimal128Type>().values().inner(), None),
        };
        let sizes: Vec<_> = data.unwrap_or_default().iter().map(|buffer| buffer.len() as i64).collect();
        let mut buffers = Vec::with_capacity(3 + sizes.len());
        buffers.extend([validity.as_ref().map_or(ptr::null(), Buffer::as_ptr), values.as_ptr()]);
        if let Some(data) = data {
            buffers.extend(data.iter().map(Buffer::as_ptr));
            buffers.push(sizes.as_ptr().cast());
        }
        let exported = Exported { _column: column.clone(), _bits: [validity, booleans], _sizes: sizes, buffers };
        Self {
            length: column.len() as i64,
            null_count: column.null_count() as i64,
            n_buffers: exported.buffers.len() as i64,
            buffers: exported.buffers.as_ptr(),
            release: Some(release_exported),
            private_data: Box::into_raw(Box::new(exported)).cast(),
            ..Self::RELEASED
        }
    }

    /// The column, which releases the array when the last of its buffers is dropped.
    pub fn import(self, kind: Type, maker: Maker) -> Checked<ArrayRef> {
        let (Ok(len), Ok(offset)) = (u32::try_from(self.length), u32::try_from(self.offset)) else {
            return Err("its length or offset is out of range");
        };
        let has_views = matches!(kind, Type::String | Type::BigNumber | Type::Binary);
        let counts = if has_views { 3..=i64::from(i32::MAX) } else { 2..=2 };
        let is_nested = self.n_children != 0 || !self.dictionary.is_null();
        if self.buffers.is_null() || !counts.contains(&self.n_buffers) || is_nested {
            return Err("it does not have the buffers of its type");
        }
        let array = Imported { array: Arc::new(self), len: len as usize, offset: offset as usize };
        match kind {
            Type::String | Type::BigNumber => array.views::<StringViewType>(maker),
            Type::Binary => array.views::<BinaryViewType>(maker),
            Type::Boolean => Ok(Arc::new(BooleanArray::new(array.bits(1)?, array.nulls()?))),
            Type::Integer => array.primitives::<Int64Type>(kind),
            Type::Number => array.primitives::<Float64Type>(kind),
            Type::Date => array.primitives::<TimestampMillisecondType>(kind),
            Type::Timestamp => array.primitives::<Decimal128Type>(kind),
        }
    }
}

/// An array that has the count of buffers that its type needs.
struct Imported {
    array: Arc<ArrowArray>,
    len: usize,
    offset: usize,
}

impl Imported {
    fn pointers(&self) -> &[*const u8] {
        // SAFETY: the pointer is not null, and the count not negative.
        unsafe { std::slice::from_raw_parts(self.array.buffers, self.array.n_buffers as usize) }
    }

    /// `size` must be what the array states or implies for that buffer.
    fn buffer(&self, index: usize, size: usize) -> Checked<Buffer> {
        match NonNull::new(self.pointers()[index].cast_mut()) {
            // SAFETY: the header's rule is that a buffer is that long, and stays as it is until the array is released.
            Some(start) => Ok(unsafe { Buffer::from_custom_allocation(start, size, self.array.clone()) }),
            None if size == 0 => Ok(Buffer::default()),
            None => Err("one of its buffers is a null pointer"),
        }
    }

    fn bits(&self, index: usize) -> Checked<BooleanBuffer> {
        Ok(BooleanBuffer::new(self.buffer(index, (self.offset + self.len).div_ceil(8))?, self.offset, self.len))
    }

    /// The nulls are counted here, since kernels rely on that count.
    fn nulls(&self) -> Checked<Option<NullBuffer>> {
        match self.pointers()[0].is_null() {
            true if self.array.null_count > 0 => Err("it counts nulls, but has no validity buffer"),
            true => Ok(None),
            false => Ok(Some(NullBuffer::new(self.bits(0)?)).filter(|nulls| nulls.null_count() > 0)),
        }
    }

    /// The interface only recommends alignment, so values that lack it are copied.
    fn values<T: ArrowNativeType>(&self) -> Checked<ScalarBuffer<T>> {
        let mut bytes = self.buffer(1, (self.offset + self.len) * size_of::<T>())?;
        bytes.advance(self.offset * size_of::<T>());
        Ok(if bytes.as_ptr().cast::<T>().is_aligned() { bytes } else { Buffer::from(bytes.as_slice()) }.into())
    }

    fn primitives<T: ArrowPrimitiveType>(&self, kind: Type) -> Checked<ArrayRef> {
        Ok(Arc::new(PrimitiveArray::<T>::new(self.values()?, self.nulls()?).with_data_type(kind.storage())))
    }

    fn views<T: ByteViewType>(&self, maker: Maker) -> Checked<ArrayRef> {
        let last = self.pointers().len() - 1;
        let sizes = self.pointers()[last].cast::<i64>();
        let mut fault = None;
        let data = |index: usize| {
            // SAFETY: the last buffer holds the size of each data buffer.
            let size = (!sizes.is_null()).then(|| unsafe { sizes.add(index - 2).read_unaligned() });
            let size = size.and_then(|size| usize::try_from(size).ok());
            let size = size.ok_or("the sizes of its data buffers are missing or negative");
            size.and_then(|size| self.buffer(index, size)).map_err(|cause| fault = Some(cause)).unwrap_or_default()
        };
        let data: Arc<[Buffer]> = (2..last).map(data).collect();
        let (views, nulls) = (fault.map_or_else(|| self.values(), Err)?, self.nulls()?);
        if maker == Maker::Plugin {
            views::check(&views, &data, T::IS_UTF8)?;
        }
        // SAFETY: the views are the host's own, or were just checked. There are as many of them as bits of validity.
        Ok(Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views, data, nulls) }))
    }
}
