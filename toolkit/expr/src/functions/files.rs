//! What can be read of the files that values name. No function changes one.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use md5::{Digest, Md5};
use samovar_plugin_api::{Error, Host, Result};
use sha1::Sha1;
use sha2::Sha256;

use super::encodings::hex;
use crate::library::{Call, Date, Library, MAX_TEXT, Text};

const SLASHES: [char; 2] = ['/', '\\'];

pub(super) fn declare(library: &mut Library) {
    declare_checksums(library);
    declare_contents(library);
    declare_properties(library);
    declare_names(library);
}

fn declare_checksums(library: &mut Library) {
    library
        .function("file_md5", "The `md5` of the file with this name; null if there is none.")
        .example(r#"file_md5("hello.txt") => "5d41402abc4b2a76b9719d911017c592""#)
        .prepared(&[], file_digest::<Md5>);
    library
        .function("file_sha1", "The `sha1` of the file with this name; null if there is none.")
        .example(r#"file_sha1("hello.txt") == sha1("hello") => true"#)
        .prepared(&[], file_digest::<Sha1>);
    library
        .function("file_sha256", "The `sha256` of the file with this name; null if there is none.")
        .example(r#"file_sha256("hello.txt") == sha256("hello") => true"#)
        .prepared(&[], file_digest::<Sha256>);
    library
        .function("file_crc32", "The `crc32` of the file with this name; null if there is none.")
        .example(r#"file_crc32("hello.txt") => 907060870"#)
        .prepared(&[], |call| {
            Ok(of_file(call, |file| {
                let mut sum = crc32fast::Hasher::new();
                feed(file, |bytes| sum.update(bytes)).map(|()| i64::from(sum.finalize()))
            }))
        });
    library
        .function("file_adler32", "The `adler32` of the file with this name; null if there is none.")
        .example(r#"file_adler32("hello.txt") => 103547413"#)
        .prepared(&[], |call| Ok(of_file(call, |file| adler2::adler32(BufReader::new(file)).map(i64::from))));
}

fn declare_contents(library: &mut Library) {
    library
        .function("file_bytes", "The content of the file with this name, up to 64 MiB. A missing file is an error.")
        .example(r#"file_bytes("hello.txt").to_hex() => "68656c6c6f""#)
        .prepared(&[], |call| {
            let read = of_file(call, content);
            Ok(move |name: &str| read(name)?.ok_or_else(|| missing(name)))
        });
    library
        .function("file_text", "As `file_bytes`, as text in UTF-8. For another encoding there is `decode_text`.")
        .example(r#"file_text("hello.txt") => "hello""#)
        .kettle("loadFileContent(s) => s.file_text()")
        .known_as("read_file")
        .prepared(&[], |call| {
            let read = of_file(call, |file| String::from_utf8(content(file)?).map_err(io::Error::other));
            Ok(move |name: &str, out: &mut Text| -> Result<()> {
                out.push_str(read(name)?.ok_or_else(|| missing(name))?.trim_start_matches('\u{FEFF}'));
                Ok(())
            })
        });
}

fn declare_properties(library: &mut Library) {
    library
        .function("file_exists", "Whether there is a file or folder with this name; false for null.")
        .example(r#"file_exists("missing.txt") => false"#)
        .kettle("fileExists(s) => s.file_exists()")
        .prepared(&[], |call| Ok(test(call, |_| true)));
    library
        .function("is_file", "Whether there is a file with this name, and it is no folder; false for null.")
        .example(r#"is_file("hello.txt") => true"#)
        .kettle("isFile(s) => s.is_file()")
        .prepared(&[], |call| Ok(test(call, Metadata::is_file)));
    library
        .function("is_folder", "Whether there is a folder with this name; false for null.")
        .example(r#"is_folder("hello.txt") => false"#)
        .kettle("isFolder(s) => s.is_folder()")
        .known_as("is_dir")
        .prepared(&[], |call| Ok(test(call, Metadata::is_dir)));
    library
        .function("file_size", "The count of bytes in the file with this name; null if there is none.")
        .example(r#"file_size("hello.txt") => 5"#)
        .kettle("getFileSize(s) => s.file_size()")
        .prepared(&[], |call| Ok(of_file(call, |file| Ok(file.metadata()?.len() as i64))));
    library
        .function("file_modified", "When the file with this name was last changed; null if there is none.")
        .example(r#"file_modified("hello.txt") <= clock() => true"#)
        .kettle("getLastModifiedTime(s, t) => s.file_modified().to_text(t)")
        .prepared(&[], |call| {
            Ok(of_file(call, |file| {
                let modified = jiff::Timestamp::try_from(file.metadata()?.modified()?).map_err(io::Error::other)?;
                Ok(Date(modified.as_millisecond()))
            }))
        });
}

fn declare_names(library: &mut Library) {
    library
        .function("file_name", r"What follows the last `/` or `\` in a path. The file need not exist.")
        .example(r#"file_name("in/orders.csv") => "orders.csv""#)
        .kettle("getShortFilename(s) => s.file_name()")
        .known_as("basename")
        .with(name);
    library
        .function("file_extension", "What follows the last `.` in `file_name`; null if there is none.")
        .example(r#"file_extension("in/orders.csv.gz") => "gz""#)
        .kettle("getFileExtension(s) => s.file_extension()")
        .with(extension);
    library
        .function("file_folder", "What comes before `file_name` and its slash; null if there is nothing.")
        .example(r#"file_folder("data/in/orders.csv") => "data/in""#)
        .kettle("getParentFoldername(s) => s.file_folder()")
        .known_as("dirname")
        .with(folder);
}

fn name(path: &str) -> &str {
    path.rsplit(SLASHES).next().unwrap_or(path)
}

fn extension(path: &str) -> Option<&str> {
    name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension)
}

/// The root keeps its slash.
fn folder(path: &str) -> Option<&str> {
    Some(&path[..path.rfind(SLASHES)?.max(1)])
}

fn test(call: &Call, holds: fn(&Metadata) -> bool) -> impl Fn(Option<&str>) -> Result<bool> + use<> {
    let host = call.host();
    move |name| {
        let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(false) };
        Ok(host.readable(&host.path(name)?).metadata().is_ok_and(|about| holds(&about)))
    }
}

fn missing(name: &str) -> Error {
    Error::new("there is no such file").with_value(name)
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
