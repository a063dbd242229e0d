//! Opens a file or standard input, and unpacks it.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use samovar_plugin_api::{Error, Result};

use crate::awaited::{self, Awaited};
use crate::inflating::Gunzipped;
use crate::{Listed, archive};

const GZIP: &[u8] = &[0x1F, 0x8B];
const OLE: &[u8] = &[0xD0, 0xCF, 0x11, 0xE0];

/// What a file may unpack to by default. Real data shrinks less than a hundredfold, and a bomb a thousandfold.
const UNPACKED_MIB: u64 = 1024;
const UNPACKED_RATIO: u64 = 200;

type Bytes = Box<dyn Read + Send>;

/// A file, or an entry of a zip file, of which only the `start` has been read.
pub struct Opened {
    /// For messages.
    pub name: String,
    pub start: Vec<u8>,
    pub rest: Bytes,
    /// The file and its length, if it can be read at any offset.
    pub ordinary: Option<(Arc<File>, u64)>,
}

pub fn workbook() -> io::Error {
    io::Error::other("it is a workbook or a document, not text; `excel-input` reads workbooks")
}

impl Opened {
    /// The length of `start`, unless the file is shorter.
    pub const START: usize = 4 << 10;

    fn new(name: &str, mut rest: Bytes, ordinary: Option<(Arc<File>, u64)>) -> io::Result<Self> {
        let mut start = Vec::with_capacity(Self::START);
        rest.by_ref().take(Self::START as u64).read_to_end(&mut start)?;
        Ok(Self { name: name.to_owned(), start, rest, ordinary })
    }

    pub fn is_zip(&self) -> bool {
        self.start.starts_with(b"PK\x03\x04") || self.start.starts_with(b"PK\x05\x06")
    }

    /// Whether it is a compound file, as an `.xls` is.
    pub fn is_compound(&self) -> bool {
        self.start.starts_with(OLE)
    }

    pub fn into_reader(self) -> Bytes {
        Box::new(Cursor::new(self.start).chain(self.rest))
    }

    /// The content at its start, as a file that can be read at any offset. A pipe is first copied to one with no name.
    pub fn into_file(self) -> Result<File> {
        let name = self.name.clone();
        let file = match &self.ordinary {
            Some((file, _)) => file.try_clone(),
            None => {
                tempfile::tempfile().and_then(|mut copy| io::copy(&mut self.into_reader(), &mut copy).map(|_| copy))
            }
        };
        file.and_then(|mut file| file.rewind().map(|()| file)).map_err(|cause| unreadable(&name, &cause))
    }

    fn gunzipped(self, allowance: &Arc<Allowance>) -> io::Result<Self> {
        if !self.start.starts_with(GZIP) {
            return Ok(self);
        }
        let name = self.name.clone();
        let packed = Metered { bytes: self.into_reader(), allowance: allowance.clone(), is_packed: true };
        Self::new(&name, allowance.unpacking(Box::new(Gunzipped::new(packed))), None)
    }

    fn into_text(self) -> io::Result<Self> {
        match () {
            _ if self.is_compound() => Err(workbook()),
            _ if self.start.starts_with(GZIP) => Err(io::Error::other("it is packed twice; unpack it first")),
            _ if self.is_zip() => Err(io::Error::other("a zip archive can be read only from a file of its own")),
            _ => Ok(self),
        }
    }
}

fn unreadable(name: &str, cause: &io::Error) -> Error {
    Error::io("read", Path::new(name), cause)
}

impl Listed {
    /// The bytes as they are.
    pub fn open_packed(&self) -> Result<Opened> {
        let (name, path) = (self.name(), self.readable());
        let open = || {
            if path == Path::new("-") {
                return Opened::new(&name, Box::new(Awaited::standard_input(self.host.clone())?), None);
            }
            let handle = awaited::open(&path)?;
            let metadata = handle.metadata()?;
            if !metadata.is_file() {
                return Opened::new(&name, Box::new(Awaited { file: handle, host: self.host.clone() }), None);
            }
            let handle = Arc::new(handle);
            // Files that the system makes up as they are read claim to be empty.
            let is_ordinary = metadata.len() > 0;
            let bytes = Unshortened { file: Arc::clone(&handle), len: metadata.len() };
            Opened::new(&name, Box::new(bytes), is_ordinary.then_some((handle, metadata.len())))
        };
        open().map_err(|cause| unreadable(&name, &cause))
    }

