//! Writes tables, infers, and reads them back with what was proposed.

use proptest::prelude::*;
use proptest::sample::select;
use samovar_plugin_api::inference::{Options, change};
use samovar_plugin_api::{Output, Source};
use samovar_toolkit::calendar::Zone;
use samovar_toolkit::values::{Value as Read, parse_big_number};
use serde_json::json;

use super::*;
use crate::input::TextInput;
use crate::input::reader::Reader;
use crate::scan::tests::seeded;

struct File(tempfile::NamedTempFile);

impl File {
    fn new(content: impl AsRef<[u8]>) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        Self(file)
    }

    fn listed(&self) -> Vec<Listed> {
        let path = self.0.path().to_owned();
        vec![Listed::from(path)]
    }

    fn infer(&self, options: &Options, rows: Option<u64>) -> Inference {
        let probe = Probe { options: options.clone(), rows };
        let (request, files) = (probe.config::<TextInput>().unwrap().request(), self.listed());
        let fill = |template: &Template| Ok(template.0.clone());
        Proposal { probe: &probe, fill: &fill, request, files, inference: Inference::default() }
            .complete(&|| false)
            .unwrap()
    }

    fn read(&self, options: Options) -> Vec<Vec<Read>> {
        let request = Probe { options, rows: None }.config::<TextInput>().unwrap().request();
        let spec = request.with_fields(request.spec(|text| Ok(text.0.clone())).unwrap()).unwrap();
        let kinds: Vec<_> = spec.fields.iter().map(|read| read.field.kind).collect();
        let (reader, mut out) = (Reader::new(spec, self.listed(), vec![true; kinds.len()]), Output::default());
        (0..).map_while(|number| reader.split(number).unwrap()).for_each(|split| reader.read(split, &mut out).unwrap());
        assert!(out.rejects.is_empty(), "{:?}", out.rejects);
        let columns: Vec<_> = out.rows[0].columns.iter().flatten().zip(kinds).collect();
        let row = |row| columns.iter().map(|(column, kind)| Read::at(column, *kind, row)).collect();
        (0..columns[0].0.len()).map(row).collect()
    }
}

/// The proposed options, the fields as `name:type`, and the questions about the file.
fn proposed(content: impl AsRef<[u8]>, options: Value) -> String {
    let inference = File::new(content).infer(options.as_object().unwrap(), None);
    let options = inference.options.iter().map(|(key, value)| format!("{key}={value}"));
    let fields = inference.columns.iter().map(|column| {
        let kind = column.field.get("type").and_then(Value::as_str).unwrap_or("string");
        format!("{}:{kind}", samovar_reading::inference::name_of(&column.field))
    });
    let questions = inference.questions.iter().filter(|question| question.column.is_none());
    options.chain(fields).chain(questions.map(|question| question.text.clone())).collect::<Vec<_>>().join(" ")
}

