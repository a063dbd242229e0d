//! Fixed-width and dBase files, lists of files, whole files and properties.

use crate::project::{Outcome, Project};

fn reading(step: &str, options: &str) -> Project {
    Project::with(&format!("[steps.read]\ntype = '{step}'\n{options}"))
}

/// A run would not look at texts that no step reads.
fn previewed(project: &Project) -> Outcome {
    project.samovar(&["preview", "p.toml", "read"])
}

/// Runs what `samovar infer` writes for a file, as the step `read`.
fn inferred(project: Project, file: &str) -> Project {
    let pipeline = project.samovar(&["infer", file, "--name", "read", "--no-questions"]).succeeded().stdout;
    project.file("p.toml", pipeline)
}

fn fixed(data: impl AsRef<[u8]>, options: &str) -> Project {
    let fields = "fields = [{ name = 'town', width = 4, trim = 'right' }, { name = 'n', width = 2, type = 'integer' }]";
    reading("fixed-input", &format!("path = 'in.dat'\n{fields}\n{options}")).file("in.dat", data)
}

#[test]
fn fixed_records_take_any_line_ends_and_count_bytes() {
    for data in
        ["head\nBod\u{f8}", "a longer header\r\n\r\nBod\u{f8}"].map(|top| top.replace("Bod", "Bo") + "01\rOslo02\n\x1a")
    {
        assert_eq!(fixed(data, "").rows("read"), ["town|n", "Boø|1", "Oslo|2"]);
    }
    let counting_ends = "path = 'in'\nheader = false\nfields = [{ name = 'town', width = 5, trim = 'right' }]";
    assert_eq!(reading("fixed-input", counting_ends).file("in", "Oslo\nRome").rows("read"), ["town", "Oslo", "Rome"]);
    let packed = fixed(b"Bod\x9b01Oslo02\r\n", "header = false\nline-ends = false\nencoding = 'IBM850'");
    assert_eq!(packed.rows("read"), ["town|n", "Bodø|1", "Oslo|2"]);
}

#[test]
fn a_record_of_another_length_is_rejected_and_the_rest_are_read() {
    let data = format!("head\n{}Bodø01\nRome03\n", "Oslo02\r\n".repeat(50_000));
    fixed(&data, "").run().failed_with(&["in.dat", "50002", "7 bytes"]);
    assert_eq!(fixed(&data, "bad-values = 'skip'").rows("read")[50_000..], ["Oslo|2", "Rome|3"]);
    fixed("Oslo02Rome0", "header = false\nline-ends = false").run().failed_with(&["5 bytes"]);
    fixed("Oslo02\nRome03\n", "line-ends = false").run().failed_with(&["set `line-ends`"]);
    fixed("head\nBodø1\n", "").run().failed_with(&["not valid UTF-8", "town"]);
}

#[test]
fn a_lazy_fixed_field_that_nothing_reads_cannot_fail() {
    fixed("head\nOsloxx\n", "").run().failed_with(&["xx"]);
    fixed("head\nOsloxx\n", "lazy = true").run().succeeded();
}

#[test]
fn fixed_columns_are_measured_at_spaces() {
    let project = inferred(Project::new().file("in.fwf", "town  rain\nBodø   12\nOslo     7\n"), "in.fwf");
    assert_eq!(project.rows("read"), ["town|rain", "Bodø|12", "Oslo|7"]);
}

