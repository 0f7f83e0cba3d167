//! `InputFile`: a file on disk, in an archive or on a server, and the files beside it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};

use glam::UVec2;
use lru::LruCache;

use super::archive::{ArchiveEntry, EntryBytes, OpenArchive, normalised};
use super::http::{DownloadRules, Downloads, TileServer};
use super::reader::FileReader;
use super::unpack::{Expansion, GzipSize, GzipStream, Stream, Unpacked};
use crate::draft::folder_of;
use crate::url::Url;
use crate::{Error, Result, lock};

/// How many archives stay open, so that their directories are not read again for each entry.
const MAX_OPEN_ARCHIVES: NonZeroUsize = NonZeroUsize::new(4).unwrap();
/// How deep archives may lie within each other. A gzipped tar in a zip is 3 deep.
const MAX_NESTING: usize = 5;

/// What the files of one import share.
pub(crate) struct InputStore {
    /// The folder for temporary files.
    pub scratch: PathBuf,
    pub downloads: Downloads,
    open_archives: Mutex<LruCache<PathBuf, OpenArchive>>,
}

/// A handle to a file. It keeps nothing open, so there may be millions.
#[derive(Clone)]
pub(crate) struct InputFile {
    /// The name for messages: a path, which may go on inside an archive, or a URL without its keys.
    pub path: PathBuf,
    origin: Origin,
    pub storage: Arc<InputStore>,
}

#[derive(Clone)]
enum Origin {
    Disk,
    Server(Url),
    /// A server's file that the cache holds whole, at this path.
    Downloaded(PathBuf),
    Gzip(Arc<Gzip>),
    Entry(Arc<Archive>, usize),
}

struct Gzip {
    file: InputFile,
    size: Arc<GzipSize>,
    len: OnceLock<u64>,
}

struct Archive {
    file: InputFile,
    is_zip: bool,
    entries: Vec<ArchiveEntry>,
    /// The index of each entry, by its name in lower case.
    by_name: HashMap<String, usize>,
    expansion: Arc<Expansion>,
}

impl InputStore {
    pub fn new(scratch: &Path, downloads: Downloads) -> Arc<Self> {
        let open_archives = Mutex::new(LruCache::new(MAX_OPEN_ARCHIVES));
        Arc::new(Self { scratch: scratch.to_owned(), downloads, open_archives })
    }

    /// A store that keeps nothing once it is dropped.
    pub fn temporary(rules: DownloadRules) -> Arc<Self> {
        Self::new(&std::env::temp_dir(), Downloads::new(None, rules))
    }

    /// The file at a path or a URL. It need not exist.
    pub fn file(self: &Arc<Self>, input: &Path) -> InputFile {
        match Url::of(input) {
            Some(url) => self.file_at(url),
            None => InputFile { path: input.to_owned(), origin: Origin::Disk, storage: self.clone() },
        }
    }

    pub fn file_at(self: &Arc<Self>, url: Url) -> InputFile {
        InputFile { path: url.shown(), origin: Origin::Server(url), storage: self.clone() }
    }

    /// Downloads a tile, unless the cache has it. Returns `None` if the server has no such tile.
    pub fn tile(self: &Arc<Self>, server: &TileServer, zoom: u8, index: UVec2) -> Result<Option<InputFile>> {
        let (copy, path) = (server.fetch(&self.downloads, zoom, index)?, server.url_of(zoom, index).shown());
        Ok(copy.map(|copy| InputFile { path, origin: Origin::Downloaded(copy), storage: self.clone() }))
    }
}

/// Returns the file on disk that holds `path`: an archive if the path goes on inside one, or else `path`.
pub(crate) fn file_on_disk(path: &Path) -> &Path {
    path.ancestors().find(|outer| outer.exists()).filter(|outer| outer.is_file()).unwrap_or(path)
}

impl InputFile {
    /// A handle for a file that is read alone, outside any import.
    pub fn at(path: &Path) -> Self {
        InputStore::temporary(DownloadRules::default()).file(path)
    }

    /// The name that tells the format. It has no folder, no query and no `.gz`.
    pub fn name(&self) -> PathBuf {
        match &self.origin {
            Origin::Server(url) => url.file_name(),
            Origin::Gzip(gzip) => match gzip.file.extension().as_str() {
                "gz" | "gzip" => gzip.file.name().with_extension(""),
                "tgz" => gzip.file.name().with_extension("tar"),
                _ => gzip.file.name(),
            },
            _ => self.path.file_name().unwrap_or_default().into(),
        }
    }

