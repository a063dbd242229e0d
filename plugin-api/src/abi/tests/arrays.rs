//! Holds our `ArrowArray` against Arrow's own export and import, as a plugin with an Arrow library would meet it.

use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use arrow_array::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Type;
use crate::abi::array::ArrowArray;
use crate::abi::columns::{Maker, to_slots};

fn column(kind: Type, values: &[Option<u8>]) -> ArrayRef {
    let numbers = values.iter().map(|value| value.map(i64::from));
    let texts = values.iter().map(|value| value.map(|value| "é".repeat(value.into())));
    match kind {
        Type::String | Type::BigNumber => Arc::new(StringViewArray::from_iter(texts)),
        Type::Binary => Arc::new(BinaryViewArray::from_iter(texts)),
        Type::Integer => Arc::new(Int64Array::from_iter(numbers)),
        Type::Number => Arc::new(Float64Array::from_iter(values.iter().map(|value| value.map(f64::from)))),
        Type::Boolean => Arc::new(BooleanArray::from_iter(numbers.map(|value| Some(value? % 2 == 0)))),
        Type::Date => Arc::new(TimestampMillisecondArray::from_iter(numbers).with_data_type(kind.storage())),
        Type::Timestamp => Arc::new(
            Decimal128Array::from_iter(numbers.map(|value| value.map(i128::from))).with_data_type(kind.storage()),
        ),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn columns_cross_to_and_from_arrow(
        kind in prop::sample::select(&Type::ALL),
        values in prop::collection::vec(prop::option::weighted(0.9, any::<u8>()), 0..100),
        skipped in 0..20usize,
    ) {
        let (whole, skipped) = (column(kind, &values), skipped.min(values.len()));
        let part = whole.slice(skipped, values.len() - skipped);

        // SAFETY: both are the struct of the C Data Interface, and the type is the column's.
        let exported = unsafe {
            let array = std::mem::transmute::<ArrowArray, FFI_ArrowArray>(ArrowArray::export(&part, kind));
            from_ffi_and_data_type(array, kind.storage()).unwrap()
        };
        exported.validate_full().unwrap();
        prop_assert_eq!(&make_array(exported), &part);

        // SAFETY: as above.
        let mut array = unsafe { std::mem::transmute::<FFI_ArrowArray, ArrowArray>(FFI_ArrowArray::new(&whole.to_data())) };
        (array.offset, array.length) = (skipped as i64, part.len() as i64);
        prop_assert_eq!(&array.import(kind, Maker::Plugin).unwrap(), &part);

        let columns = [None, Some(part)];
        prop_assert_eq!(&Maker::Plugin.take(&to_slots(&columns).unwrap()).unwrap(), &columns);
    }
}

#[test]
fn an_array_is_released_with_its_last_buffer_or_when_it_is_refused() {
    let original = column(Type::String, &[Some(20), None]);
    let imported = ArrowArray::export(&original, Type::String).import(Type::String, Maker::Plugin).unwrap();
    let nulls = imported.nulls().cloned();
    drop(imported);
    assert_eq!(Arc::strong_count(&original), 2);
    drop(nulls);
    assert!(ArrowArray::export(&original, Type::String).import(Type::Integer, Maker::Plugin).is_err());
    assert_eq!(Arc::strong_count(&original), 1);
}

#[test]
fn values_need_no_alignment_and_only_an_empty_buffer_may_be_null() {
    let import = |kind, length, null_count, buffers: &[*const u8]| {
        let (n_buffers, buffers) = (buffers.len() as i64, buffers.as_ptr());
        ArrowArray { length, null_count, n_buffers, buffers, ..ArrowArray::RELEASED }.import(kind, Maker::Plugin)
    };
    let (null, words) = (std::ptr::null(), [7i64.to_le() << 8, 0]);
    let aligned = words.as_ptr().cast::<u8>();
    let seven = import(Type::Integer, 1, 0, &[null, aligned.wrapping_add(1)]).unwrap();
    assert_eq!(&seven, &column(Type::Integer, &[Some(7)]));
    for kind in [Type::Boolean, Type::Timestamp] {
        assert!(import(kind, 0, 0, &[null; 2]).unwrap().is_empty());
        assert_eq!(import(kind, 1, 0, &[null; 2]).unwrap_err(), "one of its buffers is a null pointer");
    }
    assert!(import(Type::String, 0, 0, &[null; 3]).unwrap().is_empty());
    assert!(import(Type::String, 0, 0, &[null; 4]).unwrap_err().contains("sizes of its data buffers"));
    assert!(import(Type::String, 0, 0, &[null, null, null, aligned]).unwrap_err().contains("null pointer"));
    assert!(import(Type::Integer, 1, 1, &[null, aligned]).unwrap_err().contains("no validity buffer"));
    assert!(import(Type::Integer, -1, 0, &[null, aligned]).unwrap_err().contains("out of range"));
}
