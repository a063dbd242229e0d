use std::time::{Duration, UNIX_EPOCH};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::storage::View;
use super::{BigNumber, Date, FieldType, Timestamp};
use crate::{Batch, Layout, Output, Taken};

#[derive(Clone, Debug)]
enum Call {
    SetText(Option<String>),
    SetNumber(Option<i64>),
    Skip,
    Emit,
}

/// The input row that an output row came from, and its two values.
type Plain = (usize, Option<String>, Option<i64>);

fn call() -> impl Strategy<Value = Call> {
    prop_oneof![
        3 => proptest::option::of("[aé]{0,20}").prop_map(Call::SetText),
        3 => any::<Option<i64>>().prop_map(Call::SetNumber),
        1 => Just(Call::Skip),
        1 => Just(Call::Emit),
    ]
}

fn plainly(calls: &[Vec<Call>]) -> Vec<Plain> {
    let mut rows = Vec::new();
    for (index, calls) in calls.iter().enumerate() {
        let mut row = (index, None, None);
        for call in calls {
            match call {
                Call::SetText(text) => row.1 = text.clone(),
                Call::SetNumber(number) => row.2 = *number,
                Call::Skip => {}
                Call::Emit => rows.push(std::mem::replace(&mut row, (index, None, None))),
            }
        }
        rows.extend(calls.iter().all(|call| !matches!(call, Call::Skip | Call::Emit)).then_some(row));
    }
    rows
}

fn in_columns(calls: &[Vec<Call>]) -> Vec<Plain> {
    let (mut layout, mut out) = (Layout::default(), Output::default());
    let (text, number) = (layout.output::<str>("text"), layout.output::<i64>("number"));
    Batch { len: calls.len(), ..Batch::default() }.map_rows(&layout, &mut out, |row| {
        for call in &calls[row.position().1] {
            match call {
                Call::SetText(value) => row.set(&text, value.as_ref()),
                Call::SetNumber(value) => row.set(&number, *value),
                Call::Skip => row.skip(),
                Call::Emit => row.emit(),
            }
        }
        Ok(())
    });
    let rows = out.rows.remove(0);
    let taken: Vec<usize> = match rows.taken {
        Taken::Picked(picked) => picked.iter().map(|row| *row as usize).collect(),
        _ => (0..calls.len()).collect(),
    };
    assert!(rows.columns.iter().flatten().all(|column| column.len() == taken.len()));
    let made = Batch { len: taken.len(), number: 0, columns: rows.columns };
    let [texts, numbers] = [0, 1].map(|index| View::of(&made, index, layout[index].field.kind).unwrap());
    let plain = |(row, from)| (from, <str as FieldType>::get(texts, row).map(str::to_owned), i64::get(numbers, row));
    taken.into_iter().enumerate().map(plain).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_calls_on_rows_give_what_plain_rows_would(
        calls in proptest::collection::vec(proptest::collection::vec(call(), 0..5), 0..12),
    ) {
        prop_assert_eq!(in_columns(&calls), plainly(&calls));
    }
}

#[test]
fn a_big_number_is_a_plain_decimal() {
    assert!(["0", "-12.50", "123456789012345678901234567890"].iter().all(|text| BigNumber::new(text).is_ok()));
    assert!(["", "-", "1.", ".5", "1e3", "+1", "1.2.3", "--1", "٣"].iter().all(|text| BigNumber::new(text).is_err()));
}

#[test]
fn instants_are_shown_in_utc_with_the_digits_that_they_need() {
    let just_before = UNIX_EPOCH - Duration::from_nanos(1);
    assert_eq!(Timestamp::from(just_before).to_string(), "1969-12-31T23:59:59.999999999Z");
    assert_eq!(Date::from(just_before).to_string(), "1969-12-31T23:59:59.999Z");
    assert_eq!(Date { millis: 1_709_211_900_000 }.to_string(), "2024-02-29T13:05:00Z");
    assert!(Date { millis: i64::MAX }.to_string().ends_with("ns from 1970"));
}
