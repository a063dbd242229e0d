//! The compiled code against the interpreter, on random scripts and on the edges of arithmetic.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng};
use samovar_plugin_api::Type;
use samovar_toolkit::values::Value;

use super::Table;
use super::random_script::Writer;
use crate::Script;
use crate::register::LANES;

fn seeded(seed: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed.to_le_bytes(); 4].concat())
}

/// The fields that random scripts read. Half of the tables have no nulls, which the shortcuts need.
fn table(random: &mut TestRng, rows: usize) -> Table {
    let nulls = usize::from(random.next_u32().is_multiple_of(2));
    let texts = ["", "a", "b", " 7 ", "é12", "city", "(", "more than twelve bytes", "more than twelve bites"];
    let texts = texts.map(|text| Value::String(text.into())).to_vec();
    let columns = [
        ("s", texts.clone()),
        ("long name", texts),
        ("i", [0, 1, 2, 3, 5, 6, 9, -4, -27, 1 << 40].map(Value::Integer).to_vec()),
        ("n", [0.0, 0.5, -2.0, 7.0, 1e18].map(Value::Number).to_vec()),
        ("b", [true, false].map(Value::Boolean).to_vec()),
        ("g", ["0", "1.50", "-12345678901234567890.1"].map(|big| Value::BigNumber(big.parse().unwrap())).to_vec()),
        ("d", [0, 1_700_000_000_123].map(Value::Date).to_vec()),
        ("t", [0, -1, 1_700_000_000_123_000_000].map(Value::Timestamp).to_vec()),
        ("y", [&b""[..], b"\xff\x00", b"bytes past the view"].map(|bytes| Value::Binary(bytes.into())).to_vec()),
    ];
    columns.into_iter().fold(Table::default(), |table, (name, values)| {
        let pick = |_| values.get(random.next_u32() as usize % (values.len() + nulls)).cloned().unwrap_or_default();
        table.with(name, values[0].kind().unwrap(), (0..rows).map(pick))
    })
}

/// Gives how many rows came through scripts that were compiled.
fn compare(write: fn(TestRng) -> Script, seeds: std::ops::Range<u64>, rows: usize) -> usize {
    let passed = seeds.map(|seed| {
        let (script, table) = (write(seeded(seed)), table(&mut seeded(!seed), rows));
        let (compile, about) = (|| script.compile(&mut table.planner()), script.script.clone().unwrap());
        let compiled = compile().unwrap_or_else(|error| panic!("{}\n{about}", super::line(&error))).is_compiled();
        // A text in the state may double with each row, which stops the run both ways.
        let fates = table.both_ways(&about, compile).unwrap_or_default();
        fates.iter().filter(|fate| compiled && matches!(fate, Ok(Some(_)))).count()
    });
    passed.sum()
}

#[test]
fn random_scripts_give_the_same_rows_and_errors() {
    assert!(compare(Writer::script, 0..150, 16) > 150 * 16 / 4);
}

#[test]
fn nothing_is_left_over_from_one_chunk_to_the_next() {
    assert!(compare(Writer::script, 1000..1004, LANES + 200) > LANES / 2);
}

#[test]
fn random_scripts_that_emit_or_keep_state_give_the_same_rows_and_errors() {
    assert!(compare(Writer::script_with_state, 2000..2200, 16) > 200 * 16 / 5);
}

#[test]
fn state_is_carried_from_one_chunk_to_the_next() {
    assert!(compare(Writer::script_with_state, 3000..3006, LANES + 200) > LANES / 2);
}

fn edgy_integer() -> impl Strategy<Value = i64> {
    let near_a_power = (0..64u32, -2..3i64, any::<bool>()).prop_map(|(bit, off, negative)| {
        let value = (1i64 << bit).wrapping_add(off);
        if negative { value.wrapping_neg() } else { value }
    });
    prop_oneof![-20..20i64, near_a_power, any::<i64>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_shortcuts_equal_the_plain_operators(
        values in prop::collection::vec(edgy_integer(), 2..6),
        constant in edgy_integer(),
    ) {
        let table = Table::default()
            .with("a", Type::Integer, values.iter().copied().map(Value::Integer))
            .with("x", Type::Number, values.iter().map(|value| Value::Number(*value as f64)));
        for operator in ["+", "-", "*", "/", "%"] {
            table.run(&format!("let whole = a {operator} {constant};"));
        }
        table.run(&format!("let rest = x % {constant}; let negative = 1.0 / rest < 0; let less = {constant} - x < x;"));
        table.run(&format!("let whole = {constant} - a;"));
    }

    #[test]
    fn short_integers_are_written_in_plain_digits(
        values in prop::collection::vec((-100_000_001..100_000_001i64, 0..9u32).prop_map(|(n, cut)| n / 10i64.pow(cut)), 2..60),
    ) {
        let table = Table::default().with("a", Type::Integer, values.iter().copied().map(Value::Integer));
        let expected: Vec<String> = values.iter().map(|value| format!("text={value}")).collect();
        prop_assert_eq!(table.run("let text = a.to_string();"), expected);
    }

    #[test]
    fn the_shortcut_picks_the_same_characters(texts in prop::collection::vec(("[a-z]{1,20}é?[a-z]{0,3}", 0..22i64), 2..4)) {
        let table = Table::default()
            .with("s", Type::String, texts.iter().map(|(text, _)| Value::String(text.clone())))
            .with("i", Type::Integer, texts.iter().map(|(text, index)| Value::Integer(index % (text.len() as i64 + 1))));
        table.run("let a = char_at(s, i); let b = js_char_at(s, i); let c = java_char_at(s, i);");
    }
}
