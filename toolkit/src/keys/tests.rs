//! Holds keys against the plain comparison of values.

use std::cmp::Ordering;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{SortMarks, Type};

use super::*;
use crate::values::Value;

/// Values that are often equal, or nearly so.
fn value(kind: Type) -> impl Strategy<Value = Value> {
    let integer = prop_oneof![
        -3..3i64,
        (0..64u32, -1..2i64, any::<bool>()).prop_map(|(bit, near, negative)| {
            let size = (1i64 << bit).wrapping_add(near);
            if negative { size.wrapping_neg() } else { size }
        })
    ];
    let numbers = [0.0, -0.0, 1.5, -1.5, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324];
    let value = match kind {
        Type::String => "(|shared prefi|a prefix that is much longer)[aA_\0\x7FéÉıİſß\u{D7FF}\u{E000}\u{FFFF}😀]{0,2}"
            .prop_map(Value::String)
            .boxed(),
        Type::Integer => integer.prop_map(Value::Integer).boxed(),
        Type::Date => integer.prop_map(Value::Date).boxed(),
        Type::Number => prop_oneof![select(numbers.to_vec()), any::<f64>()].prop_map(Value::Number).boxed(),
        Type::BigNumber => {
            r"-?[019]{1,3}(\.[019]{1,3})?".prop_map(|text| Value::BigNumber(text.parse().unwrap())).boxed()
        }
        Type::Boolean => any::<bool>().prop_map(Value::Boolean).boxed(),
        Type::Timestamp => {
            (integer, 0..2i128).prop_map(|(high, low)| Value::Timestamp(i128::from(high) * 999 + low)).boxed()
        }
        Type::Binary => prop::collection::vec(select(vec![0, 1, 128, 255]), 0..4).prop_map(Value::Binary).boxed(),
    };
    prop_oneof![1 => Just(Value::Null), 8 => value]
}

/// The parts of a key, and rows of values for them.
fn table() -> impl Strategy<Value = (Vec<KeyPart>, Vec<Vec<Value>>)> {
    let kind = prop_oneof![1 => Just(Type::String), 3 => select(Type::ALL.to_vec())];
    let part = (kind, any::<[bool; 2]>())
        .prop_map(|(kind, [ignore_case, descending])| KeyPart { kind, marks: SortMarks { ignore_case, descending } });
    prop::collection::vec(part, 1..4).prop_flat_map(|parts| {
        let row: Vec<_> = parts.iter().map(|part| value(part.kind)).collect();
        (Just(parts), prop::collection::vec(row, 1..30))
    })
}

/// The columns are slices, as a step may be given them.
fn columns(parts: &[KeyPart], rows: &[Vec<Value>]) -> Vec<ArrayRef> {
    let column = |(index, part): (usize, &KeyPart)| {
        Value::column(part.kind, rows[..1].iter().chain(rows).map(|row| row[index].clone())).slice(1, rows.len())
    };
    parts.iter().enumerate().map(column).collect()
}

fn plain_order(parts: &[KeyPart], left: &[Value], right: &[Value]) -> Ordering {
    let orders = parts.iter().zip(left.iter().zip(right)).map(|(part, (left, right))| {
        let order = left.compare(right, part.marks.ignore_case);
        if part.marks.descending { order.reverse() } else { order }
    });
    orders.fold(Ordering::Equal, Ordering::then)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn keys_order_as_their_values_do((parts, rows) in table()) {
        let keys = KeyFormat(parts.clone()).keys(&columns(&parts, &rows), rows.len()).unwrap();
        for (left, left_key) in rows.iter().zip(keys.iter()) {
            for (right, right_key) in rows.iter().zip(keys.iter()) {
                prop_assert_eq!(left_key.cmp(right_key), plain_order(&parts, left, right), "{:?} {:?}", left, right);
                prop_assert!(left_key == right_key || !left_key.starts_with(right_key));
            }
        }
    }

    #[test]
    fn values_are_read_back_from_keys((parts, rows) in table()) {
        let keys = KeyFormat(parts.clone()).keys(&columns(&parts, &rows), rows.len()).unwrap();
        for (index, row) in rows.iter().enumerate() {
            let mut key = keys.joined_from(index);
            for ((reader, part), value) in parts.iter().map_while(|part| KeyReader::new(*part)).zip(&parts).zip(row) {
                let read = match part.kind {
                    Type::Integer => reader.integer(&mut key).map(Value::Integer).unwrap_or_default(),
                    Type::Date => reader.integer(&mut key).map(Value::Date).unwrap_or_default(),
                    _ => {
                        let (mut text, mut rest) = (Vec::new(), key);
                        key = reader.text(key, &mut text);
                        if let Some(view) = reader.short_text(&mut rest) {
                            prop_assert_eq!((view, rest), (inline_view(&text, text.len()), key));
                        }
                        Value::String(String::from_utf8(text).unwrap())
                    }
                };
                prop_assert!(read.compare(value, false).is_eq(), "{:?} {:?}", read, value);
            }
        }
    }

    #[test]
    fn appending_some_bytes_is_extending_by_them(pieces in prop::collection::vec((any::<[u8; 16]>(), 0..=16usize), 0..20)) {
        let (mut fast, mut plain) = (Vec::new(), Vec::new());
        for (block, len) in pieces {
            append_some(&mut fast, block, len);
            plain.extend_from_slice(&block[..len]);
        }
        prop_assert_eq!(fast, plain);
    }

    #[test]
    fn a_table_numbers_equal_keys_alike((parts, rows) in table()) {
        let keys = |rows| KeyFormat(parts.clone()).hash_keys(&columns(&parts, rows), rows.len()).unwrap();
        let (known, mut table, mut firsts) = (&rows[..rows.len().div_ceil(2)], KeyTable::default(), Vec::new());
        let inserted = table.insert(&keys(known), |row| firsts.push(row));
        let found = table.find(&keys(&rows));
        prop_assert_eq!(&inserted[..], &found[..known.len()]);
        for (row, number) in rows.iter().zip(found) {
            let first = known.iter().position(|other| plain_order(&parts, row, other).is_eq());
            prop_assert_eq!(firsts.get(number as usize).copied(), first);
        }
    }
}

#[test]
fn a_table_keeps_its_keys_as_it_grows() {
    let texts = (0..50_000).map(|number| Value::String(format!("{number:0width$}", width = number % 30)));
    let keys = HashKeys::of_column(&Value::column(Type::String, texts), Type::String).unwrap();
    let (mut table, numbers) = (KeyTable::default(), (0..50_000).collect::<Vec<u32>>());
    assert_eq!(table.insert(&keys, |_| ()), numbers);
    assert_eq!(table.find(&keys), numbers);
}
