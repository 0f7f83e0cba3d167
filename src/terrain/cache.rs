//! A folder of pyramids that were built on first use.
//!
//! A file's name has two hashes. The *identity* covers the inputs' paths and the import settings. The *state*
//! covers the inputs' sizes and times, and the importer's code. Files are written atomically, so processes
//! can share the folder without a lock.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

use super::Terrain;
use super::open::{build_atomically, build_files, open_pyramid, owned_paths, pyramid_among};
use crate::monitor::{begin_call, reporter};
use crate::pyramid::VERSION;
use crate::source::{EndlessInput, files_read, fingerprint};
use crate::{Error, Import, Result, draft};

/// Keeps imported terrain as pyramids, so that it opens at once the next time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cache {
    /// The folder that holds the pyramids. Other files in it are left alone.
    pub folder: PathBuf,
    /// The limit on their total size. Above it, the least recently used pyramids are removed, but never the
    /// one that was just opened.
    pub limit_bytes: u64,
}

/// One pyramid in a [`Cache`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cached {
    /// The pyramid's file.
    pub path: PathBuf,
    /// The file's size.
    pub bytes: u64,
    /// When it was last opened.
    pub used: SystemTime,
}

impl Cache {
    /// Creates a cache of up to 20 GiB in `folder`. The folder is created when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), limit_bytes: 20 << 30 }
    }

    /// Returns the cache that the `ridgelight` command uses. It is in the folder that `RIDGELIGHT_CACHE`
    /// names, or else in the user's cache folder.
    pub fn of_user() -> Self {
        let named =
            std::env::var_os("RIDGELIGHT_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let default_folder = || {
            directories::BaseDirs::new().map_or_else(std::env::temp_dir, |dirs| dirs.cache_dir().to_owned())
        };
        Self::new(named.unwrap_or_else(|| default_folder().join("ridgelight")))
    }

    /// Like [`Terrain::import`], but reuses the cached pyramid unless the files or `import` have changed. If
    /// the cache cannot be written, the terrain still opens, with a notice.
    pub fn open(
        &self,
        inputs: &[impl AsRef<Path>],
        import: &Import,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Terrain> {
        begin_call()?;
        let inputs = owned_paths(inputs);
        if inputs.is_empty()
            || EndlessInput::among(&inputs)?.is_some()
            || pyramid_among(&inputs, import)?.is_some()
        {
            return Terrain::import(&inputs, import, on_progress);
        }
        let (identity, state) = cache_key(&inputs, import)?;
        let path = self.folder.join(format!("{identity}-{state:016x}.pyramid"));
        let opened = open_pyramid(&path).or_else(|_| {
            fs::create_dir_all(&self.folder).map_err(|error| Error::write(&self.folder, error))?;
            build_atomically(&path, &[], |folder, file| {
                build_files(&inputs, import, folder, &path, file, &mut reporter(&mut on_progress))
            })
        });
        match opened {
            Ok(mut pyramid) => {
                // Failures are ignored, because a read-only cache can still be used.
                let _ = File::options()
                    .append(true)
                    .open(&path)
                    .and_then(|file| file.set_modified(SystemTime::now()));
                let _ = self.trim(&path, &identity);
                pyramid.on_damage(move || match fs::remove_file(&path) {
                    Ok(()) => "; it was only a cached copy and is now removed, so try again".to_owned(),
                    Err(_) => "; it is only a cached copy, so remove it and try again".to_owned(),
                });
                Terrain::new(pyramid).opened_from(&inputs, import)
            }
            Err(Error::Write { cause, .. }) => {
                let mut terrain = Terrain::import(&inputs, import, on_progress)?;
                let folder = self.folder.display();
                terrain.notices.push(format!("the cache in {folder} cannot be written ({cause}), so this import is not kept; RIDGELIGHT_CACHE moves it"));
                Ok(terrain)
            }
            Err(error) => Err(error),
        }
    }

    /// Opens `path` as the surround of `terrain`. It is read as it states, whatever was said of `terrain`'s
    /// files.
    pub(crate) fn add_surround(&self, terrain: &Terrain, path: &Path, offset_m: f64) -> Result<Terrain> {
        let memory = terrain.provenance.import.memory;
        let surround = self.open(&[path], &Import { memory, ..Import::default() }, |_| {})?;
        // Few of the surround's tiles are needed at once.
        surround.set_memory((memory.unwrap_or(1 << 30) / 4).max(16 << 20))?;
        terrain.with_surround(&surround, offset_m)
    }

    /// Lists the cached pyramids, the most recently used first.
    pub fn list(&self) -> Result<Vec<Cached>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| Error::read(&self.folder, error))?,
        };
        // A file that another process has just removed is skipped.
        let describe = |entry: fs::DirEntry| {
            let metadata =
                entry.metadata().ok().filter(|_| entry.file_name().to_str().is_some_and(is_cache_file))?;
            Some(Cached { path: entry.path(), bytes: metadata.len(), used: metadata.modified().ok()? })
        };
        let mut all: Vec<_> = entries.flatten().filter_map(describe).collect();
        all.sort_by_key(|cached| std::cmp::Reverse(cached.used));
        Ok(all)
    }

    /// Removes all cached pyramids, and returns them.
    pub fn clear(&self) -> Result<Vec<Cached>> {
        draft::remove_abandoned(&self.folder);
        let all = self.list()?;
        for Cached { path, .. } in &all {
            fs::remove_file(path)
                .or_else(|error| if path.exists() { Err(Error::write(path, error)) } else { Ok(()) })?;
        }
        Ok(all)
    }

    /// Removes the outdated pyramids of `identity`, and the least recently used pyramids that exceed the
    /// limit. `kept` is never removed.
    fn trim(&self, kept: &Path, identity: &str) -> Result<()> {
        let (kept, others): (Vec<_>, Vec<_>) =
            self.list()?.into_iter().partition(|cached| cached.path == kept);
        let mut total: u64 = kept.iter().map(|cached| cached.bytes).sum();
        for cached in others {
            let is_stale = cached
                .path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(identity.as_bytes()));
            total += if is_stale { 0 } else { cached.bytes };
            if is_stale || total > self.limit_bytes {
                let _ = fs::remove_file(cached.path);
            }
        }
        Ok(())
    }
}

/// Whether a file's name ends in the two hashes, which shows that a cache wrote it.
fn is_cache_file(name: &str) -> bool {
    let is_hash = |part: &&str| part.len() == 16 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.strip_suffix(".pyramid").is_some_and(|stem| stem.rsplit('-').take(2).filter(is_hash).count() == 2)
}

/// Returns the identity and the state of an import. The identity starts with the first input's name, so that
/// a person can recognise the file.
fn cache_key(inputs: &[PathBuf], import: &Import) -> Result<(String, u64)> {
    let canonical = |path: &PathBuf| path.canonicalize().map_err(|error| Error::read(path, error));
    let (mut identity, mut state) = (Xxh3::new(), Xxh3::new());
    let canonical_paths = inputs.iter().map(canonical).collect::<Result<Vec<_>>>()?;
    (&canonical_paths, format!("{:?}", import.of_heights())).hash(&mut identity);
    // Another version of the importer may read the same file differently.
    (VERSION, env!("CARGO_PKG_VERSION"), env!("RIDGELIGHT_IMPORTER")).hash(&mut state);
    for path in files_read(inputs)? {
        fingerprint(&path)?.hash(&mut state);
    }
    let name = canonical_paths[0]
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    Ok((format!("{name:.40}-{:016x}", identity.finish()), state.finish()))
}
