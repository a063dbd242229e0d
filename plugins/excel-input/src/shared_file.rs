//! One open file, read by several threads that each have a position of their own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

pub type Bytes = BufReader<SharedFile>;

#[derive(Clone)]
pub struct SharedFile {
    file: Arc<Mutex<File>>,
    pub len: u64,
    position: u64,
}

impl SharedFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), file: Arc::new(Mutex::new(file)), position: 0 })
    }

    /// From the start.
    pub fn bytes(&self) -> Bytes {
        BufReader::with_capacity(64 << 10, Self { position: 0, ..self.clone() })
    }

    fn with<T>(&mut self, act: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let result = act(&mut file)?;
        self.position = file.stream_position()?;
        Ok(result)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with(|file| file.read(buffer))
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.with(|file| file.seek(to))
    }
}
