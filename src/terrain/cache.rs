//! A folder of pyramids that were built on first use, and of the downloads that they were built from.
//!
//! A pyramid's name has two hashes. The *identity* covers the inputs' paths and the import settings. The
//! *state* covers the inputs' sizes and times or their versions on a server, and the importer's code. Files
//! are written atomically, so processes can share the folder without a lock.

use std::fs::{self, File};
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

use super::Terrain;
use super::open::{build_array, build_atomically, build_files, open_pyramid, owned_paths, pyramid_among};
use super::worldwide::{Worldwide, open_surround};
use crate::monitor::{begin_call, reporter, unless_cancelled};
use crate::pyramid::VERSION;
use crate::source::{
    EndlessInput, HeightArray, earth_url, files_read, fingerprint, is_earth, look_up_vrt_sources,
};
use crate::storage::{
    DOWNLOAD_EXTENSION, Downloads, InputStore, TileServer, file_on_disk, user_cache_folder,
};
use crate::url::{Url, is_url};
use crate::{Error, Import, Position, Result, draft};

/// Keeps imported terrain as pyramids, so that it opens at once the next time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cache {
    /// The folder that holds the pyramids and downloads. Other files in it are left alone.
    pub folder: PathBuf,
    /// The limit on their total size. Above it, the least recently used are removed, but never the
    /// pyramid that was just opened.
    pub limit_bytes: u64,
}

/// One pyramid in a [`Cache`], or what has been downloaded from one URL.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cached {
    /// The pyramid's file, or the download's folder.
    pub path: PathBuf,
    /// Its size.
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
        Self::new(user_cache_folder())
    }

    /// Like [`Terrain::import`], but reuses the cached pyramid unless the files or `import` have changed. If
    /// the cache cannot be written, the terrain still opens, with a notice.
    pub fn open(
        &self,
        inputs: &[impl AsRef<Path>],
        import: &Import,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Terrain> {
        self.open_around(&owned_paths(inputs), import, &[], true, &mut on_progress)
    }

    /// As `open`. Of a source that covers the world, it takes the part around `places`, and if
    /// `adds_surround` the rest as its surround.
    pub(crate) fn open_around(
        &self,
        inputs: &[PathBuf],
        import: &Import,
        places: &[Position],
        adds_surround: bool,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<Terrain> {
        let mut open = |inputs: &[PathBuf], import: &Import| self.open_as_given(inputs, import, on_progress);
        match Worldwide::among(inputs, import, places)? {
            Some(worldwide) if adds_surround => worldwide.open(&mut open),
            Some(worldwide) => open(inputs, &worldwide.import),
            None => open(inputs, import),
        }
    }

    fn open_as_given(
        &self,
        inputs: &[PathBuf],
        import: &Import,
        mut on_progress: &mut dyn FnMut(f64),
    ) -> Result<Terrain> {
        begin_call()?;
        if inputs.is_empty()
            || EndlessInput::among(inputs)?.is_some()
            || pyramid_among(inputs, import)?.is_some()
        {
            return Terrain::import_as_given(inputs, import, on_progress);
        }
        let storage =
            InputStore::new(&self.folder, Downloads::new(Some(&self.folder), import.download_rules()));
        let find_key = || cache_key(inputs, import, &storage);
        // A server that ignores ranges sends all of a file when it is asked for its version.
        let (identity, state) = unless_cancelled(match inputs.iter().any(|input| is_url(input)) {
            true => storage.downloads.with_progress(&mut reporter(|_| {}), find_key),
            false => find_key(),
        })?;
        let path = self.folder.join(format!("{identity}-{state:016x}.pyramid"));
        let opened = open_pyramid(&path).or_else(|_| {
            fs::create_dir_all(&self.folder).map_err(|error| Error::write(&self.folder, error))?;
            build_atomically(&path, &[], |_, file| {
                build_files(inputs, import, &storage, &path, file, &mut reporter(&mut on_progress))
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
                let file = Some(path.clone());
                pyramid.on_damage(move || match fs::remove_file(&path) {
                    Ok(()) => "; it was only a cached copy and is now removed, so try again".to_owned(),
                    Err(_) => "; it is only a cached copy, so remove it and try again".to_owned(),
                });
                Terrain { notices: storage.downloads.take_notices(), file, ..Terrain::new(pyramid) }
                    .opened_from(inputs, import)
            }
            Err(Error::Write { cause, .. }) => {
                let mut terrain = Terrain::import_as_given(inputs, import, on_progress)?;
                let folder = self.folder.display();
                terrain.notices.push(format!("the cache in {folder} cannot be written ({cause}), so this import is not kept; RIDGELIGHT_CACHE moves it"));
                Ok(terrain)
            }
            Err(error) => Err(error),
        }
    }

    /// Opens `input` as the surround of `terrain`, and returns the two joined by
    /// [`Terrain::with_surround`]. It is read as it states, whatever was said of `terrain`'s files. Of
    /// `earth` or a URL, only the part within 100 km is fetched.
    pub fn add_surround(&self, terrain: &Terrain, input: impl AsRef<Path>, offset_m: f64) -> Result<Terrain> {
        let own = &terrain.provenance;
        let encoding = own.import.encoding.filter(|_| own.inputs == [input.as_ref()]);
        let open = &mut |inputs: &[PathBuf], import: &Import| self.open_as_given(inputs, import, &mut |_| {});
        let surround =
            open_surround(terrain, input.as_ref(), &Import { encoding, ..own.import.of_machine() }, open)?;
        terrain.with_surround(&surround, offset_m)
    }

    /// Imports an array into a new pyramid, and returns its path. That is in the temporary folder if the
    /// cache cannot be written.
    pub(crate) fn add_array(&self, array: &HeightArray, import: &Import) -> Result<PathBuf> {
        let [identity, state] = [0, 1].map(|n| RandomState::new().hash_one(n));
        let identity = format!("array-{identity:016x}");
        let is_writable =
            fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder)).is_ok();
        let folder = if is_writable { self.folder.clone() } else { std::env::temp_dir() };
        let path = folder.join(format!("{identity}-{state:016x}.pyramid"));
        build_array(array, import, &path)?;
        let _ = self.trim(&path, &identity);
        Ok(path)
    }

    /// Lists the cached pyramids and downloads, the most recently used first.
    pub fn list(&self) -> Result<Vec<Cached>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| Error::read(&self.folder, error))?,
        };
        // A file that another process has just removed is skipped.
        let describe = |entry: fs::DirEntry| {
            let metadata =
                entry.metadata().ok().filter(|_| entry.file_name().to_str().is_some_and(is_cache_file))?;
            let parts = fs::read_dir(entry.path()).into_iter().flatten().flatten();
            let in_parts = || parts.filter_map(|part| Some(part.metadata().ok()?.len())).sum();
            let bytes = if metadata.is_dir() { in_parts() } else { metadata.len() };
            Some(Cached { path: entry.path(), bytes, used: metadata.modified().ok()? })
        };
        let mut all: Vec<_> = entries.flatten().filter_map(describe).collect();
        all.sort_by_key(|cached| std::cmp::Reverse(cached.used));
        Ok(all)
    }

    /// Removes all cached pyramids and downloads, and returns them.
    pub fn clear(&self) -> Result<Vec<Cached>> {
        draft::remove_abandoned(&self.folder);
        let all = self.list()?;
        for cached @ Cached { path, .. } in &all {
            cached
                .remove()
                .or_else(|error| if path.exists() { Err(Error::write(path, error)) } else { Ok(()) })?;
        }
        Ok(all)
    }

    /// Removes the outdated pyramids of `identity`, and the least recently used entries that exceed the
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
                let _ = cached.remove();
            }
        }
        Ok(())
    }
}