    /// The extension of `name`, in lower case.
    pub fn extension(&self) -> String {
        self.name().extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// The archive or gzip that this file is directly in.
    fn container(&self) -> Option<&Self> {
        match &self.origin {
            Origin::Gzip(gzip) => Some(&gzip.file),
            Origin::Entry(archive, _) => Some(&archive.file),
            _ => None,
        }
    }

    /// This file, or the outermost archive that it is in.
    pub fn outermost(&self) -> &Self {
        self.container().map_or(self, Self::outermost)
    }

    pub fn is_packed(&self) -> bool {
        self.container().is_some()
    }

    /// The URL that paths from this file's folder start from, if that folder is on a server.
    pub fn base_url(&self) -> Option<&Url> {
        if let Origin::Gzip(gzip) = &self.origin { gzip.file.base_url() } else { self.url() }
    }

    /// Whether `path` can be handed to another program.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.origin, Origin::Disk)
    }

    /// Whether the bytes come from a server, directly or in an archive.
    pub fn is_remote(&self) -> bool {
        !self.outermost().is_on_disk()
    }

    /// The URL, if the file is read straight from a server.
    pub fn url(&self) -> Option<&Url> {
        if let Origin::Server(url) = &self.origin { Some(url) } else { None }
    }

    /// The size in bytes. For a gzip, the first call reads it all.
    pub fn len(&self) -> io::Result<u64> {
        match &self.origin {
            Origin::Disk => Ok(self.path.metadata()?.len()),
            Origin::Entry(archive, index) => Ok(archive.entries[*index].len),
            Origin::Gzip(gzip) => match gzip.len.get() {
                Some(&len) => Ok(len),
                None => {
                    io::copy(&mut self.stream()?, &mut io::sink()).map(|len| *gzip.len.get_or_init(|| len))
                }
            },
            Origin::Server(_) | Origin::Downloaded(_) => Ok(self.open()?.len()),
        }
    }

