//! The process of one task on an executor.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_engine::Registry;
use samovar_engine::spread::{Assignment, Order, Parcel, Parcels, work};
use samovar_plugin_api::{Error, Result};

use crate::frames::{self, OWN};

/// A parcel in the input file: its channel and order, where its bytes start, and their count.
type Entry = (u32, Order, u64, u64);

/// Takes the ticket and the parcels from the file `input`, in any order, and writes parcels and the account to `output`.
pub fn run(briefing: &Path, input: &Path, output: &Path, threads: NonZero<usize>, registry: Registry) -> Result<()> {
    // Standard input stays open for as long as Spark wants the task.
    std::thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    let unreadable = |cause| Error::io("read", Path::new("the task's input"), &cause);
    let mut file = BufReader::new(File::open(input).map_err(unreadable)?);
    let (entries, file) = (index(&mut file).map_err(unreadable)?, Arc::new(Mutex::new(file)));
    let parcels = |channel: u32| -> Parcels {
        let (own, file) = (Vec::from_iter(entries.iter().copied().filter(|entry| entry.0 == channel)), file.clone());
        Box::new(own.into_iter().map(move |(channel, order, start, len)| {
            let (mut file, head) = (file.lock(), Parcel { channel, bucket: 0, order, bytes: Vec::new() });
            file.seek(SeekFrom::Start(start))
                .and_then(|_| frames::read_bytes(&mut *file, head, len))
                .map_err(unreadable)
        }))
    };
    let ticket = parcels(OWN).next().ok_or_else(|| Error::new("the task has no ticket"))??.bytes;

    let unwritable = |cause| Error::io("write", Path::new("the task's output"), &cause);
    let output = Mutex::new(File::options().append(true).open(output).map_err(unwritable)?);
    let post = Arc::new(move |parcel: Parcel| frames::write(&parcel, &mut *output.lock()).map_err(unwritable));
    let bytes =
        work(&Assignment { briefing, ticket: &ticket, threads, parcels: &parcels, post: post.clone() }, registry)?;
    post(Parcel { channel: OWN, bucket: 0, order: Order::default(), bytes })
}

fn index(file: &mut BufReader<File>) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    file.rewind()?;
    while let Some((head, len)) = frames::read_head(file)? {
        entries.push((head.channel, head.order, file.stream_position()?, len));
        file.seek_relative(len as i64)?;
    }
    entries.sort_unstable();
    Ok(entries)
}
