//! Atomic file output. Every output is first written as a *draft*, a hidden file in its destination's folder,
//! and is then renamed.
//!
//! A draft is locked while its process lives. A later run in that folder can therefore recognise the drafts
//! that a stopped run left behind, and remove them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

const PREFIX: &str = ".ridgelight-";
const SUFFIX: &str = ".part";

/// An output file that has been written under a hidden name, and awaits [`Draft::publish`]. Dropping a draft
/// leaves its destination as it was.
#[derive(Debug)]
#[doc(alias("TempFile", "AtomicFile"))]
pub struct Draft {
    file: NamedTempFile,
    /// The destination as the user typed it, for messages.
    name: PathBuf,
    /// The destination with links resolved, so that publishing replaces the file and not a link to it.
    real: PathBuf,
    /// Files that other programs derived from the file being replaced. Publishing removes them.
    pub(crate) outdated: Vec<PathBuf>,
}

impl Draft {
    /// Creates an empty draft whose destination is `path`.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let create = || loop {
            let real = real_path(path)?;
            // `File::create_new` gives the file the usual permissions, and not those of a temporary file.
            let file = tempfile::Builder::new()
                .prefix(PREFIX)
                .suffix(SUFFIX)
                .make_in(folder_of(&real), |path| File::create_new(path))?;
            // Another run may remove the file before it is locked, in which case the loop tries again. On a
            // file system without locks, other runs cannot lock it either, and so leave it alone.
            let _ = file.as_file().lock();
            if file.path().exists() {
                if let Ok(replaced) = real.metadata() {
                    // Some file systems have no permissions.
                    let _ = file.as_file().set_permissions(replaced.permissions());
                }
                return Ok(Self { file, name: path.to_owned(), real, outdated: Vec::new() });
            }
        };
        create().map_err(|error: io::Error| Error::write(path, error))
    }

    pub(crate) fn file(&self) -> &File {
        self.file.as_file()
    }

    pub(crate) fn folder(&self) -> &Path {
        folder_of(&self.real)
    }

    /// Fills the draft by calling `write`, and flushes it.
    pub(crate) fn written(self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<Self> {
        let mut writer = BufWriter::new(self.file());
        write(&mut writer).and_then(|()| writer.flush()).map_err(|error| Error::write(&self.name, error))?;
        drop(writer);
        Ok(self)
    }

    /// Renames each draft to its destination. Write all the files of one result before publishing any, so
    /// that a full disk changes none of them.
    pub fn publish(drafts: impl IntoIterator<Item = Self>) -> Result<()> {
        let drafts: Vec<_> = drafts.into_iter().collect();
        for path in drafts.iter().flat_map(|draft| &draft.outdated).filter(|path| path.is_file()) {
            fs::remove_file(path).map_err(|error| Error::write(path, error))?;
        }
        drafts.into_iter().try_for_each(|Self { file, name, real, .. }| {
            file.persist(real).map(unlock).map_err(|failure| Error::write(&name, failure.error))
        })
    }

    /// Renames the draft to `path`, which must be in the draft's folder.
    pub(crate) fn publish_as(self, path: &Path) -> Result<()> {
        Self::publish([Self { real: path.to_owned(), ..self }])
    }

    /// Like `publish_as`, but fails if a file is already there.
    pub(crate) fn publish_as_new(self, path: &Path) -> Result<()> {
        self.file.persist_noclobber(path).map(unlock).map_err(|failure| Error::write(path, failure.error))
    }
}

/// A hidden folder that is removed when it is dropped, or else by `remove_abandoned`.
#[derive(Debug)]
pub(crate) struct DraftFolder {
    pub path: PathBuf,
    /// Its lock tells other runs that the folder is in use.
    _lock: Draft,
}

impl DraftFolder {
    /// Creates the folder beside `destination`, which errors name.
    pub fn new(destination: &Path) -> Result<Self> {
        let lock = Draft::new(destination)?;
        let path = companion_of(lock.file.path());
        fs::create_dir(&path).map_err(|error| Error::write(destination, error))?;
        Ok(Self { path, _lock: lock })
    }
}

impl Drop for DraftFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Unlocks explicitly, because a clone of the handle may outlive `file` and would keep the lock.
fn unlock(file: File) {
    let _ = file.unlock();
}

fn companion_of(draft: &Path) -> PathBuf {
    draft.with_added_extension("d")
}

/// Removes the drafts in `folder` whose process has ended.
pub(crate) fn remove_abandoned(folder: &Path) {
    let is_draft = |name: &str| name.starts_with(PREFIX) && name.ends_with(SUFFIX);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_draft)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(companion_of(&entry.path()));
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Returns the canonical form of `path`. The file need not exist, but its folder must.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
        .or_else(|_| Ok(folder_of(path).canonicalize()?.join(path.file_name().unwrap_or_default())))
}

/// Returns the parent of `path`, or `.` for a bare file name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
