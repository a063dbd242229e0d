//! Holds the rows of whole files against those that tiny blocks give, on several threads.

use std::io::Write;

use proptest::prelude::*;
use proptest::sample::select;
use samovar_plugin_api::Type;
use samovar_plugin_api::spread::{Seam, Told};
use samovar_plugin_api::testing::TestHost;
use samovar_reading::header::Matching;
use samovar_reading::{AddedField, Fact, InputField, Within};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::Value;

use super::*;
use crate::input::filter::{Action, LineFilter};
use crate::input::options::LineLayout;
use crate::input::plan::Request;
use crate::scan::tests::{any_text, seeded};

/// The values, place and errors of each row; or the line at which the run fails.
type Outcome = Result<Vec<(Vec<Value>, u64, String, Vec<Error>)>, Option<u64>>;

fn read(request: &Request, files: &[&[u8]], block_size: Option<usize>) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let open = |(index, content): (usize, &&[u8])| {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, content).unwrap();
        Listed::from(path)
    };
    read_listed(request, files.iter().enumerate().map(open).collect(), block_size)
}

/// As tasks do that get `size` bytes each. One that has guessed its start wrong is given the seam.
fn read_in_pieces(request: &Request, content: &[u8], size: u64, block_size: usize) -> Outcome {
    let (host, len) = (Arc::new(TestHost::new(&[], Vec::new())), content.len() as u64);
    let path = host.folder.path().join("0");
    std::fs::write(&path, content).unwrap();
    let (mut rows, mut seam) = (Vec::new(), Seam::default());
    for start in (0..len).step_by(size as usize) {
        let read = |seam: Option<Seam>| {
            let mut file = Listed::new(&(host.clone() as _), path.clone(), String::new());
            file.within = Some(Within { bytes: start..len.min(start + size), len, seam });
            (read_listed(request, vec![file], Some(block_size)), std::mem::take(&mut *host.told.lock()))
        };
        let (guessed, (given, told)) = (read(None), read(Some(seam).filter(|_| start > 0)));
        if guessed.1.contains(&Told::Began(seam.offset)) {
            let values =
                |rows: &Outcome| rows.clone().ok().map(|rows| Vec::from_iter(rows.into_iter().map(|row| row.0)));
            assert_eq!(values(&guessed.0), values(&given));
        }
        rows.extend(given?);
        seam = if let Some(Told::Ended(ended)) = told.last() { *ended } else { seam };
    }
    Ok(rows)
}

fn read_listed(request: &Request, files: Vec<Listed>, block_size: Option<usize>) -> Outcome {
    let spec = request.spec(|template| Ok(template.0.clone())).unwrap();
    let spec = Spec { block_size, ..request.with_fields(spec).unwrap() };
    let kinds: Vec<_> = spec
        .fields
        .iter()
        .map(|read| &read.field)
        .chain(spec.shape.added.iter().map(|added| &added.0))
        .map(|field| field.kind)
        .collect();
    let reader = Reader::new(spec, files, vec![true; kinds.len()]);

    let (next, outputs) = (Mutex::new(0), Mutex::new(std::collections::BTreeMap::new()));
    let take = || {
        let mut next = next.lock();
        reader.split(*next).unwrap().inspect(|_| *next += 1)
    };
    let work = || {
        while let Some(split) = take() {
            let mut out = Output::default();
            let result = reader.read(split, &mut out);
            outputs.lock().insert(split.number, result.map(|()| out));
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });

    let mut rows = Vec::new();
    for out in outputs.into_inner().into_values() {
        let out = out.map_err(|error| error.line)?;
        let Some(columns) = out.rows.first().map(|rows| rows.columns.iter().flatten().collect::<Vec<_>>()) else {
            continue;
        };
        let places = out.locator.as_ref().unwrap().locate(&Vec::from_iter(0..columns[0].len() as u32));
        for (row, place) in places.into_iter().enumerate() {
            let values = columns.iter().zip(&kinds).map(|(column, kind)| Value::at(column, *kind, row)).collect();
            let errors = out.rejects.iter().filter(|reject| reject.row == row).map(|reject| reject.error.clone());
            rows.push((values, place.line, place.text, errors.collect()));
        }
    }
    Ok(rows)
}

fn request(fields: usize) -> Request {
    let field =
        |index| InputField::from(DeclaredField { name: format!("f{index}"), kind: Type::String, ..Default::default() });
    let mut request = Request { fields: (0..fields).map(|index| (field(index), None)).collect(), ..Request::default() };
    request.reading.matching = Matching::Position;
    request.reading.files.add =
        vec![AddedField::new("n".into(), Fact::RowNumber), AddedField::new("m".into(), Fact::RowNumberInFile)];
    request
}

