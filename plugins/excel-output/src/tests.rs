//! What is written is read back with calamine.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;

use calamine::{Data, Reader};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use samovar_plugin_api::testing::{Outcome, StepTest, check_examples};
use tempfile::TempDir;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::step::ExcelOutput;
use crate::workbook::{Cell, Workbook};

const UPDATE: &str = "if-file-exists = 'update'";

struct Book {
    path: PathBuf,
    _folder: TempDir,
}

fn both() -> [Book; 2] {
    ["xlsx", "xls"].map(Book::new)
}

impl Book {
    fn new(extension: &str) -> Self {
        let folder = TempDir::new().unwrap();
        Self { path: folder.path().join("book").with_extension(extension), _folder: folder }
    }

    /// A workbook of 1904 with namespace prefixes, whose sheet `Data` has these rows.
    fn foreign(rows: &str) -> Self {
        let main = r#"xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main""#;
        let uri = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        let link = |id, kind, to| format!(r#"<Relationship Id="{id}" Type="{uri}/{kind}" Target="{to}"/>"#);
        let links = |links: &[String]| format!("<Relationships>{}</Relationships>", links.concat());
        let sheets = r#"<x:sheets><x:sheet name="Data" sheetId="7" q:id="a"/></x:sheets>"#;
        let workbook =
            format!(r#"<x:workbook {main} xmlns:q="{uri}"><x:workbookPr date1904="1"/>{sheets}</x:workbook>"#);
        let parts = [
            ("[Content_Types].xml", "<Types/>".to_owned()),
            ("_rels/.rels", links(&[link("a", "officeDocument", "xl/workbook.xml")])),
            ("xl/workbook.xml", workbook),
            (
                "xl/_rels/workbook.xml.rels",
                links(&[link("a", "worksheet", "/xl/s.xml"), link("b", "calcChain", "c.xml")]),
            ),
            ("xl/s.xml", format!("<x:worksheet {main}><x:sheetData>{rows}</x:sheetData><x:pageSetup/></x:worksheet>")),
            ("xl/c.xml", "<calcChain/>".to_owned()),
            ("xl/charts/chart1.xml", "a chart".to_owned()),
        ];
        let book = Self::new("xlsx");
        let mut zip = ZipWriter::new(File::create(&book.path).unwrap());
        for (name, content) in parts {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        book
    }

    #[track_caller]
    fn write(&self, options: &[&str], rows: &str) {
        self.attempt(options, rows).rejects(&[]);
    }

    fn attempt(&self, options: &[&str], rows: &str) -> Outcome {
        let config = format!("path = '{}'\n{}", self.path.display(), options.join("\n"));
        StepTest::new::<ExcelOutput>(&config).given(rows).run()
    }

    fn cells(&self, sheet: &str) -> calamine::Range<Data> {
        calamine::open_workbook_auto(&self.path).unwrap().worksheet_range(sheet).unwrap()
    }

    /// From `A1` on. Text is quoted.
    fn rows(&self, sheet: &str) -> Vec<String> {
        let spell = |cell: &Data| match cell {
            Data::String(text) => format!("'{text}'"),
            Data::DateTime(date) => format!("day {}", date.as_f64()),
            other => other.to_string(),
        };
        let cells = self.cells(sheet);
        let all = cells.range((0, 0), cells.end().unwrap());
        all.rows().map(|row| row.iter().map(spell).collect::<Vec<_>>().join("|")).collect()
    }

    fn part(&self, name: &str) -> Option<String> {
        let (mut zip, mut text) = (ZipArchive::new(File::open(&self.path).unwrap()).unwrap(), String::new());
        zip.by_name(name).ok()?.read_to_string(&mut text).unwrap();
        Some(text)
    }
}

#[test]
fn examples_hold() {
    check_examples::<ExcelOutput>();
}

#[test]
fn cells_are_typed_and_text_stays_text() {
    for book in both() {
        book.write(&["start-cell = 'B2'"], "t|n: Number|b: Boolean\n=1+1|2.5|Y\n007||N");
        assert_eq!(book.rows("Sheet1"), ["|||", "|'t'|'n'|'b'", "|'=1+1'|2.5|true", "|'007'||false"]);
    }
}

#[test]
fn what_no_cell_holds_is_text_with_a_warning() {
    let rows = "i: Integer|b: BigNumber|d: Date yyyy-MM-dd\n\
        999999999999999|1.50|1900-01-01\n1234567890123456|0.1234567890123456|1899-12-31\n1|0|1900-03-01";
    for book in both() {
        book.attempt(&["header = false"], rows).logs("15 digits").logs("calendar");
        let text = "'1234567890123456'|'0.1234567890123456'|'1899-12-31 00:00:00.000'";
        assert_eq!(book.rows("Sheet1"), ["999999999999999|1.5|day 1", text, "1|0|day 61"]);
    }
}

#[test]
fn text_that_is_too_long_rejects_its_row() {
    for book in both() {
        book.attempt(&[], &format!("t\n{}\nb", "a".repeat(32_768))).rejects(&[(1, "32768 characters")]);
        assert_eq!(book.rows("Sheet1"), ["'t'", "'b'"]);
    }
}

#[test]
fn sheets_are_added_appended_to_overwritten_and_replaced() {
    for book in both() {
        book.write(&["sheet = 'A'"], "x|y\n1|2");
        book.write(&[UPDATE, "sheet = 'B'", "footer = true"], "z\n3");
        book.write(&[UPDATE, "sheet = 'a'", "if-sheet-exists = 'append'", "row-offset = 1"], "x|y\n4|5");
        book.write(&[UPDATE, "if-sheet-exists = 'overwrite'", "start-cell = 'B1'"], "w|v\n|6");
        assert_eq!(book.rows("A"), ["'x'|'w'|'v'", "'1'||'6'", "||", "'4'|'5'|"]);
        book.write(&[UPDATE, "sheet = 'C'", "template-sheet = 'B'", "start-cell = 'B2'"], "c\n7");
        assert_eq!(book.rows("C"), ["'z'|", "'3'|'c'", "'z'|'7'"]);
        book.write(&[UPDATE, "sheet = 'A'"], "new\n8");
        assert_eq!(book.rows("A"), ["'new'", "'8'"]);
        assert_eq!(book.rows("B"), ["'z'", "'3'", "'z'"]);
    }
}

#[test]
fn a_foreign_workbook_keeps_what_is_not_written() {
    let book = Book::foreign("<x:row><x:c><x:v>1</x:v></x:c><x:c><x:f>A1</x:f></x:c><x:c><x:v>3</x:v></x:c></x:row>");
    let options = [UPDATE, "if-sheet-exists = 'overwrite'", "start-cell = 'B1'", "header = false"];
    book.write(&options, "d: Date yyyy-MM-dd\n1904-01-03");
    assert_eq!(book.rows("Data"), ["1|day 2|3"]);
    assert_eq!(book.part("xl/charts/chart1.xml").unwrap(), "a chart");
    assert_eq!(book.part("xl/c.xml"), None);
    assert!(book.part("xl/s.xml").unwrap().contains("<x:pageSetup/>"));
    assert!(book.part("xl/workbook.xml").unwrap().contains("fullCalcOnLoad"));
}

#[test]
fn results_that_may_be_out_of_date_are_removed() {
    let book = Book::foreign("<x:row><x:c><x:f>SUM(B:B)</x:f><x:v>9</x:v></x:c><x:c><x:v>9</x:v></x:c></x:row>");
    book.write(&[UPDATE, "sheet = 'New'"], "n: Integer\n1");
    assert_eq!(book.rows("Data"), ["9|9"]);
    book.write(&[UPDATE, "if-sheet-exists = 'append'", "start-cell = 'B1'"], "n: Integer\n1");
    assert_eq!(book.rows("Data"), ["|9", "|1"]);
    assert!(book.part("xl/s.xml").unwrap().contains("<x:f>SUM(B:B)</x:f>"));
}

#[test]
fn a_shared_formula_is_not_broken() {
    let book = Book::foreign(r#"<x:row><x:c><x:f t="shared" ref="A1:A9" si="0">B1</x:f></x:c></x:row>"#);
    book.attempt(&[UPDATE, "if-sheet-exists = 'overwrite'"], "t\na").fails_with("A1 holds a formula");
}

#[test]
fn formulas_are_written_where_a_field_says_so() {
    let ([xlsx, xls], fields) = (both(), "fields = [{ name = 'f', formula = true }]");
    xlsx.write(&[fields], "f\n=A1<2");
    assert!(xlsx.part("xl/worksheets/sheet1.xml").unwrap().contains("<f>A1&lt;2</f>"));
    xls.attempt(&[fields], "f\n1").fails_with("formulas cannot be written");
}

#[test]
fn appending_again_adds_no_styles() {
    let (book, options) = (Book::new("xlsx"), [UPDATE, "if-sheet-exists = 'append'", "row-style = { bold = true }"]);
    let styles = [(); 2].map(|()| {
        book.write(&options, "d: Date yyyy\n2020");
        book.part("xl/styles.xml")
    });
    assert_eq!(styles[0], styles[1]);
}

#[test]
fn what_does_not_fit_a_sheet_is_refused() {
    let book = Book::new("xls");
    book.attempt(&["start-cell = 'A65536'"], "t\na").fails_with("no more than 65536 rows");
    book.attempt(&["start-cell = 'IV1'"], "t|u\na|b").fails_with("257 columns");
    book.attempt(&["sheet = 'a/b'"], "t\na").fails_with("name of a sheet");
    book.write(&[], "t\na");
    book.attempt(&[UPDATE, "if-sheet-exists = 'overwrite'", "guard-rows = true"], "t\na").fails_with("down to row 2");
}

#[test]
fn a_file_that_is_no_workbook_is_left_alone() {
    for book in both() {
        book.write(&[], "t\na");
        book.attempt(&[UPDATE, "max-workbook-mib = 0"], "t\na").fails_with("max-workbook-mib");
        let cut = fs::read(&book.path).unwrap()[..700].to_vec();
        fs::write(&book.path, &cut).unwrap();
        book.attempt(&[UPDATE], "t\na").fails_with("damaged");
        assert_eq!(fs::read(&book.path).unwrap(), cut);
    }
}

fn append_texts(book: &Book, texts: &[String]) {
    let bytes = fs::read(&book.path).ok();
    let mut workbook: Box<dyn Workbook> = match book.path.ends_with("book.xls") {
        true => Box::new(crate::xls::Book::open(bytes).unwrap()),
        false => Box::new(crate::xlsx::Book::open(bytes, &book.path, u64::MAX).unwrap()),
    };
    if workbook.sheet_names().is_empty() {
        workbook.add_sheet("S").unwrap();
    }
    let mut sheet = workbook.open_sheet(0, tempfile::tempfile().unwrap()).unwrap();
    for (text, row) in texts.iter().zip(sheet.rows_used()..) {
        sheet.start_row(row, None).unwrap();
        sheet.put(0, sheet.column_style(0), Cell::Text(text)).unwrap();
        sheet.end_row().unwrap();
    }
    sheet.save(&mut File::create(&book.path).unwrap()).unwrap();
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// The long ones span several records of an `.xls`.
    #[test]
    fn any_text_comes_back(pieces in prop::collection::vec(("(_x0041|[_a <&\\x01\\r\\né猫😀]){1,4}", 1..900usize), 2..12)) {
        let texts: Vec<String> = pieces.iter().map(|(piece, count)| piece.repeat(*count)).collect();
        for book in both() {
            texts.chunks(texts.len() / 2).for_each(|some| append_texts(&book, some));
            let read: Vec<String> = book.cells("S").rows().map(|row| row[0].to_string()).collect();
            prop_assert!(read == texts, "{:?}", book.path);
        }
    }
}
