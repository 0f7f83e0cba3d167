//! Files that appear whole or not at all. Every output is written as a hidden *draft* beside its place, and then renamed.
//!
//! A draft is locked while its process lives. So the next run in that folder can tell what a stopped one left, and removes it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

const PREFIX: &str = ".ridgelight-";
const SUFFIX: &str = ".part";

/// A file that is written, but not yet in its place. Dropping it leaves that place as it was.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    /// As the user typed it.
    name: PathBuf,
    /// With links followed, so that the file is replaced and not a link to it.
    real: PathBuf,
    /// What other programs derived from the file that it replaces.
    pub(crate) outdated: Vec<PathBuf>,
}

impl Draft {
    /// An empty one, for `path`.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let create = || loop {
            let real = real_path(path)?;
            // Made as any new file is, so that it gets the usual permissions and not a temporary file's.
            let file = tempfile::Builder::new()
                .prefix(PREFIX)
                .suffix(SUFFIX)
                .make_in(folder_of(&real), |path| File::create_new(path))?;
            // Where there are no locks, others leave it alone too. Until it is locked, they may remove it.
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

    /// The name for a folder that is removed with it if it is abandoned.
    pub(crate) fn companion(&self) -> PathBuf {
        companion_of(self.file.path())
    }

    pub(crate) fn written(self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<Self> {
        let mut writer = BufWriter::new(self.file());
        write(&mut writer).and_then(|()| writer.flush()).map_err(|error| Error::write(&self.name, error))?;
        drop(writer);
        Ok(self)
    }

    /// Puts each in its place. Write all the files of one result first, so that a full disk changes none of them.
    pub fn publish(drafts: impl IntoIterator<Item = Self>) -> Result<()> {
        let drafts: Vec<_> = drafts.into_iter().collect();
        for path in drafts.iter().flat_map(|draft| &draft.outdated).filter(|path| path.is_file()) {
            fs::remove_file(path).map_err(|error| Error::write(path, error))?;
        }
        drafts.into_iter().try_for_each(|Self { file, name, real, .. }| {
            file.persist(real).map(unlock).map_err(|failure| Error::write(&name, failure.error))
        })
    }

    /// Puts it at `path`, in its own folder, unless a file is there.
    pub(crate) fn publish_as_new(self, path: &Path) -> Result<()> {
        self.file.persist_noclobber(path).map(unlock).map_err(|failure| Error::write(path, failure.error))
    }
}

/// A clone of the file may live on.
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

/// The file need not exist, but its folder must.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
        .or_else(|_| Ok(folder_of(path).canonicalize()?.join(path.file_name().unwrap_or_default())))
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
