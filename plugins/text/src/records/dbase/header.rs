//! The header of a `.dbf` file, which describes its columns.

use std::io::{self, Read};
use std::ops::Range;

use samovar_plugin_api::{Error, Result};
use samovar_reading::Listed;
use samovar_toolkit::encoding::Encoding;

use super::column::{Column, Kind};
use super::memos::companion;
use crate::records::Form;
use crate::records::taken::{Bytes, buffered};

const COLUMNS_END: u8 = 0x0D;
const NULLABLE: u8 = 2;

/// A table whose header has been read.
pub struct Table {
    pub form: Form,
    /// Deleted ones too.
    pub count: u32,
    pub columns: Vec<Column>,
    pub bytes: Bytes,
}

/// The encoding that the step names, and that of the run.
#[derive(Clone)]
pub struct Encodings {
    pub named: Option<Encoding>,
    pub fallback: Encoding,
}

impl Table {
    pub fn open(file: &Listed, encodings: &Encodings) -> Result<Self> {
        let invalid = |reason: &str| Error::io("read", &file.path, &io::Error::other(reason));
        let foreign = || invalid("it is no dBase table, or its header is damaged");
        let mut bytes = buffered(file.open()?.into_reader());
        let mut header = vec![0; 32];
        bytes.read_exact(&mut header).map_err(|_| foreign())?;
        let short = |at: usize| usize::from(u16::from_le_bytes([header[at], header[at + 1]]));
        let (count, header_len, len) = (short(4) as u32 | (short(6) as u32) << 16, short(8), short(10));
        header.resize(header_len.max(32), 0);
        bytes.read_exact(&mut header[32..]).map_err(|_| foreign())?;

        let is_level_7 = header[0] & 7 == 4;
        let (first, size) = if is_level_7 { (68, 48) } else { (32, 32) };
        let descriptors = header.get(first..).unwrap_or_default().chunks_exact(size);
        let descriptors: Vec<_> = descriptors.take_while(|bytes| ![COLUMNS_END, 0].contains(&bytes[0])).collect();
        let descriptors: Vec<_> = descriptors.into_iter().map(|bytes| Descriptor::new(bytes, is_level_7)).collect();
        // Clipper keeps the high byte of a long text's length where numbers keep their decimals.
        let places = [false, true].map(|has_long_texts| places(&descriptors, has_long_texts));
        let fits = |places: &Vec<Range<usize>>| places.last().is_some_and(|last| last.end <= len);
        let places = places.into_iter().rfind(fits).ok_or_else(foreign)?;
        if !descriptors.iter().all(|descriptor| descriptor.letter.is_ascii_graphic()) || header[2] > 12 {
            return Err(foreign());
        }
        if header[15] == 1 {
            return Err(invalid("it is encrypted"));
        }

        let encoding = match &encodings.named {
            Some(named) => named.clone(),
            None => stated_encoding(file, header[29])?.unwrap_or_else(|| encodings.fallback.clone()),
        };
        let form = Form { file: file.name(), len, encoding };
        let flags = descriptors.iter().zip(&places).find(|(descriptor, _)| descriptor.letter == b'0');
        let mut bits = flags.map_or(0..0, |(_, place)| place.start * 8..place.end * 8);
        let mut columns = Vec::new();
        for (descriptor, place) in descriptors.iter().zip(places).filter(|(descriptor, _)| descriptor.letter != b'0') {
            let mut name = String::new();
            form.decode(descriptor.name.trim_ascii(), &mut name).map_err(|error| error.with_place(&form.file, 1))?;
            columns.push(Column {
                name,
                kind: Kind::of(descriptor.letter, place.len(), is_level_7),
                place,
                decimals: descriptor.decimals,
                short_bit: b"VQ".contains(&descriptor.letter).then(|| bits.next()).flatten(),
                null_bit: (descriptor.flags & NULLABLE != 0).then(|| bits.next()).flatten(),
            });
        }
        Ok(Self { form, count, columns, bytes })
    }
}

