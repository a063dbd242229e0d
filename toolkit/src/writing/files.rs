//! The files that one step has begun: it stages them, frames them with head and foot, and splits rows among them.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
#[cfg(unix)]
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::{Error, Host, Result};

use super::naming::Names;
use super::packing::{Packing, Piece};
use super::{Compression, Encoded, WithoutRows};

/// Rows may name any number of files, and a process may hold only so many open.
const MAX_OPEN: usize = 128;

/// All that is the same for each file. The texts are in the file's encoding.
pub struct Frame {
    pub names: Names,
    pub append: bool,
    pub compression: Option<Compression>,
    pub entry_extension: Option<String>,
    pub without_rows: WithoutRows,
    pub byte_order_mark: Vec<u8>,
    pub head: Vec<u8>,
    /// How many of the bytes at the start of each row are left out for the first of a file.
    pub separator_len: usize,
    pub foot: Vec<u8>,
    pub ending: Vec<u8>,
    /// What to append first to a file that ends in none of `line_breaks`.
    pub line_end: Vec<u8>,
    pub line_breaks: [Vec<u8>; 2],
}

impl Frame {
    /// That of a task's rows, which [`Files::copy_rows`] later puts into the file.
    pub fn bare(self) -> Self {
        let [byte_order_mark, head, foot, ending] = Default::default();
        let without_rows = WithoutRows::NoFile;
        Self { append: false, without_rows, byte_order_mark, head, separator_len: 0, foot, ending, ..self }
    }

    pub fn compression(&self, file: &Path) -> Compression {
        self.compression.unwrap_or_else(|| match file.extension().and_then(|extension| extension.to_str()) {
            Some("gz") => Compression::Gzip,
            Some("zip") => Compression::Zip,
            _ => Compression::None,
        })
    }

    fn packing(&self, file: &Path) -> Option<Packing> {
        match self.compression(file) {
            Compression::None => None,
            Compression::Gzip => Some(Packing::default()),
            Compression::Zip => {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let stem = name.strip_suffix(".zip").unwrap_or(&name);
                let extension = self.entry_extension.as_ref().filter(|extension| !extension.is_empty());
                Some(Packing::zip(extension.map_or(stem.into(), |extension| format!("{stem}.{extension}"))))
            }
        }
    }
}

/// The rows of a batch that have one path.
pub struct Parcel {
    pub path: String,
    pub rows: Range<usize>,
    /// The same rows, if they all go to one compressed file.
    pub compressed: Option<Piece>,
}

pub struct Files {
    host: Arc<dyn Host>,
    frame: Arc<Frame>,
    /// For each path, the file that its rows now go to.
    current: Vec<Part>,
    /// Positions in `current`, by the name of the path's first file.
    positions: HashMap<PathBuf, usize>,
    /// Those that may be open, oldest first.
    open: VecDeque<usize>,
    last_written: usize,
}

impl Files {
    pub fn new(host: Arc<dyn Host>, frame: Arc<Frame>) -> Self {
        Self { host, frame, current: Vec::new(), positions: HashMap::new(), open: VecDeque::new(), last_written: 0 }
    }

    /// Stages the first file of `path`, unless that is done, and returns its position.
    pub fn begin(&mut self, path: &str) -> Result<usize> {
        let first = self.frame.names.file(&*self.host, path, 0)?;
        if let Some(position) = self.positions.get(&first) {
            return Ok(*position);
        }
        self.current.push(Part::stage(&*self.host, &self.frame, first.clone(), 0)?);
        self.positions.insert(first, self.current.len() - 1);
        Ok(self.current.len() - 1)
    }

    /// Writes the rows of a parcel, which are in `from`.
    pub fn write(&mut self, parcel: Parcel, from: &Encoded) -> Result<()> {
        let Parcel { path, mut rows, compressed } = parcel;
        let position = self.begin(&path)?;
        self.make_room_for(position);
        self.last_written = position;
        let (frame, part) = (&self.frame, &mut self.current[position]);
        let most = frame.names.rows_per_file.unwrap_or(u64::MAX);
        while !rows.is_empty() {
            if part.rows == most {
                part.close(frame, &frame.foot)?;
                let next = frame.names.file(&*self.host, &path, part.number + 1)?;
                *part = Part::stage(&*self.host, frame, next, part.number + 1)?;
            }
            if part.rows == 0 {
                part.write_head(frame)?;
            }
            let count = (rows.len() as u64).min(most - part.rows);
            let end = rows.start + count as usize;
            let skipped = if part.rows == 0 { frame.separator_len } else { 0 };
            match compressed.as_ref().filter(|_| skipped == 0) {
                Some(piece) => part.write_mark(frame).and_then(|()| part.write_piece(piece))?,
                None => part.write(frame, &from.bytes[from.span(rows.start..end)][skipped..])?,
            }
            part.rows += count;
            rows.start = end;
        }
        Ok(())
    }