#[test]
fn dialects_and_headers_are_found() {
    let cases: [(&[u8], &str); 19] = [
        (b"a,b\n1,x\n", "a:integer b:string"),
        (b"a;b\r1,5;2,5\r", r#"separator=";" a:number b:number"#),
        (b"1,5;2,5\n3,5;4,5\n", r#"separator=";" header=false column_1:number column_2:number"#),
        (b"sep=|\na|b\n1|2\n", r#"separator="|" a:integer b:integer"#),
        (b"id,tags\n1,a|b\n2,c|d\n", "id:integer tags:string"),
        (b"a,b\n'x, y',1\n'z',2\n", r#"quote="'" a:string b:integer"#),
        (b"a, b\n1, \"x, y\"\n2, \"z\"\n", r#"separator=", " a:integer b:string"#),
        (b"a,b\n1,\"x \\\"y\\\" z\"\n", r#"escape="\\" a:integer b:string"#),
        (b"a\tb\n1\t\"5 nail\n2\tx\n", r#"separator="\t" quote="" a:integer b:string"#),
        (b"Report,,\n\na,b,c\n1,2,3\n", "a:integer b:integer c:integer"),
        (b"Report\nBy:,me\n\na,b,c\n1,2,3\n4,5,6\n", "header-lines=3 a:integer b:integer c:integer"),
        (b",a,a,\n1,2,3,4\n", r#"match="position" column_1:integer a:integer a:integer column_4:integer"#),
        (b"Stock,,Sold,\na,b,c,d\n1,2,3,4\n5,6,7,8\n", "header-lines=2 a:integer b:integer c:integer d:integer"),
        (b"a,b,\n1,2,\n", "a:integer b:integer"),
        (b"name,town\nAda,Cork\n", "name:string town:string does line 1 hold names or data?"),
        (b"land,2019,2020\nNO,5,6\n", "land:string 2019:integer 2020:integer does line 1 hold names or data?"),
        (b"amount\n1,5\n2,5\n", r#"separator="" amount:number what separates the values?"#),
        (b"a\0,\0b\0\n\x001\0,\x002\0\n\0", r#"encoding="UTF-16LE" a:integer b:integer"#),
        (
            b"a,b\n1,M\xFCller\n",
            r#"encoding="windows-1252" a:integer b:string line 2 is not UTF-8: in which encoding does it read right?"#,
        ),
    ];
    let found =
        cases.map(|(content, expected)| (content.escape_ascii().to_string(), proposed(content, json!({})), expected));
    let wrong: Vec<_> = found.iter().filter(|(_, found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_users_options_and_fields_stay() {
    assert_eq!(proposed("a;b,c\n1;2,x\n", json!({ "separator": ",", "header": true })), "a;b:string c:string");
    assert_eq!(proposed("a,b\n1,2\n", json!({ "header": false })), "column_1:string column_2:string");
    let fields = json!({ "fields": [{ "name": "B", "type": "number" }, { "name": "gone" }] });
    assert_eq!(proposed("a,b\n1,2\n", fields), "B:number gone:string a:integer");
    assert_eq!(proposed("id  part\n 1  bolt\n12  nut\n", json!({ "layout": "fixed" })), "id:integer part:string");
}

#[test]
fn only_the_sample_counts() {
    let file = File::new("n,m\n1,1\n2,2\n3,3\nx,4\n5,5,5\n");
    let seen = |rows| {
        let inference = file.infer(&Options::new(), rows);
        (inference.rows, inference.is_whole, inference.columns[0].remark.clone(), inference.remarks.len())
    };
    assert_eq!(seen(Some(3)), (3, false, None, 0));
    assert_eq!(seen(Some(5)), (5, true, Some("it holds numbers, but for `x` on line 5".into()), 1));
    assert_eq!(seen(None), seen(Some(5)));
}

/// The text of a cell, and what it means. The same `style` gives the same spelling.
fn cell(style: usize, seed: u64) -> (String, Read) {
    let size = (seed % 10_u64.pow(1 + (seed >> 40) as u32 % 7)) as i64;
    let (sign, signed) = if seed >> 50 & 3 == 0 && size > 0 { ("-", -size) } else { ("", size) };
    let grouped = |whole: i64, mark: &str| {
        let digits = whole.to_string().into_bytes();
        digits.rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(mark)
    };
    let amount = |decimals: u32, point: &str, mark: &str, unit: &str| {
        let (whole, fraction, width) = (size / 10_i64.pow(decimals), size % 10_i64.pow(decimals), decimals as usize);
        let text = format!("{sign}{unit}{}{point}{fraction:0width$}", grouped(whole, mark));
        (text, Read::Number(format!("{signed}e-{decimals}").parse().unwrap()))
    };
    let (year, month, day) =
        (1990 + seed % 40, 1 + (seed >> 8) % 12, 1 + (seed >> 16) % if seed & 64 == 0 { 12 } else { 28 });
    let date = |text: String| {
        let days = samovar_toolkit::calendar::days_from_civil(year as i32, month as u32, day as u32);
        (text, Read::Date(Zone::named_or_process(None).unwrap().resolve(days * 86_400_000).instant))
    };
    let text = |text: String| (text.clone(), Read::String(text));
    match style {
        0 => (signed.to_string(), Read::Integer(signed)),
        1 => (format!("{sign}{}", grouped(size, ",")), Read::Integer(signed)),
        2 => (format!("{sign}{}", grouped(size, ".")), Read::Integer(signed)),
        3 => amount(2, ".", "", ""),
        4 => amount(3, ",", "", ""),
        5 => amount(3, ".", ",", "$"),
        6 => amount(2, ",", ".", ""),
        7 => amount(1, ",", "\u{A0}", ""),
        8 => (format!("1{seed:020}.25"), Read::BigNumber(parse_big_number(&format!("1{seed:020}.25")).unwrap())),
        9 => (["false", "true"][seed as usize % 2].into(), Read::Boolean(seed % 2 == 1)),
        10 => date(format!("{year}-{month:02}-{day:02}")),
        11 => date(format!("{day:02}/{month:02}/{year}")),
        12 => date(format!("{month}/{day}/{year}")),
        13 => date(format!("{day:02}.{month:02}.{:02}", year % 100)),
        14 => text(format!("0{size:04}")),
        _ => text(
            ["Cork", "Oslo, Norway", "a;b", "5\" nail", "two\nlines", "x|y", "O'Neil", "Tromsø"][seed as usize % 8]
                .into(),
        ),
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_table_comes_back_the_same_or_with_a_question(
        styles in prop::collection::vec(0..18_usize, 2..6),
        seeds in prop::collection::vec(prop::array::uniform5(any::<u64>()), 2..12),
        separator in select(vec![",", ";", "\t", "|"]),
        line_end in select(vec!["\n", "\r\n"]),
        null in select(vec!["", "NA"]),
        (has_header, has_title, encloses_all) in any::<(bool, bool, bool)>(),
    ) {
        // The first row has no null, so that no column is empty.
        let cell = |row: usize, style: usize, seed: u64| match row > 0 && seed >> 60 == 0 {
            true => (if style < 14 { null } else { "" }.to_owned(), Read::Null),
            false => cell(style, seed),
        };
        let row = |(row, seeds): (usize, &[u64; 5])| styles.iter().zip(seeds).map(|(style, seed)| cell(row, *style, *seed)).unzip();
        let (texts, values): (Vec<Vec<_>>, Vec<Vec<_>>) = seeds.iter().enumerate().map(row).unzip();
        let names: Vec<_> = (0..styles.len()).map(|column| format!("name {}", ["a", "b", "c", "d", "e"][column])).collect();
        let enclosed = |text: &String| match encloses_all || text.contains(separator) || text.contains(['"', '\n']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.clone(),
        };
        let lines = has_header.then_some(&names).into_iter().chain(&texts);
        let lines = lines.map(|cells| cells.iter().map(enclosed).collect::<Vec<_>>().join(separator) + line_end);
        let content: String = (has_header && has_title).then(|| format!("Report{line_end}")).into_iter().chain(lines).collect();

        let (file, mut options) = (File::new(&content), Options::new());
        let mut inference = file.infer(&options, None);
        while let Some(question) = inference.questions.iter().find(|question| question.column.is_none()) {
            let truth = json!({ "separator": separator, "header": has_header });
            let right = question.answers.iter().find(|answer| answer.changes.iter().all(|(key, value)| truth[key] == *value));
            prop_assert!(right.is_some(), "{content}\n{question:?}");
            change(&mut options, &right.unwrap().changes);
            inference = file.infer(&options, None);
        }
        let column = |inference: &Inference, index: usize| {
            let mut options = options.clone();
            inference.apply_to(&mut options);
            file.read(options).iter().map(|row| row[index].clone()).collect::<Vec<_>>()
        };
        prop_assert_eq!(inference.columns.len(), styles.len(), "{}\n{:?}", content, inference.options);
        for index in 0..styles.len() {
            let answered = |changes: &Options| {
                let mut inference = inference.clone();
                change(&mut inference.columns[index].field, changes);
                column(&inference, index)
            };
            let readings: Vec<_> = match inference.questions.iter().find(|question| question.column == Some(index)) {
                Some(question) => question.answers.iter().map(|answer| answered(&answer.changes)).collect(),
                None => vec![column(&inference, index)],
            };
            let written: Vec<_> = values.iter().map(|row| row[index].clone()).collect();
            prop_assert!(readings.contains(&written), "{content}\n{:?}\n{:?}\n{readings:?}", inference.options, inference.columns[index]);
        }
    }
}
