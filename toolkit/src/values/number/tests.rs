//! Number masks by example, and the kernels against the general path.

use proptest::prelude::*;
use samovar_plugin_api::Type;

use super::*;
use crate::seeded;
use crate::values::Value;

#[rustfmt::skip]
const MASKS: [&str; 14] = [
    "#", "0", "0.00", "#.#", "#.00", "00000", "0.0#########", "0.00000000", "#,##0.###", "#,####", "0,000.0",
    "¤#,##0.00;(#)", "#.0%", " 000.000;-000.000",
];

fn mask(text: &str) -> NumberMask {
    NumberMask::new(text, &Format::default()).unwrap()
}

fn any_mask() -> impl Strategy<Value = NumberMask> {
    (prop::sample::select(&MASKS[..]), any::<bool>(), any::<bool>()).prop_map(|(text, european, strict)| {
        let symbol = |symbol: &str| european.then(|| symbol.to_owned());
        let format = Format { decimal: symbol(","), grouping: symbol("."), ..Format::default() };
        NumberMask::new(text, &format).unwrap().with_rules(if strict { Rules::TextFile } else { Rules::Kettle })
    })
}

fn without_kernels(mask: &NumberMask) -> NumberMask {
    NumberMask { bare_point: None, shape: None, bare_shape: None, ..mask.clone() }
}

fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = b"|".to_vec();
    write(&mut out);
    String::from_utf8(out).unwrap().strip_prefix('|').unwrap().to_owned()
}

fn any_integer() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64).prop_map(|(integer, shift)| integer >> shift)
}

/// Short decimals are often ties, and binary fractions exact ones.
fn any_number() -> impl Strategy<Value = f64> {
    prop_oneof![
        (any_integer(), 0..12).prop_map(|(digits, decimals)| digits as f64 / 10_f64.powi(decimals)),
        (any_integer(), 1..10).prop_map(|(digits, decimals)| (digits / 100 * 10 + 5) as f64 / 10_f64.powi(decimals)),
        (any_integer(), 0..12).prop_map(|(digits, bits)| digits as f64 / 2_f64.powi(bits)),
        prop::num::f64::ANY,
    ]
}

