//! Packs files into an archive.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::disk::{self, Arrival, Spot};

/// From this size on a file gets 64-bit lengths. It is below 4 GiB, since compressing can also make data longer.
const LARGE: u64 = 3 << 30;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Compression {
    None,
    Fast,
    #[default]
    Normal,
    Best,
}

/// A file to pack.
pub struct Packed {
    pub path: PathBuf,
    /// Its path in the archive.
    pub name: String,
    /// From before it was read.
    pub facts: Metadata,
}

pub fn pack(turn: &Turn, files: &[Packed], spot: &Spot, append: bool, level: Compression, durable: bool) -> Result<()> {
    let failed = |cause| Error::io("write", &spot.path, &cause);
    let draft = Arrival::new(spot, disk::ORDINARY).map_err(failed)?;
    let mut file = draft.file();
    if append {
        File::open(&spot.path).and_then(|mut old| disk::pour(turn, &mut old, &mut file)).map_err(failed)?;
        let writer = ZipWriter::new_append(file).map_err(|cause| failed(cause.into()))?;
        fill(turn, writer, files, spot, level)?;
    } else {
        fill(turn, ZipWriter::new(BufWriter::new(file)), files, spot, level)?;
    }
    draft.finish(durable).map_err(failed)
}

fn fill<W: Write + Seek>(
    turn: &Turn,
    mut writer: ZipWriter<W>,
    files: &[Packed],
    spot: &Spot,
    level: Compression,
) -> Result<()> {
    let (method, level) = match level {
        Compression::None => (CompressionMethod::Stored, None),
        Compression::Fast => (CompressionMethod::Deflated, Some(1)),
        Compression::Normal => (CompressionMethod::Deflated, Some(6)),
        Compression::Best => (CompressionMethod::Deflated, Some(9)),
    };
    let options = SimpleFileOptions::default().compression_method(method).compression_level(level);
    for Packed { path, name, facts } in files {
        let mut add = || {
            let modified = facts.modified().ok().and_then(super::stored_time).unwrap_or_default();
            let options = options.last_modified_time(modified).unix_permissions(disk::mode_of(facts));
            let (mut file, _) = disk::open(path)?;
            writer.start_file(name, options.large_file(facts.len() >= LARGE))?;
            disk::pour(turn, &mut file, &mut writer)
        };
        add().map_err(|cause| Error::io(&format!("add {} to", path.display()), &spot.path, &cause))?;
    }
    let finished = writer.finish().map_err(io::Error::from).and_then(|mut file| file.flush());
    finished.map_err(|cause| Error::io("write", &spot.path, &cause))
}
