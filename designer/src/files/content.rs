//! The first lines of a file, whatever its size.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use regex::Regex;
use samovar_designer_api::{FileContent, GetContent};
use samovar_engine::blank_secrets;
use samovar_plugin_api::Error;
use samovar_toolkit::drafts::is_hidden_work;
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::paths::wildcard;
use zip::ZipArchive;

use super::{Located, copy_of, locate, slashed};
use crate::Workspace;
use crate::failure::Result;

const MAX_LINES: usize = 10_000;
const MAX_BYTES: usize = 4 << 20;
const MAX_LINE_CHARACTERS: usize = 4_000;
/// A zero among so many first characters tells that a file is no text.
const PROBE: usize = 8 << 10;

pub fn read(workspace: &Workspace, request: GetContent) -> Result<FileContent> {
    let encoding = Encoding::named_or_utf8(request.encoding.as_deref())?;
    let GetContent { document, choices, written, .. } = &request;
    let (name, path) = match locate(workspace, document, choices, written)? {
        Located::Local(path) => {
            let path = workspace.browsable(&first_match(&path)?)?;
            (slashed(path.strip_prefix(&workspace.folder).unwrap_or(&path)), path)
        }
        // Its variables may hold secrets.
        Located::Remote(address) => (written.clone(), copy_of(workspace, document, choices, &address)?),
    };
    let failed = |cause| Error::io("read", &path, &cause);
    // To open a pipe would wait for its writer, and to read it would take its rows away.
    let found = fs::metadata(&path).map_err(failed)?;
    if !found.is_file() {
        let what = if found.is_dir() { "a folder" } else { "a pipe or a device" };
        return Err(Error::new(format!("{} is {what}, and no file that can be shown", path.display())).into());
    }
    let (bytes, packing) = start_of(&path).map_err(failed)?;
    Ok(FileContent {
        path: name,
        size: found.len(),
        packing: packing.map(str::to_owned),
        ..lines_of(&bytes, encoding, request.lines.min(MAX_LINES))
    })
}

fn first_match(path: &Path) -> Result<PathBuf, Error> {
    let (Some(pattern), Some(folder)) = (wildcard(path), path.parent()) else { return Ok(path.to_owned()) };
    let pattern = Regex::new(&format!("^{pattern}$")).map_err(Error::new)?;
    let entries = fs::read_dir(folder).map_err(|cause| Error::io("list", folder, &cause))?.flatten();
    let names = entries.map(|entry| entry.file_name());
    let matches = names.filter(|name| !is_hidden_work(name) && pattern.is_match(&name.to_string_lossy()));
    let first = matches.map(|name| folder.join(name)).filter(|path| path.is_file()).min();
    first.ok_or_else(|| Error::new(format!("no file matches {}", path.display())))
}

/// Up to `MAX_BYTES` of what the file holds, and how that was packed. Of an archive, it is the first file's.
fn start_of(path: &Path) -> io::Result<(Vec<u8>, Option<&'static str>)> {
    let start = |reader: &mut dyn Read, most: usize| {
        let mut bytes = Vec::new();
        reader.take(most as u64).read_to_end(&mut bytes).map(|_| bytes)
    };
    let mut file = File::open(path)?;
    let magic = start(&mut file, 4)?;
    file.rewind()?;
    if magic.starts_with(&[0x1F, 0x8B]) {
        return Ok((start(&mut MultiGzDecoder::new(file), MAX_BYTES)?, Some("gzip")));
    }
    let is_archive = magic == b"PK\x03\x04" && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip"));
    if is_archive {
        let mut archive = ZipArchive::new(io::BufReader::new(&file))?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            if !entry.is_dir() && !entry.name_raw().starts_with(b"__MACOSX/") {
                return Ok((start(&mut entry, MAX_BYTES)?, Some("zip")));
            }
        }
        return Ok((Vec::new(), Some("zip")));
    }
    Ok((start(&mut file, MAX_BYTES)?, None))
}

