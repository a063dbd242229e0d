//! Holds packed rows against the columns that they came from.

use proptest::prelude::*;
use samovar_plugin_api::Type;
use samovar_toolkit::keys::Keys;
use samovar_toolkit::values::Value;

use super::*;

fn value(kind: Type) -> impl Strategy<Value = Value> {
    let integer = (any::<i64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift);
    let value = match kind {
        Type::String => "[aé😀\0]{0,14}|x{250,257}".prop_map(Value::String).boxed(),
        Type::Integer => integer.prop_map(Value::Integer).boxed(),
        Type::Date => integer.prop_map(Value::Date).boxed(),
        Type::Number => prop_oneof![any::<f64>(), integer.prop_map(|cents| cents as f64 / 100.0), Just(-0.0)]
            .prop_map(Value::Number)
            .boxed(),
        Type::BigNumber => {
            r"-?[1-9][0-9]{0,20}\.[0-9]{1,3}".prop_map(|text| Value::BigNumber(text.parse().unwrap())).boxed()
        }
        Type::Boolean => any::<bool>().prop_map(Value::Boolean).boxed(),
        Type::Timestamp => any::<i128>().prop_map(Value::Timestamp).boxed(),
        Type::Binary => prop::collection::vec(any::<u8>(), 0..80).prop_map(Value::Binary).boxed(),
    };
    prop::option::weighted(0.8, value).prop_map(Option::unwrap_or_default)
}

proptest! {
    #![proptest_config(crate::testing::seeded(30))]

    #[test]
    fn unpacking_gives_the_columns_that_were_packed(rows in prop::collection::vec(Type::ALL.map(value), 2..150)) {
        let column = |(index, kind): (usize, Type)| Value::column(kind, rows.iter().map(|row| row[index].clone())).slice(1, rows.len() - 1);
        let columns: Vec<_> = (0..Type::ALL.len()).zip(Type::ALL).map(column).collect();
        let (packer, mut packed) = (Packer::new(&columns).unwrap(), Keys::default());
        (0..rows.len() - 1).for_each(|row| packed.push_with(|out| packer.write(row, out)));

        let exact = unpack(&types_of(&columns), (0..packed.len()).map(|row| packed.get(row)));
        let with_more = unpack(&types_of(&columns), (0..packed.len()).map(|row| packed.joined_from(row)));
        for column in exact.iter().chain(&with_more) {
            column.to_data().validate_full().unwrap();
        }
        prop_assert_eq!(&exact, &columns);
        prop_assert_eq!(&with_more, &columns);
    }
}
