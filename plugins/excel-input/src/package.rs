//! What is checked in a zipped workbook, beside what calamine checks.
//!
//! calamine holds any one text whole, lays an `.ods` sheet out as a full rectangle, and stops reading a part before its
//! checksum. So the sizes are measured and the checksums compared here, in constant memory.

use std::io::{BufRead, BufReader, Read};

use quick_xml::events::{BytesStart, Event};
use samovar_plugin_api::{Error, Result};
use samovar_reading::Listed;
use zip::ZipArchive;

use crate::shared_file::{Bytes, SharedFile};
use crate::workbook::{Limits, Trouble, damaged, encrypted, unreadable};

const CHUNK: usize = 64 << 10;
/// The sheets of real workbooks shrink about tenfold.
const USUAL_RATIO: u64 = 16;
/// Folders whose parts are never read.
const UNREAD: [&str; 5] = ["/media/", "/embeddings/", "/pivotCache/", "Pictures/", "Thumbnails/"];

pub enum Kind {
    Xlsx,
    Xlsb,
    Ods,
}

/// The large parts that shrank no more than is usual. None can hold a text out of proportion to the file, so they are
/// checked while they are read, and the reading need not wait.
pub struct Unchecked {
    file: String,
    zip: Zip,
    parts: Vec<Part>,
    limits: Limits,
}

impl Unchecked {
    pub fn check(mut self) -> Result<()> {
        let checked = self.parts.iter().try_for_each(|part| part.check(&mut self.zip, self.limits));
        checked.map_err(|trouble| unreadable(&self.file, trouble))
    }
}

pub fn inspect(file: &SharedFile, listed: &Listed, limits: Limits) -> Result<(Kind, Unchecked)> {
    let fail = |trouble| unreadable(&listed.name(), trouble);
    let (mut zip, packed) = (ZipArchive::new(file.bytes()).map_err(damaged).map_err(fail)?, file.len);
    let parts = parts(&mut zip).map_err(fail)?;
    let unpacked = parts.iter().fold(0, |sum: u64, part| sum.saturating_add(part.size));
    // The `zip` crate fails as soon as a part runs past the size that it declares.
    listed.check_unpacked(packed, unpacked)?;
    let kind = kind(&mut zip, &parts).map_err(fail)?;
    let can_wait = |part: &Part| part.size > 1 << 20 && part.size / USUAL_RATIO <= part.packed.min(packed);
    let (parts, urgent): (Vec<Part>, Vec<Part>) = parts.into_iter().partition(can_wait);
    urgent.iter().try_for_each(|part| part.check(&mut zip, limits)).map_err(fail)?;
    if let Kind::Ods = kind {
        let extent = zip.by_name("content.xml").map_err(damaged).and_then(Extent::of).map_err(fail)?;
        listed.check_unpacked(packed, extent.bytes)?;
        let most = limits.cells(unpacked);
        if extent.cells > most {
            return Err(fail(Limits::too_many_cells(most)));
        }
    }
    Ok((kind, Unchecked { file: listed.name(), zip, parts, limits }))
}

type Zip = ZipArchive<Bytes>;

struct Part {
    index: usize,
    name: String,
    size: u64,
    packed: u64,
}

fn parts(zip: &mut Zip) -> Result<Vec<Part>, Trouble> {
    let mut parts = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if !UNREAD.iter().any(|folder| name.contains(folder)) {
            parts.push(Part {
                index,
                name: name.to_ascii_lowercase(),
                size: entry.size(),
                packed: entry.compressed_size(),
            });
        }
    }
    Ok(parts)
}

fn kind(zip: &mut Zip, parts: &[Part]) -> Result<Kind, Trouble> {
    let has = |end: &str| parts.iter().any(|part| part.name.ends_with(end));
    let mut manifest = String::new();
    if let Ok(entry) = zip.by_name("META-INF/manifest.xml") {
        entry.take(CHUNK as u64).read_to_string(&mut manifest).ok();
    }
    match () {
        _ if manifest.contains(":encryption-data") => Err(encrypted()),
        _ if manifest.contains("opendocument.spreadsheet") => Ok(Kind::Ods),
        _ if has("workbook.bin") => Ok(Kind::Xlsb),
        _ if parts.iter().any(|part| part.name.contains("workbook") && part.name.ends_with(".xml")) => Ok(Kind::Xlsx),
        _ if has(".xlsx") || has(".xls") || has(".ods") => {
            Err(Error::new("it is a zip archive with a workbook in it").with_help("unpack it first"))
        }
        _ => Err(Error::new("it is a zip archive or a document, not a workbook")),
    }
}

impl Part {
    /// Reads it to its end, where its checksum is compared.
    fn check(&self, zip: &mut Zip, limits: Limits) -> Result<(), Trouble> {
        let mut bytes = BufReader::with_capacity(CHUNK, zip.by_index(self.index).map_err(damaged)?);
        let (is_xml, mut since_tag) = (!self.name.ends_with(".bin"), 0);
        loop {
            let chunk = bytes.fill_buf().map_err(damaged)?;
            let len = chunk.len();
            since_tag = if is_xml && !chunk.contains(&b'<') { since_tag + len } else { 0 };
            limits.check_row(since_tag)?;
            if len == 0 {
                return Ok(());
            }
            bytes.consume(len);
        }
    }
}

/// The size of the sheets of an `.ods`, with each repeated row and cell written out.
#[derive(Default)]
struct Extent {
    /// From `A1` to the last cell of each sheet.
    cells: u64,
    /// Of the cells that hold something.
    bytes: u64,
}

impl Extent {
    fn of(content: impl Read) -> Result<Self, Trouble> {
        let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(content)), Vec::new());
        xml.config_mut().expand_empty_elements = true;
        let (mut extent, mut rows, mut columns, mut copies, mut height, mut width) = (Self::default(), 0, 0, 0, 0, 0);
        let (mut row_copies, mut offset) = (1, 0);
        loop {
            buffer.clear();
            match xml.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Start(tag) if tag.local_name().as_ref() == "table-row" => {
                    row_copies = repeats(&tag, "table:number-rows-repeated");
                    (rows, columns, copies) = (row_copies.saturating_add(rows), 0, 0);
                }
                Event::Start(tag) if tag.local_name().as_ref().ends_with("table-cell") => {
                    let count = repeats(&tag, "table:number-columns-repeated");
                    (columns, copies) = (count.saturating_add(columns), 0);
                    let is_value = |key: &str| key.starts_with("office:") || key == "table:formula";
                    if tag.attributes().with_checks(false).flatten().any(|it| is_value(it.key.as_ref())) {
                        (height, width, copies) = (rows, columns.max(width), count.saturating_mul(row_copies));
                    }
                }
                Event::End(tag) if tag.local_name().as_ref() == "table" => {
                    extent.cells = extent.cells.saturating_add(height.saturating_mul(width));
                    (rows, height, width, copies) = (0, 0, 0, 0);
                }
                Event::Eof => return Ok(extent),
                _ => {}
            }
            let read = xml.buffer_position() - std::mem::replace(&mut offset, xml.buffer_position());
            extent.bytes = extent.bytes.saturating_add(read.saturating_mul(copies));
        }
    }
}

fn repeats(tag: &BytesStart, key: &str) -> u64 {
    tag.try_get_attribute(key).ok().flatten().and_then(|count| count.value.parse().ok()).unwrap_or(1)
}
