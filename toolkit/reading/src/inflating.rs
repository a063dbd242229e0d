//! Unpacks deflate streams. One core must do that alone, so it bounds a run; `sirocco` is the fastest crate at it.

use std::io::{self, BufRead, BufReader, Read};

use sirocco::Format;
use sirocco::inflate::Reader;

fn buffered<R: Read>(packed: R) -> BufReader<R> {
    BufReader::with_capacity(64 << 10, packed)
}

/// A stream with nothing around it, as in a zip file.
pub fn bare(packed: impl Read + Send) -> impl Read + Send {
    Reader::new(Format::Deflate, buffered(packed))
}

/// All members of a gzip file, of which one that was appended to has several.
pub struct Gunzipped<R>(Option<Reader<BufReader<R>>>);

impl<R: Read> Gunzipped<R> {
    pub fn new(packed: R) -> Self {
        Self(Some(Reader::new(Format::Gzip, buffered(packed))))
    }
}

impl<R: Read> Read for Gunzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let has_more = !member.get_mut().fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|ended| Reader::new(Format::Gzip, ended.into_inner()));
        }
        Ok(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_is_read_and_every_cut_or_wrong_checksum_fails() {
        let member = |text: &str| sirocco::compress(Format::Gzip, sirocco::deflate::Level::DEFAULT, text.as_bytes());
        let unpacked = |packed: &[u8]| io::read_to_string(Gunzipped::new(packed)).ok();
        let (first, mut last) = ([member("tea, "), member("")].concat(), member("sugar"));
        assert_eq!(unpacked(&[&first[..], &last].concat()).as_deref(), Some("tea, sugar"));
        assert!((1..last.len()).all(|len| unpacked(&[&first, &last[..len]].concat()).is_none()));
        let checksum = last.len() - 8;
        last[checksum] ^= 1;
        assert_eq!(unpacked(&last), None);
    }
}
