//! Random access to the bytes of an open input.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use positioned_io::ReadAt;

/// Some bytes, and a position in them. Clones share the bytes, and each has a position of its own.
#[derive(Clone)]
pub(crate) struct FileReader {
    bytes: Arc<dyn ReadAt + Send + Sync>,
    /// Where in `bytes` this reader starts.
    start: u64,
    len: u64,
    position: u64,
}

fn truncated() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the file ends too early: it is truncated")
}

impl FileReader {
    pub(super) fn new(bytes: Arc<dyn ReadAt + Send + Sync>, len: u64) -> Self {
        Self { bytes, start: 0, len, position: 0 }
    }

    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        Ok(Self::new(Arc::new(file), len))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Returns a reader of the `len` bytes at `offset`.
    pub fn slice(&self, offset: u64, len: u64) -> io::Result<Self> {
        match offset.checked_add(len).is_some_and(|end| end <= self.len) {
            true => Ok(Self { bytes: self.bytes.clone(), start: self.start + offset, len, position: 0 }),
            false => Err(truncated()),
        }
    }

    /// Reads exactly `len` bytes. The range is checked first, so a damaged length allocates nothing.
    pub fn bytes_at(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut slice = self.slice(offset, len as u64)?;
        let mut bytes = vec![0; len];
        slice.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        match self.bytes.read_at(self.start + self.position, &mut buffer[..wanted])? {
            0 => Err(truncated()),
            count => {
                self.position += count as u64;
                Ok(count)
            }
        }
    }
}

impl Seek for FileReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or_else(truncated)?;
        Ok(self.position)
    }
}
