//! The file beside a table that holds its long values: dBase's `.dbt`, or FoxPro's `.fpt`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use samovar_plugin_api::{Error, Result};
use samovar_reading::Listed;

/// From dBase IV on, this and a length start a memo. Before, it runs up to [`END`].
const START: [u8; 4] = [0xFF, 0xFF, 8, 0];
const END: u8 = 0x1A;

/// The file of the same name with another extension, in either letter case.
pub fn companion(file: &Listed, extension: &str) -> Option<Listed> {
    let named = [extension.to_owned(), extension.to_uppercase()].map(|it| file.beside(file.path.with_extension(it)));
    named.into_iter().find(|beside| beside.readable().is_file())
}

pub struct Memos {
    name: String,
    file: BufReader<File>,
    is_foxpro: bool,
    block_len: u64,
    max_mib: u32,
}

impl Memos {
    pub fn beside(table: &Listed, max_mib: u32) -> Result<Self> {
        let found = companion(table, "fpt").map(|file| (file, true));
        let (file, is_foxpro) = found.or_else(|| Some((companion(table, "dbt")?, false))).ok_or_else(|| {
            Error::new(format!("{} has memos, but no .dbt or .fpt file beside it", table.name()))
                .with_help("put that file there, or list the other `fields`")
        })?;
        let opened = file.open_packed()?;
        let at = |at: usize| opened.start.get(at).copied().unwrap_or(0);
        let block_len = match (is_foxpro, at(16)) {
            (true, _) => u16::from_be_bytes([at(6), at(7)]),
            // dBase III has its version here, and no length of a block.
            (false, 3) => 0,
            (false, _) => u16::from_le_bytes([at(20), at(21)]),
        };
        let block_len = if block_len == 0 { 512 } else { block_len.into() };
        Ok(Self {
            name: file.name(),
            file: BufReader::with_capacity(1024, opened.into_file()?),
            is_foxpro,
            block_len,
            max_mib,
        })
    }

    /// The memo whose block a cell names, in digits or in four bytes.
    pub fn read(&mut self, cell: &[u8]) -> Result<Vec<u8>> {
        let block = match <[u8; 4]>::try_from(cell) {
            _ if cell.iter().all(|byte| b" \0".contains(byte)) && cell != b" \0\0\0" => Some(0),
            Ok(bytes) => Some(u32::from_le_bytes(bytes)),
            Err(_) => str::from_utf8(cell).ok().and_then(|digits| digits.trim().parse().ok()),
        };
        match block.ok_or_else(|| Error::new("this is no place of a memo").with_value(cell.escape_ascii()))? {
            0 => Ok(Vec::new()),
            block => self.at(block).map_err(|cause| {
                let is_cut = cause.kind() == io::ErrorKind::UnexpectedEof;
                let cause = if is_cut { "the file ends too early".into() } else { cause.to_string() };
                Error::new(format!("cannot read the memo in block {block} of {}: {cause}", self.name))
            }),
        }
    }

    fn at(&mut self, block: u32) -> io::Result<Vec<u8>> {
        let most = u64::from(self.max_mib) << 20;
        let too_long = || io::Error::other(format!("it is longer than {} MiB; raise `max-memo-mib`", self.max_mib));
        self.file.seek(SeekFrom::Start(u64::from(block) * self.block_len))?;
        let mut memo = Vec::new();
        let len = match *self.file.fill_buf()? {
            [_, _, _, _, a, b, c, d, ..] if self.is_foxpro => u32::from_be_bytes([a, b, c, d]),
            [m, n, o, p, a, b, c, d, ..] if [m, n, o, p] == START => u32::from_le_bytes([a, b, c, d]).saturating_sub(8),
            [_, ..] if !self.is_foxpro => {
                let len = self.file.by_ref().take(most + 1).read_until(END, &mut memo)?;
                return match memo.pop() {
                    Some(END) => Ok(memo),
                    _ if len as u64 > most => Err(too_long()),
                    _ => Err(io::ErrorKind::UnexpectedEof.into()),
                };
            }
            _ => return Err(io::ErrorKind::UnexpectedEof.into()),
        };
        if u64::from(len) > most {
            return Err(too_long());
        }
        self.file.consume(8);
        let read = self.file.by_ref().take(len.into()).read_to_end(&mut memo)?;
        if read == len as usize { Ok(memo) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
