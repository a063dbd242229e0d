//! Holds the vector scanner against the state machine, and both against the `csv` crate.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn dialect(separator: &str, quote: &str, escape: &str) -> Dialect {
    Dialect { separator: separator.into(), quote: quote.into(), escape: escape.into(), least_cells: 0 }
}

/// Well-formed text, with every kind of fault in between: once in every few pieces, or hardly ever.
pub fn any_text(most_pieces: usize) -> impl Strategy<Value = String> {
    let plain =
        select(&["a,", "é,", ",", "\"b,c\",", "\"d\"\"\",", "\"e\r\nf\"\n", "g\n", "h\r\n", "\"\",", "long cell "][..]);
    let stray = select(&["\"", "\r", "\n", "\\", ",,", " ", "\0"][..]);
    select(&[12, 600][..]).prop_flat_map(move |plain_share| {
        let piece = prop_oneof![plain_share => plain.clone(), 1 => stray.clone()];
        prop::collection::vec(piece, 0..most_pieces).prop_map(|pieces| pieces.concat())
    })
}

fn records(dialect: &Dialect, text: &str) -> Vec<Vec<String>> {
    let (text, mut start) = (text.as_bytes(), 0);
    let tape = scan(dialect, text, 0, true);
    let mut records = vec![Vec::new()];
    for (entry, end) in tape.ends.iter().map(|&end| end as usize).enumerate().skip(1) {
        let (cell, mut value) = (&text[start..end], Vec::new());
        match cell {
            _ if tape.odd.contains(&(entry as u32)) => machine::decode(dialect, cell, &mut value),
            [first, inside @ .., _] if dialect.quote == [*first] => value.extend(inside),
            _ => value.extend(cell),
        }
        records.last_mut().unwrap().push(String::from_utf8(value).unwrap());
        start = end + dialect.separator.len();
        if is_break(text[end]) {
            records.push(Vec::new());
            start = past_break(text, end);
        }
    }
    records.pop();
    records
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_vector_scanner_agrees_with_the_machine(
        text in any_text(1500),
        marks in select(&[(",", "\"", ""), (",", "\"", "\\"), (",", "", ""), ("", "", ""), ("\0", "\"", "")][..]),
    ) {
        let (dialect, text) = (dialect(marks.0, marks.1, marks.2), format!("skipped\"{text}\n").into_bytes());
        let expected = machine::scan(&dialect, &text, 8, false);
        for kind in lanes::Kind::available() {
            let tape = vector::scan(&dialect, &text, 8, kind).unwrap();
            prop_assert!(tape.inner_breaks || count_lines(&text[8..tape.stop]) == tape.records as u64);
            prop_assert_eq!(&Tape { inner_breaks: expected.inner_breaks, ..tape }, &expected, "{:?}", kind);
        }
    }

    #[test]
    fn line_ends_of_each_kind_are_counted(text in "[a\r\n]{0,500}") {
        prop_assert_eq!(count_lines(text.as_bytes()), text.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64);
    }

    #[test]
    fn standard_files_read_as_with_the_csv_crate(
        rows in prop::collection::vec(prop::collection::vec("[ab,;\"\r\n é]{0,12}", 1..6), 0..20),
        quote_all: bool,
        line_end in select(&[csv::Terminator::CRLF, csv::Terminator::Any(b'\n'), csv::Terminator::Any(b'\r')][..]),
    ) {
        let style = if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut builder = csv::WriterBuilder::new();
        let mut writer = builder.flexible(true).quote_style(style).terminator(line_end).from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let reader = csv::ReaderBuilder::new().flexible(true).has_headers(false).from_reader(text.as_bytes());
        let expected: Vec<Vec<String>> =
            reader.into_records().map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect();
        prop_assert_eq!(records(&dialect(",", "\"", ""), &text), expected);
    }
}

#[test]
fn quotes_that_are_not_at_the_edges_are_text() {
    let text = "5\" nail,\"5\" nail\",\"5\" nail,\"a,b\"  ,c\n";
    assert_eq!(records(&dialect(",", "\"", ""), text), [["5\" nail", "5\" nail", "\"5\" nail", "a,b", "c"]]);
}

#[test]
fn an_escape_means_one_thing_inside_and_another_outside() {
    let text = concat!(r#"x\;y;"a\"b\\c\d";e\\f\"g"#, "\n");
    assert_eq!(records(&dialect(";", "\"", "\\"), text), [["x;y", r#"a"b\c\d"#, r#"e\\f\"g"#]]);
}

#[test]
fn marks_may_be_long() {
    assert_eq!(records(&dialect("||", "þ", ""), "a|b||þc||þþdþ||\n"), [["a|b", "c||þd", ""]]);
}

#[test]
fn a_bare_line_break_is_data_until_the_last_column() {
    let dialect = Dialect { least_cells: 3, ..dialect(",", "\"", "") };
    assert_eq!(records(&dialect, "a,b\nc,d\n\ne,f\n"), [&["a", "b\nc", "d"][..], &[""], &["e", "f"]]);
}

#[test]
fn the_guess_steps_back_over_line_breaks_in_an_open_cell() {
    let guess = |text: &str| guess_last_record(&dialect(",", "\"", ""), text.as_bytes());
    assert_eq!(guess("x\n1,\"a\"\n2,b"), Some(8));
    assert_eq!(guess("x\n1,\"a \"\"b\"\"\nc\nd"), Some(2));
    assert_eq!(guess("no line end\r"), None);
}
