//! The entries of a zip file, each of which is read as a file.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use flate2::CrcReader;
use zip::{CompressionMethod, ZipArchive};

/// Where an entry's bytes are. The `zip` crate's own reader borrows the archive, and so cannot be kept between pieces.
pub struct Entry {
    pub name: String,
    archive: Arc<File>,
    start: u64,
    len: u64,
    method: CompressionMethod,
    checksum: u32,
}

/// The files in an archive. They share its position, so each must be read to its end before the next is opened.
pub fn entries(archive: &Arc<File>) -> io::Result<Vec<Entry>> {
    let (mut listing, mut entries) = (ZipArchive::new(BufReader::new(&**archive))?, Vec::new());
    for index in 0..listing.len() {
        let entry = listing.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if name == "[Content_Types].xml" || name == "mimetype" {
            return Err(crate::workbook());
        }
        let (method, checksum, len) = (entry.compression(), entry.crc32(), entry.compressed_size());
        let is_readable =
            !entry.encrypted() && [CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&method);
        let Some(start) = entry.data_start().filter(|_| is_readable) else {
            return Err(io::Error::other(format!(
                "its entry {name} is encrypted, or packed by another method than deflate"
            )));
        };
        if !entry.is_dir() && !name.starts_with("__MACOSX/") {
            entries.push(Entry { name, archive: Arc::clone(archive), start, len, method, checksum });
        }
    }
    Ok(entries)
}

impl Entry {
    pub fn open(mut self) -> io::Result<Box<dyn Read + Send>> {
        self.archive.seek(SeekFrom::Start(self.start))?;
        let packed = self.archive.take(self.len);
        let unpacked: Box<dyn Read + Send> = if self.method == CompressionMethod::STORE {
            Box::new(packed)
        } else {
            Box::new(crate::inflating::bare(packed))
        };
        Ok(Box::new(Checked { bytes: CrcReader::new(unpacked), checksum: self.checksum }))
    }
}

struct Checked<R> {
    bytes: CrcReader<R>,
    checksum: u32,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.bytes.read(buffer)? {
            0 if !buffer.is_empty() && self.bytes.crc().sum() != self.checksum => {
                Err(io::Error::other("the archive is damaged"))
            }
            read => Ok(read),
        }
    }
}