/// A column's name, type, length, decimals and flags.
type Column = (&'static str, u8, u8, u8, u8);

fn table(version: u8, driver: u8, columns: &[Column], records: &[&[u8]]) -> Vec<u8> {
    let mut bytes = vec![version, 126, 1, 1];
    bytes.extend((records.len() as u32).to_le_bytes());
    bytes.extend((33 + 32 * columns.len() as u16).to_le_bytes());
    bytes.extend((1 + columns.iter().map(|column| u16::from(column.2)).sum::<u16>()).to_le_bytes());
    bytes.resize(32, 0);
    bytes[29] = driver;
    for &(name, letter, len, decimals, flags) in columns {
        bytes.extend(format!("{name:\0<11}").bytes().chain([letter, 0, 0, 0, 0, len, decimals, flags]).chain([0; 13]));
    }
    [&bytes[..], b"\r", &records.concat(), b"\x1a"].concat()
}

fn dbase(table: impl AsRef<[u8]>, options: &str) -> Project {
    reading("dbase-input", &format!("path = 'in.dbf'\n{options}")).file("in.dbf", table)
}

fn towns(driver: u8, name: &[u8; 5]) -> Vec<u8> {
    table(3, driver, &[("TOWN", b'C', 5, 0, 0)], &[&[b" ", &name[..]].concat(), b"*Rome "])
}

#[test]
fn dbase_columns_keep_their_types_and_digits() {
    let columns = [("N", b'N', 3, 0, 0), ("F", b'F', 17, 8, 0), ("D", b'D', 8, 0, 0), ("L", b'L', 1, 0, 0)];
    let records: [&[u8]; 3] =
        [b" -1212345678.1234567820200229T", b" ***        1.25e+002        ?", b"                   ,500000000n"];
    let project = dbase(table(3, 0, &columns, &records), "");
    let rows = ["N|F|D|L", "-12|12345678.12345678|2020/02/29 00:00:00.000|Y", "|125.0||", "|0.5||N"];
    assert_eq!(project.rows("read"), rows);
    assert_eq!(inferred(project, "in.dbf").rows("read"), rows);
    dbase(table(3, 0, &columns[2..3], &[b" 20200101", b" 20210229"]), "").run().failed_with(&["20210229", "in.dbf"]);
}

#[test]
fn the_encoding_of_a_table_comes_from_the_step_its_cpg_or_its_header() {
    assert_eq!(dbase(towns(2, b"Bod\x9b "), "keep-deleted = true").rows("read"), ["TOWN", "Bodø", "Rome"]);
    assert_eq!(dbase(towns(2, b"Bod\xf8 "), "").file("in.CPG", "1252\r\n").rows("read"), ["TOWN", "Bodø"]);
    assert_eq!(dbase(towns(2, b"Bod\xc3\xb8"), "encoding = 'UTF-8'").rows("read"), ["TOWN", "Bodø"]);
    previewed(&dbase(towns(0, b"Bod\x9b "), "")).failed_with(&["not valid UTF-8", "TOWN", "`encoding`"]);
}

#[test]
fn a_dbase_column_that_its_name_moves_gets_a_warning() {
    let table = table(3, 0, &[("A", b'C', 1, 0, 0), ("B", b'C', 1, 0, 0)], &[b" ab"]);
    let said = dbase(table, "match = 'name-or-position'\nfields = ['B', 'A']").run().succeeded().stderr;
    assert!(said.contains("in.dbf: taking columns by name, since `B` is in column 2"), "{said}");
}

#[test]
fn foxpro_has_binary_types_null_flags_and_memos() {
    let columns = [
        ("I", b'I', 4, 0, 2),
        ("Y", b'Y', 8, 4, 0),
        ("B", b'B', 8, 0, 0),
        ("T", b'T', 8, 0, 0),
        ("V", b'V', 4, 0, 2),
        ("M", b'M', 4, 0, 0),
        ("_NullFlags", b'0', 1, 0, 5),
    ];
    let numbers = [&(-7i32).to_le_bytes()[..], &(-12_345i64).to_le_bytes(), &0.1f64.to_le_bytes()].concat();
    let moment = [2_440_589u32.to_le_bytes(), 3_661_005u32.to_le_bytes()].concat();
    let full = [b" ", &numbers[..], &moment, b"ab \x02\x20\0\0\0\x02"].concat();
    let nulls = [b" ", &numbers[..], &[0; 8], b"abcd\0\0\0\0\x05"].concat();
    let memos = [&[0, 0, 0, 0, 0, 0, 0, 16][..], &[0; 504], b"\0\0\0\x01\0\0\0\x04Bod\xf8"].concat();
    let project = dbase(table(0x30, 3, &columns, &[&full, &nulls]), "");
    previewed(&project).failed_with(&[".fpt"]);
    let project = project.file("in.fpt", &memos);
    assert_eq!(
        project.rows("read"),
        ["I|Y|B|T|V|M", "-7|-1.2345|0.1|1970/01/02 01:01:01.005|ab|Bodø", "|-1.2345|0.1|||"]
    );
    previewed(&project.file("in.fpt", [&memos[..516], &[0xFF; 4]].concat())).failed_with(&["max-memo-mib"]);
}

#[test]
fn dbase_memos_end_at_a_mark_or_a_length() {
    let blocks = [&b""[..], b"tea\x1a\x1a", b"\xff\xff\x08\0\x0d\0\0\0sugar..."];
    let memos: Vec<u8> = blocks.iter().flat_map(|block| block.iter().copied().chain([0; 512]).take(512)).collect();
    let with = |last: &[u8]| {
        dbase(table(0x83, 0, &[("M", b'M', 10, 0, 0)], &[b"          2", last]), "").file("in.dbt", &memos)
    };
    assert_eq!(with(b" 0000000001").rows("read"), ["M", "sugar", "tea"]);
    previewed(&with(b"          9")).failed_with(&["block 9", "ends too early"]);
}

#[test]
fn a_damaged_table_is_refused_and_never_panics() {
    let whole = towns(2, b"Oslo ");
    dbase(&whole[..whole.len() - 3], "").run().failed_with(&["counts 2 records", "ends after 1"]);
    dbase([&whole[..4], &[1], &whole[5..]].concat(), "").run().failed_with(&["has more"]);
    dbase("town,rain\n".repeat(4000), "").run().failed_with(&["no dBase table"]);
    for at in [0, 7, 8, 10, 11, 32, 43, 48, 49, 50] {
        for byte in [0, 4, b'0', 0xFF] {
            let outcome = previewed(&dbase([&whole[..at], &[byte], &whole[at + 1..]].concat(), ""));
            assert!(matches!(outcome.code, Some(0 | 1)) && !outcome.stderr.contains("panic"), "{at}: {outcome:?}");
        }
    }
}

#[test]
fn each_row_lists_its_own_folder_until_the_limit() {
    let pipeline = "[steps.rows]\ntype = 'csv-input'\npath = 'in.csv'\n\
        [steps.list]\ntype = 'get-file-names'\nfrom = 'rows'\npath-field = 'folder'\npattern-field = 'names'\n\
        subfolders = true\nlimit = 3\nfields = [{ name = 'name', value = 'file-name' }, { name = 'n', value = 'row-number' }]";
    let project = ["a/1", "a/b/2", "c/3", "c/4"].iter().fold(Project::with(pipeline), |all, name| all.file(name, ""));
    let project = project.file("in.csv", "folder,names\na,.*\ngone,.*\n,.*\nc,\\d\n");
    assert_eq!(project.rows("list"), ["folder|names|name|n", "a|.*|1|1", "a|.*|2|2", "c|\\d|3|3"]);
    project.file("in.csv", "folder,names\na,(\n").run().failed_with(&["regular expression", "in.csv"]);
}

#[test]
fn a_whole_file_has_a_limit_and_an_encoding() {
    let loading = |data: &[u8], options| reading("load-file", &format!("path = 'in'\n{options}")).file("in", data);
    loading(&vec![b'x'; (1 << 20) + 1], "max-file-mib = 1").run().failed_with(&["larger than 1 MiB", "max-file-mib"]);
    loading(b"a\nBod\xf8", "").run().failed_with(&["offset 5", "UTF-8"]);
    loading(b"a\nBod\xf8", "fields = [{ name = 'bytes', type = 'binary' }]").run().succeeded();
    assert_eq!(loading(b"\xff\xfeo\0k\0", "").rows("read"), ["content", "ok"]);
}

#[test]
fn the_sections_of_an_ini_file_are_merged_and_can_be_picked() {
    let data = "top=1\r\n[a] ; first\r\nurl = x=y\r\nn: 1\r\n[b]\r\nflag\r\n[ a ]\r\nn = 2\r\n";
    let ini = |options| reading("property-input", &format!("path = 'in.ini'\n{options}")).file("in.ini", data);
    assert_eq!(
        inferred(ini(""), "in.ini").rows("read"),
        ["key|value|section", "top|1|", "url|x=y|a", "n|2|a", "flag||b"]
    );
    assert_eq!(ini("section = 'b'").rows("read"), ["key|value", "flag|"]);
    ini("section = 'c'").run().failed_with(&["no section `c`"]);
    ini("fields = [{ name = 'value', type = 'integer' }]").run().failed_with(&["in.ini, line 3", "x=y"]);
    ini("").file("in.ini", "[a\n").run().failed_with(&["must end in `]`"]);
}

#[test]
fn a_file_in_utf8_is_not_garbled_by_a_one_byte_encoding() {
    for (step, options, data) in [
        ("csv-input", "", "name\nMüller\n"),
        ("fixed-input", "header = false\nfields = [{ name = 'name', width = 7 }]", "Müller\n"),
        ("load-file", "", "Müller"),
        ("property-input", "", "name=Müller"),
        ("json-input", "fields = ['name']", r#"[{"name": "Müller"}]"#),
        ("xml-input", "rows = '/r'\nfields = ['name']", "<r><name>Müller</name></r>"),
    ] {
        let with = |more| {
            reading(step, &format!("path = 'in'\nencoding = 'windows-1252'\n{options}\n{more}")).file("in", data)
        };
        with("").run().failed_with(&["looks like UTF-8", "'ü'", "force-encoding"]);
        let forced = with("force-encoding = true");
        assert!(forced.rows("read")[1].contains("MÃ¼ller"), "{step}");
        assert_eq!(forced.run().succeeded().stderr.matches("looks like UTF-8").count(), 1, "{step}");
    }
    let western = |data: &[u8]| reading("csv-input", "path = 'in'\nencoding = 'windows-1252'").file("in", data);
    western(format!("name\n{}\n", "ü".repeat(3000)).as_bytes()).run().failed_with(&["looks like UTF-8"]);
    assert_eq!(western(b"name\nM\xFCller\n").rows("read"), ["name", "Müller"]);
    assert_eq!(western("\u{FEFF}name\nMüller\n".as_bytes()).rows("read"), ["name", "Müller"]);
}

#[test]
fn a_check_needs_no_file_for_a_wildcard() {
    for path in ["gone/*.csv", "*.csv"] {
        let project = reading("csv-input", &format!("path = '{path}'"));
        assert!(project.samovar(&["check", "--offline", "p.toml"]).succeeded().stdout.contains("not checked"));
        project.run().failed_with(&["step `read`"]);
    }
}
