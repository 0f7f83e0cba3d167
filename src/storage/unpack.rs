//! Unpacks compressed inputs: as a stream, or into a temporary file for the formats that must seek.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use bytesize::ByteSize;
use flate2::read::MultiGzDecoder;
use positioned_io::ReadAt;
use tempfile::SpooledTempFile;

use crate::lock;
use crate::monitor::checkpoint;

/// An archive may always unpack to this many bytes.
const ALWAYS_ALLOWED_BYTES: u64 = 1 << 30;
/// Beyond that, it may unpack to this many times its size. Heights shrink 2 to 10 times, and zeros 1,000.
const MAX_EXPANSION: u64 = 250;
/// An unpacked file of up to this size stays in memory.
const MAX_IN_MEMORY: usize = 1 << 18;

pub(super) type Stream = Box<dyn Read + Send>;

/// How much one archive has unpacked to. The archives inside it share its count.
pub(super) struct Expansion {
    packed_bytes: u64,
    unpacked_bytes: AtomicU64,
}

impl Expansion {
    pub fn new(packed_bytes: u64) -> Self {
        Self { packed_bytes, unpacked_bytes: AtomicU64::new(0) }
    }

    /// Counts `bytes` more, and fails if that passes the limit.
    pub fn add(&self, bytes: u64) -> io::Result<()> {
        let limit = ALWAYS_ALLOWED_BYTES.max(self.packed_bytes.saturating_mul(MAX_EXPANSION));
        if bytes <= limit && self.unpacked_bytes.fetch_add(bytes, Ordering::Relaxed) <= limit - bytes {
            return Ok(());
        }
        let [packed, limit] = [self.packed_bytes, limit].map(ByteSize);
        Err(io::Error::other(format!(
            "its {packed} unpack to over {limit}, which is the limit; if it is sound, unpack it yourself"
        )))
    }
}

/// The size of a gzip's contents, which is known only once they have been read.
pub(super) struct GzipSize {
    pub expansion: Arc<Expansion>,
    /// The most bytes that any stream has read, so that reading again is not counted twice.
    pub counted: AtomicU64,
}

pub(super) struct GzipStream {
    decoder: MultiGzDecoder<Stream>,
    size: Arc<GzipSize>,
    position: u64,
}

impl GzipStream {
    pub fn new(packed: Stream, size: Arc<GzipSize>) -> Self {
        Self { decoder: MultiGzDecoder::new(packed), size, position: 0 }
    }
}

impl Read for GzipStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        checkpoint().map_err(io::Error::other)?;
        let count = self.decoder.read(buffer).map_err(damaged)?;
        self.position += count as u64;
        let counted = self.size.counted.fetch_max(self.position, Ordering::Relaxed);
        self.size.expansion.add(self.position.saturating_sub(counted)).map(|()| count)
    }
}

/// Rewords a decompressor's complaint about its data. Other errors pass.
pub(super) fn damaged(error: io::Error) -> io::Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match error.kind() {
        InvalidData | InvalidInput | UnexpectedEof => {
            io::Error::other(format!("it cannot be unpacked, as it is truncated or damaged ({error})"))
        }
        _ => error,
    }
}

/// A stream that is copied to a temporary file only as far as it is read, so that a header costs little.
pub(super) struct Unpacked {
    folder: PathBuf,
    state: Mutex<UnpackedState>,
}

struct UnpackedState {
    /// The rest of the stream, or why it failed.
    rest: Result<Stream, String>,
    copy: SpooledTempFile,
    copied: u64,
}

impl Unpacked {
    pub fn new(stream: Stream, folder: &Path) -> Self {
        let copy = tempfile::spooled_tempfile_in(MAX_IN_MEMORY, folder);
        Self {
            folder: folder.to_owned(),
            state: Mutex::new(UnpackedState { rest: Ok(stream), copy, copied: 0 }),
        }
    }

    /// Unpacks the rest, which verifies the checksum. Returns the whole size.
    pub fn finish(&self) -> io::Result<u64> {
        let mut state = lock(&self.state);
        self.copy_until(&mut state, u64::MAX).map(|()| state.copied)
    }

    fn copy_until(&self, state: &mut UnpackedState, end: u64) -> io::Result<()> {
        let mut buffer = Vec::new();
        while state.copied < end {
            let rest = state.rest.as_mut().map_err(|cause| io::Error::other(cause.clone()))?;
            let unwritten = |error| {
                io::Error::other(format!("it cannot be unpacked in {}: {error}", self.folder.display()))
            };
            buffer.clear();
            let copied = rest.take(1 << 16).read_to_end(&mut buffer).and_then(|count| {
                state
                    .copy
                    .seek(SeekFrom::End(0))
                    .and_then(|_| state.copy.write_all(&buffer))
                    .map_err(unwritten)?;
                Ok(count as u64)
            });
            match copied.inspect_err(|error| state.rest = Err(error.to_string()))? {
                0 => break,
                count => state.copied += count,
            }
        }
        Ok(())
    }
}

impl ReadAt for Unpacked {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut state = lock(&self.state);
        self.copy_until(&mut state, offset + buffer.len() as u64)?;
        state.copy.seek(SeekFrom::Start(offset))?;
        state.copy.read(buffer)
    }
}
