//! Reads a pipe so that a run can still be stopped while the other end is silent.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::Host;

pub struct Awaited {
    pub file: File,
    pub host: Option<Arc<dyn Host>>,
}

/// It does not wait for a named pipe to get a writer. The first read does.
pub fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    // Other systems report the end of a pipe that has had no writer yet.
    #[cfg(target_os = "linux")]
    if path.metadata().is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_fifo(&found.file_type())) {
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    }
    options.read(true).open(path)
}

impl Awaited {
    pub fn standard_input(host: Option<Arc<dyn Host>>) -> io::Result<Self> {
        #[cfg(unix)]
        let own = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?;
        #[cfg(windows)]
        let own = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned()?;
        Ok(Self { file: own.into(), host })
    }

    #[cfg(unix)]
    fn has_news(&self) -> io::Result<bool> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};

        let patience = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
        Ok(poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&patience))? > 0)
    }

    #[cfg(not(unix))]
    fn has_news(&self) -> io::Result<bool> {
        Ok(true)
    }
}

impl Read for Awaited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.host.as_ref().is_some_and(|host| host.cancelled()) {
            match self.has_news().and_then(|has_news| has_news.then(|| self.file.read(buffer)).transpose()) {
                Ok(Some(count)) => return Ok(count),
                Err(cause) if !matches!(cause.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock) => {
                    return Err(cause);
                }
                _ => {}
            }
        }
        Err(io::Error::other("the run was interrupted"))
    }
}
