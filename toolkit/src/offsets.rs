//! Reading a file at an offset, which threads can do at once. The standard library has it by another name on each system.

#[cfg(unix)]
pub use std::os::unix::fs::FileExt as ReadAt;
#[cfg(windows)]
use std::{fs::File, io};

#[cfg(windows)]
pub trait ReadAt {
    fn read_at(&self, into: &mut [u8], start: u64) -> io::Result<usize>;

    fn read_exact_at(&self, into: &mut [u8], start: u64) -> io::Result<()> {
        let mut done = 0;
        while done < into.len() {
            match self.read_at(&mut into[done..], start + done as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => done += count,
            }
        }
        Ok(())
    }
}

#[cfg(windows)]
impl ReadAt for File {
    fn read_at(&self, into: &mut [u8], start: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(self, into, start)
    }
}