#[test]
fn a_number_in_a_file_may_have_the_exponent_that_other_programs_write() {
    let mask = NumberMask::new("#,##0.###", &Format::default()).unwrap().with_rules(Rules::TextFile);
    let read = ["1e-05", "1.5E+10", "2e3", "2e", "2E+-3", "2e3e3"].map(|text| mask.parse_number(text).ok());
    assert_eq!(read, [Some(1e-5), Some(1.5e10), Some(2e3), None, None, None]);
    assert_eq!(mask.parse_integer("1.23457E+11"), Err(Fault::LeftOver));
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn kernels_write_as_the_general_path_does(mask in any_mask(), number in any_number(), integer in any_integer()) {
        let write = |mask: &NumberMask| {
            (written(|out| mask.format_number(number, out)), written(|out| mask.format_integer(integer, out)))
        };
        prop_assert_eq!(write(&mask), write(&without_kernels(&mask)));
    }

    #[test]
    fn a_column_is_spelt_as_its_values_are(mask in any_mask(), number in any_number(), integer in any_integer()) {
        let general = without_kernels(&mask);
        let columns = [
            (mask.integer_column(&[integer, 0, 1]), written(|out| general.format_integer(integer, out))),
            (mask.number_column(&[number, 0.0, 1.0]), written(|out| general.format_number(number, out))),
        ];
        for (column, expected) in columns.into_iter().filter_map(|(column, text)| Some((column?.finish(), text))) {
            column.to_data().validate_full().unwrap();
            prop_assert_eq!(Value::at(&column, Type::String, 0), Value::String(expected));
        }
    }

    #[test]
    fn fixed_decimals_round_the_exact_binary_value(number in any_number()) {
        let number = if number.is_finite() { number % 1e12 } else { 0.0 };
        prop_assert_eq!(written(|out| mask("0.00").format_number(number, out)), format!("{number:.2}"));
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn kernels_read_as_the_general_path_does(
        mask in any_mask(),
        text in "-?[0-9]{0,5}[.,]?[0-9]{0,4}|-?[0-9]{0,11}[.,]?[0-9]{0,9}|-?[0-9]{0,3}([.,][0-9]{2,3}){0,4}|[-0-9.,/:é E]{0,10}",
    ) {
        let buffer = format!("{text}12345678.12345678");
        let cell = Cell::within(buffer.as_bytes(), 0..text.len());
        let general = without_kernels(&mask);
        prop_assert_eq!(mask.parse_integer(cell), general.parse_integer(&*text));
        prop_assert_eq!(mask.parse_number(cell).map(f64::to_bits), general.parse_number(&*text).map(f64::to_bits));
        let words = NumberMask::words(cell);
        if let (integer, true) = mask.short_integers()(words) {
            prop_assert_eq!(Ok(integer), general.parse_integer(&*text));
        }
        if let (number, true) = mask.short_numbers()(words) {
            prop_assert_eq!(Ok(number.to_bits()), general.parse_number(&*text).map(f64::to_bits));
        }
        if let Some(stored) = mask.quick_big_number(cell) {
            prop_assert_eq!(stored, crate::values::stored_text(&general.parse_big_number(cell).unwrap()));
        }
    }

    #[test]
    fn a_big_number_is_kept_only_as_the_general_path_writes_it(
        text in "#?0{0,2}(\\.0{0,2}#{0,2})?(%|E0)?",
        value in "-?[015]{1,2}(\\.[05]{1,3})?",
    ) {
        if let Ok(mask) = NumberMask::new(&text, &Format::default()) {
            let general = written(|out| without_kernels(&mask).format_big_number(&value, out));
            prop_assert_eq!(written(|out| mask.format_big_number(&value, out)), general);
        }
    }

    #[test]
    fn any_mask_is_refused_or_works(text in "[#0,.;E%'¤a-]{0,9}", number in any_number()) {
        if let Ok(mask) = NumberMask::new(&text, &Format::default()) {
            let text = written(|out| mask.format_number(number, out));
            prop_assert_eq!(&text, &written(|out| without_kernels(&mask).format_number(number, out)));
            prop_assert_eq!(mask.parse_integer(&*text), without_kernels(&mask).parse_integer(&*text));
        }
    }
}

#[test]
fn numbers_are_written_as_java_writes_them() {
    let cases = [
        ("#.#", 0.5, "0.5"),
        ("#.00", 0.5, ".50"),
        ("#", 0.4, "0"),
        ("0.", 3.0, "3."),
        ("0.00", 2.675, "2.67"),
        ("0.00", 0.125, "0.12"),
        ("0.00", -0.001, "-0.00"),
        ("0.00000000000000000000", 0.1, "0.10000000000000000000"),
        ("#,##0.00;(#)", -1234.5, "(1,234.50)"),
        ("#,##,###", 1_234_567.0, "1,234,567"),
        ("'#'0 o''clock", 5.0, "#5 o'clock"),
        ("0.0%", 0.256, "25.6%"),
        ("0.###E0", 0.001_234, "1.234E-3"),
        ("##0.##E0", 12345.0, "12.345E3"),
        ("00.0E00", 999.9, "10.0E02"),
    ];
    for (text, number, expected) in cases {
        assert_eq!(written(|out| mask(text).format_number(number, out)), expected, "{text}");
    }
}

#[test]
fn integers_reach_both_ends_and_no_further() {
    let parse = |text: &str| mask("#").parse_integer(text);
    assert_eq!(parse("-9223372036854775808"), Ok(i64::MIN));
    assert_eq!(parse("9223372036854775807.9"), Ok(i64::MAX));
    assert_eq!([parse("9223372036854775808"), parse("1E2000000000")], [Err(Fault::OutOfRange); 2]);
    assert_eq!([parse("+5"), parse("1,234")], [Err(Fault::Mismatch), Err(Fault::LeftOver)]);
}

#[test]
fn a_point_is_no_decimal_symbol_in_a_big_number_that_has_another() {
    let parse = |rules, lenient_point| {
        let format = Format { decimal: Some(",".into()), lenient_point, ..Format::default() };
        let mask = NumberMask::new("#,##0.#", &format).unwrap().with_rules(rules);
        mask.parse_big_number("1.234").map(|big| big.to_plain_string())
    };
    assert_eq!(parse(Rules::TextFile, false), Err(Fault::LeftOver));
    assert_eq!([parse(Rules::TextFile, true).unwrap(), parse(Rules::Kettle, false).unwrap()], ["1.234", "1.234"]);
}

#[test]
fn a_big_number_keeps_its_scale_and_bounds_its_exponent() {
    let parse = |text: &str| mask("#,##0.#").parse_big_number(text).map(|big| big.to_plain_string());
    assert_eq!([parse("1,234.50").unwrap(), parse("+1e3").unwrap()], ["1234.50", "1000"]);
    assert_eq!(parse("1E999999999"), Err(Fault::OutOfRange));
}