impl Cached {
    fn remove(&self) -> std::io::Result<()> {
        if self.path.is_dir() { fs::remove_dir_all(&self.path) } else { fs::remove_file(&self.path) }
    }
}

/// Whether a name ends in the two hashes of a pyramid or the one of a download, which shows that a cache
/// wrote it.
fn is_cache_file(name: &str) -> bool {
    let is_hash = |part: &&str| part.len() == 16 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_hashes = |stem: &str, count| stem.rsplit('-').take(count).filter(is_hash).count() == count;
    match name.rsplit_once('.') {
        Some((stem, "pyramid")) => has_hashes(stem, 2),
        Some((stem, DOWNLOAD_EXTENSION)) => has_hashes(stem, 1),
        _ => false,
    }
}

/// Returns the identity and the state of an import. The identity starts with the first input's name, so that
/// a person can recognise the file.
fn cache_key(inputs: &[PathBuf], import: &Import, storage: &Arc<InputStore>) -> Result<(String, u64)> {
    let downloads = &storage.downloads;
    let (mut identity, mut state, mut names) = (Xxh3::new(), Xxh3::new(), Vec::new());
    for input in inputs {
        if let Some(url) = Url::of(input) {
            url.hash(&mut identity);
            // The tiles of a template have no one version.
            TileServer::of(input).map_or_else(|| downloads.fingerprint(&url), |_| Ok(0))?.hash(&mut state);
            names.push(url.file_name());
        } else if is_earth(input) {
            earth_url(import)?.hash(&mut identity);
            names.push("earth".into());
        } else {
            let outer = file_on_disk(input);
            let real =
                outer.canonicalize().map_err(|error| Error::read(input, explain_absent(input, error)))?;
            (&real, input.strip_prefix(outer).ok()).hash(&mut identity);
            names.push(real);
        }
    }
    look_up_vrt_sources(inputs, import, storage)?;
    downloads.fingerprint_of_all().hash(&mut state);
    format!("{:?}", import.of_heights()).hash(&mut identity);
    // Another version of the importer may read the same file differently.
    (VERSION, env!("CARGO_PKG_VERSION"), env!("RIDGELIGHT_IMPORTER")).hash(&mut state);
    for path in files_read(inputs)? {
        fingerprint(&path)?.hash(&mut state);
    }
    let name = names[0]
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    Ok((format!("{name:.40}-{:016x}", identity.finish()), state.finish()))
}

fn explain_absent(input: &Path, error: std::io::Error) -> String {
    match input.to_string_lossy().contains("://") {
        true => "only https:// and http:// are read; a public bucket has such a URL too".to_owned(),
        false => error.to_string(),
    }
}