    /// The bytes, unpacked if they are gzip.
    pub fn open(&self) -> Result<Opened> {
        self.open_packed()?.gunzipped(&self.allowance(0)).map_err(|cause| unreadable(&self.name(), &cause))
    }

    /// The text of the file, or of each entry if it is a zip file. Each must be read before the next is opened.
    pub fn open_texts(&self) -> Box<dyn Iterator<Item = Result<Opened>> + Send> {
        let one = |opened| Box::new(std::iter::once(opened));
        let name = self.name();
        let (archive, len) = match self.open() {
            Ok(opened)
                if opened.is_zip()
                    && let Some(file) = opened.ordinary.clone() =>
            {
                file
            }
            other => return one(other.and_then(|opened| opened.into_text().map_err(|cause| unreadable(&name, &cause)))),
        };
        let allowance = self.allowance(len);
        match archive::entries(&archive) {
            Err(cause) => one(Err(unreadable(&name, &cause))),
            Ok(entries) => Box::new(entries.into_iter().map(move |entry| {
                let name = format!("{name}!{}", entry.name);
                let opened = entry.open().and_then(|bytes| Opened::new(&name, allowance.unpacking(bytes), None));
                let text = opened.and_then(|opened| opened.gunzipped(&allowance)?.into_text());
                text.map_err(|cause| unreadable(&name, &cause))
            })),
        }
    }

    /// Fails if this file, of `packed` bytes, may not unpack to `unpacked`.
    pub fn check_unpacked(&self, packed: u64, unpacked: u64) -> Result<()> {
        self.allowance(packed).check(unpacked).map_err(|cause| unreadable(&self.name(), &cause))
    }

    fn allowance(&self, packed: u64) -> Arc<Allowance> {
        let (is_known, packed) = (packed > 0, packed.into());
        Arc::new(Allowance { mib: self.max_unpacked_mib, packed, is_known, unpacked: AtomicU64::new(0) })
    }
}

pub fn cut_short() -> io::Error {
    io::Error::other("it was cut short while it was being read")
}

/// A file whose end is an error if it is shorter by then than the `len` that it had.
struct Unshortened {
    file: Arc<File>,
    len: u64,
}

impl Read for Unshortened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.file.read(buffer)? {
            0 if self.file.metadata()?.len() < self.len => Err(cut_short()),
            count => Ok(count),
        }
    }
}

/// How much one file has unpacked to, and may.
struct Allowance {
    mib: Option<u32>,
    packed: AtomicU64,
    /// Otherwise `packed` grows as the file is read.
    is_known: bool,
    unpacked: AtomicU64,
}

impl Allowance {
    fn unpacking(self: &Arc<Self>, bytes: Bytes) -> Bytes {
        Box::new(Metered { bytes, allowance: self.clone(), is_packed: false })
    }

    fn check(&self, unpacked: u64) -> io::Result<()> {
        let by_default = UNPACKED_MIB.max(self.packed.load(Relaxed).saturating_mul(UNPACKED_RATIO) >> 20);
        let mib = self.mib.map_or(by_default, u64::from);
        if unpacked <= mib << 20 {
            return Ok(());
        }
        Err(io::Error::other(format!("it unpacks to more than {mib} MiB; if that is right, raise `max-unpacked-mib`")))
    }
}

struct Metered {
    bytes: Bytes,
    allowance: Arc<Allowance>,
    is_packed: bool,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (read, allowance) = (self.bytes.read(buffer)?, &self.allowance);
        match self.is_packed {
            true if allowance.is_known => {}
            true => _ = allowance.packed.fetch_add(read as u64, Relaxed),
            false => allowance.check(allowance.unpacked.fetch_add(read as u64, Relaxed) + read as u64)?,
        }
        Ok(read)
    }
}
