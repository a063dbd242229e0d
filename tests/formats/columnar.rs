//! Parquet and Arrow files.

use std::fs::{self, File};

use crate::project::{Outcome, Project, numbers};

const PYARROW: &[u8] = include_bytes!("columnar/pyarrow.parquet");
const STREAM: &[u8] = include_bytes!("columnar/pyarrow.arrows");
const POLARS: &[u8] = include_bytes!("columnar/polars.arrow");
const SAMPLES: [(&str, &[u8]); 3] = [("parquet", PYARROW), ("arrow", STREAM), ("arrow", POLARS)];
const SAMPLE_ROWS: [&str; 3] = [
    "u64|f32|price|kind|day|time|clock|instant|nested",
    r#"18446744073709551615|0.1|-0.50|thé|9999-12-31|01:02:03.004|2024/03/31 02:30:00.000|1969/12/31 23:59:59.999999999|{"a":"q\"","b":[1.5,null]}"#,
    "||||||||",
];

fn reader(format: &str, options: &str) -> String {
    format!("[steps.read]\ntype = '{format}-input'\npath = 'data*'\n{options}\n")
}

fn reading(format: &str, options: &str, file: &[u8]) -> Project {
    Project::with(&reader(format, options)).file("data", file)
}

/// A project in which `w.toml` writes `in.csv` to `data`, and `p.toml` reads that.
fn copying(format: &str, csv: &str, fields: &str, options: &str) -> Project {
    let source = format!("[steps.csv]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{fields}]\n");
    let writer = format!("[steps.write]\ntype = '{format}-output'\nfrom = 'csv'\npath = 'data'\n{options}\n");
    Project::with(&reader(format, "")).file("in.csv", csv).file("w.toml", source + &writer)
}

fn write(project: &Project) -> Outcome {
    project.samovar(&["run", "w.toml"])
}

fn preview(project: &Project) -> Outcome {
    project.samovar(&["preview", "p.toml", "read", "--plain"])
}

fn parquet_of(csv: &str, fields: &str) -> Vec<u8> {
    let project = copying("parquet", csv, fields, "");
    write(&project).succeeded();
    fs::read(project.path("data")).unwrap()
}

