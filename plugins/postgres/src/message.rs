//! The messages of the protocol, written straight into one buffer and read where they lie.

use samovar_plugin_api::{Error, Result};

pub type Oid = u32;

/// The tags of what the server sends.
pub mod tag {
    pub const AUTHENTICATION: u8 = b'R';
    pub const COMPLETE: u8 = b'C';
    pub const COPY_IN: u8 = b'G';
    pub const EMPTY: u8 = b'I';
    pub const ERROR: u8 = b'E';
    pub const KEY: u8 = b'K';
    pub const PARAMETER_STATUS: u8 = b'S';
    pub const PARAMETERS: u8 = b't';
    pub const READY: u8 = b'Z';
    pub const ROW: u8 = b'D';
    pub const ROW_DESCRIPTION: u8 = b'T';
    pub const SUSPENDED: u8 = b's';
}

/// The server closes a connection that sends it a larger message.
pub const LARGEST: usize = (1 << 30) - (1 << 20);

pub const NULL: [u8; 4] = (-1_i32).to_be_bytes();

/// What is still to be sent. Statements and portals are always the unnamed ones.
#[derive(Default)]
pub struct Outbox(pub Vec<u8>);

/// Appends what `write` does, after its length plus `extra`.
#[inline]
pub fn sized<R>(out: &mut Vec<u8>, extra: usize, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    let start = out.len();
    out.extend_from_slice(&[0; 4]);
    let outcome = write(out);
    let len = (out.len() - start - 4 + extra) as u32;
    out[start..start + 4].copy_from_slice(&len.to_be_bytes());
    outcome
}

pub fn put_text(out: &mut Vec<u8>, text: &str) {
    out.extend_from_slice(text.as_bytes());
    out.push(0);
}

/// A zero would end the text early, and the rest would be read as more of the message.
pub fn check_text(text: &str) -> Result<()> {
    match text.contains('\0') {
        true => Err(Error::new("PostgreSQL takes no statement, name or setting that holds the character U+0000")),
        false => Ok(()),
    }
}

impl Outbox {
    pub fn message(&mut self, tag: u8, body: impl FnOnce(&mut Vec<u8>)) {
        self.0.push(tag);
        sized(&mut self.0, 4, body);
    }

    /// Appends nothing if `body` fails.
    pub fn try_message(&mut self, tag: u8, body: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let start = self.0.len();
        self.0.push(tag);
        let outcome = sized(&mut self.0, 4, body).and_then(|()| match self.0.len() - start {
            ..=LARGEST => Ok(()),
            _ => Err(Error::refusal("PostgreSQL takes less than 1 GB of values at once")),
        });
        outcome.inspect_err(|_| self.0.truncate(start))
    }

    pub fn query(&mut self, sql: &str) {
        self.message(b'Q', |out| put_text(out, sql));
    }

    /// Parses a statement and asks for its description. The server chooses where a type is 0.
    pub fn parse(&mut self, sql: &str, types: &[Oid]) {
        self.message(b'P', |out| {
            out.push(0);
            put_text(out, sql);
            out.extend((types.len() as u16).to_be_bytes());
            out.extend(types.iter().flat_map(|oid| oid.to_be_bytes()));
        });
        self.message(b'D', |out| out.extend_from_slice(b"S\0"));
    }

    /// The slices say which parameters and results are binary. `values` appends each parameter after its length.
    pub fn bind(
        &mut self,
        parameters: &[bool],
        results: &[bool],
        values: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let formats = |out: &mut Vec<u8>, binary: &[bool]| {
            out.extend((binary.len() as u16).to_be_bytes());
            binary.iter().for_each(|binary| out.extend([0, u8::from(*binary)]));
        };
        self.try_message(b'B', |out| {
            out.extend([0, 0]);
            formats(out, parameters);
            out.extend((parameters.len() as u16).to_be_bytes());
            values(out)?;
            formats(out, results);
            Ok(())
        })
    }

    /// Asks for the next `rows`, or with 0 for all.
    pub fn execute(&mut self, rows: u32) {
        self.message(b'E', |out| {
            out.push(0);
            out.extend(rows.to_be_bytes());
        });
    }

    pub fn flush(&mut self) {
        self.message(b'H', |_| {});
    }

    /// Closes the portal, which would keep its tables from being truncated, and ends the exchange.
    pub fn sync(&mut self) {
        self.message(b'C', |out| out.extend_from_slice(b"P\0"));
        self.message(b'S', |_| {});
    }

    pub fn copy_fail(&mut self, reason: &str) {
        self.message(b'f', |out| put_text(out, reason));
    }
}

/// The rest of a message.
#[derive(Clone, Copy)]
pub struct Body<'a>(pub &'a [u8]);

#[cold]
pub fn garbled() -> Error {
    Error::new("the server's answer does not follow PostgreSQL's protocol")
        .with_help("check that the host and port are those of PostgreSQL")
}

impl<'a> Body<'a> {
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(garbled)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        Ok(u16::from_be_bytes(self.array()?).into())
    }

    #[inline]
    pub fn number(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn text(&mut self) -> Result<String> {
        let end = self.0.iter().position(|byte| *byte == 0).ok_or_else(garbled)?;
        let text = String::from_utf8_lossy(&self.0[..end]).into_owned();
        self.0 = &self.0[end + 1..];
        Ok(text)
    }

    /// The next value of a row.
    #[inline]
    pub fn value(&mut self) -> Result<Option<&'a [u8]>> {
        let Ok(len) = usize::try_from(i32::from_be_bytes(self.array()?)) else { return Ok(None) };
        let (value, rest) = self.0.split_at_checked(len).ok_or_else(garbled)?;
        self.0 = rest;
        Ok(Some(value))
    }

    /// The count at the end of a tag such as `UPDATE 3`.
    pub fn rows_of_command(self) -> u64 {
        let last = self.0.strip_suffix(&[0]).and_then(|tag| tag.rsplit(|byte| *byte == b' ').next());
        last.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0)
    }
}
