//! Reading workbooks. `orders` was saved by LibreOffice in each format; most other sheets are spelt out here.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::project::{Outcome, Project};

const ORDERS: [&[u8]; 3] = [
    include_bytes!("workbooks/orders.xlsx"),
    include_bytes!("workbooks/orders-1904.xls"),
    include_bytes!("workbooks/orders.ods"),
];

/// The name of the file never tells its format.
fn reading(workbook: impl AsRef<[u8]>, options: &str) -> Project {
    Project::with(&format!("[steps.read]\ntype = 'excel-input'\npath = 'book.xls'\n{options}"))
        .file("book.xls", workbook)
}

/// An `.xlsx` with one sheet, `Data`, of this XML.
fn xlsx(rows: &str) -> Vec<u8> {
    let office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind: &str, target: &str| {
        format!(r#"<Relationships><Relationship Id="r1" Type="{office}/{kind}" Target="{target}"/></Relationships>"#)
    };
    let sheets = r#"<sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets>"#;
    let parts = [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "sheet.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{office}">{sheets}</workbook>"#)),
        ("xl/sheet.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ];
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::STORE)).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The XML of a row for each line, with `|` between its cells.
fn rows(lines: &str) -> String {
    let cell = |text: &str| match text.parse::<f64>() {
        _ if text.is_empty() => "<c/>".to_owned(),
        Ok(_) => format!("<c><v>{text}</v></c>"),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    lines.lines().map(|line| format!("<row>{}</row>", line.split('|').map(cell).collect::<String>())).collect()
}

fn sheet(lines: &str, options: &str) -> Project {
    reading(xlsx(&rows(lines)), options)
}

#[test]
fn every_format_gives_the_table_of_its_first_visible_sheet_as_text() {
    for workbook in ORDERS {
        let expected = [
            "item|count|price|day|seen|opens|took|paid|code",
            "Thé vert|42|2.5|2024-03-01|2024-03-01 12:30:05|08:15:00|36:00:00|true|007",
            "Kettle|84|0.1|1999-12-31|2024-07-01|23:59:59|00:05:00|false|012",
        ];
        assert_eq!(reading(workbook, "").rows("read"), expected);
    }
}

#[test]
fn a_date_is_a_time_on_the_clock_of_the_process() {
    let options =
        "fields = [{ name = 'seen', type = 'date', mask = 'yyyy-MM-dd HH:mm Z' }, { name = 'took', type = 'number' }]";
    for workbook in ORDERS {
        let project = reading(workbook, options);
        let mut preview = project.command(&["preview", "p.toml", "read", "--plain"]);
        let shown = Outcome::of(preview.env("TZ", "Europe/Berlin")).succeeded().stdout;
        assert!(shown.contains("2024-03-01 12:30 +0100|1.5\n2024-07-01 00:00 +0200|"), "{shown}");
    }
}

#[test]
fn a_value_that_its_type_would_change_names_its_cell() {
    for workbook in ORDERS {
        let faults = |options: &str| reading(workbook, &format!("sheets = ['faults']\n{options}"));
        let integers = "fields = [{ name = 'count', type = 'integer' }]";
        faults(integers).run().failed_with(&["book.xls, line 3", "cell B3 of sheet `Faults`", "2.5", "fraction"]);
        faults("").run().failed_with(&["cell B4", "#DIV/0!"]);
        faults("fields = [{ name = 'count', type = 'date' }]").run().failed_with(&["a number, which is no Date"]);
        let kept = |options: &str| faults(&format!("bad-values = 'skip'\n{options}")).rows("read");
        assert_eq!(kept(integers), ["count", "1", "7"]);
        assert_eq!(kept(&format!("strict-types = true\n{integers}")), ["count", "1"]);
        assert_eq!(kept("fields = [{ name = 'count', null-if = '#N/A' }]"), ["count", "1", "2.5", "", "7"]);
        let kettle = format!("conversions = 'kettle'\nerrors-as-null = true\n{integers}");
        assert_eq!(kept(&kettle), ["count", "1", "3", "", "", "7"]);
    }
}

#[test]
fn a_formula_that_was_never_calculated_is_not_taken_for_null() {
    let workbook = xlsx(&(rows("total") + "<row><c><f>1+1</f><v/></c></row>"));
    for options in ["", "errors-as-null = true\nconversions = 'kettle'"] {
        reading(&workbook, options).run().failed_with(&["cell A2", "no saved result"]);
    }
    let empty_text = xlsx(&(rows("a|b") + r#"<row><c><v>1</v></c><c t="str"><f>""</f><v></v></c></row>"#));
    assert_eq!(reading(empty_text, "").rows("read"), ["a|b", "1|"]);
}

#[test]
fn a_kettle_step_that_ignores_errors_notes_bad_rows_and_missing_files() {
    let folders = ["bad_line", "error_line", "line_number"]
        .map(|it| format!("<{it}_files_destination_directory>notes</{it}_files_destination_directory>"));
    let step = format!(
        "<transformation><step><name>read</name><GUI><draw>Y</draw></GUI><type>ExcelInput</type><header>Y</header><noempty>Y</noempty>
        <file><name>book.xls</name><file_required>Y</file_required><name>gone.xls</name><file_required>Y</file_required></file>
        <fields><field><name>n</name><type>Integer</type></field></fields>
        <error_ignored>Y</error_ignored><error_line_skipped>Y</error_line_skipped>{}</step></transformation>",
        folders.concat()
    );
    let project = sheet("n\n1\nx\n3\ny", "").file("p.ktr", step);
    project.samovar(&["run", "p.ktr"]).succeeded();
    let mut notes: Vec<_> = std::fs::read_dir(project.path("notes")).unwrap().map(|it| it.unwrap().path()).collect();
    notes.sort();
    assert!(notes[0].to_string_lossy().contains("book.xls_Data."), "{notes:?}");
    let texts: Vec<_> = notes.iter().map(|note| std::fs::read_to_string(note).unwrap()).collect();
    assert_eq!(texts, ["3\n5\n", "The file is missing.\n"]);
}

#[test]
fn sheets_are_read_by_name_or_all_together() {
    let options =
        "header = false\nfields = ['a']\nadd = [{ name = 'sheet', value = 'part' }, { name = 'row', value = 'line' }]";
    let chosen = |choice: &str| reading(ORDERS[0], &format!("{options}\n{choice}"));
    let named = "sheets = [{ name = 'Faults', start = 'A6' }, 'Order', 'Secret']";
    chosen(named).run().failed_with(&["no sheet `Order`", "did you mean `Orders`?"]);
    let found = chosen(&format!("{named}\nskip-missing-sheets = true")).rows("read");
    assert_eq!(found, ["a|sheet|row", "typed|Faults|6", "x|Secret|1"]);
    assert_eq!(chosen("all-sheets = true\nlimit = 2").rows("read"), ["a|sheet|row", "x|Secret|1", "|Orders|1"]);
}

#[test]
fn empty_rows_are_skipped_kept_or_end_the_sheet() {
    let read = |options| sheet("\n|a|b\n|1|2\n\n|3|4\n|5|6", options).rows("read");
    assert_eq!(read(""), ["a|b", "1|2", "3|4", "5|6"]);
    assert_eq!(read("skip-empty-rows = false\nlast-row = 5"), ["a|b", "1|2", "|", "3|4"]);
    assert_eq!(read("stop-at-empty-row = true"), ["a|b", "1|2"]);
}

#[test]
fn a_column_with_no_name_is_read_under_a_title() {
    assert_eq!(sheet("Stock\n|item|count\n0|tea|3", "").rows("read"), ["column_1|item|count", "0|tea|3"]);
}

#[test]
fn rows_above_the_header_that_may_be_data_need_a_start() {
    let lines = "Stock\nCounted|Monday\n\nitem|count|shelf\ntea|3|A";
    sheet(lines, "fields = ['count', 'item']").run().failed_with(&["line 2", "start = \"A4\""]);
    assert_eq!(sheet(lines, "fields = ['count', 'item']\nstart = 'A4'").rows("read"), ["count|item", "3|tea"]);
    sheet(lines, "fields = ['cuont']\nstart = 'A4'").run().failed_with(&["sheet `Data`", "line 4", "`count`"]);
}

#[test]
fn a_long_sheet_keeps_its_order_and_repeats_values_across_pieces() {
    let lines: String =
        (1..=30_000).map(|n| format!("\n{n}|{}", if n % 9000 == 1 { n.to_string() } else { String::new() })).collect();
    let read = sheet(&format!("n|group{lines}"), "fields = ['n', { name = 'group', repeat = true }]").rows("read");
    let expected: Vec<String> = (1..=30_000).map(|n| format!("{n}|{}", (n - 1) / 9000 * 9000 + 1)).collect();
    assert!(read[1..] == expected);
}

#[test]
fn a_stray_cell_in_the_far_corner_is_reported_and_not_laid_out() {
    let workbook = xlsx(&(rows("a|b\n1|2") + r#"<row r="1048576"><c r="XFD1048576"><v>9</v></c></row>"#));
    reading(&workbook, "").run().failed_with(&["cell XFD1048576", "outside the table"]);
    assert_eq!(reading(&workbook, "fields = ['a', 'b']").rows("read"), ["a|b", "1|2", "|"]);
    for whole in [&include_bytes!("workbooks/far.ods")[..], include_bytes!("workbooks/far.xls")] {
        reading(whole, "").run().failed_with(&["more than 4000000 cells", "max-cells"]);
    }
}

#[test]
fn limits_name_the_option_that_raises_them() {
    let long = format!("a\n{}", "x".repeat(3 << 20));
    sheet(&long, "max-row-mib = 2").run().failed_with(&["more than 2 MiB", "max-row-mib"]);
    sheet(&long, "max-unpacked-mib = 2").run().failed_with(&["more than 2 MiB", "max-unpacked-mib"]);
}

#[test]
fn what_cannot_be_read_says_what_it_is() {
    let changed = |more_rows: usize| {
        let mut workbook = xlsx(&rows(&format!("a\n1234567{}", "\n1".repeat(more_rows))));
        let digits = workbook.windows(7).position(|bytes| bytes == b"1234567").unwrap();
        workbook[digits] = b'9';
        workbook
    };
    let files: [(&[u8], &str); 9] = [
        (include_bytes!("workbooks/encrypted.xlsx"), "encrypted"),
        (b"<HTML><table><tr><td>1", "an HTML page"),
        (b"a,b\n1,2\n", "`csv-input`"),
        (b"", "the file is empty"),
        (&ORDERS[0][..4000], "damaged"),
        (&ORDERS[1][..4000], "damaged"),
        (&changed(0), "damaged"),
        (&changed(50_000), "damaged"),
        (&xlsx(r#"<row><c r="A2"/></row><row><c r="A1"/></row>"#), "A1 is out of place"),
    ];
    for (bytes, cause) in files {
        reading(bytes, "fields = ['a']").run().failed_with(&["book.xls", cause]);
    }
}

#[test]
fn infer_writes_a_step_that_reads_the_workbook() {
    let inferred = |workbook: &[u8]| {
        let project = Project::new().file("book.xlsx", workbook);
        let step = project.samovar(&["infer", "book.xlsx", "--no-questions"]).succeeded().stdout;
        (project.file("p.toml", &step).rows("book"), step)
    };
    for workbook in ORDERS {
        let (read, step) = inferred(workbook);
        assert!(read[1].starts_with("Thé vert|42|2.5|2024-03-01|2024-03-01 12:30:05|08:15:00|"), "{read:?}");
        for line in [r#"sheets = ["Orders"]"#, r#"start = "B3""#, r#""count", type = "integer""#, "  \"code\","] {
            assert!(step.contains(line), "{line} is not in:\n{step}");
        }
    }
    let (read, step) = inferred(&xlsx(&rows("Stock\nCounted|Monday\n\n|item|due\n0|tea|31/01/2024\n1|rye|01/02/2024")));
    assert_eq!(read[..2], ["column_1|item|due", "0|tea|31/01/2024"]);
    assert!(step.contains("dd/MM/yyyy"), "{step}");
    assert!(step.contains("above row 4 is passed over"), "{step}");
    assert_eq!(inferred(&xlsx(&rows("item\ntea\nrye\noat|sold"))).0, ["item|column_2", "tea|", "rye|", "oat|sold"]);
    let (_, step) = inferred(&xlsx(&rows("item|count\ntea|3\nTotal|3")));
    assert!(step.contains("3 may hold totals"), "{step}");
    assert_eq!(inferred(&xlsx(&rows("|tea|3\n|rye|4"))).0, ["column_1|column_2", "tea|3", "rye|4"]);
}

#[test]
fn an_inferred_mask_shows_the_time_of_a_date_past_the_sample() {
    let days = ["2024-03-01", "2024-03-02", "2024-03-02T12:30:00"]
        .map(|day| format!(r#"<row><c t="d"><v>{day}</v></c></row>"#));
    let project = Project::new().file("book.xlsx", xlsx(&(rows("day") + &days.concat())));
    let step = project.samovar(&["infer", "book.xlsx", "--rows", "2"]).succeeded().stdout;
    assert_eq!(project.file("p.toml", step).rows("book")[3], "2024-03-02 12:30:00");
}
