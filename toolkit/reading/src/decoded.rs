//! A file's bytes as UTF-8, for what reads it in order.

use std::io::{self, BufRead, ErrorKind, Read};

use samovar_plugin_api::Error;
use samovar_toolkit::encoding::Encoding;

use crate::Opened;

const CHUNK: u64 = 64 << 10;

pub fn undecodable(encoding: &Encoding) -> Error {
    Error::new(format!("the line is not valid {}", encoding.name()))
        .with_help("set `encoding` to the one that the file was saved in, such as `windows-1252`")
}

/// Gives the text before a fault, and then fails. A file that should be UTF-8 is passed on unchecked.
pub struct Decoded {
    bytes: Box<dyn Read + Send>,
    encoding: Encoding,
    /// The start of a character that the last chunk cut off.
    undecoded: Vec<u8>,
    text: io::Cursor<String>,
    is_broken: bool,
}

impl Decoded {
    /// A byte order mark overrides `encoding`.
    pub fn new(mut opened: Opened, encoding: &Encoding) -> Self {
        let (encoding, mark) = Encoding::from_bom(&opened.start).unwrap_or((encoding.clone(), 0));
        opened.start.drain(..mark);
        Self { bytes: opened.into_reader(), encoding, undecoded: Vec::new(), text: <_>::default(), is_broken: false }
    }

    /// Appends up to `len` bytes to `text`, and tells whether the file has ended.
    pub fn append(&mut self, text: &mut Vec<u8>, len: usize) -> Result<bool, Error> {
        text.reserve(len);
        self.take(len as u64).read_to_end(text).map(|read| read < len).map_err(|cause| Self::fault(&cause))
    }

    /// What to report for an error of [`read`](Read::read).
    pub fn fault(cause: &io::Error) -> Error {
        let own = cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>());
        own.cloned().unwrap_or_else(|| Error::new(format!("cannot read on: {cause}")))
    }
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.encoding.is_utf8() {
            return self.bytes.read(buffer);
        }
        while self.text.fill_buf()?.is_empty() {
            if self.is_broken {
                return Err(io::Error::new(ErrorKind::InvalidData, undecodable(&self.encoding)));
            }
            let read = self.bytes.by_ref().take(CHUNK).read_to_end(&mut self.undecoded)?;
            if self.undecoded.is_empty() {
                break;
            }
            let mut text = String::new();
            match self.encoding.decode_part(&self.undecoded, &mut text) {
                Ok(taken) if read > 0 => drop(self.undecoded.drain(..taken)),
                _ => self.is_broken = true,
            }
            self.text = io::Cursor::new(text);
        }
        self.text.read(buffer)
    }
}
