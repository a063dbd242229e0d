//! One staged file, and what is done about a target that has changed while the run went on.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use samovar_plugin_api::{Error, Result};
use samovar_remote::Upload;
use samovar_toolkit::drafts::{self, Draft, ORDINARY, PRIVATE};

use crate::host::Owner;

/// How much of a first line is looked at to tell whether two files have the same header.
const HEADER_BYTES: u64 = 64 << 10;

pub struct Staged {
    pub draft: Draft,
    /// The target as it was when the draft was made, if it existed.
    pub found: Option<Stamp>,
    /// If it adds to its target, how many bytes of that it starts with.
    pub appends_to: Option<u64>,
    pub writers: Vec<Writer>,
    /// The steps that have read it whole, and so can write it anew without losing any of it.
    pub readers: Vec<Owner>,
    pub upload: Option<Upload>,
}

pub struct Writer {
    pub owner: Owner,
    pub step: String,
    pub finished: bool,
}

/// It differs once a file has been written to or replaced.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    inode: u64,
    len: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    fn of(file: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(file);
        #[cfg(not(unix))]
        let inode = 0;
        Self { inode, len: file.len(), modified: file.modified().ok() }
    }
}

impl Staged {
    fn new(draft: Draft) -> Self {
        Self { draft, found: None, appends_to: None, writers: Vec::new(), readers: Vec::new(), upload: None }
    }

    pub fn for_upload(upload: Upload) -> io::Result<Self> {
        Ok(Self { upload: Some(upload), ..Self::new(Draft::within(&std::env::temp_dir(), PRIVATE)?.0) })
    }

    pub fn beside(target: &Path, append: bool) -> io::Result<Self> {
        let found = Stamp::at(target);
        if found.is_some() {
            // A rename would replace even a file that its owner has made read-only.
            File::options().append(true).open(target)?;
        }
        let (draft, mut file) = Draft::of(target, ORDINARY)?;
        let copied = if append && found.is_some() { io::copy(&mut File::open(target)?, &mut file)? } else { 0 };
        Ok(Self { found, appends_to: append.then_some(copied), ..Self::new(draft) })
    }

    pub fn sync(&self) -> io::Result<()> {
        File::options().append(true).open(self.draft.path())?.sync_data()
    }

    /// Where another run has replaced the target that this adds to, the new rows go behind what that has left.
    pub fn catch_up(&mut self, target: &Path) -> Result<()> {
        let (failed, now) = (|cause| Error::io("write", target, &cause), Stamp::at(target));
        let Some(copied) = self.appends_to.filter(|_| now != self.found) else { return Ok(()) };
        let own_header = if copied == 0 { first_line(self.draft.path()).map_err(failed)? } else { Vec::new() };
        if !own_header.is_empty() && first_line(target).is_ok_and(|theirs| theirs == own_header) {
            let message = format!("another run has begun {} meanwhile, and it would get two headers", target.display());
            return Err(Error::new(message).with_help("run this again"));
        }
        if now.map(|now| now.inode) == self.found.map(|found| found.inode) {
            return Ok(());
        }
        let rebuild = || {
            let anew = Self::beside(target, true)?;
            drafts::extend(anew.draft.path(), &mut self.added(copied)?).map(|()| anew)
        };
        Self { draft: self.draft, found: self.found, appends_to: self.appends_to, .. } = rebuild().map_err(failed)?;
        Ok(())
    }

    pub fn publish(self, target: &Path) -> io::Result<()> {
        match self.appends_to.filter(|_| Stamp::at(target).is_some_and(|now| Some(now) != self.found)) {
            // Another program writes into the target and may hold it open, so a rename would lose its lines.
            Some(copied) => drafts::extend(target, &mut self.added(copied)?),
            None => self.draft.replace(target),
        }
    }

    fn added(&self, copied: u64) -> io::Result<File> {
        let mut file = File::open(self.draft.path())?;
        file.seek(SeekFrom::Start(copied)).map(|_| file)
    }
}

fn first_line(path: &Path) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::new(File::open(path)?.take(HEADER_BYTES)).read_until(b'\n', &mut line).map(|_| line)
}