#[test]
fn files_of_other_programs_give_their_values_unchanged() {
    for (format, file) in SAMPLES {
        assert_eq!(reading(format, "", file).rows("read"), SAMPLE_ROWS);
    }
    let int96 = reading("parquet", "", include_bytes!("columnar/int96.parquet"));
    assert_eq!(int96.rows("read")[1], "9999/12/31 00:00:00.000000000");
    let duckdb = reading("parquet", "", include_bytes!("columnar/duckdb.parquet"));
    assert_eq!(duckdb.rows("read")[1], r#"P14M3DT0.500S|{"1":"00000000-0000-0000-0000-0000000000ff"}"#);
}

#[test]
fn an_inferred_step_reads_standard_input() {
    for (format, file) in SAMPLES {
        let project = Project::new().file("data", file);
        let step = project.samovar(&["infer", "data", "--type", &format!("{format}-input"), "--name", "read"]);
        let project = project.file("p.toml", step.succeeded().stdout.replace("\"data\"", "'-'"));
        let mut command = project.command(&["preview", "p.toml", "read", "--plain"]);
        let rows = Outcome::of(command.stdin(File::open(project.path("data")).unwrap())).succeeded().stdout;
        assert_eq!(rows.lines().collect::<Vec<_>>(), SAMPLE_ROWS);
    }
}

#[test]
fn a_time_without_a_zone_that_the_clocks_skipped_is_rejected() {
    preview(&reading("parquet", "time-zone = 'Europe/Berlin'", PYARROW)).failed_with(&[
        "clock",
        "2024-03-31 02:30:00",
        "skipped",
    ]);
}

#[test]
fn later_files_are_matched_by_name_and_converted_only_without_loss() {
    let first = parquet_of("n,s\n1,a\n", "{ name = 'n', type = 'integer' }, 's'");
    let with = |csv, fields, options| reading("parquet", options, &first).file("data2", parquet_of(csv, fields));
    let as_numbers = "'S', { name = 'n', type = 'number' }";
    assert_eq!(with("S,n\nb,2\n", as_numbers, "").rows("read"), ["n|s", "1|a", "2|b"]);
    preview(&with("S,n\nb,2.5\n", as_numbers, "")).failed_with(&["data2", "2.5", "Integer"]);
    preview(&with("n\n2\n", "'n'", "")).failed_with(&["data2", "`s`", "no such column"]);
    preview(&with("n,s,t\n2,b,c\n", "'n', 's', 't'", "")).failed_with(&["data2", "`t`", "first file lacks"]);
    let optional = with("n\n2\n", "'n'", "fields = [{ name = 's', optional = true }, 'n']");
    assert_eq!(optional.rows("read"), ["s|n", "a|1", "|2"]);
}

#[test]
fn every_type_comes_back_with_the_same_bytes_on_any_count_of_threads() {
    // Few values, runs, and ever new ones, so that dictionaries are kept, filled and given up.
    let row = |n: i64| match n % 11 {
        0 => format!("{n},,,,,,,,,\n"),
        _ => format!(
            "{n},{},a long text {},{}.5,{}.25,{n}{n}{n}{n}.5,-0.{n}1,{},{}/12/31 00:00:00.000,2024/01/01 00:00:00.{:06}000\n",
            n / 1000,
            n / 2 % 34_000,
            n % 300,
            n - 500,
            ["Y", "N"][n as usize / 3 % 2],
            9999 - n % 7,
            n
        ),
    };
    let csv = "id,run,text,x,small,wide,free,flag,until,at\n".to_owned() + &(0..75_000).map(row).collect::<String>();
    let fields = "{ name = 'id', type = 'integer' }, 'run', 'text', { name = 'x', type = 'number' },
        { name = 'small', type = 'big-number', length = 9, precision = 2 }, { name = 'wide', type = 'big-number', precision = 1 },
        { name = 'free', type = 'big-number' }, { name = 'flag', type = 'boolean' }, { name = 'until', type = 'date' },
        { name = 'at', type = 'timestamp' }";
    for (format, options) in [("parquet", "rows-per-group = 74_000"), ("arrow", "compression = 'lz4'")] {
        let project = copying(format, &csv, fields, options);
        let on_threads = |threads| {
            project.samovar(&["run", "w.toml", "--threads", threads]).succeeded();
            fs::read(project.path("data")).unwrap()
        };
        assert!(on_threads("1") == on_threads("3"), "{format}");
        assert!(project.rows("read").into_iter().eq(csv.replace(',', "|").lines()), "{format}");
    }
}

#[test]
fn every_compression_is_read_back_from_numbered_files() {
    let parquet = ["none", "snappy", "zstd", "gzip", "lz4"].map(|codec| ("parquet", codec));
    for (format, codec) in parquet.into_iter().chain([("arrow", "none"), ("arrow", "zstd")]) {
        let project = copying(format, &numbers(0..6), "'n'", &format!("compression = '{codec}'\nrows-per-file = 3"));
        write(&project).succeeded();
        assert_eq!(project.listing()[..3], ["data_0", "data_1", "in.csv"]);
        assert_eq!(project.rows("read"), numbers(0..6).lines().collect::<Vec<_>>());
    }
}

#[test]
fn no_rows_give_a_file_with_the_columns() {
    for (format, options) in [("parquet", ""), ("arrow", ""), ("arrow", "format = 'stream'")] {
        let project = copying(format, "a,b\n", "'a', 'b'", options);
        write(&project).succeeded();
        assert_eq!(project.rows("read"), ["a|b"]);
    }
}

#[test]
fn a_value_that_its_column_cannot_hold_is_rejected() {
    for (value, kind, asked, cause) in [
        ("1.005", "number", "precision = 2", "more decimals"),
        ("1000", "big-number", "length = 5, precision = 2", "more digits"),
        ("2024/01/01 10:00:00.000", "date", "unit = 'day'", "time of day"),
        ("2024/01/01 10:00:00.000000001", "timestamp", "rename = 'w'", "finer"),
        ("9999/12/31 00:00:00.000000000", "timestamp", "unit = 'nanosecond'", "too far"),
    ] {
        let (field, options) =
            (format!("{{ name = 'v', type = '{kind}' }}"), format!("fields = [{{ name = 'v', {asked} }}]"));
        let project = copying("parquet", &format!("v\n{value}\n"), &field, &options);
        write(&project).failed_with(&[value, cause]);
        assert!(!project.path("data").exists());
    }
}

#[test]
fn a_column_that_nothing_uses_is_not_read() {
    let mut file = parquet_of("a,b\n1,2\n", "'a', 'b'");
    file[4] = 0;
    preview(&reading("parquet", "", &file)).failed_with(&["data", "`a`", "damaged"]);
    let writer = "[steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = '-'\nfields = ['b']";
    assert_eq!(reading("parquet", writer, &file).run().succeeded().stdout, "b\n2\n");
}

#[test]
fn files_that_are_cut_off_or_claim_too_much_are_refused() {
    for (format, file) in SAMPLES {
        preview(&reading(format, "", &file[..file.len() - 8])).failed_with(&["data", "cut off"]);
    }
    preview(&reading("arrow", "", PYARROW)).failed_with(&["parquet-input"]);
    preview(&reading("arrow", "max-batch-mib = 0", POLARS)).failed_with(&["max-batch-mib"]);

    let mut huge_page = PYARROW.to_vec();
    huge_page[7..14].copy_from_slice(b"\xFE\xFF\xFF\xFF\x0F\x15\x10");
    preview(&reading("parquet", "", &huge_page)).failed_with(&["claims to hold 2147483647"]);

    // A schema of 16,384 groups, each the only child of the one before.
    let footer = [&b"\x15\x02\x19\xFC\x80\x80\x01"[..], &b"\x35\x02\x18\x01g\x15\x02\x00".repeat(1 << 14)].concat();
    let deep = [&b"PAR1"[..], &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    preview(&reading("parquet", "", &deep)).failed_with(&["levels deep"]);
}

#[test]
fn a_damaged_byte_never_crashes_a_reader() {
    for (format, file) in SAMPLES {
        for at in (0..file.len()).step_by(file.len() / 23) {
            let mut damaged = file.to_vec();
            damaged[at] ^= 0x7F;
            let Outcome { code, stderr, .. } = preview(&reading(format, "", &damaged));
            assert!(matches!(code, Some(0 | 1)) && !stderr.contains("panic"), "{format}, byte {at}: {stderr}");
        }
    }
}
