//! What every driver must do: keep each value exactly or refuse it, and take any name.

use std::collections::BTreeMap;

use super::servers::{Database, on_every_driver};

/// The rows of the table `t` by their ids, with `v` converted to `kind` and then to text.
fn read_back(database: &Database, kind: &str, text: &str) -> BTreeMap<usize, String> {
    let steps = format!(
        "[steps.read]\ntype = 'table-input'\nconnection = 'db'\ntable = 't'\n\
        [steps.same]\ntype = 'select-values'\nfrom = 'read'\nchange = [{{ name = 'v', type = '{kind}' }}]\n\
        [steps.text]\ntype = 'script'\nfrom = 'same'\nscript = '''v = {text};'''\n"
    );
    by_id(database.project(&steps).rows("text"))
}

fn by_id(rows: Vec<String>) -> BTreeMap<usize, String> {
    let row = |line: &String| line.split_once('|').map(|(id, value)| (id.parse().unwrap(), value.to_owned())).unwrap();
    rows[1..].iter().map(row).collect()
}

/// Stores the values of Rhai expressions in a new table. Those in `kept` come back as they were, and so do those in
/// `extreme` unless the database rejects their rows. `text` shows a value `v` exactly.
fn round_trip(kind: &str, text: &str, kept: &[&str], extreme: &[&str]) {
    let values: Vec<&str> = kept.iter().chain(&["()"]).chain(extreme).copied().collect();
    let cases: String =
        values.iter().enumerate().map(|(id, value)| format!("if id == {id} {{ v = {value}; }}\n")).collect();
    let steps = format!(
        "[steps.rows]\ntype = 'generate-rows'\nrows = {}\n\
        [steps.ids]\ntype = 'add-sequence'\nfrom = 'rows'\nfield = 'id'\nstart = 0\n\
        [steps.values]\ntype = 'script'\nfrom = 'ids'\noutputs = [{{ name = 'v', type = '{kind}' }}]\nscript = '''{cases}'''\n\
        [steps.store]\ntype = 'table-output'\nfrom = 'values'\nconnection = 'db'\ntable = 't'\ncreate = true\n\
        [steps.stored]\ntype = 'script'\nfrom = 'store'\nscript = '''v = {text};'''\n\
        [steps.log]\ntype = 'text-output'\nfrom = 'stored'\npath = 'stored.txt'\nseparator = '|'\n\
        [steps.refused]\ntype = 'dummy'\nfrom = 'store.errors'\n",
        values.len()
    );
    on_every_driver(|database| {
        let project = database.project(&steps);
        project.run().succeeded();
        let stored = by_id(project.read("stored.txt").lines().map(str::to_owned).collect());
        for (id, value) in values.iter().enumerate().take(kept.len() + 1) {
            assert!(stored.contains_key(&id), "{value} was refused");
        }
        assert_eq!(read_back(database, kind, text), stored);
    });
}

#[test]
fn integers_come_back() {
    round_trip("integer", "to_string(v)", &["0", "-1", "9223372036854775807", "-9223372036854775807 - 1"], &[]);
}

#[test]
fn numbers_come_back() {
    let kept = ["0.1 + 0.2", "-1.5", "1.7976931348623157e308", "2.2250738585072014e-308", "9007199254740992.0"];
    round_trip("number", "to_string(v)", &kept, &["5e-324", "1.0 / 0.0", "-1.0 / 0.0", "0.0 / 0.0"]);
}

#[test]
fn big_numbers_come_back() {
    let big = |digits: &str| format!("parse_big_number(\"{digits}\")");
    let kept = ["0", "-0.000000001", "12345678901234567890.123456789", "10000"].map(big);
    let extreme = ["9".repeat(400), format!("0.{}1", "0".repeat(29))].map(|digits| big(&digits));
    // A column may add zeros after the point, and rounds to its scale, which in MariaDB is 30 at most.
    let text = "to_string(v.trim_scale())";
    round_trip("big-number", text, &kept.each_ref().map(String::as_str), &extreme.each_ref().map(String::as_str));
}

#[test]
fn booleans_come_back() {
    round_trip("boolean", "to_string(v)", &["true", "false"], &[]);
}

#[test]
fn text_comes_back() {
    let kept =
        [r#""""#, r#"" a ""#, r#""'\"\\N;?\t\r\n\\.""#, r#""žluť 日本 🫖""#, r#""NULL""#, r#""é".repeat(200_000)"#];
    round_trip("string", "`${v.len()} ${v.md5()}`", &kept, &[r#""a\x00b""#]);
}

#[test]
fn bytes_come_back() {
    let kept = [r#"from_hex("00ff5c27")"#, r#"from_hex("")"#, r#"from_hex("80".repeat(200_000))"#];
    round_trip("binary", "v.md5()", &kept, &[]);
}

#[test]
fn dates_come_back() {
    let date = |text: &str| format!("parse_date(\"{text}\", \"yyyy-MM-dd HH:mm:ss.SSS\")");
    let kept = ["1900-01-01 00:00:00.000", "1969-12-31 23:59:59.999", "9999-12-31 23:59:59.999"].map(date);
    let extreme = ["0001-01-03 00:00:00.000", "1582-10-04 12:00:00.000", "12000-01-01 00:00:00.000"].map(date);
    round_trip("date", "to_string(v)", &kept.each_ref().map(String::as_str), &extreme.each_ref().map(String::as_str));
}

#[test]
fn timestamps_come_back() {
    let instant = |text: &str| format!("parse_timestamp(\"{text}\", \"yyyy-MM-dd HH:mm:ss.SSSSSSSSS\")");
    let kept = ["1969-12-31 23:59:59.999999000", "9999-12-31 23:59:59.999999000"].map(instant);
    round_trip(
        "timestamp",
        "to_string(v)",
        &kept.each_ref().map(String::as_str),
        &[&instant("0001-01-03 00:00:00.000001000")],
    );
}

#[test]
fn any_name_stays_a_name() {
    let (table, columns) =
        ("x\"; DROP TABLE keep; --`", ["select", "Order Date", "a\"b`c]d", "größe?", "1 + 1", "it's {table}"]);
    let header = columns.map(|name| format!("\"{}\"", name.replace('"', "\"\""))).join(",");
    on_every_driver(|database| {
        database.sql("CREATE TABLE keep (a INTEGER)");
        let place = format!("connection = 'db'\ntable = '{table}'");
        let write = format!(
            "[steps.rows]\ntype = 'csv-input'\npath = 'in.csv'\n\
            [steps.store]\ntype = 'table-output'\nfrom = 'rows'\n{place}\ncreate = true\ntruncate = true"
        );
        let project = database.project(&write).file("in.csv", format!("{header}\na,b,c,d,e,f\n"));
        project.run().succeeded();
        project.run().succeeded();
        let read = database.project(&format!("[steps.read]\ntype = 'table-input'\n{place}"));
        assert_eq!(read.rows("read"), [columns.join("|"), "a|b|c|d|e|f".to_owned()]);
        assert_eq!(database.sql("SELECT count(*) FROM keep"), ["0"]);
    });
}
