//! Cuts a file into blocks of bytes, and loads each as UTF-8.
//!
//! The blocks of an ordinary file are only offsets until the thread that takes one reads it. What can be read only in
//! order (gzip, UTF-16, pipes) is read when the block is handed out. All that follows is the same for both.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::sync::Arc;

use samovar_plugin_api::{Error, Result, Split};
use samovar_reading::{Decoded, Listed, Opened, undecodable};
use samovar_toolkit::encoding::Encoding;

use super::{OpenFile, Spec, seams};
use crate::scan::{self, DOS_END};

/// Blocks hold about [`Split::ROWS`] rows, within these sizes, so that their columns stay in a core's cache.
const SMALLEST: usize = 64 << 10;
const LARGEST: usize = 256 << 10;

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
    /// The count of lines before the first block, until that is handed out.
    lines: Option<u64>,
    has_ended: bool,
}

enum Bytes {
    /// `left` ends before `len` if another task goes on from there.
    Anywhere {
        handle: Arc<File>,
        left: Range<u64>,
        len: u64,
    },
    InOrder(Stream),
}

struct Stream {
    reader: Box<dyn Read + Send>,
    /// The end of the last block.
    lead: Vec<u8>,
}

pub struct Block {
    pub file: Arc<OpenFile>,
    /// If it is the first that is read of its file, the count of lines before it.
    pub first_after: Option<u64>,
    is_last: bool,
    /// The offset of its end, if another task goes on from there.
    pub seam: Option<u64>,
    pub encoding: Encoding,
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

/// The blocks of a file, or of each of its entries. What cannot be opened gives a block that fails in its turn.
pub fn of<'a>(spec: impl Deref<Target = Spec> + Send + 'a, listed: Listed) -> impl Iterator<Item = Block> + Send + 'a {
    let listed = Arc::new(listed);
    listed.open_texts().flat_map(move |opened| -> Box<dyn Iterator<Item = Block> + Send> {
        match opened.and_then(|opened| Blocks::new(&spec, &listed, opened)) {
            Ok(blocks) => Box::new(blocks),
            Err(error) if spec.lines.skip_bad_files && listed.within.is_none() => {
                listed.warn(&format!("{}; passing over it", error.message));
                Box::new(std::iter::empty())
            }
            Err(error) => {
                let (file, content) = (OpenFile::new(&listed, listed.name(), None), Content::Failed(error));
                Box::new(std::iter::once(Block {
                    file,
                    first_after: Some(0),
                    is_last: true,
                    seam: None,
                    encoding: Encoding::UTF_8,
                    content,
                }))
            }
        }
    })
}

impl Blocks {
    fn new(spec: &Spec, listed: &Arc<Listed>, opened: Opened) -> Result<Self> {
        let warning = spec.encoding_check.judge(&opened.name, &opened.start, &spec.encoding)?;
        let file = OpenFile::new(listed, opened.name.clone(), warning);
        let (mut encoding, mark) = Encoding::from_bom(&opened.start).unwrap_or((spec.encoding.clone(), 0));
        let row = opened.start.len() / (scan::count_lines(&opened.start) as usize).max(1);
        let size = spec.block_size.unwrap_or((row * Split::ROWS as usize).clamp(SMALLEST, LARGEST) * spec.block_scale);
        let lead = (row * 4).max(Opened::START / 2).min(size);
        let is_cut_anywhere = encoding.is_ascii_compatible() && spec.unfolding.is_none();
        let mut lines = Some(0);
        let bytes = match opened.ordinary.clone().filter(|_| cfg!(unix) && is_cut_anywhere) {
            Some((handle, len)) => {
                let mut left = mark as u64..len.max(mark as u64);
                if let Some(within) = &file.listed.within {
                    let start = seams::start(spec, &file, &handle, within, left.start)?;
                    (left, lines) = (start.offset..within.bytes.end.max(start.offset), Some(start.lines));
                }
                Bytes::Anywhere { handle, left, len }
            }
            None => {
                // An encoding that can be cut anywhere is left to the thread that takes the block.
                let decoded = Decoded::new(
                    opened,
                    &if is_cut_anywhere { Encoding::UTF_8 } else { std::mem::take(&mut encoding) },
                );
                let reader: Box<dyn Read + Send> = match &spec.unfolding {
                    Some(unfolding) => Box::new(unfolding.of(decoded, spec.max_row)),
                    None => Box::new(decoded),
                };
                Bytes::InOrder(Stream { reader, lead: Vec::new() })
            }
        };
        Ok(Self { file, bytes, encoding, size, lead, lines, has_ended: false })
    }
}

impl Iterator for Blocks {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        if self.has_ended {
            return None;
        }
        let (first_after, mut seam) = (self.lines.take(), None);
        let content = match &mut self.bytes {
            Bytes::Anywhere { handle, left, len } => {
                let lead = if first_after.is_some() { 0 } else { self.lead };
                let range = left.start - lead as u64..left.end.min(left.start + self.size as u64);
                left.start = range.end;
                self.has_ended = left.is_empty();
                seam = (self.has_ended && range.end < *len).then_some(range.end);
                Content::Unread { handle: Arc::clone(handle), range, lead }
            }
            Bytes::InOrder(stream) => {
                let loaded = stream.read(self.size, self.lead);
                self.has_ended = loaded.is_last || loaded.fault.is_some();
                Content::Read(loaded)
            }
        };
        let (file, encoding) = (Arc::clone(&self.file), self.encoding.clone());
        Some(Block { file, first_after, is_last: self.has_ended && seam.is_none(), seam, encoding, content })
    }
}

impl Stream {
    fn read(&mut self, size: usize, next_lead: usize) -> Loaded {
        let mut text = Vec::with_capacity(self.lead.len() + size + SPARE);
        text.append(&mut self.lead);
        let lead = text.len();
        let read = self.reader.by_ref().take(size as u64).read_to_end(&mut text);
        let is_last = read.as_ref().is_ok_and(|read| *read < size);
        let fault = read.err().map(|cause| Decoded::fault(&cause));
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
pub fn read_at(handle: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let len = (range.end - range.start) as usize;
    let mut text = Vec::with_capacity(len + SPARE);
    while text.len() < len {
        let offset = range.start + text.len() as u64;
        if rustix::io::retry_on_intr(|| rustix::io::pread(handle, rustix::buffer::spare_capacity(&mut text), offset))?
            == 0
        {
            return Err(samovar_reading::cut_short());
        }
    }
    text.truncate(len);
    Ok(text)
}

#[cfg(not(unix))]
pub fn read_at(_: &File, _: Range<u64>) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}
