//! A gzip or zip file in pieces that can be compressed on any core.
//!
//! Each piece is a run of deflate blocks that ends on a byte boundary, so the pieces join into one ordinary stream.

use std::io::{self, Write};
use std::time::SystemTime;

use flate2::Crc;
use flate2::write::DeflateEncoder;
use samovar_plugin_api::Date;

use crate::calendar::{Zone, civil_from_days, split_day};

/// Deflate, with no name, time or system.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty last block.
const STREAM_END: [u8; 2] = [3, 0];

pub struct Piece {
    pub bytes: Vec<u8>,
    checksum: Crc,
    plain_len: u64,
}

impl Piece {
    pub fn of(plain: &[u8]) -> io::Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(plain)?;
        encoder.flush()?;
        let mut checksum = Crc::new();
        checksum.update(plain);
        Ok(Self { bytes: std::mem::take(encoder.get_mut()), checksum, plain_len: plain.len() as u64 })
    }
}

/// What the end of a compressed file must tell of its pieces.
#[derive(Default)]
pub struct Packing {
    /// Absent in a gzip file.
    entry: Option<Entry>,
    checksum: Crc,
    plain_len: u64,
    packed_len: u64,
}

/// The one entry of a zip file.
struct Entry {
    name: String,
    /// As DOS spells it.
    modified: u32,
}

/// Little-endian numbers, each with its count of bytes.
fn numbers(signature: &[u8], numbers: &[(u64, usize)]) -> Vec<u8> {
    let bytes = numbers.iter().flat_map(|(number, len)| number.to_le_bytes().into_iter().take(*len));
    signature.iter().copied().chain(bytes).collect()
}

impl Packing {
    pub fn zip(name: String) -> Self {
        let now = Date::from(SystemTime::now()).millis;
        let (days, millis) = split_day(Zone::process().to_local(now));
        let ((year, month, day), seconds) = (civil_from_days(days), millis / 1000);
        let date = ((year - 1980).clamp(0, 127) as u32) << 9 | month << 5 | day;
        let time = (seconds / 3600) << 11 | (seconds / 60 % 60) << 5 | (seconds % 60 / 2);
        Self { entry: Some(Entry { name, modified: date << 16 | time }), ..Self::default() }
    }

    pub fn header(&self) -> Vec<u8> {
        let Some(entry) = &self.entry else { return GZIP_HEADER.into() };
        [b"PK\x03\x04", &entry.description(20, [0; 3], 0)[..], entry.name.as_bytes()].concat()
    }

    pub fn count(&mut self, piece: &Piece) {
        self.checksum.combine(&piece.checksum);
        self.plain_len += piece.plain_len;
        self.packed_len += piece.bytes.len() as u64;
    }

    pub fn trailer(&self) -> Vec<u8> {
        let (checksum, plain) = (u64::from(self.checksum.sum()), self.plain_len);
        let Some(entry) = &self.entry else { return numbers(&STREAM_END, &[(checksum, 4), (plain, 4)]) };
        let packed = self.packed_len + STREAM_END.len() as u64;
        // In Zip64 a short number is all ones, and the true one stands elsewhere.
        let is_long = plain.max(packed + self.header().len() as u64 + 16) >= u32::MAX.into();
        let (width, version, ones) = if is_long { (8, 45, u64::MAX) } else { (4, 20, 0) };
        let sizes = numbers(b"PK\x07\x08", &[(checksum, 4), (packed, width), (plain, width)]);
        let extra = if is_long { numbers(&[1, 0, 16, 0], &[(plain, 8), (packed, 8)]) } else { Vec::new() };
        let description = entry.description(version, [checksum, packed | ones, plain | ones], extra.len());
        let made_by = numbers(b"PK\x01\x02", &[(version, 2)]);
        let directory = [&made_by, &description, &[0; 14][..], entry.name.as_bytes(), &extra].concat();
        let (start, len) = ((self.header().len() + sizes.len()) as u64 + packed, directory.len() as u64);
        let long_end = [
            numbers(
                b"PK\x06\x06",
                &[(44, 8), (version, 2), (version, 2), (0, 8), (1, 8), (1, 8), (len, 8), (start, 8)],
            ),
            numbers(b"PK\x06\x07", &[(0, 4), (start + len, 8), (1, 4)]),
        ];
        let end = numbers(b"PK\x05\x06", &[(0, 4), (1, 2), (1, 2), (len, 4), (start | ones, 4), (0, 2)]);
        [STREAM_END.into(), sizes, directory, if is_long { long_end.concat() } else { Vec::new() }, end].concat()
    }
}

impl Entry {
    /// What its own header and the directory both say.
    fn description(&self, version: u64, [checksum, packed, plain]: [u64; 3], extra_len: usize) -> Vec<u8> {
        // The name is UTF-8, and the sizes follow the data.
        const FLAGS: u64 = 0x0808;
        const DEFLATE: u64 = 8;
        let start = numbers(&[], &[(version, 2), (FLAGS, 2), (DEFLATE, 2), (self.modified.into(), 4), (checksum, 4)]);
        numbers(&start, &[(packed, 4), (plain, 4), (self.name.len() as u64, 2), (extra_len as u64, 2)])
    }
}