struct Descriptor<'a> {
    name: &'a [u8],
    letter: u8,
    len: u8,
    decimals: u8,
    flags: u8,
}

impl<'a> Descriptor<'a> {
    fn new(bytes: &'a [u8], is_level_7: bool) -> Self {
        let (letter, len) = if is_level_7 { (32, 33) } else { (11, 16) };
        let name = bytes[..letter].split(|&byte| byte == 0).next().unwrap_or_default();
        Self { name, letter: bytes[letter], len: bytes[len], decimals: bytes[len + 1], flags: bytes[len + 2] }
    }
}

/// The columns follow the byte that marks a deleted record.
fn places(descriptors: &[Descriptor], has_long_texts: bool) -> Vec<Range<usize>> {
    let mut end = 1;
    let place = |descriptor: &Descriptor| {
        let high = if has_long_texts && descriptor.letter == b'C' { descriptor.decimals } else { 0 };
        let start = end;
        end += usize::from(u16::from_le_bytes([descriptor.len, high]));
        start..end
    };
    descriptors.iter().map(place).collect()
}

/// That of a shapefile's `.cpg`, or else that of the header's language driver.
fn stated_encoding(file: &Listed, driver: u8) -> Result<Option<Encoding>> {
    let beside = companion(file, "cpg").map(|cpg| cpg.open_packed()).transpose()?;
    let beside = beside.map(|cpg| String::from_utf8_lossy(&cpg.start).trim_start_matches('\u{feff}').trim().to_owned());
    let Some(name) = beside.filter(|name| !name.is_empty()).or_else(|| code_page(driver).map(|page| page.to_string()))
    else {
        return Ok(None);
    };
    let name = match name.trim_start_matches("ANSI ").trim_start_matches("OEM ") {
        "65001" => "UTF-8".into(),
        "932" => "Shift_JIS".into(),
        "936" => "GBK".into(),
        "949" => "EUC-KR".into(),
        "950" => "Big5".into(),
        "10000" => "MacRoman".into(),
        iso if iso.starts_with("8859") => format!("ISO-{iso}"),
        page if page.parse::<u16>().is_ok() => format!("CP{page}"),
        other => other.to_owned(),
    };
    let unknown = |_| {
        Error::new(format!("{} is in an encoding that is not supported", file.name()))
            .with_value(&name)
            .with_help("set `encoding` to the nearest one")
    };
    Encoding::named(&name).map(Some).map_err(unknown)
}

fn code_page(driver: u8) -> Option<u16> {
    Some(match driver {
        0x01 | 0x09 | 0x0B | 0x0D | 0x0F | 0x11 | 0x15 | 0x18 | 0x19 | 0x1B => 437,
        0x02 | 0x0A | 0x0E | 0x10 | 0x12 | 0x14 | 0x16 | 0x1A | 0x1D | 0x25 | 0x37 => 850,
        0x03 | 0x57..=0x59 => 1252,
        0x04 => 10000,
        0x08 | 0x17 | 0x66 => 865,
        0x13 | 0x7B => 932,
        0x1C | 0x6C => 863,
        0x1F | 0x22 | 0x23 | 0x40 | 0x64 | 0x87 => 852,
        0x24 => 860,
        0x26 | 0x65 => 866,
        0x4D | 0x7A => 936,
        0x4E | 0x79 => 949,
        0x4F | 0x78 => 950,
        0x50 | 0x7C => 874,
        0x67 => 861,
        0x68 => 895,
        0x69 => 620,
        0x6A | 0x86 => 737,
        0x6B | 0x88 => 857,
        0x7D => 1255,
        0x7E => 1256,
        0x96 => 10007,
        0x97 => 10029,
        0x98 => 10006,
        0xC8 => 1250,
        0xC9 => 1251,
        0xCA => 1254,
        0xCB => 1253,
        0xCC => 1257,
        _ => return None,
    })
}