    /// Reads up to `len` bytes from the start.
    pub fn head(&self, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream()?.take(len).read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Opens the file to be read from start to end. Nothing is written to disk for that.
    pub fn stream(&self) -> io::Result<Stream> {
        Ok(match &self.origin {
            Origin::Disk => Box::new(File::open(&self.path)?),
            Origin::Gzip(gzip) => Box::new(GzipStream::new(gzip.file.stream()?, gzip.size.clone())),
            Origin::Entry(archive, index) => match archive.open()?.open(&archive.entries[*index], true)? {
                EntryBytes::Stored(bytes) => Box::new(bytes),
                EntryBytes::Compressed(stream) => stream,
            },
            Origin::Server(_) | Origin::Downloaded(_) => Box::new(self.open()?),
        })
    }

    /// Opens the file for random access. A compressed one is unpacked whole, and its checksum is verified.
    pub fn open(&self) -> io::Result<FileReader> {
        self.open_with(|unpacked| unpacked.finish())
    }

    /// Like `open`, for reading a header: a compressed file is unpacked only as far as it is read.
    pub fn open_lazily(&self) -> io::Result<FileReader> {
        self.open_with(|_| self.len())
    }

    fn open_with(&self, len_of: impl FnOnce(&Unpacked) -> io::Result<u64>) -> io::Result<FileReader> {
        let stream = match &self.origin {
            Origin::Disk => return FileReader::open(&self.path),
            Origin::Downloaded(copy) => return FileReader::open(copy),
            Origin::Server(url) => return self.storage.downloads.open(url),
            Origin::Gzip(_) => self.stream()?,
            Origin::Entry(archive, index) => match archive.open()?.open(&archive.entries[*index], false)? {
                EntryBytes::Stored(bytes) => return Ok(bytes),
                EntryBytes::Compressed(stream) => stream,
            },
        };
        let unpacked = Unpacked::new(stream, &self.storage.scratch);
        len_of(&unpacked).map(|len| FileReader::new(Arc::new(unpacked), len))
    }

    /// Downloads all of the file in parallel, if it is on a server.
    pub fn prefetch(&self) -> Result<()> {
        let whole = self.url().map(|url| (url.clone(), 0..u64::MAX));
        self.storage.downloads.prefetch(&self.path, whole.as_slice())
    }

    /// Passes on the `error` of a file whose contents cannot be read. If it was downloaded, it is removed
    /// from the cache, since the server may have a sound one later.
    pub fn unreadable(&self, error: Error) -> Error {
        let url = self.outermost().url().filter(|_| matches!(error, Error::Read { .. }));
        url.into_iter().for_each(|url| self.storage.downloads.discard(url));
        error
    }

    /// Returns the file at a `relative` path from this one's folder, if there is one. From an archive or a
    /// server, no path leads to the disk.
    pub fn sibling(&self, relative: &Path) -> io::Result<Option<Self>> {
        match &self.origin {
            Origin::Disk => {
                let path = self.path.with_file_name(relative);
                Ok(path.is_file().then(|| Self { path, ..self.clone() }))
            }
            Origin::Server(url) => {
                use io::ErrorKind::{NotFound, PermissionDenied};
                let file = self.storage.file_at(url.join(&relative.to_string_lossy()));
                match file.open() {
                    // Buckets that cannot be listed answer "forbidden" for what they lack.
                    Err(error) if [NotFound, PermissionDenied].contains(&error.kind()) => Ok(None),
                    opened => opened.map(|_| Some(file)),
                }
            }
            Origin::Downloaded(_) => Ok(None),
            Origin::Gzip(gzip) => match gzip.file.sibling(relative)? {
                None => {
                    gzip.file.sibling(&relative.with_added_extension("gz"))?.map(Self::gunzipped).transpose()
                }
                found => Ok(found),
            },
            Origin::Entry(archive, index) => {
                let name = normalised(&archive.entries[*index].name.with_file_name(relative));
                Ok(archive
                    .by_name
                    .get(&name.to_string_lossy().to_lowercase())
                    .map(|&index| archive.file(index)))
            }
        }
    }

    /// Returns the files in the same folder whose names pass `is_wanted`. A server lists none.
    pub fn siblings(&self, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<Vec<Self>> {
        let is_wanted_path = |path: &Path| path.file_name().is_some_and(|name| is_wanted(name.as_ref()));
        match &self.origin {
            Origin::Disk => {
                let names = folder_of(&self.path).read_dir()?.flatten().map(|entry| entry.file_name());
                let paths = names.map(|name| self.path.with_file_name(name));
                let wanted = paths.filter(|path| is_wanted_path(path) && path.is_file());
                Ok(wanted.map(|path| Self { path, ..self.clone() }).collect())
            }
            Origin::Server(_) | Origin::Downloaded(_) => Ok(Vec::new()),
            Origin::Gzip(gzip) => {
                let unpacked =
                    |file: Self| if file.extension() == "gz" { file.gunzipped() } else { Ok(file) };
                gzip.file.siblings(is_wanted)?.into_iter().map(unpacked).collect()
            }
            Origin::Entry(archive, index) => {
                let folder = archive.entries[*index].name.parent();
                let is_beside =
                    |entry: &ArchiveEntry| entry.name.parent() == folder && is_wanted_path(&entry.name);
                let indices = (0..archive.entries.len()).filter(|&index| is_beside(&archive.entries[index]));
                Ok(indices.map(|index| archive.file(index)).collect())
            }
        }
    }

    /// Takes this file as a gzip, and returns its contents.
    pub fn gunzipped(self) -> io::Result<Self> {
        let size = Arc::new(GzipSize { expansion: self.expansion()?, counted: AtomicU64::new(0) });
        let (path, storage) = (self.path.clone(), self.storage.clone());
        Ok(Self {
            path,
            storage,
            origin: Origin::Gzip(Arc::new(Gzip { file: self, size, len: OnceLock::new() })),
        })
    }

    /// Takes this file as a zip or else a tar, and returns its files in order of name.
    pub fn entries(&self, is_zip: bool) -> io::Result<Vec<Self>> {
        let (entries, by_name) = (Vec::new(), HashMap::new());
        let mut archive =
            Archive { file: self.clone(), is_zip, entries, by_name, expansion: self.expansion()? };
        archive.entries = archive.open()?.entries()?;
        // A tar's entries are parts of it, and so take no more room than it does.
        archive.entries.iter().filter(|_| is_zip).try_for_each(|entry| archive.expansion.add(entry.len))?;
        let names = archive.entries.iter().map(|entry| entry.name.to_string_lossy().to_lowercase());
        archive.by_name = names.zip(0..).collect();
        let archive = Arc::new(archive);
        Ok((0..archive.entries.len()).map(|index| archive.file(index)).collect())
    }

    /// The count that unpacking this file adds to. Fails if it lies too deep in archives.
    fn expansion(&self) -> io::Result<Arc<Expansion>> {
        if std::iter::successors(self.container(), |file| file.container()).count() >= MAX_NESTING {
            return Err(io::Error::other(format!(
                "archives lie over {MAX_NESTING} deep in it, which is the limit"
            )));
        }
        Ok(match &self.origin {
            Origin::Gzip(gzip) => gzip.size.expansion.clone(),
            Origin::Entry(archive, _) => archive.expansion.clone(),
            _ => Arc::new(Expansion::new(self.len()?)),
        })
    }
}

impl Archive {
    fn open(&self) -> io::Result<OpenArchive> {
        // URLs that differ only in their keys have the same path.
        let key = self
            .file
            .outermost()
            .url()
            .map_or(PathBuf::new(), |url| url.to_request().into())
            .join(&self.file.path);
        let open_archives = &self.file.storage.open_archives;
        if let Some(open) = lock(open_archives).get(&key) {
            return Ok(open.clone());
        }
        let bytes = self.file.open()?;
        let open = if self.is_zip { OpenArchive::zip(bytes)? } else { OpenArchive::Tar(bytes) };
        lock(open_archives).put(key, open.clone());
        Ok(open)
    }

    fn file(self: &Arc<Self>, index: usize) -> InputFile {
        InputFile {
            path: self.file.path.join(&self.entries[index].name),
            origin: Origin::Entry(self.clone(), index),
            storage: self.file.storage.clone(),
        }
    }
}
