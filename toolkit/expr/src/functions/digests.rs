//! Digests and checksums, of values and of the files that values name.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use md5::{Digest, Md5};
use samovar_plugin_api::{Error, Host, Result};
use sha1::Sha1;

use crate::library::{Call, Library, MAX_TEXT, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("md5", "The MD5 digest of bytes, or of a text as UTF-8, in small hexadecimal digits.")
        .with(|text: &str, out: &mut Text| hex(&Md5::digest(text), out))
        .with(|bytes: &[u8], out: &mut Text| hex(&Md5::digest(bytes), out));
    library
        .function("sha1", "As `md5`, with SHA-1.")
        .with(|text: &str, out: &mut Text| hex(&Sha1::digest(text), out))
        .with(|bytes: &[u8], out: &mut Text| hex(&Sha1::digest(bytes), out));
    library
        .function("crc32", "The CRC-32 checksum of bytes, or of a text as UTF-8.")
        .with(|text: &str| i64::from(crc32fast::hash(text.as_bytes())))
        .with(|bytes: &[u8]| i64::from(crc32fast::hash(bytes)));
    library
        .function("adler32", "As `crc32`, with Adler-32.")
        .with(|text: &str| i64::from(adler2::adler32_slice(text.as_bytes())))
        .with(|bytes: &[u8]| i64::from(adler2::adler32_slice(bytes)));
    declare_for_files(library);
}

fn declare_for_files(library: &mut Library) {
    library
        .function("file_md5", "The `md5` of the file with this name; null if there is none.")
        .prepared(&[], file_digest::<Md5>);
    library
        .function("file_sha1", "The `sha1` of the file with this name; null if there is none.")
        .prepared(&[], file_digest::<Sha1>);
    library.function("file_crc32", "The `crc32` of the file with this name; null if there is none.").prepared(
        &[],
        |call| {
            Ok(of_file(call, |file| {
                let mut sum = crc32fast::Hasher::new();
                feed(file, |bytes| sum.update(bytes)).map(|()| i64::from(sum.finalize()))
            }))
        },
    );
    library
        .function("file_adler32", "The `adler32` of the file with this name; null if there is none.")
        .prepared(&[], |call| Ok(of_file(call, |file| adler2::adler32(BufReader::new(file)).map(i64::from))));
    library.function("file_exists", "Whether there is a file or folder with this name; false for null.").prepared(
        &[],
        |call| {
            let host = call.host();
            Ok(move |name: Option<&str>| -> Result<bool> {
                let name = name.filter(|name| !name.is_empty());
                name.map_or(Ok(false), |name| Ok(host.readable(&host.path(name)?).exists()))
            })
        },
    );
    library
        .function("file_bytes", "The content of the file with this name, up to 64 MiB. A missing file is an error.")
        .prepared(&[], |call| {
            let read = of_file(call, content);
            Ok(move |name: &str| read(name)?.ok_or_else(|| Error::new("there is no such file").with_value(name)))
        });
}

fn hex(bytes: &[u8], out: &mut Text) {
    for byte in bytes {
        let _ = write!(out, "{byte:02x}");
    }
}

fn file_digest<D: Digest>(call: &Call) -> Result<impl Fn(&str, &mut Text) -> Result<Option<()>> + use<D>> {
    let digest = of_file(call, |file| {
        let mut digest = D::new();
        feed(file, |bytes| digest.update(bytes)).map(|()| digest.finalize())
    });
    Ok(move |name: &str, out: &mut Text| Ok(digest(name)?.map(|digest| hex(&digest, out))))
}

/// The function that gives what `read` finds in a named file, or `None` if there is no such file.
pub(super) fn of_file<T>(call: &Call, read: fn(File) -> io::Result<T>) -> impl Fn(&str) -> Result<Option<T>> + use<T> {
    let host = call.host();
    move |name| read_file(host.as_ref(), name, read)
}

fn read_file<T>(host: &dyn Host, name: &str, read: fn(File) -> io::Result<T>) -> Result<Option<T>> {
    let path = host.path(name)?;
    let readable = host.readable(&path);
    // A folder is no file, and a pipe or a device might never end.
    let opened = readable.metadata().and_then(|about| about.is_file().then(|| File::open(&readable)).transpose());
    match opened.and_then(|file| file.map(read).transpose()) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        found => found.map_err(|cause| Error::io("read", &path, &cause)),
    }
}

fn feed(file: File, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(64 << 10, file);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        take(bytes);
        let count = bytes.len();
        reader.consume(count);
    }
    Ok(())
}

pub(super) fn content(file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if file.take(MAX_TEXT as u64 + 1).read_to_end(&mut bytes)? > MAX_TEXT {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_TEXT >> 20)));
    }
    Ok(bytes)
}
