//! The files of a mail.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use lettre::message::header::ContentType;
use samovar_plugin_api::{Error, Host, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Far above what mail servers take.
const MAX_BYTES: u64 = 256 << 20;

pub struct Attached {
    pub name: String,
    pub content: Vec<u8>,
}

impl Attached {
    pub fn read_all(host: &dyn Host, paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut left = MAX_BYTES;
        let read = |path: &PathBuf| {
            let (readable, unread) = (host.readable(path), |cause| Error::io("attach", path, &cause));
            let too_large = || Error::new(format!("the attachments are larger than {} MiB", MAX_BYTES >> 20));
            left = left.checked_sub(readable.metadata().map_err(unread)?.len()).ok_or_else(too_large)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok(Self { name, content: std::fs::read(&readable).map_err(unread)? })
        };
        paths.iter().map(read).collect()
    }

    /// One archive with all of `files`, unless there are none.
    pub fn zipped(files: Vec<Self>, name: &str) -> Result<Vec<Self>> {
        if files.is_empty() {
            return Ok(files);
        }
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for Self { name, content } in files {
            let unpacked = |cause: &dyn std::fmt::Display| Error::new(format!("cannot pack {name}: {cause}"));
            archive.start_file(&name, SimpleFileOptions::default()).map_err(|cause| unpacked(&cause))?;
            archive.write_all(&content).map_err(|cause| unpacked(&cause))?;
        }
        let name = Some(name).filter(|name| !name.is_empty()).unwrap_or("files.zip").to_owned();
        Ok(vec![Self { name, content: archive.finish().map_err(Error::new)?.into_inner() }])
    }

    /// What mail programs need in order to show it. They go by the name for other files.
    pub fn content_type(&self) -> ContentType {
        let extension = Path::new(&self.name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let kind = match extension.as_str() {
            "png" | "gif" | "jpeg" => &format!("image/{extension}"),
            "jpg" => "image/jpeg",
            "pdf" | "zip" => &format!("application/{extension}"),
            _ => "application/octet-stream",
        };
        ContentType::parse(kind).expect("these are media types")
    }
}
