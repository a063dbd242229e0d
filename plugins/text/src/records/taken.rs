//! Takes a file's records in order, a piece at a time.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::{Error, Reject, Result, Split};
use samovar_reading::{PIECE_BYTES, Pieces, Records, piece};

use super::{Batch, Form};

pub type Bytes = BufReader<Box<dyn Read + Send>>;

pub fn buffered(bytes: Box<dyn Read + Send>) -> Bytes {
    BufReader::with_capacity(64 << 10, bytes)
}

/// The records of a piece so far.
#[derive(Default)]
pub struct Taken {
    pub bytes: Vec<u8>,
    pub lines: Vec<u64>,
    pub beside: Beside,
}

/// What a piece has besides its records.
#[derive(Default)]
pub struct Beside {
    pub rejects: Vec<Reject>,
    /// The values that the records point to in another file, row by row.
    pub memos: Vec<Result<Vec<u8>>>,
    pub memo_bytes: usize,
}

impl Form {
    pub fn unreadable(&self, cause: &io::Error) -> Error {
        Error::io("read", Path::new(&self.file), cause)
    }

    /// Appends a record to `out`, or what the file has left of one, and gives its length.
    pub fn take(&self, from: &mut Bytes, out: &mut Vec<u8>) -> Result<usize> {
        if let Some(record) = from.buffer().get(..self.len) {
            out.extend_from_slice(record);
            from.consume(self.len);
            return Ok(self.len);
        }
        from.take(self.len as u64).read_to_end(out).map_err(|cause| self.unreadable(&cause))
    }

    /// `next` takes at most one record, and tells whether there may be more. The records before an error still count.
    pub fn pieces(
        self: Arc<Self>,
        mut next: impl FnMut(&Self, &mut Taken) -> Result<bool> + Send + 'static,
        read: impl Fn(Batch, Beside) -> Records + Send + Sync + 'static,
    ) -> Pieces {
        let (read, mut goes_on) = (Arc::new(read), true);
        Box::new(std::iter::from_fn(move || {
            let mut taken = goes_on.then(Taken::default)?;
            let mut fault = None;
            taken.bytes.reserve(PIECE_BYTES + self.len);
            while goes_on
                && taken.bytes.len() + taken.beside.memo_bytes < PIECE_BYTES
                && taken.lines.len() < Split::ROWS as usize
            {
                goes_on = next(&self, &mut taken).map_err(|error| fault = Some(error)).unwrap_or(false);
                taken.bytes.truncate(taken.lines.len() * self.len);
            }
            let (form, read, Taken { bytes, lines, beside }) = (self.clone(), read.clone(), taken);
            Some(Ok(piece(move || Ok(Records { fault, ..read(Batch::new(form, bytes, lines), beside) }))))
        }))
    }
}
