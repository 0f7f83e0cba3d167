//! Reads and writes the bytes of a pyramid file, and words its errors.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::{Error, Result, lock};

/// The storage of a pyramid: a file, or a buffer in memory.
pub(crate) trait Medium: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Medium for T {}

pub(super) struct PyramidFile {
    name: PathBuf,
    medium: Mutex<Box<dyn Medium>>,
    /// Runs when the file turns out to be unreadable, and returns text to append to the error.
    pub on_damage: Option<Box<dyn Fn() -> String + Send + Sync>>,
}

impl PyramidFile {
    pub fn new(name: &Path, medium: Box<dyn Medium>) -> Self {
        Self { name: name.to_owned(), medium: Mutex::new(medium), on_damage: None }
    }

    pub fn read_at(&self, offset: u64, count: usize) -> Result<Vec<u8>> {
        let (mut medium, mut bytes) = (lock(&self.medium), vec![0; count]);
        match medium.seek(SeekFrom::Start(offset)).and_then(|_| medium.read_exact(&mut bytes)) {
            Ok(()) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(self.unreadable("the file ends too early: it is truncated"))
            }
            Err(error) => Err(Error::read(&self.name, error)),
        }
    }

    /// Writes `bytes` at `offset`, or at the end if that is `None`. Returns the offset that was written to.
    pub fn write_at(&self, offset: Option<u64>, bytes: &[u8]) -> Result<u64> {
        let mut medium = lock(&self.medium);
        let offset = medium.seek(offset.map_or(SeekFrom::End(0), SeekFrom::Start));
        offset
            .and_then(|offset| medium.write_all(bytes).map(|()| offset))
            .map_err(|error| Error::write(&self.name, error))
    }

    pub fn damaged(&self, part: &str) -> Error {
        self.unreadable(&format!("it is damaged: {part} fails its checksum"))
    }

    pub fn unreadable(&self, cause: &str) -> Error {
        let remedy = self.on_damage.as_ref().map(|action| action());
        Error::read(&self.name, format_args!("{cause}{}", remedy.unwrap_or_default()))
    }
}
