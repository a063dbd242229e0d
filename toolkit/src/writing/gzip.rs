//! A gzip file in pieces that can be compressed on any core.
//!
//! Each piece is a run of deflate blocks that ends on a byte boundary, so the pieces join into one ordinary stream.

use std::io::{self, Write};

use flate2::Crc;
use flate2::write::DeflateEncoder;

/// Deflate, with no name, time or system.
pub const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

pub struct Piece {
    pub bytes: Vec<u8>,
    pub checksum: Crc,
}

impl Piece {
    pub fn of(plain: &[u8]) -> io::Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(plain)?;
        encoder.flush()?;
        let mut checksum = Crc::new();
        checksum.update(plain);
        Ok(Self { bytes: std::mem::take(encoder.get_mut()), checksum })
    }
}

/// An empty last block, then the checksum and length of all the pieces.
pub fn trailer(checksum: &Crc) -> Vec<u8> {
    [&[3, 0][..], &checksum.sum().to_le_bytes(), &checksum.amount().to_le_bytes()].concat()
}
