//! Lists the entries of zip and tar files, and opens them.

use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use self_cell::{MutBorrow, self_cell};
use zip::read::ZipFile;
use zip::{CompressionMethod, ZipArchive};

use super::reader::FileReader;
use super::unpack::{Stream, damaged};
use crate::monitor::checkpoint;

const MAX_ENTRIES: usize = 1_000_000;

/// A regular file in an archive. Links and folders are left out.
pub(super) struct ArchiveEntry {
    /// A relative path with no `..` in it.
    pub name: PathBuf,
    pub len: u64,
    /// Its index in a zip, or the offset of its bytes in a tar.
    place: u64,
}

#[derive(Clone)]
pub(super) enum OpenArchive {
    Zip(ZipArchive<FileReader>, FileReader),
    Tar(FileReader),
}

/// An entry's bytes: a part of the archive as it is, or a stream that inflates them.
pub(super) enum EntryBytes {
    Stored(FileReader),
    Compressed(Stream),
}

impl OpenArchive {
    pub fn zip(bytes: FileReader) -> io::Result<Self> {
        let archive = ZipArchive::new(bytes.clone()).map_err(|error| match error {
            zip::result::ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error,
            error => io::Error::other(format!("it is truncated, or not a zip file ({error})")),
        });
        archive.map(|archive| Self::Zip(archive, bytes))
    }

    pub fn entries(&self) -> io::Result<Vec<ArchiveEntry>> {
        let mut entries = Vec::new();
        let mut add = |name: &Path, len, place| {
            if entries.len() == MAX_ENTRIES {
                return Err(io::Error::other(format!("it has over {MAX_ENTRIES} files, which is the limit")));
            }
            entries.push(ArchiveEntry { name: normalised(name), len, place });
            Ok(())
        };
        match self {
            Self::Zip(archive, bytes) => {
                let mut packed_bytes = 0u64;
                for index in 0..archive.len() {
                    let entry = archive.by_index_data(index)?;
                    packed_bytes = packed_bytes.saturating_add(entry.compressed_size());
                    if entry.is_file() {
                        add(entry.name()?.replace('\\', "/").as_ref(), entry.size(), index as u64)?;
                    }
                }
                if packed_bytes > bytes.len() {
                    return Err(io::Error::other("its files claim more bytes than it has"));
                }
            }
            Self::Tar(bytes) => {
                let not_tar = |error: io::Error| match error.kind() {
                    io::ErrorKind::Other => {
                        io::Error::other(format!("it is not a sound tar file ({error:.200})"))
                    }
                    _ => error,
                };
                for entry in tar::Archive::new(bytes.clone()).entries_with_seek()? {
                    let entry = entry.map_err(not_tar)?;
                    bytes.slice(entry.raw_file_position(), entry.size())?;
                    if entry.header().entry_type().is_file() {
                        add(&entry.path()?, entry.size(), entry.raw_file_position())?;
                    }
                }
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// `checks_sum` asks for a stream even if a zip's entry is stored, so that its checksum is verified.
    pub fn open(self, entry: &ArchiveEntry, checks_sum: bool) -> io::Result<EntryBytes> {
        let (mut archive, bytes) = match self {
            Self::Tar(bytes) => return bytes.slice(entry.place, entry.len).map(EntryBytes::Stored),
            Self::Zip(archive, bytes) => (archive, bytes),
        };
        let index = entry.place as usize;
        let raw = archive.by_index_raw(index)?;
        if raw.encrypted() {
            return Err(io::Error::other("it needs a password: unpack it first"));
        }
        let stored_at = raw.data_start().filter(|_| raw.compression() == CompressionMethod::Stored);
        drop(raw);
        if let Some(start) = stored_at.filter(|_| !checks_sum) {
            return bytes.slice(start, entry.len).map(EntryBytes::Stored);
        }
        let file =
            OwnedZipFile::try_new(MutBorrow::new(archive), |archive| archive.borrow_mut().by_index(index))
                .map_err(|error| io::Error::other(format!("{error}: unpack it first")))?;
        Ok(EntryBytes::Compressed(Box::new(BufReader::new(ZipStream { file, left: entry.len }))))
    }
}

/// Resolves `.` and `..`, and drops any root, so that the path cannot leave the archive.
pub(super) fn normalised(path: &Path) -> PathBuf {
    let mut inside = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => inside.push(name),
            Component::ParentDir => drop(inside.pop()),
            _ => {}
        }
    }
    inside
}

type BorrowedZipFile<'a> = ZipFile<'a, FileReader>;

self_cell!(
    /// An entry's reader, together with the archive that it borrows.
    struct OwnedZipFile {
        owner: MutBorrow<ZipArchive<FileReader>>,
        #[not_covariant]
        dependent: BorrowedZipFile,
    }
);

/// Reads an entry, and holds it to the size that the archive states.
struct ZipStream {
    file: OwnedZipFile,
    left: u64,
}

impl Read for ZipStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        checkpoint().map_err(io::Error::other)?;
        let count = self.file.with_dependent_mut(|_, file| file.read(buffer)).map_err(damaged)?;
        let left = self.left.checked_sub(count as u64).filter(|&left| count > 0 || left == 0);
        self.left = left.ok_or_else(|| io::Error::other("it does not unpack to the size that it states"))?;
        Ok(count)
    }
}
