//! The spellings of a file's path that pipelines use.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use samovar_plugin_api::job::ResultFile;
use samovar_plugin_api::{Date, Error, Field, Format, Host, Result, Type};

use crate::values::{Formatter, Value};

/// `text` as a path with slashes, if it is a `file:` URL or has backslashes.
pub fn plain(text: &str) -> String {
    let slashed = text.replace('\\', "/");
    match slashed.strip_prefix("file:") {
        Some(url) => {
            let path = unescape(url.strip_prefix("//localhost").or_else(|| url.strip_prefix("//")).unwrap_or(url));
            path.strip_prefix('/').filter(|rest| has_drive(rest)).map_or(path.clone(), str::to_owned)
        }
        None => slashed,
    }
}

/// Whether `text` starts with a drive letter, or names a shared folder as Windows does.
pub fn is_of_windows(text: &str) -> bool {
    has_drive(&plain(text)) || text.strip_prefix(r"\\").is_some_and(|share| share.contains('\\'))
}

/// The path that `text` names. It may be a `file:` URL, and a backslash is a separator.
pub fn local(text: &str) -> Result<PathBuf> {
    let path = plain(text);
    let is_scheme = |scheme: &str| scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if let Some((scheme, _)) = path.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
        // The rest of the URL may hold a password.
        return Err(Error::new(format!("`{scheme}://` paths are not supported here")).with_help("name a local file"));
    }
    if path.is_empty() {
        return Err(Error::new("the path is empty"));
    }
    if is_of_windows(text) && !cfg!(windows) {
        let help = "say where its folder is on this machine, with `--map-path 'FROM=TO'` or `[paths]` in samovar.toml";
        return Err(Error::new("this is a Windows path").with_value(text).with_help(help));
    }
    Ok(path.into())
}

/// Whether `path` is the address of an object in S3 or of a web resource. The host reads and writes those.
pub fn is_remote(path: &(impl AsRef<Path> + ?Sized)) -> bool {
    ["s3://", "https://", "http://"].iter().any(|scheme| starts_with(path.as_ref(), scheme))
}

fn starts_with(path: &Path, text: &str) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(text.as_bytes())
}

/// The path from the root, or the address.
pub fn full(path: &Path) -> std::io::Result<PathBuf> {
    if is_remote(path) { Ok(path.to_owned()) } else { std::path::absolute(path) }
}

/// The regular expression for the names that `path` stands for, if its last part has `*` or `?` and names no file.
pub fn wildcard(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy();
    let is_wild = name.contains(['*', '?']) && !path.exists() && (!is_remote(path) || starts_with(path, "s3"));
    is_wild.then(|| regex::escape(&name).replace(r"\*", ".*").replace(r"\?", "."))
}

/// What the option `date-suffix`, a date mask, adds to a file's name at `time`.
pub fn date_suffix(mask: &str, time: SystemTime) -> Result<String> {
    let millis = Date::from(time).millis;
    let field =
        Field::new("date-suffix", Type::Date).with_format(Format { mask: Some(mask.into()), ..Format::default() });
    Ok(Formatter::new(&field).map_err(|error| error.with_key("date-suffix"))?.text(&Value::Date(millis)))
}

/// Adds a file that a step reads or writes to the run's result, unless it is `-`, a standard stream.
pub fn add_to_result(host: &dyn Host, path: &Path) -> Result<()> {
    if path == "-" { Ok(()) } else { host.hand_on_file(&ResultFile { path: path.into(), ..ResultFile::default() }) }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

/// Undoes `%20` and the like. Any other `%` is itself, as people write it in names.
fn unescape(url: &str) -> String {
    let mut parts = url.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&part.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| url.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_and_backslashes_give_plain_paths() {
        for (text, path) in [
            ("file:///data/a%20b.csv", "/data/a b.csv"),
            ("file:/data/100%.csv", "/data/100%.csv"),
            ("file:///data\\in\\x.csv", "/data/in/x.csv"),
            ("in\\a%20b.csv", "in/a%20b.csv"),
        ] {
            assert_eq!(local(text).unwrap(), PathBuf::from(path));
        }
    }

    #[test]
    fn other_urls_are_refused_without_their_secrets() {
        let error = local("sftp://anna:s3cret@host/x.csv").unwrap_err().to_string();
        assert!(error.contains("sftp") && !error.contains("s3cret"), "{error}");
    }
}
