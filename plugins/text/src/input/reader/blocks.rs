//! Cuts a file into blocks of bytes, and loads each as UTF-8.
//!
//! The blocks of an ordinary file are only offsets until the thread that takes one reads it. What can be read only in
//! order (gzip, UTF-16, pipes) is read when the block is handed out. All that follows is the same for both.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use samovar_plugin_api::{Error, Result, Split};
use samovar_toolkit::encoding::Encoding;

use super::{OpenFile, Spec, archive};
use crate::input::files::Listed;
use crate::scan;

/// The start of a file that is looked at when it is opened.
const SAMPLE: usize = 4 << 10;
/// Blocks hold about [`Split::ROWS`] rows, within these sizes, so that their columns stay in a core's cache.
const SMALLEST: usize = 64 << 10;
const LARGEST: usize = 256 << 10;

/// Old programs end a file with this.
const DOS_END: u8 = 0x1A;
/// Room for what is appended to most blocks, so that they need not move.
const SPARE: usize = 64;

/// The blocks of one file, in order.
struct Blocks {
    file: Arc<OpenFile>,
    bytes: Bytes,
    /// Of the blocks as they are handed out.
    encoding: Encoding,
    size: usize,
    /// How many bytes from before it a block starts with, to find there the start of its first row.
    lead: usize,
    is_first: bool,
    has_ended: bool,
}

enum Bytes {
    Anywhere { handle: Arc<File>, left: Range<u64> },
    InOrder(Stream),
}

struct Stream {
    reader: Box<dyn Read + Send>,
    /// An encoding that cannot be cut just anywhere, and the start of a character that the last block cut off.
    decoding: Option<(Encoding, Vec<u8>)>,
    /// The end of the last block.
    lead: Vec<u8>,
}

pub struct Block {
    pub file: Arc<OpenFile>,
    pub is_first: bool,
    is_last: bool,
    encoding: Encoding,
    content: Content,
}

enum Content {
    Unread { handle: Arc<File>, range: Range<u64>, lead: usize },
    Read(Loaded),
    Failed(Error),
}

/// The text of a block. The last of a file ends with a line end, unless the file is empty.
pub struct Loaded {
    pub text: Vec<u8>,
    /// How much of `text` is the end of the block before.
    pub lead: usize,
    pub is_last: bool,
    /// Why the text ends early.
    pub fault: Option<Error>,
}

pub fn undecodable(encoding: &Encoding) -> Error {
    Error::new(format!("the line is not valid {}", encoding.name()))
        .with_help("set `encoding` to the one that the file was saved in, such as `windows-1252`")
}

pub fn workbook() -> io::Error {
    io::Error::other("it is a workbook or a document, not text; save it as CSV")
}

/// Bytes to be read, of which the `start` has been.
struct Opened {
    start: Vec<u8>,
    reader: Box<dyn Read + Send>,
    /// The file and its length, if it can be read at any offset.
    ordinary: Option<(Arc<File>, u64)>,
}

impl Opened {
    fn path(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Self::new(Box::new(io::stdin()), None);
        }
        let handle = Arc::new(File::open(path)?);
        let metadata = handle.metadata()?;
        // Files that the system makes up as they are read claim to be empty.
        let is_ordinary = metadata.is_file() && metadata.len() > 0;
        Self::new(Box::new(Arc::clone(&handle)), is_ordinary.then_some((handle, metadata.len())))
    }

    fn new(mut reader: Box<dyn Read + Send>, ordinary: Option<(Arc<File>, u64)>) -> io::Result<Self> {
        let mut start = Vec::with_capacity(SAMPLE);
        reader.by_ref().take(SAMPLE as u64).read_to_end(&mut start)?;
        Ok(Self { start, reader, ordinary })
    }

    fn is_zip(&self) -> bool {
        self.start.starts_with(b"PK\x03\x04") || self.start.starts_with(b"PK\x05\x06")
    }

    fn text(mut self) -> io::Result<Self> {
        if self.start.starts_with(&[0x1F, 0x8B]) {
            self = Self::new(Box::new(MultiGzDecoder::new(Cursor::new(self.start).chain(self.reader))), None)?;
        }
        match self.start[..] {
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Err(workbook()),
            [0x1F, 0x8B, ..] => Err(io::Error::other("it is packed twice; unpack it first")),
            _ if self.is_zip() => Err(io::Error::other("a zip archive can be read only from a file of its own")),
            _ => Ok(self),
        }
    }
}

/// The blocks of a file, or of each of its entries. What cannot be opened gives a block that fails in its turn.
pub fn of<'a>(
    spec: impl Deref<Target = Spec> + Send + 'a,
    listed: Listed,
) -> Box<dyn Iterator<Item = Block> + Send + 'a> {
    let listed = Arc::new(listed);
    let (file, opened) = (OpenFile::new(&listed, None), Opened::path(&listed.readable));
    let zip = opened.as_ref().ok().filter(|opened| opened.is_zip()).and_then(|opened| opened.ordinary.as_ref());
    match zip.map(|(handle, _)| archive::entries(handle)) {
        None => of_text(&spec, file, opened),
        Some(Err(cause)) => of_text(&spec, file, Err(cause)),
        Some(Ok(entries)) => Box::new(entries.into_iter().flat_map(move |entry| {
            let file = OpenFile::new(&listed, Some(&entry.name));
            of_text(&spec, file, entry.open().and_then(|reader| Opened::new(reader, None)))
        })),
    }
}