fn lines_of(bytes: &[u8], encoding: Encoding, most: usize) -> FileContent {
    let is_cut = bytes.len() == MAX_BYTES;
    let (encoding, mark) = Encoding::from_bom(bytes).unwrap_or((encoding, 0));
    let mut content = FileContent { encoding: encoding.name().to_owned(), ..FileContent::default() };
    let (text, first_fault) = decoded(&bytes[mark..], &encoding, is_cut);
    if text.chars().take(PROBE).any(|character| character == '\0') {
        return FileContent { is_binary: true, ..content };
    }
    let mut rest = text.as_str();
    while !rest.is_empty() && content.lines.len() < most {
        let end = rest.find(['\r', '\n']).unwrap_or(rest.len());
        content.lines.push(shortened(&blank_secrets(&rest[..end])));
        if first_fault.is_some_and(|at| at < text.len() - rest.len() + end) {
            content.undecodable_line.get_or_insert(content.lines.len());
        }
        let after = &rest[end..];
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or_default();
    }
    FileContent { has_more: is_cut || !rest.is_empty(), ..content }
}

/// The text with a stand-in for what cannot be decoded, and the place of the first one in it.
fn decoded(mut bytes: &[u8], encoding: &Encoding, is_cut: bool) -> (String, Option<usize>) {
    // A decoder makes room for all that it is given, which in a file full of faults must be little.
    const PIECE: usize = 256;
    let unit = if encoding.name().starts_with("UTF-16") { 2 } else { 1 };
    let (mut text, mut first_fault) = (String::new(), None);
    while !bytes.is_empty() {
        let good = match encoding.decode_part(&bytes[..bytes.len().min(PIECE)], &mut text) {
            Ok(0) if is_cut => break,
            Ok(0) => 0,
            Ok(taken) => {
                bytes = &bytes[taken..];
                continue;
            }
            Err(fault) => fault.offset,
        };
        first_fault.get_or_insert(text.len());
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = bytes.get(good + unit..).unwrap_or_default();
        // A file that is no text need not be decoded to its end.
        if text.len() < PROBE && text.contains('\0') {
            break;
        }
    }
    (text, first_fault)
}

fn shortened(line: &str) -> String {
    line.char_indices().nth(MAX_LINE_CHARACTERS).map_or_else(|| line.to_owned(), |(at, _)| format!("{}…", &line[..at]))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_wildcard_passes_over_a_file_that_is_being_written() {
        let folder = tempfile::tempdir().unwrap();
        for name in [".samovar-1-0.part", "a.csv", "b.csv"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        assert_eq!(first_match(&folder.path().join("*")).unwrap(), folder.path().join("a.csv"));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn lines_come_back_as_they_were_written(
            lines in vec("[a é€😀,]{0,90}", 0..8),
            end in select(vec!["\n", "\r\n", "\r"]),
            name in select(vec!["UTF-8", "UTF-16LE", "UTF-16BE", "GB18030"]),
            most in 0..9_usize,
        ) {
            let (encoding, mut bytes) = (Encoding::named(name).unwrap(), Vec::new());
            lines.iter().for_each(|line| encoding.encode(&format!("{line}{end}"), &mut bytes).unwrap());
            let content = lines_of(&bytes, encoding, most);
            prop_assert_eq!(&content.lines[..], &lines[..most.min(lines.len())]);
            prop_assert_eq!((content.has_more, content.undecodable_line), (lines.len() > most, None));
        }

        #[test]
        fn a_byte_that_is_no_text_is_marked_on_its_line(lines in vec("[aé]{0,200}", 1..6), at in 0..6_usize) {
            let at = at % lines.len();
            let mut written: Vec<Vec<u8>> = lines.iter().map(|line| line.clone().into_bytes()).collect();
            written[at].push(0xE9);
            let content = lines_of(&written.join(&b'\n'), Encoding::UTF_8, 9);
            prop_assert_eq!(content.undecodable_line, Some(at + 1));
            prop_assert_eq!(&content.lines[at], &format!("{}\u{fffd}", lines[at]));
        }
    }
}