const OPTIONS: [fn(&mut Request); 12] = [
    |_| (),
    |request| request.reading.header = false,
    |request| request.reading.separator = ",,".into(),
    |request| request.reading.escape = Some("\\".into()),
    |request| request.bare_line_breaks = true,
    |request| request.lines.header_lines = 3,
    |request| request.lines.footer_lines = 2,
    |request| request.reading.skip_lines = SkippedLines::None,
    |request| request.lines.layout = LineLayout::Lines,
    |request| request.lines.taking.limit = Some(7),
    |request| request.fields[1].0.repeat = true,
    |request| {
        let filter = |text: &str, action| LineFilter { text: text.into(), position: Some(0), action };
        request.lines.filters = vec![filter("A", Action::Drop), filter("long cell g", Action::Stop)];
    },
];

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn the_size_of_blocks_changes_nothing(
        texts in [any_text(120), any_text(120)],
        options in [select(&OPTIONS[..]), select(&OPTIONS[..])],
        block_size in 1usize..150,
    ) {
        let mut request = request(3);
        options.iter().for_each(|set| set(&mut request));
        let files = texts.each_ref().map(|text| text.as_bytes());
        let (whole, cut) = (read(&request, &files, None), read(&request, &files, Some(block_size)));
        // Of two faults in one block, the one that ends the file is found first.
        prop_assert!(whole == cut || matches!((&whole, &cut), (Err(late), Err(early)) if early < late), "{whole:?}\n{cut:?}");
    }

    #[test]
    fn the_pieces_of_a_file_give_its_rows(
        text in any_text(120),
        option in select([0, 1, 2, 3, 4, 5, 7, 8].map(|index| OPTIONS[index]).to_vec()),
        encoding in select(&["UTF-8", "windows-1252"][..]),
        (size, block_size) in (1u64..60, 1usize..150),
    ) {
        let (mut request, mut bytes) = (request(3), Vec::new());
        option(&mut request);
        (request.reading.files.add, request.reading.encoding) = (Vec::new(), Some(encoding.into()));
        Encoding::named(encoding).unwrap().encode(&format!("x,y,z\n{text}"), &mut bytes).unwrap();
        let (whole, cut) = (read(&request, &[&bytes], None), read_in_pieces(&request, &bytes, size, block_size));
        prop_assert!(whole == cut || matches!((&whole, &cut), (Err(late), Err(early)) if early < late), "{whole:?}\n{cut:?}");
    }

    #[test]
    fn encodings_and_gzip_change_nothing(text in any_text(120), block_size in 1usize..150) {
        let (text, mut request) = (format!("x,y,z\n{}", text.replace('\\', "€")), request(3));
        let expected = read(&request, &[text.as_bytes()], None).ok();
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(format!("\u{FEFF}{text}").as_bytes()).unwrap();
        prop_assert_eq!(&read(&request, &[&packer.finish().unwrap()], Some(block_size)).ok(), &expected);
        for name in ["windows-1252", "UTF-16LE", "GB18030"] {
            let mut bytes = Vec::new();
            Encoding::named(name).unwrap().encode(&text, &mut bytes).unwrap();
            request.reading.encoding = Some(name.into());
            prop_assert_eq!(&read(&request, &[&bytes], Some(block_size)).ok(), &expected, "{}", name);
        }
    }
}

#[test]
fn rows_know_their_lines_and_text() {
    let rows = read(&request(2), &[b"a,b\r\n\r\n1,\"x\ny\"\r2,z"], Some(5)).unwrap();
    let places: Vec<_> = rows.iter().map(|(_, line, text, _)| (*line, text.as_str())).collect();
    assert_eq!(places, [(3, "1,\"x\ny\""), (5, "2,z")]);
}

#[test]
fn faults_name_their_line_at_any_block_size() {
    let mut request = request(2);
    for size in 1..30 {
        request.reading.encoding = None;
        assert_eq!(read(&request, &[b"a,b\n1,2\n3,\"4\n5,6\n"], Some(size)), Err(Some(3)));
        assert_eq!(read(&request, &[b"a,b\n1,2\n3,\"4\n5,\"6\"\n"], Some(size)), Err(Some(3)));
        assert_eq!(read(&request, &[b"a,b\n1,2\n3,\xE9\n5,6\n"], Some(size)), Err(Some(3)));
        request.reading.encoding = Some("US-ASCII".into());
        assert_eq!(read(&request, &[b"a,b\n1,2\n3,\xE9\n5,6\n"], Some(size)), Err(Some(3)));
    }
}

#[test]
fn each_entry_of_a_zip_is_a_file_and_is_checked() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in [("one.csv", "a\nfirst\n"), ("two.csv", "a\nsecond")] {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::STORE);
        zip.start_file(name, stored).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    let mut bytes = zip.finish().unwrap().into_inner();
    let texts: Vec<_> = read(&request(1), &[&bytes], None).unwrap().into_iter().map(|row| row.2).collect();
    assert_eq!(texts, ["first", "second"]);
    let at = memchr::memmem::find(&bytes, b"second").unwrap();
    bytes[at] = b'S';
    assert!(read(&request(1), &[&bytes], None).is_err());
}