fn of_text(spec: &Spec, file: Arc<OpenFile>, opened: io::Result<Opened>) -> Box<dyn Iterator<Item = Block> + Send> {
    match opened.and_then(Opened::text) {
        Ok(opened) => Box::new(Blocks::new(spec, file, opened)),
        Err(cause) => {
            let content = Content::Failed(Error::io("read", Path::new(&file.name), &cause));
            Box::new(std::iter::once(Block { file, is_first: true, is_last: true, encoding: Encoding::UTF_8, content }))
        }
    }
}

impl Blocks {
    fn new(spec: &Spec, file: Arc<OpenFile>, opened: Opened) -> Self {
        let Opened { mut start, reader, ordinary } = opened;
        let (mut encoding, mark) = Encoding::from_bom(&start).unwrap_or((spec.encoding.clone(), 0));
        let row = start.len() / (scan::count_lines(&start) as usize).max(1);
        let size = spec.block_size.unwrap_or((row * Split::ROWS as usize).clamp(SMALLEST, LARGEST) * spec.block_scale);
        let lead = (row * 4).max(SAMPLE / 2).min(size);
        let bytes = match ordinary.filter(|_| cfg!(unix) && encoding.is_ascii_compatible()) {
            Some((handle, len)) => Bytes::Anywhere { handle, left: mark as u64..len.max(mark as u64) },
            None => Bytes::InOrder(Stream {
                reader: Box::new(Cursor::new(start.split_off(mark)).chain(reader)),
                decoding: (!encoding.is_ascii_compatible()).then(|| (std::mem::take(&mut encoding), Vec::new())),
                lead: Vec::new(),
            }),
        };
        Self { file, bytes, encoding, size, lead, is_first: true, has_ended: false }
    }
}

impl Iterator for Blocks {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        if self.has_ended {
            return None;
        }
        let is_first = std::mem::take(&mut self.is_first);
        let content = match &mut self.bytes {
            Bytes::Anywhere { handle, left } => {
                let lead = if is_first { 0 } else { self.lead };
                let range = left.start - lead as u64..left.end.min(left.start + self.size as u64);
                left.start = range.end;
                self.has_ended = left.is_empty();
                Content::Unread { handle: Arc::clone(handle), range, lead }
            }
            Bytes::InOrder(stream) => {
                let loaded = stream.read(self.size, self.lead);
                self.has_ended = loaded.is_last || loaded.fault.is_some();
                Content::Read(loaded)
            }
        };
        let (file, encoding) = (Arc::clone(&self.file), self.encoding.clone());
        Some(Block { file, is_first, is_last: self.has_ended, encoding, content })
    }
}

impl Stream {
    fn read(&mut self, size: usize, next_lead: usize) -> Loaded {
        let mut text = Vec::with_capacity(self.lead.len() + size + SPARE);
        text.append(&mut self.lead);
        let lead = text.len();
        let target = self.decoding.as_mut().map_or(&mut text, |(_, undecoded)| undecoded);
        let read = self.reader.by_ref().take(size as u64).read_to_end(target);
        let is_last = read.as_ref().is_ok_and(|read| *read < size);
        let mut fault = read.err().map(|cause| Error::new(format!("cannot read on: {cause}")));
        if let Some((encoding, undecoded)) = &mut self.decoding {
            let mut decoded = String::new();
            match encoding.decode_part(undecoded, &mut decoded) {
                Ok(taken) if !is_last || taken == undecoded.len() => drop(undecoded.drain(..taken)),
                _ => fault = Some(undecodable(encoding)),
            }
            text.extend_from_slice(decoded.as_bytes());
        }
        self.lead.extend_from_slice(&text[text.len().saturating_sub(next_lead)..]);
        Loaded { text, lead, is_last, fault }
    }
}

impl Block {
    pub fn load(self) -> Result<Loaded> {
        let mut loaded = match self.content {
            Content::Unread { handle, range, lead } => {
                let text =
                    read_at(&handle, range).map_err(|cause| Error::io("read", &self.file.listed.path, &cause))?;
                Loaded { text, lead, is_last: self.is_last, fault: None }
            }
            Content::Read(loaded) => loaded,
            Content::Failed(error) => return Err(error),
        };
        if !self.encoding.is_utf8() && !loaded.text.is_ascii() {
            let (lead, body) = loaded.text.split_at(loaded.lead);
            let mut decoded = String::with_capacity(loaded.text.len() * 9 / 8);
            let lead = self.encoding.decode_into(lead, &mut decoded);
            loaded.lead = decoded.len();
            if lead.and_then(|()| self.encoding.decode_into(body, &mut decoded)).is_err() {
                loaded.fault = Some(undecodable(&self.encoding));
            }
            loaded.text = decoded.into_bytes();
        }
        loaded.is_last &= loaded.fault.is_none();
        if loaded.is_last
            && let [.., b'\n', mark @ DOS_END] = &mut loaded.text[..]
        {
            *mark = b'\n';
        }
        if loaded.is_last && loaded.text.last().is_some_and(|&byte| !scan::is_break(byte)) {
            loaded.text.push(b'\n');
        }
        Ok(loaded)
    }
}

/// Reads into fresh memory without clearing it first, which the standard library cannot do at an offset.
#[cfg(unix)]
fn read_at(handle: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let len = (range.end - range.start) as usize;
    let mut text = Vec::with_capacity(len + SPARE);
    while text.len() < len {
        let offset = range.start + text.len() as u64;
        if rustix::io::retry_on_intr(|| rustix::io::pread(handle, rustix::buffer::spare_capacity(&mut text), offset))?
            == 0
        {
            return Err(io::Error::other("it was cut short while it was being read"));
        }
    }
    text.truncate(len);
    Ok(text)
}

#[cfg(not(unix))]
fn read_at(_: &File, _: Range<u64>) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}