    /// Adds the rows that a task has written to the file `rows`.
    pub fn copy_rows(&mut self, path: &str, rows: &Path) -> Result<()> {
        let position = self.begin(path)?;
        let (frame, part) = (&self.frame, &mut self.current[position]);
        if part.rows == 0 {
            part.write_head(frame)?;
        }
        part.write_mark(frame)?;
        let copy = || {
            let mut from = File::open(rows)?;
            from.seek(SeekFrom::Start(if part.rows == 0 { frame.separator_len as u64 } else { 0 }))?;
            // The system copies by itself only to a file that is not opened for appending.
            let mut to = File::options().write(true).open(&part.staged)?;
            to.seek(SeekFrom::End(0)).and_then(|_| io::copy(&mut from, &mut to))
        };
        copy().map_err(|cause| part.failure(&cause))?;
        part.rows += 1;
        Ok(())
    }

    fn make_room_for(&mut self, position: usize) {
        if self.current[position].file.is_none() {
            if self.open.len() == MAX_OPEN
                && let Some(oldest) = self.open.pop_front()
            {
                self.current[oldest].file = None;
            }
            self.open.push_back(position);
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        let frame = &self.frame;
        for (position, part) in self.current.iter_mut().enumerate() {
            let framed = part.rows > 0 || frame.without_rows == WithoutRows::Header;
            if framed && part.rows == 0 {
                part.write_head(frame)?;
            }
            let foot: &[u8] = if framed { &frame.foot } else { &[] };
            let ending: &[u8] = if position == self.last_written { &frame.ending } else { &[] };
            part.close(frame, &[foot, ending].concat())?;
        }
        Ok(())
    }
}

/// One staged file.
struct Part {
    target: PathBuf,
    staged: PathBuf,
    /// Its position among the files that a path is split into.
    number: u64,
    rows: u64,
    /// It holds no text yet, not even from before the run.
    blank: bool,
    /// Absent unless it is compressed.
    packing: Option<Packing>,
    file: Option<File>,
}

impl Part {
    fn stage(host: &dyn Host, frame: &Frame, target: PathBuf, number: u64) -> Result<Self> {
        let staged = frame.names.stage(host, &target, frame.append)?;
        let blank = !frame.append || fs::metadata(&staged).is_ok_and(|file| file.len() == 0);
        if !blank && frame.compression(&target) == Compression::Zip {
            return Err(Error::new(format!("cannot append to the zip file {}", target.display()))
                .with_help("a gzip file can be appended to"));
        }
        let mut part = Self { packing: frame.packing(&target), target, staged, number, rows: 0, blank, file: None };
        if let Some(packing) = &part.packing {
            part.append(&packing.header())?;
            part.file = None;
        }
        Ok(part)
    }

    fn write_head(&mut self, frame: &Frame) -> Result<()> {
        if self.blank {
            self.write(frame, &frame.head)
        } else if self.packing.is_none() && self.ends_within_line(frame).unwrap_or(false) {
            self.write(frame, &frame.line_end)
        } else {
            Ok(())
        }
    }

    fn ends_within_line(&self, frame: &Frame) -> io::Result<bool> {
        let (mut file, mut last) = (File::open(&self.staged)?, frame.line_breaks[0].clone());
        file.seek(SeekFrom::End(-(last.len() as i64)))?;
        file.read_exact(&mut last)?;
        Ok(!frame.line_breaks.contains(&last))
    }

    fn write_mark(&mut self, frame: &Frame) -> Result<()> {
        if std::mem::take(&mut self.blank) { self.write(frame, &frame.byte_order_mark) } else { Ok(()) }
    }

    fn write(&mut self, frame: &Frame, text: &[u8]) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.write_mark(frame)?;
        match self.packing {
            Some(_) => self.write_piece(&Piece::of(text).map_err(|cause| self.failure(&cause))?),
            None => self.append(text),
        }
    }

    fn write_piece(&mut self, piece: &Piece) -> Result<()> {
        if let Some(packing) = &mut self.packing {
            packing.count(piece);
        }
        self.append(&piece.bytes)
    }

    fn close(&mut self, frame: &Frame, last: &[u8]) -> Result<()> {
        self.write(frame, last)?;
        if let Some(packing) = self.packing.take() {
            self.append(&packing.trailer())?;
        }
        self.file = None;
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let file = self.file.take().map_or_else(|| open_staged(&self.staged), Ok);
        file.and_then(|file| self.file.insert(file).write_all(bytes)).map_err(|cause| self.failure(&cause))
    }

    fn failure(&self, cause: &io::Error) -> Error {
        Error::io("write", if &self.target == "-" { "to standard output".as_ref() } else { &self.target }, cause)
    }
}

/// Opens a staged file for appending.
///
/// A standard stream is shared, not opened anew: that fails for a socket, and in a file it would have a position of
/// its own, so that the caller's next output overwrites the rows.
pub fn open_staged(staged: &Path) -> io::Result<File> {
    match staged.to_str() {
        #[cfg(unix)]
        Some("/dev/stdout") => Ok(io::stdout().as_fd().try_clone_to_owned()?.into()),
        #[cfg(unix)]
        Some("/dev/stderr") => Ok(io::stderr().as_fd().try_clone_to_owned()?.into()),
        _ => File::options().append(true).open(staged),
    }
}
