//! Columns against single values, for every type: the two take different paths.

use proptest::prelude::*;
use samovar_plugin_api::{Field, Format, Trim, Type};

use super::*;
use crate::seeded;

fn field(kind: Type, mask: &str) -> Field {
    let format = Format { mask: Some(mask.into()), time_zone: Some("UTC".into()), ..Format::default() };
    Field::new("x", kind).with_format(format)
}

fn value_of(kind: Type) -> BoxedStrategy<Value> {
    let value = match kind {
        Type::String => "[-0-9.YE aé]{0,14}|2020/02/[23][89] 10:00:00.123".prop_map(Value::String).boxed(),
        Type::Integer => prop_oneof![-99_i64..99, any::<i64>()].prop_map(Value::Integer).boxed(),
        Type::Number => {
            prop_oneof![(-99..99).prop_map(|n| f64::from(n) / 4.0), any::<f64>()].prop_map(Value::Number).boxed()
        }
        Type::BigNumber => {
            (any::<i128>(), 0..40_i64).prop_map(|(n, scale)| Value::BigNumber((n, scale).into())).boxed()
        }
        Type::Boolean => any::<bool>().prop_map(Value::Boolean).boxed(),
        Type::Date => any::<i64>().prop_map(Value::Date).boxed(),
        Type::Timestamp => any::<i64>().prop_map(|n| Value::Timestamp(i128::from(n) * 9)).boxed(),
        Type::Binary => prop::collection::vec(0..140_u8, 0..15).prop_map(Value::Binary).boxed(),
    };
    prop_oneof![1 => Just(Value::Null), 6 => value].boxed()
}

fn column_of_any_type() -> impl Strategy<Value = (Type, Vec<Value>)> {
    prop::sample::select(&Type::ALL[..])
        .prop_flat_map(|kind| (Just(kind), prop::collection::vec(value_of(kind), 1..20)))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_column_converts_as_its_values_do((from, values) in column_of_any_type(), trim: bool, exact: bool) {
        let rules = if exact { Rules::TextFile } else { Rules::Kettle };
        let mut source = field(from, "");
        source.format.trim = if trim { Trim::Both } else { Trim::None };
        let column = Value::column(from, values.clone()).slice(1, values.len() - 1);
        for conversion in Type::ALL.into_iter().filter_map(|to| Conversion::under(rules, &source, to).ok()) {
            let mut rejects = Vec::new();
            let converted = conversion.column(&column, &mut rejects);
            converted.to_data().validate_full().unwrap();
            prop_assert_eq!(converted.data_type(), &conversion.target().storage());
            prop_assert!(rejects.is_empty() || !conversion.is_total());
            for (row, value) in values[1..].iter().enumerate() {
                let reject = rejects.iter().find(|reject| reject.row == row).map(|reject| reject.error.clone());
                let found = reject.map_or_else(|| Ok(Value::at(&converted, conversion.target(), row)), Err);
                prop_assert_eq!(found, conversion.value(value.clone()));
            }
        }
    }

    #[test]
    fn text_is_ordered_by_utf16_unit(left in "[aé\u{E000}\u{FFFD}😀]{0,3}", right in "[aé\u{E000}\u{FFFD}😀]{0,3}") {
        let expected = left.encode_utf16().cmp(right.encode_utf16());
        prop_assert_eq!(compare_text(&left, &right), expected);
        prop_assert_eq!(compare_text_ignoring_case(&left.to_uppercase(), &right), expected);
    }
}

#[test]
fn a_number_becomes_the_nearest_integer_or_an_error() {
    let rounded = [2.5, -1.5, -1.6, 0.499_999_999_999_999_94, 1e19, f64::NAN].map(round_to_integer);
    assert_eq!(rounded, [Some(3), Some(-1), Some(-2), Some(0), None, None]);
}

#[test]
fn an_integer_is_compared_with_a_fraction_as_a_number() {
    let comparison = Comparison::new(&field(Type::Integer, ""), &field(Type::BigNumber, "")).unwrap();
    let order = comparison.values(Value::Integer(2), Value::BigNumber(parse_big_number("2.5").unwrap()));
    assert!(order.unwrap().is_lt());
}

#[test]
fn text_files_have_stricter_rules() {
    let cases = [(Type::Integer, "", "3.7"), (Type::Number, "", "12,34"), (Type::Date, "dd.MM.yyyy", "01.02.22")];
    for (kind, mask, text) in cases {
        let parse = |rules| Parser::new(&field(kind, mask), rules).unwrap().value(text);
        assert!(parse(Rules::Kettle).is_ok());
        let error = parse(Rules::TextFile).unwrap_err();
        assert_eq!((error.field.as_deref(), error.value.as_deref()), (Some("x"), Some(text)));
    }
}

#[test]
fn a_no_break_space_in_a_file_groups_digits_and_is_trimmed() {
    let format =
        Format { grouping: Some(" ".into()), decimal: Some(",".into()), trim: Trim::Both, ..Format::default() };
    let parser = Parser::new(&Field::new("x", Type::Number).with_format(format), Rules::TextFile).unwrap();
    assert_eq!(parser.value("\u{A0}1\u{202F}234\u{A0}567,5\u{A0}"), Ok(Value::Number(1_234_567.5)));
}

#[test]
fn a_length_pads_a_number_only_on_request() {
    let text = |zero_pad| {
        let format = Format { length: Some(7), precision: Some(2), zero_pad, ..Format::default() };
        Formatter::new(&Field::new("x", Type::Number).with_format(format)).unwrap().text(&Value::Number(2.5))
    };
    assert_eq!([text(false), text(true)], ["2.5", " 00002.50"]);
}

#[test]
fn small_integers_that_repeat_keep_their_mask_and_their_nulls() {
    let formatter = Formatter::new(&field(Type::Integer, "00' cups of green tea'")).unwrap();
    let values: Vec<_> =
        (0..100).map(|row| if row % 7 == 3 { Value::Null } else { Value::Integer(row % 12) }).collect();
    let texts = formatter.column(&Value::column(Type::Integer, values.clone()));
    for (row, value) in values.iter().enumerate() {
        let expected = if value.is_null() { Value::Null } else { Value::String(formatter.text(value)) };
        assert_eq!(Value::at(&texts, Type::String, row), expected);
    }
}
