//! The files of runs that are not in the database yet.
//!
//! A run holds a lock on `running/ID.lock`, which the system lets go however its process ends. `running/ID.json` has
//! a [`Note`] on each line: the whole record as it once was, and then what has happened since.

use std::borrow::Cow;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Line, Record, Status, create_private_folder, private_file};

const FOLDER: &str = "running";
/// A lock with no record may be that of a run which is about to take it, unless it is older than this.
const STALE: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note<'a> {
    Record(Box<Cow<'a, Record>>),
    Line(Line),
}

impl<'a> Note<'a> {
    pub fn of(record: &'a Record) -> Self {
        Self::Record(Box::new(Cow::Borrowed(record)))
    }
}

/// The files of a run of this process.
pub struct Live {
    stem: PathBuf,
    notes: Option<File>,
    _lock: File,
}

impl Live {
    pub fn create(history: &Path, id: &str) -> io::Result<Self> {
        create_private_folder(&history.join(FOLDER))?;
        let stem = stem(history, id);
        let lock = private_file().create_new(true).open(stem.with_extension("lock"))?;
        lock.lock()?;
        Ok(Self { stem, notes: None, _lock: lock })
    }

    /// Leaves nothing of what was written before.
    pub fn replace(&mut self, record: &Record) -> io::Result<()> {
        let draft = self.stem.with_extension("new");
        let mut file = private_file().create(true).truncate(true).open(&draft)?;
        write(&mut file, [Note::of(record)])?;
        fs::rename(draft, self.stem.with_extension("json"))?;
        self.notes = Some(file);
        Ok(())
    }

    pub fn append<'a>(&mut self, notes: impl IntoIterator<Item = Note<'a>>) -> io::Result<()> {
        // Nothing may follow half a line.
        write(self.notes.as_mut().ok_or(io::ErrorKind::NotFound)?, notes).inspect_err(|_| self.notes = None)
    }
}

fn write<'a>(file: &mut File, notes: impl IntoIterator<Item = Note<'a>>) -> io::Result<()> {
    let mut bytes = Vec::new();
    for note in notes {
        serde_json::to_writer(&mut bytes, &note)?;
        bytes.push(b'\n');
    }
    file.write_all(&bytes)
}

fn stem(history: &Path, id: &str) -> PathBuf {
    history.join(FOLDER).join(id)
}

pub fn ids(history: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(history.join(FOLDER)).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".lock")?.to_owned()))
}

/// Those who ask share the lock, so that they do not take each other for the run.
pub fn is_held(history: &Path, id: &str) -> bool {
    let lock = File::open(stem(history, id).with_extension("lock"));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub fn read(history: &Path, id: &str) -> Option<Record> {
    // Asked first, since a run writes its end before it lets go.
    let is_alive = is_held(history, id);
    let (bytes, mut record) = (fs::read(stem(history, id).with_extension("json")).ok()?, None);
    // The last line may be half written.
    for note in bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
        match (note, &mut record) {
            (Note::Record(whole), _) => record = Some(whole.into_owned()),
            (Note::Line(line), Some(record)) => record.log.push(line),
            (Note::Line(_), None) => {}
        }
    }
    let mut record = record?;
    if record.run.status == Status::Running && !is_alive {
        record.run.status = Status::Killed;
    }
    Some(record)
}

pub fn is_stale(history: &Path, id: &str) -> bool {
    let made = fs::metadata(stem(history, id).with_extension("lock")).and_then(|lock| lock.modified());
    made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age > STALE))
}

pub fn remove(history: &Path, id: &str) {
    for extension in ["new", "json", "lock"] {
        let _ = fs::remove_file(stem(history, id).with_extension(extension));
    }
}
